//! Hazards that end only after certain instructions, however many cycles pass.

use std::collections::VecDeque;

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::kinds::Kinds;
use super::operands::OperandSelector;
use crate::program::{BlockId, Function, InstId};
use crate::target::{PhysicalRegister, Repair, Target};

/// For each kind that ends a hazard, how many more of it would.
type Expiry = SmallVec<[(Kinds, u32); 4]>;

/// Looks back from a consumer for a producer whose hazard has not expired.
/// Models the searches of `GCNHazardRecognizer::fixHazards` (GCNHazardRecognizer.cpp).
pub struct RepairSearch<'a> {
    producer: OperandSelector,
    consumer: OperandSelector,
    expiry: Expiry,
    predecessors: &'a SecondaryMap<BlockId, Vec<BlockId>>,
}

impl<'a> RepairSearch<'a> {
    pub fn new(target: &Target, repair: &Repair, predecessors: &'a SecondaryMap<BlockId, Vec<BlockId>>) -> Self {
        let ends = repair.ends_after.iter().map(|(name, &count)| (Kinds::named(&target.hazards, [name]), count));
        Self {
            producer: OperandSelector::new(target, &repair.producer),
            consumer: OperandSelector::new(target, &repair.consumer),
            expiry: ends.collect(),
            predecessors,
        }
    }

    /// A producer that still endangers `consumer`, with its register. `above` is what precedes it in `block`.
    pub fn producer(
        &self,
        function: &Function,
        kinds: &SecondaryMap<InstId, Kinds>,
        block: BlockId,
        above: &[InstId],
        consumer: InstId,
    ) -> Option<(InstId, PhysicalRegister)> {
        if !kinds[consumer].meets(self.consumer.kind) {
            return None;
        }
        let mut consumed = SmallVec::<[PhysicalRegister; 4]>::new();
        self.consumer.each(&function[consumer], |register| consumed.push(register));
        let mut seen = EntitySet::new();
        let mut paths = VecDeque::new();
        let mut path = Some((block, above, self.expiry.clone()));
        while let Some((block, code, mut expiry)) = path {
            let mut has_expired = false;
            for &id in code.iter().rev() {
                if kinds[id].meets(self.producer.kind) {
                    let mut shared = None;
                    self.producer.each(&function[id], |register| {
                        if consumed.iter().any(|wanted| wanted.overlaps(register)) {
                            shared = Some(register);
                        }
                    });
                    if let Some(register) = shared {
                        return Some((id, register));
                    }
                }
                has_expired = expires(&mut expiry, kinds[id]);
                if has_expired {
                    break;
                }
            }
            if !has_expired {
                for &earlier in self.predecessors[block].iter().filter(|&&earlier| seen.insert(earlier)) {
                    paths.push_back((earlier, function.blocks[earlier].order.as_slice(), expiry.clone()));
                }
            }
            path = paths.pop_front();
        }
        None
    }
}

/// Counts one instruction of these kinds, and says whether that ends the hazard.
fn expires(expiry: &mut Expiry, kinds: Kinds) -> bool {
    for (_, left) in expiry.iter_mut().filter(|(kind, _)| kinds.meets(*kind)) {
        *left = left.saturating_sub(1);
        if *left == 0 {
            return true;
        }
    }
    false
}
