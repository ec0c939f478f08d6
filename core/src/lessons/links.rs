//! From an `href` to a URL and its dedup key, and what a regex gets wrong on the way.

use encoding_rs::UTF_8;
use regex_lite::Regex;

use super::script::{Script, say, simulation, text, uneven, with_spider};
use super::{
    Control, Counter, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Tone, Track, Unit,
};
use crate::config::{Config, ConfigError, Mode};
use crate::dedup::{KeyRules, Merge};
use crate::libraries::Libraries;
use crate::page::{Wants, outline, resolve};
use crate::scope::PassedOver;
use crate::sim::{Answer, Visit};
use crate::{Event, EventKind, Request, WebUrl};

const HTML: &str = r#"<base href="/shop/tea/">
<a href="green.html">Green</a>
<a href="../pots/">Pots</a>
<a href="green.html#price">Price</a>
<a href="/find?q=tea&amp;page=2">More</a>
<a href='/茶'>茶</a>
<A HREF=/%e8%8c%b6>Tea</A>
<!-- <a href="/old">Old</a> -->
<a href="/about">About</a>
<a href="/about?utm_source=mail">Ad</a>
<a href="mailto:hi@site.test">Mail</a>"#;

pub(super) static LESSON: Lesson = Lesson {
    name: "links",
    topic: Phrase("Links", "链接"),
    title: Phrase("How does an href become a URL?", "href 是怎样变成网址的？"),
    intro: Phrase(
        "What a page writes in `href` is rarely a whole address. It may be relative to the page or to a `<base>`, hold entities such as `&amp;`, or end in a `#fragment` that the server never sees. Two different spellings often mean one page.\n\
         So each link goes down a short assembly line, and comes out as a key. Only a key that is new is worth a request.",
        "页面写在 `href` 里的很少是完整的网址。它可能相对于当前页面或 `<base>`，可能含有 `&amp;` 这样的实体，也可能带着服务器根本看不到的 `#片段`。两种不同的写法，常常指向同一个页面。\n\
         所以每条链接都要走过一条短短的流水线，最后变成一个去重键。只有新的键才值得发一次请求。",
    ),
    takeaway: Phrase(
        "A regex sees characters, and a parser sees what a browser does. The regex fails quietly: it requests addresses that do not exist, and never learns of the pages that it missed. `dragline links FILE --base URL` lists the links of a saved page.",
        "正则表达式看到的是字符，解析器看到的才是浏览器眼中的页面。正则的错误悄无声息：它会请求不存在的网址，却永远不知道自己漏了哪些页面。`dragline links FILE --base URL` 可以列出已保存页面里的链接。",
    ),
    controls: &[
        Control::new(
            "reader",
            Phrase("Find links with", "提取链接的方法"),
            Input::Choice(&[
                ("parser", Phrase("An HTML parser", "HTML 解析器")),
                ("regex", Phrase("A regex", "正则表达式")),
            ]),
            "parser",
        ),
        Control::new("merge", Phrase("Drop tracking parameters", "去掉跟踪参数"), Input::Switch, "off"),
        Control::new(
            "url",
            Phrase("The page's address", "页面的网址"),
            Input::Text(1),
            "https://site.test/news/today",
        ),
        Control::new("html", Phrase("Its HTML", "页面的 HTML"), Input::Text(24), HTML),
    ],
    counters: &[
        Counter(Phrase("Right URLs", "正确的网址"), Unit::Things),
        Counter(Phrase("Wrong URLs", "错误的网址"), Unit::Things),
        Counter(Phrase("Pages missed", "漏掉的页面"), Unit::Things),
    ],
    experiments: &[
        Experiment {
            label: Phrase("Use a regex instead", "改用正则表达式"), values: &[("reader", "regex")]
        },
        Experiment {
            label: Phrase("Merge the advert with its page", "把广告链接并入原页面"),
            values: &[("merge", "on")],
        },
    ],
    quiz: Quiz {
        question: Phrase(
            "This page links to 6 different URLs. How many of them does the regex `href=\"(.*?)\"` get right?",
            "这个页面链接到 6 个不同的网址。正则表达式 `href=\"(.*?)\"` 能找对几个？",
        ),
        values: &[("reader", "regex")],
        counter: 0,
        options: &[
            (0, Phrase("3 or fewer", "至多 3 个")),
            (4, Phrase("4 or 5", "4 或 5 个")),
            (6, Phrase("All 6", "全部 6 个")),
        ],
    },
    play,
};

