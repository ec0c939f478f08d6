//! A queue and a pace for each host.

use std::time::Duration;

use super::script::{Script, crawl, say, seconds, uneven};
use super::{
    Control, Counter, Exchange, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Track, Unit,
};
use crate::config::{Config, ConfigError, Mode};
use crate::sim::{Answer, Visit};
use crate::time::millis;
use crate::{Event, EventKind, Purpose, Time};

/// The pages that are wanted of each host.
pub const PAGES: usize = 6;
const HOSTS: [(&str, Phrase); 4] = [
    ("slow.test", Phrase("takes 2 s to answer", "要 2 秒才回应")),
    ("quick.test", Phrase("never complains", "从不抱怨")),
    ("strict.test", Phrase("sets a Crawl-delay", "规定了 Crawl-delay")),
    ("touchy.test", Phrase("bears 3 pages a second", "每秒只受得了 3 页")),
];

pub(super) static LESSON: Lesson = Lesson {
    name: "politeness",
    topic: Phrase("Politeness", "礼貌"),
    title: Phrase("How fast is too fast?", "多快算太快？"),
    intro: Phrase(
        "A crawler can send thousands of requests a second, and a small site can bear a few. So each host gets its own queue, a least gap between requests, and a cap on how many may be open at once.\n\
         A host can ask for more room: with `Crawl-delay` in its robots.txt, or by answering 429, Too Many Requests. Speed comes from serving the other hosts in the meantime.",
        "爬虫每秒能发出几千个请求，小网站却只受得了几个。所以每台主机都有自己的队列、两次请求之间的最小间隔，以及同时进行的请求数上限。\n\
         主机还可以要求更多余地：在 robots.txt 里写 `Crawl-delay`，或者回应 429（请求过多）。速度则来自等待期间去抓别的主机。",
    ),
    takeaway: Phrase(
        "Be gentle with each host and busy across hosts. Waiting out a gap holds no connection, but a slow answer does, so the cap per host also keeps one slow host from starving the rest. After a 429, dragline waits as long as `Retry-After` asks and then goes on more slowly.",
        "对每台主机要温和，在多台主机之间要忙碌。等待间隔不占连接，缓慢的回应却占，所以单主机上限也能防止一台慢主机拖垮其他主机。收到 429 后，dragline 会按 `Retry-After` 的要求等待，之后放慢速度继续。",
    ),
    controls: &[
        Control::new(
            "delay",
            Phrase("Gap on each host (ms)", "单主机请求间隔（毫秒）"),
            Input::Number(0, 1500, 50),
            "400",
        ),
        Control::new(
            "per-host",
            Phrase("Open at once on each host", "单主机并发上限"),
            Input::Number(1, 6, 1),
            "2",
        ),
        Control::new("concurrency", Phrase("Connections in all", "总连接数"), Input::Number(1, 8, 1), "4"),
        Control::new(
            "crawl-delay",
            Phrase("Crawl-delay of strict.test (s)", "strict.test 的 Crawl-delay（秒）"),
            Input::Number(0, 3, 1),
            "1",
        ),
    ],
    counters: &[
        Counter(Phrase("Pages", "页面"), Unit::Things),
        Counter(Phrase("Refused with 429", "被 429 拒绝"), Unit::Things),
        Counter(Phrase("Time for quick.test", "quick.test 用时"), Unit::Milliseconds),
    ],
    experiments: &[
        Experiment { label: Phrase("Leave no gap", "不留间隔"), values: &[("delay", "0")] },
        Experiment {
            label: Phrase("Let the slow host take every connection", "让慢主机占满连接"),
            values: &[("delay", "0"), ("per-host", "6"), ("concurrency", "3")],
        },
        Experiment {
            label: Phrase("One request at a time", "一次只发一个请求"),
            values: &[("concurrency", "1")],
        },
    ],
    quiz: Quiz {
        question: Phrase(
            "quick.test answers in about 0.1 s. With no gap, 3 connections, and up to 6 requests open on any host, when are its 6 pages done?",
            "quick.test 大约 0.1 秒就能回应。不留间隔、共 3 个连接、每台主机最多同时 6 个请求，它的 6 个页面何时抓完？",
        ),
        values: &[("delay", "0"), ("per-host", "6"), ("concurrency", "3")],
        counter: 2,
        options: &[
            (0, Phrase("Within 1 s", "1 秒以内")),
            (1000, Phrase("1 to 3 s", "1 到 3 秒")),
            (3000, Phrase("After 3 s", "3 秒以后")),
        ],
    },
    play,
};

