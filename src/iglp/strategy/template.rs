//! A strategy from a file, and the groups that it makes for one region.

use std::fmt;

use rustc_hash::FxHashMap;

use super::formula::Formula;
use crate::dag::NodeId;
use crate::iglp::builder::{GroupDirection, StrategyGroups};
use crate::iglp::builtin::StrategyBasis;
use crate::iglp::mask::SchedGroupMask;
use crate::iglp::record::Precondition;
use crate::iglp::region::IglpRegion;
use crate::iglp::rule::{InstructionRule, MemberRelation};
use crate::reuse::Counts;
use crate::target::Pattern;

const MAX_GROUPS: usize = 65_536;
/// Repeats that make no group are bounded too.
const MAX_STEPS: usize = 4 * MAX_GROUPS;

#[derive(Debug)]
pub struct StrategyTemplate {
    pub name: String,
    /// The file as JSON with sorted keys, which its layout and comments do not change.
    pub content: String,
    pub counts: Vec<(String, Formula)>,
    pub required: Vec<Formula>,
    pub items: Vec<TemplateItem>,
}

#[derive(Debug)]
pub struct TemplateItem {
    pub repeat: Formula,
    /// The name that counts the repeats from 0.
    pub index: Option<String>,
    pub body: ItemBody,
}

#[derive(Debug)]
pub enum ItemBody {
    Group { mask: SchedGroupMask, size: Formula, sync: i32, rules: Vec<RuleTemplate> },
    Items(Vec<TemplateItem>),
}

/// A rule, before its formulas have values.
#[derive(Debug)]
pub enum RuleTemplate {
    Opcode(Pattern),
    Feeds(SchedGroupMask),
    FedBy(SchedGroupMask),
    FeedsMatrix(Formula),
    Related(Formula, MemberRelation),
    MaxBits(u32),
}

/// As a file has it, so that a message can name it.
impl fmt::Display for RuleTemplate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opcode(_) => formatter.write_str("opcode"),
            Self::Feeds(mask) => write!(formatter, "feeds: {mask}"),
            Self::FedBy(mask) => write!(formatter, "fed_by: {mask}"),
            Self::FeedsMatrix(number) => write!(formatter, "feeds_mfma: {}", number.text),
            Self::Related(offset, MemberRelation::LoopCarriedProducer) => {
                write!(formatter, "feeds_group: {}", offset.text)
            }
            Self::Related(offset, MemberRelation::SameChain) => write!(formatter, "same_chain: {}", offset.text),
            Self::Related(offset, _) => write!(formatter, "fed_by_group: {}", offset.text),
            Self::MaxBits(bits) => write!(formatter, "max_bits: {bits}"),
        }
    }
}

/// The counts that every strategy has: one for each class.
pub fn class_counts() -> impl Iterator<Item = (String, SchedGroupMask)> {
    SchedGroupMask::all().iter().map(|class| (class.to_string(), class))
}

impl StrategyTemplate {
    /// Adds no group at all if a requirement or a formula fails.
    pub fn add_groups(&self, groups: &mut StrategyGroups<'_, '_>, region: &IglpRegion<'_>) -> StrategyBasis {
        let counts = class_counts().map(|(name, class)| (name, region.matching(class).count() as i64)).collect();
        let mut expansion =
            TemplateExpansion { region, counts, groups: Vec::new(), steps: 0, sets: FxHashMap::default() };
        let failed = expansion.run(self).err();
        if failed.is_none() {
            // As in strategies 0 and 3, which leaves any written groups of the region in their order.
            groups.set_direction(GroupDirection::BottomUp);
            for ExpandedGroup { mask, size, sync, rules } in expansion.groups.into_iter().rev() {
                groups.sync = sync;
                groups.add(mask, size, rules);
            }
        }
        StrategyBasis { counts: expansion.counts, failed, stale: false }
    }
}

/// Adds the rules of each group of one pipeline, in running order. The items have been expanded with these counts before.
pub fn list_rules<'a>(items: &'a [TemplateItem], sync: i32, counts: &mut Counts, list: &mut Vec<&'a [RuleTemplate]>) {
    for item in items {
        let repeats = item.repeat.evaluate(&|name| counts.get(name).copied());
        for round in 0..repeats.expect("the formula had a value before") {
            counts.extend(item.index.iter().map(|name| (name.clone(), round)));
            match &item.body {
                ItemBody::Items(items) => list_rules(items, sync, counts, list),
                ItemBody::Group { sync: own, rules, .. } if *own == sync => list.push(rules),
                ItemBody::Group { .. } => {}
            }
        }
    }
}

