//! What a crawl's records say of a site: broken links and who links to them, redirects, slow pages and titles.
//!
//! Give each line of a JSON Lines output to a [`Site`], then ask it for its [`Report`].

mod html;
mod links;
mod markup;
mod site;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashMap;

pub use links::{Problem, Source, Target};
use site::Page;
pub use site::Site;

use crate::record::table::{Cell, write_header, write_line};
use crate::record::{Outcome, Reason};
use crate::time::millis;

/// The findings on a [`Site`]. Each list is in the order in which it is shown.
pub struct Report<'a> {
    /// Targets that failed, and dead fragments.
    pub broken: Vec<Target<'a>>,
    /// Targets of which the records cannot tell whether they work.
    pub untested: Vec<Target<'a>>,
    site: &'a Site,
    slow_from: Duration,
    redirected: Vec<&'a Page>,
    slow: Vec<&'a Page>,
    untitled: Vec<&'a Page>,
    shared_titles: Vec<(&'a str, Vec<&'a Page>)>,
}

/// Records counted as ok, skipped and failed.
type Tally = [usize; 3];

impl Site {
    /// Weighs the records so far. A page is slow if it took `slow_from` or longer.
    pub fn report(&self, slow_from: Duration) -> Report<'_> {
        let (broken, untested) =
            links::targets(self).into_iter().partition(|target| target.problem.is_broken());
        let mut redirected: Vec<_> = self.pages.iter().filter(|page| !page.hops.is_empty()).collect();
        redirected.sort_by_cached_key(|page| (usize::MAX - self.hops(page).count(), self.url(page.url)));
        let mut slow: Vec<_> = self
            .pages
            .iter()
            .filter(|page| page.status.is_some() && page.elapsed_ms >= millis(slow_from))
            .collect();
        slow.sort_by_key(|page| (u64::MAX - page.elapsed_ms, self.url(page.url)));

        let mut documents: Vec<_> =
            self.pages.iter().filter(|page| page.is_document && page.reason.is_none()).collect();
        documents.sort_by_key(|page| self.url(page.final_url));
        documents.dedup_by_key(|page| page.final_url);
        let mut by_title: HashMap<&str, Vec<&Page>> = HashMap::default();
        for page in documents {
            by_title.entry(&page.title).or_default().push(page);
        }
        let untitled = by_title.remove("").unwrap_or_default();
        let mut shared_titles: Vec<_> = by_title.into_iter().filter(|(_, pages)| pages.len() > 1).collect();
        shared_titles.sort_by_key(|(title, pages)| (usize::MAX - pages.len(), *title));
        Report { broken, untested, site: self, slow_from, redirected, slow, untitled, shared_titles }
    }
}

impl Report<'_> {
    /// How many records there are.
    pub fn records(&self) -> usize {
        self.site.pages.len()
    }

    /// Whether records hold their pages' links. If not, a target's only known source is the page that it was found on.
    pub fn knows_links(&self) -> bool {
        self.site.has_links
    }

    /// The broken links for a spreadsheet: a row for each pair of a page and a target.
    pub fn to_csv(&self) -> Vec<u8> {
        let mut out = Vec::new();
        write_header(&mut out, ["source", "target", "reason", "status", "text", "message"]);
        for target in &self.broken {
            let status = target.status.map(|status| status.to_string()).unwrap_or_default();
            for source in target.sources_or_blank() {
                let [page, url, reason, text, message] =
                    [source.page, &target.url, target.problem.as_str(), source.text, target.message]
                        .map(Cell::from);
                write_line(&mut out, [page, url, reason, Cell::Number(status.clone()), text, message]);
            }
        }
        out
    }

    /// By status, and then, for URLs that got none, by reason.
    fn by_status(&self) -> Vec<(String, Tally)> {
        let tallies = self.tally_by(|page| page.status.ok_or(page.reason));
        let label = |key: Result<u16, Option<Reason>>| match key {
            Ok(status) => status.to_string(),
            Err(reason) => reason.map_or("none", |reason| reason.as_str()).to_owned(),
        };
        tallies.into_iter().map(|(key, tally)| (label(key), tally)).collect()
    }

    /// By depth, in ranges if there would be more than `bars` of them.
    fn by_depth(&self, bars: u64) -> Vec<(String, Tally)> {
        let width = self.site.pages.iter().map(|page| u64::from(page.depth)).max().unwrap_or(0) / bars + 1;
        let label =
            |from: u64| if width == 1 { from.to_string() } else { format!("{from}–{}", from + width - 1) };
        let tallies = self.tally_by(|page| u64::from(page.depth) / width * width);
        tallies.into_iter().map(|(from, tally)| (label(from), tally)).collect()
    }

    fn tally_by<K: Ord>(&self, key: impl Fn(&Page) -> K) -> BTreeMap<K, Tally> {
        let mut tallies = BTreeMap::<K, Tally>::new();
        for page in &self.site.pages {
            tallies.entry(key(page)).or_default()
                [page.reason.map_or(Outcome::Ok, Reason::outcome) as usize] += 1;
        }
        tallies
    }
}
