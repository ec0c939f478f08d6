//! Jobs that run in the `dragline serve` that the page came from.

use std::pin::pin;

use dragline_core::feed::{Job, Update};
use futures_channel::mpsc::UnboundedReceiver;
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use gloo_net::http::{Request, RequestBuilder};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::{Lines, Place, deliver};
use crate::driver::Command;
use crate::driver::stream::{AbortOnDrop, Pieces};
use crate::shell::browser::{recall, remember, window};
use crate::shell::route;

const TOKEN_KEY: &str = "dragline.token";
const GONE: &str = "the connection to dragline serve was lost";

/// Whether the page came from a `dragline serve` that takes its token.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Server {
    /// It has not answered yet.
    Unknown,
    Absent,
    /// It hosts the demo site at this URL.
    Present(AttrValue),
}

impl Server {
    /// The best place there is to fetch from a real site.
    pub fn real_place(&self) -> Place {
        if matches!(self, Self::Present(_)) { Place::Native } else { Place::Browser }
    }
}

/// Moves the token from the address into storage, so that the address can be shared.
pub fn keep_token() {
    let location = window().location();
    let token =
        route::query(&location.search().unwrap_or_default()).into_iter().find(|(key, _)| key == "token");
    if let Some((_, token)) = token {
        remember(TOKEN_KEY, &token);
        if recall(TOKEN_KEY).is_some() {
            route::replace(&route::shareable(&location.hash().unwrap_or_default()));
        }
    }
}

fn token() -> Option<String> {
    let given = route::query(&window().location().search().ok()?).into_iter().find(|(key, _)| key == "token");
    given
        .map(|(_, token)| token)
        .or_else(|| recall(TOKEN_KEY))
        .filter(|token| token.bytes().all(|b| b.is_ascii_hexdigit()))
}

fn post(path: &str) -> RequestBuilder {
    Request::post(path).header("authorization", &format!("Bearer {}", token().unwrap_or_default()))
}

#[hook]
pub(crate) fn use_server() -> Server {
    let server = use_state(|| token().map_or(Server::Absent, |_| Server::Unknown));
    let handle = server.clone();
    use_effect_with((), move |()| {
        if *handle == Server::Unknown {
            spawn_local(async move { handle.set(greet().await.map_or(Server::Absent, Server::Present)) });
        }
    });
    (*server).clone()
}

async fn greet() -> Option<AttrValue> {
    let response = post("native/hello").send().await.ok().filter(|response| response.ok())?;
    // Any other server that answers here cannot know this header.
    response.headers().get("dragline-demo-site").map(AttrValue::from)
}

pub(super) async fn run(
    job: &Job,
    mut commands: UnboundedReceiver<Command>,
    take: &mut dyn FnMut(Update),
) -> Result<(), String> {
    let abort = AbortOnDrop::default();
    let body = serde_json::to_string(job).unwrap_or_default();
    let request = post("native/jobs").abort_signal(abort.signal().as_ref()).body(body).map_err(|_| GONE)?;
    let response = request.send().await.map_err(|_| GONE)?;
    if !response.ok() {
        return Err(response.text().await.map_err(|_| GONE)?);
    }
    let address = response.headers().get("location").unwrap_or_default();
    let relay = async {
        while let Some(command) = commands.next().await {
            if let Command::Pause(is_paused) = command {
                post(&format!("{address}/{}", if is_paused { "pause" } else { "resume" })).send().await.ok();
            }
        }
    };
    let read = async {
        let (mut pieces, mut lines) = (Pieces::of(&response.body().ok_or(GONE)?), Lines::default());
        while let Ok(Some(piece)) = pieces.next().await {
            if deliver(&mut lines, &piece, take).await? {
                return Ok(());
            }
        }
        Err(GONE.to_owned())
    };
    match select(pin!(read), pin!(relay)).await {
        Either::Left((result, _)) => result,
        Either::Right(_) => Ok(()),
    }
}
