use super::*;
use crate::address::WebUrl;

fn parse(text: &str) -> Robots {
    Robots::parse(text.as_bytes(), "dragline")
}

fn allows(robots: &Robots, target: &str) -> bool {
    robots.check(WebUrl::parse(&format!("http://h{target}")).unwrap().target()).allowed
}

#[track_caller]
fn obeys(text: &str, allowed: &[&str], barred: &[&str]) {
    let robots = parse(text);
    for (targets, expected) in [(allowed, true), (barred, false)] {
        for target in targets {
            assert_eq!(allows(&robots, target), expected, "{target} under {text:?}");
        }
    }
}

#[track_caller]
fn bars(pattern: &str, barred: &[&str], allowed: &[&str]) {
    obeys(&format!("User-agent: *\nDisallow: {pattern}"), allowed, barred);
}

#[test]
fn our_own_group_replaces_the_general_one() {
    obeys("User-agent: *\nDisallow: /a\nUser-agent: DragLine/2.0\nDisallow: /b", &["/a"], &["/b"]);
    obeys("User-agent: dragline\nDisallow:\nUser-agent: *\nDisallow: /", &["/a"], &[]);
    obeys(
        "User-agent: drag\nUser-agent: dragline2\nDisallow: /a\nUser-agent: *\nDisallow: /b",
        &["/a"],
        &["/b"],
    );
}

#[test]
fn groups_merge_and_other_lines_do_not_end_them() {
    let text = "Disallow: /0\nUser-agent: dragline\nSitemap: /s.xml\nCrawl-delay: 1\n\nUser-agent: b\nDisallow: /1\n\
                User-agent: c\nDisallow: /2\nUser-agent: dragline\nnonsense\nDisallow: /3";
    obeys(text, &["/0", "/2"], &["/1", "/3"]);
    assert_eq!(parse(text).group_lines(), [2, 10]);
    assert_eq!(parse(text).sitemaps(), ["/s.xml"]);
}

#[test]
fn the_longest_rule_decides_and_allow_wins_a_tie() {
    let robots = parse("User-agent: *\r\nDisallow: /a\rDisallow: /ab # why\nAllow: /*b\r\nDisallow: /c");
    let matching: Vec<String> = robots.matching("/abc").iter().map(ToString::to_string).collect();
    assert_eq!(matching, ["Allow: /*b (line 4)", "Disallow: /ab (line 3)", "Disallow: /a (line 2)"]);
    assert_eq!(robots.check("/abc"), Verdict { allowed: true, rule: Some(&robots.rules()[2]) });
    assert_eq!(robots.check("/z"), Verdict { allowed: true, rule: None });
}

#[test]
fn escapes_are_compared_in_one_spelling() {
    bars("/中文", &["/中文/1", "/%e4%b8%ad%E6%96%87"], &["/中"]);
    bars("/%7eme", &["/~me", "/%7Eme"], &[]);
    bars("/a%2Fb", &["/a%2fb"], &["/a/b"]);
    bars("/a%2Ab%24", &["/a*b$", "/a%2ab%24c"], &["/axb"]);
    bars("/a$b", &["/a$b"], &["/a"]);
    bars("/a b^?q='[", &["/a b^?q='%5B"], &[]);
    bars("/go?to=http://x", &["/go?to=http%3A%2F%2Fx", "/go?to=http://x"], &["/go?to=http"]);
    bars("/*%2F", &["/?to=%2F"], &["/a/b"]);
    assert!(!allows(&Robots::parse(b"User-agent: *\nDisallow: /?q=\xd6\xd0", "x"), "/?q=%D6%D0"));
}

#[test]
fn the_file_itself_is_always_allowed() {
    bars("/", &["/robots.txt.bak"], &["/robots.txt"]);
}

#[test]
fn files_as_people_write_them_are_understood() {
    obeys("\u{feff}User agent : *\nDisalow /a\nDisallow：/b\nDisallowed: /c", &["/c"], &["/a", "/b"]);
    let utf16: Vec<u8> =
        "\u{feff}User-agent: *\nDisallow: /a".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(!allows(&Robots::parse(&utf16, "x"), "/a"));
}

