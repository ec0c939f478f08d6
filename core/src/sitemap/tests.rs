use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

fn read(body: impl AsRef<[u8]>) -> Result<Sitemap, String> {
    parse(body.as_ref(), &"https://h.test/maps/sitemap.xml".parse().unwrap())
}

fn targets(urls: &[WebUrl]) -> Vec<&str> {
    urls.iter().map(WebUrl::target).collect()
}

fn urlset(paths: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let entries: String =
        paths.into_iter().map(|path| format!("<url><loc>https://h.test/{path}</loc></url>\n")).collect();
    format!("<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{entries}</urlset>")
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn packing_and_encoding_do_not_matter() {
    let xml = urlset(["茶"]);
    let declared = |name: &str| format!("<?xml version='1.0' encoding=\"{name}\"?>{xml}");
    for body in [
        gzip(&xml),
        gzip(gzip(&xml)),
        [gzip(&xml), vec![0; 20]].concat(),
        format!("\u{feff}\r\n  {}", declared("UTF-8")).into_bytes(),
        format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        declared("UTF-16").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        declared("UTF-16").into_bytes(),
        encoding_rs::GBK.encode(&declared("gb2312")).0.into_owned(),
        format!("Warning: x in <b>a.php</b><br />{xml}<!-- cached").into_bytes(),
        "\u{feff}# pages\r\n\r\nhttps://h.test/茶".into(),
    ] {
        let sitemap = read(&body).unwrap();
        assert_eq!(
            (targets(&sitemap.pages), sitemap.bad_entries, sitemap.cut),
            (vec!["/%E8%8C%B6"], 0, None)
        );
    }
}

#[test]
fn only_an_entrys_own_location_counts() {
    let sitemap = read(
        "<s:urlset><s:url><image:image><image:loc>https://h.test/no</image:loc></image:image>
         <s:loc>\n <![CDATA[https://h.test/a?x=1&amp=2]]> </s:loc><xhtml:link href='https://h.test/no'/></s:url>
         <url><image xmlns='i'><loc>https://h.test/no</loc></image><loc>https://h.test/caf&eacute;?x=1&y&amp;z=&#50;</loc></url>
         <url><loc>/root</loc><image:loc>https://h.test/no</image:loc></url>
         <url><loc/></url><url/><url><loc>None</loc></url><url><loc>ftp://h.test/</loc></url></s:urlset>",
    )
    .unwrap();
    assert_eq!(targets(&sitemap.pages), ["/a?x=1&amp=2", "/caf%C3%A9?x=1&y&z=2", "/root"]);
    assert_eq!((sitemap.bad_entries, sitemap.cut), (4, None));
}

#[test]
fn plain_entries_read_as_any_other() {
    let locations =
        ["/a", " /b?x&amp;y ", "/c?x&copy", "/&#100;", "<![CDATA[/e]]>", "/f<!-- -->g", "", "none"];
    let others = [
        "",
        "\n<lastmod>1</lastmod>",
        "<!-- </url> -->",
        "<i:image><i:loc>/no</i:loc></i:image>",
        "<loc>/z</loc>",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    let entry =
        |_| format!(" <url><loc>{}</loc>{}</url>", locations[random.usize(..8)], others[random.usize(..5)]);
    let plain = format!("<urlset>{}</urlset>", (0..3000).map(entry).collect::<String>());
    let [fast, full] = [plain.clone(), plain.replace("<url>", "<url >")].map(|xml| read(xml).unwrap());
    assert!(full.pages.len() > 2000);
    assert_eq!((fast.pages, fast.bad_entries, fast.cut), (full.pages, full.bad_entries, None));
}

#[test]
fn an_index_lists_sitemaps() {
    let sitemap =
        read("<sitemapindex><sitemap><loc>https://h.test/1.xml</loc></sitemap></sitemapindex>").unwrap();
    assert_eq!((targets(&sitemap.sitemaps), sitemap.pages.len()), (vec!["/1.xml"], 0));
}

#[test]
fn feeds_list_their_items() {
    let rss = "<rss><channel><link>https://h.test/no</link><image><url>https://h.test/no</url></image>
        <item><guid>https://h.test/no</guid><link>https://h.test/a</link><atom:link href='/no'/></item>
        <item><guid>https://h.test/b?x&amp;y</guid></item></channel></rss>";
    let atom = "<feed><link href='/no'/><entry><link rel='edit' href='/no'/><link href='/a'/></entry>
        <entry><source><link href='/no'/></source><link rel='alternate' href='https://h.test/b?x&amp;y'/></entry></feed>";
    for feed in [rss, atom] {
        assert_eq!(targets(&read(feed).unwrap().pages), ["/a", "/b?x&y"]);
    }
}

#[test]
fn a_bad_line_or_byte_costs_one_entry() {
    let text = read(b"https://h.test/a\rwords\nhttps://h.test/\xff\nhttps://h.test/b").unwrap();
    assert_eq!((targets(&text.pages), text.bad_entries), (vec!["/a", "/b"], 2));
    let bytes: Vec<u8> =
        urlset(["a", "~", "b"]).bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect();
    let xml = read(bytes).unwrap();
    assert_eq!((targets(&xml.pages), xml.bad_entries), (vec!["/a", "/b"], 1));
}

#[test]
fn other_documents_are_refused() {
    for (body, reason) in [
        ("<!DOCTYPE html><html><a href='https://h.test/'>\nhttps://h.test/\n", "HTML page"),
        ("<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>", "not a sitemap"),
        ("Not found", "neither"),
        (" \n", "empty"),
    ] {
        assert!(read(body).unwrap_err().contains(reason), "{body}");
    }
    assert!(read(b"\x1f\x8b junk that is no deflate stream").unwrap_err().contains("gzip"));
    assert!(read("<urlset/>").unwrap().cut.is_none());
}

#[test]
fn a_file_cut_anywhere_says_so_and_gives_only_whole_entries() {
    let paths: Vec<String> = (0..300).map(|n| format!("page/{n}/end")).collect();
    let list: String = paths.iter().map(|path| format!("https://h.test/{path}\n")).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for body in [urlset(&paths).into_bytes(), gzip(urlset(&paths)), gzip(list)] {
        for _ in 0..40 {
            let sitemap = read(&body[..random.usize(body.len() / 2..body.len() - 20)]).unwrap();
            assert!(sitemap.cut.is_some() && !sitemap.pages.is_empty());
            assert!(sitemap.pages.iter().zip(&paths).all(|(url, path)| url.target()[1..] == *path));
        }
    }
}

#[test]
fn entries_past_fifty_thousand_are_kept() {
    assert_eq!(read(urlset(0..50_100)).unwrap().pages.len(), 50_100);
}

#[test]
fn unpacking_stops_at_the_byte_limit() {
    let start = gzip(urlset(["a"]).replace("</urlset>", ""));
    let bomb = [start, gzip(vec![b' '; 1 << 20]).repeat(4000)].concat();
    let sitemap = read(bomb).unwrap();
    assert_eq!(targets(&sitemap.pages), ["/a"]);
    assert!(sitemap.cut.unwrap().contains("50 MiB"));
}
