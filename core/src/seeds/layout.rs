//! Finds a table's separator, header and URL column from its first rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, BufRead};

use super::rows::{Lines, MAX_LINE_BYTES, Row};
use super::{has_scheme, parse_seed, printable, unwrapped};

/// In rising order of preference where they fit equally well: the later are rarer in plain text.
const SEPARATORS: [char; 4] = [',', '|', ';', '\t'];
const MAX_PREFACE_LINES: u64 = 10;
const SAMPLE_LINES: usize = 500;

#[derive(Default)]
pub(super) struct Layout {
    pub separator: Option<char>,
    /// Rows before this line are the title and the header.
    pub first_line: u64,
    /// The header's cells, if there is one.
    pub header: Option<Vec<String>>,
    pub width: usize,
    pub url_column: usize,
}

impl Layout {
    pub(super) fn detect<R: BufRead>(lines: &mut Lines<R>) -> Result<Self, String> {
        let unreadable = |error: io::Error| format!("the list cannot be read: {error}");
        let declared = lines.peek(0).map_err(unreadable)?.and_then(|line| declared_separator(&line.text));
        if declared.is_some() {
            lines.next_line().map_err(unreadable)?;
        }
        if look_ahead(lines).map_err(unreadable)? {
            return Err("the list is not UTF-8 text, so save it as CSV UTF-8".into());
        }
        let rows = |separator| sample_rows(lines, separator);
        let separator = declared.or_else(|| {
            let fits = SEPARATORS.into_iter().filter_map(|c| Some((fit(&rows(Some(c)))?, c)));
            fits.max_by_key(|&(fit, _)| fit).map(|(_, c)| c)
        });
        Self::of_rows(&rows(separator), separator)
    }

    fn of_rows(rows: &[Row], separator: Option<char>) -> Result<Self, String> {
        if rows.is_empty() {
            return Ok(Self { separator, width: 1, ..Self::default() });
        }
        let header = url_header(rows).or_else(|| other_header(rows));
        let first_line = header.map_or(0, |header| header.line + 1);
        let data: Vec<&Row> = rows.iter().filter(|row| row.line >= first_line && !is_comment(row)).collect();
        let width = match header {
            Some(header) => header.cells.len(),
            None => data.iter().map(|row| row.cells.len()).max().unwrap_or(1),
        };
        let mut layout =
            Self { separator, first_line, header: header.map(|row| row.cells.clone()), width, url_column: 0 };
        layout.url_column = layout.find_url_column(&data)?;
        if let Some(header) = header {
            // Sorting a file, or joining two, leaves data above the header.
            let is_data = |row: &&Row| {
                row.cells.get(layout.url_column).is_some_and(|cell| is_url(cell))
                    && !is_preface(row, header, rows)
            };
            layout.first_line = rows.iter().find(is_data).map_or(first_line, |row| row.line.min(first_line));
        } else if width > 1 {
            // A lone cell above a wider table is its title.
            let first_row = data.iter().find(|row| row.filled() > 1 || holds_url(row));
            layout.first_line = first_row.map_or(0, |row| row.line);
        }
        Ok(layout)
    }

    fn find_url_column(&self, data: &[&Row]) -> Result<usize, String> {
        let columns_where = |test: fn(&str) -> bool| -> Vec<usize> {
            let mut counts = vec![(0, 0); self.width];
            for row in data {
                for (cell, (urls, filled)) in row.cells.iter().zip(&mut counts) {
                    *urls += usize::from(test(cell));
                    *filled += usize::from(!cell.is_empty());
                }
            }
            (0..self.width)
                .filter(|&column| counts[column].0 > 0 && counts[column].0 * 3 >= counts[column].1)
                .collect()
        };
        let headed = self.header.iter().flatten().enumerate().filter(|(_, name)| is_url_heading(name));
        let mut found: Vec<usize> = headed.map(|(column, _)| column).collect();
        if found.is_empty() {
            found = columns_where(|cell| has_scheme(unwrapped(cell)) && is_url(cell));
        }
        if found.is_empty() {
            found = columns_where(is_url);
        }
        let list = |names: Vec<String>| {
            names.iter().take(12).map(|name| format!("`{}`", printable(name))).collect::<Vec<_>>().join(", ")
        };
        match found[..] {
            [column] => Ok(column),
            [] => Err(format!(
                "no column is headed `url` or holds URLs; the columns are {}",
                list((0..self.width).map(|column| self.name(column)).collect())
            )),
            _ => Err(format!(
                "the columns {} all hold URLs, so head only the one to fetch `url`",
                list(found.iter().map(|&column| self.name(column)).collect())
            )),
        }
    }

    /// A column's heading, or a made-up one.
    pub(super) fn name(&self, column: usize) -> String {
        let heading = self.header.as_ref().map(|header| &header[column]).filter(|name| !name.is_empty());
        heading.cloned().unwrap_or_else(|| format!("column_{}", column + 1))
    }
}

