//! The bits of the filter, the site that it may lose parts of, and memory against the number of URLs.

use std::f64::consts::TAU;

use dragline_core::lessons::Unit;
use dragline_core::lessons::dedup::{BRANCHES, Scene, State};
use yew::Html;

use super::Frame;
use crate::learn::canvas::{Canvas, Ink, Point};

pub fn draw(scene: &Scene, frame: &Frame) -> Vec<Html> {
    let (left, right) = frame.split(0.56);
    let store = if scene.bits == 0 { set(left, scene, frame) } else { filter(left, scene, frame) };
    vec![store, site(right, scene, frame), memory(Canvas::new(frame.width), scene, frame)]
}

fn is_found(scene: &Scene, page: usize, step: usize) -> bool {
    scene.pages[page].state.at(step) == Some(&State::Found)
}

/// The page in hand, with a line to each place that stands for it.
fn pointer(canvas: &mut Canvas, frame: &Frame, page: usize, places: &[Point]) {
    let middle = canvas.width / 2.0;
    places.iter().for_each(|&place| canvas.line("wire", frame.ink, &[(middle, 24.0), place]));
    canvas.chip("solid", frame.ink, (middle - 70.0, 0.0), (140.0, 24.0), &format!("hash(\"/{page}\")"));
}

fn filter(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let columns =
        (canvas.width / (canvas.width * 260.0 / scene.bits as f64).sqrt() / 8.0).ceil() as usize * 8;
    let pitch = canvas.width / columns as f64;
    let (side, corner) =
        (pitch * 0.82, |bit: usize| ((bit % columns) as f64 * pitch, 48.0 + (bit / columns) as f64 * pitch));
    let mut is_on = vec![false; scene.bits];
    for page in (0..scene.pages.len()).filter(|&page| is_found(scene, page, frame.step)) {
        scene.pages[page].bits.iter().for_each(|&bit| is_on[bit] = true);
    }
    // One path for all bits of a kind, since there may be thousands.
    for (wanted, style, ink) in [(false, "glow", Ink::Faint), (true, "solid", Ink::Active)] {
        let corners = (0..scene.bits).filter(|&bit| is_on[bit] == wanted).map(corner);
        canvas.path(
            style,
            ink,
            corners.map(|(x, y)| format!("M{x:.1} {y:.1}h{side:.1}v{side:.1}h-{side:.1}z")).collect(),
        );
    }
    if let Some(&page) = scene.focus.set_at(frame.step) {
        let bits = &scene.pages[page].bits;
        let middles: Vec<Point> =
            bits.iter().map(|&bit| corner(bit)).map(|(x, y)| (x + side / 2.0, y + side / 2.0)).collect();
        pointer(&mut canvas, frame, page, &middles);
        for (&bit, &middle) in bits.iter().zip(&middles) {
            let was_on = (0..scene.pages.len())
                .any(|it| is_found(scene, it, frame.step - 1) && scene.pages[it].bits.contains(&bit));
            if !was_on {
                canvas.rect("solid", Ink::Good, corner(bit), (side, side));
            }
            canvas.circle("wire thick", frame.ink, middle, side * 0.7 + 3.0);
        }
    }
    let legend = [
        ("glow", Ink::Faint, frame.say("Off", "暗")),
        ("solid", Ink::Active, frame.say("On", "亮")),
        ("solid", Ink::Good, frame.say("Switched on just now", "刚刚点亮")),
    ];
    canvas.finish(frame.say("The bits", "比特"), corner(scene.bits - 1).1 + pitch + 4.0, &legend)
}

fn set(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let columns = (canvas.width / 48.0) as usize;
    let pitch = canvas.width / columns as f64;
    let corner = |page: usize| ((page % columns) as f64 * pitch, 48.0 + (page / columns) as f64 * 25.0);
    let focus = scene.focus.set_at(frame.step).copied();
    for page in (0..scene.pages.len()).filter(|&page| is_found(scene, page, frame.step)) {
        let (style, ink) = if focus == Some(page) { ("solid", frame.ink) } else { ("box", Ink::Active) };
        canvas.chip(
            style,
            ink,
            corner(page),
            (pitch - 4.0, 21.0),
            &format!("{:04x}", scene.pages[page].fingerprint),
        );
    }
    if let Some(page) = focus {
        pointer(&mut canvas, frame, page, &[(corner(page).0 + pitch / 2.0, corner(page).1)]);
    }
    let legend = [("box", Ink::Active, frame.say("A fingerprint of 16 bytes", "一个 16 字节的指纹"))];
    canvas.finish(frame.say("The set", "集合"), corner(scene.pages.len() - 1).1 + 26.0, &legend)
}

