//! How much of each answer was read, and one title's bytes under two charsets.

use dragline_core::lessons::Unit;
use dragline_core::lessons::streaming::Scene;
use yew::Html;

use super::Frame;
use crate::learn::canvas::{Canvas, Ink, fit};

const ROW: f64 = 43.0;

pub fn draw(scene: &Scene, frame: &Frame) -> Vec<Html> {
    let (left, right) = frame.split(0.6);
    vec![answers(left, scene, frame), decoding(right, scene, frame)]
}

fn answers(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let largest = scene.answers.iter().map(|answer| answer.size).fold(1, u64::max) as f64;
    let scale = (canvas.width - 76.0) / largest;
    for (row, answer) in scene.answers.iter().enumerate() {
        let (y, label, read) =
            (row as f64 * ROW + 9.0, answer.label.at(frame.step), answer.read.at(frame.step));
        let is_current =
            answer.label.set_at(frame.step).is_some() || answer.read.set_at(frame.step).is_some();
        canvas.text("code bold", if is_current { frame.ink } else { Ink::Text }, (0.0, y), answer.path);
        let Some(label) = label else {
            canvas.rect("hollow", Ink::Faint, (0.0, y + 10.0), (14.0, 15.0));
            continue;
        };
        let (label, length) = (
            if label.is_empty() { frame.say("(no type)", "（没有类型）") } else { label },
            (answer.size as f64 * scale).max(4.0),
        );
        canvas.text("code small", Ink::Muted, (92.0, y), &fit(label, canvas.width - 60.0));
        canvas.rect("solid", Ink::Active, (0.0, y + 10.0), (14.0, 15.0));
        if read != Some(&answer.size) {
            let ink = if read.is_some() { Ink::Muted } else { Ink::Faint };
            canvas.rect("hollow", ink, (18.0, y + 10.0), (length, 15.0));
        }
        canvas.text("small", Ink::Muted, (24.0 + length, y + 17.5), &Unit::Bytes.show(answer.size));
        let Some(&read) = read else { continue };
        if read > 0 {
            let ink = if answer.title.is_some() { Ink::Good } else { Ink::Bad };
            canvas.rect("solid", ink, (18.0, y + 10.0), ((read as f64 * scale).max(4.0), 15.0));
        }
        match &answer.title {
            Some(title) => canvas.text(
                "bold",
                if title.is_right { Ink::Good } else { Ink::Bad },
                (92.0, y + 17.5),
                &format!("“{}”", title.text),
            ),
            None if read < answer.size => {
                canvas.text("small halo", Ink::Good, (30.0, y + 17.5), frame.say("hung up", "已挂断"))
            }
            None => {}
        }
    }
    let legend = [
        ("solid", Ink::Active, frame.say("Headers", "响应头")),
        ("solid", Ink::Good, frame.say("A page, read", "读取的网页")),
        ("solid", Ink::Bad, frame.say("Read for nothing", "白读的内容")),
        ("hollow", Ink::Muted, frame.say("Never downloaded", "没有下载")),
    ];
    canvas.finish(
        frame.say("The answers, to scale", "各个响应（按比例）"),
        scene.answers.len() as f64 * ROW - 4.0,
        &legend,
    )
}

fn decoding(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let pitch = (canvas.width / 12.0).min(44.0);
    let title = scene.decoded.at(frame.step).and_then(|&answer| scene.answers[answer].title.as_ref());
    for index in 0..title.map_or(12, |title| title.bytes.len()) {
        let byte = title.map(|title| format!("{:02x}", title.bytes[index])).unwrap_or_default();
        let (style, ink) = if title.is_some() { ("tint", Ink::Muted) } else { ("hollow", Ink::Faint) };
        canvas.chip(style, ink, (index as f64 * pitch, 54.0), (pitch - 3.0, 22.0), &byte);
    }
    if let Some(title) = title {
        let rows = [
            (frame.say("Written in", "实际编码："), Ink::Muted, 20.0, 8.0),
            (
                frame.say("Decoded as", "解码方式："),
                if title.is_right { Ink::Good } else { Ink::Bad },
                80.0,
                122.0,
            ),
        ];
        for ((charset, characters), (words, ink, y, label_y)) in title.readings.iter().zip(rows) {
            canvas.text("small", ink, (0.0, label_y), &format!("{words} {charset}"));
            let mut x = 0.0;
            for (character, bytes) in characters {
                let width = *bytes as f64 * pitch;
                canvas.rect("box", ink, (x, y), (width - 3.0, 30.0));
                canvas.text("large middle", Ink::Text, (x + width / 2.0 - 1.5, y + 17.0), character);
                x += width;
            }
        }
    }
    canvas.finish(frame.say("The latest title, byte by byte", "逐字节看最近的标题"), 132.0, &[])
}
