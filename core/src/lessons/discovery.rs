//! Four ways to find a site's pages, and what each costs and misses.

use super::script::{Script, crawl, number_in, say, uneven};
use super::{
    Control, Counter, Exchange, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Track, Unit,
};
use crate::config::{Config, ConfigError, Mode};
use crate::sim::{Answer, Visit};
use crate::{Event, EventKind, Purpose};

const HOME: &str = "https://shop.test/";
const LAST_ID: usize = 40;
const GAP_START: usize = 15;
/// The sitemap was written when this was the newest item.
const SITEMAP_ENDS: usize = 32;
const PER_PAGE: usize = 7;
const LIST_PAGES: usize = 3;
const TAGS: usize = 6;

const WAYS: [(&str, Phrase); 4] = [
    ("sitemap", Phrase("Sitemap", "站点地图")),
    ("range", Phrase("ID range", "ID 遍历")),
    ("pages", Phrase("Pagination", "翻页")),
    ("links", Phrase("All links", "跟随链接")),
];

pub(super) static LESSON: Lesson = Lesson {
    name: "discovery",
    topic: Phrase("Discovery", "发现页面"),
    title: Phrase("Sitemap, ID range, pagination or links?", "站点地图、ID 遍历、翻页，还是跟随链接？"),
    intro: Phrase(
        "You want every item in a shop, and nobody will give you the list. You can read its sitemap, count up through `/item/1`, `/item/2` and so on, page through its listing, or follow every link.\n\
         This shop is as untidy as a real one. Its sitemap is old, some IDs were deleted, the listing stops after three pages, and a few items have no link to them at all.",
        "你想要一家商店的全部商品，可没人会给你清单。你可以读它的站点地图，可以从 `/item/1`、`/item/2` 一路数下去，可以逐页翻它的列表，也可以跟随每一条链接。\n\
         这家店和真实的网站一样不整齐：站点地图过时了，有些 ID 被删了，列表只给看三页，还有几件商品没有任何链接指向它。",
    ),
    takeaway: Phrase(
        "Each way has its blind spot, and each ends as if it had found everything. Try the sitemap first, since it is cheap, and check it against a second way. They can share one crawl: `--sitemap`, a range and a start page all feed the same queue.",
        "每种方法都有盲区，而且结束时看起来都像是找全了。先试站点地图，因为它最省事，再用另一种方法核对。它们可以放进同一次抓取：`--sitemap`、ID 范围和起始页都汇入同一个队列。",
    ),
    controls: &[
        Control::new("way", Phrase("Find items by", "发现商品的方法"), Input::Choice(&WAYS), "range"),
        Control::new("gap", Phrase("Deleted IDs in a row", "连续被删的 ID 数"), Input::Number(0, 10, 1), "3"),
        Control::new(
            "max-misses",
            Phrase("End a range after this many misses", "连续落空几次就停止遍历"),
            Input::Number(1, 10, 1),
            "5",
        ),
    ],
    counters: &[
        Counter(Phrase("Items found", "找到的商品"), Unit::Things),
        Counter(Phrase("Still to find", "尚未找到"), Unit::Things),
        Counter(Phrase("Requests", "请求"), Unit::Things),
    ],
    experiments: &[
        Experiment { label: Phrase("Widen the gap", "加大 ID 空档"), values: &[("gap", "6")] },
        Experiment {
            label: Phrase("Trust the sitemap", "相信站点地图"), values: &[("way", "sitemap")]
        },
        Experiment {
            label: Phrase("Follow every link", "跟随每一条链接"), values: &[("way", "links")]
        },
    ],
    quiz: Quiz {
        question: Phrase(
            "IDs run from 1 to 40, but 15 to 20 were deleted. We count upwards, and stop after 5 misses in a row. How many of the 34 items do we find?",
            "ID 从 1 到 40，其中 15 到 20 已被删除。我们从小到大遍历，连续落空 5 次就停。34 件商品能找到多少？",
        ),
        values: &[("gap", "6")],
        counter: 0,
        options: &[
            (0, Phrase("Under half", "不到一半")),
            (17, Phrase("Most", "大部分")),
            (34, Phrase("All 34", "全部 34 件")),
        ],
    },
    play,
};

