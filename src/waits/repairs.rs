//! Inserts the instructions that end the hazards which nops do not.

use cranelift_entity::SecondaryMap;

use super::builder::InstructionBuilder;
use crate::hazard::{Classifier, RepairSearch, predecessors};
use crate::program::Function;

/// Models `GCNHazardRecognizer::fixHazards` (GCNHazardRecognizer.cpp).
pub fn insert(function: &mut Function, builder: &mut InstructionBuilder, classifier: &mut Classifier) {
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
        let search = RepairSearch::new(target, repair, &predecessors);
        for block in function.blocks.keys() {
            let mut order = Vec::with_capacity(function.blocks[block].order.len());
            // The block keeps its old order meanwhile, for a search that comes round a loop.
            for id in function.blocks[block].order.clone() {
                if search.producer(function, &kinds, block, &order, id).is_some() {
                    let added = builder.add_described(function, &repair.insert);
                    kinds[added] = classifier.kinds(&function[added]);
                    order.push(added);
                }
                order.push(id);
            }
            function.blocks[block].order = order;
        }
    }
}
