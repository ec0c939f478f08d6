use super::*;

fn jar(from: &str, headers: &[&[u8]]) -> Jar {
    let mut jar = Jar::new(SuffixList::PUBLIC);
    for cookie in headers
        .iter()
        .filter_map(|header| Cookie::parse(header, &from.parse().unwrap(), WallTime(0), SuffixList::PUBLIC))
    {
        jar.store(cookie, WallTime(0));
    }
    jar
}

fn names(jar: &Jar, url: &str, seconds: u64) -> String {
    let cookies = jar.matching(&url.parse().unwrap(), WallTime(seconds * 1000));
    cookies.iter().map(|cookie| cookie.name.as_str()).collect()
}

#[test]
fn cookies_go_where_they_belong_with_longer_paths_first() {
    let headers: [&[u8]; 4] =
        [b"a=1; Path=/", b"b=1", b"c=1; Domain=.Shop.com.cn; Path=/", b"d=1; Secure; Path=/"];
    let jar = jar("https://www.shop.com.cn/dir/page", &headers);
    assert_eq!(names(&jar, "https://www.shop.com.cn/dir/x", 0), "bacd");
    assert_eq!(names(&jar, "http://www.shop.com.cn/dirt", 0), "ac");
    assert_eq!(names(&jar, "https://m.shop.com.cn/dir/", 0), "c");
}

#[test]
fn a_site_cannot_set_cookies_for_a_public_suffix_or_a_stranger() {
    let jar = jar(
        "http://shop.com.cn/",
        &[b"a=1; Domain=com.cn", b"b=1; Domain=other.com.cn", b"c=1; Domain=p.com.cn"],
    );
    assert!(jar.by_domain.is_empty());
}

#[test]
fn cookies_expire_and_can_be_deleted() {
    let dated = b"b=1; Expires=Thu, 01-Jan-1970 00:00:20 GMT";
    let jar = jar("http://h.test/", &[b"a=1; Max-Age=10", dated, b"c=1", b"d=1", b"d=; Max-Age=0"]);
    assert_eq!([9, 10, 20].map(|seconds| names(&jar, "http://h.test/", seconds)), ["abc", "bc", "c"]);
}

#[test]
fn a_gbk_value_returns_byte_for_byte() {
    let jar = jar("http://h.test/", &[b"city=\xd6\xd0\xa0; Path=/"]);
    assert_eq!(jar.matching(&"http://h.test/".parse().unwrap(), WallTime(0))[0].value, b"\xd6\xd0\xa0");
}

#[test]
fn cookies_txt_is_read_with_tabs_or_spaces() {
    let text = "# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_.h.test\tTRUE\t/\tFALSE\t0\ta\t1 2\r\n\
                h.test   false  /x  true  99  b\r\nh.test\tFALSE\t/\tFALSE\t\tc\t3\n";
    let mut jar = Jar::new(SuffixList::PUBLIC);
    for cookie in parse_cookies_txt(text).unwrap() {
        jar.store(cookie, WallTime(0));
    }
    assert_eq!([names(&jar, "https://h.test/x", 1), names(&jar, "https://www.h.test/x", 1)], ["bac", "a"]);
    assert!(
        parse_cookies_txt("\nsid=hush")
            .is_err_and(|error| error.starts_with("line 2") && !error.contains("hush"))
    );
}

#[test]
fn an_overlong_path_is_ignored() {
    let header = format!("a=1; Path=/{}", "x".repeat(1024));
    assert_eq!(names(&jar("http://h.test/", &[header.as_bytes()]), "http://h.test/", 0), "a");
}

#[test]
fn a_file_without_cookies_is_refused() {
    assert_eq!(parse_cookies_txt("# Netscape HTTP Cookie File\n"), Err("it holds no cookies".to_owned()));
}
