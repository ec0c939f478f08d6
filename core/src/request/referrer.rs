//! The `Referer` header, under the Referrer Policy standard.

use std::borrow::Cow;

use crate::address::WebUrl;
use crate::config::named;

named! {
    /// How much a request tells of the page that linked to it.
    ReferrerPolicy {
        /// Nothing.
        NoReferrer = "no-referrer",
        /// The whole URL, except from https to http.
        NoReferrerWhenDowngrade = "no-referrer-when-downgrade",
        /// The whole URL, to its own origin only.
        SameOrigin = "same-origin",
        /// The origin.
        Origin = "origin",
        /// The origin, except from https to http.
        StrictOrigin = "strict-origin",
        /// The whole URL to its own origin, and the origin to others.
        OriginWhenCrossOrigin = "origin-when-cross-origin",
        /// Like `OriginWhenCrossOrigin`, but nothing from https to http. Browsers use this.
        StrictOriginWhenCrossOrigin = "strict-origin-when-cross-origin",
        /// The whole URL, always.
        UnsafeUrl = "unsafe-url",
    }
}

impl ReferrerPolicy {
    pub(crate) fn referrer<'a>(self, from: &'a WebUrl, to: &WebUrl) -> Option<Cow<'a, str>> {
        use ReferrerPolicy::*;
        let same_origin = from.origin() == to.origin();
        let downgrade = from.is_https() && !to.is_https();
        let whole = match self {
            NoReferrer => return None,
            SameOrigin if !same_origin => return None,
            NoReferrerWhenDowngrade | StrictOrigin | StrictOriginWhenCrossOrigin if downgrade => return None,
            Origin | StrictOrigin => false,
            OriginWhenCrossOrigin | StrictOriginWhenCrossOrigin => same_origin,
            SameOrigin | NoReferrerWhenDowngrade | UnsafeUrl => true,
        };
        Some(if whole { from.as_str().into() } else { format!("{}/", from.origin()).into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_tells_other_origins_only_the_origin() {
        let from = WebUrl::parse("https://a.test/secret?key=1").unwrap();
        let sent = ["https://a.test/b", "https://b.test/", "http://a.test/"].map(|to| {
            ReferrerPolicy::StrictOriginWhenCrossOrigin
                .referrer(&from, &to.parse().unwrap())
                .map(Cow::into_owned)
        });
        assert_eq!(sent, [Some(from.to_string()), Some("https://a.test/".into()), None]);
    }
}
