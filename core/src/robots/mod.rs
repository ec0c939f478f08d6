//! robots.txt by RFC 9309, and the `nofollow` of robots meta tags and `X-Robots-Tag`.

mod agent;
mod parse;
mod pattern;
mod rule_set;
#[cfg(test)]
mod tests;

use std::fmt;
use std::time::Duration;

pub use agent::{header_says_nofollow, product_token};
use pattern::Pattern;
use rule_set::RuleSet;

/// How much of a robots.txt is read. Pass [`Robots::parse`] at least one byte more of a longer file,
/// so that it can tell a line that the limit cuts from a last line.
pub const MAX_BYTES: usize = 500 * 1024;

/// What one robots.txt asks of one agent. The default allows everything.
#[derive(Default, Clone, Debug)]
pub struct Robots {
    rules: RuleSet,
    group_lines: Box<[u32]>,
    crawl_delay: Option<Duration>,
    sitemaps: Box<[String]>,
}

/// Whether a URL may be fetched, and why.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict<'a> {
    /// Whether it may be fetched.
    pub allowed: bool,
    /// The deciding rule, if any matched.
    pub rule: Option<&'a Rule>,
}

/// One `Allow` or `Disallow` line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rule {
    /// Whether it is an `Allow`.
    pub allow: bool,
    /// The path pattern as written.
    pub pattern: String,
    /// Its line number, from 1.
    pub line: u32,
    compiled: Pattern,
}

impl Robots {
    /// Reads the groups for the product token `token`, or else those for `*`. Bad lines are passed over.
    pub fn parse(bytes: &[u8], token: &str) -> Robots {
        parse::parse(bytes, token)
    }

    /// Judges a path and query, as [`WebUrl::target`](crate::address::WebUrl::target) gives them.
    pub fn check(&self, target: &str) -> Verdict<'_> {
        let mut winner: Option<&Rule> = None;
        self.rules.each_match(target, |rule| {
            if winner.is_none_or(|winner| rule.rank() > winner.rank()) {
                winner = Some(rule);
            }
        });
        Verdict { allowed: winner.is_none_or(|rule| rule.allow), rule: winner }
    }

    /// Every rule that matches, the deciding one first.
    pub fn matching(&self, target: &str) -> Vec<&Rule> {
        let mut rules = Vec::new();
        self.rules.each_match(target, |rule| rules.push(rule));
        rules.sort_unstable_by_key(|rule| std::cmp::Reverse(rule.rank()));
        rules
    }

    /// The rules that apply to the agent, in file order.
    pub fn rules(&self) -> &[Rule] {
        self.rules.in_file_order()
    }

    /// The numbers of the `User-agent` lines that applied.
    pub fn group_lines(&self) -> &[u32] {
        &self.group_lines
    }

    /// The largest `Crawl-delay` asked of the agent.
    pub fn crawl_delay(&self) -> Option<Duration> {
        self.crawl_delay
    }

    /// The values of all `Sitemap` lines as written, which may be relative.
    pub fn sitemaps(&self) -> &[String] {
        &self.sitemaps
    }
}

impl Rule {
    /// How specific it is: the bytes of its pattern, once escapes are unified.
    pub fn length(&self) -> usize {
        self.compiled.length()
    }

    /// The longest rule wins, then `Allow`, then the earlier line.
    fn rank(&self) -> impl Ord + use<> {
        (self.length(), self.allow, std::cmp::Reverse(self.line))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.allow { "Allow: " } else { "Disallow: " })?;
        for c in self.pattern.chars() {
            if c.is_control() { write!(f, "{}", c.escape_default()) } else { write!(f, "{c}") }?;
        }
        write!(f, " (line {})", self.line)
    }
}

/// Whether a failed request for robots.txt means that there is none, which allows everything.
pub fn is_absent(reason: crate::Reason, status: Option<u16>) -> bool {
    use crate::Reason::{HttpStatus, OutOfScope, TooManyRedirects};
    let is_refusal =
        status.is_some_and(|status| (300..500).contains(&status) && !crate::retry::status_may_pass(status));
    matches!(reason, TooManyRedirects | OutOfScope) || (reason == HttpStatus && is_refusal)
}
