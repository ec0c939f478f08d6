//! Many clients against a server that is recovering, under four retry policies.

use std::time::Duration;

use super::script::{Script, say, seconds, simulation, text, uneven};
use super::{
    Control, Counter, Exchange, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Tone, Unit,
};
use crate::config::{Config, ConfigError, Mode};
use crate::retry::Jitter;
use crate::sim::{Answer, Run, Visit};
use crate::{EventKind, Reason, Request, Time, WebUrl};

/// The server counts its load over spans of this length.
pub const SLOT: Duration = Duration::from_millis(500);
/// It serves so many requests in each, and fails the rest.
pub const CAPACITY: usize = 6;

const POLICIES: [(&str, Phrase); 4] = [
    ("none", Phrase("Never", "不重试")),
    ("fixed", Phrase("Every second", "每秒一次")),
    ("exponential", Phrase("Doubling", "指数退避")),
    ("jitter", Phrase("Doubling + jitter", "指数退避加抖动")),
];

pub(super) static LESSON: Lesson = Lesson {
    name: "retry",
    topic: Phrase("Retries", "重试"),
    title: Phrase("Which failures deserve another try?", "哪些失败值得再试一次？"),
    intro: Phrase(
        "A server is down for a few seconds, just as many clients want a page from it. Once it is back, it can serve six of them every half second, and fails the rest.\n\
         Giving up loses pages, and asking again at once keeps the server buried. Doubling the wait after each failure is kinder. But clients that fail together also come back together, unless each wait is partly left to chance. That chance is called jitter.",
        "许多客户端同时来要页面，服务器却正好宕机了几秒。恢复之后，它每半秒只能服务六个请求，多出来的一律失败。\n\
         直接放弃会丢页面，马上再试又会把服务器压得起不来。每失败一次就把等待时间加倍，要温和得多。可是一起失败的客户端还会一起回来，除非给等待时间加上一点随机，这就是抖动（jitter）。",
    ),
    takeaway: Phrase(
        "Retry what may pass: timeouts, broken connections, 429 and most 5xx. A 403 or a 404 will be the same next time. Doubling keeps the number of requests low, and jitter breaks up the crowd, so dragline does both by default.",
        "只重试可能自行好转的失败：超时、连接中断、429 和多数 5xx。403 或 404，再试也还是一样。指数退避能压低请求总数，抖动能把人群打散，所以 dragline 默认两者都用。",
    ),
    controls: &[
        Control::new("policy", Phrase("When to retry", "何时重试"), Input::Choice(&POLICIES), "jitter"),
        Control::new(
            "failure",
            Phrase("The failure", "失败的类型"),
            Input::Choice(&[
                ("502", Phrase("502", "502")),
                ("connect", Phrase("No connection", "连不上")),
                ("404", Phrase("404", "404")),
                ("403", Phrase("403", "403")),
            ]),
            "502",
        ),
        Control::new("clients", Phrase("Clients", "客户端数量"), Input::Number(4, 30, 1), "24"),
        Control::new("outage", Phrase("Outage (seconds)", "宕机时长（秒）"), Input::Number(0, 12, 1), "5"),
        Control::new("retries", Phrase("Most retries", "最多重试次数"), Input::Number(1, 20, 1), "15"),
    ],
    counters: &[
        Counter(Phrase("Clients served", "得到服务的客户端"), Unit::Things),
        Counter(Phrase("Requests", "请求总数"), Unit::Things),
        Counter(Phrase("Time", "用时"), Unit::Milliseconds),
    ],
    experiments: &[
        Experiment {
            label: Phrase("Start a stampede", "引发惊群"), values: &[("policy", "exponential")]
        },
        Experiment { label: Phrase("Hammer the server", "不停地敲门"), values: &[("policy", "fixed")] },
        Experiment { label: Phrase("Fail with a 404", "换成 404 错误"), values: &[("failure", "404")] },
    ],
    quiz: Quiz {
        question: Phrase(
            "24 clients wait exactly 1, 2, 4, 8… seconds between tries, with no jitter. The server is back after 5 seconds. When is the last one served?",
            "24 个客户端每次重试前恰好等 1、2、4、8……秒，没有抖动。服务器 5 秒后恢复。最后一个客户端何时得到服务？",
        ),
        values: &[("policy", "exponential")],
        counter: 2,
        options: &[
            (0, Phrase("Within 10 s", "10 秒以内")),
            (10_000, Phrase("10 to 30 s", "10 到 30 秒")),
            (30_000, Phrase("After 30 s", "30 秒以后")),
        ],
    },
    play,
};

