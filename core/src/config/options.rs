//! Every option, once. Flags, job files, the web form, the JS API and the reference all come from this table.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use super::value::{Value, named};
use super::{OptionSpec, Size, Trait};
use crate::dedup::{DedupKind, Merge};
use crate::request::ReferrerPolicy;
use crate::retry::Jitter;
use crate::scope::Scope;

named! {
    /// Which of two equally urgent URLs goes first.
    Order {
        /// The one fewer links from a seed.
        Breadth = "breadth",
        /// The one more links from a seed.
        Depth = "depth",
    }
}

named! {
    /// What a link check tests, beside the links that the crawl follows.
    Check {
        /// Links that leave the crawl.
        External = "external",
        /// Images, scripts, styles and media.
        Assets = "assets",
        /// The `#name` part of links.
        Fragments = "fragments",
    }
}

macro_rules! options {
    ($($group:literal {
        $($(#[doc = $doc:literal])+ $name:ident: $type:ty = $default:expr, $value:literal, [$($trait:ident),*];)*
    })*) => {
        /// The settings of a crawl. Each field is also a flag and a key of a job file.
        #[derive(Clone, PartialEq)]
        pub struct Config {
            $($($(#[doc = $doc])+ pub $name: $type,)*)*
        }

        impl Default for Config {
            fn default() -> Self {
                Self { $($($name: $default,)*)* }
            }
        }

        /// A description of each field of [`Config`].
        pub const OPTIONS: &[OptionSpec] = &[$($(OptionSpec {
            key: stringify!($name),
            group: $group,
            value_name: $value,
            arity: <$type as Value>::ARITY,
            choices: <$type as Value>::CHOICES,
            traits: &[$(Trait::$trait),*],
            help: concat!($($doc),+).trim_ascii(),
            read: |config, texts| Value::read_all(texts).map(|value| config.$name = value),
            write: |config| config.$name.write_all(),
        },)*)*];
    };
}

options! {
    "Seeds" {
        /// Where to start. A seed with no scheme gets https (http for loopback). `{1..500}` in a seed is a range of
        /// IDs, and `{1..}` an open one.
        url: Vec<String> = vec![], "URL", [Rule];
        /// Read seeds from a text, CSV or TSV file; `-` is standard input.
        urls: Option<PathBuf> = None, "FILE", [Rule, Local];
        /// Read seeds with their own method, headers, body and settings from a JSON Lines file.
        requests: Option<PathBuf> = None, "FILE", [Rule, Local];
        /// Take seeds from a sitemap or an index. For a site's root, use those that robots.txt names, else /sitemap.xml.
        sitemap: Vec<String> = vec![], "URL", [Rule];
        /// End an open range after this many misses in a row.
        max_misses: u32 = 5, "N", [Rule];
    }
    "What to crawl" {
        /// Follow links below each seed's folder, on the seeds' hosts, on their registrable domains, or anywhere.
        scope: Scope = Scope::Host, "SCOPE", [Rule];
        /// Follow only links whose URL holds a match of one of these patterns.
        include: Vec<String> = vec![], "REGEX", [Rule];
        /// Follow no link or redirect whose URL holds a match of this pattern.
        exclude: Vec<String> = vec![], "REGEX", [Rule];
        /// Fetch exactly the pages within N links of a seed.
        depth: Option<u32> = None, "N", [Rule];
        /// Request at most N URLs; retries, redirect hops, robots.txt and sitemaps aside.
        max_pages: Option<u64> = None, "N", [Budget];
        /// Request at most N URLs from each host.
        max_pages_per_host: Option<u64> = None, "N", [Budget];
        /// Crawl breadth-first or depth-first. With a depth limit, each level ends before the next begins.
        order: Order = Order::Breadth, "ORDER", [];
        /// Disregard robots.txt, and nofollow in robots meta tags and X-Robots-Tag.
        ignore_robots: bool = false, "", [Rule];
        /// Fetch private and loopback addresses even where their host is no seed's.
        allow_private: bool = false, "", [Rule];
    }
    "Politeness and retries" {
        /// Requests in flight, in all.
        concurrency: u32 = 256, "N", [];
        /// Requests in flight on one host.
        per_host: u32 = 4, "N", [];
        /// Least time between request starts on one host: 100ms, or 0 for loopback. A longer Crawl-delay wins.
        delay: Option<Duration> = None, "DURATION", [];
        /// Park a host whose Crawl-delay or Retry-After is longer than this.
        max_wait: Duration = Duration::from_secs(300), "DURATION", [];
        /// Further tries after a network fault or status 408, 429, 500, 502, 503, 504, 522 or 524.
        retries: u32 = 3, "N", [];
        /// The longest wait before the first retry. It doubles with each one.
        backoff: Duration = Duration::from_secs(1), "DURATION", [];
        /// How much of each wait is left to chance: none, half or all of it.
        jitter: Jitter = Jitter::Equal, "KIND", [];
        /// Time limit for one whole attempt, body included.
        timeout: Duration = Duration::from_secs(30), "DURATION", [];
    }
    "Requests" {
        /// The User-Agent header. Its product token picks the robots.txt group.
        user_agent: String = concat!("dragline/", env!("CARGO_PKG_VERSION")).to_owned(), "TEXT", [];
        /// A header for the seeds' origins only.
        header: Vec<String> = vec![], "'NAME: VALUE'", [Secret];
        /// A cookie for the seeds' origins only.
        cookie: Vec<String> = vec![], "NAME=VALUE", [Secret];
        /// Load cookies from a Netscape cookies.txt file.
        cookies: Option<PathBuf> = None, "FILE", [Local];
        /// HTTP Basic login for the seeds' origins only. `env:VAR` reads it from the environment.
        auth: Option<String> = None, "USER:PASSWORD", [Secret];
        /// An http, https, socks5 or socks5h proxy, instead of the environment's. Several are used in turn.
        proxy: Vec<String> = vec![], "URL", [Secret];
        /// The local address to connect from.
        bind: Option<IpAddr> = None, "ADDRESS", [];
        /// One more trusted root certificate, in PEM form.
        ca_cert: Option<PathBuf> = None, "FILE", [Local];
        /// Accept any TLS certificate.
        insecure: bool = false, "", [];
        /// How much the Referer header tells.
        referrer_policy: ReferrerPolicy = ReferrerPolicy::StrictOriginWhenCrossOrigin, "POLICY", [];
    }
    "Bodies" {
        /// Download these types, such as `application/pdf` or `*/*`, instead of HTML and XHTML.
        accept: Vec<String> = vec![], "TYPE", [Rule];
        /// The largest body, after decompression.
        max_body: Size = Size(32 << 20), "SIZE", [];
        /// Read pages in this charset, whatever they declare.
        encoding: Option<String> = None, "NAME", [Rule];
    }
    "Duplicates" {
        /// How to remember URLs. The Bloom filter and the bitmap save memory and lose some pages.
        dedup: DedupKind = DedupKind::Exact, "KIND", [Rule];
        /// The number of URLs that a Bloom filter or bitmap is sized for.
        capacity: u64 = 10_000_000, "N", [Rule];
        /// A full Bloom filter's or bitmap's chance of taking a new URL for a known one.
        error_rate: f64 = 0.01, "RATE", [Rule];
        /// Count pages as one if they differ only in tracking parameters or parameter order, or share their
        /// rel=canonical URL or their content.
        merge: Vec<Merge> = vec![], "KINDS", [Rule];
    }
    "Scraping" {
        /// A value to extract: `css:SEL`, `css:SEL@attr`, `xpath:EXPR`, `re:REGEX` or `json:PATH`. `NAME[]=` keeps all
        /// matches.
        field: Vec<String> = vec![], "NAME=SELECTOR", [Rule];
        /// Make a row of each match. Fields are then relative to the match.
        each: Option<String> = None, "SELECTOR", [Rule];
        /// Follow these links instead of every link.
        follow: Vec<String> = vec![], "SELECTOR", [Rule];
        /// Follow these URLs as well, such as those that a regex finds in a script.
        also_follow: Vec<String> = vec![], "SELECTOR", [Rule];
        /// Follow this link to the next page, instead of every link. It costs no depth.
        next: Option<String> = None, "SELECTOR", [Rule];
        /// Request the same URL with this query parameter, until its value is empty or repeats.
        next_param: Option<String> = None, "NAME=SELECTOR", [Rule];
        /// Fetch each row's detail page.
        detail: Option<String> = None, "SELECTOR", [Rule];
        /// A value to join to the row from its detail page.
        detail_field: Vec<String> = vec![], "NAME=SELECTOR", [Rule];
        /// Submit the form on this page before the crawl, and again when the session ends.
        login: Option<String> = None, "URL", [Rule];
        /// A value for the login form. `env:VAR` reads it from the environment.
        login_field: Vec<String> = vec![], "NAME=VALUE", [Secret];
        /// Something that a page shows only to a user who is logged in.
        login_check: Option<String> = None, "SELECTOR", [];
        /// Put each page's links and their text in its record.
        links: bool = false, "", [Rule];
        /// Test these too, without following them. Implies --links.
        check: Vec<Check> = vec![], "KINDS", [Rule];
        /// Put each page's main content in its record as Markdown.
        markdown: bool = false, "", [Rule];
        /// What goes into Markdown, instead of main, `[role=main]` or body.
        content: Option<String> = None, "SELECTOR", [Rule];
        /// What stays out of Markdown.
        strip: Vec<String> = vec![], "SELECTOR", [Rule];
    }
    "Output" {
        /// Write records to a .jsonl or .csv file, or an archive to a .warc.gz file, instead of standard output.
        output: Vec<PathBuf> = vec![], "FILE", [Rule, Local];
        /// Write rows to a .csv or .jsonl file of their own.
        items: Option<PathBuf> = None, "FILE", [Rule, Local];
        /// Save bodies as files below this folder.
        save: Option<PathBuf> = None, "DIR", [Rule, Local];
        /// Save each page as a Markdown file below this folder.
        markdown_dir: Option<PathBuf> = None, "DIR", [Rule, Local];
        /// Replace output files that are not empty.
        overwrite: bool = false, "", [Local];
        /// With fetch: carry a CSV list's other columns to the output.
        keep_columns: bool = false, "", [Rule, Local];
        /// With fetch: write records in the order of the seeds.
        ordered: bool = false, "", [Rule, Local];
        /// Exit with status 3 if any URL failed, or was skipped as robots_unreachable or host_parked.
        strict: bool = false, "", [];
        /// Print warnings and errors only.
        quiet: bool = false, "", [];
        /// Print each decision and its reason.
        verbose: bool = false, "", [];
    }
    "Resuming and sharing" {
        /// Keep progress in this folder, so that the same command goes on where it stopped.
        state: Option<PathBuf> = None, "DIR", [Local];
        /// With --state: queue the failed URLs again.
        retry_failed: bool = false, "", [Local];
        /// Keep responses in this folder, and ask on a recrawl whether they changed.
        cache: Option<PathBuf> = None, "DIR", [Local];
        /// With --cache: replay stored responses and send no request.
        offline: bool = false, "", [Local];
        /// Be one of several workers on a crawl that this Redis or Valkey server holds.
        redis: Option<String> = None, "URL", [Local, Secret];
        /// With --redis: the name of the shared crawl.
        name: Option<String> = None, "JOB", [Local];
    }
}
