//! The loops of a function's final code.

use cranelift_entity::EntityRef;
use schemars::JsonSchema;
use serde::Serialize;

use crate::program::{Function, LoopChoice, SourceLine, SourceLines, TripCount};
use crate::target::Class;

/// A natural loop of the final code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoopReport {
    /// What `--loop` calls it: its place in the function's list, from 1. A loop comes before those inside it.
    pub number: usize,
    /// The number of its header.
    pub block: u32,
    /// What the compiler's assembly calls its header, else `bb.N`.
    pub block_name: String,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The line of its closing branch, where the input has line tables.
    pub source: Option<SourceLine>,
    /// Absent where the IR does not say, or there is no IR.
    pub trips: Option<TripCount>,
    /// In all its blocks, without those of the loops inside it.
    pub instructions: usize,
    /// The matrix instructions among them.
    pub matrix_instructions: usize,
    /// On the hot loop alone, why it is the one.
    pub chosen: Option<LoopChoice>,
}

pub fn loops(function: &Function, lines: SourceLines) -> Vec<LoopReport> {
    let loops = function.loops();
    let choice = loops.choice(function);
    let mut reports = Vec::new();
    for id in loops.ids() {
        let header = &function.blocks[loops.header(id)];
        reports.push(LoopReport {
            number: id.index() + 1,
            block: header.number,
            block_name: header.name(),
            depth: loops.depth(loops.header(id)),
            source: function.loop_line(&loops, id, lines),
            trips: header.trips,
            instructions: 0,
            matrix_instructions: 0,
            chosen: choice.filter(|&(hot, _)| hot == id).map(|(_, reason)| reason),
        });
    }
    for block in function.blocks.keys() {
        let Some(id) = loops.innermost(block) else { continue };
        let report = &mut reports[id.index()];
        for instruction in function.emitted(block) {
            report.instructions += 1;
            report.matrix_instructions += usize::from(function[instruction].class() == Class::Matrix);
        }
    }
    reports
}
