//! Strategies as data: what `--strategy` and `--pipeline` put in place of a block's directives.

mod file;
mod formula;
mod recipe;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

pub(super) use self::recipe::Recipe;
use super::mask::SchedGroupMask;
use super::pipeline::PipelineSpec;
use crate::dag;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::profile::IglpStrategy;
use crate::program::{BlockId, Directive, Function, InstId, Instruction};
use crate::target::{Opcodes, Target};

/// The operand of the `iglp_opt` that stands for a strategy from a file. llc knows no such id.
pub const RECIPE_ID: i64 = 100;

const SHIPPED: [(&str, &str); 2] = [
    ("ck-gemm", include_str!("../../../strategies/ck-gemm.yaml")),
    ("attention", include_str!("../../../strategies/attention.yaml")),
];

/// A way to order a region: what `iglp_opt` or a row of `sched_group_barrier`s asks of the scheduler.
#[derive(Clone, Debug)]
pub struct Strategy {
    name: String,
    directives: Vec<Directive>,
    recipe: Option<Arc<Recipe>>,
}

impl Strategy {
    /// The names that [`Self::load`] knows, apart from the numbers.
    pub(crate) fn built_in_names() -> impl Iterator<Item = &'static str> {
        ["none"].into_iter().chain(IglpStrategy::all().map(IglpStrategy::name)).chain(SHIPPED.map(|(name, _)| name))
    }

    /// Loads `none`, an `iglp_opt` number, a built-in strategy by name, or a YAML file.
    pub fn load(name_or_path: &str) -> Result<Self> {
        let name = name_or_path.trim().to_ascii_lowercase().replace('_', "-");
        if let Some(strategy) = IglpStrategy::from_name(&name) {
            Self::of_pipeline(&PipelineSpec::Strategy(strategy.id()))
        } else if let Ok(id) = name.parse() {
            Self::of_pipeline(&PipelineSpec::Strategy(id))
        } else if name == "none" {
            Ok(Self { name, directives: Vec::new(), recipe: None })
        } else if let Some((name, text)) = SHIPPED.into_iter().find(|&(known, _)| name == known) {
            Self::read(&Source::new(format!("strategies/{name}.yaml"), text))
        } else if Path::new(name_or_path).exists() || name.contains(['/', '.']) {
            Self::read(&Source::read(name_or_path)?)
        } else if name.contains(':') {
            Err(Diagnostic::new(format!("`{name_or_path}` is not a strategy's name")).help("give it as `--pipeline`"))
        } else {
            Err(Diagnostic::unknown("strategy", name_or_path, Self::built_in_names()))
        }
    }

    /// Reads the text of a strategy file.
    pub fn parse_yaml(text: &str) -> Result<Self> {
        Self::read(&Source::new("strategy", text))
    }

    pub(crate) fn schema() -> schemars::Schema {
        schemars::schema_for!(file::StrategyFile)
    }

    pub(crate) fn read(source: &Source) -> Result<Self> {
        file::read(source)
    }

    /// Reads a row of `sched_group_barrier`s, such as `8*(ds_read:2 mfma:1)`.
    pub fn parse_line(line: &str) -> Result<Self> {
        Ok(Self { name: line.trim().to_owned(), directives: line.parse::<PipelineSpec>()?.directives(), recipe: None })
    }

    /// Named by the pipeline's one-line form.
    pub(crate) fn of_pipeline(pipeline: &PipelineSpec) -> Result<Self> {
        pipeline.validate()?;
        let name = if pipeline.is_empty() { "none".to_owned() } else { pipeline.to_string() };
        Ok(Self { name, directives: pipeline.directives(), recipe: None })
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The directives that ask llc for the same, unless the strategy came from a file.
    pub(crate) fn directives(&self) -> Option<&[Directive]> {
        self.recipe.is_none().then_some(&self.directives)
    }

    /// What tells it from other strategies. Saved runs hold a hash of this, so its form must not change.
    pub(crate) fn identity(&self) -> String {
        if let Some(recipe) = &self.recipe {
            return recipe.content.clone();
        }
        let spell = |directive: &Directive| match directive {
            Directive::Barrier { mask } => format!("sched_barrier({mask})"),
            Directive::Group { mask, size, sync } => format!("sched_group_barrier({mask},{size},{sync})"),
            Directive::Strategy { id } => format!("iglp_opt({id})"),
        };
        self.directives.iter().map(spell).collect()
    }

    pub(super) fn recipe(&self) -> Option<&Recipe> {
        self.recipe.as_deref()
    }

    /// Removes the block's directives, and puts its own in the region with most matrix instructions,
    /// else the longest. Groups go at its end; an `iglp_opt` goes where the last one was, else on top.
    pub(crate) fn install(&self, function: &mut Function, block: BlockId, target: &Target) -> Result<()> {
        let old = std::mem::take(&mut function.blocks[block].order);
        let is_kept = |id: &&InstId| function[**id].directive().is_none();
        let hint = old.iter().rposition(|&id| matches!(function[id].directive(), Some(Directive::Strategy { .. })));
        let hint = hint.map(|position| old[..position].iter().filter(is_kept).count());
        function.blocks[block].order = old.iter().filter(is_kept).copied().collect();
        if self.directives.is_empty() {
            return Ok(());
        }
        let weight = |region: &dag::Region| {
            let matrix = region.instructions(function).iter().filter(|&&id| SchedGroupMask::MFMA.matches(function, id));
            (matrix.count(), region.span.len())
        };
        let Some(dag::Region { span, .. }) = dag::regions(target, function, block).into_iter().max_by_key(weight)
        else {
            return Ok(());
        };
        let position = match self.directives[..] {
            [Directive::Strategy { .. }] => {
                hint.filter(|at| (span.start..=span.end).contains(at)).unwrap_or(span.start)
            }
            _ => span.end,
        };
        let mut opcodes = Opcodes::new(target);
        let mut new = Vec::with_capacity(self.directives.len());
        for directive in &self.directives {
            let (name, operands) = directive.spelling();
            let instruction = Instruction::new(opcodes.get(name), operands);
            if instruction.directive().is_none() {
                return Err(Diagnostic::new(format!("the target `{}` has no directive `{name}`", target.name))
                    .help(format!("add the rule `{{match: {name}, class: directive, traits: meta}}` to its opcodes")));
            }
            new.push(function.instructions.push(instruction));
        }
        function.blocks[block].order.splice(position..position, new);
        Ok(())
    }
}
