use std::borrow::Cow;

use encoding_rs::{
    BIG5, EUC_KR, Encoding, GBK, ISO_2022_JP, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252,
};

use super::url;
use crate::page::{MediaType, decode, detect_encoding};

fn detect(
    body: impl AsRef<[u8]>,
    content_type: &str,
    forced: Option<&'static Encoding>,
) -> &'static Encoding {
    let media = MediaType::parse(content_type.as_bytes()).unwrap();
    detect_encoding(body.as_ref(), &media, forced, &url("http://[::1]:81/"))
}

#[test]
fn mark_beats_override_beats_header_beats_meta_beats_declaration() {
    let page = "<?xml version='1.0' encoding='euc-kr'?><meta charset=gbk>";
    assert_eq!(detect(format!("\u{feff}{page}"), "text/html;charset=big5", Some(SHIFT_JIS)), UTF_8);
    assert_eq!(detect(page, "text/html;charset=big5", Some(SHIFT_JIS)), SHIFT_JIS);
    assert_eq!(detect(page, "text/html;charset=big5", None), BIG5);
    assert_eq!(detect(page, "text/html", None), GBK);
    assert_eq!(detect(page, "application/xhtml+xml", None), EUC_KR);
    assert_eq!(detect(page, "text/plain", None), UTF_8);
    assert_eq!(detect(b"[\"\xd6\xd0\xce\xc4\"]", "application/json", None), UTF_8);
}

#[test]
fn a_meta_counts_where_browsers_count_it() {
    let padding = " ".repeat(2000);
    for (page, encoding) in [
        ("<META CONTENT='text/html; Charset = \"gb2312\"' http-equiv=Content-Type>", GBK),
        ("<meta content='charset=gbk'>", UTF_8),
        ("<!-- <meta charset=gbk> --><script>'<meta charset=gbk>'</script><meta charset=big5>", BIG5),
        ("<meta charset=nonsense><p><meta charset=gbk>", GBK),
        ("<meta charset=utf-16>", UTF_8),
        ("<meta charset=x-user-defined>", WINDOWS_1252),
        (&format!("<head><style>{padding}</style><meta charset=gbk>"), GBK),
        (&format!("<body>{padding}<meta charset=gbk>"), UTF_8),
    ] {
        assert_eq!(detect(page, "text/html", None), encoding, "{page}");
    }
}

#[test]
fn an_undeclared_encoding_is_detected_past_long_scripts() {
    for (text, encoding) in [
        ("今天的天气很好，我们一起去公园散步。", GBK),
        ("今天的天氣很好，我們一起去公園散步。", BIG5),
        ("今日は天気がいいので、公園を歩きます。", SHIFT_JIS),
        ("今日は天気がいいので、公園を歩きます。", ISO_2022_JP),
        ("오늘은 날씨가 좋아서 공원을 걷습니다.", EUC_KR),
        ("Un café très agréable à côté du musée.", WINDOWS_1252),
        ("今天的天气很好。", UTF_8),
    ] {
        let page =
            format!("<title>{text}</title><script>{}</script>{}", "x;".repeat(20_000), text.repeat(300));
        assert_eq!(detect(encoding.encode(&page).0, "text/html", None), encoding, "{text}");
    }
    assert_eq!(detect(b"<\0p\0>\0", "text/html", None), UTF_16LE);
}

#[test]
fn a_character_cut_in_half_does_not_turn_utf8_into_mojibake() {
    let page = ["<p>今天的天气很好，我们一起去".as_bytes(), &"公".as_bytes()[..2], b"...</p>"].concat();
    assert_eq!(detect(page, "text/html", None), UTF_8);
}

#[test]
fn decoding_drops_the_mark_and_borrows_utf8() {
    assert!(matches!(decode("\u{feff}中".as_bytes(), UTF_8), Cow::Borrowed("中")));
    assert_eq!(decode(b"\xfe\xff\x4e\x2d", UTF_16BE), "中");
}