#[test]
fn a_line_that_the_limit_cuts_is_dropped() {
    let (start, end) = ("User-agent: *\nDisallow: /\n", "\nAllow: /a");
    let full = format!("{start}{}{end}", "#".repeat(MAX_BYTES - start.len() - end.len()));
    for (beyond, expected) in [("", true), ("\nDisallow: /abc", true), ("bc", false)] {
        assert_eq!(allows(&parse(&format!("{full}{beyond}")), "/abc"), expected, "{beyond:?}");
    }
}

#[test]
fn crawl_delay_takes_fractions_and_ignores_junk() {
    let delay = |value| parse(&format!("User-agent: *\nCrawl-delay: {value}")).crawl_delay();
    assert_eq!(delay("0.25"), Some(Duration::from_millis(250)));
    assert_eq!(delay("1e999"), Some(Duration::MAX));
    assert_eq!(delay("2\nUser-agent: *\nCrawl-delay: 1"), Some(Duration::from_secs(2)));
    for junk in ["", "-1", "NaN", "+nan", "inf", "soon"] {
        assert_eq!(delay(junk), None, "{junk}");
    }
}

#[test]
fn crawl_delay_is_for_the_agents_just_above_it() {
    let text =
        b"User-agent: a\nCrawl-delay: 1\n\nUser-agent: b\nUser-agent: c\nCrawl-delay: 900\nUser-agent: *";
    let delays =
        ["a", "b", "c", "d"].map(|token| Robots::parse(text, token).crawl_delay().map(|d| d.as_secs()));
    assert_eq!(delays, [Some(1), Some(900), Some(900), None]);
}

#[test]
fn a_rule_prints_without_control_characters() {
    assert_eq!(parse("User-agent: *\nAllow: /\x1b[2J").rules()[0].to_string(), r"Allow: /\u{1b}[2J (line 2)");
}

#[test]
fn the_product_token_names_the_crawler() {
    for agent in [
        "AcmeBot",
        " AcmeBot/2.1 (compatible; Other)",
        "Mozilla/5.0 (compatible; AcmeBot/2.1; +http://example.org/)",
        "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; AcmeBot/1) Safari/537.36",
        "Mozilla/5.0 (KHTML, like Gecko); compatible; AcmeBot/1",
    ] {
        assert_eq!(product_token(agent), "AcmeBot", "{agent}");
    }
    assert_eq!(product_token("Mozilla/5.0 (X11; Linux) Firefox/130.0"), "Mozilla");
}

#[test]
fn nofollow_counts_only_when_addressed_to_us() {
    let ours =
        ["NoFollow", "none", "noindex nofollow", "dragline: noindex, nofollow", "max-snippet: 5, nofollow"];
    let dated = "unavailable_after: Friday, 25 Jun 2030 15:00:00 GMT, nofollow";
    for value in ours.into_iter().chain([dated, "other: noindex, DRAGLINE: none"]) {
        assert!(header_says_nofollow(value, "dragline"), "{value}");
    }
    for value in ["", "noindex", "other: nofollow", "other: noindex, nofollow", "max-image-preview: none"] {
        assert!(!header_says_nofollow(value, "dragline"), "{value}");
    }
}

#[test]
fn the_index_finds_what_regular_expressions_find() {
    let mut rng = fastrand::Rng::with_seed(9309);
    let mut word = |letters: &[u8], longest| -> String {
        let tail: String =
            (0..rng.usize(..longest)).map(|_| char::from(letters[rng.usize(..letters.len())])).collect();
        format!("/{tail}")
    };
    for _ in 0..30 {
        let patterns: Vec<String> =
            (0..30).map(|n| word(b"aab/*", 8) + if n % 4 == 0 { "$" } else { "" }).collect();
        let robots = parse(&format!("User-agent: *\nDisallow: {}", patterns.join("\nDisallow: ")));
        let oracle =
            regex::RegexSet::new(patterns.iter().map(|text| format!("^{}", text.replace('*', ".*"))))
                .unwrap();
        for _ in 0..100 {
            let target = word(b"aab/", 12);
            let mut found: Vec<usize> =
                robots.matching(&target).iter().map(|rule| rule.line as usize - 2).collect();
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter(oracle.matches(&target)), "{target} under {patterns:?}");
        }
    }
}

#[test]
fn many_wildcards_do_not_backtrack() {
    let run = format!("/{}", "a".repeat(2000));
    bars(&format!("/{}b", "*a".repeat(1000)), &[&format!("{run}b")], &[&run]);
}
