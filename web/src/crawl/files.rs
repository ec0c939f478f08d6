//! Results to and from files, in the command line's formats.

use std::rc::Rc;

use dragline_core::Record;
use dragline_core::event::{Event, EventKind};
use dragline_core::feed::Update;
use dragline_core::record::table;
use gloo_timers::future::TimeoutFuture;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, File, HtmlAnchorElement, Url};

use super::results::Results;
use super::session::Session;
use crate::driver::Breather;
use crate::driver::stream::Pieces;
use crate::link::Lines;
use crate::shell::browser::{document, window};

/// A file is given up on if it has so many bad lines before its first record.
const MAX_BAD_FIRST_LINES: usize = 100;
const PART_BYTES: usize = 1 << 20;

/// Reads a JSON Lines file of records. A bad line costs no other.
pub async fn import(file: &File, take: &mut dyn FnMut(Update)) {
    let (mut pieces, mut lines) = (Pieces::of(&file.stream()), Lines::default());
    let (mut number, mut records, mut bad_lines) = (0, 0, Vec::new());
    let mut goes_on = true;
    while goes_on && (records > 0 || bad_lines.len() < MAX_BAD_FIRST_LINES) {
        let Ok(piece) = pieces.next().await else {
            return take(Update::End(Some(format!("{} could not be read", file.name()))));
        };
        goes_on = piece.is_some();
        let mut take_line = |line: &[u8]| {
            number += 1;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            match serde_json::from_slice::<Record>(line) {
                Ok(record) => {
                    records += 1;
                    take(Update::Record(Box::new(record)));
                }
                Err(_) if line.is_empty() => {}
                Err(_) => bad_lines.push(number),
            }
        };
        lines.read(piece.as_deref().unwrap_or(b"\n"), &mut take_line).await;
    }
    if let Some(first) = bad_lines.first().filter(|_| records > 0) {
        let message = format!("lines that hold no record: {}; the first is line {first}", bad_lines.len());
        take(Update::Event(Event { at: Default::default(), kind: EventKind::Warning { message } }));
    }
    let failure = format!("{} holds no dragline records; write one with `-o pages.jsonl`", file.name());
    take(Update::End((records == 0).then_some(failure)));
}

/// A file that can be saved.
#[derive(Clone, Copy, PartialEq)]
pub enum Export {
    RecordsJsonl,
    RecordsCsv,
    RowsJsonl,
    RowsCsv,
    BrokenCsv,
    Report,
}

impl Export {
    /// Saves what the session holds now.
    pub async fn save(self, session: Rc<Session>) {
        let blob = self.write(session).await;
        let saved = async { download(&blob?, self.file_name()).await };
        if saved.await.is_err() {
            window().alert_with_message(&format!("{} could not be saved", self.file_name())).ok();
        }
    }

    async fn write(self, session: Rc<Session>) -> Result<Blob, JsValue> {
        let (mut part, parts, mut breather) = (Vec::new(), Array::new(), Breather::default());
        // A running crawl may add lines and columns meanwhile, so both are fixed first.
        let (count, records, columns) = {
            let results = session.results.borrow();
            (self.count(&results), results.table.clone(), results.row_columns.clone())
        };
        match self {
            Self::RecordsCsv => records.write_header(&mut part),
            Self::RowsCsv => table::write_header(&mut part, columns.iter().map(String::as_str)),
            Self::BrokenCsv => part = session.results.borrow().link_check.to_csv(),
            Self::Report => part = session.results.borrow().link_check.to_html(),
            Self::RecordsJsonl | Self::RowsJsonl => {}
        }
        for index in 0..count {
            breather.breathe().await;
            let results = session.results.borrow();
            match self {
                Self::RecordsCsv => records.write(&mut part, &results.records[index]),
                Self::RowsCsv => table::write_row(&mut part, &columns, &results.rows[index]),
                Self::BrokenCsv | Self::Report => break,
                Self::RecordsJsonl => write_json_line(&mut part, &results.records[index]),
                Self::RowsJsonl => write_json_line(&mut part, &results.rows[index]),
            }
            if part.len() >= PART_BYTES {
                let bytes = Uint8Array::from(&std::mem::take(&mut part)[..]);
                parts.push(&Blob::new_with_u8_array_sequence(&Array::of1(&bytes))?.into());
            }
        }
        parts.push(&Uint8Array::from(&part[..]));
        Blob::new_with_blob_sequence(&parts)
    }

    /// How many lines it would have.
    pub fn count(self, results: &Results) -> usize {
        match self {
            Self::RecordsJsonl | Self::RecordsCsv => results.records.len(),
            Self::RowsJsonl | Self::RowsCsv => results.rows.len(),
            Self::BrokenCsv | Self::Report => results.link_check.links.len(),
        }
    }

    fn file_name(self) -> &'static str {
        match self {
            Self::RecordsJsonl => "pages.jsonl",
            Self::RecordsCsv => "pages.csv",
            Self::RowsJsonl => "rows.jsonl",
            Self::RowsCsv => "rows.csv",
            Self::BrokenCsv => "broken.csv",
            Self::Report => "report.html",
        }
    }
}

fn write_json_line(out: &mut Vec<u8>, value: &impl serde::Serialize) {
    serde_json::to_writer(&mut *out, value).expect("a record is plain data");
    out.push(b'\n');
}

async fn download(blob: &Blob, name: &str) -> Result<(), JsValue> {
    let url = Url::create_object_url_with_blob(blob)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    // Some browsers read the blob only after the user has chosen a folder.
    TimeoutFuture::new(120_000).await;
    Url::revoke_object_url(&url)
}
