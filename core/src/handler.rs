//! The user's own stages in the way of a request.

use crate::address::WebUrl;
use crate::exchange::{Fetch, Response};

/// A handler's reason for stopping a task. The record is `skipped` as `refused`, with this message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal(pub String);

impl From<&str> for Refusal {
    fn from(message: &str) -> Self {
        Self(message.to_owned())
    }
}

/// A handler's judgement of a response.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// Leave it to the next handler, and then to the usual rules.
    Pass,
    /// Take it as a success, whatever its status.
    Accept,
    /// Try again under the retry policy. If no try is left, the task fails with this message.
    Retry(String),
    /// Stop the task.
    Refuse(Refusal),
}

/// A stage that sees each request, redirect and response. Handlers run in the order in which they were added.
pub trait Handler: Send + Sync {
    /// Edits or refuses a request, just before it is sent. It sees each hop and retry, and robots.txt too.
    fn on_request(&self, _request: &mut Fetch) -> Result<(), Refusal> {
        Ok(())
    }

    /// May refuse to follow a redirect.
    fn on_redirect(&self, _response: &Response, _to: &WebUrl) -> Result<(), Refusal> {
        Ok(())
    }

    /// Judges a response, robots.txt aside. The first verdict other than [`Verdict::Pass`] stands.
    fn on_response(&self, _response: &Response) -> Verdict {
        Verdict::Pass
    }
}
