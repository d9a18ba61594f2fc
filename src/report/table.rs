//! A table, for a terminal, a Markdown page or a spreadsheet.

use crate::diagnostic::{Diagnostic, Result, printable};

#[derive(Clone, Debug)]
pub enum Cell {
    /// May be the user's.
    Text(String),
    /// A figure that we have formatted.
    Figure(String),
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn figure(figure: impl ToString) -> Self {
        Self::Figure(figure.to_string())
    }

    /// Empty where there is no figure.
    pub fn maybe(figure: Option<impl ToString>) -> Self {
        figure.map_or(Self::Figure(String::new()), Self::figure)
    }

    fn content(&self) -> &str {
        let (Self::Text(content) | Self::Figure(content)) = self;
        content
    }
}

/// Every row has a cell for each heading.
#[derive(Clone, Debug, Default)]
pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

/// Each row is its cells under their headings, which are the same in all.
impl<Heading: ToString> FromIterator<Vec<(Heading, Cell)>> for Table {
    fn from_iter<Rows: IntoIterator<Item = Vec<(Heading, Cell)>>>(rows: Rows) -> Self {
        let mut table = Self::default();
        for row in rows {
            if table.rows.is_empty() {
                table.headings = row.iter().map(|(heading, _)| heading.to_string()).collect();
            }
            table.rows.push(row.into_iter().map(|(_, cell)| cell).collect());
        }
        table
    }
}

impl Table {
    /// Indented and aligned, without the columns that are empty.
    pub fn text(&self) -> String {
        let line = |cells: Vec<String>| format!("{}\n", format!("  {}", cells.join("  ")).trim_end());
        self.aligned(one_line).into_iter().map(line).collect()
    }

    pub fn markdown(&self) -> String {
        let mut lines = self.aligned(markdown_text);
        let rules = self.columns().map(|column| if self.is_text(column) { "---" } else { "---:" }.to_owned());
        lines.insert(1, rules.collect());
        lines.into_iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
    }

    pub fn csv(&self) -> Result<String> {
        let field = |cell: &Cell| match cell {
            Cell::Text(text) => spreadsheet_text(text),
            Cell::Figure(figure) => figure.clone(),
        };
        let headings: Vec<Cell> = self.headings.iter().map(Cell::text).collect();
        let mut bytes = Vec::new();
        let mut writer = csv::Writer::from_writer(&mut bytes);
        let written =
            [&headings].into_iter().chain(&self.rows).try_for_each(|row| writer.write_record(row.iter().map(field)));
        drop(writer);
        written.map_err(|error| Diagnostic::new(format!("cannot write CSV: {error}")))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().filter_map(move |row| row.get(column))
    }

    fn columns(&self) -> impl Iterator<Item = usize> {
        (0..self.headings.len()).filter(|&column| self.cells(column).any(|cell| !cell.content().is_empty()))
    }

    fn is_text(&self, column: usize) -> bool {
        self.cells(column).any(|cell| matches!(cell, Cell::Text(_)))
    }

    /// The headings and the rows, with text to the left and figures to the right.
    fn aligned(&self, escape: fn(&str) -> String) -> Vec<Vec<String>> {
        let mut lines = vec![Vec::new(); self.rows.len() + 1];
        for column in self.columns() {
            let contents = [self.headings[column].as_str()].into_iter().chain(self.cells(column).map(Cell::content));
            let contents: Vec<String> = contents.map(escape).collect();
            // The formatter takes no wider padding, and no reader wants it.
            let width = contents.iter().map(|content| content.chars().count()).max().unwrap_or(0).min(200);
            let is_text = self.is_text(column);
            for (line, content) in lines.iter_mut().zip(contents) {
                line.push(if is_text { format!("{content:<width$}") } else { format!("{content:>width$}") });
            }
        }
        lines
    }
}

pub fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

/// An underscore inside a word has no meaning, and is common in names.
pub fn markdown_text(text: &str) -> String {
    let letters: Vec<char> = one_line(text).chars().collect();
    let is_word = |at: usize| letters.get(at).is_some_and(|letter| letter.is_alphanumeric());
    let escape = |(at, &letter): (usize, &char)| {
        let is_markup =
            "\\`*[]<>|&~$".contains(letter) || letter == '_' && !(is_word(at.wrapping_sub(1)) && is_word(at + 1));
        is_markup.then_some('\\').into_iter().chain([letter])
    };
    letters.iter().enumerate().flat_map(escape).collect()
}

/// Marks as text what a spreadsheet would take for a formula, a number or a date.
fn spreadsheet_text(text: &str) -> String {
    let text = one_line(text);
    let is_at_risk = text.trim_start().starts_with(|first: char| first.is_ascii_digit() || "=+-@.".contains(first));
    if is_at_risk { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests;
