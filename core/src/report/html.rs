//! The report as one HTML page, with no script and nothing to load.

use std::fmt::{Result, Write};

use super::markup::{Address, Count, Escaped, Linked, counted, list};
use super::site::{Page, UrlId};
use super::{Problem, Report, Source, Tally, Target};
use crate::config::show_duration;

/// So many entries of a section, and pages of an entry, have links and styles. The rest are plain text.
const SHOWN_ENTRIES: usize = 100;
const SHOWN_PAGES: usize = 50;
/// So many broken targets show their sources without a click.
const UNFOLDED: usize = 3;
const DEPTH_BARS: u64 = 12;
const OUTCOMES: [(&str, &str); 3] = [("ok", "ok"), ("warn", "skipped"), ("bad", "failed")];

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
"#;

struct Section<'s> {
    id: &'static str,
    title: &'static str,
    /// The style of its count, unless that is zero.
    tone: &'static str,
    count: usize,
    about: String,
    body: &'s dyn Fn(&mut String) -> Result,
}

struct Writer<'a> {
    report: &'a Report<'a>,
    /// The origin of the first record, which addresses leave out.
    home: &'a str,
}

impl Report<'_> {
    /// The whole report as one self-contained page.
    pub fn to_html(&self) -> String {
        let first = self.site.pages.first().map_or("", |page| self.site.url(page.final_url));
        let home = first.match_indices('/').nth(2).map_or(first, |(at, _)| &first[..at]);
        let mut out = String::from(HEAD);
        Writer { report: self, home }.page(&mut out).expect("writing to memory cannot fail");
        out
    }
}

