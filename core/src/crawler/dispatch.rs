//! The checks between a task's turn and its request.

use super::{Action, Crawler, Flight};
use crate::commit::Change;
use crate::config::show_duration;
use crate::event::EventKind;
use crate::exchange::Fetch;
use crate::frontier::HostId;
use crate::record::{Fault, Reason};
use crate::scope::{PassedOver, is_spelt_private};
use crate::task::{LAST_LEVEL, Purpose, Role, Task};
use crate::time::Time;

/// Tasks that end without a request are handed over in batches of this many, so that memory stays bounded.
const MAX_COMMITS_WAITING: usize = 256;

/// Why a task is not sent now.
pub(super) enum Stop {
    End(Fault),
    OverBudget(PassedOver),
    AwaitRobots,
    AwaitLanding,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::End(fault)
    }
}

impl Crawler {
    /// What to do next.
    pub fn poll_action(&mut self, now: Time) -> Action {
        self.advance(now);
        if self.is_seeding {
            self.begin();
        }
        loop {
            if let Some(error) = self.frontier.take_error() {
                self.failure = Some(format!("the queue's overflow file failed: {error}"));
            }
            let is_spent = self.budget.is_spent() && self.budget.open == 0 && self.flights.is_empty();
            if self.failure.is_some() || is_spent {
                return self.wind_up();
            }
            if self.commits.len() >= MAX_COMMITS_WAITING {
                return Action::Wait(Some(self.now));
            }
            if self.flights.len() >= self.plan.config.concurrency as usize {
                return Action::Wait(None);
            }
            if let Some((host, task)) = self.frontier.pop(self.session.is_logging_in(), self.now) {
                let fetch = self.dispatch(host, task);
                self.frontier.change(host, self.now, |_| ());
                match fetch {
                    Some(fetch) => return Action::Fetch(fetch),
                    None => continue,
                }
            }
            if !self.frontier.is_drained() {
                return Action::Wait(self.frontier.next_wake());
            }
            // A spider may still add requests to the commits that it has not seen.
            if !self.commits.is_empty() {
                return Action::Wait(Some(self.now));
            }
            match self.frontier.open_next_level() {
                Some(LAST_LEVEL) => {}
                Some(depth) => {
                    self.landings.forget_deeper();
                    self.tell(|| EventKind::LevelOpened { depth });
                }
                None => return self.wind_up(),
            }
        }
    }

    fn begin(&mut self) {
        self.is_seeding = false;
        if !self.setup.resuming {
            self.journal(|| Change::Seeded);
        }
        (0..self.ranges.len()).for_each(|range| self.extend_range(range));
        if self.setup.shared || self.stats.pending > 0 || !self.frontier.is_drained() {
            self.log_in();
        }
    }

    fn wind_up(&mut self) -> Action {
        if self.failure.is_none() && !self.setup.shared {
            let why = if self.budget.is_spent() { PassedOver::MaxPages } else { PassedOver::MaxPagesPerHost };
            let left = std::mem::take(&mut self.stats.pending);
            self.stats.add_passed_over(why, left);
            self.release_waiting_rows(why);
        }
        self.seal();
        if self.commits.is_empty() { Action::Done } else { Action::Wait(Some(self.now)) }
    }

    fn dispatch(&mut self, host: HostId, mut task: Task) -> Option<Fetch> {
        if !self.withdrawn.is_empty() && self.is_withdrawn(&task) {
            return None;
        }
        if let Role::RestOfRange { range, index } = task.role {
            self.expand_range(&task, range, index);
            return None;
        }
        if self.is_superseded(&task) {
            self.stats.pending -= 1;
            self.journal_end(&task, &Ok(()));
            return None;
        }
        match self.clear(host, &mut task) {
            Ok(()) if task.role == Role::SitemapsOfSite => self.expand_site(host, task),
            Ok(()) => match self.approach(&task).and_then(|landing| Ok((landing, self.prepare(&task)?))) {
                Ok((landing, fetch)) => {
                    let session = self.session.generation();
                    self.start(Flight { task, host, started: self.now, landing, session }, &fetch);
                    return Some(fetch);
                }
                Err(stop) => self.stop(host, task, stop),
            },
            Err(stop) => self.stop(host, task, stop),
        }
        None
    }