/// The hosts, and the connections that they share.
#[derive(Debug)]
pub struct Scene {
    /// The hosts.
    pub hosts: Vec<Host>,
    /// How many requests may be open in all.
    pub connections: usize,
}

/// One host's share of the crawl.
#[derive(Debug)]
pub struct Host {
    /// Its name.
    pub name: &'static str,
    /// What it is like.
    pub temper: Phrase,
    /// Its requests, each with the step from which it is under way and the step from which it is answered.
    pub requests: Vec<(Exchange, usize, usize)>,
    /// The least milliseconds between its requests.
    pub gap: Track<u64>,
    /// The pauses that it asked for, from when to when.
    pub pauses: Track<(Time, Time)>,
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    let config = Config {
        url: HOSTS.iter().map(|(name, _)| format!("https://{name}/{{1..{PAGES}}}")).collect(),
        delay: Some(settings.millis("delay")),
        per_host: settings.number("per-host"),
        concurrency: settings.number("concurrency"),
        ..Config::default()
    };
    let mut served: Vec<Time> = Vec::new();
    let run = crawl(settings, &config, Mode::Fetch, &mut |visit: &Visit| {
        let answer = match (visit.url.host(), visit.url.target()) {
            ("strict.test", "/robots.txt") => {
                return Answer::text(format!("User-agent: *\nCrawl-delay: {}", settings.get("crawl-delay")));
            }
            (_, "/robots.txt") => return Answer::text(""),
            ("slow.test", _) => return Answer::html("").after(Duration::from_secs(2)),
            ("touchy.test", _)
                if served.iter().filter(|&&at| visit.at - at < Duration::from_secs(1)).count() >= 3 =>
            {
                Answer::status(429).header("retry-after", "3")
            }
            (host, _) => {
                served.extend((host == "touchy.test").then_some(visit.at));
                Answer::html("")
            }
        };
        uneven(settings, visit, 80, answer)
    })?;

    let (mut script, delay) = (Script::new(settings, &run.events), millis(settings.millis("delay")));
    let host = |&(name, temper)| {
        let mut gap = Track::default();
        gap.set(0, delay);
        Host { name, temper, requests: Vec::new(), gap, pauses: Track::default() }
    };
    let mut scene =
        Scene { hosts: HOSTS.iter().map(host).collect(), connections: config.concurrency as usize };
    say!(
        script,
        Plain,
        "Four hosts have {PAGES} pages each in their queues. Each is first asked for its robots.txt.",
        "四台主机的队列里各有 {PAGES} 个页面。先向每台主机要 robots.txt。"
    );
    let mut exchanges = Exchange::all(&run.events).into_iter();
    for event in &run.events {
        scene.narrate(event, &mut exchanges, delay, &mut script);
    }
    let ([pages, refused, quick], time) = (script.counts, seconds(script.millis()));
    let quick = seconds(quick);
    match refused {
        0 => say!(
            script,
            Good,
            "{pages} pages in {time}, and no host complained. quick.test was done after {quick}.",
            "{time} 抓完 {pages} 页，没有主机抱怨。quick.test 在 {quick} 时完成。"
        ),
        _ => say!(
            script,
            Bad,
            "{pages} pages in {time}, but touchy.test had to refuse {refused} of our requests. quick.test was done after {quick}.",
            "{time} 抓完 {pages} 页，但 touchy.test 拒绝了 {refused} 个请求。quick.test 在 {quick} 时完成。"
        ),
    };
    Ok(script.finish(super::Scene::Politeness(scene), (config.command_line(Mode::Fetch), None)))
}

impl Scene {
    /// The host that a name, an origin or a URL is about.
    fn host(&mut self, text: &str) -> &mut Host {
        self.hosts
            .iter_mut()
            .find(|host| text.contains(host.name))
            .expect("the crawl stays on its four hosts")
    }