/// The shop's IDs, and how the ways compare.
#[derive(Debug, Default)]
pub struct Scene {
    /// For each ID from 1 on, whether it exists, and what the crawler knows of it.
    pub ids: Vec<(bool, Track<State>)>,
    /// The paths of the requests for anything but an item.
    pub errands: Track<String>,
    /// Each way, whether it is the chosen one, and the items that it has found after each request.
    pub ways: Vec<(Phrase, bool, Vec<u64>)>,
}

/// What the crawler knows of an ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It is in the queue.
    Queued,
    /// Its item was fetched.
    Found,
    /// It answered 404.
    Missing,
}

fn exists(settings: &Settings, id: usize) -> bool {
    (1..=LAST_ID).contains(&id) && !(GAP_START..GAP_START + settings.number("gap") as usize).contains(&id)
}

fn shop(settings: &Settings, visit: &Visit) -> Answer {
    let items = || (1..=LAST_ID).rev().filter(|&id| exists(settings, id));
    let item = |id| format!("<a class=item href=/item/{id}></a>");
    let tag = |number| format!("<a href=/tag/{number}></a>");
    let (section, number) =
        (visit.url.path().split('/').nth(1).unwrap_or_default(), number_in(&visit.url).unwrap_or(1));
    match section {
        "sitemap.xml" => {
            let entries: String =
                (1..=SITEMAP_ENDS).map(|id| format!("<url><loc>{HOME}item/{id}</loc></url>")).collect();
            Answer::body("application/xml", format!("<urlset>{entries}</urlset>"))
        }
        "" => Answer::page("", ["/list/1", "/about", "/help", "/terms"]),
        "list" => {
            let next = (number < LIST_PAGES).then(|| format!("<a class=next href=/list/{}></a>", number + 1));
            Answer::html(
                items()
                    .skip((number - 1) * PER_PAGE)
                    .take(PER_PAGE)
                    .map(item)
                    .chain(next)
                    .collect::<String>(),
            )
        }
        "tag" => {
            let is_tagged = |&id: &usize| id % TAGS + 1 == number && settings.chance(&id.to_string(), 4) > 0;
            Answer::html(items().filter(is_tagged).map(item).collect::<String>())
        }
        "item" if exists(settings, number) => Answer::html(tag(number % TAGS + 1)),
        "item" | "robots.txt" => Answer::status(404),
        _ => Answer::html(""),
    }
}

fn job(settings: &Settings, way: &str) -> (Config, Mode) {
    let from = |path| Config { url: vec![format!("{HOME}{path}")], ..Config::default() };
    match way {
        "sitemap" => (Config { sitemap: vec![HOME.to_owned()], ..Config::default() }, Mode::Fetch),
        "range" => (Config { max_misses: settings.number("max-misses"), ..from("item/{1..}") }, Mode::Fetch),
        "pages" => (
            Config { next: Some("css:a.next".into()), follow: vec!["css:a.item".into()], ..from("list/1") },
            Mode::Crawl,
        ),
        _ => (from(""), Mode::Crawl),
    }
}

