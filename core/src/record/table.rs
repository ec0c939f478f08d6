//! Records and rows as CSV for spreadsheets.

use std::borrow::Cow;

use serde_json::Value;

use super::Record;
use crate::extract::Fields;

/// The columns that every table of records begins with.
pub const RECORD_COLUMNS: [&str; 8] =
    ["url", "final_url", "outcome", "reason", "status", "title", "depth", "parent"];

/// One value of a CSV line.
#[derive(Debug, Clone)]
pub enum Cell<'a> {
    /// Text, which a spreadsheet must not take for a formula.
    Text(Cow<'a, str>),
    /// A number.
    Number(String),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<Option<&'a Value>> for Cell<'a> {
    /// Nothing is an empty cell, and a list or object is its JSON.
    fn from(value: Option<&'a Value>) -> Self {
        match value {
            None | Some(Value::Null) => "".into(),
            Some(Value::Array(values)) if values.is_empty() => "".into(),
            Some(Value::String(text)) => text.as_str().into(),
            Some(Value::Number(number)) => Self::Number(number.to_string()),
            Some(other) => Self::Text(other.to_string().into()),
        }
    }
}

/// Appends one CSV line. Text that begins like a formula gets a `'` before it.
pub fn write_line<'a>(out: &mut Vec<u8>, cells: impl IntoIterator<Item = Cell<'a>>) {
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder.terminator(csv::Terminator::CRLF).buffer_capacity(512).from_writer(out);
    let texts = cells.into_iter().map(|cell| match cell {
        Cell::Text(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => {
            format!("'{text}").into_bytes().into()
        }
        Cell::Text(Cow::Borrowed(text)) => Cow::Borrowed(text.as_bytes()),
        Cell::Text(Cow::Owned(text)) | Cell::Number(text) => text.into_bytes().into(),
    });
    writer.write_record(texts).expect("writing to memory cannot fail");
}

/// Appends the start of a file: the byte-order mark that tells Excel it is UTF-8, and the header.
pub fn write_header<'a>(out: &mut Vec<u8>, columns: impl IntoIterator<Item = &'a str>) {
    out.extend_from_slice("\u{feff}".as_bytes());
    write_line(out, columns.into_iter().map(Cell::from));
}

/// Appends a row's values under these columns.
pub fn write_row(out: &mut Vec<u8>, columns: &[String], row: &Fields) {
    write_line(out, columns.iter().map(|column| row.get(column).into()));
}

/// The columns of a table of records: the fixed ones, then fields, then keys of `meta`.
#[derive(Debug, Default, Clone)]
pub struct RecordTable {
    /// The names of the fields.
    pub fields: Vec<String>,
    /// The keys of `meta`, such as the columns kept from a URL list.
    pub meta: Vec<String>,
}

impl RecordTable {
    /// Appends the header. A name that is taken gets `field_` or `list_` before it.
    pub fn write_header(&self, out: &mut Vec<u8>) {
        let mut names: Vec<String> = RECORD_COLUMNS.map(String::from).into();
        for (prefix, wanted) in [("field_", &self.fields), ("list_", &self.meta)] {
            for mut name in wanted.iter().cloned() {
                while names.contains(&name) {
                    name.insert_str(0, prefix);
                }
                names.push(name);
            }
        }
        write_header(out, names.iter().map(String::as_str));
    }

    /// Appends a record's line.
    pub fn write(&self, out: &mut Vec<u8>, record: &Record) {
        let fixed = [
            record.url.as_str().into(),
            record.final_url.as_str().into(),
            record.outcome.as_str().into(),
            record.reason.map_or("", |reason| reason.as_str()).into(),
            Cell::Number(record.status.map(|status| status.to_string()).unwrap_or_default()),
            record.title.as_deref().unwrap_or_default().into(),
            Cell::Number(record.depth.to_string()),
            record.parent.as_ref().map_or("", |parent| parent.as_str()).into(),
        ];
        let named = [(&self.fields, &record.extras.fields), (&self.meta, &record.extras.meta)];
        let named = named.into_iter().flat_map(|(names, values)| {
            names.iter().map(move |name| values.as_ref().and_then(|values| values.get(name)).into())
        });
        write_line(out, fixed.into_iter().chain(named));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_defused_and_numbers_are_not() {
        let row = serde_json::json!({"a": "=1+1", "b": -2, "c": "x,\"y\"\nz", "e": ["中", 1]});
        let mut out = Vec::new();
        write_row(&mut out, &["a", "b", "c", "d", "e"].map(String::from), row.as_object().unwrap());
        assert_eq!(String::from_utf8(out).unwrap(), "'=1+1,-2,\"x,\"\"y\"\"\nz\",,\"[\"\"中\"\",1]\"\r\n");
    }

    #[test]
    fn a_field_named_like_a_fixed_column_keeps_a_column_of_its_own() {
        let mut out = Vec::new();
        RecordTable { fields: vec!["title".into()], meta: vec!["url".into(), "id".into()] }
            .write_header(&mut out);
        assert!(String::from_utf8(out).unwrap().ends_with("parent,field_title,list_url,id\r\n"));
    }
}
