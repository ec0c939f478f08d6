use std::io::{BufReader, Read};

use super::*;

fn shown(seed: Result<Seed, String>) -> String {
    match seed.map(|seed| seed.target) {
        Ok(Target::Url(url)) => url.to_string(),
        Ok(Target::Range(range)) => range.as_str().to_owned(),
        Err(_) => "bad".to_owned(),
    }
}

fn range(text: &str) -> IdRange {
    match parse_seed(text).unwrap().target {
        Target::Range(range) => range,
        Target::Url(url) => panic!("{url} is no range"),
    }
}

/// Each entry as its line, URL and other cells. One byte is read at a time, to split every CRLF.
fn entries(text: impl AsRef<[u8]>, format: ListFormat) -> Vec<(u64, String, Vec<String>)> {
    let list = SeedList::new(BufReader::with_capacity(1, text.as_ref()), format).unwrap();
    list.map(Result::unwrap).map(|entry| (entry.line, shown(entry.seed), entry.columns)).collect()
}

fn urls(table: impl AsRef<[u8]>) -> Vec<String> {
    entries(table, ListFormat::Table).into_iter().map(|(_, url, _)| url).collect()
}

#[test]
fn seeds_are_read_as_typed() {
    for (typed, url) in [
        (" Example.org/a#b ", "https://example.org/a"),
        ("example.org:8443?u=http://x", "https://example.org:8443/?u=http://x"),
        ("example.org:80", "http://example.org/"),
        ("localhost:3000/x", "http://localhost:3000/x"),
        ("127.0.0.2:81", "http://127.0.0.2:81/"),
        ("[::1]:81", "http://[::1]:81/"),
        ("wiki:8080", "https://wiki:8080/"),
        ("//example.org", "https://example.org/"),
        ("例子.中国/茶", "https://xn--fsqu00a.xn--fiqs8s/%E8%8C%B6"),
        ("<HTTP://wiki/my file.pdf>", "http://wiki/my%20file.pdf"),
        ("http://h/a  # note", "http://h/a"),
        (r#"http://h/?q={"a":"1..2"}"#, "http://h/?q={%22a%22:%221..2%22}"),
    ] {
        assert_eq!(shown(parse_seed(typed)), url, "{typed}");
    }
}

#[test]
fn other_text_is_no_seed() {
    #[rustfmt::skip]
    let texts = [
        "", "not a url", "Links", "网址", "12.5", "2024", "urls.txt", "/a/b", "me@example.org", "mailto:me@example.org",
        "ftp://h/", "http://", "http://a/\tb", "http://a/ title", "http://a/x http://b/", "http://a.org,name",
        "https://https://a.org", "C:/list", "http://a/\u{fffd}",
    ];
    for text in texts {
        assert_eq!(shown(parse_seed(text)), "bad", "{text}");
    }
}

#[test]
fn a_login_is_decoded_and_never_shown() {
    let seed = parse_seed("https://me%40x:s%3Acret@h/{1..2}").unwrap();
    assert_eq!(seed.login, Some(("me@x".into(), "s:cret".into())));
    assert!(!format!("{seed:?}").contains("cret"));
    for text in [
        "https://me:secret@h:x/",
        "me:secret@h.org",
        "https://me:secret/1@h/",
        "ftp://me:secret@h",
        "http://me:secret@h/{1..x}",
    ] {
        assert!(!parse_seed(text).unwrap_err().contains("secret"), "{text}");
    }
}

#[test]
fn ranges_count_as_written() {
    for (written, ids) in [
        ("{8..10}", "8 9 10"),
        ("{5..5}", "5"),
        ("{1..}", "1 2 3 4"),
        ("{098..100}", "098 099 100"),
        ("{0..50..20}", "0 20 40"),
        ("{0..+20}", "0 20 40 60"),
        ("{10..08}", "10 09 08"),
        ("{5..0..2}", "5 3 1"),
        ("{18446744073709551615..}", "18446744073709551615"),
    ] {
        let range = range(&format!("h.org/{written}"));
        let found: Vec<_> =
            (0..4).filter_map(|index| range.nth(index)).map(|url| url.target()[1..].to_owned()).collect();
        assert_eq!(found.join(" "), ids);
        assert_eq!(range.is_open(), written.ends_with("..}") || written.contains('+'));
    }
}

#[test]
fn a_range_reads_back_and_costs_nothing() {
    let vast = range("HTTP://u:p@H.org/茶/../a b?q=茶&p={1..2000000000}&x#f");
    assert_eq!(vast, range(vast.as_str()));
    assert_eq!(vast.nth(1_999_999_999).unwrap().as_str(), "http://h.org/a%20b?q=%E8%8C%B6&p=2000000000&x");
    assert_eq!(vast.nth(2_000_000_000), None);
}

#[test]
fn bad_ranges_are_explained() {
    for (text, reason) in [
        ("http://h/{1..2}/{1..2}", "only one"),
        ("http://h{1..2}.org/", "path or the query"),
        ("http://h/#{1..2}", "path or the query"),
        ("http://h/{a..z}", "is written"),
        ("http://h/{1-9}", "is written"),
        ("http://h/{0....20}", "is written"),
        ("http://h/{1..9..0}", "is written"),
        ("http://h/{1..9", "is written"),
    ] {
        assert!(parse_seed(text).unwrap_err().contains(reason), "{text}");
    }
}

#[test]
fn a_bad_line_costs_no_other() {
    let long = format!("http://a/{}", "x".repeat(1 << 20));
    let text =
        [b"My links\r\n\r\n# note\r a.org \nhttp://a/\xff\n", long.as_bytes(), b"\nhttp://a/x,y"].concat();
    let found: Vec<_> =
        entries(text, ListFormat::Lines).into_iter().map(|(line, url, _)| format!("{line} {url}")).collect();
    assert_eq!(found, ["1 bad", "4 https://a.org/", "5 bad", "6 bad", "7 http://a/x,y"]);
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let (separator, end, heading) =
            (pick(&[",", ";", "\t", "|"]), pick(&["\n", "\r\n", "\r"]), pick(&["url", " URL", "Page"]));
        let above = pick(&[
            "",
            "sep=~\n",
            "Shops\n\n",
            "Shops~~\n~~\n",
            "Shops, by name\n",
            "Source~https://c.org/\n\n",
        ]);
        let blank = pick(&["", "\n", "~~\n"]);
        let table = format!(
            "{above}name~{heading}~note\n{blank}\"Li, \"\"J\"\"\"~http://a/1~\"two\nlines\"\n{blank}Wu~ \"http://b/?x,y;z\"\n"
        );
        let table = table.replace('~', separator).replace('\n', end);
        let found: Vec<_> = entries(&table, ListFormat::Table)
            .into_iter()
            .map(|(_, url, cells)| format!("{url} {cells:?}"))
            .collect();
        assert_eq!(
            found,
            [r#"http://a/1 ["Li, \"J\"", "two\nlines"]"#, r#"http://b/?x,y;z ["Wu", ""]"#],
            "{table:?}"
        );
    }
}

#[test]
fn the_url_column_is_found_without_its_heading() {
    for table in [
        "1,5;https://a.org/;x\n2,5;https://b.org/?x,y;y\n",
        "Title\nhttps://a.org/\thttp\nhttps://b.org/?x,y\tv1.2\n",
        "mail,site,price\nme@a.org,a.org,1.5\nme@b.org,\"b.org?x,y\",2.5\n",
        "domain,page\nc.org,https://a.org\nd.org,\"https://b.org?x,y\"\n",
        "https://a.org\nhttps://b.org?x,y\n",
        "https://a.org\nurl\nhttps://b.org?x,y\n",
        "网址\nhttps://a.org\nhttps://b.org?x,y\n",
        "#,url\n#1,a.org\n# a note\n#2,\"b.org?x,y\"\n",
    ] {
        assert_eq!(urls(table), ["https://a.org/", "https://b.org/?x,y"], "{table}");
    }
    assert_eq!(urls("url\nhttp://a/?x,y\nhttp://b/?x,y"), ["http://a/?x,y", "http://b/?x,y"]);
}

#[test]
fn columns_have_distinct_names() {
    let names = |table: &str| SeedList::new(table.as_bytes(), ListFormat::Table).unwrap().columns().to_vec();
    assert_eq!(names("a,url,,a\n1,http://a/,2,3"), ["a", "column_3", "a_4"]);
    assert_eq!(names("1,http://a/,2"), ["column_1", "column_3"]);
}

#[test]
fn an_ambiguous_table_is_refused_by_its_columns() {
    for (table, reason) in [
        ("page,image\nhttp://a/,http://a/i.png", "`page`, `image` all hold URLs"),
        ("name;price\ntea;1,5", "`name`, `price`"),
        ("u\0r\0l\0\n\0", "not UTF-8"),
    ] {
        let error = SeedList::new(table.as_bytes(), ListFormat::Table).err().unwrap();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn cells_that_are_kept_must_be_utf8() {
    let read = |table: &[u8]| -> Result<Vec<String>, String> {
        let list = SeedList::new(table, ListFormat::Table)?.with_exact_cells()?;
        list.map(|entry| Ok(entry.map_err(|error| error.to_string())?.columns.concat())).collect()
    };
    let refusal = |line| Err(format!("line {line} is not UTF-8, so save the list as CSV UTF-8"));
    let gbk = |text: &str| encoding_rs::GBK.encode(text).0.into_owned();
    assert_eq!(read("url,n\na.org,茶\u{fffd}".as_bytes()), Ok(vec!["茶\u{fffd}".to_owned()]));
    assert_eq!(read(&gbk("url,n\na.org,茅\na.org,龙井")), refusal(3));
    assert_eq!(read(&gbk(&format!("url,n\n{}a.org,龙井", "a.org,x\n".repeat(600)))), refusal(602));
    assert_eq!(read(&gbk("网址\na.org")), Ok(vec![String::new()]));
}

#[test]
fn a_bad_row_costs_no_other() {
    let table = b"name,url\n\"stray,http://a/\n\xff,http://b/\nc,http://c/\xff\nd,http://d/?x,y\ne,\n\"f\",http://f/\nname,url\n";
    assert_eq!(urls(table), ["http://a/", "http://b/", "bad", "bad", "bad", "http://f/"]);
    let lines: Vec<_> = entries("url,n\r\nhttp://a/,\"1\r\n2\"\r\n\r\nx,3", ListFormat::Table)
        .iter()
        .map(|entry| entry.0)
        .collect();
    assert_eq!(lines, [2, 5]);
}

#[test]
fn a_table_is_not_read_to_its_end_first() {
    let table = "1,http://a/\n".repeat(100_000);
    let mut source = table.as_bytes().take(u64::MAX);
    assert!(
        SeedList::new(&mut source, ListFormat::of_file_name("a.CSV"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .seed
            .is_ok()
    );
    assert!(source.get_ref().len() > table.len() * 9 / 10);
}
