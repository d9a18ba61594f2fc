//! Which writes a load may see.

use cranelift_entity::SecondaryMap;

use super::objects::{Entry, Object, ObjectId};
use crate::analysis::calls::{CallGraph, callees};
use crate::analysis::symbols::Symbols;
use crate::analysis::{AccessVisit, Tally};
use crate::kernel::{Action, Function, FunctionId, Module, Space};

/// What is asked of functions again and again.
pub struct Functions<'a> {
    module: &'a Module,
    visit: AccessVisit,
    is_kernel: SecondaryMap<FunctionId, Option<bool>>,
    /// Whether another thread, or another run of the same function, can act in order with it while it runs.
    is_interrupted: SecondaryMap<FunctionId, bool>,
    has_kernel_lifetimes: bool,
    pub work: Work,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub lookups: Tally,
    pub lookups_spared: Tally,
    pub bins: u64,
    pub accesses: u64,
}

/// The writes whose value a load may return.
pub struct Sources<'a> {
    pub writes: Vec<Entry<'a>>,
    /// Whether it may instead return what the object held at the start.
    pub sees_initial: bool,
}

impl<'m> Functions<'m> {
    pub fn new(module: &'m Module, visit: AccessVisit, has_kernel_lifetimes: bool) -> Self {
        let graph = CallGraph::new(module);
        let mut is_interrupted = SecondaryMap::new();
        for &id in &graph.bottom_up {
            let function = &module.functions[id];
            is_interrupted[id] = graph.recursive[id]
                || function.body.is_empty()
                || synchronises(function)
                || callees(function).any(|callee| is_interrupted[callee]);
        }
        let (is_kernel, work) = (SecondaryMap::new(), Work::default());
        Self { module, visit, is_kernel, is_interrupted, has_kernel_lifetimes, work }
    }

    fn is_kernel(&mut self, function: FunctionId) -> bool {
        if let Some(known) = self.is_kernel[function] {
            self.work.lookups_spared.add(1);
            return known;
        }
        self.work.lookups.add(1);
        let found = self.module.functions[function].is_kernel();
        if self.visit.cache_kernel {
            self.is_kernel[function] = Some(found);
        }
        found
    }

    pub fn sources<'a>(&mut self, id: ObjectId, object: &Object<'a>, load: &Entry, symbols: &Symbols) -> Sources<'a> {
        let space = match id {
            ObjectId::Global(global) => self.module.globals[global].space,
            ObjectId::Local(..) => Space::Private,
        };
        let is_local = matches!(id, ObjectId::Local(..));
        let dies_with_kernel = self.is_kernel(load.function) && self.has_kernel_lifetimes && space != Space::Global;
        let mut writes = self.overlapping_writes(object, load, dies_with_kernel);

        let is_here = |write: &Entry| write.function == load.function;
        let is_exact = |write: &&Entry| is_here(write) && write.extent.is_certain && write.extent == load.extent;
        let mut exact: Vec<u32> = writes.iter().filter(is_exact).map(|write| write.touch.position).collect();
        exact.sort_unstable();
        let dominating = exact.iter().copied().rfind(|&position| position < load.touch.position);
        let is_undisturbed =
            !self.is_interrupted[load.function] && (space == Space::Private || writes.iter().all(is_here));
        if is_local || is_undisturbed {
            let paths =
                Paths { symbols, load, exact: &exact, dominating, outlives_call: !is_local && !dies_with_kernel };
            writes.retain(|write| !is_here(write) || paths.lead_from(write));
        }
        let starts_undefined = matches!(space, Space::Shared | Space::Private);
        Sources { writes, sees_initial: dominating.is_none() && !starts_undefined }
    }

    fn overlapping_writes<'a>(&mut self, object: &Object<'a>, load: &Entry, dies_with_kernel: bool) -> Vec<Entry<'a>> {
        let mut writes = Vec::new();
        let is_generic = self.visit.generic;
        self.work.bins += object.bins() as u64;
        let mut callback = |entry: &Entry<'a>| {
            self.work.accesses += 1;
            let is_other_kernels =
                dies_with_kernel && entry.function != load.function && self.is_kernel(entry.function);
            if !is_other_kernels && entry.touch.writes {
                writes.push(*entry);
            }
        };
        if is_generic {
            object.for_overlapping(load.extent, &mut callback);
        } else {
            // Hidden from the optimiser, which would otherwise turn this variant into the other.
            let callback: &mut dyn FnMut(&Entry<'a>) = std::hint::black_box(&mut callback);
            object.for_overlapping(load.extent, callback);
        }
        writes
    }
}

fn synchronises(function: &Function) -> bool {
    function.walk().any(|(_, action)| {
        *action == Action::Barrier || action.loaded().into_iter().chain(action.stored()).any(|access| access.volatile)
    })
}

/// The ways to a load through its own function. A certain write to exactly its bytes blocks one.
struct Paths<'a> {
    symbols: &'a Symbols,
    load: &'a Entry<'a>,
    /// The positions of those writes, ascending, and of the last one above the load.
    exact: &'a [u32],
    dominating: Option<u32>,
    outlives_call: bool,
}

impl Paths<'_> {
    fn lead_from(&self, write: &Entry) -> bool {
        let (from, load) = (write.touch.position, self.load.touch);
        if from < load.position {
            return self.dominating.is_none_or(|last| last <= from);
        }
        // From below, the shortest way is round the innermost loop that holds both, or else the next call.
        let next_block = self.exact.get(self.exact.partition_point(|&position| position <= from));
        match load.nest.iter().map(|id| &self.symbols.spans[id]).rfind(|span| span.contains(&from)) {
            Some(span) => !self.dominating.iter().chain(next_block).any(|position| span.contains(position)),
            None => self.outlives_call && self.dominating.is_none() && next_block.is_none(),
        }
    }
}
