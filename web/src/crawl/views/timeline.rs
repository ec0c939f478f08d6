//! Each host's requests and waits, along an axis of time.

use dragline_core::Time;
use yew::prelude::*;

use super::Scene;
use super::canvas::{Brush, Canvas, Painter};
use crate::crawl::results::Results;
use crate::crawl::results::timeline::{Activity, Host, Span};
use crate::crawl::words::{count, span};
use crate::shell::{Lang, t};

const MAX_HOSTS: usize = 12;
const MARGIN: f64 = 16.0;
const AXIS_HEIGHT: f64 = 30.0;
const NAME_HEIGHT: f64 = 34.0;
const LANE_HEIGHT: f64 = 24.0;
/// Later ones are painted over earlier ones.
const COLOURS: [(Activity, &str, f64); 6] = [
    (Activity::Held, "--warn", 0.25),
    (Activity::Backoff, "--warn", 0.9),
    (Activity::Sending, "--line-strong", 1.0),
    (Activity::Answered, "--ok", 1.0),
    (Activity::Redirected, "--info", 1.0),
    (Activity::Failed, "--bad", 1.0),
];

pub fn view(lang: Lang, scene: &Scene, results: &Results) -> Html {
    let legend = vec![
        ("ok", lang.pick("Answered", "已响应")),
        ("info", lang.pick("Redirect", "重定向")),
        ("bad", lang.pick("Error", "出错")),
        ("warn", lang.pick("Wait to retry", "等待重试")),
        ("held", "Retry-After"),
    ];
    let hosts = results.timeline.hosts.len();
    let remark = match hosts {
        ..=MAX_HOSTS => t!(lang, "Gaps are the delay between requests", "空隙是请求之间的礼貌间隔"),
        _ => t!(lang, "The busiest {MAX_HOSTS} of {hosts} hosts", "{hosts} 个主机中最繁忙的 {MAX_HOSTS} 个"),
    };
    let height = AXIS_HEIGHT + MARGIN + busiest(results).into_iter().map(height_of).sum::<f64>();
    let (height, label) = (
        format!("{}px", height.max(160.0) as u32),
        lang.pick("Each host's requests over time", "各主机的请求时间线"),
    );
    html! { <Canvas key="timeline" scene={scene.clone()} painter={Painter(paint)} {height} {label} {legend} {remark} /> }
}

fn busiest(results: &Results) -> Vec<&Host> {
    let mut hosts: Vec<&Host> = results.timeline.hosts.iter().collect();
    if hosts.len() > MAX_HOSTS {
        hosts.sort_by_key(|host| std::cmp::Reverse(host.requests));
        hosts.truncate(MAX_HOSTS);
    }
    hosts
}

fn height_of(host: &Host) -> f64 {
    NAME_HEIGHT + LANE_HEIGHT * (host.lanes.len() + usize::from(!host.waits.is_empty())) as f64
}

/// Turns times into pixels.
struct Axis {
    now: Time,
    left: f64,
    per_micro: f64,
}

impl Axis {
    fn x(&self, at: Time) -> f64 {
        self.left + at.min(self.now).0 as f64 * self.per_micro
    }
}

fn paint(brush: &mut Brush, results: &Results, lang: Lang) -> bool {
    let (width, zoom) = (brush.size.0 - 2.0 * MARGIN, brush.easel.zoom);
    let slack = (width - width / zoom).abs() / 2.0;
    brush.easel.pan.0 = brush.easel.pan.0.clamp(-slack, slack);
    let left = MARGIN + width / 2.0 + (brush.easel.pan.0 - width / 2.0) * zoom;
    let axis = Axis { now: results.now, left, per_micro: width * zoom / results.now.0.max(1) as f64 };
    ticks(brush, &axis);
    let mut top = AXIS_HEIGHT;
    for host in busiest(results) {
        let retries = host.waits.iter().filter(|wait| wait.activity == Activity::Backoff).count() as u64;
        let (name, requests, retries) = (&host.name, count(host.requests), count(retries));
        brush.dip("--text", 1.0);
        let heading = t!(
            lang,
            "{name}  ·  requests {requests}  ·  retries {retries}",
            "{name}  ·  请求 {requests}  ·  重试 {retries}"
        );
        brush.context.fill_text(&heading, MARGIN, top + NAME_HEIGHT - 10.0).ok();
        let (lanes_top, bottom) = (top + NAME_HEIGHT, top + height_of(host));
        for (activity, colour, opacity) in COLOURS {
            brush.dip(colour, opacity);
            match activity {
                Activity::Held => bars(brush, &axis, &host.waits, activity, (lanes_top, bottom)),
                Activity::Backoff => {
                    bars(brush, &axis, &host.waits, activity, (bottom - 16.0, bottom - 10.0))
                }
                _ => host.lanes.iter().enumerate().for_each(|(index, lane)| {
                    let top = lanes_top + index as f64 * LANE_HEIGHT;
                    bars(brush, &axis, lane, activity, (top + 2.0, top + LANE_HEIGHT - 2.0));
                }),
            }
        }
        top = bottom;
    }
    false
}

fn ticks(brush: &Brush, axis: &Axis) {
    let steps = (0..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let Some(step_ms) = steps.into_iter().find(|&ms| ms as f64 * 1e3 * axis.per_micro >= 80.0) else {
        return;
    };
    let first = (-axis.left / axis.per_micro / 1e3).max(0.0) as u64 / step_ms;
    let times = (first..).map(|tick| tick * step_ms).take_while(|ms| ms * 1000 <= axis.now.0);
    for (ms, x) in times.map(|ms| (ms, axis.x(Time(ms * 1000)))).take_while(|(_, x)| *x < brush.size.0) {
        brush.dip("--line", 0.7);
        brush.context.fill_rect(x.round(), AXIS_HEIGHT - 4.0, 1.0, brush.size.1);
        brush.dip("--muted", 1.0);
        let text =
            if step_ms < 100 && ms >= 1000 { format!("{}.{:03} s", ms / 1000, ms % 1000) } else { span(ms) };
        brush.context.fill_text(&text, x, AXIS_HEIGHT - 10.0).ok();
    }
}

/// Paints the spans of one activity, leaving out those that an earlier one covers.
fn bars(brush: &mut Brush, axis: &Axis, spans: &[Span], activity: Activity, (top, bottom): (f64, f64)) {
    let mut covered = 0.0;
    for span in spans {
        if span.activity != activity {
            continue;
        }
        let (from, to) = (axis.x(span.start), axis.x(span.end));
        if from > brush.size.0 {
            break;
        }
        if to <= covered && (from + 1.0 <= covered || to < 0.0) {
            continue;
        }
        covered = to.max(from + 2.0);
        brush.context.fill_rect(from, top, covered - from - 0.5, bottom - top);
        if let Some(url) = &span.url {
            if brush.selected == Some(url) {
                brush.context.stroke_rect(from - 2.5, top - 1.5, covered - from + 4.5, bottom - top + 3.0);
            }
            brush.easel.targets.push(((from, top), (covered, bottom), url.clone()));
        }
    }
}
