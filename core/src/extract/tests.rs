use encoding_rs::{GBK, UTF_8};
use serde_json::{Value, json};

use super::*;

pub(super) fn with_page<T>(text: &str, read: impl FnOnce(&Document<'_>) -> T) -> T {
    read(&Document::new(text, &"https://shop.test/tea/list?page=1".parse().unwrap(), UTF_8))
}

pub(super) fn values(page: &str, selector: &str) -> Value {
    with_page(page, |page| page.root().values(&selector.parse().unwrap()).unwrap().into())
}

pub(super) fn rows(page: &str, each: &str, fields: &[&str]) -> Value {
    let fields: Vec<Field> = fields.iter().map(|field| field.parse().unwrap()).collect();
    with_page(page, |page| {
        let root = page.root();
        root.each(&each.parse().unwrap()).unwrap().iter().map(|row| row.fields(&fields).unwrap()).collect()
    })
}

/// Runs on the smallest stack that the crate meets: that of wasm.
pub(super) fn on_small_stack<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap()
}

fn links(page: &str, selector: &str) -> Vec<String> {
    let found = with_page(page, |page| page.root().links(&selector.parse().unwrap()).unwrap());
    found.iter().map(|url| url.as_str().replace("https://shop.test", "")).collect()
}

#[test]
fn settings_can_be_shared_between_threads() {
    fn shared<T: Clone + std::fmt::Debug + Send + Sync>() {}
    shared::<(Selector, Field, Markdown, ExtractError, crate::seeds::IdRange)>();
}

#[test]
fn text_reads_as_on_screen() {
    let page = "<div>\n Tea&nbsp;&amp; <em>ca</em>ke<br>hot<p>new</p>old<script>f( 'a  b' )</script><style>p{}</style>\
        <table><td>1<td>2</table><noscript><b>plain</b></noscript></div>";
    assert_eq!(values(page, "css:div"), json!(["Tea & cake hot new old 1 2 plain"]));
    assert_eq!(values(page, "css:script"), json!(["f( 'a  b' )"]));
    assert_eq!(values(page, "xpath://script/text()"), json!(["f( 'a  b' )"]));
}

#[test]
fn attributes_are_read_from_elements_that_have_them() {
    let page = r#"<html lang=zh><a>0</a><a href=" /x " dataId=7>1</a><a href="mailto:a@b.test">2</a>"#;
    assert_eq!(values(page, "css:a@href"), json!(["/x", "mailto:a@b.test"]));
    assert_eq!(values(page, "css:a@dataId"), json!(["7"]));
    assert_eq!(values(page, "css:a[href$='@b.test']"), json!(["2"]));
    assert_eq!(values(page, "css:html@lang"), json!(["zh"]));
}