    fn narrate(
        &mut self,
        event: &Event,
        exchanges: &mut dyn Iterator<Item = Exchange>,
        delay: u64,
        script: &mut Script,
    ) {
        let (kind, step) = (script.reach(event), script.next());
        let done = |host: &Host| {
            host.requests
                .iter()
                .filter(|it| it.0.purpose == Purpose::Page && it.0.is_ok() && it.2 <= step)
                .count()
        };
        if done(self.host("quick.test")) < PAGES {
            script.counts[2] = script.millis();
        }
        match kind {
            EventKind::Started { url, purpose, attempt, .. } => {
                let host = self.host(url.host());
                // How long a host that has had only robots.txt asked of it was ready, and yet not served.
                let gap = host.gap.at(step).copied().unwrap_or_default();
                let idle = match &*host.requests {
                    [(robots, ..)] => millis(event.at - robots.answered).saturating_sub(gap),
                    _ => 0,
                };
                host.requests.extend(exchanges.next().map(|exchange| (exchange, step, usize::MAX)));
                let open =
                    self.hosts.iter().flat_map(|host| &host.requests).filter(|it| it.2 == usize::MAX).count();
                let (name, page, all) = (url.host(), url.path(), self.connections);
                match purpose {
                    Purpose::Robots => step,
                    _ if idle > 1000 => {
                        let idle = seconds(idle);
                        say!(
                            script,
                            Bad,
                            "{name} gets its first turn only now. It was ready {idle} ago, but every connection was taken.",
                            "{name} 现在才轮到。它 {idle} 前就准备好了，可连接全被占着。"
                        )
                    }
                    _ if *attempt > 1 => say!(
                        script,
                        Plain,
                        "{name} has had its rest, so `{page}` gets another try.",
                        "{name} 歇够了，再试一次 `{page}`。"
                    ),
                    _ if open == all => say!(
                        script,
                        Plain,
                        "`{page}` of {name} takes the last free connection. Everyone else must wait.",
                        "{name} 的 `{page}` 占用了最后一个空闲连接，其他请求只能等着。"
                    ),
                    _ => say!(
                        script,
                        Plain,
                        "{name} may be asked again, so `{page}` leaves its queue. Connections in use: {open} of {all}.",
                        "可以再请求 {name} 了，`{page}` 出队。已用连接：{open} / {all}。"
                    ),
                };
            }
            EventKind::Answered { url, status, .. } => {
                let (host, name) = (self.host(url.host()), url.host());
                if let Some(request) = host.requests.iter_mut().rfind(|request| request.0.url == *url) {
                    request.2 = step;
                }
                if *status == Some(429) {
                    script.counts[1] += 1;
                    say!(
                        script,
                        Bad,
                        "{name} answers 429: too many requests.",
                        "{name} 回应 429：请求过多。"
                    );
                } else if url.path() != "/robots.txt" {
                    script.counts[0] += 1;
                    if done(host) == PAGES {
                        let time = seconds(script.millis());
                        say!(script, Good, "{name} is done after {time}.", "{name} 在 {time} 时抓完。");
                    }
                }
            }
            EventKind::RobotsRead { origin, crawl_delay_ms: Some(asked), .. } if *asked > delay => {
                let (host, gap) = (self.host(origin), seconds(*asked));
                host.gap.set(step, *asked);
                let name = host.name;
                say!(
                    script,
                    Warning,
                    "The robots.txt of {name} asks for {gap} between requests. The longer gap wins.",
                    "{name} 的 robots.txt 要求每次请求间隔 {gap}。以较长的间隔为准。"
                );
            }
            EventKind::HostSlowed { host, delay_ms } => {
                self.host(host).gap.set(step, *delay_ms);
                say!(
                    script,
                    Warning,
                    "The crawler takes the hint, and widens its gap on {host} to {delay_ms} ms.",
                    "爬虫领会了，把 {host} 的间隔加大到 {delay_ms} 毫秒。"
                );
            }
            EventKind::HostRecovered { host } => self.host(host).gap.set(step, delay),
            EventKind::HostHeld { host, wait_ms } => {
                self.host(host).pauses.set(step, (event.at, event.at + Duration::from_millis(*wait_ms)));
                let wait = seconds(*wait_ms);
                say!(
                    script,
                    Warning,
                    "`Retry-After` pauses all of {host} for {wait}. The other hosts go on.",
                    "`Retry-After` 让整个 {host} 暂停 {wait}，其他主机照常进行。"
                );
            }
            _ => {}
        }
    }
}