/// Every client's tries, and how the policies compare.
#[derive(Debug)]
pub struct Scene {
    /// Each client's tries.
    pub clients: Vec<Vec<Exchange>>,
    /// When the server is back.
    pub recovery: Time,
    /// Each policy, whether it is the chosen one, and the lesson's counters at its end.
    pub policies: Vec<(Phrase, bool, [u64; 3])>,
}

fn config_for(settings: &Settings, policy: &str) -> Config {
    let config = Config { retries: settings.number("retries"), ..Config::default() };
    match policy {
        "none" => Config { retries: 0, ..config },
        // With no backoff, the usual gap between requests is all that spaces the tries.
        "fixed" => Config { backoff: Duration::ZERO, delay: Some(Duration::from_secs(1)), ..config },
        "exponential" => Config { jitter: Jitter::None, ..config },
        _ => config,
    }
}

/// The number of the [`SLOT`] that a moment is in.
pub fn slot_of(time: Time) -> u64 {
    time.0 / SLOT.as_micros() as u64
}

/// Each client is a host name of the one server, so that none knows of another's troubles.
fn run(settings: &Settings, policy: &str, recovery: Time) -> Result<Run, ConfigError> {
    let (mut slot, mut load) = (0, 0);
    let mut server = |visit: &Visit| {
        load = if slot == slot_of(visit.at) { load + 1 } else { 1 };
        slot = slot_of(visit.at);
        let answer = match settings.get("failure") {
            _ if visit.at >= recovery && load <= CAPACITY => Answer::html(""),
            "connect" => Answer::fault(Reason::Connect),
            _ => Answer::status(settings.number("failure") as u16),
        };
        uneven(settings, visit, 5, answer)
    };
    let mut simulation = simulation(settings, &config_for(settings, policy), Mode::Fetch, &mut server)?;
    for client in 0..settings.number("clients") {
        let request = Request::from(WebUrl::from_normal(&format!("https://client{client}.test/")));
        simulation
            .crawler
            .add_request(request.with(|it| it.ignore_robots = true))
            .map_err(|error| ConfigError(error.0))?;
    }
    Ok(simulation.run())
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    let (chosen, clients, outage) =
        (settings.get("policy"), settings.number("clients"), settings.number("outage"));
    let recovery = Time::ZERO + Duration::from_secs(outage.into());
    let mut scene = Scene { clients: Vec::new(), recovery, policies: Vec::new() };
    let mut events = Vec::new();
    for (policy, label) in POLICIES {
        let Run { stats, events: told, .. } = run(settings, policy, recovery)?;
        let ended = crate::time::millis(told.last().map_or(Time::ZERO, |event| event.at) - Time::ZERO);
        scene.policies.push((label, policy == chosen, [stats.ok, stats.requests, ended]));
        if policy == chosen {
            events = told;
        }
    }
    for exchange in Exchange::all(&events) {
        match scene.clients.iter_mut().find(|tries| tries[0].url == exchange.url) {
            Some(tries) => tries.push(exchange),
            None => scene.clients.push(vec![exchange]),
        }
    }

    let mut script = Script::new(settings, &events);
    say!(
        script,
        Plain,
        "{clients} clients each want one page. The server is down for the first {outage} s.",
        "{clients} 个客户端各要一个页面。服务器在最初 {outage} 秒里是宕机的。"
    );
    let (mut wave, mut in_flight) = (Wave::default(), 0);
    for (index, event) in events.iter().enumerate() {
        match script.reach(event) {
            EventKind::Started { .. } => {
                (wave.sent, in_flight) = (wave.sent + 1, in_flight + 1);
                wave.met_outage |= event.at < recovery;
            }
            EventKind::Answered { .. } => in_flight -= 1,
            EventKind::RetryPlanned { wait_ms, .. } => wave.waits.push(*wait_ms),
            EventKind::Finished { reason: None, .. } => wave.served += 1,
            _ => {}
        }
        if in_flight == 0
            && wave.sent > 0
            && events.get(index + 1).is_none_or(|next| slot_of(next.at) > slot_of(event.at))
        {
            std::mem::take(&mut wave).narrate(settings, &mut script);
        }
    }
    let ([served, requests, _], time) = (script.counts, seconds(script.millis()));
    let [served_with_jitter, fewer, sooner] = scene.policies[POLICIES.len() - 1].2;
    let (is_slow, sooner) = (script.millis() > sooner * 2, seconds(sooner));
    match u64::from(clients) - served {
        0 if served_with_jitter == served && is_slow => say!(
            script,
            Bad,
            "All were served, but only after {requests} requests and {time}, because they kept coming back as a crowd. With jitter it takes {sooner}.",
            "全部得到了服务，但因为总是成群结队地回来，共花了 {requests} 个请求和 {time}。加上抖动只需 {sooner}。"
        ),
        0 if served_with_jitter == served && requests * 4 > fewer * 5 => say!(
            script,
            Warning,
            "All were served within {time}, but the ailing server had to bear {requests} requests. Doubling with jitter needs {fewer}.",
            "{time} 内全部得到了服务，但虚弱的服务器承受了 {requests} 个请求。指数退避加抖动只需 {fewer} 个。"
        ),
        0 => say!(
            script,
            Good,
            "All {served} clients were served, after {requests} requests and {time}.",
            "{served} 个客户端全部得到服务，共 {requests} 个请求，用时 {time}。"
        ),
        lost => say!(
            script,
            Bad,
            "{lost} of the {clients} clients never got their page, after {requests} requests.",
            "{clients} 个客户端里有 {lost} 个始终没拿到页面，共 {requests} 个请求。"
        ),
    };
    let config = Config { url: vec!["https://site.test/".to_owned()], ..config_for(settings, chosen) };
    Ok(script.finish(super::Scene::Retry(scene), (config.command_line(Mode::Fetch), None)))
}

