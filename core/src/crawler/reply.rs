//! What an answer means for its host and its task: a retry, a redirect, or the end.

use std::time::Duration;

use http::{Method, StatusCode};

use super::dispatch::{shown, shown_url};
use super::landing::Landing;
use super::{Crawler, Flight};
use crate::address::WebUrl;
use crate::commit::Change;
use crate::event::{EventKind, Verbosity};
use crate::exchange::{Content, Extent, Reader, Reply, Response};
use crate::frontier::HostId;
use crate::handler::Verdict;
use crate::record::{Fault, Hop, Reason};
use crate::request::is_redirect;
use crate::retry::{RetryPolicy, fault_may_pass, retry_after, status_may_pass};
use crate::scope::are_twins;
use crate::task::{Purpose, Task, TaskId};
use crate::time::{Time, millis};

const MAX_HOPS: usize = 10;
/// A final URL is repeated as the parent of each of its links. Servers commonly refuse longer ones anyway.
const MAX_TARGET_BYTES: usize = 8 << 10;

enum Step {
    Succeed,
    Redirect(WebUrl),
    /// Try again if the policy allows it, else fail.
    Retry(Fault),
    Fail(Fault),
}

impl Crawler {
    /// Takes the reply to a fetch. `now` is when it was complete.
    pub fn handle_reply(&mut self, id: TaskId, reply: Reply, now: Time) {
        self.advance(now);
        let Some(Flight { mut task, host, started, mut landing, session }) = self.flights.remove(&id) else {
            return;
        };
        self.release_landing(landing);
        self.note_answer(&mut task, host, started, now, &reply);
        if let Some(response) = reply.response() {
            task.progress().bounced = self.store_cookies(&task, response);
            if reply.was_redirected {
                match self.arrive(&mut task, response) {
                    Ok(true) => landing = self.landing(&task),
                    Ok(false) => return self.frontier.push(task, self.now),
                    Err(fault) => return self.end(task, Err(fault), None),
                }
            }
        }
        let step = self.interpret(&task, &reply);
        let redirect = if let Step::Redirect(to) = &step { Some(to) } else { None };
        if self.has_met_ended_session(&task, &reply, redirect) {
            return self.renew_session(task, session, reply);
        }
        match step {
            Step::Succeed => self.succeed(task, landing, reply),
            Step::Fail(fault) => self.end(task, Err(fault), Some(reply)),
            Step::Retry(fault) => self.retry(task, fault, reply),
            Step::Redirect(to) => {
                match self.hop(&mut task, reply.response().map(|response| response.status), to) {
                    Ok(()) => self.go_on(task),
                    Err(fault) => self.end(task, Err(fault), Some(reply)),
                }
            }
        }
    }

    fn succeed(&mut self, task: Task, landing: Option<Landing>, mut reply: Reply) {
        // Where a handler has accepted an error status, its page has not been read yet.
        if let (Content::Nothing, Some(response), Extent::Whole) =
            (&reply.content, &reply.response, reply.extent)
        {
            let reader = Reader { plan: &self.plan, role: task.role, settings: task.settings() };
            reply.content = Content::of(reader, response);
        }
        let result = self.land(&task, landing);
        self.end(task, result, Some(reply));
    }

    /// Ends a task, in whatever way its purpose calls for.
    pub(super) fn end(&mut self, task: Task, result: Result<(), Fault>, reply: Option<Reply>) {
        self.draft.task = Some(task.id);
        match task.role.purpose() {
            Purpose::Robots => self.end_robots(task, result, reply),
            Purpose::Sitemap => self.end_sitemap(task, result, reply),
            Purpose::Login => self.end_login_step(task, result, reply),
            Purpose::Page | Purpose::Detail | Purpose::Probe => self.end_page(task, result, reply),
        }
        self.seal();
    }

