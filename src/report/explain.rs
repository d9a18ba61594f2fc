//! What `explain` reports, as data.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::letters;
use crate::compile::{Compiled, GroupOutcome, GroupRequest, GroupTally, Input};
use crate::iglp::{FilledGroup, FilledPipeline, SchedGroupMask};
use crate::lab::{Cause, DirectiveFinding, ExplainedRegion, Explanation, counted, spell_directive};
use crate::program::{Directive, Function, InstId, short_names};
use crate::reuse::{Phase, Policy};

/// The most slots of one group that are spelt out.
const LONGEST_GROUP: usize = 10_000;

/// Whether the directives were obeyed, and why not.
///
/// It displays as the text of `schedlab explain`, and serialises as that command's JSON.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainReport {
    /// The input's name.
    pub input: String,
    /// The target's name.
    pub target: String,
    /// The version of the compiler's LLVM, where the input is IR or source.
    pub llc: Option<String>,
    /// The compiler's name and version.
    pub compiler: Option<String>,
    /// When analyses were used again.
    pub policy: Policy,
    /// How many `sched_barrier(0)` there are. They lie between regions, so no scheduler crosses them.
    pub boundaries: usize,
    /// Those with directives, in the input's order.
    pub regions: Vec<RegionExplanation>,
    /// Root causes only: the gravest first, and of those the most costly.
    pub findings: Vec<DirectiveFinding>,
    /// What a user should know before trusting the findings.
    pub warnings: Vec<String>,
}

/// A region with directives.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RegionExplanation {
    /// The function's name, mangled.
    pub function: String,
    /// The same, demangled and shortened.
    pub short_name: String,
    /// The `N` of `bb.N`.
    pub block: u32,
    /// What the compiler's assembly calls that block, else `bb.N`.
    pub block_name: String,
    /// Whether the orders are the compiler's own. Otherwise they are the model's prediction.
    pub is_by_compiler: bool,
    /// Its directives in words.
    pub directives: String,
    /// Those of its findings, allowed ones too; empty if the directives were honoured, with or without spare slots.
    pub causes: Vec<Cause>,
    /// Its groups by status, as `run` and `compare` give them.
    pub group_tally: GroupTally,
    /// Each group that asks for instructions.
    pub groups: Vec<GroupOutcome>,
    /// One for each sync id or, without groups, one for the region.
    pub orders: Vec<PipelineOrders>,
}

/// Orders as class letters, each of the classes that the request names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PipelineOrders {
    /// Absent without groups.
    pub sync: Option<i32>,
    /// One letter for each slot, but not for a strategy's spare ones. Absent without groups.
    pub asked: Option<String>,
    /// As the scheduler got it.
    pub written: String,
    /// After each phase.
    pub obtained: Vec<PhaseOrder>,
}

/// An order after one phase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PhaseOrder {
    /// Which phase.
    pub phase: Phase,
    /// One class letter for each instruction.
    pub order: String,
}

impl ExplainReport {
    pub(crate) fn new(input: &Input, explanation: &Explanation) -> Self {
        let Explanation { outcome, regions, findings, .. } = explanation;
        let names = short_names(outcome.functions.iter().map(Compiled::name));
        let functions = outcome.functions.iter().map(|compiled| &compiled.input);
        let code = functions.flat_map(|function| function.blocks.keys().flat_map(|block| function.code(block)));
        Self {
            input: input.name.clone(),
            target: input.target.name.clone(),
            llc: input.compiler().map(|compiler| compiler.version.clone()),
            compiler: input.compiler().map(|compiler| compiler.name()),
            policy: outcome.store.policy,
            boundaries: code.filter(|(_, found)| found.directive() == Some(Directive::Barrier { mask: 0 })).count(),
            regions: regions
                .iter()
                .map(|region| {
                    RegionExplanation::new(&outcome.functions[region.function], &names[region.function], region)
                })
                .collect(),
            findings: findings.clone(),
            warnings: outcome.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}

impl RegionExplanation {
    fn new(compiled: &Compiled, short_name: &str, region: &ExplainedRegion) -> Self {
        let function = &compiled.input;
        let directives = || region.directives.iter().filter_map(|&id| function[id].directive());
        let is_group = |directive: &Directive| matches!(directive, Directive::Group { .. });
        let groups = directives().filter(is_group).count();
        let words: IndexSet<String> = directives().filter(|found| !is_group(found)).map(spell_directive).collect();
        let mut words: Vec<String> = words.into_iter().collect();
        words.extend((groups > 0).then(|| counted(groups, "group")));
        let mut orders: Vec<PipelineOrders> =
            region.pipelines.iter().map(|found| PipelineOrders::new(compiled, region, Some(found))).collect();
        if orders.is_empty() {
            orders.push(PipelineOrders::new(compiled, region, None));
        }
        let mut causes = region.causes.clone();
        causes.sort_unstable();
        causes.dedup();
        let block = &function.blocks[region.block];
        Self {
            function: function.name.clone(),
            short_name: short_name.to_owned(),
            block: block.number,
            block_name: block.name(),
            is_by_compiler: compiled.is_by_compiler,
            directives: words.join(", "),
            causes,
            group_tally: region.groups.iter().map(|group| group.status).collect(),
            groups: region.groups.clone(),
            orders,
        }
    }
}

impl PipelineOrders {
    fn new(compiled: &Compiled, region: &ExplainedRegion, pipeline: Option<&FilledPipeline>) -> Self {
        let groups = pipeline.into_iter().flat_map(|pipeline| &pipeline.groups);
        let asking = groups.clone().filter(|group| !group.from_strategy || !group.members.is_empty());
        let mask = asking.map(|group| group.mask).reduce(SchedGroupMask::union).unwrap_or(SchedGroupMask::all());
        let line = |function: &Function, order: &[InstId]| {
            let is_shown =
                |&id: &InstId| function[id].directive().is_some() || SchedGroupMask::of(&function[id]).intersects(mask);
            let code = order.iter().flat_map(|id| function.unbundled(id)).copied();
            letters::of_order(function, &code.filter(is_shown).collect::<Vec<_>>())
        };
        let obtained = |(phase, order): &(Phase, Vec<InstId>)| PhaseOrder {
            phase: *phase,
            order: line(compiled.after(*phase), order),
        };
        Self {
            sync: pipeline.map(|pipeline| pipeline.sync),
            asked: pipeline.map(|_| groups.map(|group| slots(&compiled.input, group)).collect()),
            written: line(&compiled.input, &region.written),
            obtained: region.orders.iter().map(obtained).collect(),
        }
    }
}

/// A group's members, then its mask's letter for each slot that stayed empty.
fn slots(function: &Function, group: &FilledGroup) -> String {
    let size = GroupRequest::size_of(group).min(LONGEST_GROUP);
    let empty = std::iter::repeat_n(letters::of_mask(group.mask), size.saturating_sub(group.members.len()));
    letters::of_order(function, &group.members).chars().chain(empty).collect()
}