/// The stations that a link passes.
pub const STAGES: [Phrase; 5] = [
    Phrase("As written", "原文"),
    Phrase("Decode entities", "解码实体"),
    Phrase("Resolve against the base", "按基准网址补全"),
    Phrase("Drop the fragment", "去掉片段"),
    Phrase("Make the dedup key", "生成去重键"),
];

/// The page, the link in hand, and the URLs so far.
#[derive(Debug, Default)]
pub struct Scene {
    /// The lines of the page, each with how it turned out.
    pub lines: Vec<(String, Track<Tone>)>,
    /// What relative links are resolved against.
    pub base: Track<String>,
    /// The line in hand, and its link after each of the [`STAGES`] so far.
    pub link: Track<(usize, Vec<String>)>,
    /// Each key that was found: good if it is right, bad if it is wrong, and a warning if it was missed.
    pub keys: Track<(String, Tone)>,
}

/// A link as one reader sees it.
struct Sighting {
    written: String,
    decoded: String,
    /// With its fragment.
    absolute: Option<String>,
}

struct Reading {
    script: Script,
    scene: Scene,
    rules: KeyRules,
    /// The keys of the links that the page really has.
    truth: Vec<String>,
    /// What the crawler made of each link that is yet to be told of, by its key.
    decisions: Vec<(String, Event)>,
}

/// The regex that people reach for first.
const NAIVE: &str = r#"href="(.*?)""#;
/// This only points at the text in the source. What is a link is the parser's decision.
const LOOSE: &str = r#"(?i:href|src) *= *(?:"(.*?)"|'(.*?)'|([^ >]+))"#;

fn hrefs<'t>(pattern: &Regex, text: &'t str) -> Vec<&'t str> {
    pattern.captures_iter(text).filter_map(|groups| Some(groups.iter().flatten().last()?.as_str())).collect()
}

/// Crawls the page and its links: those that the crawler finds, or else those that a spider finds with `regex`.
fn run(
    settings: &Settings,
    config: &Config,
    page: &WebUrl,
    regex: Option<&Regex>,
) -> Result<Vec<Event>, ConfigError> {
    let html = settings.get("html");
    let mut site = |visit: &Visit| {
        uneven(settings, visit, 20, Answer::html(if visit.url == *page { html } else { "" }.to_owned()))
    };
    let mode = if regex.is_some() { Mode::Fetch } else { Mode::Crawl };
    with_spider(simulation(settings, config, mode, &mut site)?, &mut |record| {
        let found = regex.filter(|_| record.depth == 0).map(|regex| hrefs(regex, html));
        found.into_iter().flatten().filter_map(|href| page.join(href).ok()).map(Request::from).collect()
    })
}

