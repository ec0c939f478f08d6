//! The JS API. `web/api/` holds its types, and the few lines of JavaScript around it.

mod crawl;
mod parts;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

fn main() {}

/// Plain objects and `null`, as `JSON.parse` would give them.
fn to_js(value: &impl Serialize) -> Result<JsValue, JsError> {
    value
        .serialize(&serde_wasm_bindgen::Serializer::json_compatible())
        .map_err(|error| JsError::new(&error.to_string()))
}

/// Reads an object of options, which may be left out.
fn from_js<T: DeserializeOwned + Default>(value: JsValue) -> Result<T, JsError> {
    // Through JSON, so that unknown keys are seen and a `URL` counts as its text.
    let Ok(Some(text)) = js_sys::JSON::stringify(&value).map(|text| text.as_string()) else {
        return if value.is_undefined() {
            Ok(T::default())
        } else {
            Err(JsError::new("options must be plain data"))
        };
    };
    Ok(serde_json::from_value(serde_json::from_str(&text)?)?)
}
