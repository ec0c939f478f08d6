//! The queue, the seen set, and the order in which pages are fetched.

use super::script::{Script, number_in, readable, say, simulation, text, with_spider};
use super::{Control, Counter, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Track, Unit};
use crate::config::{Config, ConfigError, Mode, Order};
use crate::scope::PassedOver;
use crate::sim::{Answer, Visit};
use crate::{Event, EventKind, Outcome, Purpose, Request, WebUrl};

const HOME: &str = "https://site.test/";
const MAX_PAGES: usize = 24;
const SITE: &str = "\
/ -> /news /shop /about
/news -> /calendar/1 /frost /rain
/shop -> /shop/green /shop/black /
/about -> /map /shop
/shop/green -> /shop/pots
/shop/black -> /shop/pots /shop/cups
/rain -> /frost";

pub(super) static LESSON: Lesson = Lesson {
    name: "frontier",
    topic: Phrase("The frontier", "待抓队列"),
    title: Phrase("Which page comes next?", "下一个抓哪一页？"),
    intro: Phrase(
        "A crawler starts with one address. It fetches that page, finds the links on it, and puts the new ones in a queue, called the frontier. Then it takes the next address from the queue, and repeats. A set of every address seen so far stops it from walking in circles.\n\
         The one real choice is the order of the queue. Breadth-first takes the page nearest to the start, depth-first takes the farthest, and a priority takes what you care about most.",
        "爬虫从一个网址出发：抓取页面，找出其中的链接，把没见过的放进队列（frontier），再从队列里取出下一个，如此反复。所有见过的网址都记在一个集合里，这样就不会原地兜圈子。\n\
         真正要做的选择只有一个：队列按什么顺序排。广度优先先取离起点最近的，深度优先先取最远的，按优先级则先取你最关心的。",
    ),
    takeaway: Phrase(
        "A seen set stops loops, but not a site that invents new addresses for ever. Breadth-first spends a limited budget near the start, where the important pages usually are, so it is the default. Give an unknown site `--depth` or `--max-pages`. Priorities are set per request, in the library or a `--requests` file.",
        "已见集合能防止绕圈，却防不住不断生成新网址的网站。广度优先把有限的预算花在起点附近，而重要的页面通常就在那里，所以它是默认顺序。抓陌生网站时，请加上 `--depth` 或 `--max-pages`。优先级按请求设置，可以写在库调用或 `--requests` 文件里。",
    ),
    controls: &[
        Control::new(
            "order",
            Phrase("Order", "顺序"),
            Input::Choice(&[
                ("breadth", Phrase("Breadth-first", "广度优先")),
                ("depth", Phrase("Depth-first", "深度优先")),
                ("priority", Phrase("Shop first", "商店优先")),
            ]),
            "breadth",
        ),
        Control::new(
            "depth",
            Phrase("Depth limit", "深度上限"),
            Input::Choice(&[
                ("none", Phrase("None", "不限")),
                ("1", Phrase("1", "1")),
                ("2", Phrase("2", "2")),
                ("3", Phrase("3", "3")),
            ]),
            "none",
        ),
        Control::new("budget", Phrase("Page budget", "页数预算"), Input::Number(3, 30, 1), "16"),
        Control::new("trap", Phrase("The calendar never ends", "日历没有尽头"), Input::Switch, "off"),
        Control::new(
            "site",
            Phrase("The site: page -> its links", "网站：页面 -> 它的链接"),
            Input::Text(MAX_PAGES),
            SITE,
        ),
    ],
    counters: &[
        Counter(Phrase("Fetched", "已抓取"), Unit::Things),
        Counter(Phrase("Shop pages", "商店页面"), Unit::Things),
        Counter(Phrase("Calendar pages", "日历页面"), Unit::Things),
    ],
    experiments: &[
        Experiment {
            label: Phrase("Fall into the calendar", "掉进日历陷阱"),
            values: &[("order", "depth"), ("trap", "on")],
        },
        Experiment {
            label: Phrase("The same trap, breadth-first", "同一个陷阱，改用广度优先"),
            values: &[("trap", "on")],
        },
        Experiment {
            label: Phrase("Escape with a depth limit", "用深度上限脱身"),
            values: &[("trap", "on"), ("depth", "3")],
        },
        Experiment {
            label: Phrase("Get the shop in six requests", "六个请求抓完商店"),
            values: &[("order", "priority"), ("budget", "6")],
        },
    ],
    quiz: Quiz {
        question: Phrase(
            "Each month of a calendar links to the next, for ever. Going depth-first with a budget of 16 pages, how many of the shop's 5 pages do we get?",
            "日历的每个月都链接到下个月，永无止境。用深度优先、预算 16 页，商店的 5 个页面能抓到几个？",
        ),
        values: &[("order", "depth"), ("trap", "on")],
        counter: 1,
        options: &[
            (0, Phrase("None", "一个也没有")),
            (1, Phrase("Some", "一部分")),
            (5, Phrase("All 5", "全部 5 个")),
        ],
    },
    play,
};

