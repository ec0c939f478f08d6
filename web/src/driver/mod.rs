//! Runs the engine on a JavaScript host: in a page, a Web Worker or Node.js.
//!
//! Every decision is [`Crawler`]'s. This module brings it the time, and answers from `fetch` or from the simulator.

mod clock;
mod fetch;
mod limits;
pub mod stream;

use std::collections::HashMap;
use std::pin::pin;
use std::time::Duration;

use dragline_core::demo::DemoSite;
use dragline_core::feed::Job;
use dragline_core::sim::Simulation;
use dragline_core::{Action, ConfigError, Crawler, Reply, Setup, TaskId, Time, Verbosity, WallTime};
use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures_util::future::{AbortHandle, Either, abortable, select};
use futures_util::{FutureExt, StreamExt};
use serde::{Deserialize, Serialize};
use wasm_bindgen_futures::spawn_local;

pub use clock::{Breather, Clock, sleep};
pub use limits::{check_for_browser, works_in_browser};

/// How far the simulator runs between two looks at the real clock.
const SIMULATED_STEP: Duration = Duration::from_millis(40);

/// What the user may do to a running crawl.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Send no new requests, or go on.
    Pause(bool),
    /// Whether to crawl an origin whose robots.txt cannot be read.
    Robots(String, bool),
    /// End the crawl, and abort its requests.
    Stop,
}

enum Input {
    Command(Command),
    Reply(TaskId, Box<Reply>, Time),
}

/// Sends commands to a [`Driver`].
#[derive(Clone)]
pub struct Remote(UnboundedSender<Input>);

impl Remote {
    /// Does nothing once the crawl is over.
    pub fn send(&self, command: Command) {
        self.0.unbounded_send(Input::Command(command)).ok();
    }
}

enum Engine {
    Fetching(Box<Crawler>),
    Simulating(Box<Simulation<DemoSite>>),
}

/// A running crawl. Dropping it aborts its requests.
pub struct Driver {
    engine: Engine,
    clock: Clock,
    breather: Breather,
    remote: Remote,
    inbox: UnboundedReceiver<Input>,
    flights: HashMap<TaskId, AbortHandle>,
    is_paused: bool,
    /// When the engine wants to be asked again, if it has said so.
    wake: Option<Time>,
}

impl Driver {
    /// A crawl of the real web, as far as a browser allows.
    pub fn fetching(job: &Job, verbosity: Verbosity) -> Result<Self, ConfigError> {
        check_for_browser(job)?;
        let setup = Setup { seed: js_sys::Math::random().to_bits(), ..setup(job, verbosity) };
        Ok(Self::new(Engine::Fetching(Box::new(Crawler::new(&job.config, setup)?))))
    }

    /// A crawl of the demo site, at the pace of the real clock and with no network.
    pub fn simulating(job: &Job, verbosity: Verbosity) -> Result<Self, ConfigError> {
        job.check()?;
        let simulation = Simulation::new(&job.config, setup(job, verbosity), DemoSite::default())?;
        Ok(Self::new(Engine::Simulating(Box::new(simulation))))
    }

    fn new(engine: Engine) -> Self {
        let (sender, inbox) = unbounded();
        Self {
            engine,
            clock: Clock::start(),
            breather: Breather::default(),
            remote: Remote(sender),
            inbox,
            flights: HashMap::new(),
            is_paused: false,
            wake: Some(Time::ZERO),
        }
    }

    /// A way to command it while [`advance`](Self::advance) waits.
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// The engine, for its commits, events and counters.
    pub fn crawler(&mut self) -> &mut Crawler {
        match &mut self.engine {
            Engine::Fetching(crawler) => crawler,
            Engine::Simulating(simulation) => &mut simulation.crawler,
        }
    }

    /// The time since the crawl began.
    pub fn now(&self) -> Time {
        match &self.engine {
            Engine::Fetching(_) => self.clock.now(),
            Engine::Simulating(simulation) => simulation.now(),
        }
    }

    /// Waits for something to happen, for `patience` at most, and sends the requests that follow from it.
    ///
    /// Gives `false` once the crawl is over. Take the crawler's commits between calls, or it never is.
    pub async fn advance(&mut self, patience: Option<Duration>) -> bool {
        self.breather.breathe().await;
        let mut input = self.wait(patience).await;
        while let Some(next) = input {
            match next {
                Input::Command(Command::Stop) => return false,
                Input::Command(Command::Pause(is_paused)) => self.is_paused = is_paused,
                Input::Command(Command::Robots(origin, go_on)) => {
                    self.crawler().handle_robots_decision(&origin, go_on);
                }
                Input::Reply(task, reply, at) => {
                    self.flights.remove(&task);
                    self.crawler().handle_reply(task, *reply, at);
                }
            }
            input = self.inbox.next().now_or_never().flatten();
        }
        self.is_paused || self.dispatch()
    }

    async fn wait(&mut self, patience: Option<Duration>) -> Option<Input> {
        let until_wake = self.wake.filter(|_| !self.is_paused).map(|wake| wake - self.clock.now());
        let limit = until_wake.into_iter().chain(patience).min();
        let ready = self.inbox.next().now_or_never().flatten();
        if ready.is_some() || limit == Some(Duration::ZERO) {
            return ready;
        }
        let input = match limit {
            None => self.inbox.next().await,
            Some(limit) => match select(self.inbox.next(), pin!(sleep(limit))).await {
                Either::Left((input, _)) => input,
                Either::Right(_) => None,
            },
        };
        self.breather = Breather::default();
        input
    }

    fn dispatch(&mut self) -> bool {
        match &mut self.engine {
            Engine::Fetching(crawler) => loop {
                match crawler.poll_action(self.clock.now()) {
                    Action::Done => return false,
                    Action::Wait(wake) => {
                        self.wake = wake;
                        return true;
                    }
                    Action::Fetch(fetch) => {
                        let (task, clock, sender) = (fetch.task(), self.clock, self.remote.0.clone());
                        let (flight, handle) = abortable(async move {
                            let reply = Box::new(fetch::send(&fetch).await);
                            sender.unbounded_send(Input::Reply(task, reply, clock.now())).ok();
                        });
                        self.flights.insert(task, handle);
                        spawn_local(flight.map(drop));
                    }
                }
            },
            Engine::Simulating(simulation) => {
                // After a pause the virtual clock goes on from where it stood.
                let limit = self.clock.now().min(simulation.now() + 4 * SIMULATED_STEP);
                self.clock.set(limit);
                let mut steps = 0;
                while simulation.now() < limit && steps < 200 {
                    if !simulation.step(limit) {
                        return false;
                    }
                    steps += 1;
                }
                self.wake = Some(if simulation.now() < limit { limit } else { limit + SIMULATED_STEP });
                true
            }
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.flights.values().for_each(AbortHandle::abort);
    }
}

fn setup(job: &Job, verbosity: Verbosity) -> Setup {
    Setup {
        mode: job.mode,
        started: WallTime(js_sys::Date::now() as u64),
        verbosity,
        keep_responses: job.with_text,
        ..Setup::default()
    }
}
