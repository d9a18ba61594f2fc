//! Checks that every name in a target's hazards refers to something, and that the figures are usable.

use super::{CounterRules, HazardOperands, HazardRule, Hazards, Repair, WaitStates};
use crate::diagnostic::Diagnostic;
use crate::target::Registers;
use crate::yaml::Fault;

/// Nops are inserted one by one and paths are searched this far back, so it has to be bounded.
const MOST_STATES: u32 = 1024;

struct HazardValidator<'a> {
    hazards: &'a Hazards,
    registers: &'a Registers,
}

impl Hazards {
    pub(in crate::target) fn validate(&self, registers: &Registers) -> Result<(), Fault> {
        let names = HazardValidator { hazards: self, registers };
        at_most(&["kinds"], self.kinds.len(), Self::MOST_KINDS)?;
        at_most(&["counters"], self.counters.len(), Self::MOST_COUNTERS)?;
        self.wait_states.iter().try_for_each(|model| names.wait_states(model))?;
        self.repairs.iter().try_for_each(|(name, repair)| names.repair(&["repairs", name], repair))?;
        names.kinds(&["unpacking"], self.unpacking.iter().flat_map(|rule| [&rule.behind, &rule.until]))?;
        names.kinds(&["idle"], &self.idle)?;
        self.counters.iter().try_for_each(|(name, counter)| names.counter(&["counters", name], counter))?;
        for (position, form) in self.waits.iter().enumerate() {
            let path = ["waits", &position.to_string()];
            names.counters(&path, form.fields.keys())?;
            names.register(&path, form.register.as_ref())?;
        }
        for (scope, fence) in &self.fences {
            names.counters(&["fences", scope], fence.local.iter().chain(&fence.global))?;
            let mut insertions = fence.release.iter().chain(&fence.acquire);
            insertions.try_for_each(|insertion| names.register(&["fences", scope], insertion.reads.as_ref()))?;
        }
        let is_awaited = |name| self.waits.iter().any(|form| !form.needs_all && form.fields.contains_key(name));
        match self.counters.keys().find(|&name| !is_awaited(name)) {
            Some(name) => {
                let message = format!("no entry of `waits` can wait for the counter `{name}` alone");
                Err(fault(&["counters", name], Diagnostic::new(message)))
            }
            None => Ok(()),
        }
    }
}

impl HazardValidator<'_> {
    fn wait_states(&self, model: &WaitStates) -> Result<(), Fault> {
        at_most(&["wait_states", "reach"], model.reach as usize, MOST_STATES as usize)?;
        self.register(&["wait_states", "wide_window"], model.wide_window.as_ref().map(|wide| &wide.register))?;
        self.kinds(&["wait_states", "supplied_by"], &model.supplied_by)?;
        self.kinds(&["wait_states", "clauses"], model.clauses.iter().flat_map(|clauses| &clauses.kinds))?;
        model.rules.iter().try_for_each(|(name, rule)| self.rule(&["wait_states", "rules", name], rule))
    }

    fn rule(&self, path: &[&str], rule: &HazardRule) -> Result<(), Fault> {
        self.sides(path, &rule.producer, &rule.consumer)?;
        self.kinds(&[path, &["behind"]].concat(), &rule.behind)?;
        self.kinds(&[path, &["spurious"]].concat(), &rule.spurious)?;
        let path = [path, &["needs"]].concat();
        rule.needs.iter().try_for_each(|case| {
            at_most(&path, case.states.max(0) as usize, MOST_STATES as usize)?;
            self.kinds(&path, case.producer.iter().chain(&case.consumer))
        })
    }

    fn repair(&self, path: &[&str], repair: &Repair) -> Result<(), Fault> {
        self.sides(path, &repair.producer, &repair.consumer)?;
        self.register(&[path, &["insert"]].concat(), repair.insert.reads.as_ref())?;
        self.kinds(&[path, &["ends_after"]].concat(), repair.ends_after.keys())
    }

    fn sides(&self, path: &[&str], producer: &HazardOperands, consumer: &HazardOperands) -> Result<(), Fault> {
        [("producer", producer), ("consumer", consumer)].into_iter().try_for_each(|(key, side)| {
            let path = [path, &[key]].concat();
            self.kinds(&path, [&side.kind])?;
            self.register(&path, side.register.as_ref())
        })
    }

    fn counter(&self, path: &[&str], counter: &CounterRules) -> Result<(), Fault> {
        self.kinds(path, counter.in_order.iter().chain(&counter.out_of_order))?;
        self.kinds(path, counter.drained_before.iter().chain(&counter.overwritten_by))?;
        let hoisting = counter.hoisting.iter();
        self.kinds(path, hoisting.flat_map(|rule| rule.with.iter().chain(&rule.without).chain([&rule.loads])))
    }

    fn kinds<'a>(&self, path: &[&str], names: impl IntoIterator<Item = &'a String>) -> Result<(), Fault> {
        known(path, "kind", &self.hazards.kinds, names)
    }

    fn counters<'a>(&self, path: &[&str], names: impl IntoIterator<Item = &'a String>) -> Result<(), Fault> {
        known(path, "counter", &self.hazards.counters, names)
    }

    fn register(&self, path: &[&str], name: Option<&String>) -> Result<(), Fault> {
        match name.filter(|name| self.registers.physical(name).is_none()) {
            Some(name) => Err(fault(path, Diagnostic::new(format!("unknown register `{name}`")))),
            None => Ok(()),
        }
    }
}

fn known<'a, T>(
    path: &[&str],
    what: &str,
    declared: &indexmap::IndexMap<String, T>,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<(), Fault> {
    match names.into_iter().find(|&name| !declared.contains_key(name)) {
        Some(name) => Err(fault(path, Diagnostic::unknown(what, name, declared.keys().map(String::as_str)))),
        None => Ok(()),
    }
}

fn at_most(path: &[&str], found: usize, limit: usize) -> Result<(), Fault> {
    let key = path.last().copied().unwrap_or_default();
    if found > limit {
        return Err(fault(path, Diagnostic::limit(format!("`{key}` is limited to {limit}, but has {found}"))));
    }
    Ok(())
}

fn fault(path: &[&str], diagnostic: Diagnostic) -> Fault {
    Fault::new(&[&["hazards"], path].concat(), diagnostic)
}
