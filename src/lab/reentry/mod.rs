//! The re-entry lab: where IGLP's carried counts change code, who wrote them, and the least input that shows it.

mod case;
mod finding;
mod listing;
mod orders;
mod search;
mod shrink;
mod statements;
#[cfg(test)]
mod tests;
mod trial;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::case::{Case, Form};
use self::finding::{Comparison, Run};
pub use self::finding::{Finding, Kind};
pub use self::orders::Orders;
pub use self::search::{Search, search};
pub use self::shrink::{Oracle, Reproducer, Stop};
pub use self::trial::{Bench, Confirmation, Verdict};
use crate::compile::{self, Input, Options, Unit};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::carries_state;
use crate::program::Function;
use crate::reuse::{Phase, Policy, Store};
use crate::target::Target;

/// What carried state does to some functions. Every cycle figure is a model's estimate.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Study {
    /// The inputs' names.
    pub inputs: Vec<String>,
    /// The target's name.
    pub target: String,
    /// When analyses were used again.
    pub policy: Policy,
    /// The functions whose final opcodes are not those that they have alone.
    pub affected: Vec<String>,
    /// In the order in which they are compiled.
    pub functions: Vec<Member>,
    /// The differences of the kinds that were asked for.
    pub findings: Vec<Finding>,
    /// Those of the other kinds.
    pub notes: Vec<Finding>,
    /// With `--orders`.
    pub orders: Option<Orders>,
    /// With `--llc`.
    pub llc: Option<Confirmation>,
    /// With `--search`.
    pub search: Option<Search>,
    /// With `--search`, `--shrink` or `--reproducer`.
    pub reproducer: Option<Reproducer>,
}

/// One function, alone and in company.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Member {
    /// A second function of one name gets a number after it.
    pub name: String,
    /// Whether it has `iglp_opt(1)` or `iglp_opt(2)`. No other function reads or leaves anything.
    pub carries_state: bool,
    /// Whether its groups were shaped by counts other than its own, even if its code stayed the same.
    pub read_stale: bool,
    /// Of one iteration of its hottest loop, as the only function.
    pub cycles_alone: f64,
    /// The same, after the functions before it.
    pub cycles: f64,
}

/// Functions that one compiler process would take in turn.
pub struct Company<'a> {
    inputs: &'a [Input],
    target: &'a Target,
    options: &'a Options,
    functions: Vec<Function>,
}

impl<'a> Company<'a> {
    /// The functions of all inputs. They go through our allocator, because llc's own allocation
    /// of an input already shows the effect of its company.
    pub fn new(inputs: &'a [Input], options: &'a Options, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let target = &inputs.first().ok_or_else(|| Diagnostic::new("there is no input"))?.target;
        let (mut functions, mut names) = (Vec::new(), Vec::new());
        for input in inputs {
            if input.target.name != target.name {
                let (name, theirs, ours) = (&input.name, &input.target.name, &target.name);
                let message = format!("`{name}` is for {theirs}, but the first input is for {ours}");
                return Err(Diagnostic::new(message).help("one compile has one target; choose it with --target"));
            }
            warnings.extend(input.warnings.iter().cloned());
            for function in input.program(options, &mut Store::new(options.reuse), warnings)?.functions {
                if function.allocated && carries_state(&function) {
                    let message = format!("`{}` is allocated already, so its counts were never taken", function.name);
                    return Err(Diagnostic::new(message).help("give IR, or MIR from `-stop-before=machine-scheduler`"));
                }
                functions.push(Function { name: distinct(&function.name, &mut names), ..function });
            }
        }
        Ok(Self { inputs, target, options, functions })
    }

