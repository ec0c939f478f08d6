//! The state of a session at a glance, and the controls that change it.

use std::fmt::Write;
use std::rc::Rc;

use dragline_core::config::Size;
use dragline_core::{Outcome, Time};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::crawl::files::Export;
use crate::crawl::results::Results;
use crate::crawl::session::{Phase, Session, Source};
use crate::crawl::words::{self, count};
use crate::shell::{Icon, Lang, icon, t};

const CHART_POINTS: u64 = 40;

pub fn overview(lang: Lang, session: &Rc<Session>, results: &Results) -> Html {
    let (stats, is_job) = (&results.stats, session.job().is_some());
    let control = |picture, label: &'static str, act: fn(&Rc<Session>)| {
        let session = session.clone();
        html! { <button class="small" onclick={move |_| act(&session)}>{ icon(picture) }{ label }</button> }
    };
    let outcomes =
        Outcome::ALL.iter().map(|&it| (words::tone(it), words::outcome(lang, it), results.count(it)));
    let mut shares: Vec<_> = outcomes.collect();
    shares.extend(is_job.then(|| ("queued", lang.pick("Queued", "排队中"), stats.pending)));
    let tile = |tone: &'static str, name: &'static str, value: String| {
        html! { <div class={tone}><dt>{ name }</dt><dd>{ value }</dd></div> }
    };
    html! {
        <section class="card overview">
            <header>
                { status(lang, session, results) }
                <div class="row">
                    if is_job && session.is_live() {
                        { match session.phase() {
                            Phase::Paused => control(Icon::Play, lang.pick("Resume", "继续"), |it| it.pause(false)),
                            _ => control(Icon::Pause, lang.pick("Pause", "暂停"), |it| it.pause(true)),
                        } }
                        { control(Icon::Stop, lang.pick("Stop", "停止"), Session::stop) }
                    }
                    { export_button(session, Export::RecordsJsonl, lang.pick("Export JSONL", "导出 JSONL")) }
                    { export_button(session, Export::RecordsCsv, lang.pick("Export CSV", "导出 CSV")) }
                </div>
            </header>
            <div class="progress" aria-hidden="true">
                { for shares.iter().map(|(tone, _, count)| html! { <i class={*tone} style={format!("flex-grow:{count}")} /> }) }
            </div>
            <dl class="tiles">
                { for shares.iter().map(|&(tone, name, value)| tile(tone, name, count(value))) }
                { tile("", lang.pick("Retries", "重试"), count(stats.retries)) }
                { tile("", lang.pick("Downloaded", "已下载"), Size(stats.bytes).rounded()) }
            </dl>
            if is_job { { rate_chart(lang, &results.samples, session.is_live()) } }
        </section>
    }
}

pub fn export_button(session: &Rc<Session>, export: Export, label: &'static str) -> Html {
    let disabled = export.count(&session.results.borrow()) == 0;
    let session = session.clone();
    let onclick = move |_| spawn_local(export.save(session.clone()));
    html! { <button class="small" {disabled} {onclick}>{ icon(Icon::Download) }{ label }</button> }
}

/// It holds no running count, since a screen reader says each change aloud.
pub fn status(lang: Lang, session: &Session, results: &Results) -> Html {
    let [ok, skipped, failed] =
        [Outcome::Ok, Outcome::Skipped, Outcome::Failed].map(|it| count(results.count(it)));
    let tally = t!(
        lang,
        "{ok} fetched, {skipped} skipped, {failed} failed",
        "抓取 {ok}，跳过 {skipped}，失败 {failed}"
    );
    let has_losses =
        results.stats.cut_short > 0 || results.endings.keys().flatten().any(|reason| reason.is_loss());
    let done = if has_losses { "warn" } else { "ok" };
    let (tone, text) = match (session.phase(), &session.source) {
        (Phase::BrokeOff(cause), _) if results.records.is_empty() => ("bad", cause),
        (Phase::BrokeOff(cause), _) => ("bad", t!(lang, "Broke off: {cause}", "已中断：{cause}")),
        (Phase::Finished, Source::File(name)) => (done, t!(lang, "Finished reading {name}", "已读取 {name}")),
        (_, Source::File(name)) => ("live", t!(lang, "Reading {name}…", "正在读取 {name}…")),
        (Phase::Finished, _) => (
            done,
            t!(
                lang,
                "Finished in {}: {tally}",
                "已完成，用时 {}：{tally}",
                words::span(results.now.0 / 1000)
            ),
        ),
        (Phase::Stopped, _) => ("warn", t!(lang, "Stopped early: {tally}", "已提前停止：{tally}")),
        (Phase::Paused, _) => ("warn", t!(lang, "Paused", "已暂停")),
        _ if !results.unreadable_robots.is_empty() => {
            ("warn", t!(lang, "Waiting for your answer", "等待你的决定"))
        }
        _ if results.samples.is_empty() => ("live", t!(lang, "Loading the engine…", "正在加载引擎…")),
        _ => ("live", t!(lang, "Crawling…", "正在抓取…")),
    };
    html! { <p role="status" class={classes!("status", tone)}>{ text }</p> }
}

/// Records per second, from the start until now.
fn rate_chart(lang: Lang, samples: &[(Time, u64)], is_live: bool) -> Html {
    let (end, total) = samples.last().map_or((1, 0), |(at, count)| (at.0.max(1), *count));
    let count_at = |at: u64| {
        let after = samples.partition_point(|(time, _)| time.0 < at);
        let (from, low) = after.checked_sub(1).map_or((Time::ZERO, 0), |before| samples[before]);
        let (to, high) = samples.get(after).copied().unwrap_or((from, low));
        low as f64 + (high as f64 - low as f64) * (at - from.0) as f64 / (to.0 - from.0).max(1) as f64
    };
    // A window of half a second or more, so that single pages make no spikes.
    let window = (end / CHART_POINTS).max(500_000).min(end);
    let rate = |point: u64| {
        let until = (end * point / CHART_POINTS).max(window);
        (count_at(until) - count_at(until - window)) * 1e6 / window as f64
    };
    let rates: Vec<f64> = (0..=CHART_POINTS).map(rate).collect();
    let peak = rates.iter().copied().fold(1.0, f64::max);
    let mut line = String::new();
    for (point, rate) in rates.iter().enumerate() {
        write!(line, "{point},{} ", 100 - (rate / peak * 92.0) as u32).ok();
    }
    let shown = if is_live { rates[rates.len() - 1] } else { total as f64 * 1e6 / end as f64 };
    let tenths = (shown * 10.0).round() as u64;
    let shown = if tenths < 1000 { format!("{}.{}", tenths / 10, tenths % 10) } else { count(tenths / 10) };
    html! {
        <figure class="rate">
            <figcaption>{ lang.pick("URLs a second", "每秒网址数") }<b>{ shown }</b></figcaption>
            <svg viewBox={format!("0 0 {CHART_POINTS} 102")} preserveAspectRatio="none" aria-hidden="true">
                <polygon points={format!("0,102 {line}{CHART_POINTS},102")} />
                <polyline points={line} />
            </svg>
        </figure>
    }
}
