//! SystemZ's inlining bonus, and the two ways to find a global that both sides of a call use much.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::callee::plain_access;
use super::cost::CallSite;
use crate::analysis::choices::GlobalScan;
use crate::kernel::{
    FunctionId, GlobalId, KernelFunction, KernelModule, KernelValueId, OperationId, OperationKind, PointerBase,
};
use crate::target::InlineBonus;

#[derive(Clone, Copy, Debug, Default)]
pub struct BonusWork {
    pub globals: u64,
    pub uses: u64,
    pub operations: u64,
}

impl BonusWork {
    pub fn total(self) -> u64 {
        self.globals + self.uses + self.operations
    }
}

/// For each global, the function of each load and store that counts, as on LLVM's use lists.
pub struct GlobalUsers(SecondaryMap<GlobalId, Vec<FunctionId>>);

impl GlobalUsers {
    pub fn new(module: &KernelModule) -> Self {
        let mut users = Self(SecondaryMap::new());
        module.functions.iter().for_each(|(id, function)| users.add(id, function, &function.body));
        users
    }

    pub fn add(&mut self, id: FunctionId, function: &KernelFunction, body: &[OperationId]) {
        global_accesses(function, body).flatten().for_each(|global| self.0[global].push(id));
    }

    /// How often each of two functions uses a global.
    fn count(&self, global: GlobalId, functions: [FunctionId; 2], work: &mut BonusWork) -> [u64; 2] {
        work.globals += 1;
        work.uses += self.0[global].len() as u64;
        self.0[global].iter().fold([0, 0], |[first, second], &user| {
            [first + u64::from(user == functions[0]), second + u64::from(user == functions[1])]
        })
    }
}

/// For each operation, the global that it loads or stores, directly or through GEPs.
fn global_accesses<'a>(
    function: &'a KernelFunction,
    body: &'a [OperationId],
) -> impl Iterator<Item = Option<GlobalId>> {
    let mut derived = FxHashMap::<KernelValueId, Option<GlobalId>>::default();
    function.walk_from(body).map(move |(_, action)| {
        let global = |base| match base {
            PointerBase::Global(global) => Some(global),
            PointerBase::Value(value) => derived.get(&value).copied().flatten(),
        };
        let accessed = plain_access(action).and_then(|access| global(access.base));
        if let OperationKind::Gep { result, base, .. } = *action {
            let source = global(base);
            derived.insert(result, source);
        }
        accessed
    })
}

/// Models `SystemZTTIImpl::adjustInliningThreshold` (SystemZTargetTransformInfo.cpp).
pub fn for_call(
    call: &CallSite,
    rule: InlineBonus,
    scan: GlobalScan,
    users: &GlobalUsers,
    work: &mut BonusWork,
) -> u32 {
    let callee = &call.module.functions[call.callee];
    let is_many = |count: u64| count > rule.uses.into();
    let copies_argument = call.pointers.iter().flatten().any(|uses| uses.is_copied && uses.is_only_copied);
    let is_shared =
        |global, work: &mut BonusWork| users.count(global, [call.caller, call.callee], work).into_iter().all(is_many);
    let shares_global = match scan {
        // It visits every global even after a hit, since that work is what the variant is there to show.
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
