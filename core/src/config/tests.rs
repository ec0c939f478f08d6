use std::time::Duration;

use serde_json::json;

use super::*;

fn job(value: Json) -> Result<Config, String> {
    serde_json::from_value(value).map_err(|error| error.to_string())
}

#[test]
fn durations_and_sizes_read_as_typed() {
    for (text, millis) in
        [("0", 0), ("250ms", 250), ("1.5s", 1500), ("2m", 120_000), ("0.15", 150), (" 1 H", 3_600_000)]
    {
        let span = parse_duration(text).unwrap();
        assert_eq!(span, Duration::from_millis(millis));
        assert_eq!(parse_duration(&show_duration(span)), Ok(span));
    }
    for (text, bytes) in
        [("64KiB", 65_536), ("10MB", 10_000_000), ("1.5 kb", 1500), ("7", 7), ("2M", 2_000_000)]
    {
        assert_eq!(text.parse(), Ok(Size(bytes)));
        assert_eq!(Size(bytes).to_string().parse(), Ok(Size(bytes)));
    }
    for bad in ["soon", "-1", "NaN", "inf", "", "1,5s"] {
        assert!(parse_duration(bad).is_err() && bad.parse::<Size>().is_err(), "{bad}");
    }
}

#[test]
fn job_keys_may_be_spelled_in_the_usual_ways() {
    let config = job(json!({
        "urls": ["a.test"], "max-pages": 5, "Per_Host": "2", "ignoreRobots": true, "delay": 0.5, "o": "x.csv",
        "headers": {"X-A": "1"}, "fields": {"t": "css:h1"}, "check": "external, assets",
    }));
    let expected = Config {
        url: vec!["a.test".into()],
        max_pages: Some(5),
        per_host: 2,
        ignore_robots: true,
        delay: Some(Duration::from_millis(500)),
        output: vec!["x.csv".into()],
        header: vec!["X-A: 1".into()],
        field: vec!["t=css:h1".into()],
        check: vec![Check::External, Check::Assets],
        ..Config::default()
    };
    assert_eq!(config.as_ref(), Ok(&expected));
    assert_eq!(job(serde_json::to_value(&expected).unwrap()), Ok(expected));
}

#[test]
fn errors_name_the_option() {
    assert_eq!(job(json!({"dept": 1})).unwrap_err(), "there is no option `dept`; did you mean `depth`?");
    assert_eq!(
        job(json!({"scope": "galaxy"})).unwrap_err(),
        "--scope: `galaxy` is not one of path, host, domain, any"
    );
    assert_eq!(job(json!({"max_pages": 1, "max-pages": 2})).unwrap_err(), "--max-pages: it is set twice");
}

#[test]
fn what_is_shown_holds_no_secret() {
    let config = job(json!({
        "url": "https://me:hush@a.test/it's", "header": "Key: hush", "proxy": "http://u:hush@p", "depth": 2, "links": true,
    }))
    .unwrap();
    assert_eq!(
        config.command_line(Mode::Crawl),
        r"dragline crawl 'https://a.test/it'\''s' --depth 2 --links"
    );
    assert_eq!(config.job_file(), "url = [\"https://a.test/it's\"]\ndepth = 2\nlinks = true\n");
    assert!(!format!("{config:?}").contains("hush"));
}
