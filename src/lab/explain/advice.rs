//! What a finding advises, in words and as a change that can be tried.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::context::RegionContext;
use super::finding::DirectiveFinding;
use crate::dag::Region;
use crate::iglp::{FilledGroup, PipelineSpec, SchedGroupMask};
use crate::program::{Directive, Function, InstId, Instruction};
use crate::target::{Opcodes, Target};

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub text: String,
    /// Absent where only the author can make the change.
    pub trial: Option<Trial>,
    /// The order that it asks for, as `--pipeline` reads it.
    pub pipeline: Option<String>,
    /// An untried way to the same order, which is as slow if that order is.
    pub equivalent: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// The change in a few words, to follow "with".
    pub name: String,
    pub change: Change,
}

/// Of one function, or of its compiler's flags.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Directives {
        /// Each gives way to another, or to none.
        rewritten: Vec<(InstId, Option<Directive>)>,
        /// Each row goes at the end of its region.
        appended: Vec<(Region, Vec<Directive>)>,
    },
    /// Each has a name and a value.
    Attributes(Vec<(String, String)>),
    ExactSolver,
    NoPostRa,
}

impl Advice {
    pub fn new(text: impl Into<String>, name: impl Into<String>, change: Change) -> Self {
        Self { trial: Some(Trial { name: name.into(), change }), ..Self::untried(text) }
    }

    pub fn untried(text: impl Into<String>) -> Self {
        Self { text: text.into(), trial: None, pipeline: None, equivalent: None }
    }

    pub fn with_pipeline(self, pipeline: &PipelineSpec) -> Self {
        Self { pipeline: Some(pipeline.to_string()), ..self }
    }

    pub fn or_to_the_same_end(self, text: &str) -> Self {
        Self { equivalent: Some(text.to_owned()), ..self }
    }

    /// An edit of a source line reaches each of its copies, so a trial makes it in all.
    pub fn extend_to(&mut self, copy: &Self) {
        if let (Some(own), Some(other)) = (&mut self.trial, &copy.trial)
            && let Change::Directives { rewritten, appended } = &mut own.change
            && let Change::Directives { rewritten: more_rewritten, appended: more_appended } = &other.change
            && more_rewritten.iter().all(|(id, _)| rewritten.iter().all(|(known, _)| known != id))
        {
            rewritten.extend(more_rewritten);
            appended.extend_from_slice(more_appended);
        }
    }
}

impl Change {
    pub fn rewriting(rewritten: impl IntoIterator<Item = (InstId, Option<Directive>)>) -> Self {
        Self::Directives { rewritten: rewritten.into_iter().collect(), appended: Vec::new() }
    }

    /// Takes directives to the end of a region, in the order given.
    pub fn moving(directives: impl IntoIterator<Item = (InstId, Directive)>, to: &Region) -> Self {
        let (rewritten, row) = directives.into_iter().map(|(id, directive)| ((id, None), directive)).unzip();
        Self::Directives { rewritten, appended: vec![(to.clone(), row)] }
    }

    /// Gives each written group a mask and a size.
    pub fn of_groups<'a>(
        context: &RegionContext<'_>,
        groups: impl IntoIterator<Item = (&'a FilledGroup, SchedGroupMask, i32)>,
    ) -> Self {
        Self::rewriting(groups.into_iter().filter_map(|(group, mask, size)| {
            let Directive::Group { sync, .. } = context.function[group.directive].directive()? else { return None };
            Some((group.directive, Some(Directive::Group { mask: mask.bits(), size, sync })))
        }))
    }

    /// Makes the change for the model.
    pub fn apply(&self, target: &Target, function: &mut Function) {
        let mut opcodes = Opcodes::new(target);
        let mut add = |function: &mut Function, directive: Directive| {
            let (name, operands) = directive.spelling();
            function.instructions.push(Instruction::new(opcodes.get(name), operands))
        };
        match self {
            Self::Directives { rewritten, appended } => {
                // From the last up, so that the spans of the others hold.
                let mut rows: Vec<_> = appended.iter().collect();
                rows.sort_by_key(|(region, _)| Reverse(region.span.end));
                for (region, directives) in rows {
                    let ids: Vec<InstId> = directives.iter().map(|&new| add(function, new)).collect();
                    function.blocks[region.block].order.splice(region.span.end..region.span.end, ids);
                }
                let mut replacements = FxHashMap::default();
                for &(id, new) in rewritten {
                    replacements.insert(id, new.map(|new| add(function, new)));
                }
                for block in function.blocks.values_mut() {
                    let order = block.order.iter().filter_map(|&id| replacements.get(&id).copied().unwrap_or(Some(id)));
                    block.order = order.collect();
                }
            }
            Self::Attributes(attributes) => {
                // The stated occupancy was derived from the old attributes.
                function.attributes.occupancy = None;
                function.attributes.named.extend(attributes.iter().cloned());
            }
            Self::ExactSolver | Self::NoPostRa => {}
        }
    }
}

/// Words what is left of a finding's advice after the trials. If `tried` is present, it is of the first piece.
pub fn give(finding: &mut DirectiveFinding) {
    finding.is_whole_hot_loop &= finding.advice.first().is_some_and(|first| first.pipeline.is_some());
    let mut advice = std::mem::take(&mut finding.advice).into_iter();
    let Some(first) = advice.next() else {
        if !finding.rejected.is_empty() {
            finding.help =
                format!("no change that was tried helps; --allow {} accepts the order as it is", finding.cause);
        }
        return;
    };
    finding.help = first.text;
    finding.is_help_untried = finding.tried.is_none();
    finding.pipeline = first.pipeline;
    // A further change that could have been tried was only to fall back on.
    let others = advice.filter(|other| other.trial.is_none()).map(|other| other.text);
    finding.alternatives = first.equivalent.into_iter().chain(others).collect();
}