    /// Frees the host's slot, and adapts its pace.
    fn note_answer(&mut self, task: &mut Task, id: HostId, started: Time, now: Time, reply: &Reply) {
        let (elapsed, response) = (now - started, reply.response());
        let (status, bytes) = (response.map(|it| it.status), response.map_or(0, |it| it.body.len() as u64));
        task.progress().elapsed_ms = millis(elapsed);
        self.stats.bytes += bytes;
        let fault = reply.fault().map(|fault| fault.reason).filter(|&reason| reason != Reason::ContentType);
        let elapsed_ms = millis(elapsed);
        self.tell(|| EventKind::Answered {
            task: task.id,
            url: shown_url(task),
            status,
            fault,
            bytes,
            elapsed_ms,
        });

        let first_step = (self.plan.config.backoff / 4).max(Duration::from_millis(1));
        let (is_replay, is_noisy) = (self.plan.config.offline, self.setup.is_noisy);
        let now = self.now;
        let change = self.frontier.change(id, now, |host| {
            host.in_flight -= 1;
            if host.pace.started_at(started) {
                host.pace.answered(elapsed, status.is_some() && task.role.is_counted(), is_noisy);
            }
            let name = || host.name.to_string();
            match status {
                Some(429 | 503) if !is_replay && host.pace.slow_down(started, now, first_step) => {
                    Some(EventKind::HostSlowed { host: name(), delay_ms: millis(host.pace.gap()) })
                }
                Some(status) if host.pace.is_slowed() && !status_may_pass(status) => {
                    host.pace.recover(first_step);
                    (!host.pace.is_slowed()).then(|| EventKind::HostRecovered { host: name() })
                }
                _ => None,
            }
        });
        if let Some(change) = change {
            self.tell(|| change);
        }
        let may_ask = |response: &&Response| status_may_pass(response.status) || is_redirect(response.status);
        let asked = response.filter(may_ask).and_then(|response| retry_after(&response.headers, self.wall()));
        if let Some(wait) = asked.filter(|wait| !wait.is_zero() && !is_replay) {
            let (host, until) = (task.current_url().host(), self.wall() + wait);
            self.journal(|| Change::Held { host: host.to_owned(), until });
            self.hold_host(host, wait);
        }
    }

    /// Leaves a host alone for a while, or parks it if that is too long.
    pub(super) fn hold_host(&mut self, name: &str, wait: Duration) {
        let id = self.frontier.host_id(name);
        if wait > self.plan.config.max_wait {
            self.park(id, self.now + wait, wait);
        } else {
            let until = self.now + wait;
            self.frontier.change(id, self.now, |host| host.pace.hold(until));
            self.tell(|| EventKind::HostHeld { host: name.to_owned(), wait_ms: millis(wait) });
        }
    }

    pub(super) fn park(&mut self, id: HostId, until: Time, asked: Duration) {
        let now = self.now;
        let newly_parked = self.frontier.change(id, now, |host| {
            let is_new = host.pace.parked(now).is_none();
            host.pace.park(until, asked);
            is_new.then(|| host.name.to_string())
        });
        if let Some(host) = newly_parked {
            self.emit(Verbosity::Warnings, || EventKind::HostParked { host, wait_ms: millis(asked) });
        }
    }

    fn interpret(&self, task: &Task, reply: &Reply) -> Step {
        let response = match (reply.fault(), reply.response()) {
            // A browser hides why it refused robots.txt, so the user is asked rather than kept waiting.
            (Some(fault), _)
                if fault.reason == Reason::CorsOrNetwork && task.role.purpose() == Purpose::Robots =>
            {
                return Step::Fail(fault.clone());
            }
            (Some(fault), _) if fault_may_pass(fault.reason) && !fault.is_lasting => {
                return Step::Retry(fault.clone());
            }
            (Some(fault), _) => return Step::Fail(fault.clone()),
            (None, response) => response.expect("a reply has a fault or a response"),
        };
        let handlers = if task.role.purpose() == Purpose::Robots { &[][..] } else { &self.setup.handlers };
        match handlers
            .iter()
            .map(|handler| handler.on_response(response))
            .find(|verdict| *verdict != Verdict::Pass)
        {
            Some(Verdict::Accept) => return Step::Succeed,
            Some(Verdict::Retry(message)) => return Step::Retry(Fault::new(Reason::HttpStatus, message)),
            Some(Verdict::Refuse(refusal)) => return Step::Fail(Fault::new(Reason::Refused, refusal.0)),
            Some(Verdict::Pass) | None => {}
        }
        let status = response.status;
        if task.settings().accepts_status(status) {
            return Step::Succeed;
        }
        let phrase = StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
        let answer =
            format!("the server answered {status} {}", phrase.unwrap_or_default()).trim_end().to_owned();
        match is_redirect(status).then(|| response.location()).flatten() {
            Some(Ok(to)) => {
                match handlers.iter().try_for_each(|handler| handler.on_redirect(response, &to)) {
                    Ok(()) => Step::Redirect(to),
                    Err(refusal) => Step::Fail(Fault::new(Reason::Refused, refusal.0)),
                }
            }
            Some(Err(crate::UrlError::Scheme(scheme))) => {
                Step::Fail(Fault::new(Reason::OutOfScope, format!("it redirects to a {scheme}: URL")))
            }
            Some(Err(cause)) => {
                Step::Fail(Fault::new(Reason::Protocol, format!("its redirect is no URL: {cause}")))
            }
            None if status_may_pass(status) => Step::Retry(Fault::new(Reason::HttpStatus, answer)),
            None => Step::Fail(Fault::new(Reason::HttpStatus, answer)),
        }
    }

