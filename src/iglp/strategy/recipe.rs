//! A strategy from a file, and the groups that it makes for one region.

use rustc_hash::FxHashMap;

use super::formula::Formula;
use crate::dag::NodeId;
use crate::iglp::builtin::Basis;
use crate::iglp::plan::Builder;
use crate::iglp::rule::{Relation, Rule};
use crate::iglp::view::View;
use crate::iglp::{Precondition, SchedGroupMask};
use crate::reuse::Counts;
use crate::target::Pattern;

const MAX_GROUPS: usize = 65_536;
/// Repeats that make no group are bounded too.
const MAX_STEPS: usize = 4 * MAX_GROUPS;

#[derive(Debug)]
pub struct Recipe {
    pub name: String,
    /// The file as JSON with sorted keys, which its layout and comments do not change.
    pub content: String,
    pub counts: Vec<(String, Formula)>,
    pub required: Vec<Formula>,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub struct Item {
    pub repeat: Formula,
    /// The name that counts the repeats from 0.
    pub index: Option<String>,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    Group { mask: SchedGroupMask, size: Formula, sync: i32, tests: Vec<Test> },
    Items(Vec<Item>),
}

/// A rule, before its formulas have values.
#[derive(Debug)]
pub enum Test {
    Opcode(Pattern),
    Feeds(SchedGroupMask),
    FedBy(SchedGroupMask),
    FeedsMatrix(Formula),
    Related(Formula, Relation),
    MaxBits(u32),
}

/// The counts that every strategy has: one for each class.
pub fn class_counts() -> impl Iterator<Item = (String, SchedGroupMask)> {
    SchedGroupMask::all().iter().map(|class| (class.to_string(), class))
}

impl Recipe {
    /// Adds no group at all if a requirement or a formula fails.
    pub fn plan(&self, groups: &mut Builder<'_, '_>, view: &View<'_>) -> Basis {
        let counts = class_counts().map(|(name, class)| (name, view.matching(class).count_ones(..) as i64)).collect();
        let mut expansion = Expansion { view, counts, groups: Vec::new(), steps: 0, sets: FxHashMap::default() };
        let failed = expansion.run(self).err();
        if failed.is_none() {
            groups.run_in_order_made(false);
            for (mask, size, sync, rules) in expansion.groups.into_iter().rev() {
                groups.sync = sync;
                groups.add(mask, size, rules);
            }
        }
        Basis { counts: expansion.counts, failed, stale: false }
    }
}

struct Expansion<'a> {
    view: &'a View<'a>,
    counts: Counts,
    groups: Vec<(SchedGroupMask, usize, i32, Vec<Rule>)>,
    steps: usize,
    /// The rules that are sets of nodes, by test and argument, so that repeats share them.
    sets: FxHashMap<(*const Test, usize), Rule>,
}

type Checked<T> = Result<T, Precondition>;

impl Expansion<'_> {
    fn run(&mut self, recipe: &Recipe) -> Checked<()> {
        // A requirement often guards a division, so it is reported ahead of the count that failed.
        let counted = recipe.counts.iter().try_for_each(|(name, formula)| {
            self.counts.insert(name.clone(), self.value(formula)?);
            Ok(())
        });
        if let Some(unmet) = recipe.required.iter().find(|formula| self.value(formula) == Ok(0)) {
            return Err(self.failure(format!("`{}`", unmet.text), unmet));
        }
        counted?;
        recipe.required.iter().try_for_each(|formula| self.value(formula).map(drop))?;
        self.expand(&recipe.items)
    }

    fn expand(&mut self, items: &[Item]) -> Checked<()> {
        for item in items {
            self.step(item)?;
            for round in 0..self.amount(&item.repeat)? {
                self.step(item)?;
                self.counts.extend(item.index.clone().map(|name| (name, round as i64)));
                match &item.body {
                    Body::Items(items) => self.expand(items)?,
                    Body::Group { mask, size, sync, tests } => {
                        let rules = tests.iter().map(|test| self.rule(test)).collect::<Checked<_>>()?;
                        self.groups.push((*mask, self.amount(size)?, *sync, rules));
                    }
                }
            }
            item.index.iter().for_each(|name| _ = self.counts.remove(name));
        }
        Ok(())
    }

    fn step(&mut self, item: &Item) -> Checked<()> {
        self.steps += 1;
        if self.steps <= MAX_STEPS && self.groups.len() < MAX_GROUPS {
            return Ok(());
        }
        Err(Precondition {
            needs: format!("fewer than {MAX_GROUPS} groups and {MAX_STEPS} repeats"),
            found: format!("more, at `repeat: {}`", item.repeat.text),
        })
    }

    fn rule(&mut self, test: &Test) -> Checked<Rule> {
        let view = self.view;
        match test {
            Test::Related(offset, relation) => Ok(match (self.value(offset)?, *relation) {
                // What it feeds in this iteration lies below it, so is not in a group yet.
                (later @ 1.., Relation::Refiller) => Rule::FeedsCandidateOf(later),
                (offset, relation) => Rule::Related(offset, relation),
            }),
            Test::MaxBits(bits) => Ok(Rule::WithinBits(*bits)),
            Test::Opcode(pattern) => self.among(test, 0, |node| pattern.matches(&view.instruction(node).opcode.name)),
            Test::Feeds(mask) => {
                let users = view.matching(*mask);
                self.among(test, 0, |node| !view.flow().descendants(node).is_disjoint(&users))
            }
            Test::FedBy(mask) => {
                let sources = view.matching(*mask);
                self.among(test, 0, |node| !view.flow().ancestors(node).is_disjoint(&sources))
            }
            Test::FeedsMatrix(number) => {
                let number = self.amount(number)?.min(view.dag.size());
                let matrix = view.all(SchedGroupMask::MFMA).nth(number);
                self.among(test, number, |node| matrix.is_some_and(|matrix| view.flow().reaches(node, matrix)))
            }
        }
    }

    fn among(&mut self, test: &Test, argument: usize, holds: impl Fn(NodeId) -> bool) -> Checked<Rule> {
        Ok(self.sets.entry((test, argument)).or_insert_with(|| Rule::Among(self.view.select(holds))).clone())
    }

    fn value(&self, formula: &Formula) -> Checked<i64> {
        let value = formula.evaluate(&|name| self.counts.get(name).copied());
        value.ok_or_else(|| self.failure(format!("`{}` not to overflow or divide by zero", formula.text), formula))
    }

    fn amount(&self, formula: &Formula) -> Checked<usize> {
        let negative = |_| self.failure(format!("`{}` not to be negative", formula.text), formula);
        usize::try_from(self.value(formula)?).map_err(negative)
    }

    fn failure(&self, needs: String, formula: &Formula) -> Precondition {
        let values =
            formula.names().into_iter().filter_map(|name| Some(format!("{name} = {}", self.counts.get(name)?)));
        let found = values.collect::<Vec<_>>().join(", ");
        Precondition { needs, found: if found.is_empty() { "the opposite in every region".to_owned() } else { found } }
    }
}
