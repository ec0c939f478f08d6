//! Lists of seeds, as text or as a table.

use std::collections::HashSet;
use std::io::{self, BufRead};

use super::layout::{Layout, is_comment, is_url_heading};
use super::rows::{Lines, MAX_LINE_BYTES, Row};
use super::{Seed, parse_seed};

/// How a list is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListFormat {
    /// One seed a line.
    Lines,
    /// CSV or TSV, with the seeds in one column.
    Table,
}

impl ListFormat {
    /// The format that a file's extension stands for.
    pub fn of_file_name(name: &str) -> Self {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        if ["csv", "tsv"].iter().any(|table| extension.eq_ignore_ascii_case(table)) {
            Self::Table
        } else {
            Self::Lines
        }
    }
}

/// One line or row of a list.
#[derive(Clone, Debug)]
pub struct ListEntry {
    /// The line that it starts on, counted from 1.
    pub line: u64,
    /// The seed, or why there is none.
    pub seed: Result<Seed, String>,
    /// The row's other cells, one for each of [`SeedList::columns`].
    pub columns: Vec<String>,
}

/// Reads a list of any length in constant memory. A bad line costs no other.
pub struct SeedList<R> {
    lines: Lines<R>,
    format: ListFormat,
    layout: Layout,
    columns: Vec<String>,
    needs_exact_cells: bool,
}

impl<R: BufRead> SeedList<R> {
    /// Starts on a list. For a table, this reads far enough to find its separator, header and URL column.
    pub fn new(utf8_text: R, format: ListFormat) -> Result<Self, String> {
        let mut lines = Lines::new(utf8_text);
        let layout = match format {
            ListFormat::Lines => Layout { width: 1, ..Layout::default() },
            ListFormat::Table => Layout::detect(&mut lines)?,
        };
        let mut taken = HashSet::new();
        let others = (0..layout.width).filter(|&column| column != layout.url_column);
        let columns = others.map(|column| {
            let mut name = layout.name(column);
            while !taken.insert(name.clone()) {
                name = format!("{name}_{}", column + 1);
            }
            name
        });
        Ok(Self { lines, format, columns: columns.collect(), layout, needs_exact_cells: false })
    }

    /// Makes a table that is not UTF-8 an error, for a reader that keeps the other cells.
    ///
    /// One bad line condemns the file, since some GBK text is valid UTF-8 for other letters.
    pub fn with_exact_cells(mut self) -> Result<Self, String> {
        self.needs_exact_cells = !self.columns.is_empty();
        self.check_encoding().map(|()| self)
    }

    fn check_encoding(&self) -> Result<(), String> {
        match self.lines.first_invalid.filter(|_| self.needs_exact_cells) {
            Some(line) => Err(format!("line {line} is not UTF-8, so save the list as CSV UTF-8")),
            None => Ok(()),
        }
    }

    /// The names of the columns beside the URL's, each different. They are made up if there is no header.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    fn next_row(&mut self) -> io::Result<Option<Row>> {
        match self.format {
            ListFormat::Table => {
                let row = self.lines.next_row(self.layout.separator)?;
                self.check_encoding().map(|()| row).map_err(io::Error::other)
            }
            ListFormat::Lines => Ok(self.lines.next_line()?.map(|line| Row {
                line: line.number,
                cells: vec![line.text.trim().to_owned()],
                too_long: line.too_long,
            })),
        }
    }

    fn holds_entry(&self, row: &Row) -> bool {
        let is_header = self.layout.header.as_ref() == Some(&row.cells)
            || row.cells.get(self.layout.url_column).is_some_and(|cell| is_url_heading(cell));
        row.line >= self.layout.first_line && row.filled() > 0 && !is_comment(row) && !is_header
    }

    fn entry(&self, Row { line, mut cells, too_long }: Row) -> ListEntry {
        let Layout { width, url_column, .. } = self.layout;
        let used = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        cells.resize(width, String::new());
        let url = cells.remove(url_column);
        let seed = if too_long {
            Err(format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20))
        } else if used > width {
            Err(format!(
                "the row has {used} cells and the table {width}, so put quotes around cells that hold a separator"
            ))
        } else if url.is_empty() {
            Err(format!(
                "the row has nothing in the column `{}`",
                super::printable(&self.layout.name(url_column))
            ))
        } else {
            parse_seed(&url)
        };
        ListEntry { line, seed, columns: cells }
    }
}

impl<R: BufRead> Iterator for SeedList<R> {
    type Item = io::Result<ListEntry>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.next_row().transpose()? {
                Ok(row) if !self.holds_entry(&row) => {}
                row => return Some(row.map(|row| self.entry(row))),
            }
        }
    }
}
