//! The shared connections, and a lane for each host with its queue, its requests and its waits.

use std::time::Duration;

use dragline_core::Purpose;
use dragline_core::lessons::Exchange;
use dragline_core::lessons::politeness::{Host, PAGES, Scene};
use yew::Html;

use super::{Clock, Frame};
use crate::learn::canvas::{Canvas, Ink};

const TRACK: f64 = 13.0;

pub fn draw(scene: &Scene, frame: &Frame) -> Vec<Html> {
    vec![lanes(Canvas::new(frame.width), scene, frame), connections(Canvas::new(frame.width), scene, frame)]
}

fn connections(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let open = scene.hosts.iter().flat_map(|host| {
        host.requests
            .iter()
            .filter(|(_, sent, answered)| (*sent..*answered).contains(&frame.step))
            .map(|_| host.name)
    });
    let names: Vec<&str> = open.collect();
    let columns = if frame.is_wide() { 8 } else { 3 };
    let pitch = canvas.width / columns as f64;
    for slot in 0..scene.connections {
        let (at, size) =
            (((slot % columns) as f64 * pitch, (slot / columns) as f64 * 32.0 + 1.0), (pitch - 6.0, 26.0));
        match names.get(slot) {
            Some(name) => canvas.chip("box", Ink::Active, at, size, name),
            None => canvas.chip("hollow", Ink::Faint, at, size, frame.say("free", "空闲")),
        }
    }
    canvas.finish(
        frame.say("The connections", "连接"),
        scene.connections.div_ceil(columns) as f64 * 32.0,
        &[],
    )
}

/// For each request, the first track that is free when it starts.
fn tracks(host: &Host) -> Vec<usize> {
    let mut busy_until = Vec::new();
    let place = |(exchange, ..): &(Exchange, usize, usize)| {
        let track = busy_until.iter().position(|&until| until <= exchange.sent).unwrap_or(busy_until.len());
        busy_until.resize(busy_until.len().max(track + 1), exchange.answered);
        busy_until[track] = exchange.answered;
        track
    };
    host.requests.iter().map(place).collect()
}

fn lanes(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let (clock, mut top) = (Clock::new(frame, 10.0), 0.0);
    let heights =
        scene.hosts.iter().map(|host| tracks(host).into_iter().fold(1, usize::max) as f64 * TRACK + 56.0);
    let bottom = heights.clone().sum();
    clock.draw(&mut canvas, frame, 0.0, bottom);
    for (host, height) in scene.hosts.iter().zip(heights) {
        lane(&mut canvas, host, frame, &clock, top, height);
        top += height;
    }
    let legend = [
        ("box", Ink::Active, frame.say("In its queue", "排队中")),
        ("solid", Ink::Muted, "robots.txt"),
        ("solid", Ink::Active, frame.say("Under way", "进行中")),
        ("solid", Ink::Good, frame.say("Answered", "已回应")),
        ("solid", Ink::Bad, "429"),
        ("glow", Ink::Muted, frame.say("Gap before the next", "到下个请求的间隔")),
        ("tint", Ink::Warning, "Retry-After"),
    ];
    canvas.finish(
        frame.say("A queue and a pace for each host", "每台主机各有队列和节奏"),
        bottom + 20.0,
        &legend,
    )
}

fn lane(canvas: &mut Canvas, host: &Host, frame: &Frame, clock: &Clock, top: f64, height: f64) {
    let (y, band) = (top + 28.0, height - 34.0);
    canvas.line("grid", Ink::Faint, &[(0.0, top + height), (canvas.width, top + height)]);
    for &(_, (from, to)) in host.pauses.until(frame.step) {
        canvas.rect(
            "tint",
            Ink::Warning,
            (clock.x(from), y - 3.0),
            (clock.x(to) - clock.x(from), band + 4.0),
        );
    }
    if let Some(&(from, to)) = host.pauses.at(frame.step) {
        let middle = ((clock.x(from) + clock.x(to)) / 2.0, y + band / 2.0 - 2.0);
        canvas.text("small middle", Ink::Warning, middle, frame.say("paused", "暂停"));
    }
    let mut waiting = PAGES;
    for ((exchange, sent, answered), track) in
        host.requests.iter().zip(tracks(host)).filter(|(it, _)| it.1 <= frame.step)
    {
        let (x, is_answered) = (clock.x(exchange.sent), *answered <= frame.step);
        let gap = Duration::from_millis(host.gap.at(*sent).copied().unwrap_or_default());
        canvas.rect("glow", Ink::Muted, (x, y + band - 3.0), (clock.x(exchange.sent + gap) - x - 2.0, 4.0));
        let ink = match exchange.purpose {
            Purpose::Robots => Ink::Muted,
            _ if !is_answered => Ink::Active,
            _ if exchange.is_ok() => Ink::Good,
            _ => Ink::Bad,
        };
        waiting -= usize::from(matches!(ink, Ink::Active | Ink::Good));
        let length = (clock.x(exchange.answered.min(frame.now)) - x - 1.0).max(4.0);
        canvas.rect("solid", ink, (x, y + track as f64 * TRACK), (length, TRACK - 2.0));
    }
    let y = top + 13.0;
    canvas.text("code bold halo", Ink::Text, (clock.left + 4.0, y), host.name);
    canvas.text("small halo", Ink::Muted, (clock.left + 92.0, y), host.temper.of(frame.language));
    let pitch = if frame.is_wide() { 16.0 } else { 10.0 };
    for place in 0..PAGES {
        let (style, ink) = if place < waiting { ("box", Ink::Active) } else { ("hollow", Ink::Faint) };
        canvas.rect(
            style,
            ink,
            (canvas.width - (PAGES - place) as f64 * pitch, y - 7.0),
            (pitch - 3.0, 14.0),
        );
    }
}
