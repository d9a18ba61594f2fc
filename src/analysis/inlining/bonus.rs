//! SystemZ's inlining bonus, and the two ways to find a global that both sides of a call use much.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::CallSite;
use crate::analysis::GlobalScan;
use crate::kernel::{Access, Action, Argument, Base, Function, FunctionId, GlobalId, Module, OperationId, ValueId};
use crate::target::InlineBonus;

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub globals: u64,
    pub uses: u64,
    pub operations: u64,
}

impl Work {
    pub fn total(self) -> u64 {
        self.globals + self.uses + self.operations
    }
}

/// For each global, the function of each load and store that counts, as on LLVM's use lists.
pub struct GlobalUsers(SecondaryMap<GlobalId, Vec<FunctionId>>);

impl GlobalUsers {
    pub fn new(module: &Module) -> Self {
        let mut users = Self(SecondaryMap::new());
        module.functions.iter().for_each(|(id, function)| users.add(id, function, &function.body));
        users
    }

    pub fn add(&mut self, id: FunctionId, function: &Function, body: &[OperationId]) {
        global_accesses(function, body).flatten().for_each(|global| self.0[global].push(id));
    }

    /// How often each of two functions uses a global.
    fn count(&self, global: GlobalId, functions: [FunctionId; 2], work: &mut Work) -> [u64; 2] {
        work.globals += 1;
        work.uses += self.0[global].len() as u64;
        self.0[global].iter().fold([0, 0], |[first, second], &user| {
            [first + u64::from(user == functions[0]), second + u64::from(user == functions[1])]
        })
    }
}

fn plain_access(action: &Action) -> Option<&Access> {
    match action {
        Action::Load { from: access, .. } | Action::Store { to: access, .. } => Some(access).filter(|a| !a.volatile),
        _ => None,
    }
}

/// For each operation, the global that it loads or stores, directly or through GEPs.
fn global_accesses<'a>(function: &'a Function, body: &'a [OperationId]) -> impl Iterator<Item = Option<GlobalId>> {
    let mut derived = FxHashMap::<ValueId, Option<GlobalId>>::default();
    function.walk_from(body).map(move |(_, action)| {
        let global = |base| match base {
            Base::Global(global) => Some(global),
            Base::Value(value) => derived.get(&value).copied().flatten(),
        };
        let accessed = plain_access(action).and_then(|access| global(access.base));
        if let Action::Gep { result, base, .. } = *action {
            let source = global(base);
            derived.insert(result, source);
        }
        accessed
    })
}

/// What a function does with a pointer and the GEPs from it.
#[derive(Clone, Copy, Debug)]
pub struct PointerUses {
    pub loads: u64,
    pub stores: u64,
    is_copied: bool,
    is_only_copied: bool,
    /// Whether it is only loaded and stored, at constant offsets.
    pub is_promotable: bool,
}

pub fn pointer_uses(function: &Function, pointer: ValueId) -> PointerUses {
    let mut uses = PointerUses { loads: 0, stores: 0, is_copied: false, is_only_copied: true, is_promotable: true };
    let mut derived = FxHashSet::from_iter([Argument::from(pointer)]);
    for (_, action) in function.walk() {
        let mentions = action.arguments().iter().filter(|argument| derived.contains(argument)).count();
        let is_base = |access: &Access| mentions == 1 && derived.contains(&access.base.into());
        match action {
            _ if mentions == 0 => {}
            Action::Gep { result, index, .. } => {
                uses.is_promotable &= matches!(index, Argument::Constant(_));
                derived.insert((*result).into());
            }
            Action::Memcpy { to, from } if is_base(from) && !from.volatile && !to.volatile => {
                (uses.is_copied, uses.is_promotable) = (true, false);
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

pub fn for_call(call: &CallSite, rule: InlineBonus, scan: GlobalScan, users: &GlobalUsers, work: &mut Work) -> u32 {
    let callee = &call.module.functions[call.callee];
    let is_many = |count: u64| count > rule.uses.into();
    let copies_argument = call.pointers.iter().flatten().any(|uses| uses.is_copied && uses.is_only_copied);
    let is_shared =
        |global, work: &mut Work| users.count(global, [call.caller, call.callee], work).into_iter().all(is_many);
    let shares_global = match scan {
        GlobalScan::Module => call.module.globals.keys().filter(|&global| is_shared(global, work)).count() > 0,
        GlobalScan::Callee if call.size.instructions >= rule.callee_instructions.into() => false,
        GlobalScan::Callee => {
            let mut counts = BTreeMap::<GlobalId, u64>::new();
            for accessed in global_accesses(callee, &callee.body) {
                work.operations += 1;
                accessed.into_iter().for_each(|global| *counts.entry(global).or_default() += 1);
            }
            counts.into_iter().any(|(global, count)| is_many(count) && is_shared(global, work))
        }
    };
    if copies_argument || shares_global {
        return rule.most;
    }
    let totals = call.uses_of_locals().fold([0, 0], |[loads, stores], uses| [loads + uses.loads, stores + uses.stores]);
    let accesses: u64 = totals.into_iter().filter(|&count| is_many(count)).sum();
    u32::try_from(accesses.saturating_mul(rule.per_access.into())).map_or(rule.most, |bonus| bonus.min(rule.most))
}
