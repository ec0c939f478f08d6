//! Carrying out one fetch, from the request to the analysed reply.

use dragline_core::{Fault, Fetch, Head, Intake, Reply, TaskId};
use tokio::time::{Instant, timeout_at};

use super::recorder::Recorded;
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
    pub recorded: Option<Box<Recorded>>,
}

impl Arrival {
    pub fn new(task: TaskId, reply: Reply, at: Instant) -> Self {
        Self { task, reply, at, was_coded: false, unread_body: None, recorded: None }
    }
}

impl Errand {
    pub async fn run(mut self, network: &Network) -> Arrival {
        let (task, deadline) = (self.fetch.task(), Instant::now() + self.fetch.timeout);
        let (head, mut body) = match self.send(network, deadline).await {
            Ok(response) => response,
            Err(fault) => return Arrival::new(task, fault.into(), Instant::now()),
        };
        let mut intake = self.fetch.intake(head);
        let is_unread = !intake.wants_more();
        let fault = self.read(&mut intake, &mut body, deadline).await.err();
        let (at, was_coded) = (Instant::now(), body.is_coded());
        let unread_body = (self.hands_over_body && is_unread).then(|| Box::new(body));
        Arrival { task, reply: intake.finish(fault), at, was_coded, unread_body, recorded: None }
    }

    pub async fn send(&mut self, network: &Network, deadline: Instant) -> Result<(Head, Body), Fault> {
        let sent = timeout_at(deadline, network.send(&mut self.fetch, self.keeps_alive)).await;
        sent.unwrap_or_else(|_| Err(self.fetch.timed_out()))
    }

    pub async fn read(
        &self,
        intake: &mut Intake<'_>,
        body: &mut Body,
        deadline: Instant,
    ) -> Result<(), Fault> {
        timeout_at(deadline, feed(intake, body)).await.unwrap_or_else(|_| Err(self.fetch.timed_out()))
    }
}

/// Gives the intake as much of the body as it wants.
pub(super) async fn feed(intake: &mut Intake<'_>, body: &mut Body) -> Result<(), Fault> {
    while intake.wants_more()
        && let Some(piece) = body.next().await?
    {
        intake.push(piece);
    }
    Ok(())
}
