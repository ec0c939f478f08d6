//! One crawl or one opened file, from its first update to its last.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU32, Ordering};

use dragline_core::feed::{Job, Update};
use dragline_core::report::Site;
use gloo_timers::callback::Timeout;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::files;
use super::results::Results;
use super::results::broken::LinkCheck;
use crate::driver::{Breather, Command};
use crate::link::{Link, Place};

/// The views are drawn again at most this often, in milliseconds.
const REDRAW_MS: u32 = 200;

pub enum Source {
    Job(Place, Box<Job>),
    File(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Phase {
    Running,
    Paused,
    Finished,
    Stopped,
    BrokeOff(String),
}

pub struct Session {
    pub id: u32,
    pub source: Source,
    pub results: RefCell<Results>,
    /// Hears that there is something new to draw.
    pub on_change: RefCell<Callback<()>>,
    phase: RefCell<Phase>,
    link: RefCell<Option<Link>>,
    is_redraw_due: Cell<bool>,
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Session {
    /// Starts a job, which ends when the session is dropped.
    pub fn run(place: Place, job: Job) -> Rc<Self> {
        let session = Self::new(Source::Job(place, Box::new(job.clone())));
        let weak = Rc::downgrade(&session);
        session.link.replace(Some(Link::open(place, job, move |update| Self::take(&weak, update))));
        session
    }

    /// Reads the records that the command line wrote.
    pub fn open(file: web_sys::File) -> Rc<Self> {
        let session = Self::new(Source::File(file.name()));
        let weak = Rc::downgrade(&session);
        spawn_local(async move { files::import(&file, &mut |update| Self::take(&weak, update)).await });
        session
    }

    fn new(source: Source) -> Rc<Self> {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        Rc::new(Self {
            id: OPENED.fetch_add(1, Ordering::Relaxed),
            results: RefCell::new(Results::new(matches!(source, Source::File(_)))),
            source,
            on_change: RefCell::default(),
            phase: RefCell::new(Phase::Running),
            link: RefCell::default(),
            is_redraw_due: Cell::new(false),
        })
    }

    pub fn phase(&self) -> Phase {
        self.phase.borrow().clone()
    }

    pub fn job(&self) -> Option<(Place, &Job)> {
        if let Source::Job(place, job) = &self.source { Some((*place, job)) } else { None }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.phase(), Phase::Running | Phase::Paused)
    }

    pub fn pause(&self, is_paused: bool) {
        self.send(Command::Pause(is_paused));
        self.enter(if is_paused { Phase::Paused } else { Phase::Running });
    }

    pub fn stop(self: &Rc<Self>) {
        self.link.take();
        spawn_local(self.clone().end(Phase::Stopped));
    }

    /// Answers every open question about an unreadable robots.txt.
    pub fn decide_robots(&self, go_on: bool) {
        let origins = std::mem::take(&mut self.results.borrow_mut().unreadable_robots);
        origins.into_iter().for_each(|origin| self.send(Command::Robots(origin, go_on)));
        self.redraw();
    }

    fn send(&self, command: Command) {
        if let Some(link) = &*self.link.borrow() {
            link.send(command);
        }
    }

    /// Checks the links, if the records list them, before the session counts as over.
    async fn end(self: Rc<Self>, phase: Phase) {
        if self.results.borrow().has_links {
            let (mut site, mut breather) = (Site::default(), Breather::default());
            let count = self.results.borrow().records.len();
            for index in 0..count {
                // Only an edited file holds a record that contradicts itself, and it stays in the table.
                site.add_record(&self.results.borrow().records[index]).ok();
                breather.breathe().await;
            }
            self.results.borrow_mut().link_check = LinkCheck::of(site);
        }
        self.enter(phase);
    }

    fn enter(&self, phase: Phase) {
        if self.is_live() {
            self.phase.replace(phase);
            self.redraw();
        }
    }

    fn redraw(&self) {
        let on_change = self.on_change.borrow().clone();
        on_change.emit(());
    }

    fn take(weak: &Weak<Self>, update: Update) {
        let Some(session) = weak.upgrade() else { return };
        if let Update::End(failure) = update {
            return spawn_local(session.end(failure.map_or(Phase::Finished, Phase::BrokeOff)));
        }
        session.results.borrow_mut().take(update);
        if !session.is_redraw_due.replace(true) {
            let redraw = move || {
                session.is_redraw_due.set(false);
                session.redraw();
            };
            Timeout::new(REDRAW_MS, redraw).forget();
        }
    }
}
