//! Gives rematerialised values their old registers back. From LLVM 23 on, each gets a new one as it moves.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reordering::plain_operands;
use crate::program::{Function, InstId, Operand, Register, VirtualId};

/// A def and one of its users, each as its opcode and operands, without the registers that were replaced.
type DefWithUser<'a> = [(&'a str, Vec<Option<Operand>>); 2];

/// Renames each register that only `later` has, if `given` had the same def, for the same user, under a register that
/// `later` lacks.
pub fn restore_registers(given: &Function, later: &mut Function) {
    if later.virtuals.len() <= given.virtuals.len() {
        return;
    }
    let defined_later: FxHashSet<VirtualId> = defs(later).map(|(register, _)| register).collect();
    let mut old = FxHashMap::<DefWithUser<'_>, Vec<VirtualId>>::default();
    for (register, key) in replaced(given, |register| !defined_later.contains(&register)).into_iter().rev() {
        old.entry(key).or_default().push(register);
    }
    let new = replaced(later, |register| register.index() >= given.virtuals.len());
    let names: FxHashMap<VirtualId, VirtualId> =
        new.into_iter().filter_map(|(register, key)| Some((register, old.get_mut(&key)?.pop()?))).collect();
    for instruction in later.instructions.values_mut() {
        for operand in instruction.operands.iter_mut().filter_map(Operand::register_mut) {
            if let Some(&name) = operand.as_virtual().and_then(|register| names.get(&register)) {
                operand.register = Register::Virtual(name);
            }
        }
    }
}

fn code(function: &Function) -> impl Iterator<Item = InstId> {
    function.blocks.keys().flat_map(|block| function.members(block)).filter(|&id| !function[id].is_debug())
}

fn defs(function: &Function) -> impl Iterator<Item = (VirtualId, InstId)> {
    code(function).flat_map(|id| function[id].definitions().filter_map(move |def| Some((def.as_virtual()?, id))))
}

/// Each replaced register, with its def and its first user.
fn replaced(function: &Function, is_replaced: impl Fn(VirtualId) -> bool) -> Vec<(VirtualId, DefWithUser<'_>)> {
    let mut defs: FxHashMap<VirtualId, InstId> = defs(function).filter(|&(found, _)| is_replaced(found)).collect();
    let describe = |id: InstId| {
        let is_kept =
            |operand: &Operand| operand.register().and_then(|it| it.as_virtual()).is_none_or(|it| !is_replaced(it));
        let operands = plain_operands(&function[id]).map(|operand| Some(operand).filter(is_kept));
        (function[id].opcode.name.as_str(), operands.collect())
    };
    let mut found = Vec::new();
    for user in code(function) {
        for register in function[user].reads().filter_map(|read| read.as_virtual()) {
            found.extend(defs.remove(&register).map(|def| (register, [describe(def), describe(user)])));
        }
    }
    found
}
