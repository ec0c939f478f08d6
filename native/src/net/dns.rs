//! Cached name resolution, and the guard against names that lead to private addresses.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use dragline_core::scope::is_private;
use hashbrown::HashMap;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::OnceCell;

/// The system's resolver does not tell a record's own lifetime.
const LIFETIME: Duration = Duration::from_secs(300);
const MAX_NAMES: usize = 20_000;

type Lookup = Arc<OnceCell<Vec<IpAddr>>>;

/// Requests for one name share one lookup. Failures are not kept.
#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<String, (Instant, Lookup)>>);

impl Cache {
    async fn addresses(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let ask =
            || async { Ok(tokio::net::lookup_host((name, 0)).await?.map(|address| address.ip()).collect()) };
        self.lookup(name).get_or_try_init(ask).await.cloned()
    }

    fn lookup(&self, name: &str) -> Lookup {
        let mut names = self.0.lock().expect("nothing panics under this lock");
        if names.len() >= MAX_NAMES {
            names.clear();
        }
        let fresh = || (Instant::now(), Lookup::default());
        let entry = names.entry_ref(name).or_insert_with(fresh);
        if entry.0.elapsed() > LIFETIME {
            *entry = fresh();
        }
        entry.1.clone()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the name leads to a private address")]
pub(super) struct PrivateAddress;

/// The addresses that it gives are the very ones dialled, so a name cannot pass the guard and then change.
pub(super) struct Resolver {
    pub cache: Arc<Cache>,
    pub may_be_private: bool,
    /// The user chose the proxy, so it may be anywhere.
    pub proxy_host: Option<String>,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let cache = self.cache.clone();
        let may_be_private = self.may_be_private || self.proxy_host.as_deref() == Some(name.as_str());
        Box::pin(async move {
            let mut addresses = cache.addresses(name.as_str()).await?;
            addresses.retain(|&address| may_be_private || !is_private(address));
            if addresses.is_empty() {
                return Err(PrivateAddress.into());
            }
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_name_that_leads_to_loopback_needs_consent() {
        let resolve = |may_be_private| {
            Resolver { cache: Arc::default(), may_be_private, proxy_host: None }
                .resolve("localhost".parse().unwrap())
        };
        assert!(resolve(false).await.is_err_and(|error| error.is::<PrivateAddress>()));
        assert!(resolve(true).await.unwrap().next().unwrap().ip().is_loopback());
    }
}
