//! Reading a body or a file piece by piece.

use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, AbortSignal, ReadableStream, ReadableStreamDefaultReader, ReadableStreamReadResult,
};

/// The pieces of a stream of bytes.
pub struct Pieces(ReadableStreamDefaultReader);

impl Pieces {
    /// Takes the stream for itself.
    pub fn of(stream: &ReadableStream) -> Self {
        Self(stream.get_reader().unchecked_into())
    }

    /// The next piece, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, JsValue> {
        let read: ReadableStreamReadResult = JsFuture::from(self.0.read()).await?.unchecked_into();
        Ok((read.get_done() != Some(true)).then(|| read.get_value().unchecked_into::<Uint8Array>().to_vec()))
    }
}

/// Aborts a request when it is dropped, which `fetch` does not do by itself.
pub struct AbortOnDrop(Option<AbortController>);

impl Default for AbortOnDrop {
    fn default() -> Self {
        Self(AbortController::new().ok())
    }
}

impl AbortOnDrop {
    /// The signal to give the request.
    pub fn signal(&self) -> Option<AbortSignal> {
        self.0.as_ref().map(AbortController::signal)
    }

    /// Spares a request that has ended the cost of an abort.
    pub fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortController::abort);
    }
}
