//! How seeds and links become tasks, or are passed over.

use std::sync::Arc;

use super::Crawler;
use crate::address::WebUrl;
use crate::commit::{Change, Commit};
use crate::config::ConfigError;
use crate::dedup::{Fingerprint, salt};
use crate::event::{EventKind, Verbosity};
use crate::request::{Request, RequestError, Settings};
use crate::scope::PassedOver;
use crate::seeds::{Seed, Target, parse_seed_with};
use crate::task::{Role, Task, TaskId, or_default, share};

/// What the links of one page have in common.
#[derive(Clone)]
pub(super) struct Source {
    pub parent: WebUrl,
    pub depth: u32,
    pub role: Role,
    pub settings: Option<Arc<Settings>>,
    salt: u64,
    /// A reason that stops every one of them.
    pub barred: Option<PassedOver>,
}

impl Source {
    pub fn new(parent: WebUrl, depth: u32, settings: Option<Arc<Settings>>) -> Self {
        Self {
            parent,
            depth,
            role: Role::Page,
            salt: salt(or_default(&settings), false),
            settings,
            barred: None,
        }
    }

    pub fn key(&self, crawler: &Crawler, url: &str) -> Fingerprint {
        crawler.plan.keys.fingerprint(url, self.salt)
    }

    fn task(&self, url: WebUrl) -> Task {
        let (parent, settings) = (Some(self.parent.clone()), self.settings.clone());
        Task { parent, depth: self.depth, settings, ..Task::new(url, self.role) }
    }
}

/// What became of a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Queued,
    Known,
    PassedOver { why: PassedOver, is_new: bool },
}

impl Fate {
    /// Whether it is a page of this crawl's kind that no page has shown before.
    pub fn is_discovery(self) -> bool {
        use PassedOver::{Depth, Nofollow};
        matches!(self, Self::Queued | Self::PassedOver { why: Depth | Nofollow, is_new: true })
    }
}

impl Crawler {
    pub(super) fn add_configured_seeds(&mut self) -> Result<(), ConfigError> {
        let plan = self.plan.clone();
        for text in &plan.config.url {
            self.add_seed(parse_seed_with(plan.suffixes, text).map_err(ConfigError)?, Settings::default());
        }
        for text in &plan.config.sitemap {
            let seed =
                parse_seed_with(plan.suffixes, text).map_err(|cause| ConfigError::of("sitemap", cause))?;
            self.register(&seed);
            let Target::Url(url) = seed.target else {
                return Err(ConfigError::of("sitemap", "it cannot be a range"));
            };
            self.add_sitemap(url);
        }
        Ok(())
    }

    /// Adds a URL or an ID range as a seed. `settings` must be valid, as those of a parsed request are.
    pub fn add_seed(&mut self, seed: Seed, settings: Settings) {
        self.register(&seed);
        match seed.target {
            Target::Url(url) => drop(self.queue_seed(Task::new(url, Role::Page).with_settings(settings))),
            Target::Range(ids) => self.add_range(ids, share(settings)),
        }
    }

    /// Adds a request as a seed, and gives its task unless it is known already.
    pub fn add_request(&mut self, request: Request) -> Result<Option<TaskId>, RequestError> {
        let Request { url, settings } = at_home(request)?;
        self.register(&Seed { target: Target::Url(url.clone()), login: None });
        Ok(self.queue_seed(Task::new(url, Role::Page).with_settings(settings)))
    }

    /// Adds a request that a spider made of the page in `commit`, as part of that commit.
    ///
    /// It passes the rules for links unless it has `dont_filter`, and takes over the page's `meta` and cookie jar.
    pub fn add_follow_up(&mut self, commit: &mut Commit, request: Request) -> Result<(), RequestError> {
        let Request { url, mut settings } = at_home(request)?;
        let Some(record) = &commit.record else { return Ok(()) };
        let inherited = commit.settings().inherited();
        for (key, value) in inherited.meta {
            settings.meta.entry(key).or_insert(value);
        }
        settings.cookie_jar = settings.cookie_jar.or(inherited.cookie_jar);
        settings.proxy = settings.proxy.or(inherited.proxy);
        settings.bind = settings.bind.or(inherited.bind);
        let is_exempt = settings.dont_filter;
        let source = Source::new(record.final_url.clone(), record.depth + 1, share(settings));
        std::mem::swap(&mut self.draft.changes, &mut commit.changes);
        if is_exempt {
            self.queue(source.task(url), None);
        } else {
            self.offer(url.as_str(), &source);
        }
        std::mem::swap(&mut self.draft.changes, &mut commit.changes);
        Ok(())
    }

    fn register(&mut self, seed: &Seed) {
        let first = match &seed.target {
            Target::Url(url) => Some(url.clone()),
            Target::Range(ids) => ids.nth(0),
        };
        if let Some(url) = first {
            self.bounds.add_seed(&url);
            self.credentials.add_seed(&self.plan, &url, seed.login.as_ref());
        }
    }

    /// Whether seeds are only to set the scope, because stored state holds their tasks.
    pub(super) fn has_stored_seeds(&self) -> bool {
        self.setup.resuming && self.is_seeding
    }

    pub(super) fn queue_seed(&mut self, task: Task) -> Option<TaskId> {
        if self.has_stored_seeds() {
            return None;
        }
        let key = (!task.settings().dont_filter).then(|| self.own_key(&task));
        if key.is_some_and(|key| self.seen.contains(key)) {
            self.emit(Verbosity::Links, || EventKind::LinkKnown { url: task.url, parent: None });
            return None;
        }
        Some(self.queue(task, key))
    }