fn site(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let radius = (canvas.width / 2.0 - 12.0).min(150.0);
    let middle = (canvas.width / 2.0, radius + 12.0);
    // Each page's ring, and its place among the pages of that ring.
    let ring = |page: usize| {
        let (mut level, mut place, mut count) = (0, page, 1);
        while place >= count {
            (level, place, count) = (level + 1, place - count, count * BRANCHES);
        }
        (level, (place as f64 + 0.5) / count as f64 * TAU)
    };
    let place = |page| {
        let (level, angle) = ring(page);
        let reach = radius * [0.0, 0.3, 0.66, 1.0][level];
        (middle.0 + reach * angle.sin(), middle.1 - reach * angle.cos())
    };
    for page in 1..scene.pages.len() {
        canvas.line("wire", Ink::Faint, &[place((page - 1) / BRANCHES), place(page)]);
    }
    let focus = scene.focus.set_at(frame.step).copied();
    for page in (0..scene.pages.len()).filter(|&page| Some(page) != focus).chain(focus) {
        let (style, ink) = match scene.pages[page].state.at(frame.step) {
            None => ("hollow", Ink::Faint),
            Some(State::Found) => ("solid", Ink::Good),
            Some(State::Mistaken) => ("solid", Ink::Bad),
            Some(State::CutOff) => ("box dashed", Ink::Bad),
        };
        let is_large = ring(page).0 < 3 || focus == Some(page);
        if focus == Some(page) {
            canvas.circle("glow", frame.ink, place(page), 17.0);
        }
        canvas.circle(style, ink, place(page), if is_large { 11.0 } else { 5.5 });
        if is_large {
            let look = if style == "solid" { "small middle inverse" } else { "small middle" };
            canvas.text(look, Ink::Muted, place(page), &page.to_string());
        }
    }
    let legend = [
        ("solid", Ink::Good, frame.say("Found", "已找到")),
        ("solid", Ink::Bad, frame.say("False positive", "被误判")),
        ("box dashed", Ink::Bad, frame.say("Lost behind one", "被连累丢失")),
    ];
    canvas.finish(frame.say("The site", "网站"), radius * 2.0 + 26.0, &legend)
}

fn memory(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let (left, right, bottom) = (46.0, canvas.width - 64.0, 128.0);
    let at = |percent: usize, bytes: u64| {
        (left + (right - left) * percent as f64 / 100.0, bottom - bytes as f64 * 3e-9)
    };
    for gigabytes in [0, 20, 40] {
        let bytes = gigabytes * 1_000_000_000;
        canvas.line("grid", Ink::Faint, &[at(0, bytes), at(100, bytes)]);
        canvas.text("small end", Ink::Muted, (left - 8.0, at(0, bytes).1), &format!("{gigabytes} GB"));
    }
    let counts = ["0", frame.say("500 million", "五亿"), frame.say("a billion URLs", "十亿个网址")];
    for (index, label) in counts.into_iter().enumerate() {
        canvas.text("small middle", Ink::Muted, (at(index * 50, 0).0, bottom + 13.0), label);
    }
    let (mut legend, mut ceiling) = (Vec::new(), bottom + 12.0);
    for ((name, bytes), ink) in scene.memory.iter().rev().zip([Ink::Active, Ink::Warning, Ink::Good]) {
        let points: Vec<Point> =
            bytes.iter().enumerate().map(|(percent, &bytes)| at(percent, bytes)).collect();
        canvas.line("wire thick", ink, &points);
        ceiling = points[100].1.min(ceiling - 13.0);
        canvas.text("small bold", ink, (right + 6.0, ceiling), &Unit::Bytes.show(bytes[100]));
        legend.insert(0, ("solid", ink, name.of(frame.language)));
    }
    let title =
        frame.say("Memory for a huge crawl, at this error rate", "超大规模抓取在此误判率下所需的内存");
    canvas.finish(title, bottom + 22.0, &legend)
}
