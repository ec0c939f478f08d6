//! One lesson's page: its settings, its run, and the step that is shown.

mod view;

use dragline_core::lessons::{Language, Lesson, Playthrough, Settings, Tone};
use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use web_sys::Element;
use yew::prelude::*;

use crate::shell::browser::{matches_media, window};
use crate::shell::route;

/// At the usual speed a run takes about this long, whatever its number of steps.
const RUN_MILLIS: f64 = 36_000.0;
/// The least width that the pictures can be laid out in.
const NARROWEST: f64 = 260.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub lesson: &'static Lesson,
    pub language: Language,
    /// The address, whose query holds the settings to begin with.
    pub path: AttrValue,
}

#[derive(Clone)]
pub enum Message {
    PlayOrPause,
    Tick,
    GoTo(usize),
    Speed(f64),
    Set(&'static str, String),
    Try(&'static [(&'static str, &'static str)]),
    Restore,
    Guess(usize),
    Measure,
}

pub struct Player {
    settings: Settings,
    /// The run of the last settings that could be run.
    run: Playthrough,
    /// What the reader typed, while it is past its control's limits.
    draft: Option<(&'static str, String)>,
    error: Option<String>,
    step: usize,
    speed: f64,
    /// There is one while the run plays.
    timer: Option<Timeout>,
    guess: Option<usize>,
    /// The quiz's answer, once its run has been seen to the end.
    answer: Option<usize>,
    stage: NodeRef,
    picture: NodeRef,
    /// The room for the pictures, once it has been measured.
    width: Option<f64>,
    _resize: EventListener,
}

impl Component for Player {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let Props { lesson, language, ref path } = *context.props();
        let (settings, measure) =
            (Settings::new(lesson, language), context.link().callback(|()| Message::Measure));
        let mut player = Self {
            run: settings.play().expect("a lesson runs with its defaults"),
            settings,
            draft: None,
            error: None,
            step: 0,
            speed: 1.0,
            timer: None,
            guess: None,
            answer: None,
            stage: NodeRef::default(),
            picture: NodeRef::default(),
            width: None,
            _resize: EventListener::new(&window(), "resize", move |_| measure.emit(())),
        };
        let (mut step, mut refusal) = (0, None);
        for (key, value) in route::query(path) {
            match &*key {
                "step" => step = value.parse().unwrap_or_default(),
                _ => refusal = player.settings.set(&key, &value).err().or(refusal),
            }
        }
        player.rerun();
        player.error = refusal.map(|refusal| refusal.0).or(player.error.take());
        player.go_to(step);
        player
    }

    fn changed(&mut self, context: &Context<Self>, _: &Props) -> bool {
        self.settings.language = context.props().language;
        self.rerun();
        true
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let was_playing = self.timer.is_some();
        let plays_on = match message {
            Message::Measure => {
                let width =
                    self.picture.cast::<Element>().map(|it| f64::from(it.client_width()).max(NARROWEST));
                return std::mem::replace(&mut self.width, width) != width;
            }
            Message::PlayOrPause => {
                if self.is_at_end() {
                    self.go_to(0);
                }
                !was_playing
            }
            Message::Tick => {
                self.go_to(self.step + 1);
                true
            }
            Message::GoTo(step) => {
                self.go_to(step);
                false
            }
            Message::Speed(speed) => {
                self.speed = speed;
                was_playing
            }
            Message::Set(key, value) => {
                self.set(key, value);
                false
            }
            Message::Restore => {
                self.load(&[]);
                false
            }
            Message::Try(values) => self.show(values),
            Message::Guess(option) => {
                (self.guess, self.answer) = (Some(option), None);
                self.show(self.settings.lesson().quiz.values)
            }
        };
        let link = context.link().clone();
        let tick = || Timeout::new(self.pause_millis(), move || link.send_message(Message::Tick));
        self.timer = (plays_on && !self.is_at_end()).then(tick);
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        self.page(context.link())
    }

    fn rendered(&mut self, context: &Context<Self>, _: bool) {
        context.link().send_message(Message::Measure);
    }
}

impl Player {
    fn is_at_end(&self) -> bool {
        self.step + 1 == self.run.steps.len()
    }

    fn is_quiz_run(&self) -> bool {
        self.guess.is_some() && self.settings == self.settings.preset(self.settings.lesson().quiz.values)
    }

    fn go_to(&mut self, step: usize) {
        self.step = step.min(self.run.steps.len() - 1);
        if self.is_at_end() && self.is_quiz_run() {
            self.answer = Some(self.settings.lesson().quiz.answer(&self.run));
        }
    }

    fn rerun(&mut self) {
        self.error = self.settings.play().map(|run| self.run = run).err().map(|error| error.0);
        self.draft = None;
        self.step = self.step.min(self.run.steps.len() - 1);
    }

    /// Changes a control and shows the outcome at once, so that cause and effect are seen together.
    fn set(&mut self, key: &'static str, value: String) {
        match self.settings.set(key, &value) {
            Ok(()) => {
                self.rerun();
                self.go_to(usize::MAX);
                route::replace(&self.address(None));
            }
            Err(refusal) => (self.error, self.draft) = (Some(refusal.0), Some((key, value))),
        }
    }

    fn load(&mut self, values: &[(&str, &str)]) {
        self.settings = self.settings.preset(values);
        self.rerun();
        self.go_to(0);
        route::replace(&self.address(None));
    }

    /// Loads a preset and brings the stage into view. Tells whether it is to play.
    fn show(&mut self, values: &[(&str, &str)]) -> bool {
        self.load(values);
        let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
        let is_hidden =
            |stage: &Element| !(0.0..height * 0.4).contains(&stage.get_bounding_client_rect().top());
        if let Some(stage) = self.stage.cast::<Element>().filter(is_hidden) {
            stage.scroll_into_view();
        }
        if matches_media("(prefers-reduced-motion: reduce)") {
            self.go_to(usize::MAX);
        }
        !self.is_at_end()
    }

    /// How long the present step is shown. Bad news gets longer, since it is the point of the lesson.
    fn pause_millis(&self) -> u32 {
        let usual = (RUN_MILLIS / self.run.steps.len() as f64).clamp(400.0, 2400.0);
        let is_bad = self.run.steps[self.step].tone == Tone::Bad;
        ((if is_bad { usual.max(1200.0) } else { usual }) / self.speed) as u32
    }

    /// The fragment that brings these settings back, and this step if one is given.
    fn address(&self, step: Option<usize>) -> String {
        let changed = self.settings.values().filter(|(control, value)| control.default != *value);
        let mut pairs: Vec<_> =
            changed.map(|(control, value)| (control.key.to_owned(), value.to_owned())).collect();
        pairs.extend((self.settings.seed != 1).then(|| ("seed".to_owned(), self.settings.seed.to_string())));
        pairs.extend(step.filter(|&step| step > 0).map(|step| ("step".to_owned(), step.to_string())));
        route::with_query(&format!("#/learn/{}", self.settings.lesson().name), &pairs)
    }
}