struct ExpandedGroup {
    mask: SchedGroupMask,
    size: usize,
    sync: i32,
    rules: Vec<InstructionRule>,
}

struct TemplateExpansion<'a> {
    region: &'a IglpRegion<'a>,
    counts: Counts,
    groups: Vec<ExpandedGroup>,
    steps: usize,
    /// The rules that are sets of nodes, by template and argument, so that repeats share them.
    sets: FxHashMap<(*const RuleTemplate, usize), InstructionRule>,
}

impl TemplateExpansion<'_> {
    fn run(&mut self, template: &StrategyTemplate) -> Result<(), Precondition> {
        // A requirement often guards a division, so it is reported ahead of the count that failed.
        let counted = template.counts.iter().try_for_each(|(name, formula)| {
            self.counts.insert(name.clone(), self.value(formula)?);
            Ok(())
        });
        if let Some(unmet) = template.required.iter().find(|formula| self.value(formula) == Ok(0)) {
            return Err(self.failure(format!("`{}`", unmet.text), unmet));
        }
        counted?;
        for formula in &template.required {
            self.value(formula)?;
        }
        self.expand(&template.items)
    }

    fn expand(&mut self, items: &[TemplateItem]) -> Result<(), Precondition> {
        for item in items {
            self.step(item)?;
            for round in 0..self.amount(&item.repeat)? {
                self.step(item)?;
                if let Some(name) = &item.index {
                    self.counts.insert(name.clone(), round as i64);
                }
                match &item.body {
                    ItemBody::Items(items) => self.expand(items)?,
                    ItemBody::Group { mask, size, sync, rules } => {
                        let rules = rules.iter().map(|rule| self.rule(rule)).collect::<Result<_, _>>()?;
                        self.groups.push(ExpandedGroup { mask: *mask, size: self.amount(size)?, sync: *sync, rules });
                    }
                }
            }
            if let Some(name) = &item.index {
                self.counts.remove(name);
            }
        }
        Ok(())
    }

    fn step(&mut self, item: &TemplateItem) -> Result<(), Precondition> {
        self.steps += 1;
        if self.steps <= MAX_STEPS && self.groups.len() < MAX_GROUPS {
            return Ok(());
        }
        Err(Precondition {
            needs: format!("fewer than {MAX_GROUPS} groups and {MAX_STEPS} repeats"),
            found: format!("more, at `repeat: {}`", item.repeat.text),
        })
    }

    fn rule(&mut self, rule: &RuleTemplate) -> Result<InstructionRule, Precondition> {
        let region = self.region;
        match rule {
            RuleTemplate::Related(offset, relation) => Ok(match (self.value(offset)?, *relation) {
                // What it feeds in this iteration lies below it, so is not in a group yet.
                (later @ 1.., MemberRelation::LoopCarriedProducer) => InstructionRule::FeedsCandidateOf(later),
                (offset, relation) => InstructionRule::Related(offset, relation),
            }),
            RuleTemplate::MaxBits(bits) => Ok(InstructionRule::WithinBits(*bits)),
            RuleTemplate::Opcode(pattern) => {
                self.among(rule, 0, |node| pattern.matches(&region.instruction(node).opcode.name))
            }
            RuleTemplate::Feeds(mask) => {
                let users = region.matching(*mask);
                self.among(rule, 0, |node| !region.data_flow().descendants(node).is_disjoint(&users))
            }
            RuleTemplate::FedBy(mask) => {
                let sources = region.matching(*mask);
                self.among(rule, 0, |node| !region.data_flow().ancestors(node).is_disjoint(&sources))
            }
            RuleTemplate::FeedsMatrix(number) => {
                let number = self.amount(number)?.min(region.dag.size());
                let matrix = region.all(SchedGroupMask::MFMA).nth(number);
                self.among(rule, number, |node| matrix.is_some_and(|matrix| region.data_flow().reaches(node, matrix)))
            }
        }
    }

    fn among(
        &mut self,
        rule: &RuleTemplate,
        argument: usize,
        holds: impl Fn(NodeId) -> bool,
    ) -> Result<InstructionRule, Precondition> {
        Ok(self
            .sets
            .entry((rule, argument))
            .or_insert_with(|| InstructionRule::Among(self.region.select(holds)))
            .clone())
    }

    fn value(&self, formula: &Formula) -> Result<i64, Precondition> {
        let value = formula.evaluate(&|name| self.counts.get(name).copied());
        value.ok_or_else(|| self.failure(format!("`{}` not to overflow or divide by zero", formula.text), formula))
    }

    fn amount(&self, formula: &Formula) -> Result<usize, Precondition> {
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
