//! Which rule of a robots.txt decides, and what its absence means.

use super::script::{Script, crawl, readable, say, seconds, text, uneven, with_url_list};
use super::{Control, Counter, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Track, Unit};
use crate::config::{Config, ConfigError, Mode};
use crate::robots::{Robots, Rule, product_token};
use crate::sim::{Answer, Visit};
use crate::{EventKind, Reason, WebUrl};

const HOME: &str = "https://site.test/";
const PATHS: [&str; 7] =
    ["/", "/shop/tea", "/shop/cart", "/shop/cart/help", "/shopping-tips", "/news?sort=date", "/menu.pdf"];
const FILE: &str = "\
User-agent: *
Disallow: /shop
Allow: /shop/
Disallow: /shop/cart
Allow: /shop/cart/help
Disallow: /*?sort=
Disallow: /*.pdf$

User-agent: greedybot
Disallow: /";

pub(super) static LESSON: Lesson = Lesson {
    name: "robots",
    topic: Phrase("robots.txt", "robots.txt"),
    title: Phrase("Which rule wins?", "哪条规则说了算？"),
    intro: Phrase(
        "Before its first page, a polite crawler fetches `/robots.txt`, where the site says what is off limits. It obeys the group that names it, or else the group for `*`.\n\
         A rule matches every path that begins with its pattern; `*` stands for anything, and `$` for the end. Where several rules match, their order does not matter. The longest wins, and `Allow` wins a tie.",
        "有礼貌的爬虫在抓第一页之前，会先取 `/robots.txt`，网站在里面写明哪些地方不许去。爬虫遵守点了自己名字的那一组规则；没有的话，就遵守 `*` 那一组。\n\
         路径只要以规则的模式开头就算匹配；`*` 代表任意内容，`$` 代表结尾。多条规则都匹配时，先后顺序无关紧要：最长的获胜，一样长则 `Allow` 获胜。",
    ),
    takeaway: Phrase(
        "A 404 says that there are no rules, so all is allowed. A 503 says that there may be rules which cannot be read, so nothing is. robots.txt is a request and not a lock: honouring it is up to the crawler. `dragline robots FILE_OR_URL --agent NAME URL` shows the deciding line for any URL.",
        "404 表示没有规则，所以全部允许；503 表示也许有规则但读不到，所以全部不抓。robots.txt 是请求而不是锁，守不守全在爬虫自己。`dragline robots FILE_OR_URL --agent NAME URL` 会显示任一网址由哪一行决定。",
    ),
    controls: &[
        Control::new("file", Phrase("robots.txt", "robots.txt"), Input::Text(24), FILE),
        Control::new(
            "status",
            Phrase("The server answers it with", "服务器对它的回应"),
            Input::Choice(&[
                ("200", Phrase("200", "200")),
                ("404", Phrase("404", "404")),
                ("503", Phrase("503", "503")),
            ]),
            "200",
        ),
        Control::new("agent", Phrase("Our name", "我们的名字"), Input::Text(1), "dragline"),
        Control::new(
            "path",
            Phrase("One more path to try", "再试一个路径"),
            Input::Text(1),
            "/shop/menu.pdf",
        ),
    ],
    counters: &[
        Counter(Phrase("Open", "允许"), Unit::Things),
        Counter(Phrase("Closed", "禁止"), Unit::Things),
    ],
    experiments: &[
        Experiment {
            label: Phrase("Call ourselves greedybot", "自称 greedybot"),
            values: &[("agent", "greedybot")],
        },
        Experiment {
            label: Phrase("The file is missing (404)", "文件不存在（404）"),
            values: &[("status", "404")],
        },
        Experiment {
            label: Phrase("The server is ill (503)", "服务器出故障（503）"),
            values: &[("status", "503")],
        },
    ],
    quiz: Quiz {
        question: Phrase(
            "The pages work, but `/robots.txt` itself answers 503. How many of the 8 pages does the crawler fetch?",
            "页面都正常，只有 `/robots.txt` 返回 503。8 个页面里，爬虫会抓几个？",
        ),
        values: &[("status", "503")],
        counter: 0,
        options: &[
            (0, Phrase("None", "一个也不抓")),
            (1, Phrase("Some", "抓一部分")),
            (8, Phrase("All 8", "全部 8 个")),
        ],
    },
    play,
};

/// The file, and the pages that it decides on.
#[derive(Debug, Default)]
pub struct Scene {
    /// The lines of the file.
    pub lines: Vec<String>,
    /// The status of its latest request.
    pub status: Track<u16>,
    /// The numbers, from 1, of the lines that are meant for us.
    pub our_lines: Track<Vec<u32>>,
    /// The pages.
    pub pages: Vec<Page>,
    /// The page in hand.
    pub focus: Track<usize>,
}

/// A page of the site.
#[derive(Debug)]
pub struct Page {
    /// Its path and query.
    pub name: String,
    /// The rules that match it, the deciding one first.
    pub rules: Vec<Rule>,
    /// Whether it was fetched.
    pub is_open: Track<bool>,
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    let (home, file, status) =
        (WebUrl::from_normal(HOME), settings.get("file"), settings.number("status") as u16);
    let on_site = |path: &str| home.join(path).ok().filter(|url| url.origin() == home.origin());
    let urls = PATHS.into_iter().chain([settings.get("path")]).map(on_site).collect::<Option<Vec<_>>>();
    let urls = urls.ok_or_else(|| {
        ConfigError(text!(
            settings.language,
            "the path should read like `/shop/tea`",
            "路径应写成 `/shop/tea` 这样"
        ))
    })?;
    let config = Config {
        // Braces in a seed would make a range of it.
        url: urls.iter().map(|url| url.as_str().replace('{', "%7B")).collect(),
        user_agent: settings.get("agent").trim().to_owned(),
        concurrency: 1,
        ..Config::default()
    };
    let run = crawl(settings, &config, Mode::Fetch, &mut |visit: &Visit| {
        let is_file = visit.url.target() == "/robots.txt";
        uneven(
            settings,
            visit,
            20,
            if is_file { Answer { status, ..Answer::text(file.to_owned()) } } else { Answer::html("") },
        )
    })?;
    let token = product_token(&config.user_agent);
    let robots = if status == 200 { Robots::parse(file.as_bytes(), token) } else { Robots::default() };

    let mut scene = Scene { lines: file.lines().map(String::from).collect(), ..Scene::default() };
    let mut script = Script::new(settings, &run.events);
    say!(
        script,
        Plain,
        "Before any page, ask the site for `/robots.txt`.",
        "抓任何页面之前，先向网站要 `/robots.txt`。"
    );
    for event in &run.events {
        match script.reach(event) {
            EventKind::Queued { url, .. } => {
                let rules = robots.matching(url.target()).into_iter().cloned().collect();
                scene.pages.push(Page { name: readable(url), rules, is_open: Track::default() });
            }
            EventKind::RobotsRead { rules, .. } => {
                let step = match (status, robots.group_lines().first()) {
                    (200, Some(line)) => say!(
                        script,
                        Plain,
                        "The group at line {line} is the one for `{token}`. Rules in it: {rules}.",
                        "第 {line} 行开始的那一组适用于 `{token}`，共 {rules} 条规则。"
                    ),
                    (200, None) => say!(
                        script,
                        Good,
                        "No group is for `{token}` or for `*`, so no rule applies.",
                        "没有哪一组针对 `{token}` 或 `*`，所以没有规则适用。"
                    ),
                    _ => say!(
                        script,
                        Good,
                        "{status}: there is no such file, so there are no rules.",
                        "{status}：没有这个文件，也就没有规则。"
                    ),
                };
                let rules = robots.rules().iter().map(|rule| rule.line);
                scene.our_lines.set(step, robots.group_lines().iter().copied().chain(rules).collect());
                scene.status.set(step, status);
            }
            EventKind::RetryPlanned { wait_ms, .. } => {
                let wait = seconds(*wait_ms);
                scene.status.set(script.next(), status);
                say!(
                    script,
                    Warning,
                    "{status}: there may be rules that we cannot see. Every page waits, and we ask again in {wait}.",
                    "{status}：也许有规则，只是看不到。所有页面都先等着，{wait} 后再问一次。"
                );
            }
            EventKind::RobotsUnreachable { .. } => {
                say!(
                    script,
                    Bad,
                    "The tries are used up. With its rules unknown, the whole site counts as closed.",
                    "重试次数用完了。规则不明，整个网站都按禁止处理。"
                );
            }
            EventKind::Finished { url, reason, .. } => {
                let name = readable(url);
                if let Some(index) = scene
                    .pages
                    .iter()
                    .position(|page| page.name == name && page.is_open.at(usize::MAX).is_none())
                {
                    let is_open = !matches!(
                        reason,
                        Some(Reason::Robots | Reason::RobotsUnreachable | Reason::HostParked)
                    );
                    script.counts[usize::from(!is_open)] += 1;
                    let step = explain(&scene.pages[index], *reason, is_open, &mut script);
                    scene.pages[index].is_open.set(step, is_open);
                    scene.focus.set(step, index);
                }
            }
            _ => {}
        }
    }
    match script.counts {
        [0, closed, _] => say!(
            script,
            Bad,
            "The site is closed: none of its {closed} pages was requested.",
            "网站关门了：{closed} 个页面一个也没有请求。"
        ),
        [open, closed, _] => say!(
            script,
            Good,
            "Pages fetched: {open}. Never requested: {closed}.",
            "抓取了 {open} 个页面，另有 {closed} 个从未请求。"
        ),
    };
    Ok(script.finish(super::Scene::Robots(scene), with_url_list(&config)))
}

fn explain(
    Page { name, rules, .. }: &Page,
    reason: Option<Reason>,
    is_open: bool,
    script: &mut Script,
) -> usize {
    let language = script.language;
    let shown = |rule: &Rule| format!("{}: {}", if rule.allow { "Allow" } else { "Disallow" }, rule.pattern);
    let why = match &**rules {
        _ if reason == Some(Reason::RobotsUnreachable) => {
            text!(language, "the rules could not be read", "读不到规则")
        }
        _ if reason == Some(Reason::HostParked) => {
            text!(language, "the `Crawl-delay` is too long to wait for", "`Crawl-delay` 太长，等不起")
        }
        [] => text!(language, "no rule matches it", "没有规则与它匹配"),
        [only] => {
            let only = shown(only);
            text!(language, "`{only}` is the only rule that matches", "只有 `{only}` 这一条匹配")
        }
        [first, second, ..] => {
            let (winner, loser, long, short) = (shown(first), shown(second), first.length(), second.length());
            match (long > short, first.allow == second.allow) {
                (true, _) => text!(
                    language,
                    "`{winner}` beats `{loser}`, by {long} characters to {short}",
                    "`{winner}` 以 {long} 比 {short} 个字符胜过 `{loser}`"
                ),
                (false, true) => {
                    text!(language, "`{winner}` and `{loser}` agree", "`{winner}` 与 `{loser}` 意见一致")
                }
                (false, false) => text!(
                    language,
                    "`{winner}` is as long as `{loser}`, and Allow wins a tie",
                    "`{winner}` 与 `{loser}` 一样长，平局时 Allow 获胜"
                ),
            }
        }
    };
    match is_open {
        true => say!(script, Good, "`{name}` is open: {why}.", "`{name}` 允许抓取：{why}。"),
        false => say!(script, Bad, "`{name}` is closed: {why}.", "`{name}` 禁止抓取：{why}。"),
    }
}
