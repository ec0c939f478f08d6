//! robots.txt, the sitemaps, and the pages that links alone do not all reach.

use super::blog::ARTICLES;
use super::layout::note;
use super::number_after;
use crate::sim::{Answer, Visit};

/// No page links to these.
const NOTES: [(&str, &str, &str); 3] = [
    ("/notes/frost", "Frost 霜", "Every web was white this morning. 今早每张网都是白的。"),
    ("/notes/rain", "Rain 雨", "No picking today. 今天不采茶。"),
    ("/notes/wind", "Wind 风", "The young spiders flew off on their threads. 小蜘蛛乘着丝飞走了。"),
];

/// The IDs from 6 to 8 are missing.
const SPECIMENS: [(usize, &str, &str); 9] = [
    (1, "Wasp spider 横纹金蛛", "Argiope bruennichi"),
    (2, "Joro spider 棒络新妇", "Trichonephila clavata"),
    (3, "Cross spider 十字园蛛", "Araneus diadematus"),
    (4, "Zebra jumper 斑马跳蛛", "Salticus scenicus"),
    (5, "Lynx spider 斜纹猫蛛", "Oxyopes sertatus"),
    (9, "Crab spider 三突伊氏蛛", "Ebrechtella tricuspidata"),
    (10, "Labyrinth spider 迷宫漏斗蛛", "Agelena labyrinthica"),
    (11, "Huntsman 白额巨蟹蛛", "Heteropoda venatoria"),
    (12, "Cellar spider 家幽灵蛛", "Pholcus phalangioides"),
];

pub fn answer(visit: &Visit) -> Option<Answer> {
    let (origin, path) = (visit.url.origin(), visit.url.path());
    let xml = |root: &str, entry: &str, paths: Vec<String>| {
        let origin = htmlize::escape_text(origin);
        let entries: String =
            paths.iter().map(|path| format!("<{entry}><loc>{origin}{path}</loc></{entry}>\n")).collect();
        let namespace = "http://www.sitemaps.org/schemas/sitemap/0.9";
        let text = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{root} xmlns=\"{namespace}\">\n{entries}</{root}>\n"
        );
        Answer::body("application/xml", text)
    };
    Some(match path {
        "/robots.txt" => Answer::text(format!(
            "User-agent: *\nDisallow: /shed/\nAllow: /shed/opening-hours\n\nSitemap: {origin}/sitemap.xml\n"
        )),
        "/sitemap.xml" => {
            xml("sitemapindex", "sitemap", vec!["/sitemap-pages.xml".into(), "/sitemap-blog.xml".into()])
        }
        "/sitemap-pages.xml" => {
            let paths = ["/", "/about", "/zh/", "/shop/"].into_iter().chain(NOTES.map(|(path, ..)| path));
            xml("urlset", "url", paths.map(String::from).collect())
        }
        "/sitemap-blog.xml" => {
            xml("urlset", "url", ARTICLES.iter().map(|article| format!("/blog/{}", article.slug)).collect())
        }
        "/shed/tools" => note("The tool shed 工具房", "robots.txt asks crawlers to stay out of here."),
        "/shed/opening-hours" => note("Opening hours 开放时间", "From dawn to dusk. 日出而作，日落而息。"),
        _ => match NOTES.iter().find(|(known, ..)| *known == path) {
            Some((_, title, text)) => note(title, text),
            None => {
                let id = number_after(visit, "/item/")?;
                let (_, name, species) = SPECIMENS.iter().find(|(known, ..)| *known == id)?;
                note(name, &format!(r#"Specimen {id}: <i class="species">{species}</i>"#))
            }
        },
    })
}