/// The crawler's decision on each link that it was offered, by the link's key.
fn decisions(rules: &KeyRules, events: &[Event]) -> Vec<(String, Event)> {
    let keyed = |event: &Event| match &event.kind {
        EventKind::Queued { url, parent: Some(_), .. }
        | EventKind::LinkKnown { url, .. }
        | EventKind::LinkPassedOver { url, .. } => Some((rules.key(url.as_str()), event.clone())),
        _ => None,
    };
    events.iter().filter_map(keyed).collect()
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    let request = Request::get_with(Libraries::OF_LESSONS.suffixes, settings.get("url"));
    let url = request.map(|request| request.url).map_err(|_| {
        ConfigError(text!(
            settings.language,
            "the page's address is not an http or https URL",
            "页面的网址不是 http 或 https 网址"
        ))
    })?;
    let merge = if settings.is_on("merge") { vec![Merge::Tracking] } else { Vec::new() };
    let (html, rules, is_regex) =
        (settings.get("html"), KeyRules::new(&merge), settings.get("reader") == "regex");
    let read = |html: &str| {
        outline(html.as_bytes(), UTF_8, &url, Wants { links: true, anchors: true, ..Wants::default() })
    };
    let page = read(html);
    let base = page.base.as_ref().filter(|_| !is_regex).unwrap_or(&url);
    let pattern = Regex::new(if is_regex { NAIVE } else { LOOSE }).expect("the pattern is valid");

    let config = Config { url: vec![url.to_string()], depth: Some(1), merge, ..Config::default() };
    let mut events = run(settings, &config, &url, None)?;
    let truth = decisions(&rules, &events).into_iter().map(|(key, _)| key).collect();
    if is_regex {
        events = run(settings, &config, &url, Some(&pattern))?;
    }
    let (script, decisions) = (Script::new(settings, &events), decisions(&rules, &events));
    let mut reading = Reading { script, scene: Scene::default(), rules, truth, decisions };

    reading.scene.base.set(0, url.to_string());
    say!(
        reading.script,
        Plain,
        "This page came from `{url}`. Read it from the top.",
        "这个页面来自 `{url}`。从头开始读。"
    );
    let (mut end, mut taken, mut has_base) = (0, 0, is_regex || page.base.is_none());
    for (number, line) in html.split_inclusive('\n').enumerate() {
        reading.scene.lines.push((line.trim_end().to_owned(), Track::default()));
        end += line.len();
        let so_far = read(&html[..end]);
        let anchors = page.anchors.get(taken..so_far.anchors.len()).unwrap_or_default();
        taken += anchors.len();
        let sight = |written: &str, absolute| {
            let decoded = if is_regex { written.into() } else { htmlize::unescape_attribute(written) };
            Sighting { written: written.to_owned(), decoded: decoded.into_owned(), absolute }
        };
        let written = hrefs(&pattern, line);
        if !has_base && so_far.base.is_some() {
            has_base = true;
            let step = say!(
                reading.script,
                Plain,
                "`<base>` is no link. It says that relative links start from `{base}`.",
                "`<base>` 不是链接，它规定相对链接都从 `{base}` 算起。"
            );
            reading.scene.base.set(step, base.to_string());
            reading.mark(number, Vec::new(), Tone::Plain);
            if anchors.is_empty() {
                continue;
            }
        }
        let sightings: Vec<Sighting> = if is_regex {
            written.iter().map(|href| sight(href, url.to_url().join(href).ok().map(String::from))).collect()
        } else if anchors.is_empty() {
            written.iter().map(|href| sight(href, None)).collect()
        } else {
            let spelling =
                |index: usize| written.get(index).copied().filter(|_| written.len() == anchors.len());
            let each = anchors.iter().enumerate();
            each.map(|(index, it)| sight(spelling(index).unwrap_or(&it.url), Some(it.url.clone()))).collect()
        };
        if sightings.is_empty() && !anchors.is_empty() {
            say!(
                reading.script,
                Warning,
                "This line has a link, but not in the one spelling that the regex knows.",
                "这一行有链接，但不是正则认得的那种写法。"
            );
            reading.mark(number, Vec::new(), Tone::Warning);
        }
        for sighting in sightings {
            reading.follow(number, sighting, base);
        }
    }
    reading.sum_up();
    Ok(reading.script.finish(super::Scene::Links(reading.scene), (config.command_line(Mode::Crawl), None)))
}

impl Reading {
    /// Shows a line and its link's stages at the latest step.
    fn mark(&mut self, line: usize, stages: Vec<String>, tone: Tone) {
        let step = self.script.next() - 1;
        stages.iter().for_each(|stage| self.script.digest(stage));
        self.scene.link.set(step, (line, stages));
        self.scene.lines[line].1.set(step, tone);
    }

    fn has_found(&self, key: &str) -> bool {
        self.scene.keys.until(usize::MAX).iter().any(|(_, found)| found.0 == key)
    }

