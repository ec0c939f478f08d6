//! Tables as the plain grids that GitHub's Markdown has.

use super::simplify::{Flow, Place, Writer};
use crate::extract::dom::{NodeRef, attribute, tag};

/// Spans could otherwise blow a small table up into a vast grid.
const MAX_SLOTS_PER_CELL: usize = 16;
const MAX_SPARE_SLOTS: usize = 64;

/// A row's cells by column. A slot that another cell spans is `None`.
type Row<'d> = Vec<Option<NodeRef<'d>>>;

impl<'d> Writer<'_, 'd> {
    /// Writes a table of data. One that only lays out a page is left to be written as its blocks.
    pub(super) fn table(&mut self, table: NodeRef<'d>, place: Place) -> bool {
        let content = self.content;
        let mut sections: Vec<_> = content.children(table).filter(|&node| tag(node) != "caption").collect();
        sections.sort_by_key(|&section| {
            ["thead", "tbody", "tfoot"].iter().position(|&name| name == tag(section))
        });
        let cells_of =
            |row| content.children(row).filter(|&cell| matches!(tag(cell), "td" | "th")).collect::<Vec<_>>();
        let rows = sections.iter().flat_map(|&section| content.children(section)).map(cells_of);
        let rows: Vec<_> = rows.filter(|cells| !cells.is_empty()).collect();
        let Some(first) = rows.first() else { return false };
        let in_head = first[0].ancestors().nth(1).is_some_and(|section| tag(section) == "thead");
        let is_label = |&cell: &NodeRef<'_>| tag(cell) == "th" || !cell.has_children();
        let has_header = in_head || first.iter().all(is_label) && first.iter().any(|&cell| tag(cell) == "th");
        if is_layout(table, &rows, has_header) {
            return false;
        }
        let grid = spread(&rows)
            .unwrap_or_else(|| rows.iter().map(|row| row.iter().copied().map(Some).collect()).collect());
        let width = grid.iter().map(Vec::len).max().unwrap_or(0);
        if width * grid.len() > slot_limit(&rows) {
            return false;
        }
        for caption in content.children(table).filter(|&node| tag(node) == "caption") {
            self.term(caption, place);
        }
        let place = Place { flow: Flow::Cell, ..place };
        self.block("<table>", "</table>", |writer| {
            // The format demands a header, and promoting a row of data would misstate it.
            let blank = (!has_header).then(|| vec![None; width]);
            for (index, row) in blank.iter().chain(&grid).enumerate() {
                writer.html.push_str("<tr>");
                for cell in row {
                    writer.block(if index == 0 { "<th>" } else { "<td>" }, "", |writer| {
                        cell.iter().for_each(|&cell| writer.children(cell, place));
                    });
                }
            }
        });
        true
    }
}

fn is_layout(table: NodeRef<'_>, rows: &[Vec<NodeRef<'_>>], has_header: bool) -> bool {
    let is_one_column = rows.iter().all(|row| row.len() == 1);
    let holds_structure =
        || table.descendants().skip(1).any(|node| matches!(tag(node), "table" | "pre" | "h1" | "h2"));
    matches!(attribute(table, "role"), Some("presentation" | "none"))
        || is_one_column && !has_header
        || (is_one_column || !has_header) && holds_structure()
}

fn slot_limit(rows: &[Vec<NodeRef<'_>>]) -> usize {
    rows.iter().map(Vec::len).sum::<usize>() * MAX_SLOTS_PER_CELL + MAX_SPARE_SLOTS
}

/// Puts each cell in the column that the spans of the others leave it, unless that takes too many slots.
fn spread<'d>(rows: &[Vec<NodeRef<'d>>]) -> Option<Vec<Row<'d>>> {
    let span =
        |cell, name| attribute(cell, name).and_then(|value| value.trim().parse::<usize>().ok()).unwrap_or(1);
    let max_width = slot_limit(rows) / rows.len();
    // For each column, the first row that no cell above reaches into.
    let mut free_from: Vec<usize> = Vec::new();
    let mut section = None;
    let mut grid = Vec::with_capacity(rows.len());
    for (index, cells) in rows.iter().enumerate() {
        let own_section = cells[0].ancestors().nth(1);
        if std::mem::replace(&mut section, own_section) != own_section {
            free_from.clear();
        }
        let mut row = Row::new();
        for &cell in cells {
            while free_from.get(row.len()).is_some_and(|&free| free > index) {
                row.push(None);
            }
            let start = row.len();
            let end = start.saturating_add(span(cell, "colspan").max(1));
            row.push(Some(cell));
            // `colspan="100"` is how pages say "to the end", so a last cell adds no columns.
            let end = if cells.last() == Some(&cell) { end.min(max_width) } else { end };
            if end.max(row.len()) > max_width {
                return None;
            }
            if cells.last() != Some(&cell) {
                row.resize(end, None);
            }
            free_from.resize(free_from.len().max(end), 0);
            let height = Some(span(cell, "rowspan")).filter(|&height| height > 0).unwrap_or(usize::MAX);
            free_from[start..end].fill(index.saturating_add(height));
        }
        grid.push(row);
    }
    Some(grid)
}
