//! What the three formats of a test case have in common.

use std::ops::Range;

use crate::diagnostic::Result;

/// Ends the line of each directive that a trial's second run goes without.
pub const WRITER_MARK: &str = "; WRITER";

/// A text that can be cut. A *piece* is the least that can go: an instruction, a statement, or all writes of a register.
pub trait Reducible {
    fn function_count(&self) -> usize;
    fn piece_count(&self) -> usize;
    /// Those that cannot go, such as branches, count too.
    fn instruction_count(&self) -> usize;
    fn without_functions(&self, cut: Range<usize>) -> Result<String>;
    fn without_pieces(&self, cut: Range<usize>) -> Result<String>;
    /// An *update* adds to a register in place, and so can go without the register's other writes.
    fn update_count(&self) -> usize {
        0
    }
    fn without_updates(&self, _cut: Range<usize>) -> Result<String> {
        unreachable!("there is no update to cut")
    }
}

/// What a trial does with one `iglp_opt`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IglpEdit {
    Keep,
    /// Keeps it on a line of its own, which ends with [`WRITER_MARK`].
    Mark,
    Remove,
}

/// A text without the RUN lines that it came with, the comments that name attribute groups, and repeated empty lines.
pub fn without_stale_lines(text: &str) -> String {
    let is_stale = |line: &&str| {
        line.trim_start_matches([';', '#', ' ']).starts_with("RUN:")
            || line.trim_start().starts_with("; Function Attrs")
    };
    let mut lines: Vec<&str> = text.lines().map(str::trim_end).filter(|line| !is_stale(line)).collect();
    lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}
