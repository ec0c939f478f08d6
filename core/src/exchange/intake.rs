//! The headers-first gate: how much of a body to read, decided before reading it.

use bytes::Bytes;
use http::Method;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};

use super::{Content, Extent, Fetch, Head, Reader, Reply, Response};
use crate::config::Size;
use crate::page::{self, MediaType, SNIFF_BYTES};
use crate::record::{Fault, Reason};
use crate::request::is_redirect;
use crate::task::Purpose;
use crate::{robots, sitemap};

/// Reading a short redirect or error to its end keeps the connection, and gives handlers its text.
const MAX_REDIRECT_BYTES: usize = 64 << 10;
const MAX_ERROR_BYTES: usize = 1 << 20;

/// Takes in one response, and says when it has had enough.
pub struct Intake<'a> {
    fetch: &'a Fetch,
    head: Head,
    media: Option<MediaType>,
    is_success: bool,
    limit: usize,
    /// Whether a body that passes `limit` is cut there, rather than refused.
    may_cut: bool,
    must_sniff: bool,
    /// Most bodies come in one piece, which is then never copied.
    first: Bytes,
    joined: Vec<u8>,
    stop: Option<(Extent, Option<Fault>)>,
}

impl<'a> Intake<'a> {
    pub(super) fn new(fetch: &'a Fetch, head: Head) -> Self {
        let settings = fetch.settings();
        let is_success = settings.accepts_status(head.status);
        let max_body =
            usize::try_from(settings.max_body.unwrap_or(fetch.plan.config.max_body.0)).unwrap_or(usize::MAX);
        let (limit, may_cut) = match fetch.purpose() {
            _ if is_redirect(head.status) => (MAX_REDIRECT_BYTES, true),
            _ if !is_success => (MAX_ERROR_BYTES, true),
            // One byte more lets the parser see that its last line was cut.
            Purpose::Robots => (robots::MAX_BYTES + 1, true),
            Purpose::Sitemap => (sitemap::MAX_BYTES + 1, true),
            _ => (max_body, settings.accept_truncated),
        };
        let declared = head
            .headers
            .get_all(CONTENT_TYPE)
            .iter()
            .rev()
            .find_map(|value| MediaType::parse(value.as_bytes()));
        let is_gated = is_success
            && !is_redirect(head.status)
            && matches!(fetch.purpose(), Purpose::Page | Purpose::Detail);
        let mut intake = Self {
            must_sniff: is_gated && declared.is_none(),
            media: declared,
            first: Bytes::new(),
            joined: Vec::new(),
            stop: None,
            fetch,
            head,
            is_success,
            limit,
            may_cut,
        };
        let has_no_body = fetch.method == Method::HEAD || matches!(intake.head.status, 204 | 205 | 304);
        if has_no_body || (is_success && (settings.headers_only || fetch.purpose() == Purpose::Probe)) {
            intake.stop = Some((Extent::Unread, None));
        } else if is_gated {
            intake.check_type();
        }
        if intake.wants_more() && !may_cut && intake.declared_length().is_some_and(|length| length > limit) {
            intake.stop = Some((Extent::Unread, Some(intake.too_large())));
        }
        intake
    }

    /// The response's head.
    pub fn head(&self) -> &Head {
        &self.head
    }

    /// Whether to go on reading. If not, the driver drops the rest of the body.
    pub fn wants_more(&self) -> bool {
        self.stop.is_none()
    }

