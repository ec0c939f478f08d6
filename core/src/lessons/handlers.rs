//! The stages that one request passes on its way out and back.

use serde_json::json;

use super::script::{Script, say, seconds, simulation};
use super::{Control, Counter, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Track, Unit};
use crate::config::{Config, ConfigError, Mode};
use crate::sim::{Answer, Visit};
use crate::{EventKind, Purpose, Request};

const VISITORS: [&str; 2] = ["A", "B"];
/// Later hops of a loop get one step each.
const HOPS_IN_FULL: u32 = 2;

pub(super) static LESSON: Lesson = Lesson {
    name: "handlers",
    topic: Phrase("Handlers", "处理器"),
    title: Phrase("What happens to one request?", "一个请求都经历了什么？"),
    intro: Phrase(
        "Between “fetch this” and the network lies a chain of small stages. On the way out, each adds something: headers, cookies, a route through a proxy. On the way back, each may keep something, or send the request round again.\n\
         Two visitors, A and B, each want their own basket from a fussy shop. It insists on a language, serves only its own region, hands out a session cookie by a redirect, and stumbles once.",
        "从“抓这个”到真正发上网络，中间是一串小小的环节。去程中，每个环节添上一点东西：请求头、Cookie、经由代理的路线。回程中，每个环节可以留下一点东西，或者让请求再走一遍。\n\
         A 和 B 两位访客，各想从一家挑剔的商店取回自己的购物篮。这家店要求指明语言，只服务本地区，通过重定向发放会话 Cookie，还会出一次故障。",
    ),
    takeaway: Phrase(
        "A redirect or a retry is the same task going down the chain again, with its headers and cookies worked out afresh. A cookie jar is an identity, so two sessions need two jars. In the library, a `Handler` adds a stage of your own.",
        "重定向和重试，都是同一个任务重新走一遍这条链，请求头和 Cookie 也会重新计算。一个 Cookie 罐就是一个身份，所以两个会话要用两个罐子。在库里，可以用 `Handler` 加入你自己的环节。",
    ),
    controls: &[
        Control::new("retry", STAGES[1], Input::Switch, "on"),
        Control::new("redirect", STAGES[2], Input::Switch, "on"),
        Control::new("headers", STAGES[3], Input::Switch, "on"),
        Control::new("cookies", STAGES[4], Input::Switch, "on"),
        Control::new("proxy", STAGES[5], Input::Switch, "on"),
        Control::new(
            "jars",
            Phrase("Cookie jars", "Cookie 罐"),
            Input::Choice(&[
                ("2", Phrase("One each", "每人一个")),
                ("1", Phrase("One for both", "两人共用")),
            ]),
            "2",
        ),
    ],
    counters: &[
        Counter(Phrase("Requests sent", "已发请求"), Unit::Things),
        Counter(Phrase("Got their own basket", "拿到自己的购物篮"), Unit::Things),
    ],
    experiments: &[
        Experiment { label: Phrase("Forget the cookies", "不保存 Cookie"), values: &[("cookies", "off")] },
        Experiment { label: Phrase("Share one jar", "共用一个罐子"), values: &[("jars", "1")] },
        Experiment { label: Phrase("Go without the proxy", "不走代理"), values: &[("proxy", "off")] },
    ],
    quiz: Quiz {
        question: Phrase(
            "The shop sets a cookie and redirects to the same address. With the cookie stage off, how many requests do the two visitors send in all?",
            "商店设置 Cookie 后会重定向回同一个网址。关掉 Cookie 环节，两位访客一共会发出多少个请求？",
        ),
        values: &[("cookies", "off")],
        counter: 0,
        options: &[
            (0, Phrase("2", "2 个")),
            (3, Phrase("3 to 10", "3 到 10 个")),
            (11, Phrase("More than 10", "超过 10 个")),
        ],
    },
    play,
};

/// The chain, from the crawler to the server. Those in between are the lesson's first controls.
pub const STAGES: [Phrase; 7] = [
    Phrase("Crawler", "爬虫"),
    Phrase("Retry", "重试"),
    Phrase("Redirect", "重定向"),
    Phrase("Headers", "请求头"),
    Phrase("Cookies", "Cookie"),
    Phrase("Proxy", "代理"),
    Phrase("Server", "服务器"),
];