/// The requests of one moment.
#[derive(Default)]
struct Wave {
    sent: u64,
    served: u64,
    met_outage: bool,
    waits: Vec<u64>,
}

impl Wave {
    fn narrate(self, settings: &Settings, script: &mut Script) {
        let (language, Self { sent, served, .. }) = (script.language, &self);
        let (failed, time) = (sent - served, seconds(script.millis()));
        script.counts = [script.counts[0] + served, script.counts[1] + sent, script.millis()];
        let sent = match sent {
            1 => text!(language, "1 request", "1"),
            _ => text!(language, "{sent} requests", "{sent}"),
        };
        let (tone, fate) = match failed {
            0 => (
                Tone::Good,
                text!(
                    language,
                    "the server is up, and serves the {sent} that it gets.",
                    "服务器正常，收到 {sent} 个请求，全部容得下。"
                ),
            ),
            _ if self.met_outage => (
                Tone::Bad,
                text!(
                    language,
                    "the server gets {sent}, and fails {failed} while it is down.",
                    "发出 {sent} 个请求，{failed} 个因宕机失败。"
                ),
            ),
            _ => (
                Tone::Warning,
                text!(
                    language,
                    "the server gets {sent} at once, and has room for only {served}.",
                    "同时来了 {sent} 个请求，服务器只容得下 {served} 个。"
                ),
            ),
        };
        let [least, most] =
            [self.waits.iter().min(), self.waits.iter().max()].map(|wait| wait.copied().map(seconds));
        let plan = match (least, most, settings.get("failure")) {
            _ if failed == 0 => String::new(),
            (Some(_), ..) if settings.get("policy") == "fixed" => {
                text!(language, " The next try comes in a second.", "一秒后再试。")
            }
            (Some(least), Some(most), _) if least == most => {
                text!(language, " The next try comes in {least}.", "{least} 后再试。")
            }
            (Some(least), Some(most), _) => text!(
                language,
                " The next tries come in {least} to {most}.",
                "各自在 {least} 到 {most} 后再试。"
            ),
            (.., "403" | "404") => text!(
                language,
                " Waiting does not cure this kind of failure, so there is no retry.",
                "这种失败等也没用，所以不重试。"
            ),
            _ => text!(language, " No retry is left.", "没有重试机会了。"),
        };
        let gap = Phrase(": ", "：").of(language);
        script.say(tone, format!("{time}{gap}{fate}{plan}"));
    }
}
