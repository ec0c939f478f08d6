//! Which links belong to the crawl: scope, filters, traps and private addresses.

use std::net::IpAddr;
use std::sync::Arc;

use hashbrown::HashSet;

use crate::address::{SuffixList, WebUrl, host_of, is_loopback, literal_address, target_of};
use crate::config::{Config, ConfigError, named};
use crate::libraries::{Libraries, compile_all};
use crate::pattern::UrlPattern;

/// A longer link is taken for a trap.
pub const MAX_LINK_BYTES: usize = 2048;
/// So is a link that holds one path segment or query parameter more often than this.
pub const MAX_REPEATS: usize = 8;

named! {
    /// How far a crawl may go from its seeds.
    Scope {
        /// Below each seed's folder.
        Path = "path",
        /// The seeds' hosts, on any port.
        Host = "host",
        /// The seeds' registrable domains.
        Domain = "domain",
        /// Everywhere.
        Any = "any",
    }
}

named! {
    /// Why a link gets no record. Stored state names these by position, so new ones go last.
    PassedOver {
        /// It is outside the scope.
        OutOfScope = "out_of_scope",
        /// It matches an `exclude` pattern.
        Excluded = "excluded",
        /// It matches no `include` pattern.
        NotIncluded = "not_included",
        /// It is beyond the depth limit.
        Depth = "depth",
        /// It is too long, or repeats itself.
        Trap = "trap",
        /// Its page says `nofollow`.
        Nofollow = "nofollow",
        /// Following it would end the session.
        Logout = "logout",
        /// The crawl's page budget is spent.
        MaxPages = "max_pages",
        /// Its host's page budget is spent.
        MaxPagesPerHost = "max_pages_per_host",
        /// It is not an http or https URL.
        Unusable = "unusable",
    }
}

/// The limits that seeds and options set on links.
#[derive(Debug, Clone)]
pub struct Bounds {
    scope: Scope,
    suffixes: SuffixList,
    allow_private: bool,
    include: Vec<Arc<dyn UrlPattern>>,
    exclude: Vec<Arc<dyn UrlPattern>>,
    seed_hosts: HashSet<Box<str>>,
    /// What else is in scope: twins, domains, or hosts with a folder.
    realms: HashSet<Box<str>>,
}

impl Bounds {
    /// The bounds of a job that has no seeds yet.
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        Self::with(Libraries::ALL, config)
    }

    pub(crate) fn with(libraries: &Libraries, config: &Config) -> Result<Self, ConfigError> {
        Ok(Self {
            scope: config.scope,
            suffixes: libraries.suffixes,
            allow_private: config.allow_private,
            include: compile_all(libraries.url_pattern, "include", &config.include)?,
            exclude: compile_all(libraries.url_pattern, "exclude", &config.exclude)?,
            seed_hosts: HashSet::new(),
            realms: HashSet::new(),
        })
    }

    /// Widens the scope to a seed, and lets its host be a private address.
    pub fn add_seed(&mut self, url: &WebUrl) {
        self.seed_hosts.get_or_insert_with(url.host(), |host| host.into());
        if self.scope != Scope::Host {
            self.adopt(url);
        }
    }

    /// Widens the scope as if `url` were a seed.
    pub fn adopt(&mut self, url: &WebUrl) {
        let folder = &url.path()[..url.path().rfind('/').map_or(0, |slash| slash + 1)];
        self.realms.insert(match self.scope {
            Scope::Path => format!("{}{folder}", url.host()).into(),
            Scope::Host => url.host().into(),
            Scope::Domain => self.suffixes.domain_of(url.host()).into(),
            Scope::Any => return,
        });
    }

    /// Whether an absolute URL is within the scope.
    pub fn in_scope(&self, url: &str) -> bool {
        let host = host_of(url);
        match self.scope {
            Scope::Any => true,
            Scope::Host => self.seed_hosts.contains(host) || self.realms.contains(host),
            Scope::Domain => self.realms.contains(self.suffixes.domain_of(host)),
            Scope::Path => {
                let place = format!("{host}{}/", target_of(url).split('?').next().unwrap_or_default());
                place.match_indices('/').any(|(slash, _)| self.realms.contains(&place[..=slash]))
            }
        }
    }

    /// The `exclude` pattern that an absolute URL matches.
    pub fn excluded_by(&self, url: &str) -> Option<&str> {
        self.exclude.iter().find(|pattern| pattern.finds(url)).map(|pattern| pattern.written())
    }

    /// Why a link to this absolute URL is not followed, whatever its depth.
    pub fn judge(&self, url: &str) -> Result<(), PassedOver> {
        if !self.in_scope(url) {
            Err(PassedOver::OutOfScope)
        } else if self.excluded_by(url).is_some() {
            Err(PassedOver::Excluded)
        } else if !self.include.is_empty() && !self.include.iter().any(|pattern| pattern.finds(url)) {
            Err(PassedOver::NotIncluded)
        } else if is_trap(url) {
            Err(PassedOver::Trap)
        } else {
            Ok(())
        }
    }

    /// Whether this host may be a private address.
    pub fn may_be_private(&self, host: &str) -> bool {
        self.allow_private || self.seed_hosts.contains(host)
    }

    /// Whether this host is private by its very spelling, and may not be.
    pub fn bars_host(&self, host: &str) -> bool {
        !self.may_be_private(host) && is_spelt_private(host)
    }
}