    /// Passes a task by the budgets, the session, the private-address guard, parking and robots.txt.
    fn clear(&mut self, host: HostId, task: &mut Task) -> Result<(), Stop> {
        if let Some(why) = self.budget.bars(task) {
            return Err(Stop::OverBudget(why));
        }
        super::restore::check_determinate(task)?;
        self.session.check_not_lost()?;
        self.check_sitemap_limit(task)?;
        let name = task.current_url().host();
        if !self.may_be_private(name) && is_spelt_private(name) {
            return Err(Fault::private_address(name).into());
        }
        if let Some(wait) = self.frontier.host(host).pace.parked(self.now) {
            let message =
                format!("{name} asks for a wait of {}, which is above --max-wait", show_duration(wait));
            return Err(Fault::new(Reason::HostParked, message).into());
        }
        self.check_robots(host, task)
    }

    fn may_be_private(&self, host: &str) -> bool {
        self.bounds.may_be_private(host) || self.session.is_login_host(host)
    }

    fn stop(&mut self, host: HostId, task: Task, stop: Stop) {
        match stop {
            Stop::End(fault) => self.end(task, Err(fault), None),
            Stop::AwaitRobots => self.await_robots(host, task),
            Stop::AwaitLanding => self.await_landing(task),
            // It stays pending in stored state, for a run with a larger budget.
            Stop::OverBudget(why) if task.role.is_counted() => {
                self.stats.pending -= 1;
                self.stats.add_passed_over(why, 1);
                self.tell(|| EventKind::LinkPassedOver { url: task.url, parent: task.parent, why });
            }
            Stop::OverBudget(_) => {}
        }
    }

    /// Builds the request, and runs it by the handlers.
    fn prepare(&mut self, task: &Task) -> Result<Fetch, Stop> {
        let (config, settings, url) = (&self.plan.config, task.settings(), task.current_url());
        let turn = (self.stats.requests as usize).checked_rem(self.plan.proxies.len());
        let mut fetch = Fetch {
            method: task.method(),
            headers: self.headers_for(task),
            body: if task.is_turned_into_get() { Vec::new() } else { settings.body.clone() }.into(),
            timeout: settings.timeout.unwrap_or(config.timeout),
            proxy: settings
                .proxy
                .as_deref()
                .map(Into::into)
                .or_else(|| Some(self.plan.proxies[turn?].clone())),
            bind: settings.bind.or(config.bind),
            task: task.id,
            url: url.clone(),
            role: task.role,
            may_be_private: self.may_be_private(url.host()),
            commit_first: self.setup.journal && task.role.is_counted() && !task.may_repeat(),
            settings: task.settings.clone(),
            plan: self.plan.clone(),
        };
        for handler in &self.setup.handlers {
            handler.on_request(&mut fetch).map_err(|refusal| Fault::new(Reason::Refused, refusal.0))?;
        }
        Ok(fetch)
    }

    fn start(&mut self, mut flight: Flight, fetch: &Fetch) {
        let task = &mut flight.task;
        self.charge(task);
        let progress = task.progress();
        progress.attempts = progress.failures + 1;
        if fetch.commit_first {
            self.journal(|| Change::Sending(task.id));
        }
        self.tell(|| EventKind::Started {
            task: task.id,
            url: shown_url(task),
            purpose: task.role.purpose(),
            method: fetch.method.to_string(),
            attempt: task.attempts(),
            flags: task.settings().flags.clone(),
        });
        self.landings.depart(flight.landing);
        let host = self.frontier.host(flight.host);
        host.in_flight += 1;
        host.pace.start(self.now);
        self.stats.requests += 1;
        self.flights.insert(flight.task.id, flight);
    }

    /// Counts a task against the budgets, unless it has been tried before.
    pub(super) fn charge(&mut self, task: &Task) {
        if task.role.is_counted() && task.attempts() == 0 {
            self.budget.charge(task, self.budget.is_limited().then(|| self.own_key(task)));
            if self.budget.is_just_spent() {
                // Reading millions of tasks back only to drop them would hold up the last retries.
                self.frontier.forget_spilled(self.now);
            }
        }
    }
}

/// A task's current URL, fit for events: the query of a login step may hold the password.
pub(super) fn shown_url(task: &Task) -> crate::WebUrl {
    shown(task, task.current_url())
}

pub(super) fn shown(task: &Task, url: &crate::WebUrl) -> crate::WebUrl {
    match task.role.purpose() {
        Purpose::Login => crate::WebUrl::from_normal(&format!("{}{}", url.origin(), url.path())),
        _ => url.clone(),
    }
}
