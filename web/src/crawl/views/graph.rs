//! The link graph, painted as an orb web.

use std::f64::consts::TAU;

use dragline_core::Outcome;
use dragline_core::feed::MAX_DRAWN;
use yew::prelude::*;

use super::Scene;
use super::canvas::{Brush, Canvas, Painter, Point};
use crate::crawl::results::Results;
use crate::crawl::results::graph::{Graph, Spot};
use crate::crawl::words::{self, count, readable};
use crate::shell::browser::matches_media;
use crate::shell::{Lang, t};

/// Larger graphs jump to their new shape, since moving them would cost the crawl more than it shows.
const MAX_MOVING: usize = 400;
const MAX_CROSS_LINKS: usize = 600;
const MAX_LABELS: usize = 14;

pub fn view(lang: Lang, scene: &Scene, results: &Results) -> Html {
    let mut legend: Vec<_> =
        Outcome::ALL.iter().map(|&it| (words::tone(it), words::outcome(lang, it))).collect();
    legend.push(("queued", lang.pick("Queued", "排队中")));
    let remark = match results.graph.nodes.len() {
        MAX_DRAWN => t!(lang, "The first {} URLs", "前 {} 个网址", count(MAX_DRAWN as u64)),
        _ => t!(lang, "Each ring is one link further out", "每向外一圈，就多一次点击"),
    };
    let label = lang.pick(
        "A graph of the links. The Pages tab lists the same URLs.",
        "链接图。“页面”标签列出了同样的网址。",
    );
    html! { <Canvas key="graph" scene={scene.clone()} painter={Painter(paint)} height="min(560px, 100vw)" {label} {legend} {remark} /> }
}

fn paint(brush: &mut Brush, results: &Results, _: Lang) -> bool {
    let graph = &results.graph;
    let (spots, rings) = graph.layout();
    let is_moving = advance(&mut brush.easel.places, graph, &spots);
    let ((width, height), zoom, pan) = (brush.size, brush.easel.zoom, brush.easel.pan);
    // The web is stretched to the canvas, up to a point.
    let tall = (height / 2.0 - 22.0) * zoom;
    let wide = ((width / 2.0 - 22.0) * zoom).min(1.7 * tall);
    let hub = (width / 2.0 + pan.0 * zoom, height / 2.0 + pan.1 * zoom);
    let points: Vec<Point> =
        brush.easel.places.iter().map(|(x, y)| (hub.0 + x * wide, hub.1 + y * tall)).collect();
    let context = brush.context.clone();
    let thread = |from: usize, to: usize| {
        context.move_to(points[from].0, points[from].1);
        context.line_to(points[to].0, points[to].1);
    };

    brush.dip("--line", if rings.len() > 12 { 0.5 } else { 1.0 });
    for ring in rings.iter().skip(1).step_by(rings.len() / 40 + 1) {
        context.begin_path();
        context.ellipse(hub.0, hub.1, (ring * wide).abs(), (ring * tall).abs(), 0.0, 0.0, TAU).ok();
        context.stroke();
    }
    brush.dip("--accent", 0.06);
    for &(from, to) in graph.cross_links.iter().step_by(graph.cross_links.len() / MAX_CROSS_LINKS + 1) {
        context.begin_path();
        thread(from, to);
        context.stroke();
    }
    brush.dip("--muted", if points.len() > MAX_MOVING { 0.22 } else { 0.45 });
    for (index, parent) in
        graph.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.parent?)))
    {
        context.begin_path();
        thread(parent, index);
        context.stroke();
    }
    let selected = brush.selected.and_then(|url| graph.find(url));
    let way: Vec<usize> = std::iter::successors(selected, |&node| graph.nodes[node].parent).collect();
    brush.dip("--info", 1.0);
    context.set_line_width(2.5);
    context.begin_path();
    way.windows(2).for_each(|pair| thread(pair[0], pair[1]));
    if let Some(&(x, y)) = selected.map(|node| &points[node]) {
        context.move_to(x + 11.0, y);
        context.arc(x, y, 11.0, 0.0, TAU).ok();
    }
    context.stroke();

    let least = (tall / 4.0 / (points.len() as f64).sqrt()).clamp(2.0, 4.5);
    let size = |node: usize| least + f64::from(spots[node].weight - 1).sqrt().min(4.5);
    let kinds = [
        (None, "--line-strong"),
        (Some(Outcome::Ok), "--ok"),
        (Some(Outcome::Skipped), "--warn"),
        (Some(Outcome::Failed), "--bad"),
    ];
    for (outcome, colour) in kinds {
        brush.dip(colour, 1.0);
        for (index, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.outcome == outcome) {
            context.begin_path();
            context.arc(points[index].0, points[index].1, size(index), 0.0, TAU).ok();
            context.fill();
            brush.easel.targets.push((points[index], points[index], node.url.clone()));
        }
    }
    label(brush, results, &spots, &points, selected);
    is_moving
}

