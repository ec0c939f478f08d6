//! The file with its competing rules, beside the doors that they open and close.

use dragline_core::lessons::robots::Scene;
use yew::Html;

use super::Frame;
use crate::learn::canvas::{Canvas, Ink, fit};

const LINE: f64 = 28.0;
const DOOR: f64 = 36.0;

pub fn draw(scene: &Scene, frame: &Frame) -> Vec<Html> {
    let (left, right) = frame.split(0.56);
    vec![file(left, scene, frame), doors(right, scene, frame)]
}

fn file(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let rules = scene.focus.set_at(frame.step).map_or(&[][..], |&page| &scene.pages[page].rules);
    let (ours, status) =
        (scene.our_lines.at(frame.step), scene.status.at(frame.step).filter(|&&status| status != 200));
    let (bar_room, height) = (canvas.width * 0.3, (scene.lines.len() as f64 * LINE).max(90.0));
    for (line, number) in scene.lines.iter().zip(1..) {
        let (top, is_ours) = (f64::from(number - 1) * LINE, ours.map(|lines| lines.contains(&number)));
        let (y, rank) = (top + LINE / 2.0, rules.iter().position(|rule| rule.line == number));
        if let Some(rank) = rank {
            let (rule, longest) = (&rules[rank], rules[0].length().max(1) as f64);
            let (ink, bar) = (
                if rule.allow { Ink::Good } else { Ink::Bad },
                (bar_room - 30.0) * rule.length() as f64 / longest,
            );
            canvas.rect(
                if rank == 0 { "box thick" } else { "hollow" },
                ink,
                (0.0, top + 2.0),
                (canvas.width, LINE - 4.0),
            );
            canvas.rect(
                if rank == 0 { "solid" } else { "glow" },
                ink,
                (canvas.width - bar_room, y - 5.0),
                (bar, 10.0),
            );
            canvas.text(
                "small bold",
                ink,
                (canvas.width - bar_room + bar + 5.0, y),
                &rule.length().to_string(),
            );
        } else if is_ours == Some(true) {
            canvas.rect("solid", Ink::Active, (0.0, top + 2.0), (3.0, LINE - 4.0));
        }
        let ink = if is_ours == Some(false) || status.is_some() { Ink::Faint } else { Ink::Text };
        canvas.text("small end", Ink::Muted, (22.0, y), &number.to_string());
        canvas.text("code", ink, (30.0, y), &fit(line, canvas.width - 32.0 - rank.map_or(0.0, |_| bar_room)));
    }
    if let Some(&status) = status {
        let (ink, words) =
            if status == 404 { (Ink::Good, "404 Not Found") } else { (Ink::Bad, "503 Service Unavailable") };
        canvas.chip(
            "box thick",
            ink,
            (canvas.width / 2.0 - 110.0, height / 2.0 - 26.0),
            (220.0, 52.0),
            words,
        );
    }
    let legend = [
        ("solid", Ink::Active, frame.say("Meant for us", "适用于我们")),
        ("box", Ink::Muted, frame.say("Matches; the longest bar wins", "匹配的规则，条最长者胜")),
    ];
    canvas.finish("/robots.txt", height, &legend)
}

fn doors(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    for (index, page) in scene.pages.iter().enumerate() {
        let (top, is_open) = (index as f64 * DOOR + 1.0, page.is_open.at(frame.step));
        let (y, ink) =
            (top + 15.5, is_open.map_or(Ink::Faint, |&is_open| if is_open { Ink::Good } else { Ink::Bad }));
        let style = match is_open {
            None => "hollow",
            Some(_) if scene.focus.set_at(frame.step) == Some(&index) => "box thick",
            Some(_) => "tint",
        };
        canvas.rect(style, ink, (0.0, top), (canvas.width, DOOR - 5.0));
        // A padlock, whose shackle swings aside when the page is open.
        let shackle = if is_open == Some(&true) {
            format!("M22 {y}v-5a4 4 0 0 1 8 0v2")
        } else {
            format!("M14 {y}v-5a4 4 0 0 1 8 0v5")
        };
        canvas.path("wire thick", ink, shackle);
        canvas.rect("solid", ink, (11.0, y - 2.0), (14.0, 11.0));
        canvas.text("code", Ink::Text, (40.0, y), &fit(&page.name, canvas.width - 130.0));
        let Some(&is_open) = is_open else { continue };
        let verdict = if is_open { frame.say("open", "允许") } else { frame.say("closed", "禁止") };
        let line = page.rules.first().map(|rule| format!(" · {} {}", frame.say("line", "行"), rule.line));
        canvas.text(
            "small end",
            ink,
            (canvas.width - 9.0, y),
            &format!("{verdict}{}", line.unwrap_or_default()),
        );
    }
    canvas.finish(frame.say("The site", "网站"), scene.pages.len() as f64 * DOOR, &[])
}
