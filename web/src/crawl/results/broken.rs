//! The link check, which needs every record and so is made when a crawl ends.

use std::time::Duration;

use dragline_core::report::{Problem, Site};

/// As `dragline report` has it by default.
const SLOW_FROM: Duration = Duration::from_secs(1);

/// A page, and a target of its that does not work or could not be tested.
pub struct BadLink {
    pub source: String,
    pub target: String,
    pub problem: Problem,
}

#[derive(Default)]
pub struct LinkCheck {
    pub links: Vec<BadLink>,
    site: Site,
}

impl LinkCheck {
    pub fn of(site: Site) -> Self {
        let report = site.report(SLOW_FROM);
        // Links that the job never meant to test are on the list of those not followed.
        let untested = report.untested.iter().filter(|target| target.problem != Problem::NotRequested);
        let mut links = Vec::new();
        for target in report.broken.iter().chain(untested) {
            let link = |page: &str| BadLink {
                source: page.into(),
                target: target.url.to_string(),
                problem: target.problem,
            };
            links.extend(target.sources_or_blank().iter().map(|source| link(source.page)));
        }
        Self { links, site }
    }

    pub fn to_csv(&self) -> Vec<u8> {
        self.site.report(SLOW_FROM).to_csv()
    }

    pub fn to_html(&self) -> Vec<u8> {
        self.site.report(SLOW_FROM).to_html().into_bytes()
    }
}