#[derive(Clone, Copy)]
enum Stage {
    Crawler,
    Retry,
    Redirect,
    Headers,
    Cookies,
    Proxy,
    Server,
}

/// The chain, and the request on its way through it.
#[derive(Debug, Default)]
pub struct Scene {
    /// Whether each of the [`STAGES`] is on.
    pub is_on: Vec<bool>,
    /// Where the request is, and what it holds.
    pub moment: Track<Moment>,
    /// Each jar's name and cookie.
    pub jars: Vec<(&'static str, Track<String>)>,
}

/// A request at one of the [`STAGES`].
#[derive(Debug, Default, Clone)]
pub struct Moment {
    /// Whose it is.
    pub visitor: &'static str,
    /// Where it is.
    pub stage: usize,
    /// Its lines so far.
    pub request: Vec<String>,
    /// The status of the answer, once there is one.
    pub status: Option<u16>,
    /// The lines of that answer.
    pub response: Vec<String>,
}

/// The shop's answer. `sessions` holds the visitor that each session was opened for.
fn shop(
    settings: &Settings,
    visit: &Visit,
    sessions: &mut Vec<(String, String)>,
    has_stumbled: &mut bool,
) -> Answer {
    let refusal = |status, why: &'static str| Answer { status, ..Answer::html(why) };
    let session = sessions.iter().find(|(cookie, _)| cookie == visit.header("cookie"));
    match session {
        _ if visit.url.target() == "/robots.txt" => Answer::status(404),
        _ if visit.proxy.is_none() => refusal(403, "Not in your region"),
        _ if visit.header("accept-language") != "zh-CN" => refusal(406, "Which language?"),
        Some(_) if !std::mem::replace(has_stumbled, true) => refusal(503, "Try again"),
        Some((_, owner)) => Answer::html(format!("Basket of {owner}")),
        None => {
            let cookie = format!("session={:x}{}", settings.chance("session", 0xf00) + 0x100, sessions.len());
            sessions.push((cookie.clone(), visitor_of(visit).to_owned()));
            Answer::redirect(302, visit.url.target()).header("set-cookie", &cookie)
        }
    }
}

fn visitor_of(visit: &Visit) -> &'static str {
    VISITORS[usize::from(visit.url.target().ends_with('b'))]
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    let jars: &[&str] = if settings.get("jars") == "2" { &VISITORS } else { &["A + B"] };
    let line = |visitor: usize| {
        let mut line = json!({ "url": format!("https://shop.test/basket?{}", ["a", "b"][visitor]) });
        let changes = [
            (jars.len() > 1, "cookie_jar", json!(VISITORS[visitor])),
            (settings.is_on("headers"), "headers", json!({ "Accept-Language": "zh-CN" })),
            (settings.is_on("proxy"), "proxy", json!("http://proxy.test:8080")),
            (!settings.is_on("cookies"), "no_cookie_merge", json!(true)),
            (!settings.is_on("redirect"), "no_redirects", json!(true)),
            (!settings.is_on("retry"), "retries", json!(0)),
        ];
        changes.into_iter().filter(|change| change.0).for_each(|(_, key, value)| line[key] = value);
        line.to_string()
    };
    let lines = [line(0), line(1)];
    let config = Config { requests: Some("requests.jsonl".into()), ..Config::default() };

    let (mut sessions, mut has_stumbled, mut seen, mut events) = (Vec::new(), false, Vec::new(), Vec::new());
    let mut site = |visit: &Visit| {
        let answer = shop(settings, visit, &mut sessions, &mut has_stumbled);
        seen.extend((visit.url.target() != "/robots.txt").then(|| (visit.clone(), answer.clone())));
        answer
    };
    let mut simulation = simulation(settings, &config, Mode::Fetch, &mut site)?;
    for line in &lines {
        // One after the other, so that there is one request to follow at a time.
        let added = Request::from_json_with(simulation.crawler.plan().suffixes, line)
            .and_then(|request| simulation.crawler.add_request(request));
        added.map_err(|error| ConfigError(error.0))?;
        events.extend(simulation.run().events);
    }
    drop(simulation);

