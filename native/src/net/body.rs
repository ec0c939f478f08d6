//! A response's body as a stream of decoded pieces.

use std::io;

use bytes::Bytes;
use dragline_core::{Fault, Reason};
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, Version};

use super::coding::Decoder;
use super::fault::{causes, innermost};

pub(crate) struct Body {
    response: reqwest::Response,
    decoder: Result<Option<Decoder>, String>,
    /// Whether only the end of the connection says where it ends.
    ends_at_close: bool,
    /// If there is one, all that is read is copied to it.
    pub tape: Option<Box<Tape>>,
}

/// A body as it was sent, content coding and all.
#[derive(Default)]
pub(crate) struct Tape {
    pub bytes: Vec<u8>,
    pub has_ended: bool,
}

impl Body {
    pub(super) fn new(response: reqwest::Response, headers: &HeaderMap) -> Self {
        let is_framed = headers.contains_key(CONTENT_LENGTH) || headers.contains_key(TRANSFER_ENCODING);
        Self {
            ends_at_close: !is_framed && response.version() < Version::HTTP_2,
            decoder: Decoder::new(headers),
            response,
            tape: None,
        }
    }

    /// A body that was sent earlier, with these headers.
    pub fn stored(as_sent: Bytes, headers: &HeaderMap) -> Self {
        Self::new(http::Response::new(as_sent).into(), headers)
    }

    pub fn is_coded(&self) -> bool {
        matches!(self.decoder, Ok(Some(_)))
    }

    /// The next piece, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Fault> {
        let broken = |cause: String| Fault::new(Reason::ContentEncoding, cause);
        loop {
            if let Some(decoder) = self.decoder.as_mut().map_err(|cause| broken(cause.clone()))?
                && let Some(piece) = decoder.pull().map_err(broken)?
            {
                return Ok(Some(piece));
            }
            let piece = self.next_as_sent().await?;
            if let Some(tape) = &mut self.tape {
                tape.bytes.extend_from_slice(piece.as_deref().unwrap_or_default());
                tape.has_ended = piece.is_none();
            }
            match (piece, &mut self.decoder) {
                (Some(piece), Ok(Some(decoder))) => decoder.feed(piece),
                (None, Ok(Some(decoder))) if !decoder.is_at_end() => {
                    return Err(Fault::new(Reason::Truncated, "the compressed body stops short of its end"));
                }
                (piece, _) => return Ok(piece),
            }
        }
    }

    async fn next_as_sent(&mut self) -> Result<Option<Bytes>, Fault> {
        let is_eof = |cause: &(dyn std::error::Error + 'static)| {
            cause
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof)
        };
        match self.response.chunk().await {
            Ok(piece) => Ok(piece),
            // Many servers close without TLS's closing alert, and browsers take that as the end.
            Err(error) if self.ends_at_close && causes(&error).any(is_eof) => Ok(None),
            Err(error) => {
                Err(Fault::new(Reason::Truncated, format!("the body stopped short: {}", innermost(&error))))
            }
        }
    }
}
