//! The DAG mutation: from a region's directives to edges.

use super::builder::PipelineBuilder;
use super::builtin::{self, StrategyBasis, StrategyContext};
use super::edges::EdgeCollector;
use super::mask::SchedGroupMask;
use super::options::{SchedulingPhase, Solver};
use super::record::{IglpRecord, Ignored, StrategyUse};
use super::region::IglpRegion;
use super::strategy::Strategy;
use super::{link, sched_barrier, solver};
use crate::dag::{Dag, NodeId};
use crate::profile::IglpStrategy;
use crate::program::{Directive, Function};
use crate::reuse::{Site, Store};
use crate::target::Target;

/// Models `IGroupLPDAGMutation` (AMDGPUIGroupLP.cpp).
#[derive(Clone, Copy, Debug)]
pub struct IGroupLpMutation<'a> {
    pub target: &'a Target,
    pub phase: SchedulingPhase,
    pub solver: Solver,
    /// The strategy that was installed in the function, if any.
    pub strategy: Option<&'a Strategy>,
    /// Two groups that need more edges than this meet in a junction of the DAG instead, which changes no order.
    pub junction_threshold: usize,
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
    /// Far above what real pipelines need, so that their graphs show every edge.
    pub const JUNCTION_THRESHOLD: usize = 10_000;

    /// Adds the edges that the region's directives ask for. Gives nothing where it has no directive.
    pub fn apply(&self, dag: &mut Dag, function: &Function, site: Site<'_>, store: &mut Store) -> Option<IglpRecord> {
        // LLVM scans from the bottom, which decides the order of the groups and which `iglp_opt` counts.
        let directives: Vec<(NodeId, Directive)> =
            dag.instructions().rev().filter_map(|(node, id)| Some((node, function[id].directive()?))).collect();
        if directives.is_empty() {
            return None;
        }
        let region = IglpRegion::new(dag, function, self.target);
        let mut edges = EdgeCollector::new(&region, self.junction_threshold);
        let mut builder = PipelineBuilder::new(&region);
        let mut record = IglpRecord::default();
        let mut barriers = Vec::new();
        let mut below = None;
        for (node, directive) in directives {
            match (directive, below) {
                (Directive::Barrier { mask }, _) => barriers.push((node, SchedGroupMask::from_bits_retain(mask))),
                (Directive::Group { mask, size, sync }, _) => {
                    builder.add_written(node, SchedGroupMask::from_bits_retain(mask), size, sync);
                }
                (Directive::Strategy { id }, None) => {
                    let context =
                        StrategyContext { region: &region, reach: edges.reach(), phase: self.phase, site, store };
                    record.strategy = Some(self.apply_strategy(node, id, &mut builder, context));
                }
                (Directive::Strategy { .. }, Some(below)) => {
                    record.ignored.push(Ignored { directive: region.id(node), because_of: region.id(below) });
                }
            }
            below = Some(node);
        }
        record.fences = sched_barrier::link(&region, &mut edges, &barriers);
        record.reversed = builder.settle_direction(self.phase, site, store);
        let (mut pipelines, watched) = builder.finish();
        record.stop = solver::solve(&region, edges.reach(), &mut pipelines, watched.as_ref(), self.solver);
        record.pipelines = link::link(&region, &mut edges, &pipelines, record.stop);
        record.has_too_many_edges = edges.is_full();
        if !record.has_too_many_edges {
            edges.finish().add_to(dag);
        }
        Some(record)
    }

    /// Models `IGroupLPDAGMutation::initIGLPOpt` (AMDGPUIGroupLP.cpp).
    fn apply_strategy(
        &self,
        directive: NodeId,
        id: i64,
        builder: &mut PipelineBuilder<'_>,
        context: StrategyContext<'_>,
    ) -> StrategyUse {
        let region = context.region;
        let groups = &mut builder.for_strategy(directive);
        let (name, basis) = if let Some(template) = self.strategy.and_then(|strategy| strategy.template(id)) {
            (Some(template.name.clone()), template.add_groups(groups, region))
        } else if let Some(strategy) = region.profile.strategy(id) {
            (Some(strategy.name().to_owned()), builtin::add_groups(strategy, groups, context))
        } else {
            (None, StrategyBasis::default())
        };
        let StrategyBasis { counts, failed, stale } = basis;
        StrategyUse { directive: region.id(directive), id, name, counts, failed, stale }
    }
}
