//! One function as a page draws it. What comes once for each instruction is a tuple, to keep the page small.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::catalogue::{Catalogue, InstructionKey, TextKey};
use super::column::PhaseColumn;
use crate::compile::{Compiled, Input};
use crate::program::Budget;
use crate::report::timeline::{self, TimelineSlice, TimelineTrack};
use crate::reuse::Phase;
use crate::sim::{self, WavePlace};

#[derive(Serialize)]
pub struct Picture<'a> {
    #[serde(flatten)]
    pub catalogue: Catalogue<'a>,
    /// The input, then each phase.
    columns: Vec<PhaseColumn>,
    limits: OccupancySteps,
    tracks: Vec<PictureTrack>,
    /// The cycles lost to each cause.
    stalls: Vec<(String, f64)>,
    /// The instructions that lose most of those, each with a cause.
    worst: Vec<(InstructionKey, String, f64)>,
    /// Those of the hot path.
    waits: BTreeMap<InstructionKey, PictureWait>,
}

/// What it waits for, and the instruction that needs it.
#[derive(Serialize)]
struct PictureWait(Vec<PictureOperation>, Option<InstructionKey>);

/// The instruction, its counter, how many iterations earlier it issues, and how many older ones are covered too.
#[derive(Serialize)]
struct PictureOperation(InstructionKey, String, u32, usize);

#[derive(Serialize)]
struct OccupancySteps {
    /// For 1, 2, … waves, the most registers that let them run.
    vector: Vec<u32>,
    scalar: Vec<u32>,
    /// Beyond these, the allocator spills.
    most_vector: u32,
    most_scalar: u32,
}

#[derive(Serialize)]
struct PictureTrack {
    name: String,
    is_stalls: bool,
    slices: Vec<PictureSlice>,
}

/// Start, length, instruction, wave, when the result is ready, a stall's cause, what it waited for, and whose that is.
#[derive(Serialize)]
struct PictureSlice(f64, f64, InstructionKey, u32, u64, Option<TextKey>, Option<InstructionKey>, Option<WavePlace>);

impl<'a> Picture<'a> {
    pub fn new(input: &'a Input, compiled: &'a Compiled) -> Self {
        let mut catalogue = Catalogue::new(input, compiled);
        let budget = Budget::new(&input.target, &compiled.input.attributes);
        let mut columns = Vec::new();
        // Assembly is its own last phase.
        if !input.is_assembly() {
            columns.push(PhaseColumn::of_input(&mut catalogue, &budget));
        }
        for &(phase, _) in &compiled.phases {
            columns.push(PhaseColumn::after(phase, &mut catalogue, &budget));
        }
        let tracks = timeline::tracks(&compiled.estimate);
        let tracks = tracks.into_iter().map(|track| PictureTrack::new(&mut catalogue, track)).collect();
        let limits = OccupancySteps {
            vector: (1..=budget.max_waves).map(|waves| budget.vector_limit(waves)).collect(),
            scalar: (1..=budget.max_waves).map(|waves| budget.scalar_limit(waves)).collect(),
            most_vector: budget.max_vector,
            most_scalar: budget.max_scalar,
        };
        let stalls = compiled.estimate.stalls.iter().map(|stall| (stall.describe(), stall.cycles)).collect();
        let (worst, waits) = (worst_stalls(&mut catalogue), waits(&mut catalogue));
        Self { catalogue, columns, limits, tracks, stalls, worst, waits }
    }
}

/// The estimate lists an instruction once for each other one that it waits for. Here those are summed.
fn worst_stalls(catalogue: &mut Catalogue) -> Vec<(InstructionKey, String, f64)> {
    let mut sums: IndexMap<_, f64> = IndexMap::new();
    for found in &catalogue.compiled.estimate.worst {
        *sums.entry((catalogue.key(Phase::Waits, found.instruction), found.stall.describe())).or_default() +=
            found.stall.cycles;
    }
    sums.sort_by(|_, one, _, other| other.total_cmp(one));
    sums.into_iter().map(|((key, cause), cycles)| (key, cause, cycles)).collect()
}

fn waits(catalogue: &mut Catalogue) -> BTreeMap<InstructionKey, PictureWait> {
    let mut waits = BTreeMap::new();
    for purpose in sim::wait_purposes(&catalogue.input.target, catalogue.compiled.after(Phase::Waits)) {
        let mut key = |id| catalogue.key(Phase::Waits, id);
        let awaited = purpose
            .awaited
            .into_iter()
            .map(|it| PictureOperation(key(it.instruction), it.counter, it.iterations_back, it.older))
            .collect();
        waits.insert(key(purpose.wait), PictureWait(awaited, purpose.needed_by.map(&mut key)));
    }
    waits
}

impl PictureTrack {
    fn new(catalogue: &mut Catalogue, TimelineTrack { name, is_stalls, slices }: TimelineTrack) -> Self {
        let convert = |TimelineSlice { start, length, entry }| {
            let cause = entry.stall.as_ref().filter(|_| is_stalls).map(|stall| catalogue.text(stall.describe()));
            let awaited = entry.waited_for.filter(|_| is_stalls).map(|id| catalogue.key(Phase::Waits, id));
            let other_wave = entry.waited_for_wave.filter(|_| is_stalls);
            let instruction = catalogue.key(Phase::Waits, entry.instruction);
            PictureSlice(start, length, instruction, entry.wave, entry.end, cause, awaited, other_wave)
        };
        Self { name, is_stalls, slices: slices.into_iter().map(convert).collect() }
    }
}
