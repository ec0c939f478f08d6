//! The chain of stages with the request on it, beside what the request, the answer and the jars hold.

use dragline_core::lessons::handlers::{Moment, STAGES, Scene};
use yew::Html;

use super::Frame;
use crate::learn::canvas::{Canvas, Ink, fit};

const PITCH: f64 = 48.0;

pub fn draw(scene: &Scene, frame: &Frame) -> Vec<Html> {
    let ((left, right), moment) = (frame.split(0.5), scene.moment.at(frame.step));
    vec![
        chain(left, scene, moment, frame),
        contents(right, scene, moment.unwrap_or(&Moment::default()), frame),
    ]
}

fn chain(mut canvas: Canvas, scene: &Scene, moment: Option<&Moment>, frame: &Frame) -> Html {
    let (middle, y) = (canvas.width / 2.0, |stage: usize| 18.0 + stage as f64 * PITCH);
    let (out, back, last) = (middle - 104.0, middle + 104.0, STAGES.len() - 1);
    for (x, from, to, label) in
        [(out, 0, last, frame.say("out", "去程")), (back, last, 0, frame.say("back", "回程"))]
    {
        canvas.line("wire", Ink::Muted, &[(middle, y(from)), (x, y(from)), (x, y(to))]);
        canvas.arrow(
            "wire",
            Ink::Muted,
            (x, y(to)),
            ((x + middle * 3.0) / 4.0 + (x - middle) * 0.42, y(to)),
            0.0,
            0.0,
        );
        canvas.text("small middle", Ink::Muted, (x + (x - middle) * 0.24, y(3) - PITCH / 2.0), label);
    }
    for (stage, name) in STAGES.iter().enumerate() {
        let is_here = moment.is_some_and(|moment| moment.stage == stage);
        // These two can turn a request round.
        if matches!(stage, 1 | 2) && scene.is_on[stage] {
            let (style, ink) = if is_here { ("wire thick", frame.ink) } else { ("wire dashed", Ink::Muted) };
            canvas.arrow(style, ink, (back, y(stage)), (out, y(stage)), 1.0, 0.0);
        }
        let (style, ink) = match stage {
            _ if is_here => ("box thick", frame.ink),
            _ if !scene.is_on[stage] => ("hollow", Ink::Faint),
            1..6 => ("box", Ink::Muted),
            _ => ("box thick", Ink::Muted),
        };
        canvas.rect(style, ink, (middle - 68.0, y(stage) - 16.0), (136.0, 32.0));
        let (ink, state) =
            if scene.is_on[stage] { (Ink::Text, "") } else { (Ink::Muted, frame.say(" (off)", "（关）")) };
        canvas.text("middle bold", ink, (middle, y(stage)), &format!("{}{state}", name.of(frame.language)));
    }
    if let Some(Moment { visitor, stage, status, .. }) = moment {
        canvas.mover(0, (if status.is_some() { back } else { out }, y(*stage)), &|token| {
            token.circle("solid", ink_of(*status), (0.0, 0.0), 16.0);
            token.text(
                "middle bold inverse",
                Ink::Text,
                (0.0, 0.0),
                &status.map_or(visitor.to_string(), |it| it.to_string()),
            );
        });
    }
    canvas.finish(frame.say("The chain", "处理链"), y(last) + 20.0, &[])
}

fn ink_of(status: Option<u16>) -> Ink {
    match status {
        None => Ink::Active,
        Some(..300) => Ink::Good,
        Some(300..400) => Ink::Warning,
        Some(_) => Ink::Bad,
    }
}

fn sheet(canvas: &mut Canvas, ink: Ink, top: f64, rows: f64, lines: &[String]) {
    let (style, ink) = if lines.is_empty() { ("hollow", Ink::Faint) } else { ("box", ink) };
    canvas.rect(style, ink, (0.0, top), (canvas.width, rows * 20.0 + 12.0));
    for (row, line) in lines.iter().enumerate() {
        let style = if row == 0 { "code bold" } else { "code" };
        canvas.text(
            style,
            Ink::Text,
            (10.0, top + 16.0 + row as f64 * 20.0),
            &fit(line, canvas.width - 16.0),
        );
    }
}

fn contents(mut canvas: Canvas, scene: &Scene, moment: &Moment, frame: &Frame) -> Html {
    sheet(&mut canvas, Ink::Active, 1.0, 4.0, &moment.request);
    canvas.heading(116.0, frame.say("The answer", "响应"));
    let lines: Vec<String> =
        moment.status.iter().map(u16::to_string).chain(moment.response.iter().cloned()).collect();
    sheet(&mut canvas, ink_of(moment.status), 130.0, 3.0, &lines);
    canvas.heading(225.0, frame.say("The cookie jars", "Cookie 罐"));
    for (index, (name, cookie)) in scene.jars.iter().enumerate() {
        let (x, ink) =
            (index as f64 * 148.0, if cookie.set_at(frame.step).is_some() { Ink::Good } else { Ink::Muted });
        canvas.rect("solid", ink, (x + 22.0, 241.0), (88.0, 8.0));
        canvas.path(
            "box",
            ink,
            format!("M{} 250h80q24 4 24 22v40q0 12-12 12h-104q-12 0-12-12v-40q0-18 24-22", x + 26.0),
        );
        canvas.text("middle bold", Ink::Text, (x + 66.0, 270.0), name);
        if let Some(cookie) = cookie.at(frame.step) {
            canvas.chip("box", Ink::Warning, (x + 12.0, 290.0), (108.0, 24.0), cookie);
        }
    }
    canvas.finish(frame.say("The request", "请求"), 326.0, &[])
}
