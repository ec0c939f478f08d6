//! The site as a graph, beside the queue and the seen set.

use dragline_core::lessons::frontier::{Page, Scene, State};
use yew::Html;

use super::{END, Frame};
use crate::learn::canvas::{Canvas, Ink, Point, fit_end};

const ROW: f64 = 52.0;
const MONTH: f64 = 38.0;

pub fn draw(scene: &Scene, frame: &Frame) -> Vec<Html> {
    let (left, right) = frame.split(0.62);
    vec![graph(left, scene, frame), memory(right, scene, frame)]
}

/// The pages outside the calendar as a tree that grows to the right.
struct Tree {
    parents: Vec<Option<usize>>,
    /// Each page's column and row.
    cells: Vec<Option<Point>>,
    rows: f64,
}

impl Tree {
    fn of(pages: &[Page]) -> Self {
        let mut tree = Self { parents: vec![None; pages.len()], cells: vec![None; pages.len()], rows: 0.0 };
        let mut reached = Vec::new();
        for root in (0..pages.len()).filter(|&page| pages[page].month.is_none()) {
            if reached.contains(&root) {
                continue;
            }
            let mut next = reached.len();
            reached.push(root);
            while let Some(&page) = reached.get(next) {
                for &link in &pages[page].links {
                    if pages[link].month.is_none() && !reached.contains(&link) {
                        tree.parents[link] = Some(page);
                        reached.push(link);
                    }
                }
                next += 1;
            }
            tree.place(root, 0.0);
        }
        tree
    }

    fn place(&mut self, page: usize, column: f64) {
        let first = self.rows;
        for child in 0..self.parents.len() {
            if self.parents[child] == Some(page) {
                self.place(child, column + 1.0);
            }
        }
        self.rows = self.rows.max(first + 1.0);
        self.cells[page] = Some((column, (first + self.rows - 1.0) / 2.0));
    }
}

/// Where each page goes, with the calendar winding above the tree, and the height of it all.
fn layout(pages: &[Page], tree: &Tree, width: f64) -> (Vec<Point>, f64) {
    let months = pages.iter().filter(|page| page.month.is_some()).count();
    let per_row = ((width - 60.0) / MONTH) as usize;
    let calendar_rows = months.div_ceil(per_row);
    let top = calendar_rows as f64 * MONTH + if months > 0 { 40.0 } else { 16.0 };
    let columns = tree.cells.iter().flatten().map(|cell| cell.0).fold(1.0, f64::max);
    let mut month = 0..;
    let place = |cell: &Option<Point>| match cell {
        Some((column, row)) => (20.0 + column * (width - 64.0) / columns, top + row * ROW),
        None => {
            let index = month.next().unwrap_or_default();
            let (row, along) = (index / per_row, index % per_row);
            let column = if row % 2 == 0 { along } else { per_row - 1 - along };
            (76.0 + column as f64 * MONTH, 16.0 + (calendar_rows - 1 - row) as f64 * MONTH)
        }
    };
    (tree.cells.iter().map(place).collect(), top + tree.rows * ROW - 18.0)
}

