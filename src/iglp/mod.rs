//! IGLP: the order that `sched_barrier`, `sched_group_barrier` and `iglp_opt` ask for.

mod builtin;
mod fence;
mod link;
mod linker;
mod mask;
mod placement;
mod plan;
mod rule;
mod solver;
mod strategy;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod view;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use builtin::name as strategy_name;
pub use mask::Mask;
pub use placement::*;
pub use strategy::Strategy;

use self::builtin::{Basis, Context};
use self::linker::Linker;
use self::plan::Plan;
use self::view::View;
use crate::dag::Dag;
use crate::program::{Directive, Function};
use crate::reuse::{Site, Store};

/// Which time a region comes to be scheduled. Strategies 1 and 2 act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Initial,
    /// The stage of re-entry in which LLVM uses one solver for all of a function's regions.
    Unclustered,
    Reentry,
    PostRa,
}

/// How instructions are assigned to groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// Each instruction in turn takes its cheapest group, as in llc by default.
    #[default]
    Greedy,
    /// Branch and bound from the greedy answer, within a work budget.
    Exact,
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub entry: Entry,
    pub solver: Solver,
    /// The strategy that was installed in the function, if any.
    pub strategy: Option<&'a Strategy>,
}

/// Whether the function has a strategy whose counts LLVM keeps in statics.
pub fn carries_state(function: &Function) -> bool {
    let mut directives =
        function.blocks.keys().flat_map(|block| function.code(block)).map(|(_, found)| found.directive());
    directives.any(|directive| matches!(directive, Some(Directive::Strategy { id }) if builtin::carries_state(id)))
}

/// Adds the edges that the region's directives ask for. Gives nothing where it has no directive.
pub fn apply(
    dag: &mut Dag,
    function: &Function,
    request: &Request<'_>,
    site: Site<'_>,
    store: &mut Store,
) -> Option<Placement> {
    let directives = dag.instructions().rev().filter_map(|(node, id)| Some((node, function[id].directive()?)));
    let directives: Vec<_> = directives.collect();
    let &(lowest, _) = directives.first()?;
    let view = View::new(dag, function);
    let mut linker = Linker::new(&view);
    let mut placement = Placement::default();
    let mut plan = Plan::new(&view);
    let mut fences = Vec::new();
    let mut below = lowest;
    for (node, directive) in directives {
        match directive {
            Directive::Barrier { mask } => fences.push((node, Mask::from_bits_retain(mask))),
            Directive::Group { mask, size, sync } => plan.add_written(node, Mask::from_bits_retain(mask), size, sync),
            Directive::Strategy { id } if node == lowest => {
                let groups = &mut plan.builder(node);
                let recipe = request.strategy.and_then(Strategy::recipe).filter(|_| id == strategy::RECIPE_ID);
                let context = Context { view: &view, reach: linker.reach(), entry: request.entry, site, store };
                let (name, Basis { counts, failed, stale }) = match recipe {
                    Some(recipe) => (Some(recipe.name.clone()), recipe.plan(groups, &view)),
                    None => (builtin::name(id).map(str::to_owned), builtin::plan(id, groups, context)),
                };
                placement.strategy = Some(StrategyUse { directive: view.id(node), id, name, counts, failed, stale });
            }
            Directive::Strategy { .. } => {
                placement.ignored.push(Ignored { directive: view.id(node), because_of: view.id(below) });
            }
        }
        below = node;
    }
    placement.fences = fence::link(&view, &mut linker, &fences);
    placement.reversed = plan.settle_direction(request.entry, site, store);
    let (mut lines, watch) = plan.finish();
    placement.stop = solver::solve(&view, linker.reach(), &mut lines, watch, request.solver);
    placement.pipelines = link::link(&view, &mut linker, &lines, placement.stop);
    linker.finish().add_to(dag);
    Some(placement)
}
