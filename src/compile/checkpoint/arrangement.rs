//! What a scheduler did to a function.

use serde::{Deserialize, Serialize};

use super::fingerprint::fingerprint;
use super::refusal::{damaged, refusal};
use crate::diagnostic::Result;
use crate::program::{Function, InstId, Operand, OperandFlags};

/// The flags that a new order changes.
const LIVENESS: [OperandFlags; 3] = [OperandFlags::DEAD, OperandFlags::KILLED, OperandFlags::UNDEF];

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arrangement {
    /// The fingerprint of the code that the scheduler was given.
    given: String,
    orders: Vec<Vec<InstId>>,
    /// An instruction, one of its operands, and whether that is now `dead`, `killed` and `undef`.
    flags: Vec<(InstId, usize, [bool; 3])>,
    occupancy: Option<u32>,
}

impl Arrangement {
    pub fn new(before: &Function, after: &Function) -> Self {
        let mut flags = Vec::new();
        for (id, old) in &before.instructions {
            for (position, (old, new)) in old.operands.iter().zip(&after[id].operands).enumerate() {
                if old != new {
                    let new = new.register().expect("a scheduler changes no operand but a register's flags");
                    flags.push((id, position, LIVENESS.map(|flag| new.is(flag))));
                }
            }
        }
        let orders = after.blocks.values().map(|block| block.order.clone()).collect();
        Self { given: code(before), orders, flags, occupancy: after.attributes.occupancy }
    }

    pub fn apply(self, before: &Function) -> Result<Function> {
        if self.given != code(before) {
            let name = &before.name;
            return Err(refusal(&format!(
                "another release of schedlab or llc saved it, which gave `{name}` other code"
            )));
        }
        let had = sorted(before.blocks.values().flat_map(|block| &block.order));
        if self.orders.len() != before.blocks.len() || sorted(self.orders.iter().flatten()) != had {
            return Err(damaged("an order loses or repeats an instruction"));
        }
        let mut after = before.clone();
        for (block, order) in after.blocks.values_mut().zip(self.orders) {
            block.order = order;
        }
        after.attributes.occupancy = self.occupancy;
        for (id, position, values) in self.flags {
            let operand = after.instructions.get_mut(id).and_then(|instruction| instruction.operands.get_mut(position));
            let operand = operand
                .and_then(Operand::register_mut)
                .ok_or_else(|| damaged("it names an operand that does not exist"))?;
            for (flag, value) in LIVENESS.into_iter().zip(values) {
                operand.flags.set(flag, value);
            }
        }
        Ok(after)
    }
}

fn sorted<'a>(ids: impl Iterator<Item = &'a InstId>) -> Vec<InstId> {
    let mut ids: Vec<InstId> = ids.copied().collect();
    ids.sort_unstable();
    ids
}

fn code(function: &Function) -> String {
    fingerprint(function.instructions.values().map(|instruction| instruction.opcode.name.as_str()))
}
