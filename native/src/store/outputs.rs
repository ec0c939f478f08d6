//! Writing commits to the outputs. This knows no journal: it only tells what one would need.

use std::fs::{self, OpenOptions};
use std::io;
use std::ops::Range;
use std::path::Path;

use dragline_core::commit::Redo;
use dragline_core::plan::Plan;
use dragline_core::record::table::{self, RecordTable};
use dragline_core::{Commit, Config, TaskId};
use serde::{Deserialize, Serialize};

use super::order::Order;
use super::sheet::{self, Reach, Sheet};
use super::targets::{Format, Place, Target, Targets};
use crate::{Error, archive};

/// The columns of a job's CSV files.
pub(crate) struct Columns {
    records: RecordTable,
    rows: Vec<String>,
}

impl Columns {
    /// `kept` are the columns that come from the seed list.
    pub fn new(plan: &Plan, kept: Vec<String>) -> Self {
        Self { records: RecordTable { fields: plan.record_fields(), meta: kept }, rows: plan.row_columns() }
    }
}

/// A line that a later run may replace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Provisional {
    /// The place of its output among the targets. The spool of `ordered` comes after them.
    pub file: usize,
    pub bytes: Range<u64>,
    pub redo: Redo,
}

pub(crate) struct Outputs {
    formats: Vec<Format>,
    sheets: Vec<Sheet>,
    columns: Columns,
    order: Option<Order>,
    /// Those written since the last flush.
    pub(super) provisional: Vec<Provisional>,
}

impl Outputs {
    /// Opens every output, and only then empties them.
    pub fn create(targets: &Targets, config: &Config, columns: Columns) -> Result<Self, Error> {
        Self::resume(targets, config, columns, &[])
    }

    /// Opens every output, and cuts each back to its reach.
    pub(super) fn resume(
        targets: &Targets,
        config: &Config,
        columns: Columns,
        reaches: &[Reach],
    ) -> Result<Self, Error> {
        let new: Vec<&Path> =
            targets.0.iter().filter_map(Target::file).filter(|path| !path.exists()).collect();
        let sheets = targets.0.iter().map(open).collect::<Result<Vec<_>, _>>();
        let mut sheets = sheets.inspect_err(|_| new.iter().for_each(|path| drop(fs::remove_file(path))))?;
        for (index, (sheet, target)) in sheets.iter_mut().zip(&targets.0).enumerate() {
            sheet.cut(reaches.get(index).copied().unwrap_or_default())?;
            match target.format {
                _ if sheet.length() > 0 => {}
                Format::RecordTable => columns.records.write_header(&mut sheet.buffer),
                Format::RowTable => {
                    table::write_header(&mut sheet.buffer, columns.rows.iter().map(String::as_str))
                }
                Format::Warc => sheet.buffer = archive::warcinfo(config, &target.name),
                Format::RecordLines | Format::RowLines => {}
            }
        }
        let formats = targets.0.iter().map(|target| target.format).collect();
        Ok(Self { formats, sheets, columns, order: None, provisional: Vec::new() })
    }

    /// From now on, records and rows come out in the order of their tasks.
    pub(super) fn keep_order(&mut self, order: Order) {
        self.order = Some(order);
    }

    /// Takes a commit's record and rows, and the WARC members of its task.
    pub fn write(&mut self, commit: &Commit, archived: &[u8]) {
        let Self { formats, sheets, columns, order, provisional } = self;
        for (index, format) in formats.iter().enumerate() {
            let mut put = |redo: Option<Redo>, write: &dyn Fn(&mut Vec<u8>)| {
                let (file, start, sheet) = match order.as_mut() {
                    Some(order) => {
                        let start = order.spool.length();
                        order.hold(commit.task, index, write);
                        (formats.len(), start, &order.spool)
                    }
                    None => {
                        let start = sheets[index].length();
                        write(&mut sheets[index].buffer);
                        (index, start, &sheets[index])
                    }
                };
                let redo = redo.filter(|_| sheet.is_file());
                provisional.extend(redo.map(|redo| Provisional { file, bytes: start..sheet.length(), redo }));
            };
            match (format, &commit.record) {
                (Format::RecordLines, Some(record)) => {
                    put(commit.record_redo(), &|out| write_json(out, record))
                }
                (Format::RecordTable, Some(record)) => {
                    put(commit.record_redo(), &|out| columns.records.write(out, record));
                }
                (Format::RecordLines | Format::RecordTable, None) => {}
                (Format::RowLines, _) => {
                    commit.rows.iter().for_each(|row| put(row.redo, &|out| write_json(out, &row.values)));
                }
                (Format::RowTable, _) => {
                    for row in &commit.rows {
                        put(row.redo, &|out| table::write_row(out, &columns.rows, &row.values));
                    }
                }
                (Format::Warc, _) => sheets[index].buffer.extend_from_slice(archived),
            }
        }
        if let Some(order) = order {
            commit.changes.iter().for_each(|change| order.pending.note(change));
        }
    }

    /// Hands what has been written to the system.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.provisional.clear();
        if let Some(order) = &mut self.order {
            order.release(&mut self.sheets)?;
        }
        self.sheets.iter_mut().try_for_each(Sheet::flush)
    }

    /// Flushes for the last time: no line waits any longer for a task that has not ended.
    pub(super) fn close(&mut self) -> Result<(), Error> {
        if let Some(order) = &mut self.order {
            order.pending.0.clear();
        }
        self.flush()
    }

    /// Makes all that has been flushed durable, and tells how far that is.
    pub(super) fn sync(&mut self) -> Result<Vec<Reach>, Error> {
        let spool = self.order.as_mut().map(|order| &mut order.spool);
        self.sheets.iter_mut().chain(spool).map(Sheet::sync).collect()
    }

    /// The first task whose lines wait in the spool.
    pub(super) fn first_held(&self) -> Option<TaskId> {
        self.order.as_ref()?.first_held()
    }
}

fn open(Target { name, place, .. }: &Target) -> Result<Sheet, Error> {
    match place {
        Place::File(path) => sheet::keeping().open(path).map(|file| Sheet::of_file(name, file)),
        Place::Stream => OpenOptions::new().append(true).open(name).map(|file| Sheet::of_stream(name, file)),
        Place::StandardOutput => Ok(Sheet::of_stream(name, io::stdout())),
    }
    .map_err(|cause| Error::writing(name, cause))
}

fn write_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(&mut *out, value).expect("records and rows are valid JSON");
    out.push(b'\n');
}
