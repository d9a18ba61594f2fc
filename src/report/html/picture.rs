//! One function as a page draws it. What comes once for each instruction is a tuple, to keep the page small.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::column::Column;
use crate::compile::{Compiled, Input};
use crate::program::{Budget, Function, InstId};
use crate::report::letters;
use crate::report::timeline::{self, Slice};
use crate::reuse::Phase;

/// An instruction through all phases: a position in [`Picture::instructions`].
pub type Identity = usize;
/// A position in [`Picture::texts`].
pub type Text = usize;

#[derive(Serialize)]
pub struct Picture {
    texts: IndexSet<String>,
    instructions: Vec<Instruction>,
    /// The input, then each phase.
    columns: Vec<Column>,
    limits: Limits,
    tracks: Vec<Track>,
    /// The cycles lost to each cause.
    stalls: Vec<(String, f64)>,
    #[serde(skip)]
    identities: Identities,
}

struct Identities {
    /// From an id after allocation to that before.
    earlier: FxHashMap<InstId, InstId>,
    known: FxHashMap<(bool, InstId), Identity>,
}

impl Identities {
    /// An instruction goes by its id before allocation if it had one, and else by that after.
    fn key(&self, function: &Function, id: InstId) -> (bool, InstId) {
        let earlier = self.earlier.get(&id).filter(|_| function.allocated);
        earlier.map_or((function.allocated, id), |&earlier| (false, earlier))
    }
}

/// Its class letter if it runs or holds others in place, its opcode, and where it was written.
#[derive(Serialize)]
struct Instruction(Option<char>, Text, Option<Text>);

#[derive(Serialize)]
struct Limits {
    /// For 1, 2, … waves, the most registers that let them run.
    vector: Vec<u32>,
    scalar: Vec<u32>,
    /// Beyond these, the allocator spills.
    most_vector: u32,
    most_scalar: u32,
}

#[derive(Serialize)]
struct Track {
    name: String,
    is_stalls: bool,
    slices: Vec<Bar>,
}

/// Start, length, instruction, wave, when the result is ready, a stall's cause, and what it waited for.
#[derive(Serialize)]
struct Bar(f64, f64, Identity, u32, u64, Option<Text>, Option<Identity>);

/// Numbers the texts and the instructions of one function.
pub struct Catalogue<'a> {
    pub input: &'a Input,
    texts: IndexSet<String>,
    instructions: Vec<Instruction>,
    identities: Identities,
}

impl Catalogue<'_> {
    pub fn text(&mut self, text: impl Into<String>) -> Text {
        self.texts.insert_full(text.into()).0
    }

    pub fn identity(&mut self, function: &Function, id: InstId) -> Identity {
        let key = self.identities.key(function, id);
        if let Some(&known) = self.identities.known.get(&key) {
            return known;
        }
        let (instruction, is_written) = (&function[id], self.instructions_are_the_inputs(function));
        let source = self.input.module().filter(|_| is_written).and_then(|module| module.source_line(instruction));
        let line = instruction.origin.filter(|_| is_written && self.input.llc().is_none());
        let place = source.map(|source| source.to_string());
        let place = place.or_else(|| line.map(|origin| format!("{}:{}", self.input.name, origin.line)));
        let (opcode, place) = (self.text(instruction.opcode.name.as_str()), place.map(|place| self.text(place)));
        self.instructions.push(Instruction(letters::letter(instruction), opcode, place));
        *self.identities.known.entry(key).or_insert(self.instructions.len() - 1)
    }

    /// What llc has allocated comes from a second listing, whose lines are not the module's.
    fn instructions_are_the_inputs(&self, function: &Function) -> bool {
        !function.allocated || self.input.llc().is_none()
    }

    fn track(&mut self, function: &Function, track: timeline::Track<'_>) -> Track {
        let timeline::Track { name, is_stalls, slices } = track;
        let bar = |Slice { start, length, entry }| {
            let cause = entry.stall.as_ref().filter(|_| is_stalls).map(|stall| self.text(stall.describe()));
            let awaited = entry.waited_for.filter(|_| is_stalls).map(|id| self.identity(function, id));
            Bar(start, length, self.identity(function, entry.instruction), entry.wave, entry.end, cause, awaited)
        };
        Track { name, is_stalls, slices: slices.into_iter().map(bar).collect() }
    }
}

impl Picture {
    pub fn new(input: &Input, compiled: &Compiled) -> Self {
        let earlier = compiled.twins(|_, _| true).into_iter().map(|(before, after)| (after, before)).collect();
        let identities = Identities { earlier, known: FxHashMap::default() };
        let mut catalogue = Catalogue { input, texts: IndexSet::new(), instructions: Vec::new(), identities };
        let budget = Budget::new(&input.target, &compiled.input.attributes);
        let phases = compiled.phases.iter().map(|(phase, function)| (Some(*phase), function));
        let columns = [(None, &compiled.input)].into_iter().chain(phases);
        let columns =
            columns.map(|(phase, function)| Column::new(&mut catalogue, compiled, phase, function, &budget)).collect();
        let finished = compiled.after(Phase::Waits);
        let tracks =
            timeline::tracks(&compiled.estimate).into_iter().map(|track| catalogue.track(finished, track)).collect();
        let limits = Limits {
            vector: (1..=budget.max_waves).map(|waves| budget.vector_limit(waves)).collect(),
            scalar: (1..=budget.max_waves).map(|waves| budget.scalar_limit(waves)).collect(),
            most_vector: budget.max_vector,
            most_scalar: budget.max_scalar,
        };
        let stalls = compiled.estimate.stalls.iter().map(|stall| (stall.describe(), stall.cycles)).collect();
        let Catalogue { texts, instructions, identities, .. } = catalogue;
        Self { texts, instructions, columns, limits, tracks, stalls, identities }
    }

    /// `id` is one of `function`, which is the pictured function after some phase.
    pub fn identity(&self, function: &Function, id: InstId) -> Option<Identity> {
        self.identities.known.get(&self.identities.key(function, *function.unbundled(&id).first()?)).copied()
    }
}
