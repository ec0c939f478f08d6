//! The end of a page's task: its record, its rows, and the links that it adds to the crawl.

use super::Crawler;
use super::admit::{Fate, Source};
use super::ranges::Yield;
use crate::commit::Change;
use crate::config::Check;
use crate::dedup::{Fingerprint, Merge};
use crate::event::EventKind;
use crate::exchange::{Content, Extent, Findings, Reply};
use crate::page::Outline;
use crate::record::{Extras, Fault, Outcome, Reason, Record};
use crate::request::Settings;
use crate::scope::PassedOver;
use crate::task::{Purpose, Role, Task, share};

const CANONICAL_SALT: u64 = 2;
const LISTING_SALT: u64 = 3;

impl Crawler {
    pub(super) fn end_page(&mut self, task: Task, mut result: Result<(), Fault>, mut reply: Option<Reply>) {
        let content = reply.as_mut().map(|reply| std::mem::replace(&mut reply.content, Content::Nothing));
        let mut findings = match content {
            Some(Content::Page(findings)) => Some(findings),
            _ => None,
        };
        let (mut has_new_link, mut has_rows) = (false, false);
        let mut extras = Extras::default();
        let detail = findings.as_mut().and_then(|findings| findings.detail.take());
        findings = findings.filter(|_| result.is_ok());
        if let Some(findings) = findings.as_deref_mut() {
            let inherited = task.settings.as_ref().and_then(|settings| share(settings.inherited()));
            let mut source = Source::new(task.current_url().clone(), task.depth + 1, inherited);
            source.barred = findings.outline.nofollow.then_some(PassedOver::Nofollow);
            if task.role.purpose() == Purpose::Page {
                has_new_link = self.follow_links(&task, findings, &source);
                result = findings.fault.take().map_or_else(|| self.check_unique(&task, findings), Err);
            } else {
                result = findings.fault.take().map_or(Ok(()), Err);
            }
            if result.is_ok() {
                self.stats.lacking_content += u64::from(findings.lacks_content);
                has_rows = !findings.rows.is_empty();
                extras.rows = self.take_rows(findings, &source);
                (extras.fields, extras.markdown) = (findings.fields.take(), findings.markdown.take());
            }
            self.note_links(&mut findings.outline, &mut extras);
        }
        let reason = result.as_ref().err().map(|fault| fault.reason);
        if self.plan.recipe.detail.is_some() {
            let absent = || Err(reason.unwrap_or(Reason::ContentType));
            self.end_detail(&task, detail.map_or_else(absent, |detail| detail.map_err(|fault| fault.reason)));
        }
        if task.role.range().is_some() {
            let status = reply.as_ref().and_then(|reply| Some(reply.response()?.status));
            self.end_range_item(&task, Yield { reason, status, has_new_link, has_rows });
        }
        self.stats.pending -= 1;
        self.budget.open -= u64::from(task.attempts() > 0);
        self.record(task, result, reply, findings.and_then(|findings| findings.outline.title), extras);
    }

    /// Offers the page's links, and tells whether any is new.
    fn follow_links(&mut self, task: &Task, findings: &Findings, source: &Source) -> bool {
        let outline = &findings.outline;
        self.session.learn_logout_links(&outline.anchors);
        let mut has_new_link = false;
        // The next page is the same request again, so it keeps the headers; under a cursor, the body too.
        for (url, keeps_body) in [(&findings.next_by_cursor, true), (&findings.next, false)] {
            let Some(url) = url else { continue };
            let mut settings = Settings { dont_filter: false, ..task.settings().clone() };
            if !keeps_body || task.is_turned_into_get() {
                (settings.method, settings.body) = (None, Vec::new());
            }
            let mut next = Source::new(source.parent.clone(), task.depth, share(settings));
            next.barred = source.barred;
            let fate = self.offer(url.as_str(), &next);
            has_new_link |= fate.is_discovery();
            if let Fate::PassedOver { why, is_new: true } = fate {
                self.warn(format!(
                    "paging stops at {}: its next page, {url}, is passed over as {why}",
                    source.parent
                ));
            }
        }
        let all = outline.links.iter().take(if self.plan.follows_all_links { usize::MAX } else { 0 });
        for url in findings.follow.iter().map(|url| url.as_str()).chain(all) {
            has_new_link |= self.offer(url, source).is_discovery();
        }
        if self.plan.follows_all_links {
            self.stats.add_passed_over(PassedOver::Unusable, outline.unusable_links.into());
        }
        if !self.plan.config.check.is_empty() {
            self.offer_probes(outline, source.clone());
        }
        has_new_link
    }

