//! IGLP: the order that `sched_barrier`, `sched_group_barrier` and `iglp_opt` ask for.

mod builtin;
mod fence;
mod link;
mod linker;
mod mask;
mod options;
mod pipeline;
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

pub use self::mask::SchedGroupMask;
pub use self::options::{SchedulingPhase, Solver};
pub use self::pipeline::{GroupSpec, PipelineSpec};
pub use self::placement::*;
pub use self::strategy::Strategy;
pub use crate::profile::IglpStrategy;

use self::builtin::{Basis, Context};
use self::linker::Linker;
use self::plan::Plan;
use self::view::View;
use crate::dag::Dag;
use crate::profile::Profile;
use crate::program::{Directive, Function};
use crate::reuse::{Site, Store};

pub type Mask = SchedGroupMask; // ALIAS
pub type Entry = SchedulingPhase; // ALIAS
pub type Placement = IglpRecord; // ALIAS
pub type Pipeline = FilledPipeline; // ALIAS
pub type Group = FilledGroup; // ALIAS
pub type Member = GroupMember; // ALIAS
pub type Fence = SchedBarrier; // ALIAS
pub type Stop = SolverStop; // ALIAS

// ALIAS: `IGroupLpMutation`
pub struct Request<'a> {
    pub entry: SchedulingPhase,
    pub solver: Solver,
    pub strategy: Option<&'a Strategy>,
}

// ALIAS: `IGroupLpMutation::apply`
pub fn apply(
    dag: &mut Dag,
    function: &Function,
    request: &Request<'_>,
    site: Site<'_>,
    store: &mut Store,
) -> Option<IglpRecord> {
    let Request { entry, solver, strategy } = *request;
    IGroupLpMutation { profile: Profile::usual(), phase: entry, solver, strategy }.apply(dag, function, site, store)
}

// ALIAS: `profile.iglp.strategy(id)`
pub fn strategy_name(id: i64) -> Option<&'static str> {
    IglpStrategy::from_id(id).map(IglpStrategy::name)
}

/// Models `IGroupLPDAGMutation` (AMDGPUIGroupLP.cpp).
#[derive(Clone, Copy, Debug)]
pub struct IGroupLpMutation<'a> {
    pub profile: &'a Profile,
    pub phase: SchedulingPhase,
    pub solver: Solver,
    /// The strategy that was installed in the function, if any.
    pub strategy: Option<&'a Strategy>,
}

/// Whether the function has a strategy whose counts LLVM keeps in statics.
pub fn carries_state(function: &Function) -> bool {
    let mut code = function.blocks.keys().flat_map(|block| function.code(block));
    code.any(|(_, instruction)| match instruction.directive() {
        Some(Directive::Strategy { id }) => IglpStrategy::from_id(id).is_some_and(IglpStrategy::has_static_counts),
        _ => false,
    })
}

impl IGroupLpMutation<'_> {
    /// Adds the edges that the region's directives ask for. Gives nothing where it has no directive.
    pub fn apply(&self, dag: &mut Dag, function: &Function, site: Site<'_>, store: &mut Store) -> Option<IglpRecord> {
        let directives = dag.instructions().rev().filter_map(|(node, id)| Some((node, function[id].directive()?)));
        let directives: Vec<_> = directives.collect();
        let &(lowest, _) = directives.first()?;
        let view = View::new(dag, function);
        let mut linker = Linker::new(&view);
        let mut placement = IglpRecord::default();
        let mut plan = Plan::new(&view);
        let mut fences = Vec::new();
        let mut below = lowest;
        for (node, directive) in directives {
            match directive {
                Directive::Barrier { mask } => fences.push((node, SchedGroupMask::from_bits_retain(mask))),
                Directive::Group { mask, size, sync } => {
                    plan.add_written(node, SchedGroupMask::from_bits_retain(mask), size, sync)
                }
                Directive::Strategy { id } if node == lowest => {
                    let groups = &mut plan.builder(node);
                    let recipe = self.strategy.and_then(Strategy::recipe).filter(|_| id == strategy::RECIPE_ID);
                    let context = Context { view: &view, reach: linker.reach(), entry: self.phase, site, store };
                    let (name, Basis { counts, failed, stale }) = match recipe {
                        Some(recipe) => (Some(recipe.name.clone()), recipe.plan(groups, &view)),
                        None => match self.profile.iglp.strategy(id) {
                            Some(strategy) => {
                                (Some(strategy.name().to_owned()), builtin::plan(strategy, groups, context))
                            }
                            None => (None, Basis::default()),
                        },
                    };
                    placement.strategy =
                        Some(StrategyUse { directive: view.id(node), id, name, counts, failed, stale });
                }
                Directive::Strategy { .. } => {
                    placement.ignored.push(Ignored { directive: view.id(node), because_of: view.id(below) });
                }
            }
            below = node;
        }
        placement.fences = fence::link(&view, &mut linker, &fences);
        placement.reversed = plan.settle_direction(self.phase, site, store);
        let (mut lines, watch) = plan.finish();
        placement.stop = solver::solve(&view, linker.reach(), &mut lines, watch, self.solver);
        placement.pipelines = link::link(&view, &mut linker, &lines, placement.stop);
        linker.finish().add_to(dag);
        Some(placement)
    }
}
