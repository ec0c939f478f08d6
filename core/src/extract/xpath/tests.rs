use serde_json::{Value, json};

use crate::extract::Selector;
use crate::extract::tests::{rows, values};

const SHOP: &str = include_str!("shop.html");

#[test]
fn everyday_expressions_give_what_lxml_gives() {
    for case in include_str!("shop.tsv").lines() {
        let (expression, expected) = case.split_once('\t').unwrap();
        let expected: Value = serde_json::from_str(expected).unwrap();
        assert_eq!(values(SHOP, &format!("xpath:{expression}")), expected, "{expression}");
    }
}

#[test]
fn rows_are_found_with_or_without_tbody() {
    for path in ["//table[@id='plain']/tr[2]/td", "//table[@id='plain']/tbody/tr[2]/td"] {
        assert_eq!(values(SHOP, &format!("xpath:{path}")), json!(["Green", "7"]));
    }
}

#[test]
fn nodes_that_the_parser_moved_keep_their_place() {
    let page = "<table><tr><td><b>2</b></td></tr><i>1</i></table>";
    assert_eq!(values(page, "xpath://b | //i"), json!(["1", "2"]));
    assert_eq!(values(page, "css:b, i"), json!(["1", "2"]));
}

#[test]
fn paths_start_at_the_row_unless_they_start_with_a_slash() {
    let fields =
        ["term=xpath:.", "value=xpath:following-sibling::dd[1]", "shop=xpath://title", "b=xpath:.//b"];
    assert_eq!(
        rows(SHOP, "xpath://dt", &fields),
        json!([
            {"term": "Origin", "value": "China", "shop": "Tea shop", "b": null},
            {"term": "Weight", "value": "100 g", "shop": "Tea shop", "b": null},
        ])
    );
}

#[test]
fn a_long_result_is_whole_though_its_beginning_comes_first() {
    let page = "<h2>A</h2>".to_owned() + &(1..=7).map(|n| format!("<p> <b>{n}</b>")).collect::<String>();
    for path in ["following-sibling::p//text()", "following::b", "//b"] {
        let field = format!("n[]=xpath:{path} |number");
        assert_eq!(rows(&page, "css:h2", &[&field]), json!([{"n": [1, 2, 3, 4, 5, 6, 7]}]), "{path}");
    }
}

#[test]
fn each_row_climbs_to_its_own_table() {
    assert_eq!(
        rows(SHOP, "xpath://tr[td]", &["heading=xpath:ancestor::table//th"]),
        json!([{"heading": "Name"}, {"heading": "Name"}, {"heading": "Year"}, {"heading": "Year"}])
    );
}

#[test]
fn faults_are_found_without_a_page() {
    let long = "1+".repeat(200) + "1";
    for (expression, reason) in [
        ("//a[ends-with(@href, 'x')]", "no function ends-with()"),
        ("//a[re:test(., 'x')]", "no function re:test()"),
        ("//a[@id=$id]", "no variable $id"),
        ("//svg:path", "no namespace `svg`"),
        ("//a[contains(@href)]", "number of arguments"),
        ("count('a')", "takes a path"),
        ("'a' | //b", "joins only paths"),
        ("string(.)/a", "only a path"),
        ("//a/", "not valid XPath"),
        (&long, "operators"),
    ] {
        let error = format!("xpath:{expression}").parse::<Selector>().unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn whatever_compiles_also_evaluates() {
    #[rustfmt::skip]
    const PARTS: [&str; 16] = [
        "//li", ".", "@class", "1", "'a'", "(#)[#]", "#/a", "p[#]", "# | #", "# = #", "# + #", "-#", "# or #",
        "FN()", "FN(#)", "FN(#, #)",
    ];
    let names = "last position count id local-name namespace-uri name string concat starts-with contains substring \
        substring-before substring-after string-length normalize-space translate boolean not true false lang \
        number sum floor ceiling round";
    let names: Vec<_> = names.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut compiled = 0;
    for _ in 0..3000 {
        let mut expression = "xpath:#".to_owned();
        while expression.contains('#') {
            let part = PARTS[random.usize(..if expression.len() < 40 { PARTS.len() } else { 5 })];
            expression = expression.replacen('#', &part.replace("FN", names[random.usize(..names.len())]), 1);
        }
        if expression.parse::<Selector>().is_ok() {
            compiled += usize::from(values("<li class=1><p><a>2</a>", &expression).is_array());
        }
    }
    assert!(compiled > 1000, "{compiled}");
}