    fn offer_probes(&mut self, outline: &Outline, mut source: Source) {
        // Where links are not followed, testing them is the only way to check them.
        let links = outline.links.iter().zip(std::iter::repeat(!self.plan.follows_all_links));
        for (url, is_unfollowed) in links.chain(outline.assets.iter().zip(std::iter::repeat(true))) {
            source.role = match self.bounds.in_scope(url) {
                true if is_unfollowed => Role::InnerProbe,
                false if self.plan.checks(Check::External) => Role::Probe,
                _ => continue,
            };
            self.offer(url, &source);
        }
    }

    /// Applies the merges that need the page itself.
    fn check_unique(&mut self, task: &Task, findings: &Findings) -> Result<(), Fault> {
        let plan = self.plan.clone();
        let mut identities = Vec::new();
        if plan.config.merge.contains(&Merge::Canonical) {
            let url = findings.outline.canonical.as_ref().unwrap_or(task.current_url());
            identities.push((plan.keys.fingerprint(url.as_str(), CANONICAL_SALT), "its canonical URL"));
        }
        if let Some(key) = findings.content_key.filter(|_| plan.config.merge.contains(&Merge::Content)) {
            identities.push((key, "the same content"));
        }
        // Many listings answer any page number past their end with their last page.
        if let Some((range, body)) = task.role.range().zip(findings.content_key)
            && self.ranges[range as usize].is_open()
            && !findings.rows.is_empty()
        {
            let rows = (findings.rows.len() > 1).then(|| serde_json::to_vec(&findings.rows).ok()).flatten();
            let key = Fingerprint::of(rows.as_deref().unwrap_or(&body.0), LISTING_SALT + u64::from(range));
            identities.push((key, "the same rows"));
        }
        match identities.into_iter().find(|&(key, _)| !self.claim(key)) {
            Some((_, what)) => {
                Err(Fault::new(Reason::Duplicate, format!("another page with {what} has a record")))
            }
            None => Ok(()),
        }
    }

    fn note_links(&self, outline: &mut Outline, extras: &mut Extras) {
        let plan = &self.plan;
        extras.links = plan.records_links().then(|| std::mem::take(&mut outline.anchors));
        extras.ids = plan.checks(Check::Fragments).then(|| std::mem::take(&mut outline.ids));
        extras.assets = plan
            .checks(Check::Assets)
            .then(|| outline.assets.distinct().into_iter().map(String::from).collect());
    }

    /// Puts a task's record in the commit.
    pub(super) fn record(
        &mut self,
        task: Task,
        result: Result<(), Fault>,
        reply: Option<Reply>,
        title: Option<String>,
        mut extras: Extras,
    ) {
        self.journal_end(&task, &result);
        let (reason, message) = result.err().map(|fault| (fault.reason, fault.message)).unzip();
        let outcome = reason.map_or(Outcome::Ok, Reason::outcome);
        self.stats.add_record(reason);
        self.tell(|| EventKind::Finished { task: task.id, url: task.url.clone(), outcome, reason });

        let (response, extent, change) = reply
            .map_or((None, Extent::Unread, None), |reply| (reply.response, reply.extent, reply.freshness));
        let settings = task.settings();
        extras.method = settings.method.clone();
        extras.meta = (!settings.meta.is_empty()).then(|| settings.meta.clone());
        extras.flags = settings.flags.clone();
        extras.change = change.filter(|_| outcome == Outcome::Ok);
        extras.checked = task.role.purpose() == Purpose::Probe;
        extras.truncated = outcome == Outcome::Ok && extent == Extent::Part;
        let final_url = task.current_url().clone();
        let progress = task.progress.map(|progress| *progress).unwrap_or_default();
        let last = response.as_deref();
        self.draft.record = Some(Record {
            url: task.url,
            final_url,
            outcome,
            reason,
            message,
            status: last.map(|response| response.status).or(progress.hops.last().and_then(|hop| hop.status)),
            content_type: last.and_then(|response| Some(response.media.as_ref()?.essence.clone())),
            encoding: last.and_then(|response| Some(response.encoding?.name().into())),
            bytes: last.filter(|_| extent != Extent::Unread).map(|response| response.body.len() as u64),
            title,
            depth: task.depth,
            parent: task.parent,
            redirects: progress.hops,
            attempts: progress.attempts,
            elapsed_ms: progress.elapsed_ms,
            extras,
        });
        self.draft.settings = task.settings;
        self.draft.response = response.filter(|_| self.setup.keep_responses);
    }

    pub(super) fn journal_end(&mut self, task: &Task, result: &Result<(), Fault>) {
        let fault = result.as_ref().err();
        self.journal(|| Change::Ended {
            task: task.id,
            reason: fault.map(|fault| fault.reason),
            message: fault.map(|fault| fault.message.clone()),
            charged: task.role.is_counted() && task.attempts() > 0,
            final_url: task.hops().last().map(|hop| hop.url.clone()),
        });
    }
}
