//! The shop's IDs as the crawler comes to know them, and items found against requests spent.

use dragline_core::lessons::discovery::{Scene, State};
use yew::Html;

use super::{END, Frame};
use crate::learn::canvas::{Canvas, Ink, Point};

const COLUMNS: usize = 10;

pub fn draw(scene: &Scene, frame: &Frame, requests: usize) -> Vec<Html> {
    let (left, right) = frame.split(0.5);
    vec![shelves(left, scene, frame), coverage(right, scene, frame, requests)]
}

fn shelves(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let pitch = canvas.width / COLUMNS as f64;
    for (index, (exists, state)) in scene.ids.iter().enumerate() {
        let (x, y) = ((index % COLUMNS) as f64 * pitch, (index / COLUMNS) as f64 * pitch + 2.0);
        let (style, ink) = match (state.at(frame.step), exists) {
            (Some(State::Found), _) => ("solid", Ink::Good),
            (Some(State::Missing), _) => ("box dashed", Ink::Warning),
            (Some(State::Queued), _) => ("box", Ink::Active),
            (None, true) if frame.is_last => ("box thick", Ink::Bad),
            (None, true) => ("box", Ink::Muted),
            (None, false) => ("hollow", Ink::Faint),
        };
        if state.set_at(frame.step).is_some_and(|state| *state != State::Queued) {
            canvas.rect("glow", ink, (x - 4.0, y - 4.0), (pitch + 3.0, pitch + 3.0));
        }
        canvas.chip(style, ink, (x, y), (pitch - 5.0, pitch - 5.0), &(index + 1).to_string());
    }
    let mut height = scene.ids.len().div_ceil(COLUMNS) as f64 * pitch;
    let errands = scene.errands.until(END);
    if !errands.is_empty() {
        canvas.heading(height + 16.0, frame.say("Other requests", "其他请求"));
        let places;
        (places, height) = canvas.flow(height + 30.0, errands.iter().map(|(_, path)| &**path));
        for ((step, path), (at, size)) in scene.errands.until(frame.step).iter().zip(places) {
            let (style, ink) = if *step == frame.step { ("solid", frame.ink) } else { ("tint", Ink::Muted) };
            canvas.chip(style, ink, at, size, path);
        }
    }
    let legend = [
        ("box", Ink::Muted, frame.say("An item", "商品")),
        ("hollow", Ink::Faint, frame.say("No item", "空号")),
        ("box", Ink::Active, frame.say("Queued", "已入队")),
        ("solid", Ink::Good, frame.say("Found", "已找到")),
        ("box dashed", Ink::Warning, "404"),
        ("box", Ink::Bad, frame.say("Missed", "漏掉")),
    ];
    canvas.finish(frame.say("The shop's IDs", "商店的 ID"), height, &legend)
}

fn coverage(mut canvas: Canvas, scene: &Scene, frame: &Frame, requests: usize) -> Html {
    let (left, right, bottom, items) =
        (24.0, canvas.width - 10.0, 230.0, scene.ids.iter().filter(|id| id.0).count());
    let at = |requests: usize, found: usize| {
        (left + (right - left) * requests as f64 / 60.0, bottom - found as f64 * 5.3)
    };
    for tick in (0..=40).step_by(10) {
        canvas.line("grid", Ink::Faint, &[at(0, tick), at(60, tick)]);
        canvas.text("small end", Ink::Muted, (left - 6.0, at(0, tick).1), &tick.to_string());
        canvas.text(
            "small middle",
            Ink::Muted,
            (at(tick * 3 / 2, 0).0, bottom + 11.0),
            &(tick * 3 / 2).to_string(),
        );
    }
    canvas.text("small end", Ink::Muted, (right, bottom - 9.0), frame.say("requests", "请求数"));
    canvas.line("wire dashed", Ink::Text, &[at(0, items), at(60, items)]);
    canvas.text(
        "small halo",
        Ink::Text,
        (left + 4.0, at(0, items).1 + 10.0),
        frame.say("all items", "全部商品"),
    );
    let mut legend = Vec::new();
    for ((name, is_chosen, found), ink) in
        scene.ways.iter().zip([Ink::Warning, Ink::Active, Ink::Text, Ink::Good])
    {
        // The other ways would give the answer away, so they wait for the end.
        if *is_chosen || frame.is_last {
            legend.push(("solid", ink, name.of(frame.language)));
            let shown = found.iter().take(if *is_chosen { requests + 1 } else { END }).enumerate();
            let points: Vec<Point> = shown.map(|(requests, &found)| at(requests, found as usize)).collect();
            canvas.line(if *is_chosen { "wire thick" } else { "wire" }, ink, &points);
            canvas.circle("solid", ink, points[points.len() - 1], if *is_chosen { 5.0 } else { 3.5 });
        }
    }
    canvas.finish(frame.say("Items found against requests", "找到的商品数与请求数"), bottom + 22.0, &legend)
}
