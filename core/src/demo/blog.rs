//! The journal: a paged index, and articles with code and a table.

use super::layout::{page, pager};
use super::number_after;
use crate::sim::{Answer, Visit};

const PER_PAGE: usize = 2;

pub struct Article {
    pub slug: &'static str,
    title: &'static str,
    date: &'static str,
    html: &'static str,
}

pub const ARTICLES: [Article; 6] = [
    Article {
        slug: "brewing",
        title: "How hot, how long 水温与时间",
        date: "2026-05-09",
        html: r#"<p>Tender leaves want cooler water. 叶子越嫩，水温越低。</p>
<h2 id="table">A table for the kettle</h2>
<table><thead><tr><th>Tea</th><th>Water</th><th>Time</th></tr></thead><tbody>
<tr><td>Green 绿茶</td><td>80 °C</td><td>2 min</td></tr>
<tr><td>Oolong 乌龙茶</td><td>95 °C</td><td>1 min</td></tr>
<tr><td>Pu'er 普洱茶</td><td>100 °C</td><td>30 s</td></tr></tbody></table>
<p>All of these are in <a href="/shop/">the shop</a>.</p>"#,
    },
    Article {
        slug: "timer",
        title: "A tea timer in five lines 五行代码的泡茶计时器",
        date: "2026-04-25",
        html: r#"<p>Each infusion takes longer than the last, so the timer calls <code>sleep</code> with a growing number.</p>
<pre><code class="language-python">import time

for infusion in range(1, 5):
    seconds = 20 + 10 * infusion
    time.sleep(seconds)
    print(f"Pour cup {infusion} &lt;now&gt;")
</code></pre>
<p>Check the water against <a href="/blog/brewing#table">the table</a>.</p>"#,
    },
    Article {
        slug: "dragline",
        title: "The thread that leads home 回家的那根丝",
        date: "2026-04-11",
        html: r#"<p>Wherever a spider walks, it pays out a safety line: the <em>dragline</em>. 蜘蛛走到哪里，身后都拖着一根保命的牵引丝。</p>
<img src="/images/web.svg" alt="An orb web" width="120" height="120">
<blockquote><p>If it falls, it climbs back and goes on from where it was.</p></blockquote>
<p>We wrote more in <a href="/blog/silk">an article that has gone missing</a>.</p>"#,
    },
    Article {
        slug: "first-flush",
        title: "The first picking 明前采茶",
        date: "2026-03-28",
        html: r#"<p>The buds picked before Qingming are the smallest of the year. 清明前的芽头是一年里最小的。</p>
<img src="/images/first-flush.jpg" alt="A basket of buds">
<ol><li>Pick one bud and one leaf.</li><li>Let them wilt in the shade.</li><li>Fire them in a hot pan.</li></ol>
<p>See <a href="/price-list">this year's price list</a>.</p>"#,
    },
    Article {
        slug: "orb-web",
        title: "How to build an orb web 圆网是怎样织成的",
        date: "2026-03-14",
        html: r#"<p>It takes about an hour, usually before dawn. 大约一个小时，多在天亮之前。</p>
<ul><li>A <strong>bridge</strong> thread, floated across on the wind</li><li>A frame and spokes</li>
<li>A dry spiral outwards, then a sticky one inwards</li></ul>
<p>Meet <a href="/item/1">one of the builders</a>, or read <a href="/about#history">our history</a>.</p>"#,
    },
    Article {
        slug: "no-spray",
        title: "Why we keep spiders 为什么留着蜘蛛",
        date: "2026-02-28",
        html: r#"<p>Leafhoppers eat tea, and spiders eat leafhoppers. 小绿叶蝉吃茶叶，蜘蛛吃小绿叶蝉。</p>
<p>So we leave the webs where they are, and <a href="/about#visit">ask visitors</a> to duck.</p>"#,
    },
];

pub fn answer(visit: &Visit) -> Option<Answer> {
    let slug = visit.url.path().strip_prefix("/blog/")?;
    if slug.is_empty() {
        return index(1);
    }
    match ARTICLES.iter().find(|article| article.slug == slug) {
        Some(Article { title, date, html, .. }) => {
            Some(page(title, &format!("<article><h1>{title}</h1>\n<time>{date}</time>\n{html}</article>")))
        }
        None => index(number_after(visit, "/blog/page/")?),
    }
}

fn index(number: usize) -> Option<Answer> {
    let entry = |Article { slug, title, date, .. }: &Article| {
        format!(
            "<article class=\"post\"><h2><a href=\"/blog/{slug}\">{title}</a></h2><time>{date}</time></article>\n"
        )
    };
    let entries: String = ARTICLES.chunks(PER_PAGE).nth(number.checked_sub(1)?)?.iter().map(entry).collect();
    let href = |to| if to == 1 { "/blog/".to_owned() } else { format!("/blog/page/{to}") };
    let pager = pager(number, ARTICLES.len().div_ceil(PER_PAGE), href);
    // Every page of the index has this title, for a report to find.
    Some(page("Journal 日志", &format!("<h1>Journal 日志</h1>\n{entries}{pager}")))
}