    /// Takes the next piece of the body, decompressed.
    pub fn push(&mut self, mut piece: Bytes) {
        if !self.wants_more() {
            return;
        }
        let room = self.limit - self.body().len();
        let overflows = piece.len() > room;
        piece.truncate(room);
        // Holding on to a piece makes the driver allocate another buffer, so only one that may be all is held.
        if self.body().is_empty() && self.declared_length().is_none_or(|length| length <= piece.len()) {
            self.first = piece;
        } else {
            if self.joined.is_empty() {
                // A declared length is only a claim, so it reserves no more than a large page needs.
                self.joined.reserve(self.declared_length().unwrap_or(0).min(self.limit).min(8 << 20));
                self.joined.extend_from_slice(&std::mem::take(&mut self.first));
            }
            self.joined.extend_from_slice(&piece);
        }
        if overflows || self.body().len() >= SNIFF_BYTES {
            self.sniff();
        }
        if overflows && self.wants_more() {
            self.stop = Some((Extent::Part, (!self.may_cut).then(|| self.too_large())));
        }
    }

    /// Ends the intake and analyses the body. `fault` is what kept the driver from reading on, if anything did.
    pub fn finish(mut self, fault: Option<Fault>) -> Reply {
        let is_bearable = |fault: &Fault| {
            // The status of an error or a redirect stands, whatever becomes of its body.
            !self.is_success || (self.fetch.settings().accept_truncated && fault.reason == Reason::Truncated)
        };
        let ending = match fault {
            None => (Extent::Whole, None),
            Some(fault) => (Extent::Part, Some(fault).filter(|fault| !is_bearable(fault))),
        };
        if self.wants_more() && ending.1.is_none() {
            self.sniff();
        }
        let (extent, fault) = self.stop.take().unwrap_or(ending);
        let body = if self.joined.is_empty() { self.first } else { self.joined.into() };
        let was_redirected = self.head.redirected_to.is_some();
        let url = self.head.redirected_to.unwrap_or_else(|| self.fetch.url.clone());
        let is_read = extent != Extent::Unread && fault.is_none();
        let media = self.media.or_else(|| (is_read && !body.is_empty()).then(|| MediaType::sniff(&body)));
        let text = media
            .as_ref()
            .filter(|media| is_read && media.is_text() && self.fetch.purpose() != Purpose::Sitemap);
        let encoding = text.map(|media| page::detect_encoding(&body, media, self.fetch.plan.encoding, &url));
        let response =
            Response { url, status: self.head.status, headers: self.head.headers, body, media, encoding };
        let reader =
            Reader { plan: &self.fetch.plan, role: self.fetch.role, settings: self.fetch.settings() };
        let content =
            if is_read && self.is_success { Content::of(reader, &response) } else { Content::Nothing };
        Reply { response: Some(Box::new(response)), fault, extent, content, was_redirected, freshness: None }
    }

    fn body(&self) -> &[u8] {
        if self.joined.is_empty() { &self.first } else { &self.joined }
    }

    fn declared_length(&self) -> Option<usize> {
        let length = self
            .head
            .headers
            .get(CONTENT_LENGTH)
            .filter(|_| !self.head.headers.contains_key(CONTENT_ENCODING))?;
        length.to_str().ok()?.parse().ok()
    }

    fn sniff(&mut self) {
        if std::mem::take(&mut self.must_sniff) && !self.body().is_empty() {
            self.media = Some(MediaType::sniff(self.body()));
            self.check_type();
        }
    }

    fn check_type(&mut self) {
        let plan = &self.fetch.plan;
        // Many APIs label their JSON as plain text or JavaScript.
        let may_be_json = |media: &MediaType| {
            media.is_json() || media.essence == "text/plain" || media.essence.ends_with("/javascript")
        };
        let is_wanted =
            |media: &MediaType| plan.accept.admits(&media.essence) || (plan.reads_json && may_be_json(media));
        if let Some(media) = self.media.as_ref().filter(|media| !is_wanted(media)) {
            let message = format!("its type is {}, which --accept does not name", media.essence);
            self.stop = Some((Extent::Unread, Some(Fault::new(Reason::ContentType, message))));
        }
    }

    fn too_large(&self) -> Fault {
        Fault::new(
            Reason::TooLarge,
            format!("its body is larger than the limit of {}", Size(self.limit as u64)),
        )
    }
}
