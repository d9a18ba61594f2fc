//! The place in the source from which a statement comes to stand above an instruction of the IR.

use crate::ir::{IrRole, SourcePosition};
use crate::lab::tune::listing::TunableIr;
use crate::program::SourceLine;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PastePoint {
    pub position: SourcePosition,
    /// Whether that is the last token of a loop. Otherwise it lies in a statement, above which the lines go.
    pub is_loop_end: bool,
}

impl PastePoint {
    /// Absent without line tables.
    pub fn above(ir: &TunableIr, position: usize) -> Option<Self> {
        if let Some(end) = ir.loop_end(position) {
            return Some(Self { position: end, is_loop_end: true });
        }
        let above = || (0..position).rev().take_while(|&other| ir.role(other) != IrRole::Terminator);
        // A branch that the optimiser made has no line, so the nearest statement above it in its block stands in.
        let mut frames = [position].into_iter().chain(above()).find_map(|at| ir.inlined_positions(at))?;
        // A call will do if the instruction is the first thing that it does, as in `__syncthreads()`. One that holds
        // an earlier access, or the block's branch, is looked into.
        let earlier = above().find(|&other| ir.is_access_or_call(other));
        let branch = (position..).find(|&other| ir.role(other) == IrRole::Terminator);
        let shared_calls = |other: usize| {
            let theirs = ir.inlined_positions(other).unwrap_or_default();
            frames.iter().zip(&theirs).take_while(|(own, theirs)| own == theirs).count()
        };
        let depth = earlier.into_iter().chain(branch).map(shared_calls).max().unwrap_or(0);
        frames.truncate(depth + 1);
        Some(Self { position: frames.pop().expect("a location has a frame"), is_loop_end: false })
    }

    pub fn line(&self) -> SourceLine {
        SourceLine { file: self.position.file.clone(), line: self.position.line }
    }
}
