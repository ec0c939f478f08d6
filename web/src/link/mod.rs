//! The page's link to whatever runs its job. Every place answers with the same updates.

mod lines;
pub(crate) mod native;
pub mod worker;

use dragline_core::feed::{Job, Update};
use futures_channel::mpsc::{UnboundedSender, unbounded};
use futures_util::future::{AbortHandle, abortable};
use wasm_bindgen_futures::spawn_local;

use crate::driver::Command;
pub(crate) use lines::Lines;
pub(crate) use native::keep_token;

/// Where a job runs.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Place {
    /// In the simulator.
    #[default]
    Demo,
    /// In this browser, through `fetch`.
    Browser,
    /// In the `dragline serve` that the page came from.
    Native,
}

/// A running job. Dropping it ends the job.
pub(crate) struct Link {
    commands: UnboundedSender<Command>,
    task: AbortHandle,
}

impl Link {
    /// Starts the job. The last update is always [`Update::End`].
    pub fn open(place: Place, job: Job, mut take: impl FnMut(Update) + 'static) -> Self {
        let (commands, inbox) = unbounded();
        let (work, task) = abortable(async move {
            let result = match place {
                Place::Native => native::run(&job, inbox, &mut take).await,
                _ => worker::run(place, &job, inbox, &mut take).await,
            };
            if let Err(cause) = result {
                take(Update::End(Some(cause)));
            }
        });
        spawn_local(async { work.await.unwrap_or_default() });
        Self { commands, task }
    }

    pub fn send(&self, command: Command) {
        self.commands.unbounded_send(command).ok();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Hands over the updates in a piece of the feed, and tells whether the last one was among them.
async fn deliver(lines: &mut Lines, piece: &[u8], take: &mut dyn FnMut(Update)) -> Result<bool, String> {
    let mut result = Ok(false);
    lines
        .read(piece, &mut |line| match serde_json::from_slice(line) {
            Ok(update) => {
                result = result.clone().map(|_| matches!(update, Update::End(_)));
                take(update);
            }
            Err(cause) => result = Err(format!("the page could not read the engine's answer: {cause}")),
        })
        .await;
    result
}