    /// Schedules each function alone and in company. Differences of `kinds` are findings, and the others notes.
    pub fn study(&self, kinds: &[Kind]) -> Result<Study> {
        let (functions, found) = self.examine(&Kind::ALL)?;
        let mut affected: Vec<String> =
            found.iter().filter(|finding| finding.between_functions).map(|finding| finding.function.clone()).collect();
        affected.dedup();
        let (findings, notes) = found.into_iter().partition(|finding| kinds.contains(&finding.kind));
        Ok(Study {
            inputs: self.inputs.iter().map(|input| input.name.clone()).collect(),
            target: self.target.name.clone(),
            policy: self.options.reuse,
            affected,
            functions,
            findings,
            notes,
            orders: None,
            llc: None,
            search: None,
            reproducer: None,
        })
    }

    /// Makes only the comparisons that can show one of `kinds`.
    fn examine(&self, kinds: &[Kind]) -> Result<(Vec<Member>, Vec<Finding>)> {
        let together = self.run(&self.functions, self.options.reuse)?;
        let each = |position| self.examine_one(&together, position, kinds);
        let results: Vec<Result<_>> = (0..self.functions.len()).into_par_iter().map(each).collect();
        let (members, findings): (_, Vec<Vec<Finding>>) = results.into_iter().collect::<Result<_>>()?;
        Ok((members, findings.into_iter().flatten().filter(|finding| kinds.contains(&finding.kind)).collect()))
    }

    fn examine_one(&self, together: &Run, position: usize, kinds: &[Kind]) -> Result<(Member, Vec<Finding>)> {
        let (function, compiled, policy) =
            (&self.functions[position], &together.functions[position], self.options.reuse);
        let mut member = Member {
            name: function.name.clone(),
            carries_state: carries_state(&compiled.input),
            read_stale: compiled.attempts.iter().filter_map(finding::strategy).any(|strategy| strategy.stale),
            cycles_alone: compiled.estimate.cycles,
            cycles: compiled.estimate.cycles,
        };
        if !member.carries_state {
            return Ok((member, Vec::new()));
        }
        let alone = if self.functions.len() == 1 { together.clone() } else { self.run([function], policy)? };
        member.cycles_alone = alone.functions[0].estimate.cycles;
        let under = |other| if other == policy { Ok(alone.clone()) } else { self.run([function], other) };
        let cached = under(Policy::Cached)?;
        let mut findings = Comparison::Company.findings(self.target, &alone, together, position);
        if policy == Policy::Static {
            findings.extend(Comparison::Regions.findings(self.target, &cached, &alone, 0));
        }
        if policy == Policy::Static && kinds.contains(&Kind::LostOnResume) {
            let resumed = self.run([alone.functions[0].after(Phase::Allocation)], policy)?;
            findings.extend(Comparison::Resumed.findings(self.target, &alone, &resumed, 0));
        }
        if kinds.contains(&Kind::Recomputed) {
            findings.extend(Comparison::Recomputed.findings(self.target, &cached, &under(Policy::None)?, 0));
        }
        Ok((member, findings))
    }

    /// One compiler process.
    fn run<'f>(&self, functions: impl IntoIterator<Item = &'f Function>, reuse: Policy) -> Result<Run> {
        let units: Vec<Unit> = functions.into_iter().cloned().map(Unit::from).collect();
        let mut options = Options { reuse, ..self.options.clone() };
        // What is resumed after allocation has the strategy in it already.
        options.strategy.take_if(|_| units.iter().all(|unit| unit.function.allocated));
        let mut store = Store::new(reuse);
        let functions = compile::functions(self.target, units, &options, &mut store)?;
        Ok(Run { functions: functions.into_iter().map(Into::into).collect(), events: store.events })
    }
}

impl Study {
    /// Whether `--check` fails.
    pub fn has_fault(&self) -> bool {
        !self.findings.is_empty()
            || self.orders.iter().flat_map(|orders| &orders.tried).any(|order| !order.affected.is_empty())
    }
}

/// The name itself or, if it is taken, the name and a number.
fn distinct(name: &str, taken: &mut Vec<String>) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    let free = std::iter::once(name.to_owned()).chain(numbered).find(|free| !taken.contains(free)).unwrap_or_default();
    taken.push(free.clone());
    free
}
