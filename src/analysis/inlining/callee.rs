//! What the inliner needs to know of a callee, whichever call it looks at.

use rustc_hash::FxHashSet;

use crate::kernel::{Argument, Expression, KernelAccess, KernelFunction, KernelValueId, OperationKind};

/// `InlineConstants::getInstrCost` and `-inline-call-penalty`.
pub const INSTRUCTION: i64 = 5;
const CALL_PENALTY: i64 = 25;

/// A function as LLVM IR.
#[derive(Clone, Copy, Debug, Default)]
pub struct CalleeSize {
    pub instructions: u64,
    pub cost: i64,
    /// How deep its loops nest.
    pub depth: usize,
}

impl CalleeSize {
    pub fn of(function: &KernelFunction) -> Self {
        // Allocas and the return are free.
        let mut size = Self { instructions: function.locals.len() as u64 + 1, ..Self::default() };
        let enclosing = function.enclosing_loops();
        for (id, action) in function.walk() {
            let (free, paid) = match action {
                OperationKind::Return(_) => (0, 0),
                OperationKind::Gep { index: Argument::Constant(_), .. }
                | OperationKind::Use(_)
                | OperationKind::Directive(_) => (1, 0),
                // A branch in and a phi; an increment, a comparison and a branch back.
                OperationKind::Loop(inner) => (2, 3 + arithmetic(&inner.trips)),
                _ => (0, 1),
            };
            let addresses = action.loaded().into_iter().chain(action.stored()).map(address);
            let (free, paid) = addresses.fold((free, paid), |sum, more| (sum.0 + more.0, sum.1 + more.1));
            size.instructions += u64::from(free + paid);
            size.cost += INSTRUCTION * i64::from(paid);
            match action {
                OperationKind::Call { arguments, .. } => size.cost += call_overhead(arguments),
                OperationKind::Loop(_) => {
                    size.depth = size.depth.max(std::iter::successors(Some(id), |&inner| enclosing[inner]).count());
                }
                _ => {}
            }
        }
        size
    }
}

/// The free and the paid instructions that form an address.
fn address(access: &KernelAccess) -> (u32, u32) {
    match access.offset.as_constant() {
        Some(offset) => ((offset != 0).into(), 0),
        None => (0, 1 + arithmetic(&access.offset)),
    }
}

/// The multiplications and additions that evaluate a polynomial term by term.
fn arithmetic(expression: &Expression) -> u32 {
    let operands = expression
        .terms()
        .map(|(factors, coefficient)| factors.len() as u32 + u32::from(coefficient != 1 || factors.is_empty()));
    operands.sum::<u32>().saturating_sub(1)
}

pub fn call_overhead(arguments: &[Argument]) -> i64 {
    INSTRUCTION * arguments.len() as i64 + CALL_PENALTY
}

pub fn plain_access(action: &OperationKind) -> Option<&KernelAccess> {
    match action {
        OperationKind::Load { from: access, .. } | OperationKind::Store { to: access, .. } => {
            Some(access).filter(|a| !a.volatile)
        }
        _ => None,
    }
}

/// What a function does with a pointer and the GEPs from it.
#[derive(Clone, Copy, Debug)]
pub struct PointerUses {
    pub loads: u64,
    pub stores: u64,
    pub is_copied: bool,
    pub is_only_copied: bool,
    /// Whether it is only loaded and stored, at constant offsets.
    pub is_promotable: bool,
}

fn pointer_uses(function: &KernelFunction, pointer: KernelValueId) -> PointerUses {
    let mut uses = PointerUses { loads: 0, stores: 0, is_copied: false, is_only_copied: true, is_promotable: true };
    let mut derived = FxHashSet::from_iter([Argument::from(pointer)]);
    for (_, action) in function.walk() {
        let mentions = action.arguments().iter().filter(|argument| derived.contains(argument)).count();
        let is_base = |access: &KernelAccess| mentions == 1 && derived.contains(&access.base.into());
        match action {
            _ if mentions == 0 => {}
            OperationKind::Gep { result, index, .. } => {
                uses.is_promotable &= matches!(index, Argument::Constant(_));
                derived.insert((*result).into());
            }
            OperationKind::Memcpy { to, from } if is_base(from) && !from.volatile && !to.volatile => {
                uses.is_copied = true;
                uses.is_promotable = false;
            }
            _ => {
                let access = plain_access(action).filter(|access| is_base(access));
                let count = if action.stored().is_some() { &mut uses.stores } else { &mut uses.loads };
                *count += u64::from(access.is_some());
                uses.is_only_copied = false;
                uses.is_promotable &= access.is_some_and(|access| access.offset.as_constant().is_some());
            }
        }
    }
    uses
}

/// A callee's size, and what it does with each parameter that is a pointer.
pub fn summarise(callee: &KernelFunction) -> (CalleeSize, Vec<Option<PointerUses>>) {
    let uses = |value: KernelValueId| callee.values[value].space().map(|_| pointer_uses(callee, value));
    (CalleeSize::of(callee), callee.parameters.iter().map(|parameter| uses(parameter.value)).collect())
}