/// The separator that a first line such as `sep=;` names.
fn declared_separator(line: &str) -> Option<char> {
    let (key, value) = line.trim_start_matches('"').split_once('=')?;
    value.chars().next().filter(|_| key.eq_ignore_ascii_case("sep"))
}

/// Reads the lines to judge by, and tells whether they are binary data.
fn look_ahead<R: BufRead>(lines: &mut Lines<R>) -> io::Result<bool> {
    let (mut index, mut filled, mut bytes, mut with_nul) = (0, 0, 0, 0);
    while filled < SAMPLE_LINES
        && bytes < MAX_LINE_BYTES
        && let Some(line) = lines.peek(index)?
    {
        index += 1;
        filled += usize::from(!line.text.is_empty());
        bytes += line.text.len() + size_of_val(line);
        with_nul += usize::from(line.text.contains('\0'));
    }
    Ok(with_nul * 2 > filled)
}

fn sample_rows<R: BufRead>(lines: &Lines<R>, separator: Option<char>) -> Vec<Row> {
    let mut sample = lines.sample();
    std::iter::from_fn(|| sample.next_row(separator).ok()?).filter(|row| row.filled() > 0).collect()
}

/// How well a separator explains the rows that it made, or `None` if it does not.
fn fit(rows: &[Row]) -> Option<(usize, usize)> {
    if let Some(header) = url_header(rows) {
        return (header.cells.len() > 1).then_some((header.cells.len(), 0));
    }
    let mut widths = BTreeMap::new();
    for row in rows.iter().filter(|row| !is_comment(row)) {
        *widths.entry(row.cells.len()).or_insert(0) += 1;
    }
    let (&width, &count) = widths.iter().filter(|&(&width, _)| width > 1).max_by_key(|&(_, &count)| count)?;
    let with_url: Vec<&Row> = rows.iter().filter(|row| holds_url(row)).collect();
    let split = with_url.iter().filter(|row| row.cells.len() > 1).count();
    // In a table of one column, a comma or semicolon is part of its URL.
    let header = other_header(rows).filter(|header| header.cells.len() == width);
    let lone_header =
        header.is_none() && rows.first().is_some_and(|row| row.cells.len() == 1 && names_links(row));
    let is_table = header.is_some() || split * 2 > with_url.len() && !lone_header || with_url.is_empty();
    is_table.then_some((usize::from(!with_url.is_empty()), count))
}

/// The row with a cell that says `url`.
fn url_header(rows: &[Row]) -> Option<&Row> {
    let candidates =
        rows.iter().filter(|row| row.cells.iter().any(|cell| is_url_heading(cell)) && !holds_url(row));
    candidates.min_by_key(|row| Reverse(row.filled()))
}

/// The row above the first URL that is most like a header.
fn other_header(rows: &[Row]) -> Option<&Row> {
    let fullest = rows.iter().min_by_key(|row| Reverse(row.filled()))?;
    let is_data = |row: &Row| holds_url(row) && (holds_url(fullest) || !is_preface(row, fullest, rows));
    let Some(first) = rows.iter().position(is_data) else { return Some(fullest) };
    let data = &rows[first];
    let is_plausible = |row: &&Row| {
        let is_title = row.filled() == 1 && data.filled() > 1 && !(names_links(row) && row.cells.len() > 1);
        !is_title && row.cells.iter().all(|cell| cell.parse::<f64>().is_err() || names_links(row))
    };
    rows[..first].iter().filter(is_plausible).max_by_key(|row| (row.filled(), names_links(row)))
}

/// Whether a row is a note above the table, such as its source: shorter than the header, and set apart from it.
fn is_preface(row: &Row, header: &Row, rows: &[Row]) -> bool {
    let is_set_apart = || rows.iter().all(|above| above.line + 1 != header.line);
    row.line < header.line
        && row.line <= MAX_PREFACE_LINES
        && row.filled() < header.filled()
        && is_set_apart()
}

fn names_links(row: &Row) -> bool {
    const NAMES: [&str; 10] =
        ["url", "urls", "link", "links", "href", "website", "address", "网址", "链接", "網址"];
    row.cells.iter().any(|cell| NAMES.iter().any(|name| cell.eq_ignore_ascii_case(name)))
}

pub(super) fn is_url_heading(cell: &str) -> bool {
    unwrapped(cell).eq_ignore_ascii_case("url")
}

/// A row that starts with `#` is a comment, unless that is a label such as `#1` or `#ff0000`.
pub(super) fn is_comment(row: &Row) -> bool {
    let is_label =
        |rest: &str| row.filled() > 1 && !rest.starts_with(' ') && !has_scheme(rest) && holds_url(row);
    row.cells[0].strip_prefix('#').is_some_and(|rest| !is_label(rest))
}

fn holds_url(row: &Row) -> bool {
    row.cells.iter().any(|cell| is_url(cell))
}

fn is_url(cell: &str) -> bool {
    !cell.is_empty() && parse_seed(cell).is_ok()
}
