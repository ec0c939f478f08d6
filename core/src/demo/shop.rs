//! The teas, as a paged listing, detail pages, a search form and a JSON API.

use htmlize::escape_text;
use http::Method;
use serde_json::{Value, json};

use super::layout::{page, pager};
use super::{number_after, parameter, query};
use crate::sim::{Answer, Visit};

const PER_PAGE: usize = 10;
/// Name, origin, and price per gram in fen.
const TEAS: [(&str, &str, usize); 7] = [
    ("Dragon Well 龙井", "Zhejiang 浙江", 186),
    ("Green Snail Spring 碧螺春", "Jiangsu 江苏", 154),
    ("Iron Goddess 铁观音", "Fujian 福建", 98),
    ("Big Red Robe 大红袍", "Fujian 福建", 265),
    ("Silver Needle 白毫银针", "Fujian 福建", 212),
    ("Keemun 祁门红茶", "Anhui 安徽", 87),
    ("Ripe Pu'er 普洱熟茶", "Yunnan 云南", 63),
];
const GRAMS: [usize; 7] = [10, 25, 50, 100, 200, 250, 500];
const PRODUCTS: usize = TEAS.len() * GRAMS.len();
const LISTED_TWICE: usize = 3;
const UNPRICED: usize = 17;
const WITHOUT_PAGE: usize = 31;

#[derive(Clone, Copy)]
struct Product(usize);

impl Product {
    fn all() -> impl Iterator<Item = Self> {
        (1..=PRODUCTS).map(Self)
    }

    fn tea(self) -> (&'static str, &'static str, usize) {
        TEAS[(self.0 - 1) % TEAS.len()]
    }

    fn grams(self) -> usize {
        GRAMS[(self.0 - 1) / TEAS.len()]
    }

    fn name(self) -> String {
        format!("{}, {} g", self.tea().0, self.grams())
    }

    fn fen(self) -> Option<usize> {
        (self.0 != UNPRICED).then(|| self.tea().2 * self.grams())
    }

    fn price_tag(self) -> String {
        let Some(fen) = self.fen() else {
            return r#"<span class="sold-out">Sold out 售罄</span>"#.to_owned();
        };
        let yuan = match fen / 100 {
            yuan @ 1000.. => format!("{},{:03}", yuan / 1000, yuan % 1000),
            yuan => yuan.to_string(),
        };
        format!(r#"<span class="price">¥{yuan}.{:02}</span>"#, fen % 100)
    }

    fn row(self) -> String {
        let (id, name, price) = (self.0, self.name(), self.price_tag());
        format!("<li class=\"product\"><a class=\"name\" href=\"/shop/tea/{id}\">{name}</a> {price}</li>\n")
    }

    fn json(self) -> Value {
        let price = self.fen().map(|fen| fen as f64 / 100.0);
        json!({ "id": self.0, "name": self.name(), "origin": self.tea().1, "price": price })
    }
}

pub fn answer(visit: &Visit) -> Option<Answer> {
    let number = |name, default| query(visit, name).map_or(Some(default), |text| text.parse::<u16>().ok());
    let page_number = || number("page", 1).map(usize::from).filter(|&number| number > 0);
    match visit.url.path() {
        "/shop/" => listing(page_number()?),
        "/search" => Some(search(visit)),
        "/api/teas" => {
            let number = page_number()?;
            let next = (number * PER_PAGE < PRODUCTS).then(|| format!("/api/teas?page={}", number + 1));
            Some(api(json!({ "page": number, "items": items_after((number - 1) * PER_PAGE), "next": next })))
        }
        "/api/feed" => {
            let cursor = query(visit, "cursor").unwrap_or_else(|| "after-0".to_owned());
            let seen = usize::from(cursor.strip_prefix("after-")?.parse::<u16>().ok()?);
            let next = (seen + PER_PAGE < PRODUCTS).then(|| format!("after-{}", seen + PER_PAGE));
            Some(api(json!({ "items": items_after(seen), "next_cursor": next })))
        }
        _ => detail(number_after(visit, "/shop/tea/")?),
    }
}

fn listing(number: usize) -> Option<Answer> {
    let listed: Vec<Product> = Product::all().chain([Product(LISTED_TWICE)]).collect();
    let rows: String = listed.chunks(PER_PAGE).nth(number - 1)?.iter().map(|product| product.row()).collect();
    let href = |to| if to == 1 { "/shop/".to_owned() } else { format!("/shop/?page={to}") };
    let pager = pager(number, listed.len().div_ceil(PER_PAGE), href);
    let main = format!("<h1>Shop 茶铺</h1>\n<ul class=\"products\">\n{rows}</ul>\n{pager}");
    Some(page(&format!("Shop 茶铺, page {number}"), &main))
}

fn detail(id: usize) -> Option<Answer> {
    let product = Product::all().find(|product| product.0 == id && id != WITHOUT_PAGE)?;
    let (name, price, origin, stock) =
        (product.name(), product.price_tag(), product.tea().1, id * 7 % 40 + 1);
    let stock = product.fen().map_or(0, |_| stock);
    let main = format!(
        r#"<h1>{name}</h1>
<p>{price}</p>
<dl><dt>Origin 产地</dt><dd class="origin">{origin}</dd><dt>In stock 库存</dt><dd class="stock">{stock}</dd>
<dt>Code 货号</dt><dd class="sku">TEA-{id:03}</dd></dl>
<p><a href="/blog/brewing">How to brew it 冲泡方法</a></p>"#
    );
    Some(page(&name, &main))
}

fn search(visit: &Visit) -> Answer {
    let form = r#"<h1>Search 搜索</h1>
<form method="post" action="/search"><label>Tea 茶名 <input name="q"></label> <button>Search 搜索</button></form>"#;
    let Some(words) = parameter(&visit.body, "q").filter(|_| visit.method == Method::POST) else {
        return page("Search 搜索", form);
    };
    let wanted = words.trim().to_lowercase();
    let found = Product::all().filter(|product| product.name().to_lowercase().contains(&wanted));
    let rows: Vec<String> = found.map(Product::row).collect();
    let title = format!("{} results for {words}", rows.len());
    page(
        &title,
        &format!("{form}\n<h2>{}</h2>\n<ul class=\"products\">\n{}</ul>", escape_text(&title), rows.concat()),
    )
}

fn items_after(seen: usize) -> Vec<Value> {
    Product::all().skip(seen).take(PER_PAGE).map(Product::json).collect()
}

fn api(value: Value) -> Answer {
    Answer::body("application/json", value.to_string())
}
