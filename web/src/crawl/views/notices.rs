//! What the user must decide or know about a crawl.

use std::rc::Rc;

use dragline_core::Reason;
use yew::prelude::*;

use crate::crawl::results::Results;
use crate::crawl::session::Session;
use crate::crawl::words::count;
use crate::link::Place;
use crate::shell::{Command, Lang, t};

const MAX_NAMED_ORIGINS: usize = 5;

pub fn notices(lang: Lang, session: &Rc<Session>, results: &Results) -> Html {
    let is_asking = session.is_live() && !results.unreadable_robots.is_empty();
    let is_refused = [Reason::CorsOrNetwork, Reason::RobotsUnreachable]
        .map(Some)
        .iter()
        .any(|it| results.endings.contains_key(it));
    let refused_job =
        session.job().filter(|(place, _)| *place == Place::Browser && (is_refused || is_asking));
    let refusal = lang.pick(
        "CORS or network: a browser does not tell whether a site refused it or was out of reach. The dragline command needs no CORS, and runs the same job:",
        "CORS 或网络：浏览器不会告知网站是拒绝了跨域访问，还是无法连接。dragline 命令不受 CORS 限制，可以运行同一任务：",
    );
    let unfilled = results.stats.filled.iter().filter(|(_, filled)| *filled == 0 && !session.is_live());
    let unfilled = unfilled
        .map(|(name, _)| t!(lang, "The field {name} matched nothing.", "字段 {name} 没有匹配到任何内容。"));
    html! {
        <>
            if is_asking { { robots_question(lang, session, &results.unreadable_robots) } }
            if let Some((_, job)) = refused_job {
                <div class="note info"><p>{ refusal }</p><Command text={job.config.command_line(job.mode)} /></div>
            }
            { for results.warnings.iter().cloned().chain(unfilled).map(|text| html! { <p class="note warn">{ text }</p> }) }
        </>
    }
}

fn robots_question(lang: Lang, session: &Rc<Session>, origins: &[String]) -> Html {
    let mut names = origins[..origins.len().min(MAX_NAMED_ORIGINS)].join(", ");
    if origins.len() > MAX_NAMED_ORIGINS {
        names +=
            &t!(lang, " and {} more", " 及另外 {} 个网站", count((origins.len() - MAX_NAMED_ORIGINS) as u64));
    }
    let answer = |go_on| {
        let session = session.clone();
        Callback::from(move |_| session.decide_robots(go_on))
    };
    let question = t!(
        lang,
        "The browser cannot read robots.txt of {names}. There may be none, or it may forbid crawling. Go on only if you know that you are welcome.",
        "浏览器无法读取 {names} 的 robots.txt。它可能不存在，也可能禁止抓取。请只在确知对方允许时继续。"
    );
    html! {
        <div class="note warn" role="alert">
            <p>{ question }</p>
            <div class="row">
                <button class="small" onclick={answer(false)}>{ lang.pick("Skip this site", "跳过该网站") }</button>
                <button class="small" onclick={answer(true)}>{ lang.pick("Crawl anyway", "仍然抓取") }</button>
            </div>
        </div>
    }
}
