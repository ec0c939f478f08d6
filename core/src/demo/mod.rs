//! A small bilingual site to practise on, with the features and the faults of real ones.
//!
//! It answers on whatever origin it is asked under, so it serves the simulator and `dragline serve` alike.

mod blog;
mod layout;
mod members;
mod oddities;
mod shop;
mod sitemaps;
#[cfg(test)]
mod tests;

use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::sim::{Answer, Site, Visit};
use layout::{not_found, page};

/// The demo site's home page in the simulator.
pub const START: &str = "https://teagarden.test/";

/// Orb & Leaf, a tea garden with spiders in it.
#[derive(Debug, Default)]
pub struct DemoSite {
    oddities: oddities::Oddities,
    members: members::Members,
}

impl Site for DemoSite {
    fn answer(&mut self, visit: &Visit) -> Answer {
        let answer = front(visit)
            .or_else(|| blog::answer(visit))
            .or_else(|| shop::answer(visit))
            .or_else(|| sitemaps::answer(visit))
            .or_else(|| self.oddities.answer(visit))
            .or_else(|| self.members.answer(visit))
            .unwrap_or_else(not_found);
        // Uneven like a real server's, and the same on every run.
        let spread = Duration::from_millis(xxh3_64(visit.url.target().as_bytes()) % 20);
        Answer { latency: answer.latency + spread, ..answer }
    }
}

fn front(visit: &Visit) -> Option<Answer> {
    Some(match visit.url.path() {
        "/" => page("Orb & Leaf 蛛与叶", include_str!("pages/home.html")),
        "/about" => page("About the garden 关于茶园", include_str!("pages/about.html")),
        "/zh/" => layout::page_in("zh-CN", "欢迎来到蛛与叶茶园", include_str!("pages/zh.html")),
        "/oddities" => page("The odd corner 怪角落", include_str!("pages/oddities.html")),
        "/api/" => page("The tea API 接口", include_str!("pages/api.html")),
        "/style.css" => Answer::body("text/css; charset=utf-8", include_str!("pages/style.css")),
        "/images/web.svg" => Answer::body("image/svg+xml", include_str!("pages/web.svg")),
        _ => return None,
    })
}

/// A value in URL-encoded text: a query, or a form's body.
fn parameter(encoded: &[u8], name: &str) -> Option<String> {
    url::form_urlencoded::parse(encoded).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn query(visit: &Visit, name: &str) -> Option<String> {
    parameter(visit.url.target().split_once('?')?.1.as_bytes(), name)
}

fn cookie<'a>(visit: &'a Visit, name: &str) -> Option<&'a str> {
    let mut pairs = visit.header("cookie").split(';').filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(key, _)| *key == name).map(|(_, value)| value)
}

/// The number that follows `prefix` in the path.
fn number_after(visit: &Visit, prefix: &str) -> Option<usize> {
    visit.url.path().strip_prefix(prefix)?.parse::<u16>().ok().map(usize::from)
}
