//! Sitemaps as a source of seeds. They get no record unless they fail.

use super::Crawler;
use super::admit::{Fate, Source};
use crate::address::WebUrl;
use crate::commit::Change;
use crate::event::EventKind;
use crate::exchange::{Content, Reply};
use crate::frontier::{Access, HostId};
use crate::record::{Extras, Fault, Reason};
use crate::scope::{PassedOver, are_twins};
use crate::sitemap::Sitemap;
use crate::task::{Role, Task};

/// The protocol allows one level of index. Sites use a few, and a trap never ends.
const MAX_NESTING: u8 = 5;
/// No page budget ends indexes that only name more indexes.
const MAX_INDEXES: usize = 1000;
const MAX_SITEMAPS: usize = 500_000;
const SITEMAP_SALT: u64 = u64::MAX;

/// How many indexes this run has read, and how many sitemaps they named.
#[derive(Default)]
pub(super) struct Tally {
    indexes: usize,
    sitemaps: usize,
}

impl Crawler {
    /// Whether indexes have gone so far past their limit that the sitemaps still queued are taken for a trap.
    pub(super) fn check_sitemap_limit(&self, task: &Task) -> Result<(), Fault> {
        if matches!(task.role, Role::Sitemap { .. }) && self.sitemaps.indexes > 2 * MAX_INDEXES {
            return Err(Fault::new(Reason::TooLarge, "the site's sitemap indexes do not end"));
        }
        Ok(())
    }

    pub(super) fn add_sitemap(&mut self, url: WebUrl) {
        if self.has_stored_seeds() {
            return;
        }
        if matches!(url.target(), "/" | "/robots.txt") {
            self.queue(Task::new(url, Role::SitemapsOfSite), None);
        } else {
            self.queue_sitemap(url, None, 0);
        }
    }

    fn queue_sitemap(&mut self, url: WebUrl, parent: Option<WebUrl>, nesting: u8) {
        let key = self.plan.keys.fingerprint(url.as_str(), SITEMAP_SALT);
        if !self.seen.contains(key) {
            self.queue(Task { parent, ..Task::new(url, Role::Sitemap { nesting }) }, Some(key));
        }
    }

    /// Queues the sitemaps that a site's robots.txt names, else the usual one.
    pub(super) fn expand_site(&mut self, host: HostId, task: Task) {
        let mut urls: Vec<WebUrl> = match &self.frontier.host(host).origin(task.url.origin()).access {
            Access::Rules(robots) => {
                robots.sitemaps().iter().filter_map(|text| task.url.join(text).ok()).collect()
            }
            _ => Vec::new(),
        };
        if urls.is_empty() {
            urls.extend(task.url.join("/sitemap.xml"));
        }
        urls.into_iter().for_each(|url| self.queue_sitemap(url, None, 0));
        self.journal_end(&task, &Ok(()));
    }

    pub(super) fn end_sitemap(&mut self, task: Task, result: Result<(), Fault>, mut reply: Option<Reply>) {
        let content = reply.as_mut().map(|reply| std::mem::replace(&mut reply.content, Content::Nothing));
        let result = result.and_then(|()| match content {
            Some(Content::Sitemap(Ok(sitemap))) => self.take_sitemap(&task, sitemap),
            Some(Content::Sitemap(Err(cause))) => Err(Fault::new(Reason::Protocol, cause)),
            _ => Ok(()),
        });
        match result {
            Ok(()) => self.journal_end(&task, &result),
            Err(_) => self.record(task, result, reply, None, Extras::default()),
        }
    }

    fn take_sitemap(&mut self, task: &Task, sitemap: Sitemap) -> Result<(), Fault> {
        let url = task.current_url();
        self.tell(|| EventKind::SitemapRead {
            url: url.clone(),
            pages: sitemap.pages.len(),
            sitemaps: sitemap.sitemaps.len(),
        });
        self.stats.add_passed_over(PassedOver::Unusable, sitemap.bad_entries.into());
        let source = Source::new(url.clone(), 0, None);
        let mut outside = 0;
        for page in &sitemap.pages {
            if !self.bounds.in_scope(page.as_str()) {
                self.adopt_if_twin(page);
            }
            let fate = self.offer(page.as_str(), &source);
            outside += usize::from(matches!(fate, Fate::PassedOver { why: PassedOver::OutOfScope, .. }));
        }
        if outside > 0 && outside == sitemap.pages.len() {
            self.warn(format!(
                "every page in {url} is outside the scope, such as {}; see --scope",
                sitemap.pages[0]
            ));
        }
        let nesting = if let Role::Sitemap { nesting } = task.role { nesting + 1 } else { 1 };
        if nesting > MAX_NESTING && !sitemap.sitemaps.is_empty() {
            return Err(Fault::new(
                Reason::TooLarge,
                format!("sitemap indexes are nested more than {MAX_NESTING} deep"),
            ));
        }
        let tally = &mut self.sitemaps;
        tally.indexes += usize::from(!sitemap.sitemaps.is_empty());
        tally.sitemaps += sitemap.sitemaps.len();
        if !sitemap.sitemaps.is_empty() && (tally.indexes > MAX_INDEXES || tally.sitemaps > MAX_SITEMAPS) {
            let message =
                format!("the job has more than {MAX_INDEXES} sitemap indexes or {MAX_SITEMAPS} sitemaps");
            return Err(Fault::new(Reason::TooLarge, message));
        }
        for child in sitemap.sitemaps {
            self.queue_sitemap(child, Some(url.clone()), nesting);
        }
        sitemap.cut.map_or(Ok(()), |cause| Err(Fault::new(Reason::Truncated, cause)))
    }

    /// A site's sitemap names it as the site prefers, with or without `www`.
    fn adopt_if_twin(&mut self, page: &WebUrl) {
        let plan = self.plan.clone();
        let given =
            plan.config.sitemap.iter().filter_map(|text| crate::Request::get_with(plan.suffixes, text).ok());
        for seed in given.filter(|seed| are_twins(seed.url.host(), page.host())) {
            let twin = WebUrl::from_normal(&format!("{}{}", page.origin(), seed.url.target()));
            if !self.bounds.in_scope(twin.as_str()) {
                self.bounds.adopt(&twin);
                self.journal(|| Change::Adopted(twin));
            }
        }
    }
}
