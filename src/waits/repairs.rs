//! Hazards that end only after certain instructions, however many cycles pass.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::builder::Builder;
use crate::hazard::{Classifier, Kinds, Selector, predecessors};
use crate::program::{BlockId, Function, InstId};
use crate::target::PhysicalRegister;

/// For each kind that ends a hazard, how many more of it would.
type Remaining = SmallVec<[(Kinds, u32); 4]>;

struct Search<'a> {
    function: &'a Function,
    kinds: &'a SecondaryMap<InstId, Kinds>,
    producer: &'a Selector,
    registers: SmallVec<[PhysicalRegister; 4]>,
}

enum Outcome {
    Hazard,
    Over,
    Open,
}

pub fn insert(function: &mut Function, builder: &mut Builder, classifier: &mut Classifier) {
    let target = builder.target;
    if target.hazards.repairs.is_empty() {
        return;
    }
    let predecessors = predecessors(function);
    let mut kinds = SecondaryMap::new();
    for &id in function.blocks.values().flat_map(|block| &block.order) {
        kinds[id] = classifier.kinds(&function[id]);
    }
    for repair in target.hazards.repairs.values() {
        let (producer, consumer) = (Selector::new(target, &repair.producer), Selector::new(target, &repair.consumer));
        let ends = repair.ends_after.iter().map(|(name, &count)| (Kinds::named(&target.hazards, [name]), count));
        let remaining: Remaining = ends.collect();
        for block in function.blocks.keys() {
            let mut order = Vec::with_capacity(function.blocks[block].order.len());
            for id in function.blocks[block].order.clone() {
                if kinds[id].meets(consumer.kind) {
                    let mut search =
                        Search { function, kinds: &kinds, producer: &producer, registers: SmallVec::new() };
                    consumer.each(&function[id], |register| search.registers.push(register));
                    if search.finds_hazard(block, &order, remaining.clone(), &predecessors) {
                        let added = builder.add_described(function, &repair.insert);
                        kinds[added] = classifier.kinds(&function[added]);
                        order.push(added);
                    }
                }
                order.push(id);
            }
            function.blocks[block].order = order;
        }
    }
}

impl Search<'_> {
    /// Looks back from the end of `code`, the top of `block`, and on through its predecessors.
    fn finds_hazard(
        &self,
        block: BlockId,
        code: &[InstId],
        remaining: Remaining,
        predecessors: &SecondaryMap<BlockId, Vec<BlockId>>,
    ) -> bool {
        let mut seen = EntitySet::new();
        let mut paths = std::collections::VecDeque::new();
        let mut path = Some((block, code, remaining));
        while let Some((block, code, mut remaining)) = path {
            match self.look_back(code, &mut remaining) {
                Outcome::Hazard => return true,
                Outcome::Over => {}
                Outcome::Open => {
                    for &earlier in predecessors[block].iter().filter(|&&earlier| seen.insert(earlier)) {
                        paths.push_back((earlier, self.function.blocks[earlier].order.as_slice(), remaining.clone()));
                    }
                }
            }
            path = paths.pop_front();
        }
        false
    }

    fn look_back(&self, code: &[InstId], remaining: &mut Remaining) -> Outcome {
        for &id in code.iter().rev() {
            let mut overlaps = false;
            if self.kinds[id].meets(self.producer.kind) {
                let is_wanted = |register| self.registers.iter().any(|wanted| wanted.overlaps(register));
                self.producer.each(&self.function[id], |register| overlaps |= is_wanted(register));
            }
            if overlaps {
                return Outcome::Hazard;
            }
            for (_, count) in remaining.iter_mut().filter(|(kind, _)| self.kinds[id].meets(*kind)) {
                *count = count.saturating_sub(1);
                if *count == 0 {
                    return Outcome::Over;
                }
            }
        }
        Outcome::Open
    }
}
