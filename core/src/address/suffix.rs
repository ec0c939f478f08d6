//! Public suffixes such as `com.cn`, below which names have different owners.

use psl::{Info, Psl, Type};

use super::literal_address;

type Labels<'i, 'a> = &'i mut dyn Iterator<Item = &'a [u8]>;

/// A list of suffix rules.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SuffixList(fn(Labels) -> Info);

impl SuffixList {
    /// The Public Suffix List.
    pub const PUBLIC: Self = Self(|labels| psl::List.find(labels));
    /// Any last label is a suffix, and nothing longer. For made-up names under `.test`, so says the public list.
    pub const LAST_LABEL: Self =
        Self(|labels| Info { len: labels.next().map_or(0, <[u8]>::len), typ: Some(Type::Icann) });

    /// The registrable domain of a host, or the host itself where it has none.
    pub fn domain_of(self, host: &str) -> &str {
        if literal_address(host).is_some() {
            return host;
        }
        let domain = self.domain(host.as_bytes());
        domain.and_then(|domain| str::from_utf8(domain.trim().as_bytes()).ok()).unwrap_or(host)
    }

    pub fn is_suffix(self, name: &str) -> bool {
        self.suffix(name.as_bytes()).is_some_and(|suffix| suffix.trim().as_bytes() == name.as_bytes())
    }

    /// Whether a rule other than the default one covers this host.
    pub fn knows(self, host: &str) -> bool {
        self.suffix(host.as_bytes()).is_some_and(|suffix| suffix.is_known())
    }
}

impl Psl for SuffixList {
    fn find<'a, T: Iterator<Item = &'a [u8]>>(&self, mut labels: T) -> Info {
        self.0(&mut labels)
    }
}

#[cfg(test)]
mod tests {
    use super::SuffixList;

    #[test]
    fn made_up_names_have_the_same_owner_in_both_lists() {
        for (host, domain) in [("a.b.shop.test", "shop.test"), ("shop.test.", "shop.test"), ("test", "test")]
        {
            for list in [SuffixList::PUBLIC, SuffixList::LAST_LABEL] {
                assert_eq!((list.domain_of(host), list.is_suffix(host)), (domain, host == "test"));
            }
        }
    }

    #[test]
    fn the_public_list_parts_the_tenants_of_a_suffix() {
        assert_eq!(SuffixList::PUBLIC.domain_of("www.shop.com.cn"), "shop.com.cn");
        assert_eq!(SuffixList::PUBLIC.domain_of("www.me.github.io"), "me.github.io");
    }
}
