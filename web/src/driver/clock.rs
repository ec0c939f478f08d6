//! Time on a JavaScript host.

use std::time::Duration;

use dragline_core::Time;
use gloo_timers::future::TimeoutFuture;
use wasm_bindgen::prelude::wasm_bindgen;

/// Work goes on for this many milliseconds before the event loop gets a turn.
const SLICE_MS: f64 = 12.0;

#[wasm_bindgen]
extern "C" {
    /// Pages, workers and Node.js all have this global, though only the first has a `Window`.
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn now_ms() -> f64;
}

/// A crawl's monotonic clock.
#[derive(Clone, Copy)]
pub struct Clock {
    zero_ms: f64,
}

impl Clock {
    /// A clock that reads zero now.
    pub fn start() -> Self {
        Self { zero_ms: now_ms() }
    }

    /// Its reading.
    pub fn now(self) -> Time {
        Time(((now_ms() - self.zero_ms) * 1e3) as u64)
    }

    pub(super) fn set(&mut self, reading: Time) {
        self.zero_ms = now_ms() - reading.0 as f64 / 1e3;
    }
}

/// Waits for at least this long, or for the 24 days that a timer can count.
pub async fn sleep(span: Duration) {
    TimeoutFuture::new(span.as_micros().div_ceil(1000).min(i32::MAX as u128) as u32).await;
}

/// Cuts long work into slices, so that the page stays responsive.
pub struct Breather {
    since_ms: f64,
}

impl Default for Breather {
    fn default() -> Self {
        Self { since_ms: now_ms() }
    }
}

impl Breather {
    /// Lets the event loop run, if this slice is used up.
    pub async fn breathe(&mut self) {
        if now_ms() - self.since_ms < SLICE_MS {
            return;
        }
        // A message comes back at once, where a timer would be held for a second in a background tab.
        if let Ok(channel) = web_sys::MessageChannel::new() {
            let arrival =
                js_sys::Promise::new(&mut |resolve, _| channel.port1().set_onmessage(Some(&resolve)));
            if channel.port2().post_message(&0.into()).is_ok() {
                wasm_bindgen_futures::JsFuture::from(arrival).await.ok();
            }
            channel.port1().close();
        }
        self.since_ms = now_ms();
    }
}