#[test]
fn fields_keep_their_order_and_their_gaps() {
    let found = rows("<li><b>1</b><b>2</b><li>", "css:li", &["z=css:b", "a[]=css:b |number"]);
    assert_eq!(found.to_string(), r#"[{"z":"1","a":[1,2]},{"z":null,"a":[]}]"#);
}

#[test]
fn css_reaches_the_row_itself_and_its_neighbours() {
    let page = "<div id=1 class=row><div>in</div><a href=x>go</a></div><p>a</p><p>b</p>";
    let fields = [
        "id=css:@id",
        "own=css:.row@id",
        "inner=css:div",
        "all=css::scope",
        "child=css:> a",
        "next[]=css:+ p",
    ];
    assert_eq!(
        rows(page, "css:.row", &fields),
        json!([{"id": "1", "own": "1", "inner": "in", "all": "in go", "child": "go", "next": ["a"]}])
    );
    assert_eq!(rows(page, "css:a", &["to=css:a@href", "out=css:p"]), json!([{"to": "x", "out": null}]));
    assert_eq!(rows(page, "css:.row", &["later[]=css:~ p"]), json!([{"later": ["a", "b"]}]));
}

#[test]
fn a_regex_searches_markup_in_the_order_written() {
    let page = r#"<li><a href="1" class="k">x</a><li><a href="2" class="k">y</a>"#;
    assert_eq!(rows(page, "css:li", &[r#"n=re:href="(\d)" class"#]), json!([{"n": "1"}, {"n": "2"}]));
    assert_eq!(values("a=1 b:2", r"re:a=(\d)|b:(\d)"), json!(["1", "2"]));
    assert_eq!(values("a 12", r"re:\d*"), json!(["12"]));
}

#[test]
fn json_keeps_types_and_digits() {
    let page = r#"{"data": [{"id": 18446744073709551615, "v": [1.5, true, null, " a "]},
        {"id": 123456789012345678901234567890, "v": {"k": "12345678901234567890123"}}, null]}"#;
    assert_eq!(
        rows(page, "json:$.data[*]", &["id=json:$.id", "v=json:$.v"]),
        json!([
            {"id": u64::MAX, "v": [1.5, true, null, " a "]},
            {"id": "123456789012345678901234567890", "v": {"k": "12345678901234567890123"}},
        ])
    );
}

#[test]
fn json_is_found_in_its_usual_wrappers() {
    for page in
        ["\u{feff}{\"a\":1}", ")]}',\n{\"a\":1}", "jQuery1_2({\"a\":1});", "window.state = {\"a\":1};"]
    {
        assert_eq!(values(page, "json:$.a"), json!([1]), "{page}");
    }
    assert_eq!(
        values("[\"a\nb\\\"\", \"\\ud83d\", \"\\ud83d\\ude00\"]", "json:$[*]"),
        json!(["a\nb\"", "\u{fffd}", "😀"])
    );
    let error = with_page("<p>", |page| page.root().first(&"json:$.a".parse().unwrap()));
    assert!(matches!(error, Err(ExtractError::NotJson(_))));
}

#[test]
fn json_and_html_are_read_inside_each_other() {
    let page =
        r#"<script type="application/ld+json">{"name": "a  <b>", "offers": [{"p": 1}, {"p": 2}]}</script>"#;
    assert_eq!(rows(page, "css:script", &["name=json:$.name"]), json!([{"name": "a  <b>"}]));
    assert_eq!(rows(page, "css:script |json:$.offers[*]", &["p=json:$.p"]), json!([{"p": 1}, {"p": 2}]));
    let api = r#"{"html": ["<tr><td>1</td><td>2</td></tr>"]}"#;
    assert_eq!(rows(api, "json:$.html[*]", &["cells[]=css:td"]), json!([{"cells": ["1", "2"]}]));
}

#[test]
fn numbers_are_read_as_shops_write_them() {
    let cases = r#"{
        "¥1,299.00": 1299, "1.299,00 €": 1299, "1.299 €": 1299, "1.299": 1.299, "1 299": 1299, "1\u202f299,5": 1299.5,
        "CHF 1'299.50": 1299.5, "12,5": 12.5, "0,299": 0.299, "1.234.567": 1234567, "₹1,23,456.50": 123456.5,
        "１２，３４５．６": 12345.6, "1.2万": 12000, "1.1万人": 11000, "3亿": 300000000, "1亿2000万": 120000000,
        "3万5": 35000, "2万3千5百": 23500, "5千克": 5, "1.2k stars": 1200, "3M": 3000000, "5km": 5, "8MB": 8, "1.5e-3": 0.0015,
        "-5": -5, "−3.5 °C": -3.5, "-$4.20": -4.2, "$-4": -4, "温度-5": -5, "A-17": 17, "Tea - 5": 5, "Tea - $5": 5, "10-20": 10,
        "$.99": 0.99, "No.5": 5, "Rs. 500": 500, "It costs 12.": 12, "1,2,3": 1, "4.5 120 reviews": 4.5, "2024 100": 2024,
        "1,299 12": 1299, "007": 7, "1234,567": 1234.567, "9007199254740993": 9007199254740993, "sold out": null, "": null,
        "123456789012345678901234": "123456789012345678901234"
    }"#;
    for (text, expected) in serde_json::from_str::<Fields>(cases).unwrap() {
        assert_eq!(number::first_in(&text), expected, "{text}");
    }
}

#[test]
fn filters_apply_in_order() {
    assert_eq!(values("<p>was 9, now ¥12.50<p>free", r"css:p |re:¥([\d.]+) |number"), json!([12.5]));
    assert_eq!(values("<b>&#165;12</b>", "re:<b>(.*)</b> |number"), json!([12]));
    assert_eq!(values("<p>b", "xpath://i | //p |re:a|b"), json!(["b"]));
    let page = "<a href='../a b#top'></a><a href='mailto:x@y.test'></a><a href=''></a>";
    assert_eq!(
        values(page, "css:a@href |url"),
        json!(["https://shop.test/a%20b#top", "mailto:x@y.test", null])
    );
}

#[test]
fn links_come_from_elements_text_and_json() {
    let page = r##"<li><a href="a#x"><b>1</b></a><li><a href="#">2</a><li><a href="">3</a><li><span>Next</span>
        <li><a href="javascript:go()">4</a><script>u = "\/b?x=1\u0026y=2"; v = "/c?x=1&amp;copy=2"</script>"##;
    for selector in ["css:li", "css:a", "css:a@href", "css:b", "xpath://a"] {
        assert_eq!(links(page, selector), ["/tea/a"], "{selector}");
    }
    assert_eq!(links(page, r#"re:= "(.*?)""#), ["/b?x=1&y=2", "/c?x=1&copy=2"]);
    assert_eq!(links(r#"[null, "", false, "?page=2", ["/d"]]"#, "json:$[*]"), ["/tea/list?page=2", "/d"]);
}

#[test]
fn bad_selectors_get_one_line_with_the_cause() {
    for (selector, reason) in [
        ("h1", "must start with css:"),
        ("css:", "nothing follows"),
        ("css:a[href", "no partner"),
        ("css:a >", "not valid CSS"),
        ("css:a@", "attribute's name"),
        ("css:a::text", "leave out"),
        ("css://a", "looks like XPath"),
        ("re:(\n", "unclosed group"),
        ("json:data.id", "starts with `$`"),
        ("json:$.a-b", "hyphen"),
        ("xpath://a |numbr", "none of the filters"),
        (&format!("json:$[?{}@.a{}]", "(".repeat(99), ")".repeat(99)), "nest"),
    ] {
        let error = selector.parse::<Selector>().unwrap_err();
        assert!(error.contains(reason) && !error.contains('\n'), "{error}");
    }
    for field in ["css:a[rel=next]", "=css:a", "title"] {
        assert!(field.parse::<Field>().unwrap_err().contains("NAME=SELECTOR"));
    }
    assert_eq!("价格[]=css:a[x=y] |url".parse::<Field>().unwrap().to_string(), "价格[]=css:a[x=y] |url");
}

#[test]
fn nesting_is_capped() {
    let count = |page: String| {
        with_page(&page, |page| page.root().values(&"css:i".parse().unwrap()).map(|all| all.len()))
    };
    assert_eq!(on_small_stack(move || count("<div>".repeat(509) + "<i>x")), Ok(1));
    assert_eq!(count("<div>".repeat(510) + "<i>x"), Err(ExtractError::TooDeep));
    assert_eq!(count("<div>".repeat(1_000_000)), Err(ExtractError::TooDeep));
    let unclosed: String = (0..400).map(|n| format!("<b id={n}>")).collect();
    assert_eq!(count(format!("<p>{unclosed}{}", "<p>x".repeat(100_000))), Err(ExtractError::TooTangled));
    let heavy = format!("<p><a href={}>{}", "x".repeat(1 << 20), "<p>x".repeat(1000));
    assert_eq!(count(heavy), Err(ExtractError::TooTangled));
}

#[test]
fn a_tree_that_is_slow_to_build_is_refused() {
    let read = |page: String| {
        with_page(&page, |page| {
            page.effort.leave(100_000);
            page.root().first(&"css:i".parse().unwrap())
        })
    };
    let attributes: String = (0..100).map(|n| format!(" a{n}")).collect();
    assert_eq!(read(format!("<b{attributes}></b>{}", "<b></b><hr>".repeat(1000))), Ok(None));
    assert_eq!(read(format!("<b{attributes}>{}", "<b></b>".repeat(1000))), Err(ExtractError::TooTangled));
    let markers = "<table><td><object></table>".repeat(1000);
    assert_eq!(read(markers.clone()), Ok(None));
    assert_eq!(read(markers + &"<b></b>".repeat(1000)), Err(ExtractError::TooTangled));
    assert_eq!(read("<div>".repeat(100) + &"<hr>".repeat(2000)), Err(ExtractError::TooTangled));
}

#[test]
fn attributes_are_capped_wherever_their_tag_stands() {
    let read = |page: String| with_page(&page, |page| page.root().first(&"css:i".parse().unwrap()));
    let names = |count: usize, gap: &str| (0..count).map(|n| format!("{gap}a{n}")).collect::<String>();
    assert_eq!(read(format!("<i{}>x", names(2048, " "))), Ok(Some("x".into())));
    assert_eq!(read(format!("<i{}>x", names(2049, " "))), Err(ExtractError::TooManyAttributes));
    for start in ["<i", "<!-- <b c=' --></i", "<template><i b='>'", "<title></title"] {
        for gap in [" ", "/", "=''"] {
            let unended = format!("{start} b{}", names(1_000_000, gap));
            assert_eq!(read(unended), Err(ExtractError::TooManyAttributes), "{start} {gap}");
        }
    }
    let words = "word ".repeat(20_000);
    let wordy = format!("<script>a<b {words}</script><!-- {words} --><i title='{words}'>x");
    assert_eq!(read(wordy), Ok(Some("x".into())));
}

#[test]
fn work_that_outgrows_the_page_is_refused_and_never_cut_short() {
    let read = |page: &str, selector: &str| {
        with_page(page, |page| {
            page.effort.leave(100_000);
            page.root().values(&selector.parse().unwrap()).map(|all| all.len())
        })
    };
    let list = "<dt>a<dd><a href=x>b</a>".repeat(1000);
    let nested = "<div>".repeat(40) + &"x".repeat(10_000);
    assert_eq!(read(&list, "xpath://dt/following-sibling::dd[1]"), Ok(1000));
    assert_eq!(read(&list, "css:dt ~ dd"), Ok(1000));
    for (page, selector) in [
        (&list, "xpath://dd[. = //dt]"),
        (&list, "xpath:count(//dd[count(preceding-sibling::dt) > 0])"),
        (&list, "css:h2 ~ dd"),
        (&nested, "css:div"),
        (&nested, "css:div |re:y"),
    ] {
        assert_eq!(read(page, selector), Err(ExtractError::TooCostly), "{selector}");
    }
    let base = format!("https://shop.test/{}/", "x".repeat(1000)).parse().unwrap();
    let page = Document::new(&list, &base, UTF_8);
    page.effort.leave(100_000);
    assert_eq!(page.root().links(&"css:a".parse().unwrap()), Err(ExtractError::TooCostly));
    page.effort.leave(100_000);
    assert_eq!(page.markdown(&Markdown::default()), Err(ExtractError::TooCostly));
}

#[test]
fn arbitrary_text_is_parsed_or_refused() {
    #[rustfmt::skip]
    const PARTS: [&str; 26] = [
        "1", "000", ",", ".", " ", "-", "万", "e", "é", "\"", "\\", "\\ud83d", "[", "]", "(", ")", "@", "$", "a", "|", " |url",
        "/", "*", ":", "\n", "99999999999999999999",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..3000 {
        let text: String = (0..random.usize(..8)).map(|_| PARTS[random.usize(..PARTS.len())]).collect();
        let number = number::first_in(&text);
        assert!(number.is_null() || text.contains(|c: char| c.is_ascii_digit()), "{text}");
        if let Ok(strict) = serde_json::from_str::<Value>(&text)
            && !text.contains("999")
        {
            assert_eq!(json::parse(&text), Ok(strict));
        }
        for kind in ["css:", "xpath:", "re:", "json:$"] {
            match format!("{kind}{text}").parse::<Selector>() {
                Ok(selector) => _ = with_page(&text, |page| page.root().values(&selector)),
                Err(error) => assert!(!error.contains('\n'), "{error}"),
            }
        }
    }
}

fn form(page: &str, names: &[&str]) -> Option<Form> {
    let (base, url) =
        ("https://shop.test/base/".parse().unwrap(), "https://shop.test/login?to=1".parse().unwrap());
    Document::new(page, &base, GBK).form(&url, names).unwrap()
}

fn submitted(form: &Form) -> String {
    form.fields.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&")
}

#[test]
fn a_form_gives_what_a_browser_submits() {
    let page = "<input form=f name=early value=0><form id=f method=POST action=in><input type=hidden name=token value=t>
        <input name=user><input type=password name=pw><input type=checkbox name=keep checked><input type=checkbox name=no>
        <input type=radio name=r value=1 checked><input type=radio name=r value=2 checked><input name=off disabled>
        <fieldset disabled><input name=off></fieldset><input form=other name=off><input type=reset name=off>
        <select name=s><option disabled>x<option> first  one <option>y</select><textarea name=t>a\nb</textarea>
        <select name=m multiple><option selected value=1><option value=2><option selected value=3></select>
        <button type=button name=off></button><button name=do value=login></button><input type=submit name=off></form>";
    let form = form(page, &[]).unwrap();
    assert_eq!(
        submitted(&form),
        "early=0&token=t&user=&pw=&keep=on&r=2&s=first one&t=a\r\nb&m=1&m=3&do=login"
    );
    assert_eq!(
        (form.action.as_str(), form.post, form.encoding, form.has_password),
        ("https://shop.test/base/in", true, GBK, true)
    );
}

#[test]
fn the_login_form_is_told_from_others() {
    let page = "<form action=/search><input name=q></form>
        <form action=/join><input name=user><input type=password name=pw><input type=password name=again></form>
        <form accept-charset='x utf-8'><input name=user><input type=password name=pw><input type=image></form>";
    for names in [&["user", "pw"][..], &["unknown"]] {
        let form = form(page, names).unwrap();
        assert_eq!((form.action.target(), form.post, form.encoding), ("/login?to=1", false, UTF_8));
        assert_eq!(submitted(&form), "user=&pw=&x=0&y=0");
    }
    assert_eq!(form(page, &["q"]).unwrap().action.target(), "/search");
    assert!(form("<form><input name=q></form>", &["user"]).is_none());
}

#[test]
fn a_form_between_table_tags_keeps_its_controls() {
    let page = "<table><form><input type=hidden name=t value=1><tr><td><input type=password name=pw></tr></form></table>";
    assert_eq!(submitted(&form(page, &[]).unwrap()), "t=1&pw=");
}

#[test]
fn a_field_can_ask_for_its_rows_place() {
    let fields = ["even=css::nth-child(even) > b", "last=css::nth-last-of-type(1) > b"];
    assert_eq!(
        rows("<ul><li><b>1</b><li><b>2</b><li><b>3</b></ul>", "css:li", &fields),
        json!([{"even": null, "last": null}, {"even": "2", "last": null}, {"even": null, "last": "3"}])
    );
}
