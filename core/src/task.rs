//! A task: one URL on its way to one record, through any retries and redirects.

use std::sync::{Arc, LazyLock};

use http::Method;
use serde::{Deserialize, Serialize};

use crate::address::WebUrl;
use crate::config::named;
use crate::record::Hop;
use crate::request::Settings;

static DEFAULT_SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::default);

/// The level of the tasks that wait for all others, with or without a depth limit.
pub(crate) const LAST_LEVEL: u32 = u32::MAX;

/// Tasks are numbered in the order in which they are queued.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TaskId(pub u64);

named! {
    /// What a request is for.
    Purpose {
        /// A seed or a link.
        Page = "page",
        /// A row's detail page.
        Detail = "detail",
        /// A link that is tested and not read.
        Probe = "probe",
        /// A robots.txt file.
        Robots = "robots",
        /// A sitemap.
        Sitemap = "sitemap",
        /// A step of the login. Its URL, headers and body may hold secrets.
        Login = "login",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Page,
    RangeItem {
        range: u32,
        index: u64,
    },
    Detail,
    Probe,
    Robots,
    /// A site whose sitemaps are wanted. It waits for robots.txt, and is never requested itself.
    SitemapsOfSite,
    Sitemap {
        nesting: u8,
    },
    LoginForm,
    LoginSubmit,
    /// In a shared crawl: a closed range from this index on. It is never requested itself.
    RestOfRange {
        range: u32,
        index: u64,
    },
    /// In a shared crawl: an ID of an open range, about so many IDs after the last hit.
    SharedRangeItem {
        range: u32,
        index: u64,
        undecided: u32,
    },
    /// A probe of a URL within the scope. It waits until all pages have ended, in case it turns out to be one.
    InnerProbe,
}

impl Role {
    pub(crate) fn purpose(self) -> Purpose {
        match self {
            Self::Page | Self::RangeItem { .. } | Self::SharedRangeItem { .. } => Purpose::Page,
            Self::Detail => Purpose::Detail,
            Self::Probe | Self::InnerProbe => Purpose::Probe,
            Self::Robots => Purpose::Robots,
            Self::SitemapsOfSite | Self::Sitemap { .. } | Self::RestOfRange { .. } => Purpose::Sitemap,
            Self::LoginForm | Self::LoginSubmit => Purpose::Login,
        }
    }

    /// Whether it always ends in a record, and counts against the page budgets.
    pub(crate) fn is_counted(self) -> bool {
        matches!(self.purpose(), Purpose::Page | Purpose::Detail | Purpose::Probe)
    }

    /// The range that it is an ID of.
    pub(crate) fn range(self) -> Option<u32> {
        match self {
            Self::RangeItem { range, .. } | Self::SharedRangeItem { range, .. } => Some(range),
            _ => None,
        }
    }

    /// Whether other tasks wait for it.
    pub(crate) fn is_urgent(self) -> bool {
        matches!(self.purpose(), Purpose::Robots | Purpose::Login)
    }
}

/// A queued URL. Stored state holds these by position: a change here is a change of format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// Its number.
    pub id: TaskId,
    /// The URL as requested.
    pub url: WebUrl,
    /// The page that it was found on.
    pub parent: Option<WebUrl>,
    /// Links from a seed.
    pub depth: u32,
    pub(crate) role: Role,
    pub(crate) settings: Option<Arc<Settings>>,
    pub(crate) progress: Option<Box<Progress>>,
}

/// What a task has been through. Most queued tasks have none, and so stay small.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub attempts: u32,
    pub failures: u32,
    pub hops: Vec<Hop>,
    /// A redirect turned it into a GET.
    pub as_get: bool,
    /// The last redirect changed a cookie, so its target may answer as it never did before.
    pub bounced: bool,
    /// How often it has met an ended session.
    pub ended_sessions: u8,
    /// An earlier run may have sent it, and it must not be sent twice.
    pub is_indeterminate: bool,
    pub elapsed_ms: u64,
}

impl Task {
    /// A task that has no number yet.
    pub(crate) fn new(url: WebUrl, role: Role) -> Self {
        Self { id: TaskId(0), url, parent: None, depth: 0, role, settings: None, progress: None }
    }

    pub(crate) fn with_settings(self, settings: Settings) -> Self {
        Self { settings: share(settings), ..self }
    }

    pub(crate) fn settings(&self) -> &Settings {
        or_default(&self.settings)
    }

    pub(crate) fn progress(&mut self) -> &mut Progress {
        self.progress.get_or_insert_default()
    }

    pub(crate) fn attempts(&self) -> u32 {
        self.progress.as_ref().map_or(0, |progress| progress.attempts)
    }

    pub(crate) fn hops(&self) -> &[Hop] {
        self.progress.as_ref().map_or(&[], |progress| &progress.hops)
    }

    pub(crate) fn is_turned_into_get(&self) -> bool {
        self.progress.as_ref().is_some_and(|progress| progress.as_get)
    }

    /// Where its redirects have led so far.
    pub fn current_url(&self) -> &WebUrl {
        self.hops().last().map_or(&self.url, |hop| &hop.url)
    }

    pub(crate) fn method(&self) -> Method {
        if self.is_turned_into_get() { Method::GET } else { self.settings().method() }
    }

    /// Whether sending it twice does no harm, or it has said that it may be.
    pub(crate) fn may_repeat(&self) -> bool {
        self.method().is_idempotent() || self.settings().retries.is_some_and(|retries| retries > 0)
    }

    /// The breadth-first level that it runs in. Details and probes lead nowhere, so they run with their parent.
    pub(crate) fn level(&self) -> u32 {
        match self.role {
            Role::InnerProbe => LAST_LEVEL,
            Role::Detail | Role::Probe => self.depth.saturating_sub(1),
            _ => self.depth,
        }
    }
}

/// Settings for tasks to share, or none where they are the defaults.
pub(crate) fn share(settings: Settings) -> Option<Arc<Settings>> {
    (settings != *DEFAULT_SETTINGS).then(|| Arc::new(settings))
}

pub(crate) fn or_default(settings: &Option<Arc<Settings>>) -> &Settings {
    settings.as_deref().unwrap_or(&DEFAULT_SETTINGS)
}
