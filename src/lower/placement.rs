//! Which bank of registers holds each value, and which object each pointer points into.

use cranelift_entity::SecondaryMap;

use crate::kernel::{Action, Argument, Base, Function, Module, Operator, Part, Space, Type, ValueId};
use crate::target::{BankId, Lowering};

/// Each kind can hold the ones before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    #[default]
    Uniform,
    Integer,
    Data,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Root {
    #[default]
    Unassigned,
    /// A global, a parameter or a local.
    Object(Base),
    Several,
}

impl Root {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unassigned, root) | (root, Self::Unassigned) => root,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Uses {
    is_read: bool,
    as_integer: bool,
    is_sum: bool,
    /// Something other than a shared load assigns it, or other than a product reads it.
    not_only_factor: bool,
    /// Something other than a global load assigns it, or other than a shared store reads it.
    not_only_staged: bool,
}

pub struct Placement {
    pub banks: SecondaryMap<ValueId, BankId>,
    /// Values that only pass from main memory to shared memory, on a target that can copy without
    /// registers. Their loads keep the address, and their stores do the copying.
    pub is_deferred: SecondaryMap<ValueId, bool>,
    roots: SecondaryMap<ValueId, Root>,
    uses: SecondaryMap<ValueId, Uses>,
}

impl Placement {
    pub fn new(module: &Module, function: &Function, rules: &Lowering) -> Self {
        let (banks, is_deferred, uses) = Default::default();
        let mut placement = Self { banks, is_deferred, uses, roots: roots(function) };
        placement.note_uses(module, function);
        let (kinds, homes) = (kinds(function, &placement.uses), rules.homes);
        let sums = function.values.iter().filter(|&(id, _)| placement.uses[id].is_sum);
        let many_sums = sums.map(|(_, value)| u32::from(value.words())).sum::<u32>() > rules.sums_in_data;
        for (id, value) in &function.values {
            let (uses, words) = (placement.uses[id], usize::from(value.words()));
            let is_wide = value.space().is_some_and(|space| !space.addressing(rules).narrow);
            let loads_factor = rules.forms("load_shared").iter().any(|form| {
                form.result_words() == words && form.result.iter().any(|slot| slot.banks.contains(&homes.factor))
            });
            let copies = rules.forms("copy").iter().any(|form| form.input_words(2) == words);
            let is_data = kinds[id] == Kind::Data;
            placement.is_deferred[id] = is_data && copies && uses.is_read && !uses.not_only_staged;
            placement.banks[id] = match kinds[id] {
                Kind::Uniform if is_wide => homes.uniform_pointer,
                _ if is_wide || placement.is_deferred[id] => homes.pointer,
                Kind::Uniform => homes.uniform,
                _ if kinds[id] == Kind::Integer || value.space().is_some() => homes.integer,
                _ if uses.is_sum && many_sums => homes.sum,
                _ if loads_factor && !uses.not_only_factor => homes.factor,
                _ => homes.data,
            };
        }
        placement
    }

    pub fn is_read(&self, value: ValueId) -> bool {
        self.uses[value].is_read
    }

    pub fn root(&self, base: Base) -> Root {
        match base {
            Base::Global(_) => Root::Object(base),
            Base::Value(value) => self.roots[value],
        }
    }

    fn note_uses(&mut self, module: &Module, function: &Function) {
        let constant_inputs = self.unwritten_parameters(function);
        for (_, action) in function.walk() {
            let space = action.loaded().or(action.stored()).map(|access| module.space(function, access.base));
            let is_plain = |part: Part| {
                let access = action.loaded().or(action.stored());
                part == function.whole(part.value) && access.is_some_and(|access| access.bytes >= 4 && !access.volatile)
            };
            if let Some(result) = action.result() {
                let source = action.loaded().filter(|_| is_plain(result)).map(|from| self.root(from.base));
                let uses = &mut self.uses[result.value];
                uses.is_sum |= matches!(action, Action::Matrix { .. });
                uses.not_only_factor |= source.is_none() || space != Some(Space::Shared);
                uses.not_only_staged |=
                    space != Some(Space::Global) || !source.is_some_and(|root| constant_inputs.contains(&root));
            }
            for part in action.arguments().into_iter().filter_map(Argument::part) {
                let is_factor = matches!(action, Action::Matrix { addend, .. } if *addend != Some(part));
                let is_stored = matches!(action, Action::Store { value, to } if *value == part.into()
                    && to.offset.symbols().all(|symbol| symbol != part.value));
                let uses = &mut self.uses[part.value];
                uses.is_read = true;
                uses.not_only_factor |= !is_factor;
                uses.not_only_staged |= !(is_stored && is_plain(part) && space == Some(Space::Shared));
                uses.as_integer |= match action {
                    Action::Compute { operator, .. } => operator.keeps_uniform() && *operator != Operator::Mov,
                    Action::Matrix { .. } | Action::Use(_) => false,
                    _ => !is_stored,
                };
            }
        }
    }