pub(crate) fn is_spelt_private(host: &str) -> bool {
    is_loopback(host) || literal_address(host).is_some_and(is_private)
}

/// Whether one host is the other with `www.` before it.
pub(crate) fn are_twins(a: &str, b: &str) -> bool {
    a.strip_prefix("www.") == Some(b) || b.strip_prefix("www.") == Some(a)
}

fn is_trap(url: &str) -> bool {
    let target = target_of(url);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    url.len() > MAX_LINK_BYTES || repeats(path, b'/') || repeats(query, b'&')
}

/// A parameter repeats only with the same value: `id[]=1&id[]=2` is a list, not a trap.
fn repeats(text: &str, separator: u8) -> bool {
    if text.bytes().filter(|&byte| byte == separator).count() < MAX_REPEATS {
        return false;
    }
    let mut parts: Vec<&str> = text.strip_prefix('/').unwrap_or(text).split(char::from(separator)).collect();
    parts.sort_unstable();
    parts.windows(MAX_REPEATS + 1).any(|run| run[0] == run[MAX_REPEATS])
}

/// Whether an address is this machine's, a local network's, or otherwise not on the public internet.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let shared_or_reserved =
                matches!(v4.octets(), [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _]);
            v4.is_private() || v4.is_loopback() || v4.is_link_local() || shared_or_reserved
        }
        IpAddr::V6(v6) => {
            let embedded =
                |high: u16, low: u16| is_private(IpAddr::V4((u32::from(high) << 16 | u32::from(low)).into()));
            match v6.segments() {
                // IPv4-compatible, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
                [0, 0, 0, 0, 0, 0, high, low]
                | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
                | [0x2002, high, low, ..] => embedded(high, low),
                [first, second, third, ..] => first >= 0xfc00 || (first, second, third) == (0x64, 0xff9b, 1),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounds(config: Config, seed: &str) -> Bounds {
        let mut bounds = Bounds::new(&config).unwrap();
        bounds.add_seed(&seed.parse().unwrap());
        bounds
    }

    #[test]
    fn each_scope_is_wider_than_the_last() {
        let links = [
            "https://a.shop.com.cn:8/docs/x/y",
            "http://a.shop.com.cn/docs2/",
            "http://b.shop.com.cn/docs/",
            "http://other.com.cn/docs/",
        ];
        for (&scope, reach) in Scope::ALL.iter().zip(1..) {
            let bounds = bounds(Config { scope, ..Config::default() }, "http://a.shop.com.cn/docs/start?p=/");
            assert_eq!(links.map(|link| bounds.in_scope(link)), [0, 1, 2, 3].map(|n| n < reach), "{scope}");
        }
    }

    #[test]
    fn addresses_have_no_domain() {
        let bounds = bounds(Config { scope: Scope::Domain, ..Config::default() }, "http://127.0.0.1/");
        assert!(!bounds.in_scope("http://127.1.0.1/"));
    }

    #[test]
    fn a_chinese_pattern_finds_its_escaped_url() {
        let bounds = bounds(Config { include: vec!["/新闻/".into()], ..Config::default() }, "http://h/");
        assert_eq!(bounds.judge("http://h/%E6%96%B0%E9%97%BB/1"), Ok(()));
        assert_eq!(bounds.judge("http://h/other"), Err(PassedOver::NotIncluded));
    }

    #[test]
    fn nine_repeats_are_a_trap_and_a_list_is_not() {
        assert!(
            !is_trap(&format!("http://h{}", "/a".repeat(8)))
                && is_trap(&format!("http://h{}", "/a/b".repeat(9)))
        );
        assert!(is_trap(&format!("http://h/?x={}", "&x=".repeat(8))));
        assert!(!is_trap(&format!("http://h/?{}", (0..20).map(|n| format!("id={n}&")).collect::<String>())));
    }

    #[test]
    fn private_addresses_are_known_in_every_form() {
        let private = ["10.1.2.3", "169.254.0.9", "100.64.0.1", "0.0.0.0", "::1", "::", "fd00::1", "fe80::1"];
        for address in private.into_iter().chain(["::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:c0a8:1::"]) {
            assert!(is_private(address.parse().unwrap()), "{address}");
        }
        for address in ["203.0.113.7", "100.128.0.1", "2001:db8::1", "64:ff9b::cb00:7107"] {
            assert!(!is_private(address.parse().unwrap()), "{address}");
        }
    }
}