/// Moves each node a step towards its spot. A new one comes out of its parent.
fn advance(places: &mut Vec<Point>, graph: &Graph, spots: &[Spot]) -> bool {
    let is_smooth =
        spots.len() <= MAX_MOVING && !places.is_empty() && !matches_media("(prefers-reduced-motion: reduce)");
    for node in &graph.nodes[places.len()..] {
        places.push(node.parent.map_or((0.0, 0.0), |parent| places[parent]));
    }
    let (share, mut is_moving) = (if is_smooth { 0.18 } else { 1.0 }, false);
    for (place, spot) in places.iter_mut().zip(spots) {
        let way = (spot.radius * spot.angle.sin() - place.0, -spot.radius * spot.angle.cos() - place.1);
        *place = (place.0 + way.0 * share, place.1 + way.1 * share);
        is_moving |= is_smooth && way.0.hypot(way.1) > 0.001;
    }
    is_moving
}

/// Names the chosen page and those that lead to most, where no name is in the way.
fn label(brush: &Brush, results: &Results, spots: &[Spot], points: &[Point], selected: Option<usize>) {
    let is_in_sight = |&(x, y): &Point| (0.0..brush.size.0).contains(&x) && (0.0..brush.size.1).contains(&y);
    let is_notable = |node: &usize| {
        is_in_sight(&points[*node]) && (spots[*node].weight > 1 || brush.easel.zoom > 1.0 || spots.len() < 30)
    };
    let mut nodes: Vec<usize> = (0..points.len()).filter(is_notable).collect();
    nodes.sort_by_key(|&node| std::cmp::Reverse(spots[node].weight));
    let (context, mut taken) = (&brush.context, Vec::<(Point, f64)>::new());
    context.set_text_align("center");
    context.set_line_join("round");
    context.set_line_width(4.0);
    let limit = (MAX_LABELS as f64 * brush.easel.zoom.min(4.0) * (brush.size.0 / 900.0).min(1.0)) as usize;
    for node in selected.into_iter().chain(nodes).take(4 * limit) {
        let path = readable(results.short(results.graph.nodes[node].url.as_str()));
        let last_part = path.trim_end_matches('/').rfind('/').map_or(&*path, |at| &path[at..]);
        let text: String = if path.len() > 20 { last_part } else { &path }.chars().take(24).collect();
        let half = context.measure_text(&text).map_or(0.0, |metrics| metrics.width() / 2.0) + 4.0;
        let at = (points[node].0.min(brush.size.0 - half).max(half), (points[node].1 - 13.0).max(12.0));
        let is_free = |(other, width): &(Point, f64)| {
            (other.0 - at.0).abs() > width + half || (other.1 - at.1).abs() > 16.0
        };
        if taken.len() < limit && taken.iter().all(is_free) {
            brush.dip("--surface", 0.9);
            context.stroke_text(&text, at.0, at.1).ok();
            brush.dip("--text", 1.0);
            context.fill_text(&text, at.0, at.1).ok();
            taken.push((at, half));
        }
    }
}
