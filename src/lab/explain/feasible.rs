//! What the dependences allow, whichever way the groups are filled.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use indexmap::IndexMap;

use super::order::is_met;
use super::request::Request;
use super::scene::{Scene, positions, solve};
use super::words::repeats;
use crate::dag::{self, Dag, NodeId, Reachability};
use crate::iglp::{Mask, Pipeline, Solver, Strategy};
use crate::program::InstId;

/// The instructions of one mask, and how many slots it has: in all, and up to the present group.
struct Pool {
    nodes: FixedBitSet,
    slots: usize,
    so_far: usize,
}

/// A proof by counting, which may miss an impossible request but never condemns a possible one.
///
/// Where a mask has a slot for each of its instructions, all are seated. So an instruction can sit in
/// the first groups only if those have slots for all its ancestors of that mask.
pub fn is_impossible(scene: &Scene<'_>, request: &Request<'_>, graph: &Dag) -> bool {
    let reach = Reachability::new(graph);
    let mut pools: IndexMap<Mask, Pool> = IndexMap::new();
    for (at, group) in request.open() {
        let matching = graph.instructions().filter(|&(_, id)| group.mask.matches(scene.function, id));
        let new = || Pool { nodes: matching.map(|(node, _)| node.index()).collect(), slots: 0, so_far: 0 };
        pools.entry(group.mask).or_insert_with(new).slots += request.wanted(at, group);
    }
    request.open().any(|(at, group)| {
        pools[&group.mask].so_far += request.wanted(at, group);
        let full: Vec<&Pool> = pools.values().filter(|pool| pool.slots == pool.nodes.count_ones(..)).collect();
        let is_ready = |&node: &usize| {
            full.iter().all(|pool| reach.ancestors(NodeId::new(node)).intersection_count(&pool.nodes) <= pool.so_far)
        };
        let own = &pools[&group.mask];
        own.nodes.ones().filter(is_ready).take(own.so_far).count() < own.so_far
    })
}

/// A pipeline that the greedy solver meets, near the first of these assignments that has one.
pub fn suggestion(scene: &Scene<'_>, assignments: [&Pipeline; 2], graph: &Dag) -> Option<String> {
    assignments
        .into_iter()
        .map(|pipeline| nearest(pipeline, graph))
        .find(|line| is_met_greedily(scene, line) == Some(true))
}

fn is_met_greedily(scene: &Scene<'_>, line: &str) -> Option<bool> {
    let (target, mut function) = (&scene.subject.input.target, scene.function.clone());
    let code = scene.first.before.iter().copied().filter(|&id| function[id].directive().is_none());
    function.blocks[scene.region.block].order = code.collect();
    Strategy::parse_line(line).ok()?.install(&mut function, scene.region.block, target).ok()?;
    let region = dag::regions(target, &function, scene.region.block).pop()?;
    let placement = solve(scene.subject, &function, &mut dag::build(target, &function, &region), Solver::Greedy)?;
    Some(placement.pipelines.iter().all(|pipeline| is_met(&Request::new(pipeline, false), pipeline)))
}

/// The same groups in an order that the graph allows, as `--pipeline` reads it: each member that
/// must precede an earlier one is pulled up to just before it.
fn nearest(pipeline: &Pipeline, graph: &Dag) -> String {
    let reach = Reachability::new(graph);
    let nodes = positions(&graph.instructions().map(|(_, id)| id).collect::<Vec<InstId>>());
    let seats = pipeline.groups.iter().flat_map(|group| group.members.iter().map(|id| (nodes[id], group.mask)));
    let seats: Vec<(usize, Mask)> = seats.collect();
    let mut waiting: IndexMap<usize, Mask> = seats.iter().copied().collect();
    let mut order: Vec<Mask> = Vec::new();
    for &(node, _) in &seats {
        let ancestors = reach.ancestors(NodeId::new(node));
        order.extend(ancestors.ones().chain([node]).filter_map(|node| waiting.swap_remove(&node)));
    }
    let groups: Vec<String> = order.chunk_by(Mask::eq).map(|run| format!("{}:{}", run[0], run.len())).collect();
    let spell = |(stretch, times): (&[String], usize)| match times {
        1 => stretch.join(" "),
        _ => format!("{times}*({})", stretch.join(" ")),
    };
    repeats(&groups, 2).into_iter().map(spell).collect::<Vec<_>>().join(" ")
}
