//! The page's source, beside the assembly line that its links go down.

use dragline_core::lessons::Tone;
use dragline_core::lessons::links::{STAGES, Scene};
use yew::Html;

use super::{END, Frame};
use crate::learn::canvas::{Canvas, Ink, fit, fit_end, width_of};
use crate::learn::element;

const LINE: f64 = 22.0;
const STATION: f64 = 58.0;

pub fn draw(scene: &Scene, frame: &Frame) -> Vec<Html> {
    let (left, right) = frame.split(0.48);
    vec![
        source(left, scene, frame),
        stations(right, scene, frame),
        keys(Canvas::new(frame.width), scene, frame),
    ]
}

fn source(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let current = scene.link.set_at(frame.step).map(|link| link.0);
    for (index, (line, tone)) in scene.lines.iter().enumerate() {
        let y = index as f64 * LINE;
        if current == Some(index) {
            canvas.rect("box", frame.ink, (0.0, y + 1.0), (canvas.width, LINE - 1.0));
        }
        let (style, ink) = tone.at(frame.step).map_or(("hollow", Ink::Faint), |&tone| ("solid", tone.into()));
        canvas.circle(style, ink, (10.0, y + 11.5), 4.0);
        canvas.text("code", Ink::Text, (21.0, y + 11.5), &fit(line, canvas.width - 22.0));
    }
    let y = scene.lines.len() as f64 * LINE + 16.0;
    canvas.text("small", Ink::Muted, (0.0, y), frame.say("Relative links start from", "相对链接的基准网址"));
    let ink = if frame.step > 0 && scene.base.set_at(frame.step).is_some() { Ink::Active } else { Ink::Text };
    canvas.text(
        "code bold",
        ink,
        (0.0, y + 18.0),
        &fit_end(scene.base.at(frame.step).map_or("", |base| base), canvas.width),
    );
    canvas.finish(frame.say("The page", "页面"), y + 28.0, &[])
}

/// The text in three parts, of which the middle one differs from `before`.
fn difference<'a>(before: &str, text: &'a str) -> [&'a str; 3] {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    };
    let head: usize = shared(&mut before.chars().zip(text.chars()));
    let tail: usize = shared(&mut before[head..].chars().rev().zip(text[head..].chars().rev()));
    [&text[..head], &text[head..text.len() - tail], &text[text.len() - tail..]]
}

fn stations(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    // The summing-up has no link in hand, so the last one that went all the way stays in view.
    let mut links = scene.link.until(frame.step).iter().map(|(_, link)| link);
    let link = scene.link.set_at(frame.step).or_else(|| links.rfind(|link| link.1.len() == STAGES.len()));
    let stages = link.map_or(&[][..], |link| &link.1);
    for (index, name) in STAGES.iter().enumerate() {
        let (y, text) = (index as f64 * STATION + 1.0, stages.get(index));
        let before = stages.get(index.wrapping_sub(1)).or(text);
        let (style, ink) = match text {
            None => ("hollow", Ink::Faint),
            Some(_) if index + 1 == stages.len() && !frame.is_last => ("box thick", frame.ink),
            Some(_) => ("tint", Ink::Muted),
        };
        canvas.rect(style, ink, (0.0, y), (canvas.width, 44.0));
        canvas.text("small", Ink::Muted, (9.0, y + 12.0), name.of(frame.language));
        if index > 0 {
            canvas.arrow(
                "wire",
                if text.is_some() { Ink::Muted } else { Ink::Faint },
                (24.0, y - 14.0),
                (24.0, y),
                1.0,
                0.0,
            );
        }
        let Some((text, before)) = text.zip(before) else { continue };
        if index > 0 && text == before {
            canvas.text(
                "small end",
                Ink::Muted,
                (canvas.width - 9.0, y + 12.0),
                frame.say("no change", "不变"),
            );
        }
        let room = canvas.width - 16.0;
        let ([head, added, tail], [_, removed, _]) = (difference(before, text), difference(text, before));
        // A stage that only takes something away shows it struck out.
        let (look, middle) =
            if added.is_empty() { ("struck ink-warning", removed) } else { ("bold ink-active", added) };
        let parts = match room - width_of(middle) - width_of(tail) {
            left @ 8.0.. => [fit_end(head, left), middle.to_owned(), tail.to_owned()],
            _ => [String::new(), fit_end(middle, room - width_of(tail)), fit_end(tail, room)],
        };
        let [head, middle, tail] = parts.map(Html::from);
        canvas.spans("code", Ink::Text, (9.0, y + 30.0), [head, element("tspan", look, [middle]), tail]);
    }
    canvas.finish(
        frame.say("From href to key", "从 href 到去重键"),
        STAGES.len() as f64 * STATION - 10.0,
        &[],
    )
}

fn keys(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let all = scene.keys.until(END);
    let (places, height) = canvas.flow(1.0, all.iter().map(|(_, (key, _))| &**key));
    let in_hand = scene.link.set_at(frame.step).and_then(|link| link.1.get(STAGES.len() - 1));
    for ((_, (key, tone)), (at, size)) in scene.keys.until(frame.step).iter().zip(places) {
        let style = match tone {
            Tone::Warning => "box dashed",
            _ if in_hand == Some(key) => "solid",
            _ => "box",
        };
        canvas.chip(style, (*tone).into(), at, size, key);
    }
    let legend = [
        ("box", Ink::Good, frame.say("Right", "正确")),
        ("box", Ink::Bad, frame.say("Wrong", "错误")),
        ("box dashed", Ink::Warning, frame.say("Missed", "漏掉")),
    ];
    canvas.finish(frame.say("The keys so far", "已得到的键"), height, &legend)
}
