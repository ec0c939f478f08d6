//! Which rows of a sheet are shown, and in what order.

use std::fmt::Write;

use dragline_core::Outcome;

use super::sheet::{Cell, Sheet};
use crate::crawl::results::Results;
use crate::crawl::words;
use crate::shell::Lang;

#[derive(Default, Clone, PartialEq)]
pub struct Query {
    pub search: String,
    /// The label of the rows' badge, or of an outcome. Empty for all rows.
    pub filter: String,
    /// A column, and whether the largest come first.
    pub sort: Option<(usize, bool)>,
}

/// The answer to a query. Rows that arrive later are merged in, so none is tested twice.
#[derive(Default)]
pub struct Selection {
    pub rows: Vec<u32>,
    /// The labels that a filter can name.
    pub labels: Vec<&'static str>,
    asked: (Query, Lang),
    tested: usize,
}

impl Selection {
    pub fn update(&mut self, sheet: Sheet, query: &Query, lang: Lang, results: &Results) {
        if (query, lang) != (&self.asked.0, self.asked.1) {
            *self = Self { asked: (query.clone(), lang), ..Self::default() };
        }
        let (columns, before) = (sheet.columns(lang, results).len(), self.rows.len());
        let mut search = Search::new(&query.search);
        for row in self.tested..sheet.len(results) {
            let cell = |column| sheet.cell(lang, results, row, column);
            if self.passes(&cell(0), &query.filter, lang) && search.finds((0..columns).map(cell)) {
                self.rows.push(row as u32);
            }
        }
        self.tested = sheet.len(results);
        if let Some((column, is_descending)) = query.sort.filter(|_| self.rows.len() > before) {
            let cells = self.rows.iter().map(|&row| (sheet.cell(lang, results, row as usize, column), row));
            let mut cells: Vec<_> = cells.collect();
            // A stable sort finds the run that is in order already.
            cells.sort_by(|(a, _), (b, _)| if is_descending { b.order(a) } else { a.order(b) });
            self.rows = cells.into_iter().map(|(_, row)| row).collect();
        }
    }

    fn passes(&mut self, first: &Cell, filter: &str, lang: Lang) -> bool {
        let Cell::Badge(tone, label) = *first else { return true };
        let outcome = Outcome::ALL.iter().find(|&&outcome| words::tone(outcome) == tone);
        let labels = [outcome.map_or(label, |&outcome| words::outcome(lang, outcome)), label];
        for label in labels {
            // These are constants, so their addresses mostly settle it.
            if !self.labels.iter().any(|known| std::ptr::eq(*known, label)) && !self.labels.contains(&label) {
                self.labels.push(label);
            }
        }
        filter.is_empty() || labels.contains(&filter)
    }
}

/// Finds text in cells, in any letter case. URLs match whether or not their letters are escaped.
struct Search {
    needle: String,
    escaped: String,
    /// Whether the needle has letters beyond ASCII that come in two cases.
    needs_full_folding: bool,
    buffer: String,
}

impl Search {
    fn new(text: &str) -> Self {
        let (text, controls) = (text.trim(), percent_encoding::CONTROLS);
        Self {
            needle: text.to_lowercase(),
            escaped: percent_encoding::utf8_percent_encode(text, controls).to_string().to_ascii_lowercase(),
            needs_full_folding: text.chars().any(|c| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase())),
            buffer: String::new(),
        }
    }

    fn finds<'a>(&mut self, mut cells: impl Iterator<Item = Cell<'a>>) -> bool {
        let is_numeric = self.needle.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        self.needle.is_empty()
            || cells.any(|cell| {
                self.buffer.clear();
                match &cell {
                    Cell::Text(text) if self.needs_full_folding => self.buffer.push_str(&text.to_lowercase()),
                    Cell::Text(text) => self.buffer.push_str(text),
                    Cell::Url(url) => self.buffer.push_str(url),
                    Cell::Count(number) if is_numeric => write!(self.buffer, "{number}").unwrap_or_default(),
                    Cell::Number(number) if is_numeric => write!(self.buffer, "{number}").unwrap_or_default(),
                    _ => return false,
                }
                self.buffer.make_ascii_lowercase();
                self.buffer.contains(if matches!(cell, Cell::Url(_)) { &self.escaped } else { &self.needle })
            })
    }
}
