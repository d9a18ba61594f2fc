//! What `explain` reports, as data.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::letters;
use crate::compile::{Compiled, Input, Options};
use crate::iglp::{Group, Mask, Pipeline};
use crate::lab::{Account, Cause, Explanation, Finding};
use crate::program::{Directive, Function, InstId};
use crate::reuse::{Phase, Policy};

/// The most slots of one group that are spelt out.
const LONGEST_GROUP: usize = 10_000;

/// Whether the directives were obeyed, and why not.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainReport {
    /// The input's name.
    pub input: String,
    /// The target's name.
    pub target: String,
    /// The version of the llc that compiled the input, if it was LLVM IR.
    pub llc: Option<String>,
    /// When analyses were used again.
    pub policy: Policy,
    /// How many `sched_barrier(0)` there are. They lie between regions, so no scheduler crosses them.
    pub boundaries: usize,
    /// Those with directives, in the input's order.
    pub regions: Vec<RegionReport>,
    /// Root causes only, the most costly first.
    pub findings: Vec<Finding>,
    /// What a user should know before trusting the findings.
    pub warnings: Vec<String>,
}

/// A region with directives.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RegionReport {
    /// The function's name.
    pub function: String,
    /// The `N` of `bb.N`.
    pub block: u32,
    /// Its directives in words.
    pub directives: String,
    /// Those of its findings; empty if the directives were honoured.
    pub causes: Vec<Cause>,
    /// One for each sync id or, without groups, one for the region.
    pub orders: Vec<Orders>,
}

/// Orders as class letters, each of the classes that the request names.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Orders {
    /// Absent without groups.
    pub sync: Option<i32>,
    /// One letter for each slot, but not for a strategy's spare ones. Absent without groups.
    pub asked: Option<String>,
    /// As the scheduler got it.
    pub written: String,
    /// After each phase.
    pub obtained: Vec<Obtained>,
}

/// An order after one phase.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Obtained {
    /// Which phase.
    pub phase: Phase,
    /// One class letter for each instruction.
    pub order: String,
}

impl ExplainReport {
    pub(crate) fn new(input: &Input, options: &Options, explanation: &Explanation) -> Self {
        let Explanation { outcome, regions, findings } = explanation;
        let functions = outcome.functions.iter().map(|compiled| &compiled.input);
        let code = functions.flat_map(|function| function.blocks.keys().flat_map(|block| function.code(block)));
        Self {
            input: input.name.clone(),
            target: input.target.name.clone(),
            llc: input.llc().map(|llc| llc.version.clone()),
            policy: options.reuse,
            boundaries: code.filter(|(_, found)| found.directive() == Some(Directive::Barrier { mask: 0 })).count(),
            regions: regions
                .iter()
                .map(|account| RegionReport::new(&outcome.functions[account.function], account))
                .collect(),
            findings: findings.clone(),
            warnings: outcome.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}

impl RegionReport {
    fn new(compiled: &Compiled, account: &Account) -> Self {
        let function = &compiled.input;
        let directives = || account.directives.iter().filter_map(|&id| function[id].directive());
        let is_group = |directive: &Directive| matches!(directive, Directive::Group { .. });
        let groups = directives().filter(is_group).count();
        let words: IndexSet<String> = directives().filter(|found| !is_group(found)).map(crate::lab::spell).collect();
        let mut words: Vec<String> = words.into_iter().collect();
        words.extend((groups > 0).then(|| crate::lab::count(groups, "group")));
        let mut orders: Vec<Orders> =
            account.pipelines.iter().map(|found| Orders::new(compiled, account, Some(found))).collect();
        if orders.is_empty() {
            orders.push(Orders::new(compiled, account, None));
        }
        let mut causes = account.causes.clone();
        causes.sort_unstable();
        causes.dedup();
        let block = function.blocks[account.block].number;
        Self { function: function.name.clone(), block, directives: words.join(", "), causes, orders }
    }
}

impl Orders {
    fn new(compiled: &Compiled, account: &Account, pipeline: Option<&Pipeline>) -> Self {
        let groups = pipeline.into_iter().flat_map(|pipeline| &pipeline.groups);
        let asking = groups.clone().filter(|group| !group.from_strategy || !group.members.is_empty());
        let mask = asking.map(|group| group.mask).reduce(Mask::union).unwrap_or(Mask::all());
        let line = |function: &Function, order: &[InstId]| {
            let is_shown =
                |&id: &InstId| function[id].directive().is_some() || Mask::of(&function[id]).intersects(mask);
            let code = order.iter().flat_map(|id| function.unbundled(id)).copied();
            letters::of_order(function, &code.filter(is_shown).collect::<Vec<_>>())
        };
        let obtained = |(phase, order): &(Phase, Vec<InstId>)| Obtained {
            phase: *phase,
            order: line(compiled.after(*phase), order),
        };
        Self {
            sync: pipeline.map(|pipeline| pipeline.sync),
            asked: pipeline.map(|_| groups.map(|group| slots(&compiled.input, group)).collect()),
            written: line(&compiled.input, &account.written),
            obtained: account.orders.iter().map(obtained).collect(),
        }
    }
}

/// A group's members, then its mask's letter for each slot that stayed empty.
fn slots(function: &Function, group: &Group) -> String {
    let size = usize::try_from(group.size).ok().filter(|_| !group.from_strategy).unwrap_or(0).min(LONGEST_GROUP);
    let empty = std::iter::repeat_n(letters::of_mask(group.mask), size.saturating_sub(group.members.len()));
    letters::of_order(function, &group.members).chars().chain(empty).collect()
}
