//! Strategies as data: what `--strategy` and `--pipeline` put in place of a block's directives.

mod file;
pub(super) mod formula;
mod install;
mod template;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use self::file::StrategyDefinition;
use self::template::StrategyTemplate;
use super::pipeline::PipelineSpec;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::profile::IglpStrategy;
use crate::program::{BlockId, Directive, Function};
use crate::reuse::Counts;
use crate::target::Target;

/// The operand of the `iglp_opt` that stands for a strategy from a file. llc knows no such id.
const TEMPLATE_ID: i64 = 100;

const SHIPPED: [(&str, &str); 4] = [
    ("ck-gemm", include_str!("../../../strategies/ck-gemm.yaml")),
    ("attention", include_str!("../../../strategies/attention.yaml")),
    ("dma-gemm", include_str!("../../../strategies/dma-gemm.yaml")),
    ("softmax", include_str!("../../../strategies/softmax.yaml")),
];

/// A way to order a region: what `iglp_opt` or a row of `sched_group_barrier`s asks of the scheduler.
#[derive(Clone, Debug)]
pub struct Strategy {
    name: String,
    directives: Vec<Directive>,
    template: Option<Arc<StrategyTemplate>>,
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
            Ok(Self { name, directives: Vec::new(), template: None })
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
        Ok(match file::read(source)? {
            StrategyDefinition::Directives(name, pipeline) => {
                Self { name, directives: pipeline.directives(), template: None }
            }
            StrategyDefinition::Template(template) => Self {
                name: template.name.clone(),
                directives: vec![Directive::Strategy { id: TEMPLATE_ID }],
                template: Some(Arc::new(template)),
            },
        })
    }

    /// Reads a row of `sched_group_barrier`s, such as `8*(ds_read:2 mfma:1)`.
    pub fn parse_line(line: &str) -> Result<Self> {
        Ok(Self {
            name: line.trim().to_owned(),
            directives: line.parse::<PipelineSpec>()?.directives(),
            template: None,
        })
    }

    /// Named by the pipeline's one-line form.
    pub(crate) fn of_pipeline(pipeline: &PipelineSpec) -> Result<Self> {
        pipeline.validate()?;
        let name = if pipeline.is_empty() { "none".to_owned() } else { pipeline.to_string() };
        Ok(Self { name, directives: pipeline.directives(), template: None })
    }

    /// Asks for exactly these directives.
    pub(crate) fn of_directives(directives: &[Directive]) -> Self {
        Self { name: "written".to_owned(), directives: directives.to_vec(), template: None }
    }

    /// The rules of each group of one pipeline, as text, where it came from a file and made groups with these counts.
    pub(crate) fn rules_by_group(&self, sync: i32, counts: &Counts) -> Vec<Vec<String>> {
        let mut list = Vec::new();
        if let Some(template) = &self.template {
            template::list_rules(&template.items, sync, &mut counts.clone(), &mut list);
        }
        list.into_iter().map(|rules| rules.iter().map(ToString::to_string).collect()).collect()
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The directives that ask llc for the same, unless the strategy came from a file.
    pub(crate) fn directives(&self) -> Option<&[Directive]> {
        self.template.is_none().then_some(&self.directives)
    }

    /// What tells it from other strategies. Saved runs hold a hash of this, so its form must not change.
    pub(crate) fn identity(&self) -> String {
        if let Some(template) = &self.template {
            return template.content.clone();
        }
        let spell = |directive: &Directive| match directive {
            Directive::Barrier { mask } => format!("sched_barrier({mask})"),
            Directive::Group { mask, size, sync } => format!("sched_group_barrier({mask},{size},{sync})"),
            Directive::Strategy { id } => format!("iglp_opt({id})"),
        };
        self.directives.iter().map(spell).collect()
    }

    /// The groups from a file, if this operand of `iglp_opt` stands for them.
    pub(super) fn template(&self, id: i64) -> Option<&StrategyTemplate> {
        self.template.as_deref().filter(|_| id == TEMPLATE_ID)
    }

    /// Puts its directives in the place of the block's.
    pub(crate) fn install(&self, function: &mut Function, block: BlockId, target: &Target) -> Result<()> {
        install::replace_directives(target, function, block, &self.directives)
    }
}