    /// The dedup key of a task's URL as requested.
    pub(super) fn own_key(&self, task: &Task) -> Fingerprint {
        self.plan.keys.fingerprint(
            task.url.as_str(),
            task.settings.as_ref().map_or(0, |settings| salt(settings, false)),
        )
    }

    /// Queues a link, unless it is known or a rule stops it.
    pub(super) fn offer(&mut self, url: &str, source: &Source) -> Fate {
        let key = source.key(self, url);
        if self.seen.contains(key) {
            let parent = || Some(source.parent.clone());
            self.emit(Verbosity::Links, || EventKind::LinkKnown {
                url: WebUrl::from_normal(url),
                parent: parent(),
            });
            return Fate::Known;
        }
        match self.judge(url, source) {
            Ok(()) => {
                let own_key = key_for(source.role, key);
                if own_key != key && self.seen.contains(own_key) {
                    return Fate::Known;
                }
                self.queue(source.task(WebUrl::from_normal(url)), Some(own_key));
                Fate::Queued
            }
            Err(why) => Fate::PassedOver { why, is_new: self.pass_over(key, url, &source.parent, why) },
        }
    }

    /// Whether a task that would read less of its URL has been overtaken by one that reads more.
    pub(super) fn is_superseded(&self, task: &Task) -> bool {
        let fuller: &[Role] = match task.role {
            Role::InnerProbe if task.attempts() == 0 => &[Role::Page, Role::Detail],
            Role::Detail if task.attempts() == 0 => &[Role::Page],
            _ => &[],
        };
        fuller.iter().any(|&role| self.seen.contains(key_for(role, self.own_key(task))))
    }

    fn judge(&self, url: &str, source: &Source) -> Result<(), PassedOver> {
        match (source.role, self.bounds.judge(url)) {
            // These were asked for by name, and lead no further.
            (Role::Detail | Role::Probe | Role::InnerProbe, Err(PassedOver::NotIncluded)) => {}
            (Role::Probe, Err(PassedOver::OutOfScope)) if self.bounds.excluded_by(url).is_none() => {}
            (_, verdict) => verdict?,
        }
        if let Some(why) = source.barred {
            Err(why)
        } else if self.session.is_logout(url) {
            Err(PassedOver::Logout)
        } else if source.role == Role::Page
            && self.plan.config.depth.is_some_and(|limit| source.depth > limit)
        {
            Err(PassedOver::Depth)
        } else {
            Ok(())
        }
    }

    /// Counts a link that gets no record, and tells whether it is new.
    fn pass_over(&mut self, key: Fingerprint, url: &str, parent: &WebUrl, why: PassedOver) -> bool {
        let is_new = self.note_passed_over(key, why);
        if is_new {
            let url = || WebUrl::from_normal(url);
            self.journal(|| Change::PassedOver { key, url: url(), parent: parent.clone(), why });
            self.tell(|| EventKind::LinkPassedOver { url: url(), parent: Some(parent.clone()), why });
            if why == PassedOver::Logout && self.stats.passed_over[&why] <= 3 {
                self.warn(format!("{} looks like a logout link, and is left alone", url()));
            }
        }
        is_new
    }

    pub(super) fn note_passed_over(&mut self, key: Fingerprint, why: PassedOver) -> bool {
        let is_new = self.passed_over.try_insert(key.short(), why).is_ok();
        self.stats.add_passed_over(why, is_new.into());
        is_new
    }

    pub(super) fn note_known(&mut self, key: Fingerprint) {
        self.seen.insert(key);
        if let Some(why) = self.passed_over.remove(&key.short()) {
            self.stats.remove_passed_over(why);
        }
    }

    /// Numbers a new task, and makes it part of the crawl's state.
    pub(super) fn queue(&mut self, mut task: Task, key: Option<Fingerprint>) -> TaskId {
        let id = self.next_id();
        task.id = id;
        if let Some(key) = key {
            self.note_known(key);
        }
        self.journal(|| Change::Queued { key, task: task.clone() });
        if task.role.is_counted() {
            let (url, parent, depth, priority) =
                (&task.url, &task.parent, task.depth, task.settings().priority);
            self.tell(|| EventKind::Queued {
                task: id,
                url: url.clone(),
                parent: parent.clone(),
                depth,
                priority,
            });
        }
        if !self.setup.shared {
            self.enter(task, key);
        }
        id
    }

    /// Puts a task that is new or restored in the frontier.
    pub(super) fn enter(&mut self, task: Task, key: Option<Fingerprint>) {
        self.stats.pending += u64::from(task.role.is_counted());
        if let Some(key) = key.filter(|_| self.frontier.is_later(&task)) {
            self.landings.note_deeper(key);
        }
        self.frontier.push(task, self.now);
    }

    /// Queues a task that serves others, and that stored state need not hold.
    pub(super) fn queue_errand(&mut self, task: Task) {
        let id = self.next_id();
        self.frontier.push(Task { id, ..task }, self.now);
    }
}

/// A task that takes no links from its URL must not make that URL known as a page, or those links would be lost.
fn key_for(role: Role, page_key: Fingerprint) -> Fingerprint {
    match role {
        Role::Detail => Fingerprint::of(&page_key.0, 1),
        Role::InnerProbe => Fingerprint::of(&page_key.0, 2),
        _ => page_key,
    }
}

/// Checks a request, and ties its headers and cookies to its origin.
fn at_home(mut request: Request) -> Result<Request, RequestError> {
    request.settings.validate().map_err(RequestError)?;
    let has_secrets = !request.settings.headers.is_empty() || !request.settings.cookies.is_empty();
    request.settings.home = has_secrets.then(|| request.url.origin().to_owned());
    Ok(request)
}
