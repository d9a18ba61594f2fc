//! Which writes a load may see.

use cranelift_entity::SecondaryMap;

use super::objects::{BinnedAccess, ObjectAccesses, ObjectId};
use crate::analysis::calls::{CallGraph, callees};
use crate::analysis::choices::AccessVisit;
use crate::analysis::symbols::ScalarEvolution;
use crate::analysis::work::UseCount;
use crate::kernel::{FunctionId, KernelFunction, KernelModule, OperationKind, Space};

/// What is asked of functions again and again.
pub struct InterferenceQueries<'a> {
    module: &'a KernelModule,
    visit: AccessVisit,
    is_kernel: SecondaryMap<FunctionId, Option<bool>>,
    /// Whether another thread, or another run of the same function, can act in order with it while it runs.
    is_interrupted: SecondaryMap<FunctionId, bool>,
    has_kernel_lifetimes: bool,
    pub work: InterferenceWork,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct InterferenceWork {
    pub lookups: UseCount,
    pub lookups_spared: UseCount,
    pub bins: u64,
    pub accesses: u64,
}

/// The writes whose value a load may return.
pub struct InterferingWrites<'a> {
    pub writes: Vec<BinnedAccess<'a>>,
    /// Whether it may instead return what the object held at the start.
    pub sees_initial: bool,
}

impl<'m> InterferenceQueries<'m> {
    pub fn new(module: &'m KernelModule, visit: AccessVisit, has_kernel_lifetimes: bool) -> Self {
        let graph = CallGraph::new(module);
        let mut is_interrupted = SecondaryMap::new();
        for &id in &graph.bottom_up {
            let function = &module.functions[id];
            is_interrupted[id] = graph.recursive[id]
                || function.body.is_empty()
                || synchronises(function)
                || callees(function).any(|callee| is_interrupted[callee]);
        }
        Self {
            module,
            visit,
            is_kernel: SecondaryMap::new(),
            is_interrupted,
            has_kernel_lifetimes,
            work: InterferenceWork::default(),
        }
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

    /// Models `AAPointerInfoImpl::forallInterferingAccesses` (AttributorAttributes.cpp).
    pub fn sources<'a>(
        &mut self,
        id: ObjectId,
        object: &ObjectAccesses<'a>,
        load: &BinnedAccess,
        symbols: &ScalarEvolution,
    ) -> InterferingWrites<'a> {
        let space = match id {
            ObjectId::Global(global) => self.module.globals[global].space,
            ObjectId::Local(..) => Space::Private,
        };
        let is_local = matches!(id, ObjectId::Local(..));
        let dies_with_kernel = self.is_kernel(load.function) && self.has_kernel_lifetimes && space != Space::Global;
        let mut writes = self.overlapping_writes(object, load, dies_with_kernel);

        let is_here = |write: &BinnedAccess| write.function == load.function;
        let is_exact = |write: &&BinnedAccess| is_here(write) && write.extent.is_certain && write.extent == load.extent;
        let mut exact: Vec<u32> = writes.iter().filter(is_exact).map(|write| write.access.position).collect();
        exact.sort_unstable();
        let dominating = exact.iter().copied().rfind(|&position| position < load.access.position);
        // Control flow says which writes reach the load only if nobody else can write in between.
        let is_undisturbed =
            !self.is_interrupted[load.function] && (space == Space::Private || writes.iter().all(is_here));
        if is_local || is_undisturbed {
            let paths =
                PathsToLoad { symbols, load, exact: &exact, dominating, outlives_call: !is_local && !dies_with_kernel };
            writes.retain(|write| !is_here(write) || paths.lead_from(write));
        }
        let starts_undefined = matches!(space, Space::Shared | Space::Private);
        InterferingWrites { writes, sees_initial: dominating.is_none() && !starts_undefined }
    }

    fn overlapping_writes<'a>(
        &mut self,
        object: &ObjectAccesses<'a>,
        load: &BinnedAccess,
        dies_with_kernel: bool,
    ) -> Vec<BinnedAccess<'a>> {
        let mut writes = Vec::new();
        let is_generic = self.visit.generic;
        self.work.bins += object.bins() as u64;
        let mut callback = |entry: &BinnedAccess<'a>| {
            self.work.accesses += 1;
            let is_other_kernels =
                dies_with_kernel && entry.function != load.function && self.is_kernel(entry.function);
            if !is_other_kernels && entry.access.writes {
                writes.push(*entry);
            }
        };
        if is_generic {
            object.for_overlapping(load.extent, &mut callback);
        } else {
            // Hidden from the optimiser, which would otherwise turn this variant into the other.
            let callback: &mut dyn FnMut(&BinnedAccess<'a>) = std::hint::black_box(&mut callback);
            object.for_overlapping(load.extent, callback);
        }
        writes
    }
}

fn synchronises(function: &KernelFunction) -> bool {
    function.walk().any(|(_, action)| {
        *action == OperationKind::Barrier
            || action.loaded().into_iter().chain(action.stored()).any(|access| access.volatile)
    })
}

/// The ways to a load through its own function. A certain write to exactly its bytes blocks one.
struct PathsToLoad<'a> {
    symbols: &'a ScalarEvolution,
    load: &'a BinnedAccess<'a>,
    /// The positions of those writes, ascending, and of the last one above the load.
    exact: &'a [u32],
    dominating: Option<u32>,
    outlives_call: bool,
}

impl PathsToLoad<'_> {
    fn lead_from(&self, write: &BinnedAccess) -> bool {
        let from = write.access.position;
        let load = self.load.access;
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