    /// The `restrict` parameters whose objects hold still while the function runs.
    fn unwritten_parameters(&self, function: &Function) -> Vec<Root> {
        let restricted = function.parameters.iter().filter(|parameter| parameter.restrict);
        let mut unwritten: Vec<Root> = restricted.map(|parameter| self.root(Base::Value(parameter.value))).collect();
        for (_, action) in function.walk() {
            match action.stored().map(|to| self.root(to.base)) {
                Some(Root::Object(object)) => unwritten.retain(|&root| root != Root::Object(object)),
                None if !matches!(action, Action::Call { .. }) => {}
                _ => return Vec::new(),
            }
        }
        unwritten
    }
}

/// The arguments whose kind and object an action's result takes on.
fn passed_on(action: &Action) -> Vec<Argument> {
    match action {
        Action::Compute { operator, .. } if operator.keeps_uniform() => action.arguments(),
        Action::Gep { .. } => action.arguments(),
        _ => Vec::new(),
    }
}

/// Joins each value's fact into those of the values that are computed from it.
fn spread<T: Copy + PartialEq>(function: &Function, facts: &mut SecondaryMap<ValueId, T>, join: impl Fn(T, T) -> T) {
    let mut users = SecondaryMap::<ValueId, Vec<ValueId>>::new();
    for (_, action) in function.walk() {
        let sources = passed_on(action).into_iter().filter_map(Argument::part);
        sources.for_each(|source| users[source.value].extend(action.result().map(|result| result.value)));
    }
    let mut changed: Vec<ValueId> = function.values.keys().collect();
    while let Some(source) = changed.pop() {
        for &user in &users[source] {
            let joined = join(facts[user], facts[source]);
            if std::mem::replace(&mut facts[user], joined) != joined {
                changed.push(user);
            }
        }
    }
}

fn kinds(function: &Function, uses: &SecondaryMap<ValueId, Uses>) -> SecondaryMap<ValueId, Kind> {
    let mut kinds = SecondaryMap::<ValueId, Kind>::new();
    for (action, Part { value, .. }) in function.walk().filter_map(|(_, action)| Some((action, action.result()?))) {
        let kind = match action {
            _ if matches!(function.values[value].kind, Type::Words(2..)) => Kind::Data,
            Action::Compute { operator: Operator::Thread, .. } | Action::Call { .. } => Kind::Integer,
            Action::Load { .. } if uses[value].as_integer => Kind::Integer,
            Action::Compute { operator, .. } if operator.keeps_uniform() => Kind::Uniform,
            Action::Gep { .. } | Action::Loop(_) => Kind::Uniform,
            _ => Kind::Data,
        };
        kinds[value] = kinds[value].max(kind);
    }
    spread(function, &mut kinds, Kind::max);
    kinds
}

fn roots(function: &Function) -> SecondaryMap<ValueId, Root> {
    let mut roots = SecondaryMap::<ValueId, Root>::new();
    let given =
        function.parameters.iter().map(|given| given.value).chain(function.locals.iter().map(|local| local.value));
    for value in given.filter(|&value| function.values[value].space().is_some()) {
        roots[value] = Root::Object(Base::Value(value));
    }
    for (action, result) in function.walk().filter_map(|(_, action)| Some((action, action.result()?.value))) {
        if let Some(&Argument::Global(global)) = passed_on(action).first() {
            roots[result] = roots[result].join(Root::Object(Base::Global(global)));
        }
    }
    spread(function, &mut roots, Root::join);
    roots
}
