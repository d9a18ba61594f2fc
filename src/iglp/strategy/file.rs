//! The YAML form of a strategy.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::formula::{Formula, is_name};
use super::template::{ItemBody, RuleTemplate, StrategyTemplate, TemplateItem, class_counts};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::iglp::mask::SchedGroupMask;
use crate::iglp::pipeline::PipelineSpec;
use crate::iglp::rule::MemberRelation;
use crate::target::Pattern;
use crate::yaml::Document;

/// Bounds the work of one pass through the file.
const MAX_COUNTS: usize = 100;
const MAX_RULES: usize = 16;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StrategyFile {
    /// The format's version: 1.
    #[serde(rename = "version")]
    _version: u64,
    /// What reports call it.
    name: String,
    /// Named formulas; each may use those before it.
    #[serde(default)]
    counts: IndexMap<String, Scalar>,
    /// Formulas that must not be 0, or the strategy makes no groups.
    #[serde(default)]
    require: Vec<Scalar>,
    /// In the order in which they are to run.
    groups: Option<Vec<ItemText>>,
    /// In the place of `groups`: rows of `sched_group_barrier`s, as `--pipeline` takes them.
    pipeline: Option<Vec<String>>,
    /// In the place of `groups`: the number of one of LLVM's strategies.
    iglp_opt: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ItemText {
    /// How often the item stands.
    repeat: Option<Scalar>,
    /// A name for the number of the repeat, from 0.
    index: Option<String>,
    /// The pipeline that its groups belong to.
    sync: Option<i32>,
    /// Makes it a list of items.
    groups: Option<Vec<ItemText>>,
    /// Makes it a group of these classes.
    mask: Option<Scalar>,
    /// The group's size.
    size: Option<Scalar>,
    /// Tests that a member must pass.
    #[serde(default)]
    rules: Vec<RuleText>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RuleText {
    Opcode(Pattern),
    Feeds(Scalar),
    FedBy(Scalar),
    FeedsMfma(Scalar),
    FeedsGroup(Scalar),
    FedByGroup(Scalar),
    SameChain(Scalar),
    MaxBits(u32),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number or text")]
enum Scalar {
    Number(i64),
    Text(String),
}

impl Scalar {
    fn text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// What a file asks for.
pub enum StrategyDefinition {
    /// Directives that llc understands, under the file's name.
    Directives(String, PipelineSpec),
    Template(StrategyTemplate),
}

pub fn read(source: &Source) -> Result<StrategyDefinition> {
    let document = Document::parse(source)?;
    let file: StrategyFile = document.decode()?;
    let mut reader = StrategyReader { names: class_counts().map(|(name, _)| name).collect(), path: Vec::new() };
    let mut content = document.value.clone();
    content.sort_all_objects();
    reader.strategy(file, content.to_string()).map_err(|error| document.blame(error, &reader.path))
}

struct StrategyReader {
    /// The counts and indices in scope.
    names: Vec<String>,
    /// Where it is in the file. An error leaves it there.
    path: Vec<String>,
}

impl StrategyReader {
    fn within<T>(&mut self, step: impl ToString, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.path.push(step.to_string());
        let value = read(self)?;
        self.path.pop();
        Ok(value)
    }

    fn list<A, B>(&mut self, key: &str, list: Vec<A>, read: impl Fn(&mut Self, A) -> Result<B>) -> Result<Vec<B>> {
        self.within(key, |this| {
            let mut values = Vec::with_capacity(list.len());
            for (position, entry) in list.into_iter().enumerate() {
                values.push(this.within(position, |this| read(this, entry))?);
            }
            Ok(values)
        })
    }

    fn strategy(&mut self, mut file: StrategyFile, content: String) -> Result<StrategyDefinition> {
        let is_plain = file.counts.is_empty() && file.require.is_empty();
        let pipeline = match (file.groups.take(), file.pipeline.take(), file.iglp_opt) {
            (Some(groups), None, None) => {
                return self.template(file, groups, content).map(StrategyDefinition::Template);
            }
            (None, Some(runs), None) if is_plain && runs.is_empty() => PipelineSpec::default(),
            (None, Some(runs), None) if is_plain => self.within("pipeline", |_| runs.join(" ").parse())?,
            (None, None, Some(id)) if is_plain => {
                let pipeline = PipelineSpec::Strategy(id);
                self.within("iglp_opt", |_| pipeline.validate())?;
                pipeline
            }
            _ => {
                let message = "a strategy has one of `groups`, `pipeline` and `iglp_opt`";
                return Err(Diagnostic::new(message).help("`counts` and `require` go only with `groups`"));
            }
        };
        Ok(StrategyDefinition::Directives(file.name, pipeline))
    }

    fn template(&mut self, file: StrategyFile, groups: Vec<ItemText>, content: String) -> Result<StrategyTemplate> {
        let mut counts = Vec::new();
        for (name, text) in &file.counts {
            // The formula is read first, so that a count cannot use itself.
            let count = |this: &mut Self| {
                let formula = this.formula(text)?;
                Ok((this.declare(name)?, formula))
            };
            counts.push(self.within("counts", |this| this.within(name, count))?);
        }
        let required = self.list("require", file.require, |this, text| this.formula(&text))?;
        let items = self.list("groups", groups, |this, item| this.item(item, 0))?;
        Ok(StrategyTemplate { name: file.name, content, counts, required, items })
    }

    fn item(&mut self, text: ItemText, sync: i32) -> Result<TemplateItem> {
        let one = Scalar::Number(1);
        let sync = text.sync.unwrap_or(sync);
        let repeat = self.within("repeat", |this| this.amount(text.repeat.as_ref().unwrap_or(&one)))?;
        let outer = self.names.len();
        let index = self.within("index", |this| text.index.map(|name| this.declare(&name)).transpose())?;
        let body = match (text.mask, text.groups) {
            (Some(_), None) if text.rules.len() > MAX_RULES => {
                return Err(Diagnostic::limit(format!("a group may have at most {MAX_RULES} rules")));
            }
            (Some(mask), None) => ItemBody::Group {
                mask: self.within("mask", |_| SchedGroupMask::parse(&mask.text()))?,
                size: self.within("size", |this| this.amount(text.size.as_ref().unwrap_or(&one)))?,
                sync,
                rules: self.list("rules", text.rules, |this, rule| this.rule(rule))?,
            },
            (None, Some(items)) if text.size.is_none() && text.rules.is_empty() => {
                ItemBody::Items(self.list("groups", items, |this, item| this.item(item, sync))?)
            }
            _ => {
                let error = Diagnostic::new("an item has either `mask`, with its `size` and `rules`, or `groups`");
                return Err(error.help("write `{mask: mfma, size: 2}` or `{repeat: 4, groups: [...]}`"));
            }
        };
        self.names.truncate(outer);
        Ok(TemplateItem { repeat, index, body })
    }

    fn rule(&self, rule: RuleText) -> Result<RuleTemplate> {
        let related = |offset: Scalar, relation| {
            let offset = match offset.text().trim().to_ascii_lowercase().as_str() {
                "previous" => Scalar::Number(-1),
                "next" => Scalar::Number(1),
                _ => offset,
            };
            Ok(RuleTemplate::Related(self.formula(&offset)?, relation))
        };
        match rule {
            RuleText::Opcode(pattern) => Ok(RuleTemplate::Opcode(pattern)),
            RuleText::Feeds(mask) => SchedGroupMask::parse(&mask.text()).map(RuleTemplate::Feeds),
            RuleText::FedBy(mask) => SchedGroupMask::parse(&mask.text()).map(RuleTemplate::FedBy),
            RuleText::FeedsMfma(number) => self.amount(&number).map(RuleTemplate::FeedsMatrix),
            RuleText::FeedsGroup(offset) => related(offset, MemberRelation::LoopCarriedProducer),
            RuleText::FedByGroup(offset) => related(offset, MemberRelation::Consumer),
            RuleText::SameChain(offset) => related(offset, MemberRelation::SameChain),
            RuleText::MaxBits(bits) => Ok(RuleTemplate::MaxBits(bits)),
        }
    }

    fn formula(&self, text: &Scalar) -> Result<Formula> {
        Formula::parse(&text.text(), &self.names)
    }

    /// A formula that may come out negative in some region, but must not in all.
    fn amount(&self, text: &Scalar) -> Result<Formula> {
        let formula = self.formula(text)?;
        match formula.evaluate(&|_| None) {
            Some(..0) => Err(Diagnostic::new(format!("`{}` is negative", formula.text))),
            _ => Ok(formula),
        }
    }

    fn declare(&mut self, name: &str) -> Result<String> {
        let name = name.trim().to_ascii_lowercase();
        if !is_name(&name) {
            return Err(Diagnostic::new(format!("`{name}` is not a name")).help("use letters, digits and `_`"));
        }
        if self.names.contains(&name) {
            return Err(Diagnostic::new(format!("there is already a count named `{name}`")));
        }
        if self.names.len() >= MAX_COUNTS + class_counts().count() {
            return Err(Diagnostic::limit(format!("a strategy may have at most {MAX_COUNTS} counts")));
        }
        self.names.push(name.clone());
        Ok(name)
    }
}