/// The site and the crawler's knowledge of it.
#[derive(Debug, Default)]
pub struct Scene {
    /// The pages, from the start page on.
    pub pages: Vec<Page>,
    /// The pages in the order in which the queue gives them out.
    pub order: Vec<usize>,
    /// The page in hand, and the target of the link that is being looked at.
    pub focus: Track<(usize, Option<usize>)>,
}

/// A page of the site.
#[derive(Debug)]
pub struct Page {
    /// Its path.
    pub name: String,
    /// Its number, if it is a month of the calendar.
    pub month: Option<usize>,
    /// The pages that it links to.
    pub links: Vec<usize>,
    /// What the crawler knows of it.
    pub state: Track<State>,
}

/// What the crawler knows of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It waits in the queue, at this depth.
    Queued(u32),
    /// It was fetched as this number.
    Fetched(u64),
    /// It lies beyond the depth limit.
    TooDeep,
}

impl Scene {
    fn page(&mut self, url: &WebUrl) -> usize {
        let name = readable(url);
        self.pages.iter().position(|page| page.name == name).unwrap_or_else(|| {
            self.pages.push(Page { name, month: month_of(url), links: Vec::new(), state: Track::default() });
            self.pages.len() - 1
        })
    }

    fn link(&mut self, from: &WebUrl, to: &WebUrl) -> (usize, usize) {
        let (from, to) = (self.page(from), self.page(to));
        if !self.pages[from].links.contains(&to) {
            self.pages[from].links.push(to);
        }
        (from, to)
    }
}

fn month_of(url: &WebUrl) -> Option<usize> {
    number_in(url).filter(|_| url.path().starts_with("/calendar/"))
}

/// The links of the site that the reader wrote.
fn read_site(settings: &Settings, home: &WebUrl) -> Result<Vec<(WebUrl, WebUrl)>, ConfigError> {
    let mut links = Vec::new();
    for (line, number) in settings.get("site").lines().zip(1..) {
        let line = line.replace("->", " ").replace(['→', ',', '，'], " ");
        let on_site = |word| home.join(word).ok().filter(|url| url.origin() == home.origin());
        let Some(mut pages) = line.split_whitespace().map(on_site).collect::<Option<Vec<_>>>() else {
            let message = text!(
                settings.language,
                "line {number} of the site should read like `/page -> /link /link`",
                "网站的第 {number} 行应写成 `/页面 -> /链接 /链接`"
            );
            return Err(ConfigError(message));
        };
        if let [from, targets @ ..] = &mut *pages {
            // The seed turns each page's links round, and the first seed leaves them as written.
            targets.rotate_left(settings.seed.wrapping_sub(1) as usize % targets.len().max(1));
            links.extend(targets.iter().map(|to| (from.clone(), to.clone())));
        }
    }
    Ok(links)
}

/// Crawls the site. After `budget` pages it shows no more links, so a crawl with no limit empties its queue in order.
fn run(settings: &Settings, config: &Config, links: &[(WebUrl, WebUrl)]) -> Result<Vec<Event>, ConfigError> {
    let mut left = settings.number("budget");
    let mut site = |visit: &Visit| {
        if visit.url.target() == "/robots.txt" || left == 0 {
            return Answer::status(404);
        }
        left -= 1;
        let month = month_of(&visit.url).filter(|&month| month < 2 || settings.is_on("trap"));
        let written = links.iter().filter(|link| link.0 == visit.url).map(|link| link.1.to_string());
        Answer::page("", written.chain(month.map(|month| format!("/calendar/{}", month + 1))))
    };
    // Priorities come from a spider, which is given each page's links and requests them itself.
    let is_spider = settings.get("order") == "priority";
    let (config, mode) =
        (Config { links: is_spider, ..config.clone() }, if is_spider { Mode::Fetch } else { Mode::Crawl });
    with_spider(simulation(settings, &config, mode, &mut site)?, &mut |record| {
        let urls = record.extras.links.iter().flatten().filter_map(|anchor| WebUrl::parse(&anchor.url).ok());
        let request = |url: WebUrl| {
            let priority = url.path().starts_with("/shop").into();
            Request::from(url).priority(priority)
        };
        urls.map(request).collect()
    })
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    let home = WebUrl::from_normal(HOME);
    let links = read_site(settings, &home)?;
    let mut scene = Scene::default();
    scene.page(&home);
    for (from, to) in &links {
        scene.link(from, to);
    }
    if scene.pages.len() > MAX_PAGES {
        return Err(ConfigError(text!(
            settings.language,
            "the site may have at most {MAX_PAGES} pages",
            "网站至多只能有 {MAX_PAGES} 个页面"
        )));
    }
    let config = Config {
        url: vec![HOME.to_owned()],
        order: settings.get("order").parse().unwrap_or(Order::Breadth),
        depth: settings.get("depth").parse().ok(),
        max_pages: Some(settings.number("budget").into()),
        concurrency: 1,
        ..Config::default()
    };
    let events = run(settings, &config, &links)?;
    let mut script = Script::new(settings, &events);
    for event in &events {
        narrate(event, &mut script, &mut scene);
    }
    for event in run(settings, &Config { max_pages: None, ..config.clone() }, &links)? {
        if let EventKind::Started { url, purpose: Purpose::Page, .. } = event.kind {
            let page = scene.page(&url);
            scene.order.push(page);
        }
    }

    let [fetched, shop, calendar] = script.counts;
    let is_waiting = |page: &&Page| matches!(page.state.at(script.next()), Some(State::Queued(_)));
    match scene.pages.iter().filter(is_waiting).count() {
        0 => say!(
            script,
            Good,
            "The queue is empty, so the crawl is over. Pages fetched: {fetched}.",
            "队列空了，抓取结束，共 {fetched} 页。"
        ),
        left if calendar * 2 > fetched => say!(
            script,
            Bad,
            "Trapped: the calendar took {calendar} of the {fetched} requests, and the shop got {shop}. Still in the queue: {left}.",
            "掉进陷阱了：{fetched} 个请求里有 {calendar} 个花在日历上，商店只得到 {shop} 个。队列里还剩 {left} 个。"
        ),
        left => say!(
            script,
            Warning,
            "The budget of {fetched} pages is spent: {shop} on the shop and {calendar} on the calendar. Still in the queue: {left}.",
            "{fetched} 页的预算用完了：商店 {shop} 页，日历 {calendar} 页。队列里还剩 {left} 个。"
        ),
    };
    let mut command = config.command_line(Mode::Crawl);
    if settings.get("order") == "priority" {
        command += &text!(
            settings.language,
            "  # to rank links, give a library Spider's requests a priority",
            "  # 要给链接排优先级，请在库的 Spider 里为请求设置 priority"
        );
    }
    Ok(script.finish(super::Scene::Frontier(scene), (command, None)))
}