    let switches = LESSON.controls[..5].iter().map(|control| settings.is_on(control.key));
    let scene = Scene {
        is_on: [true].into_iter().chain(switches).chain([true]).collect(),
        jars: jars.iter().map(|&name| (name, Track::default())).collect(),
        moment: Track::default(),
    };
    let mut journey =
        Journey { script: Script::new(settings, &events), scene, moment: Moment::default(), hops: 0 };
    say!(
        journey.script,
        Plain,
        "A and B each want their basket. Follow the requests down the chain and back.",
        "A 和 B 都想取回自己的购物篮。跟着请求沿这条链走个来回。"
    );
    let mut seen = seen.iter();
    for event in &events {
        match journey.script.reach(event) {
            EventKind::Started { purpose: Purpose::Page, .. } => {
                journey.send(seen.next().expect("the shop saw each request"))
            }
            kind => journey.come_back(kind),
        }
    }
    let Journey { mut script, scene, .. } = journey;
    match script.counts {
        [requests, 2, _] => say!(
            script,
            Good,
            "Both visitors got their own basket. The stages made {requests} requests out of two.",
            "两位访客都拿到了自己的购物篮。两个任务经过各个环节，变成了 {requests} 个请求。"
        ),
        [requests, right, _] => say!(
            script,
            Bad,
            "After {requests} requests, {right} of the 2 visitors got their own basket.",
            "发出 {requests} 个请求后，2 位访客里有 {right} 位拿到了自己的购物篮。"
        ),
    };
    let command = (
        Config { concurrency: 1, ..config }.command_line(Mode::Fetch),
        Some(("requests.jsonl", lines.join("\n"))),
    );
    Ok(script.finish(super::Scene::Handlers(scene), command))
}

struct Journey {
    script: Script,
    scene: Scene,
    moment: Moment,
    hops: u32,
}

impl Journey {
    /// Shows the request at this stage in the latest step.
    fn show(&mut self, stage: Stage) {
        self.scene
            .moment
            .set(self.script.next() - 1, Moment { stage: stage as usize, ..self.moment.clone() });
    }

    /// Tells of the way out, from what the server saw.
    fn send(&mut self, (visit, answer): &(Visit, Answer)) {
        let (visitor, is_new) = (visitor_of(visit), visitor_of(visit) != self.moment.visitor);
        self.moment =
            Moment { visitor, request: vec![format!("GET {}", visit.url.target())], ..Moment::default() };
        if is_new {
            self.hops = 0;
            say!(
                self.script,
                Plain,
                "{visitor} asks for the basket. So far the request is only an address.",
                "{visitor} 要取购物篮。此时请求还只是一个网址。"
            );
            self.show(Stage::Crawler);
        }
        let added = [
            (Stage::Headers, "Accept-Language", visit.header("accept-language")),
            (Stage::Cookies, "Cookie", visit.header("cookie")),
            (Stage::Proxy, "→", visit.proxy.as_deref().unwrap_or_default()),
        ];
        for (stage, name, value) in added {
            if !value.is_empty() {
                self.moment.request.push(format!("{name}{} {value}", if name == "→" { "" } else { ":" }));
            }
            if self.hops >= HOPS_IN_FULL || !self.scene.is_on[stage as usize] {
                continue;
            }
            match stage {
                Stage::Headers => say!(
                    self.script,
                    Plain,
                    "The header stage adds `{name}: {value}`.",
                    "请求头环节加上 `{name}: {value}`。"
                ),
                Stage::Cookies if value.is_empty() => say!(
                    self.script,
                    Plain,
                    "The jar of {visitor} is empty, so no cookie goes along.",
                    "{visitor} 的罐子是空的，不带 Cookie。"
                ),
                Stage::Cookies => say!(
                    self.script,
                    Plain,
                    "The jar holds `{value}` for this site, so that goes along.",
                    "罐子里有这个网站的 `{value}`，带上它。"
                ),
                _ => say!(
                    self.script,
                    Plain,
                    "The request leaves by way of `{value}`.",
                    "请求经由 `{value}` 发出。"
                ),
            };
            self.show(stage);
        }
        self.script.counts[0] += 1;
        let (status, body) = (answer.status, String::from_utf8_lossy(&answer.body));
        let header = |name| Some(format!("{name}: {}", answer.headers.get(name)?.to_str().ok()?));
        self.moment.status = Some(status);
        self.moment.response = ["Location", "Set-Cookie"].into_iter().filter_map(header).collect();
        self.moment.response.extend((!body.is_empty()).then(|| body.to_string()));
        match status {
            _ if self.hops >= HOPS_IN_FULL => return,
            200 => say!(
                self.script,
                Good,
                "The shop knows this session, and answers 200.",
                "商店认得这个会话，回应 200。"
            ),
            302 => say!(
                self.script,
                Warning,
                "The shop sees no session. It answers 302: take this cookie and come again.",
                "商店没看到会话，回应 302：拿上这个 Cookie 再来。"
            ),
            403 => say!(
                self.script,
                Bad,
                "The request came directly, from the wrong region. The shop answers 403.",
                "请求是直连的，来自别的地区。商店回应 403。"
            ),
            406 => say!(
                self.script,
                Bad,
                "The request names no language. The shop answers 406.",
                "请求没有指明语言。商店回应 406。"
            ),
            _ => say!(
                self.script,
                Bad,
                "The shop stumbles, and answers {status}.",
                "商店出了故障，回应 {status}。"
            ),
        };
        self.show(Stage::Server);
    }