fn graph(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let tree = Tree::of(&scene.pages);
    let (places, height) = layout(&scene.pages, &tree, canvas.width);
    let focus = scene.focus.set_at(frame.step).copied();
    for (from, page) in scene.pages.iter().enumerate() {
        for &to in page.links.iter().filter(|&&to| to != from) {
            let (style, ink) = match page.state.at(frame.step) {
                _ if focus == Some((from, Some(to))) => ("wire thick", frame.ink),
                Some(State::Fetched(_)) => ("wire", Ink::Muted),
                _ => ("wire", Ink::Faint),
            };
            let is_straight = tree.parents[to] == Some(from) || scene.pages[to].month.is_some();
            canvas.arrow(style, ink, places[from], places[to], 14.0, if is_straight { 0.0 } else { 34.0 });
        }
    }
    for (index, (page, &(x, y))) in scene.pages.iter().zip(&places).enumerate() {
        if focus.is_some_and(|focus| focus.0 == index) {
            canvas.circle("glow", Ink::Good, (x, y), 19.0);
        }
        let (style, ink) = match page.state.at(frame.step) {
            None => ("hollow", Ink::Faint),
            Some(State::Queued(_)) => ("box thick", Ink::Active),
            Some(State::Fetched(_)) => ("solid", Ink::Good),
            Some(State::TooDeep) => ("box dashed", Ink::Warning),
        };
        canvas.circle(style, ink, (x, y), 12.0);
        if let Some(State::Fetched(number)) = page.state.at(frame.step) {
            canvas.text("middle inverse bold", ink, (x, y), &number.to_string());
        }
        if page.month.is_none() {
            canvas.text("code small middle halo", Ink::Text, (x, y + 22.0), &fit_end(&page.name, 92.0));
        }
    }
    if let Some(first) = scene.pages.iter().position(|page| page.month.is_some()) {
        canvas.text("small", Ink::Text, (0.0, places[first].1), frame.say("Calendar", "日历"));
    }
    let legend = [
        ("hollow", Ink::Faint, frame.say("Not seen yet", "尚未见过")),
        ("box", Ink::Active, frame.say("In the queue", "在队列中")),
        ("solid", Ink::Good, frame.say("Fetched, in this order", "已抓取（数字为顺序）")),
        ("box dashed", Ink::Warning, frame.say("Too deep", "太深")),
    ];
    canvas.finish(frame.say("The site", "网站"), height, &legend)
}

fn memory(mut canvas: Canvas, scene: &Scene, frame: &Frame) -> Html {
    let queue_at = |step| {
        scene.order.iter().filter_map(move |&page| match scene.pages[page].state.at(step) {
            Some(&State::Queued(depth)) => Some((page, depth)),
            _ => None,
        })
    };
    let longest = scene.focus.until(END).iter().map(|(step, _)| queue_at(*step).count()).max().unwrap_or(1);
    for slot in 0..longest {
        canvas.rect("hollow", Ink::Faint, (0.0, slot as f64 * 29.0 + 1.0), (canvas.width, 25.0));
    }
    let target = scene.focus.set_at(frame.step).and_then(|focus| focus.1);
    for (slot, (page, depth)) in queue_at(frame.step).enumerate() {
        canvas.mover(page, (0.0, slot as f64 * 29.0 + 1.0), &|card| {
            card.rect(
                if slot == 0 { "box thick" } else { "box" },
                Ink::Active,
                (0.0, 0.0),
                (card.width, 25.0),
            );
            card.text("code", Ink::Text, (9.0, 12.5), &fit_end(&scene.pages[page].name, card.width - 80.0));
            card.text(
                "small end",
                Ink::Active,
                (card.width - 9.0, 12.5),
                &format!("{} {depth}", frame.say("depth", "深度")),
            );
        });
    }

    let top = longest as f64 * 29.0 + 22.0;
    canvas.heading(top, frame.say("The seen set", "已见集合"));
    let since = |page: usize| {
        scene.pages[page].state.until(END).iter().find(|it| it.1 != State::TooDeep).map(|it| it.0)
    };
    let mut seen: Vec<(usize, usize)> =
        (0..scene.pages.len()).filter_map(|page| Some((since(page)?, page))).collect();
    seen.sort_unstable();
    let (places, height) = canvas.flow(top + 14.0, seen.iter().map(|&(_, page)| &*scene.pages[page].name));
    for (&(_, page), (at, size)) in seen.iter().zip(places).filter(|((since, _), _)| *since <= frame.step) {
        let (style, ink) = if target == Some(page) { ("solid", frame.ink) } else { ("tint", Ink::Muted) };
        canvas.chip(style, ink, at, size, &scene.pages[page].name);
    }
    canvas.finish(frame.say("The queue, front first", "队列（队首在上）"), height, &[])
}
