//! The server's load above each client's tries, and the four policies side by side.

use dragline_core::Time;
use dragline_core::lessons::retry::{CAPACITY, SLOT, Scene, slot_of};
use dragline_core::lessons::seconds;
use yew::Html;

use super::{Clock, Frame};
use crate::learn::canvas::{Canvas, Ink};

const LOAD_HEIGHT: f64 = 96.0;
const LANE: f64 = 8.0;

pub fn draw(scene: &Scene, frame: &Frame) -> Vec<Html> {
    vec![timeline(Canvas::new(frame.width), scene, frame), comparison(Canvas::new(frame.width), scene, frame)]
}

fn timeline(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let (clock, lanes_top) = (Clock::new(frame, 12.0), LOAD_HEIGHT + 38.0);
    let bottom = lanes_top + scene.clients.len() as f64 * LANE;
    canvas.rect("tint", Ink::Bad, (clock.left, 0.0), (clock.x(scene.recovery) - clock.left, bottom));
    clock.draw(&mut canvas, frame, 0.0, bottom);

    // For each slot, the requests that were served and those that failed.
    let mut load = vec![[0.0; 2]; slot_of(frame.now) as usize + 1];
    for (lane, tries) in scene.clients.iter().enumerate() {
        let (y, made) = (
            lanes_top + lane as f64 * LANE,
            tries.iter().filter(|it| frame.step > 0 && it.sent <= frame.now).count(),
        );
        let reach = if made < tries.len() { frame.now } else { tries[made - 1].sent };
        canvas.line("wire", Ink::Faint, &[(clock.left, y), (clock.x(reach), y)]);
        for exchange in &tries[..made] {
            load[slot_of(exchange.sent) as usize][usize::from(!exchange.is_ok())] += 1.0;
            let (ink, radius) = if exchange.is_ok() { (Ink::Good, 3.8) } else { (Ink::Bad, 2.4) };
            canvas.circle("solid", ink, (clock.x(exchange.sent), y), radius);
        }
    }
    let unit = (LOAD_HEIGHT - 18.0)
        / load.iter().map(|it| it[0] + it[1]).fold(scene.clients.len().max(CAPACITY) as f64, f64::max);
    let width = (clock.x(Time::ZERO + SLOT) - clock.left - 1.0).max(2.0);
    for (slot, &[served, failed]) in (0..).zip(&load).filter(|(_, load)| **load != [0.0; 2]) {
        let x = clock.x(Time::ZERO + SLOT * slot);
        canvas.rect("solid", Ink::Good, (x, LOAD_HEIGHT - served * unit), (width, served * unit));
        canvas.rect("solid", Ink::Bad, (x, LOAD_HEIGHT - (served + failed) * unit), (width, failed * unit));
    }
    let limit = LOAD_HEIGHT - CAPACITY as f64 * unit;
    canvas.line("wire", Ink::Muted, &[(clock.left, LOAD_HEIGHT), (clock.right, LOAD_HEIGHT)]);
    canvas.line("wire dashed", Ink::Text, &[(clock.x(scene.recovery), limit), (clock.right, limit)]);
    canvas.text(
        "small end halo",
        Ink::Text,
        (clock.right, limit - 9.0),
        frame.say("all it can serve", "承受上限"),
    );
    canvas.text(
        "small halo",
        Ink::Text,
        (clock.left + 6.0, 9.0),
        frame.say("Requests that reach the server", "到达服务器的请求"),
    );
    canvas.text(
        "small halo",
        Ink::Text,
        (clock.left + 6.0, lanes_top - 16.0),
        frame.say("A line for each client", "每条线是一个客户端"),
    );
    let legend = [
        ("tint", Ink::Bad, frame.say("Server down", "服务器宕机")),
        ("solid", Ink::Bad, frame.say("Failed", "失败")),
        ("solid", Ink::Good, frame.say("Served", "成功")),
    ];
    canvas.finish(frame.say("Every try", "每一次尝试"), bottom + 20.0, &legend)
}

fn comparison(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let (left, clients) = (130.0, scene.clients.len() as u64);
    let column = (canvas.width - left) / 2.0;
    let most =
        |counter: usize| scene.policies.iter().map(|policy| policy.2[counter]).fold(1, u64::max) as f64;
    canvas.text("small", Ink::Muted, (left, 8.0), frame.say("Requests", "请求总数"));
    canvas.text("small", Ink::Muted, (left + column, 8.0), frame.say("Time to finish", "完成用时"));
    for (row, &(name, is_chosen, counts)) in scene.policies.iter().enumerate() {
        let (y, ink) = (30.0 + row as f64 * 23.0, if is_chosen { Ink::Active } else { Ink::Muted });
        canvas.text(if is_chosen { "bold" } else { "" }, ink, (0.0, y), name.of(frame.language));
        for (counter, x, label) in [(1, left, counts[1].to_string()), (2, left + column, seconds(counts[2]))]
        {
            let length = ((column - 52.0) * counts[counter] as f64 / most(counter)).max(2.0);
            if !frame.is_last {
                canvas.rect("hollow", Ink::Faint, (x, y - 6.0), (column - 52.0, 12.0));
            } else if counter == 2 && counts[0] < clients {
                canvas.text(
                    "small",
                    Ink::Bad,
                    (x, y),
                    &format!("{} {}", clients - counts[0], frame.say("gave up", "个放弃了")),
                );
            } else {
                canvas.rect(if is_chosen { "solid" } else { "glow" }, ink, (x, y - 6.0), (length, 12.0));
                canvas.text("small", ink, (x + length + 5.0, y), &label);
            }
        }
    }
    canvas.finish(
        frame.say("All four policies, compared at the end", "四种策略对比（结束时揭晓）"),
        110.0,
        &[],
    )
}