fn item_of(url: &crate::WebUrl) -> Option<usize> {
    number_in(url).filter(|_| url.path().starts_with("/item/"))
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    let (chosen, mut scene, mut events) = (settings.get("way"), Scene::default(), Vec::new());
    scene.ids = (1..=LAST_ID + 10).map(|id| (exists(settings, id), Track::default())).collect();
    for (way, label) in WAYS {
        let (config, mode) = job(settings, way);
        let run = crawl(settings, &config, mode, &mut |visit: &Visit| {
            uneven(settings, visit, 20, shop(settings, visit))
        })?;
        let mut found = vec![0];
        for exchange in
            Exchange::all(&run.events).iter().filter(|exchange| exchange.purpose != Purpose::Robots)
        {
            found.push(
                found[found.len() - 1] + u64::from(exchange.is_ok() && item_of(&exchange.url).is_some()),
            );
        }
        scene.ways.push((label, way == chosen, found));
        if way == chosen {
            events = run.events;
        }
    }

    let mut script = Script::new(settings, &events);
    let items = scene.ids.iter().filter(|id| id.0).count() as u64;
    script.counts[1] = items;
    say!(
        script,
        Plain,
        "The shop has {items} items. We can see them here, but the crawler cannot.",
        "商店有 {items} 件商品。我们在这里看得见，爬虫却看不见。"
    );
    let mut misses = 0;
    for (index, event) in events.iter().enumerate() {
        match script.reach(event) {
            EventKind::Queued { url, .. } => {
                if let Some((_, state)) = item_of(url).and_then(|id| scene.ids.get_mut(id - 1)) {
                    state.set(script.next() - 1, State::Queued);
                }
            }
            EventKind::Answered { url, status, .. } if url.path() != "/robots.txt" => {
                script.counts[2] += 1;
                let (path, is_ok) = (url.path(), *status == Some(200));
                misses = if is_ok { 0 } else { misses + 1 };
                let Some((_, state)) = item_of(url).and_then(|id| scene.ids.get_mut(id - 1)) else {
                    scene.errands.set(script.next(), path.to_owned());
                    match new_items(&events[index + 1..]) {
                        0 => say!(
                            script,
                            Warning,
                            "`{path}` costs a request, and names no new item.",
                            "`{path}` 花掉一个请求，却没有带来新商品。"
                        ),
                        new => say!(
                            script,
                            Plain,
                            "`{path}` is no item itself, but adds {new} to the queue.",
                            "`{path}` 本身不是商品，但让 {new} 件商品入了队。"
                        ),
                    };
                    continue;
                };
                state.set(script.next(), if is_ok { State::Found } else { State::Missing });
                script.counts[0] += u64::from(is_ok);
                script.counts[1] -= u64::from(is_ok);
                match (is_ok, chosen) {
                    (true, _) => say!(script, Good, "`{path}` is an item.", "`{path}` 是一件商品。"),
                    (_, "range") => say!(
                        script,
                        Warning,
                        "`{path}` answers 404. Misses in a row: {misses}.",
                        "`{path}` 返回 404。已连续落空 {misses} 次。"
                    ),
                    _ => say!(
                        script,
                        Warning,
                        "`{path}` answers 404. It was deleted after the sitemap was written.",
                        "`{path}` 返回 404。站点地图写好之后，它被删掉了。"
                    ),
                };
            }
            EventKind::RangeEnded { ids, .. } => {
                say!(
                    script,
                    Plain,
                    "That is the limit of misses, so the crawler takes the range to be over at ID {ids}.",
                    "落空次数到了上限，爬虫认为 ID 到 {ids} 就结束了。"
                );
            }
            _ => {}
        }
    }
    let [found, missed, requests] = script.counts;
    let why = match chosen {
        "sitemap" => Phrase("are newer than the sitemap", "比站点地图更新"),
        "range" => Phrase("lie beyond the gap", "在空档的另一边"),
        "pages" => Phrase("are past the listing's last page", "排在列表的最后一页之后"),
        _ => Phrase("have no link to them", "没有任何链接指向"),
    }
    .of(settings.language);
    match missed {
        0 => say!(
            script,
            Good,
            "All {found} items were found, in {requests} requests.",
            "{found} 件商品全部找到，共 {requests} 个请求。"
        ),
        _ => say!(
            script,
            Bad,
            "{requests} requests found {found} of the {items} items. The rest {why}.",
            "{requests} 个请求找到了 {items} 件中的 {found} 件。其余的{why}。"
        ),
    };
    let (config, mode) = job(settings, chosen);
    Ok(script.finish(super::Scene::Discovery(scene), (config.command_line(mode), None)))
}

/// How many items are queued before the next answer.
fn new_items(events: &[Event]) -> usize {
    let kinds =
        events.iter().map(|event| &event.kind).take_while(|kind| !matches!(kind, EventKind::Answered { .. }));
    kinds.filter(|kind| matches!(kind, EventKind::Queued { url, .. } if item_of(url).is_some())).count()
}
