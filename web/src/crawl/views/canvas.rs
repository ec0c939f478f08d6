//! A picture that can be zoomed, dragged and pointed at. The graph and the timeline are painted on it.

use std::cell::RefCell;
use std::rc::Rc;

use dragline_core::WebUrl;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{CanvasRenderingContext2d, CssStyleDeclaration, HtmlCanvasElement};
use yew::prelude::*;

use super::Scene;
use crate::crawl::results::Results;
use crate::crawl::words;
use crate::shell::browser::window;
use crate::shell::{Icon, Lang, icon, use_lang, use_theme};

pub type Point = (f64, f64);

const MAX_ZOOM: f64 = 4096.0;
/// How far from a thing the pointer may be, and how far it may slip during a click.
const REACH: f64 = 8.0;

/// What lasts from one painting to the next.
#[derive(Default)]
pub struct Easel {
    pub zoom: f64,
    /// How far the picture is dragged, in its own unzoomed pixels.
    pub pan: Point,
    /// Where things were last drawn, for a painter that moves them smoothly.
    pub places: Vec<Point>,
    /// The two corners of each thing that can be pointed at.
    pub targets: Vec<(Point, Point, WebUrl)>,
    /// Where the pointer went down, and the pan at that moment.
    grip: Option<(Point, Point)>,
    is_frame_due: bool,
}

/// What a painter draws with.
pub struct Brush<'a> {
    pub context: CanvasRenderingContext2d,
    pub size: Point,
    pub easel: &'a mut Easel,
    pub selected: Option<&'a WebUrl>,
    style: CssStyleDeclaration,
}

impl Brush<'_> {
    /// Sets stroke and fill to one of the theme's colours, such as `--ok`.
    pub fn dip(&self, colour: &str, opacity: f64) {
        let colour = self.style.get_property_value(colour).unwrap_or_default();
        self.context.set_fill_style_str(&colour);
        self.context.set_stroke_style_str(&colour);
        self.context.set_global_alpha(opacity);
    }
}

/// Draws the results, and tells whether anything is still on the move.
#[derive(Clone, Copy)]
pub struct Painter(pub fn(&mut Brush, &Results, Lang) -> bool);

impl PartialEq for Painter {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::fn_addr_eq(self.0, other.0)
    }
}

#[derive(PartialEq, Properties)]
pub struct CanvasProps {
    pub scene: Scene,
    pub painter: Painter,
    /// A CSS length.
    pub height: AttrValue,
    /// What the picture shows, for a screen reader.
    pub label: AttrValue,
    /// Style classes of colours, with their meanings.
    pub legend: Vec<(&'static str, &'static str)>,
    #[prop_or_default]
    pub remark: AttrValue,
}

#[component]
pub fn Canvas(props: &CanvasProps) -> Html {
    let (lang, canvas, repaint) = (use_lang(), use_node_ref(), use_force_update());
    let easel = use_mut_ref(|| Easel { zoom: 1.0, ..Easel::default() });
    let pointed = use_state_eq(|| None::<(Point, WebUrl)>);
    use_theme_and_size(repaint.clone());
    {
        let (canvas, easel, repaint) = (canvas.clone(), easel.clone(), repaint.clone());
        let (scene, painter) = (props.scene.clone(), props.painter);
        use_effect(move || {
            let is_moving = canvas
                .cast()
                .and_then(|canvas| paint(&canvas, &mut easel.borrow_mut(), &scene, painter, lang));
            if is_moving == Some(true) {
                ask_for_frame(easel, repaint);
            }
        });
    }
    let zoom = {
        let (easel, repaint) = (easel.clone(), repaint.clone());
        Callback::from(move |factor: f64| {
            {
                let mut easel = easel.borrow_mut();
                easel.zoom = (easel.zoom * factor).clamp(1.0, MAX_ZOOM);
                easel.pan = if easel.zoom == 1.0 { (0.0, 0.0) } else { easel.pan };
            }
            repaint.force_update();
        })
    };
    let on_pointer = {
        let (easel, pointed, on_select) = (easel.clone(), pointed.setter(), props.scene.on_select.clone());
        Callback::from(move |event: PointerEvent| {
            let at = (f64::from(event.offset_x()), f64::from(event.offset_y()));
            let gesture = easel.borrow_mut().follow(&event.type_(), at);
            match gesture {
                Gesture::Point(url) => pointed.set(url.map(|url| (at, url))),
                Gesture::Click(url) => on_select.emit(url),
                Gesture::Drag => repaint.force_update(),
            }
        })
    };
    let button = |picture, label: &'static str, factor: f64| {
        html! { <button class="small" aria-label={label} title={label} onclick={zoom.reform(move |_| factor)}>{ icon(picture) }</button> }
    };
    let results = props.scene.session.results.borrow();
    html! {
        <>
            <div class="toolbar">
                <ul class="legend">
                    { for props.legend.iter().map(|&(tone, name)| html! { <li class={tone}>{ name }</li> }) }
                </ul>
                <span class="muted">{ &props.remark }</span>
                { button(Icon::Plus, lang.pick("Zoom in", "放大"), 2.0) }
                { button(Icon::Minus, lang.pick("Zoom out", "缩小"), 0.5) }
                { button(Icon::Fit, lang.pick("Show all", "显示全部"), 0.0) }
            </div>
            <div class={classes!("picture", (easel.borrow().zoom > 1.0).then_some("is-zoomed"))} style={format!("height:{}", props.height)}>
                <canvas ref={canvas} role="img" aria-label={&props.label} onpointerdown={&on_pointer}
                    onpointermove={&on_pointer} onpointerup={&on_pointer} onpointerleave={&on_pointer} />
                if let Some(((x, y), url)) = &*pointed {
                    <div class="tip" style={format!("--x:{}px;top:{}px", *x as i32, *y as i32)}>
                        { results.record(url).and_then(|record| record.title.as_deref()).unwrap_or_default() }
                        <div class="mono">{ words::readable(results.short(url.as_str())).as_ref() }</div>
                    </div>
                }
            </div>
        </>
    }
}

