//! The pages that test a crawler: redirects, cookies, passing faults, an old charset, a download and a trap.

use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use htmlize::escape_text;

use super::cookie;
use super::layout::{document, note, page};
use crate::sim::{Answer, Visit};

/// Ninety seconds of silence, as a WAV file of about 8 MB.
static RECORDING: LazyLock<Bytes> = LazyLock::new(|| {
    const RATE: u32 = 44_100;
    const LENGTH: u32 = RATE * 2 * 90;
    let word = u32::to_le_bytes;
    // After `fmt `: its length, PCM in one channel, samples and bytes a second, and 16-bit samples.
    let format = [word(16), [1, 0, 1, 0], word(RATE), word(RATE * 2), [2, 0, 16, 0]];
    let header = [&[*b"RIFF", word(LENGTH + 36), *b"WAVE", *b"fmt "][..], &format, &[*b"data", word(LENGTH)]];
    let mut file = header.concat().into_flattened();
    file.resize(file.len() + LENGTH as usize, 0);
    file.into()
});

#[derive(Debug, Default)]
pub struct Oddities {
    /// These two pages fail every other request, so that each crawl meets the fault once.
    kettle_failed: bool,
    queue_failed: bool,
    visitors: u64,
}

impl Oddities {
    pub fn answer(&mut self, visit: &Visit) -> Option<Answer> {
        let toggle = |failed: &mut bool| {
            *failed = !*failed;
            *failed
        };
        Some(match visit.url.path() {
            "/old-gate" => Answer::redirect(301, "/side-gate"),
            "/side-gate" => Answer::redirect(302, "/gate"),
            "/gate" => note("The gate 园门", "It has moved twice. 它搬过两次。"),
            "/ticket" if cookie(visit, "ticket").is_none() => {
                Answer::redirect(302, "/ticket").header("set-cookie", "ticket=admit-one; Path=/ticket")
            }
            "/ticket" => note("Your ticket 门票", "You kept the cookie, so you may come in."),
            "/flaky" if toggle(&mut self.kettle_failed) => {
                Answer { status: 503, ..note("Not yet 稍等", "The kettle is still cold. Try again.") }
            }
            "/flaky" => note("The kettle 水壶", "It boils at the second try. 第二次就烧开了。"),
            "/busy" if toggle(&mut self.queue_failed) => {
                Answer { status: 429, ..note("Too many 太挤了", "Come back in a second.") }
                    .header("retry-after", "1")
            }
            "/busy" => note("The tasting room 品茶室", "Thank you for waiting. 久等了。"),
            "/slow/snail" => {
                note("The snail 蜗牛", "It got here in the end.").after(Duration::from_millis(700))
            }
            "/slow/tortoise" => note("The tortoise 乌龟", "So did it.").after(Duration::from_millis(1200)),
            "/gbk" => classic(),
            "/downloads/night.wav" => Answer::body("audio/wav", RECORDING.clone()),
            "/untitled" => {
                page("", r#"<p>This page has no title. See <a href="/price-list">the price list</a>.</p>"#)
            }
            "/visitor" => self.greet(visit),
            "/echo" => echo(visit),
            path if path.starts_with("/maze/") && path.ends_with('/') => {
                let turns = path.matches('/').count() - 2;
                note(
                    &format!("The maze 迷宫, turn {turns}"),
                    r#"The way out must be <a href="left/">to the left</a>."#,
                )
            }
            _ => return None,
        })
    }

    fn greet(&mut self, visit: &Visit) -> Answer {
        let greeting = |word, number: u64| {
            note(
                &format!("{word}, visitor {number}"),
                &format!(r#"You are visitor <b id="visitor">{number}</b>."#),
            )
        };
        if let Some(number) = cookie(visit, "visitor").and_then(|number| number.parse().ok()) {
            return greeting("Welcome back", number);
        }
        self.visitors += 1;
        greeting("Welcome", self.visitors).header("set-cookie", &format!("visitor={}; Path=/", self.visitors))
    }
}

/// Only its `meta` tag tells its charset.
fn classic() -> Answer {
    let html = document("zh-CN", "gbk", "茶经：一之源", "<h1>茶经：一之源</h1>\n<p>茶者，南方之嘉木也。</p>");
    Answer::body("text/html", encoding_rs::GBK.encode(&html).0.into_owned())
}

fn echo(visit: &Visit) -> Answer {
    let row = |(name, value): (&http::HeaderName, &http::HeaderValue)| {
        let (id, value) =
            (htmlize::escape_attribute(name.as_str()), String::from_utf8_lossy(value.as_bytes()));
        format!("<tr><th>{id}</th><td id=\"{id}\">{}</td></tr>\n", escape_text(value))
    };
    let rows: String = visit.headers.iter().map(row).collect();
    let (method, body) =
        (escape_text(visit.method.as_str()), escape_text(String::from_utf8_lossy(&visit.body)));
    let main = format!(
        "<h1>Echo 回声</h1>\n<p id=\"method\">{method}</p>\n<table>\n{rows}</table>\n<pre id=\"body\">{body}</pre>"
    );
    page("Echo 回声", &main)
}
