//! A picture of each lesson's inner state at one step.

mod dedup;
mod discovery;
mod frontier;
mod handlers;
mod links;
mod politeness;
mod retry;
mod robots;
mod streaming;

use dragline_core::Time;
use dragline_core::lessons::{Language, Phrase, Playthrough, Scene};
use yew::Html;

use super::canvas::{Canvas, Ink};

/// The gap between pictures, as in `learn.css`.
const GAP: f64 = 28.0;
/// A step that is later than all.
const END: usize = usize::MAX;

/// What to draw, and how much room there is.
struct Frame {
    step: usize,
    now: Time,
    is_last: bool,
    /// The ink of this step's news.
    ink: Ink,
    width: f64,
    language: Language,
}

impl Frame {
    fn say(&self, english: &'static str, chinese: &'static str) -> &'static str {
        Phrase(english, chinese).of(self.language)
    }

    fn is_wide(&self) -> bool {
        self.width >= 640.0
    }

    /// Two canvases side by side, of which the first has this share, or else one above the other.
    fn split(&self, share: f64) -> (Canvas, Canvas) {
        let first = ((self.width - GAP) * share).floor();
        let (first, second) =
            if self.is_wide() { (first, self.width - GAP - first - 1.0) } else { (self.width, self.width) };
        (Canvas::new(first), Canvas::new(second))
    }
}

/// A time axis. It grows with the run, so that it does not give away the end.
struct Clock {
    left: f64,
    right: f64,
    seconds: u64,
}

impl Clock {
    fn new(frame: &Frame, left: f64) -> Self {
        let mut spans = (0..).flat_map(|doubling| [8 << doubling, 12 << doubling]);
        let seconds = spans.find(|seconds| seconds * 1_000_000 >= frame.now.0).unwrap_or_default();
        Self { left, right: frame.width - 12.0, seconds }
    }

    fn x(&self, time: Time) -> f64 {
        self.left + (self.right - self.left) * (time.0 as f64 / 1e6 / self.seconds as f64).min(1.0)
    }

    /// Grid lines between two heights, their labels below, and a line for the present.
    fn draw(&self, canvas: &mut Canvas, frame: &Frame, top: f64, bottom: f64) {
        for seconds in (0..=4).map(|quarter| self.seconds * quarter / 4) {
            let x = self.x(Time(seconds * 1_000_000));
            canvas.line("grid", Ink::Faint, &[(x, top), (x, bottom)]);
            canvas.text("small middle", Ink::Muted, (x, bottom + 10.0), &format!("{seconds} s"));
        }
        canvas.mover(END, (self.x(frame.now), 0.0), &|line| {
            line.line("wire", Ink::Text, &[(0.0, top), (0.0, bottom)])
        });
    }
}

/// The pictures of a run at this step.
pub fn draw(run: &Playthrough, step: usize, width: f64, language: Language) -> Vec<Html> {
    let (now, ink) = (run.steps[step].at, run.steps[step].tone.into());
    let frame = Frame { step, now, ink, is_last: step + 1 == run.steps.len(), width, language };
    match &run.scene {
        Scene::Frontier(scene) => frontier::draw(scene, &frame),
        Scene::Links(scene) => links::draw(scene, &frame),
        Scene::Dedup(scene) => dedup::draw(scene, &frame),
        Scene::Robots(scene) => robots::draw(scene, &frame),
        Scene::Retry(scene) => retry::draw(scene, &frame),
        Scene::Politeness(scene) => politeness::draw(scene, &frame),
        Scene::Handlers(scene) => handlers::draw(scene, &frame),
        Scene::Discovery(scene) => discovery::draw(scene, &frame, run.steps[step].counts[2] as usize),
        Scene::Streaming(scene) => streaming::draw(scene, &frame),
    }
}

/// A run's first picture, some way in.
pub fn thumbnail(run: &Playthrough, language: Language) -> Html {
    draw(run, run.steps.len() * 2 / 3, 400.0, language).swap_remove(0)
}