enum Gesture {
    Point(Option<WebUrl>),
    Click(Option<WebUrl>),
    Drag,
}

impl Easel {
    fn follow(&mut self, kind: &str, at: Point) -> Gesture {
        match (kind, self.grip.take()) {
            ("pointerdown", _) => {
                self.grip = Some((at, self.pan));
                Gesture::Point(None)
            }
            ("pointermove", None) => Gesture::Point(self.target_at(at)),
            ("pointermove", Some((from, pan))) => {
                self.grip = Some((from, pan));
                if self.zoom > 1.0 {
                    self.pan = (pan.0 + (at.0 - from.0) / self.zoom, pan.1 + (at.1 - from.1) / self.zoom);
                }
                Gesture::Drag
            }
            ("pointerup", Some((from, _))) if (at.0 - from.0).hypot(at.1 - from.1) < REACH => {
                Gesture::Click(self.target_at(at))
            }
            _ => Gesture::Point(None),
        }
    }

    fn target_at(&self, (x, y): Point) -> Option<WebUrl> {
        let gap = |low: f64, at: f64, high: f64| (low - at).max(at - high).max(0.0);
        let near = self
            .targets
            .iter()
            .map(|(from, to, url)| (gap(from.0, x, to.0).hypot(gap(from.1, y, to.1)), url));
        near.filter(|(gap, _)| *gap <= REACH).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, url)| url.clone())
    }
}

/// Repaints when the theme or the window's size changes.
#[hook]
fn use_theme_and_size(repaint: UseForceUpdateHandle) {
    let _ = use_theme();
    use_effect_with((), move |()| {
        let listener = gloo_events::EventListener::new(&window(), "resize", move |_| repaint.force_update());
        move || drop(listener)
    });
}

fn ask_for_frame(easel: Rc<RefCell<Easel>>, repaint: UseForceUpdateHandle) {
    if !std::mem::replace(&mut easel.borrow_mut().is_frame_due, true) {
        let frame = Closure::once_into_js(move || {
            easel.borrow_mut().is_frame_due = false;
            repaint.force_update();
        });
        window().request_animation_frame(frame.unchecked_ref()).ok();
    }
}

fn paint(
    canvas: &HtmlCanvasElement,
    easel: &mut Easel,
    scene: &Scene,
    painter: Painter,
    lang: Lang,
) -> Option<bool> {
    let (size, ratio) = (
        (f64::from(canvas.client_width()), f64::from(canvas.client_height())),
        window().device_pixel_ratio(),
    );
    // Setting the size clears the canvas too.
    canvas.set_width((size.0 * ratio) as u32);
    canvas.set_height((size.1 * ratio) as u32);
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    let style = window().get_computed_style(canvas).ok()??;
    context.scale(ratio, ratio).ok()?;
    context.set_font(&format!("12px {}", style.get_property_value("font-family").ok()?));
    easel.targets.clear();
    let mut brush = Brush { context, size, easel, selected: scene.selected.as_ref(), style };
    Some(painter.0(&mut brush, &scene.session.results.borrow(), lang))
}
