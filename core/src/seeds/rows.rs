//! The lines of a list, and the rows of a table.
//!
//! A CSV parser lets one stray quote swallow every row after it. Here a bad row must cost no other,
//! so a quoted cell that never closes properly is read again as plain text.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, BufRead};

/// The most bytes that a line, or a cell of several lines, may have.
pub(super) const MAX_LINE_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct Line {
    pub number: u64,
    /// Invalid UTF-8 is left as replacement characters.
    pub text: String,
    pub too_long: bool,
}

pub(super) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
    pub too_long: bool,
}

impl Row {
    /// How many cells hold anything.
    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// Lines that end in CR, LF or both, with room to look ahead.
pub(super) struct Lines<R> {
    reader: R,
    ahead: VecDeque<Line>,
    count: u64,
    after_cr: bool,
    /// The first line read so far that is not UTF-8.
    pub first_invalid: Option<u64>,
}

impl<R: BufRead> Lines<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { reader, ahead: VecDeque::new(), count: 0, after_cr: false, first_invalid: None }
    }

    pub(super) fn next_line(&mut self) -> io::Result<Option<Line>> {
        self.peek(0)?;
        Ok(self.ahead.pop_front())
    }

    pub(super) fn peek(&mut self, index: usize) -> io::Result<Option<&Line>> {
        while self.ahead.len() <= index
            && let Some(line) = self.read()?
        {
            self.ahead.push_back(line);
        }
        Ok(self.ahead.get(index))
    }

    /// A copy of the lines that have been looked at and not yet taken.
    pub(super) fn sample(&self) -> Lines<io::Empty> {
        Lines { ahead: self.ahead.clone(), ..Lines::new(io::empty()) }
    }

    fn read(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        let mut too_long = false;
        loop {
            let buffer = match self.reader.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                buffer => buffer?,
            };
            if buffer.is_empty() {
                if bytes.is_empty() {
                    return Ok(None);
                }
                break;
            }
            if std::mem::take(&mut self.after_cr) && buffer[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            let room = MAX_LINE_BYTES - bytes.len();
            too_long |= length > room;
            bytes.extend_from_slice(&buffer[..length.min(room)]);
            self.after_cr = buffer.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                break;
            }
        }
        self.count += 1;
        let text = String::from_utf8_lossy(&bytes);
        if matches!(text, Cow::Owned(_)) && !too_long {
            self.first_invalid.get_or_insert(self.count);
        }
        // Files that were joined together have a byte-order mark in the middle.
        let text = text.trim_start_matches('\u{feff}').to_owned();
        Ok(Some(Line { number: self.count, text, too_long }))
    }

    /// The next row, blank or not. Without a separator, a row is one cell.
    pub(super) fn next_row(&mut self, separator: Option<char>) -> io::Result<Option<Row>> {
        let Some(Line { number, mut text, too_long }) = self.next_line()? else { return Ok(None) };
        let is_separator = |c: char| Some(c) == separator;
        let mut cells = Vec::new();
        let mut at = 0;
        loop {
            let mut cell = String::new();
            if let Some(inside) = text[at..].trim_start_matches(' ').strip_prefix('"')
                && let Some((content, rest)) = self.quoted(inside, separator)?
            {
                cell = content;
                match rest {
                    Rest::SameLine(length) => at = text.len() - length,
                    Rest::LaterLine(later) => (text, at) = (later, 0),
                }
            }
            let end = text[at..].find(is_separator).map(|length| at + length);
            cell.push_str(&text[at..end.unwrap_or(text.len())]);
            cells.push(cell.trim().to_owned());
            match end {
                Some(end) => at = end + separator.map_or(0, char::len_utf8),
                None => return Ok(Some(Row { line: number, cells, too_long })),
            }
        }
    }

    /// Reads a cell from after its opening quote. `None` means that the quote was a stray one.
    fn quoted(&mut self, start: &str, separator: Option<char>) -> io::Result<Option<(String, Rest)>> {
        let ends_cell =
            |rest: &str| rest.trim_start_matches(' ').chars().next().is_none_or(|c| Some(c) == separator);
        let mut content = String::new();
        if let Some(rest) = unquote(start, &mut content) {
            return Ok(ends_cell(rest).then_some((content, Rest::SameLine(rest.len()))));
        }
        let mut taken = 0;
        while content.len() < MAX_LINE_BYTES
            && let Some(line) = self.peek(taken)?
        {
            taken += 1;
            content.push('\n');
            if let Some(rest) = unquote(&line.text, &mut content) {
                if !ends_cell(rest) {
                    break;
                }
                let rest = Rest::LaterLine(rest.to_owned());
                self.ahead.drain(..taken);
                return Ok(Some((content, rest)));
            }
        }
        Ok(None)
    }
}

/// What follows a closing quote.
enum Rest {
    /// So many bytes of the line that the cell began on.
    SameLine(usize),
    LaterLine(String),
}

/// Copies text up to its closing quote, and gives what follows that quote if there is one.
fn unquote<'t>(mut text: &'t str, content: &mut String) -> Option<&'t str> {
    while let Some((before, after)) = text.split_once('"') {
        content.push_str(before);
        let Some(rest) = after.strip_prefix('"') else { return Some(after) };
        content.push('"');
        text = rest;
    }
    content.push_str(text);
    None
}
