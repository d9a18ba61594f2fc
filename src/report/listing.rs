//! The hot loop in assembly, with the clock at which each instruction issues.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::table::{Cell, Table};
use super::words::source_text;
use crate::asm;
use crate::compile::{Allocator, Compiled, Input};
use crate::program::{InstId, Instruction, SourceLine};
use crate::reuse::Phase;
use crate::sim::{self, SimulationSettings, Stall, TimelineEntry, WavePlace};
use crate::target::Class;

/// One instruction of the hot loop's final code.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ListingEntry {
    /// In assembly.
    pub text: String,
    /// Its line in the input, if that is assembly.
    pub line: Option<u32>,
    /// When a wave that is alone on its SIMD issues it, from the start of a steady iteration.
    pub clock: u64,
    /// The greatest cause of the time that it lost just before. Like every stall, it counts cycles, not clocks.
    pub stall: Option<Stall>,
    /// The wave that it waited for, if that is another.
    pub waited_for_wave: Option<WavePlace>,
    /// The instruction that it waited for, in assembly.
    pub waited_for: Option<String>,
    /// The line of the kernel that it was compiled from.
    pub source: Option<SourceLine>,
    /// What the compiler's assembly calls its block, else `bb.N`.
    pub block_name: String,
}

/// One iteration of the hot loop or, without a loop, the hot path.
pub fn listing(input: &Input, compiled: &Compiled) -> Vec<ListingEntry> {
    let function = compiled.after(Phase::Waits);
    let estimate = sim::simulate(&input.target, function, &SimulationSettings { waves: 1, timeline: true });
    let issued: FxHashMap<InstId, &TimelineEntry> =
        estimate.timeline.iter().map(|entry| (entry.instruction, entry)).collect();
    let clocks_per_cycle = u64::from(estimate.clocks_per_cycle);
    let blocks = function.hot_blocks();
    let topmost = blocks.iter().min().copied();
    let mut entries: Vec<ListingEntry> = Vec::new();
    let mut top = 0;
    for &block in &blocks {
        if Some(block) == topmost {
            top = entries.len();
        }
        for id in function.emitted(block) {
            let instruction = &function[id];
            let timing = issued.get(&id);
            // A branch that the iteration does not reach leads elsewhere.
            if timing.is_none() && instruction.class() == Class::Branch {
                continue;
            }
            // What takes no issue slot, such as a hint to the hardware, goes with the instruction before it.
            let previous = entries.last().map_or(0, |entry| entry.clock);
            entries.push(ListingEntry {
                text: asm::print(&input.target, function, id),
                line: instruction
                    .origin
                    .filter(|_| input.is_assembly() && input.measured.is_none())
                    .map(|origin| origin.line),
                clock: timing.map_or(previous, |timing| timing.issue * clocks_per_cycle),
                stall: timing.and_then(|timing| timing.stall.clone()),
                waited_for_wave: timing.and_then(|timing| timing.waited_for_wave),
                waited_for: timing
                    .and_then(|timing| timing.waited_for)
                    .map(|id| asm::print(&input.target, function, id)),
                source: source_line(input, compiled, Phase::Waits, instruction),
                block_name: function.blocks[block].name(),
            });
        }
    }
    if estimate.is_loop && top > 0 {
        start_at(&mut entries, top, clocks_per_cycle);
    }
    entries
}

/// Block placement may put a loop's latch above its header. The listing starts where the assembly does.
fn start_at(entries: &mut [ListingEntry], top: usize, clocks_per_cycle: u64) {
    let end_of = |entries: &[ListingEntry]| entries.last().map_or(0, |entry| entry.clock + clocks_per_cycle);
    let period = end_of(entries);
    // Several instructions may issue in one cycle.
    let origin = end_of(&entries[..top]).min(entries.get(top).map_or(period, |entry| entry.clock));
    for (position, entry) in entries.iter_mut().enumerate() {
        let in_next_iteration = position < top;
        entry.clock = entry.clock + if in_next_iteration { period } else { 0 } - origin;
    }
    entries.rotate_left(top);
}

/// The line of the kernel that an instruction after `phase` came from.
pub fn source_line(input: &Input, compiled: &Compiled, phase: Phase, instruction: &Instruction) -> Option<SourceLine> {
    // The compiler's allocated MIR is a text of its own, whose lines are not the input's.
    if compiled.allocator == Allocator::Llc && phase >= Phase::Allocation {
        return instruction.source_line();
    }
    input.source_line(instruction)
}

/// Each block's name stands above its instructions, and a source line only where it changes.
pub fn listing_lines(listing: &[ListingEntry], clocks_per_cycle: u32) -> Vec<String> {
    let mut rows = Vec::new();
    let mut previous: Option<&ListingEntry> = None;
    for entry in listing {
        let row = |line, clock, text: String, stall: String, source| {
            vec![
                ("line", Cell::maybe(line)),
                ("clock", Cell::maybe(clock)),
                ("instruction", Cell::text(text)),
                ("stall in clocks", Cell::text(stall)),
                ("source", Cell::text(source_text(source))),
            ]
        };
        if previous.is_none_or(|previous| previous.block_name != entry.block_name) {
            rows.push(row(None, None, format!("{}:", entry.block_name), String::new(), None));
        }
        let stall = entry.stall.as_ref().map(|stall| {
            let clocks = (stall.cycles * f64::from(clocks_per_cycle) * 100.0).round() / 100.0;
            let mnemonic = entry.waited_for.as_deref().and_then(|text| text.split_whitespace().next());
            let by = mnemonic.map(|mnemonic| format!(", by {mnemonic}")).unwrap_or_default();
            let wave = entry.waited_for_wave.map(|wave| format!(" of {wave}")).unwrap_or_default();
            format!("{clocks} {stall}{by}{wave}")
        });
        let source = entry.source.as_ref().filter(|_| previous.is_none_or(|previous| previous.source != entry.source));
        rows.push(row(entry.line, Some(entry.clock), format!("  {}", entry.text), stall.unwrap_or_default(), source));
        previous = Some(entry);
    }
    rows.into_iter().collect::<Table>().text().lines().map(str::to_owned).collect()
}
