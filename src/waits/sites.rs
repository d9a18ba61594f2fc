//! A function as a list of places where a wait may stand, and the way back.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::builder::InstructionBuilder;
use super::fences;
use crate::hazard::{Classifier, Counters, Kinds, Waitcnt};
use crate::program::{AccessFlags, BlockId, Function, InstId, Instruction, Operand, OperandFlags};
use crate::target::{Class, Traits};

/// An instruction, or the end of a block, with the wait before it.
#[derive(Clone, Default)]
pub struct WaitSite {
    pub instruction: Option<InstId>,
    pub kinds: Kinds,
    /// Only ever tightens.
    pub wait: Waitcnt,
    /// Asked for by a fence, and dropped if nothing is unfinished when the site is first reached.
    pub soft: Waitcnt,
    /// Likewise, a wait for all transfers into local memory.
    pub awaits_transfers: bool,
    /// What stood before the instruction and emits no code.
    meta: SmallVec<[InstId; 2]>,
    /// The waits that the input had here, and how many of `meta` came before the first.
    written: Vec<InstId>,
    written_at: Option<usize>,
}

pub type WaitSites = SecondaryMap<BlockId, Vec<WaitSite>>;

struct SiteCollector<'a, 'b> {
    counters: &'a Counters,
    classifier: &'a mut Classifier<'b>,
    finished: Vec<WaitSite>,
    open: WaitSite,
}

/// Dissolves bundles and fences on the way.
pub fn collect(
    function: &mut Function,
    counters: &Counters,
    builder: &mut InstructionBuilder,
    classifier: &mut Classifier,
) -> WaitSites {
    let mut sites = WaitSites::new();
    let hazards = &builder.target.hazards;
    let mut collector = SiteCollector { counters, classifier, finished: Vec::new(), open: WaitSite::default() };
    for block in function.blocks.keys() {
        let code = dissolve_bundles(function, block);
        collector.finished.reserve(code.len() + 1);
        for id in code {
            if !function[id].is(Traits::FENCE) {
                collector.take(function, id);
                continue;
            }
            let expansion = fences::expand(hazards, function, &function[id]);
            for insertion in expansion.write_back {
                let added = builder.add_described(function, insertion);
                collector.take(function, added);
            }
            collector.open.soft.merge(expansion.drained);
            collector.open.awaits_transfers |= expansion.awaits_transfers;
            for insertion in expansion.invalidate {
                let added = builder.add_described(function, insertion);
                collector.take(function, added);
            }
        }
        collector.close();
        sites[block] = std::mem::take(&mut collector.finished);
    }
    sites
}

fn dissolve_bundles(function: &mut Function, block: BlockId) -> Vec<InstId> {
    let mut code = Vec::with_capacity(function.blocks[block].order.len());
    for id in std::mem::take(&mut function.blocks[block].order) {
        let start = code.len();
        code.extend(function.unbundled(&id));
        for &member in code[start..].iter().filter(|&&member| member != id) {
            let registers = function.instructions[member].operands.iter_mut().filter_map(Operand::register_mut);
            registers.for_each(|operand| operand.flags.remove(OperandFlags::INTERNAL));
        }
    }
    code
}

impl SiteCollector<'_, '_> {
    fn take(&mut self, function: &Function, id: InstId) {
        let instruction = &function[id];
        let is_mark = instruction.is(Traits::ASYNC_MARK | Traits::ASYNC_WAIT);
        if (instruction.is(Traits::META) && !is_mark) || instruction.is_debug() {
            self.open.meta.push(id);
        } else if instruction.class() == Class::Wait
            && let Some((limits, soft)) = self.counters.read_wait(instruction)
        {
            let wait = if soft { &mut self.open.soft } else { &mut self.open.wait };
            wait.merge(limits);
            self.open.written.push(id);
            self.open.written_at.get_or_insert(self.open.meta.len());
        } else {
            let kinds = self.classifier.kinds(instruction);
            self.open.instruction = Some(id);
            self.open.kinds = kinds;
            self.close();
            if is_volatile_in_vector_memory(instruction)
                && let Some(event) = self.counters.events().find(|event| kinds.meets(event.kind))
            {
                self.open.soft.tighten(event.counter, 0);
            }
        }
    }

    /// The open site is complete; what follows belongs to the next.
    fn close(&mut self) {
        self.finished.push(std::mem::take(&mut self.open));
    }
}

/// Such an access must finish before the next instruction starts.
/// Models `enableVolatileAndOrNonTemporal` (SIMemoryLegalizer.cpp).
fn is_volatile_in_vector_memory(instruction: &Instruction) -> bool {
    let has = |flag| instruction.accesses.iter().any(|access| access.flags.contains(flag));
    let is_atomic = has(AccessFlags::ATOMIC) || instruction.is(Traits::ATOMIC);
    instruction.is(Traits::BUFFER | Traits::FLAT) && has(AccessFlags::VOLATILE) && !is_atomic
}

/// Spells each site's wait. One of the input's that already says the same keeps its id.
/// Models `applyPreexistingWaitcnt` and `createNewWaitcnt` (SIInsertWaitcnts.cpp).
pub fn write_back(function: &mut Function, sites: &WaitSites, counters: &Counters, builder: &mut InstructionBuilder) {
    for block in function.blocks.keys() {
        let mut order = Vec::with_capacity(sites[block].len());
        for site in &sites[block] {
            let (above, below) = site.meta.split_at(site.written_at.unwrap_or(site.meta.len()));
            order.extend(above);
            for (form, immediate) in counters.spell_wait(site.wait) {
                let is_unchanged = |id: &&InstId| {
                    let operands = &function[**id].operands;
                    function[**id].opcode.name == form.opcode
                        && operands.contains(&Operand::Immediate(immediate.into()))
                };
                let kept = site.written.iter().find(is_unchanged).copied();
                order.push(kept.unwrap_or_else(|| builder.add_wait(function, form, immediate)));
            }
            order.extend(below.iter().chain(&site.instruction));
        }
        function.blocks[block].order = order;
    }
}