    /// Takes one link through the stages, with a step for each that changes it.
    fn follow(&mut self, line: usize, Sighting { written, decoded, absolute }: Sighting, base: &WebUrl) {
        let script = &mut self.script;
        let Some((url, absolute)) = absolute.and_then(|text| Some((WebUrl::parse(&text).ok()?, text))) else {
            if resolve(base, &decoded, UTF_8).is_some() {
                say!(
                    script,
                    Warning,
                    "`{written}` gives no new link: it is in a comment, a script or another kind of tag, or is a plain repeat.",
                    "`{written}` 不算新链接：它位于注释、脚本或别的标签里，或者只是原样重复。"
                );
            } else {
                say!(
                    script,
                    Warning,
                    "`{written}` is not an http or https address, so there is nothing to fetch.",
                    "`{written}` 不是 http 或 https 网址，没有可抓的东西。"
                );
            }
            return self.mark(line, vec![written], Tone::Warning);
        };
        let key = self.rules.key(url.as_str());
        let stages = [written, decoded, absolute, url.to_string(), key.clone()];
        for (stage, now) in
            stages.iter().enumerate().filter(|&(stage, now)| stage == 0 || *now != stages[stage - 1])
        {
            let script = &mut self.script;
            match stage {
                0 => say!(script, Plain, "The page says `{now}`.", "页面上写的是 `{now}`。"),
                1 => say!(
                    script,
                    Plain,
                    "Entities are HTML's spelling, not the URL's. Decoded, it is `{now}`.",
                    "实体是 HTML 的写法，不属于网址。解码后是 `{now}`。"
                ),
                2 => say!(
                    script,
                    Plain,
                    "Starting from the base, that is `{now}`.",
                    "从基准网址算起，得到 `{now}`。"
                ),
                3 => say!(
                    script,
                    Plain,
                    "A fragment names a place within the page, so it is dropped.",
                    "片段只是页面内的一个位置，去掉。"
                ),
                _ => say!(
                    script,
                    Plain,
                    "The key has one spelling for all that mean the same: `{now}`.",
                    "意思相同的写法，去重键只有一种：`{now}`。"
                ),
            };
            self.mark(line, stages[..=stage].to_vec(), Tone::Plain);
        }
        let tone = self.judge(key);
        self.mark(line, stages.to_vec(), tone);
    }

    /// Tells what the crawler did with a link, and whether the page really has it.
    fn judge(&mut self, key: String) -> Tone {
        // The crawler hears of a plain repeat within a page only once.
        let event = self.decisions.iter().position(|it| it.0 == key).map(|at| self.decisions.remove(at).1);
        let (is_first, is_right) = (!self.has_found(&key), self.truth.contains(&key));
        let script = &mut self.script;
        script.counts[usize::from(!is_right)] += u64::from(is_first);
        let (tone, line) = match event.as_ref().map(|event| script.reach(event)) {
            _ if is_first && !is_right => (
                Tone::Bad,
                text!(
                    script.language,
                    "Wrong: a browser finds no link to `{key}` on this page.",
                    "错了：在浏览器看来，这个页面并没有指向 `{key}` 的链接。"
                ),
            ),
            Some(EventKind::Queued { .. }) => (
                Tone::Good,
                text!(
                    script.language,
                    "The key is new, so the URL joins the queue.",
                    "这是新的键，网址入队。"
                ),
            ),
            Some(EventKind::LinkPassedOver { why, .. }) => {
                let why = match why {
                    PassedOver::OutOfScope => Phrase("it leads to another site", "它通向别的网站"),
                    PassedOver::Nofollow => Phrase("the page says `nofollow`", "页面声明了 `nofollow`"),
                    _ => Phrase("it looks like a trap", "它像是个陷阱"),
                };
                let why = why.of(script.language);
                let line = text!(
                    script.language,
                    "The key is new, but the crawler leaves the link alone: {why}.",
                    "这是新的键，但爬虫不会跟随这条链接：{why}。"
                );
                (Tone::Warning, line)
            }
            _ => (
                Tone::Warning,
                text!(
                    script.language,
                    "This key is known already. It is one page, and gets no second request.",
                    "这个键已经见过。同一个页面，不会再请求一次。"
                ),
            ),
        };
        let step = script.say(tone, line);
        if is_first {
            self.scene.keys.set(step, (key, if is_right { Tone::Good } else { Tone::Bad }));
        }
        tone
    }

    fn sum_up(&mut self) {
        for key in std::mem::take(&mut self.truth) {
            if !self.has_found(&key) {
                self.script.counts[2] += 1;
                self.scene.keys.set(self.script.next(), (key, Tone::Warning));
            }
        }
        match self.script.counts {
            [1, 0, 0] => say!(
                self.script,
                Good,
                "The page links to one URL, which was found.",
                "这个页面只链接到一个网址，找到了。"
            ),
            [right, 0, 0] => say!(
                self.script,
                Good,
                "The page links to {right} different URLs, and all were found.",
                "这个页面链接到 {right} 个不同的网址，全部找到了。"
            ),
            [right, wrong, missed] => say!(
                self.script,
                Bad,
                "The regex got {right} right, made up {wrong} and missed {missed}, all without an error message.",
                "正则找对了 {right} 个，编造了 {wrong} 个，漏掉了 {missed} 个，而且没有任何报错。"
            ),
        };
    }
}
