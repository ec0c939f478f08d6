//! Carrying out one fetch, from the request to the analysed reply.

use dragline_core::{Fetch, Reply, TaskId};
use tokio::time::{Instant, timeout_at};

use crate::net::{Body, Network};

/// A fetch, and how the engine wants it done.
pub(super) struct Errand {
    pub fetch: Fetch,
    pub keeps_alive: bool,
    /// Whether a body that the crawler leaves unread goes to the caller, instead of being dropped.
    pub hands_over_body: bool,
}

pub(super) struct Arrival {
    pub task: TaskId,
    pub reply: Reply,
    pub at: Instant,
    pub was_coded: bool,
    pub unread_body: Option<Box<Body>>,
}

impl Errand {
    pub async fn run(mut self, network: &Network) -> Arrival {
        let (task, deadline) = (self.fetch.task(), Instant::now() + self.fetch.timeout);
        let sent = timeout_at(deadline, network.send(&mut self.fetch, self.keeps_alive)).await;
        let (head, mut body) = match sent.unwrap_or_else(|_| Err(self.fetch.timed_out())) {
            Ok(response) => response,
            Err(fault) => {
                return Arrival {
                    task,
                    reply: fault.into(),
                    at: Instant::now(),
                    was_coded: false,
                    unread_body: None,
                };
            }
        };
        let mut intake = self.fetch.intake(head);
        let is_unread = !intake.wants_more();
        let read = async {
            while intake.wants_more()
                && let Some(piece) = body.next().await?
            {
                intake.push(piece);
            }
            Ok(())
        };
        let fault = timeout_at(deadline, read).await.unwrap_or_else(|_| Err(self.fetch.timed_out())).err();
        let (at, was_coded) = (Instant::now(), body.is_coded());
        let unread_body = (self.hands_over_body && is_unread).then(|| Box::new(body));
        Arrival { task, reply: intake.finish(fault), at, was_coded, unread_body }
    }
}
