//! Which bank of registers holds each value, and which object each pointer points into.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::kernel::{
    Argument, KernelFunction, KernelModule, KernelOperator, KernelValueId, OperationKind, PointerBase, Space, Type,
    WordRange,
};
use crate::target::{BankId, Lowering};

/// Each kind can hold the ones before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Divergence {
    #[default]
    Uniform,
    Integer,
    Data,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum PointsTo {
    #[default]
    Unassigned,
    /// A global, a parameter or a local.
    Object(PointerBase),
    Several,
}

impl PointsTo {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unassigned, root) | (root, Self::Unassigned) => root,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct ValueUses {
    is_read: bool,
    as_integer: bool,
    is_sum: bool,
    /// Something other than a shared load assigns it, or other than a product reads it.
    not_only_factor: bool,
    /// Something other than a global load assigns it, or other than a shared store reads it.
    not_only_staged: bool,
}

/// Stands for what `RegBankSelect` and divergence analysis decide in LLVM.
pub struct BankAssignment {
    pub banks: SecondaryMap<KernelValueId, BankId>,
    /// Values that only pass from main memory to shared memory, on a target that can copy without
    /// registers. Their loads keep the address, and their stores do the copying.
    pub is_deferred: SecondaryMap<KernelValueId, bool>,
    roots: SecondaryMap<KernelValueId, PointsTo>,
    uses: SecondaryMap<KernelValueId, ValueUses>,
}

impl BankAssignment {
    pub fn new(module: &KernelModule, function: &KernelFunction, rules: &Lowering) -> Self {
        let mut placement = Self {
            banks: SecondaryMap::new(),
            is_deferred: SecondaryMap::new(),
            uses: SecondaryMap::new(),
            roots: roots(function),
        };
        placement.note_uses(module, function);
        let kinds = kinds(function, &placement.uses);
        let homes = rules.homes;
        let many_sums = !keeps_sums_in_data(function, rules);
        for (id, value) in &function.values {
            let uses = placement.uses[id];
            let words = usize::from(value.words());
            let is_wide = value.space().is_some_and(|space| !space.addressing(rules).narrow);
            let loads_factor = rules.forms("load_shared").iter().any(|form| {
                form.result_words() == words && form.result.iter().any(|slot| slot.banks.contains(&homes.factor))
            });
            let copies = rules.forms("copy").iter().any(|form| form.input_words(2) == words);
            let is_data = kinds[id] == Divergence::Data;
            placement.is_deferred[id] = is_data && copies && uses.is_read && !uses.not_only_staged;
            placement.banks[id] = match kinds[id] {
                Divergence::Uniform if is_wide => homes.uniform_pointer,
                _ if is_wide || placement.is_deferred[id] => homes.pointer,
                Divergence::Uniform => homes.uniform,
                _ if kinds[id] == Divergence::Integer || value.space().is_some() => homes.integer,
                _ if uses.is_sum && many_sums => homes.sum,
                _ if loads_factor && !uses.not_only_factor => homes.factor,
                _ => homes.data,
            };
        }
        placement
    }

    pub fn is_read(&self, value: KernelValueId) -> bool {
        self.uses[value].is_read
    }

    pub fn root(&self, base: PointerBase) -> PointsTo {
        match base {
            PointerBase::Global(_) => PointsTo::Object(base),
            PointerBase::Value(value) => self.roots[value],
        }
    }

    fn note_uses(&mut self, module: &KernelModule, function: &KernelFunction) {
        let constant_inputs = self.unwritten_parameters(function);
        for (_, action) in function.walk() {
            let space = action.loaded().or(action.stored()).map(|access| module.space(function, access.base));
            let is_plain = |part: WordRange| {
                let access = action.loaded().or(action.stored());
                part == function.whole(part.value) && access.is_some_and(|access| access.bytes >= 4 && !access.volatile)
            };
            if let Some(result) = action.result() {
                let source = action.loaded().filter(|_| is_plain(result)).map(|from| self.root(from.base));
                let uses = &mut self.uses[result.value];
                uses.is_sum |= matches!(action, OperationKind::Matrix { .. });
                uses.not_only_factor |= source.is_none() || space != Some(Space::Shared);
                uses.not_only_staged |=
                    space != Some(Space::Global) || !source.is_some_and(|root| constant_inputs.contains(&root));
            }
            for part in action.arguments().into_iter().filter_map(Argument::part) {
                let is_factor = matches!(action, OperationKind::Matrix { addend, .. } if *addend != Some(part));
                let is_stored = matches!(action, OperationKind::Store { value, to } if *value == part.into()
                    && to.offset.symbols().all(|symbol| symbol != part.value));
                let uses = &mut self.uses[part.value];
                uses.is_read = true;
                uses.not_only_factor |= !is_factor;
                uses.not_only_staged |= !(is_stored && is_plain(part) && space == Some(Space::Shared));
                uses.as_integer |= match action {
                    OperationKind::Compute { operator, .. } => {
                        operator.keeps_uniform() && *operator != KernelOperator::Mov
                    }
                    OperationKind::Matrix { .. } | OperationKind::Use(_) => false,
                    _ => !is_stored,
                };
            }
        }
    }

