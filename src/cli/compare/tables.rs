//! What the tables of both kinds of comparison have in common.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};

/// A table whose first column alone may wrap.
pub(super) fn new_table<'a>(titles: impl Iterator<Item = &'a str>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(titles);
    for column in table.column_iter_mut().skip(1) {
        column.set_constraint(ColumnConstraint::ContentWidth);
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}

/// Template arguments can run to thousands of characters. The JSON has them all.
pub(super) fn shorten(name: &str) -> String {
    const WIDTH: usize = 60;
    match name.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}...", &name[..end]),
        None => name.into(),
    }
}