impl Writer<'_> {
    fn page(&self, out: &mut String) -> Result {
        let (report, site) = (self.report, self.report.site);
        let failed = report.broken.partition_point(|target| target.problem != Problem::DeadFragment);
        let (failed, fragments) = report.broken.split_at(failed);
        let sections = [
            Section {
                id: "broken",
                title: "Broken targets",
                tone: "bad",
                count: failed.len(),
                about: match site.has_links {
                    true => "URLs that failed, each with every page that links to it.",
                    false => "These records hold no links, so each URL is shown with only the page that it was first found on. Crawl with <code>--links</code> to see them all.",
                }
                .into(),
                body: &|out| self.targets(out, failed, UNFOLDED),
            },
            Section {
                id: "fragments",
                title: "Dead fragments",
                tone: "bad",
                count: fragments.len(),
                about: match site.has_ids {
                    true => "The page is there, but nothing in it has the name after the <code>#</code>.",
                    false => "Not checked. Crawl with <code>--check fragments</code> to find them.",
                }
                .into(),
                body: &|out| self.targets(out, fragments, 0),
            },
            Section {
                id: "untested",
                title: "Not tested",
                tone: "info",
                count: report.untested.len(),
                about: "The crawl cannot tell whether these work. <code>--check external,assets</code> requests those that a crawl does not follow.".into(),
                body: &|out| self.untested(out),
            },
            Section {
                id: "redirects",
                title: "Redirects",
                tone: "warn",
                count: report.redirected.len(),
                about: "The longest chains come first.".into(),
                body: &|out| self.redirects(out),
            },
            Section {
                id: "slow",
                title: "Slow pages",
                tone: "warn",
                count: report.slow.len(),
                about: format!("Answers that took {} or longer.", show_duration(report.slow_from)),
                body: &|out| self.slow(out),
            },
            Section {
                id: "untitled",
                title: "Missing titles",
                tone: "warn",
                count: report.untitled.len(),
                about: "HTML pages with no title, or an empty one.".into(),
                body: &|out| self.pages(out, &report.untitled, SHOWN_ENTRIES),
            },
            Section {
                id: "titles",
                title: "Repeated titles",
                tone: "warn",
                count: report.shared_titles.len(),
                about: "Titles that several pages have.".into(),
                body: &|out| self.shared_titles(out),
            },
        ];
        self.header(out)?;
        out.push_str("<nav>");
        for Section { id, title, tone, count, .. } in &sections {
            let tone = if *count == 0 { "none" } else { tone };
            let figure =
                if *id == "fragments" && !site.has_ids { "–".into() } else { Count(*count).to_string() };
            write!(out, "<a href=\"#{id}\" class=\"{tone}\"><b>{figure}</b> {title}</a>")?;
        }
        out.push_str("</nav>\n<main><div class=\"charts\">");
        chart(out, "By status", &report.by_status())?;
        chart(out, "By depth", &report.by_depth(DEPTH_BARS))?;
        out.push_str("</div>\n");
        for Section { id, title, count, about, body, .. } in &sections {
            write!(
                out,
                "<section id=\"{id}\"><h2>{title} <small>{}</small></h2><p>{about}</p>",
                Count(*count)
            )?;
            if *count > 0 {
                body(out)?;
            }
            out.push_str("</section>\n");
        }
        writeln!(out, "</main><footer>Made by dragline {}</footer></body></html>", env!("CARGO_PKG_VERSION"))
    }

    fn header(&self, out: &mut String) -> Result {
        let (report, home) = (self.report, Escaped(self.home));
        write!(
            out,
            "<title>Crawl report: {home}</title>\n<style>\n{}</style>\n</head>\n",
            include_str!("style.css")
        )?;
        write!(
            out,
            "<body><header><p>Crawl report</p><h1>{home}</h1><p>{}:",
            counted(report.records(), "URL")
        )?;
        for (count, (tone, name)) in report.tally_by(|_| ()).into_values().flatten().zip(OUTCOMES) {
            write!(out, " <span class=\"key {tone}\">{} {name}</span>", Count(count))?;
        }
        writeln!(out, "</p></header>")
    }

    fn address<'u>(&'u self, url: &'u str) -> Address<'u> {
        Address { url, home: self.home }
    }

    fn address_of(&self, url: UrlId) -> Address<'_> {
        self.address(self.report.site.url(url))
    }

    fn targets(&self, out: &mut String, targets: &[Target], mut unfolded: usize) -> Result {
        let full = |out: &mut String, target: &Target| {
            let open = if unfolded > 0 && target.sources.len() <= SHOWN_PAGES { " open" } else { "" };
            unfolded = unfolded.saturating_sub(1);
            let url = self.address(&target.url);
            write!(
                out,
                "<details{open}><summary><span class=\"badge bad\">{}</span> <span class=\"url\">{url}</span>",
                label(target)
            )?;
            write!(out, " <small>{}</small></summary><p>{}", linked_from(target), Linked(url))?;
            if let Some(end) = target.leads_to {
                write!(out, " → {}", Linked(self.address(end)))?;
            }
            write!(out, ": {}</p>", Escaped(target.message))?;
            let full = |out: &mut String, source: &Source| {
                write!(out, "{} <bdi>{}</bdi>", Linked(self.address(source.page)), Escaped(source.text))
            };
            list(out, &target.sources, SHOWN_PAGES, full, |out, source| {
                write!(out, "{}", self.address(source.page))
            })?;
            out.write_str("</details>")
        };
        list(out, targets, SHOWN_ENTRIES, full, |out, target| {
            write!(out, "{}  {}", label(target), self.address(&target.url))?;
            target
                .sources
                .iter()
                .try_for_each(|source| write!(out, "\n    from {}", self.address(source.page)))
        })
    }

    fn untested(&self, out: &mut String) -> Result {
        let mut targets: Vec<_> = self.report.untested.iter().collect();
        targets.sort_by_key(|target| target.problem);
        let full = |out: &mut String, target: &&Target| {
            write!(out, "{} <bdi>{}", Linked(self.address(&target.url)), linked_from(target))?;
            if let Some(source) = target.sources.first() {
                let lead = if target.sources.len() == 1 { ":" } else { ", such as" };
                write!(out, "{lead} {}", self.address(source.page))?;
            }
            if target.problem != Problem::NotRequested {
                write!(out, "; {}", Escaped(target.message))?;
            }
            out.write_str("</bdi>")
        };
        out.push_str("<ul>");
        for group in targets.chunk_by(|a, b| a.problem == b.problem) {
            let (reason, count) = (group[0].problem.as_str(), counted(group.len(), "URL"));
            write!(
                out,
                "<li><details><summary><span class=\"badge info\">{reason}</span> <small>{count}</small></summary>"
            )?;
            list(out, group, SHOWN_ENTRIES, full, |out, target| {
                write!(out, "{}", self.address(&target.url))
            })?;
            out.push_str("</details></li>");
        }
        out.write_str("</ul>")
    }

    fn redirects(&self, out: &mut String) -> Result {
        let site = self.report.site;
        let status = |status: Option<u16>| status.map(|status| format!("{status} ")).unwrap_or_default();
        let full = |out: &mut String, page: &&Page| {
            write!(out, "{}", Linked(self.address_of(page.url)))?;
            for (code, url) in site.hops(page) {
                write!(
                    out,
                    " <span class=\"badge warn\">{}→</span> {}",
                    status(code),
                    Linked(self.address_of(url))
                )?;
            }
            page.parent
                .map_or(Ok(()), |parent| write!(out, " <bdi>found on {}</bdi>", self.address_of(parent)))
        };
        list(out, &self.report.redirected, SHOWN_ENTRIES, full, |out, page| {
            write!(out, "{}", self.address_of(page.url))?;
            site.hops(page)
                .try_for_each(|(code, url)| write!(out, "  {}→ {}", status(code), self.address_of(url)))
        })
    }

    fn slow(&self, out: &mut String) -> Result {
        let time = |page: &Page| format!("{}.{:02} s", page.elapsed_ms / 1000, page.elapsed_ms % 1000 / 10);
        let full = |out: &mut String, page: &&Page| {
            write!(
                out,
                "<span class=\"badge warn\">{}</span> {}",
                time(page),
                Linked(self.address_of(page.final_url))
            )
        };
        list(out, &self.report.slow, SHOWN_ENTRIES, full, |out, page| {
            write!(out, "{}  {}", time(page), self.address_of(page.final_url))
        })
    }

    fn shared_titles(&self, out: &mut String) -> Result {
        let full = |out: &mut String, (title, pages): &(&str, Vec<&Page>)| {
            let count = counted(pages.len(), "page");
            write!(
                out,
                "<details><summary><span dir=\"auto\">{}</span> <small>{count}</small></summary>",
                Escaped(title)
            )?;
            self.pages(out, pages, SHOWN_PAGES)?;
            out.write_str("</details>")
        };
        list(out, &self.report.shared_titles, SHOWN_ENTRIES, full, |out, (title, pages)| {
            write!(out, "{}", Escaped(title))?;
            pages.iter().try_for_each(|page| write!(out, "\n    {}", self.address_of(page.final_url)))
        })
    }

    fn pages(&self, out: &mut String, pages: &[&Page], shown: usize) -> Result {
        let full =
            |out: &mut String, page: &&Page| write!(out, "{}", Linked(self.address_of(page.final_url)));
        list(out, pages, shown, full, |out, page| write!(out, "{}", self.address_of(page.final_url)))
    }
}