    /// The `restrict` parameters whose objects hold still while the function runs.
    fn unwritten_parameters(&self, function: &KernelFunction) -> Vec<PointsTo> {
        let restricted = function.parameters.iter().filter(|parameter| parameter.restrict);
        let mut unwritten: Vec<PointsTo> =
            restricted.map(|parameter| self.root(PointerBase::Value(parameter.value))).collect();
        for (_, action) in function.walk() {
            match action.stored().map(|to| self.root(to.base)) {
                Some(PointsTo::Object(object)) => unwritten.retain(|&root| root != PointsTo::Object(object)),
                None if !matches!(action, OperationKind::Call { .. }) => {}
                _ => return Vec::new(),
            }
        }
        unwritten
    }
}

/// Whether the function has so few accumulators that they stay in the `data` bank.
pub fn keeps_sums_in_data(function: &KernelFunction, rules: &Lowering) -> bool {
    let products = function.walk().filter(|(_, action)| matches!(action, OperationKind::Matrix { .. }));
    let sums: FxHashSet<KernelValueId> = products.filter_map(|(_, action)| Some(action.result()?.value)).collect();
    sums.iter().map(|&sum| u32::from(function.values[sum].words())).sum::<u32>() <= rules.sums_in_data
}

/// The arguments whose kind and object an action's result takes on.
fn passed_on(action: &OperationKind) -> Vec<Argument> {
    match action {
        OperationKind::Compute { operator, .. } if operator.keeps_uniform() => action.arguments(),
        OperationKind::Gep { .. } => action.arguments(),
        _ => Vec::new(),
    }
}

/// Joins each value's fact into those of the values that are computed from it.
fn spread<T: Copy + PartialEq>(
    function: &KernelFunction,
    facts: &mut SecondaryMap<KernelValueId, T>,
    join: impl Fn(T, T) -> T,
) {
    let mut users = SecondaryMap::<KernelValueId, Vec<KernelValueId>>::new();
    for (_, action) in function.walk() {
        let sources = passed_on(action).into_iter().filter_map(Argument::part);
        sources.for_each(|source| users[source.value].extend(action.result().map(|result| result.value)));
    }
    let mut changed: Vec<KernelValueId> = function.values.keys().collect();
    while let Some(source) = changed.pop() {
        for &user in &users[source] {
            let joined = join(facts[user], facts[source]);
            if std::mem::replace(&mut facts[user], joined) != joined {
                changed.push(user);
            }
        }
    }
}

fn kinds(
    function: &KernelFunction,
    uses: &SecondaryMap<KernelValueId, ValueUses>,
) -> SecondaryMap<KernelValueId, Divergence> {
    let mut kinds = SecondaryMap::<KernelValueId, Divergence>::new();
    for (action, WordRange { value, .. }) in function.walk().filter_map(|(_, action)| Some((action, action.result()?)))
    {
        let kind = match action {
            _ if matches!(function.values[value].kind, Type::Words(2..)) => Divergence::Data,
            OperationKind::Compute { operator: KernelOperator::Thread, .. } | OperationKind::Call { .. } => {
                Divergence::Integer
            }
            OperationKind::Load { .. } if uses[value].as_integer => Divergence::Integer,
            OperationKind::Compute { operator, .. } if operator.keeps_uniform() => Divergence::Uniform,
            OperationKind::Gep { .. } | OperationKind::Loop(_) => Divergence::Uniform,
            _ => Divergence::Data,
        };
        kinds[value] = kinds[value].max(kind);
    }
    spread(function, &mut kinds, Divergence::max);
    kinds
}

fn roots(function: &KernelFunction) -> SecondaryMap<KernelValueId, PointsTo> {
    let mut roots = SecondaryMap::<KernelValueId, PointsTo>::new();
    let given =
        function.parameters.iter().map(|given| given.value).chain(function.locals.iter().map(|local| local.value));
    for value in given.filter(|&value| function.values[value].space().is_some()) {
        roots[value] = PointsTo::Object(PointerBase::Value(value));
    }
    for (action, result) in function.walk().filter_map(|(_, action)| Some((action, action.result()?.value))) {
        if let Some(&Argument::Global(global)) = passed_on(action).first() {
            roots[result] = roots[result].join(PointsTo::Object(PointerBase::Global(global)));
        }
    }
    spread(function, &mut roots, PointsTo::join);
    roots
}
