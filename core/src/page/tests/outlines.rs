use encoding_rs::{UTF_8, UTF_16LE};

use super::url;
use crate::page::{Links, Outline, Wants, outline, outline_xhtml};

const LINKS: Wants = Wants { token: "dragline", links: true, anchors: false, assets: false, ids: false };

fn read(html: &str, wants: Wants) -> Outline {
    outline(html.as_bytes(), UTF_8, &url("http://h/p"), wants)
}

fn targets(links: &Links) -> Vec<&str> {
    links.distinct().into_iter().map(|link| link.trim_start_matches("http://h")).collect()
}

#[test]
fn every_kind_of_link_comes_in_page_order() {
    let page = read(
        "<link rel=Next href=1><link rel='canonical' href=c><meta http-equiv=refresh content='0;url=2'><frame src=3>\
         <a href=4#x rel=nofollow><a href=4#y><a href=/4><area href=5><iframe src=6></iframe><iframe src=''></iframe>\
         <img src=i><form action=f><a href=mailto:a@b><a href='http://[oops'><a href=#top>",
        LINKS,
    );
    assert_eq!(targets(&page.links), ["/1", "/2", "/3", "/4", "/5", "/6", "/p"]);
    assert_eq!((page.unusable_links, page.canonical, page.base), (2, Some(url("http://h/c")), None));
}

#[test]
fn a_refresh_is_read_as_browsers_read_it() {
    for (content, expected) in [
        ("0; URL = 'a b'c", &["/a%20b"][..]),
        (" 1.5 ,n?x=1&amp;y", &["/n?x=1&y"]),
        ("0 urlish", &["/urlish"]),
        ("30", &[]),
        ("0; url=", &[]),
        ("url=n", &[]),
        ("5x;url=n", &[]),
    ] {
        let page = read(&format!("<meta content=\"{content}\" http-equiv=Refresh>"), LINKS);
        assert_eq!(targets(&page.links), expected, "{content}");
    }
}

#[test]
fn the_first_base_counts_even_for_earlier_links() {
    for (base, expected) in [
        ("/b/", &["/b/x", "/y"][..]),
        ("http://[oops", &["/x", "/y"]),
        ("javascript:0", &["/x", "/y"]),
        ("ftp://h/", &["/y"]),
    ] {
        let page = read(&format!("<a href=x><base href='{base}'><base href=/c/><a href=http://h/y>"), LINKS);
        assert_eq!(targets(&page.links), expected, "{base}");
        assert_eq!(page.base, (base == "/b/").then(|| url("http://h/b/")));
    }
}

#[test]
fn nofollow_comes_from_a_meta_for_all_robots_or_for_us() {
    for (name, expected) in [("ROBOTS", true), ("Dragline", true), ("otherbot", false)] {
        let html = format!("<meta name={name} content='noindex,NoFollow'><meta name=robots content=all>");
        assert_eq!(read(&html, LINKS).nofollow, expected, "{name}");
    }
}

#[test]
fn a_template_shows_its_links_only_as_a_shadow_root() {
    let html = "<template shadowrootmode=open><template><a href=1></template><a href=2></template><a href=3>";
    assert_eq!(targets(&read(html, LINKS).links), ["/2", "/3"]);
}

#[test]
fn xhtml_closes_its_own_tags_and_has_cdata() {
    let body = b"<script src='s'/><textarea/><a href='1'/><![CDATA[ > <a href='2'> ]]>";
    assert_eq!(targets(&outline_xhtml(body, UTF_8, &url("http://h/"), LINKS).links), ["/1"]);
    assert!(outline(body, UTF_8, &url("http://h/"), LINKS).links.is_empty());
}

#[test]
fn utf16_is_read_too() {
    let body: Vec<u8> =
        "\u{feff}<title>㰼</title><a href=é>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let page = outline(&body, UTF_16LE, &url("http://h/"), LINKS);
    assert_eq!((page.title.as_deref(), targets(&page.links)), (Some("㰼"), vec!["/%C3%A9"]));
}

#[test]
fn a_title_alone_is_found_wherever_it_is() {
    let page = read("<a href=x><svg><title>icon</title></svg><title> A &amp;\n B </title>", Wants::default());
    assert_eq!((page.title.as_deref(), page.links.len()), (Some("A & B"), 0));
}

#[test]
fn anchors_keep_fragment_and_text() {
    let page = read(
        "<a href='1#é x'> One <b>&amp;</b><!-- no --><script>no</script>\n two</a> no <a href=#top><img alt=''><img alt=Up></a>\
         <a href=#top>Up</a><a href=2>a < b<a name=n>no</a><area href=3 alt=Map><table><td><a href=4>cell<td>no</table>\
         <a href=5><table><td>in</td><td>side</td></table></a><a href=tel:1>no</a>",
        Wants { anchors: true, ..Wants::default() },
    );
    let anchors =
        Vec::from_iter(page.anchors.iter().map(|anchor| format!("{} {}", &anchor.url[8..], anchor.text)));
    assert_eq!(
        anchors,
        ["/1#%C3%A9%20x One & two", "/p#top Up", "/2 a < b", "/3 Map", "/4 cell", "/5 inside"]
    );
    let unclosed = read(&format!("<a href=x>{}", "字".repeat(5000)), Wants { anchors: true, ..LINKS });
    assert_eq!(unclosed.anchors[0].text, "字".repeat(1000));
}

#[test]
fn assets_are_what_the_page_loads() {
    let page = read(
        "<link rel='shortcut icon' href=1><link rel=stylesheet href=2><link rel=preconnect href=no><script src=3></script>\
         <img src=4 srcset='5,a 1x,6, 7 2x'><img src=''><img src='data:,'><video src=8 poster=9><source src=10><track src=11>\
         </video><audio src=12></audio><embed src=13><object data=14></object><a href=no>",
        Wants { assets: true, ..Wants::default() },
    );
    assert_eq!(targets(&page.assets).concat(), "/1/2/3/4/5,a/6/7/8/9/10/11/12/13/14");
}

#[test]
fn ids_include_the_names_of_anchors() {
    let html = "<p id='a&amp;b'><a name=c id=d><input name=no><svg><g ID=e /></svg><p id=''>";
    assert_eq!(read(html, Wants { ids: true, ..Wants::default() }).ids, ["a&b", "d", "c", "e"]);
}

#[test]
fn a_huge_base_is_not_copied_without_bound() {
    let links: String = (0..5000).map(|n| format!("<a href={n}>")).collect();
    let page = read(&format!("<base href=/{}/>{links}<a href=http://o/last>", "b".repeat(1 << 20)), LINKS);
    assert!(page.links.iter().map(str::len).sum::<usize>() < 32 << 20);
    assert_eq!(page.links.len() + page.unusable_links as usize, 5001);
    assert_eq!(page.links.iter().last(), Some("http://o/last"));
}

#[test]
fn deep_nesting_hides_no_later_link() {
    let html = format!("<svg>{}</svg><script><a href=no></script><a href=x>", "<g>".repeat(100_000));
    assert_eq!(targets(&read(&html, LINKS).links), ["/x"]);
}