    fn retry(&mut self, mut task: Task, fault: Fault, reply: Reply) {
        let (config, settings) = (&self.plan.config, task.settings());
        let policy = RetryPolicy {
            retries: if task.may_repeat() && !config.offline {
                settings.retries.unwrap_or(config.retries)
            } else {
                0
            },
            backoff: settings.backoff.unwrap_or(config.backoff),
            jitter: config.jitter,
        };
        let Some(wait) = policy.wait(task.progress().failures, self.chance.f64()) else {
            return self.end(task, Err(fault), Some(reply));
        };
        task.progress().failures += 1;
        let (id, failures) = (task.id, task.progress().failures);
        if !task.role.is_urgent() {
            self.journal(|| Change::Failed { task: id, failures });
        }
        self.stats.retries += 1;
        self.tell(|| EventKind::RetryPlanned {
            task: id,
            url: shown_url(&task),
            wait_ms: millis(wait),
            cause: fault.message,
        });
        self.frontier.push_at(task, self.now + wait);
    }

    /// Moves a task on to a redirect's target, if it may go there.
    fn hop(&mut self, task: &mut Task, status: Option<u16>, to: WebUrl) -> Result<(), Fault> {
        if task.hops().len() >= MAX_HOPS {
            return Err(Fault::new(
                Reason::TooManyRedirects,
                format!("it redirects more than {MAX_HOPS} times"),
            ));
        }
        if to.as_str().len() > MAX_TARGET_BYTES {
            return Err(Fault::new(
                Reason::TooLarge,
                format!("it redirects to a URL of more than {MAX_TARGET_BYTES} bytes"),
            ));
        }
        self.tell(|| EventKind::Redirected {
            task: task.id,
            url: shown_url(task),
            to: shown(task, &to),
            status,
        });
        let from = task.current_url();
        if task.parent.is_none()
            && !task.role.is_urgent()
            && are_twins(from.host(), to.host())
            && self.bounds.in_scope(from.as_str())
        {
            let twin = WebUrl::from_normal(&format!("{}{}", to.origin(), task.url.target()));
            self.bounds.adopt(&twin);
            self.journal(|| Change::Adopted(twin));
        }
        if task.hops().is_empty() && task.role.purpose() == Purpose::Page {
            self.landings.note_alias(self.own_key(task));
        }
        let method = task.method();
        let progress = task.progress();
        progress.as_get |= match status {
            Some(301 | 302) => method == Method::POST,
            Some(303) => method != Method::HEAD,
            _ => false,
        };
        progress.hops.push(Hop { status, url: to });
        self.check_hop(task)
    }

    fn check_hop(&self, task: &Task) -> Result<(), Fault> {
        let to = task.current_url();
        let is_bound = matches!(task.role.purpose(), Purpose::Page | Purpose::Detail)
            && !self.is_exempt_from_scope(task);
        let obstacle = match self.bounds.excluded_by(to.as_str()) {
            _ if !task.role.is_counted() => return Ok(()),
            // A seed is exempt from the filters, also when it bounces back to itself.
            Some(pattern) if *to != task.url => format!("matches --exclude `{pattern}`"),
            _ if is_bound && !self.bounds.in_scope(to.as_str()) => "is outside the --scope".to_owned(),
            _ if self.session.is_logout(to.as_str()) => "looks like a logout link".to_owned(),
            _ => return Ok(()),
        };
        Err(Fault::new(Reason::OutOfScope, format!("it redirects to {to}, which {obstacle}")))
    }

    /// A request that a spider sent outside the scope may follow its redirects there.
    fn is_exempt_from_scope(&self, task: &Task) -> bool {
        task.settings().dont_filter && !self.bounds.in_scope(task.url.as_str())
    }

    /// Checks afterwards a redirect that a browser has followed. `false` means that the page must be asked for again,
    /// once its robots.txt is known.
    fn arrive(&mut self, task: &mut Task, response: &Response) -> Result<bool, Fault> {
        self.hop(task, None, response.url.clone())?;
        let id = self.frontier.host_id(response.url.host());
        let verdict = self.check_robots(id, task);
        self.frontier.change(id, self.now, |_| ());
        match verdict {
            Ok(()) => Ok(true),
            Err(super::dispatch::Stop::End(fault)) => Err(fault),
            Err(_) => Ok(false),
        }
    }
}