fn label(target: &Target) -> String {
    match (target.problem, target.status) {
        (Problem::DeadFragment, _) => "#".into(),
        (Problem::Failed(crate::Reason::HttpStatus), Some(status)) => status.to_string(),
        (problem, _) => problem.as_str().into(),
    }
}

fn linked_from(target: &Target) -> String {
    if target.sources.is_empty() {
        "a seed".into()
    } else {
        format!("linked from {}", counted(target.sources.len(), "page"))
    }
}

/// A table whose rows are bars, split by outcome.
fn chart(out: &mut String, title: &str, rows: &[(String, Tally)]) -> Result {
    let longest = rows.iter().map(|(_, tally)| tally.iter().sum()).max().unwrap_or(1_usize);
    write!(out, "<section><h2>{title}</h2><table>")?;
    for (label, tally) in rows {
        write!(out, "<tr><th scope=\"row\">{label}</th><td><div class=\"bar\">")?;
        for (&count, (tone, name)) in tally.iter().zip(OUTCOMES).filter(|(count, _)| **count > 0) {
            let width = 100.0 * count as f64 / longest as f64;
            write!(
                out,
                "<i class=\"{tone}\" style=\"width:{width:.2}%\" title=\"{} {name}\"></i>",
                Count(count)
            )?;
        }
        write!(out, "</div></td><td>{}</td></tr>", Count(tally.iter().sum()))?;
    }
    out.write_str("</table></section>")
}