    /// Tells of the way back, from the crawler's events.
    fn come_back(&mut self, kind: &EventKind) {
        let (script, Moment { visitor, response, status, .. }) = (&mut self.script, &self.moment);
        let last_line = response.last().map_or("", String::as_str);
        let stage = match kind {
            EventKind::CookieStored { jar, .. } => {
                let cookie = last_line.trim_start_matches("Set-Cookie: ");
                let step = say!(
                    script,
                    Good,
                    "On the way back, `{cookie}` goes into the jar.",
                    "回程中，`{cookie}` 被存进罐子。"
                );
                self.scene.jars[usize::from(jar.as_deref() == Some(VISITORS[1]))]
                    .1
                    .set(step, cookie.to_owned());
                Stage::Cookies
            }
            EventKind::Redirected { .. } => {
                self.hops += 1;
                match self.hops {
                    1 => say!(
                        script,
                        Warning,
                        "The redirect stage catches the 302, and sends the request down again.",
                        "重定向环节接住 302，让请求再走一遍。"
                    ),
                    hop => say!(
                        script,
                        Warning,
                        "Redirect number {hop}: without its cookie, the request is a stranger again.",
                        "第 {hop} 次重定向：没带 Cookie，商店又不认得它了。"
                    ),
                };
                Stage::Redirect
            }
            EventKind::RetryPlanned { wait_ms, .. } => {
                let wait = seconds(*wait_ms);
                say!(
                    script,
                    Warning,
                    "This failure may pass. The retry stage waits {wait}, and sends the request down again.",
                    "这种失败可能会好转。重试环节等待 {wait}，让请求再走一遍。"
                );
                Stage::Retry
            }
            EventKind::Finished { reason, .. } => {
                let status = status.unwrap_or_default();
                match reason {
                    None if last_line == format!("Basket of {visitor}") => {
                        script.counts[1] += 1;
                        say!(
                            script,
                            Good,
                            "{visitor} gets the right page: `{last_line}`.",
                            "{visitor} 拿到了正确的页面：`{last_line}`。"
                        )
                    }
                    None if status == 200 => say!(
                        script,
                        Bad,
                        "{visitor} gets `{last_line}`! With one jar, the shop sees one person.",
                        "{visitor} 拿到的却是 `{last_line}`！共用一个罐子，商店就当他们是同一个人。"
                    ),
                    None => say!(
                        script,
                        Bad,
                        "No stage follows the redirect, so {visitor} is left with the bare {status}.",
                        "没有环节去跟随重定向，{visitor} 只拿到一个空的 {status}。"
                    ),
                    Some(crate::Reason::TooManyRedirects) => say!(
                        script,
                        Bad,
                        "That is too many redirects. The crawler ends the loop, and {visitor} has no basket.",
                        "重定向次数太多，爬虫终止了循环。{visitor} 没拿到购物篮。"
                    ),
                    Some(_) => say!(
                        script,
                        Bad,
                        "No stage can mend the {status}, so it reaches {visitor} as a failure.",
                        "没有环节能挽救这个 {status}，{visitor} 得到一次失败。"
                    ),
                };
                Stage::Crawler
            }
            _ => return,
        };
        self.show(stage);
    }
}
