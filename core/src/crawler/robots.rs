//! Getting each origin's robots.txt, and holding tasks to it (RFC 9309).

use std::time::Duration;

use super::Crawler;
use super::dispatch::Stop;
use crate::address::WebUrl;
use crate::commit::Change;
use crate::event::{EventKind, Verbosity};
use crate::exchange::{Content, Reply};
use crate::frontier::{Access, HostId};
use crate::record::{Fault, Outcome, Reason};
use crate::robots::{Robots, is_absent};
use crate::task::{Role, Task};
use crate::time::{Time, millis};

pub(super) const RULES_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// A long crawl asks again after this, since the trouble may have passed.
const FAILURE_LIFETIME: Duration = Duration::from_secs(600);

impl Crawler {
    /// Takes the user's answer to [`EventKind::RobotsUnreadable`]: crawl the origin as if it had no rules, or skip it.
    pub fn handle_robots_decision(&mut self, origin: &str, go_on: bool) {
        let Ok(url) = WebUrl::parse(origin) else { return };
        let message = "the browser could not read robots.txt (CORS or network)";
        let closed = Access::Closed(Fault::new(Reason::RobotsUnreachable, message), 0);
        self.settle_origin(
            &url,
            if go_on { Access::Rules(Robots::default()) } else { closed },
            RULES_LIFETIME,
        );
    }

    pub(super) fn check_robots(&mut self, host: HostId, task: &mut Task) -> Result<(), Stop> {
        let needs_file = task.role == Role::SitemapsOfSite;
        // The login is the user's own act, and sites commonly bar crawlers from its page.
        if !needs_file
            && (task.role.is_urgent() || self.plan.config.ignore_robots || task.settings().ignore_robots)
        {
            return Ok(());
        }
        let url = task.current_url();
        let origin = self.frontier.host(host).origin(url.origin());
        let verdict = match &origin.access {
            _ if origin.expires <= self.now => return Err(Stop::AwaitRobots),
            Access::Unknown => return Err(Stop::AwaitRobots),
            Access::Rules(_) if needs_file => return Ok(()),
            Access::Rules(robots) => robots.check(url.target()),
            Access::Closed(..) if needs_file && self.plan.config.ignore_robots => return Ok(()),
            Access::Closed(fault, attempts) => {
                let (fault, attempts) = (fault.clone(), *attempts);
                // The tries of robots.txt stand for those of a page whose host cannot be reached.
                if fault.reason.outcome() == Outcome::Failed && task.attempts() == 0 {
                    self.charge(task);
                    task.progress().attempts = attempts.max(1);
                }
                return Err(fault.into());
            }
        };
        let allowed = verdict.allowed;
        let is_wanted = !allowed || self.setup.verbosity >= Verbosity::Decisions;
        let Some(rule) = verdict.rule.filter(|_| is_wanted).cloned() else { return Ok(()) };
        self.tell(|| EventKind::RobotsRuled {
            url: url.clone(),
            allowed,
            pattern: rule.pattern.clone(),
            line: rule.line,
        });
        if allowed {
            Ok(())
        } else {
            Err(Fault::new(Reason::Robots, format!("robots.txt says {rule}")).into())
        }
    }

    pub(super) fn await_robots(&mut self, host: HostId, task: Task) {
        let (name, route) = (task.current_url().origin().to_owned(), task.settings().route());
        let waiting = &mut self.frontier.host(host).origin(&name).waiting;
        waiting.push(task);
        if waiting.len() == 1 {
            let url = WebUrl::from_normal(&format!("{name}/robots.txt"));
            self.queue_errand(Task::new(url, Role::Robots).with_settings(route));
        }
    }

    pub(super) fn end_robots(&mut self, task: Task, result: Result<(), Fault>, reply: Option<Reply>) {
        let (response, content) =
            reply.map_or((None, Content::Nothing), |reply| (reply.response, reply.content));
        let status = response.as_ref().map(|response| response.status);
        let fault = result.err().filter(|fault| !is_absent(fault.reason, status));
        let origin = task.url.origin().to_owned();
        let Some(fault) = fault else {
            let (robots, body) = match (content, response) {
                (Content::Robots(robots), Some(response)) => (*robots, response.body),
                _ => Default::default(),
            };
            let (rules, crawl_delay_ms, at) =
                (robots.rules().len(), robots.crawl_delay().map(millis), self.wall());
            self.tell(|| EventKind::RobotsRead { origin, status, rules, crawl_delay_ms });
            self.journal(|| Change::Robots { url: task.url.clone(), body: body.to_vec(), at });
            return self.settle_origin(&task.url, Access::Rules(robots), RULES_LIFETIME);
        };
        if fault.reason == Reason::CorsOrNetwork {
            return self.emit(Verbosity::Warnings, || EventKind::RobotsUnreadable { origin });
        }
        self.tell(|| EventKind::RobotsUnreachable { origin, cause: fault.message.clone() });
        use Reason::{
            Connect, Dns, HostParked, NotCached, PrivateAddress, Proxy, Refused, SessionLost, Timeout, Tls,
        };
        let is_about_host = status.is_none()
            && task.hops().is_empty()
            && matches!(
                fault.reason,
                Dns | Connect
                    | Tls
                    | Proxy
                    | Timeout
                    | PrivateAddress
                    | HostParked
                    | Refused
                    | SessionLost
                    | NotCached
            );
        let fault = match is_about_host {
            true => fault,
            false => Fault::new(Reason::RobotsUnreachable, format!("robots.txt could not be read: {fault}")),
        };
        self.settle_origin(&task.url, Access::Closed(fault, task.attempts()), FAILURE_LIFETIME);
    }

    /// Sets what is known of an origin, and lets its tasks go on.
    pub(super) fn settle_origin(&mut self, url: &WebUrl, access: Access, lifetime: Duration) {
        let (id, config, now) = (self.frontier.host_id(url.host()), &self.plan.config, self.now);
        let asked = match &access {
            Access::Rules(robots) if !config.ignore_robots && !config.offline => robots.crawl_delay(),
            _ => None,
        };
        match asked {
            Some(delay) if delay > config.max_wait => self.park(id, Time::NEVER, delay),
            Some(delay) => self.frontier.host(id).pace.ask_crawl_delay(delay),
            None => {}
        }
        let waiting = self.frontier.change(id, now, |host| {
            // Counted from the host's next turn, or a long delay would be spent on nothing but robots.txt.
            let expires = host.pace.next_start().max(now) + lifetime;
            let origin = host.origin(url.origin());
            // Rules that have expired still beat knowing nothing.
            if !matches!((&origin.access, &access), (Access::Rules(_), Access::Closed(..))) {
                origin.access = access;
            }
            origin.expires = expires;
            std::mem::take(&mut origin.waiting)
        });
        waiting.into_iter().for_each(|task| self.frontier.push(task, now));
    }
}