fn narrate(event: &Event, script: &mut Script, scene: &mut Scene) {
    let (url, parent, state) = match script.reach(event) {
        EventKind::Queued { url, parent, depth, priority, .. } => {
            let name = readable(url);
            match (parent, priority) {
                (None, _) => say!(
                    script,
                    Plain,
                    "The queue starts with one address, the seed `{name}`.",
                    "队列里起初只有一个网址，即种子 `{name}`。"
                ),
                (_, 0) => say!(
                    script,
                    Good,
                    "`{name}` is new. It joins the seen set, and the queue at depth {depth}.",
                    "`{name}` 是新的：记入已见集合，并以深度 {depth} 入队。"
                ),
                _ => say!(
                    script,
                    Good,
                    "`{name}` is new, and its priority takes it past the ordinary pages.",
                    "`{name}` 是新的，它的优先级让它排到普通页面之前。"
                ),
            };
            (url, parent, Some(State::Queued(*depth)))
        }
        EventKind::Started { url, purpose: Purpose::Page, .. } => {
            let name = readable(url);
            script.counts[0] += 1;
            script.counts[1] += u64::from(name.starts_with("/shop"));
            script.counts[2] += u64::from(month_of(url).is_some());
            say!(
                script,
                Plain,
                "Take `{name}` from the front of the queue, fetch it, and read its links.",
                "从队首取出 `{name}`，抓取它，读出其中的链接。"
            );
            (url, &None, Some(State::Fetched(script.counts[0])))
        }
        EventKind::LinkKnown { url, parent } => {
            let name = readable(url);
            say!(
                script,
                Warning,
                "`{name}` is in the seen set already, so this link is dropped.",
                "`{name}` 已在已见集合里，丢弃这条链接。"
            );
            (url, parent, None)
        }
        EventKind::LinkPassedOver { url, parent, why: PassedOver::Depth } => {
            let name = readable(url);
            say!(
                script,
                Warning,
                "`{name}` lies beyond the depth limit, and stays out of the queue.",
                "`{name}` 超出了深度上限，不入队。"
            );
            (url, parent, Some(State::TooDeep))
        }
        EventKind::LinkPassedOver { url, parent, why: PassedOver::Trap } => {
            let name = readable(url);
            say!(
                script,
                Warning,
                "`{name}` repeats itself like a trap, and stays out of the queue.",
                "`{name}` 不断重复，像是陷阱，不入队。"
            );
            (url, parent, None)
        }
        EventKind::Finished { url, outcome: Outcome::Failed, .. } => {
            let name = readable(url);
            say!(script, Bad, "`{name}` is not a page.", "`{name}` 不是一个页面。");
            (url, &None, None)
        }
        _ => return,
    };
    let (step, page) = (script.next() - 1, scene.page(url));
    let focus = parent.as_ref().map_or((page, None), |parent| (scene.link(parent, url).0, Some(page)));
    scene.focus.set(step, focus);
    if let Some(state) = state {
        scene.pages[page].state.set(step, state);
    }
}
