//! Takes out of a pipeline the places that neither scheduler fills.
//!
//! They cost no cycles, so the search drifts into them. But a reader counts them, and so does `explain`, which then
//! looks for instructions that have gone missing.

use rustc_hash::FxHashMap;

use crate::compile::Compiled;
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::lab::tune::slots::SlottedFunction;

/// `compiled` is a prediction of `layout` with these pipelines. The greedy solver fills the result in the same way.
///
/// A group for any of the `kept` classes stays as it is.
pub fn without_spare_places(
    layout: &SlottedFunction,
    pipelines: &[PipelineSpec],
    compiled: &Compiled,
    kept: SchedGroupMask,
) -> Vec<PipelineSpec> {
    let origins: FxHashMap<_, _> = layout.filled_directives(pipelines).collect();
    let mut most_members = FxHashMap::<(usize, usize), u32>::default();
    let records = compiled.attempts.iter().filter_map(|attempt| attempt.placement.as_ref());
    for group in records.flat_map(|record| &record.pipelines).flat_map(|pipeline| &pipeline.groups) {
        if let Some(&origin) = origins.get(&group.directive) {
            let most = most_members.entry(origin).or_default();
            *most = (group.members.len() as u32).max(*most);
        }
    }
    let trim = |(slot, pipeline): (usize, &PipelineSpec)| {
        let groups = pipeline.groups();
        if groups.is_empty() {
            return pipeline.clone();
        }
        PipelineSpec::of(groups.iter().enumerate().map(|(position, &group)| {
            // The compiler's allocation may leave strays where ours has none.
            let is_for_strays = position + 1 == groups.len() && is_wider_than_the_rest(groups);
            let members =
                most_members.get(&(slot, position)).filter(|_| !is_for_strays && !group.mask.intersects(kept));
            GroupSpec { size: members.copied().unwrap_or(group.size), ..group }
        }))
    };
    pipelines.iter().enumerate().map(trim).collect()
}

/// Whether the last group takes all that the others of its classes do, and more.
fn is_wider_than_the_rest(groups: &[GroupSpec]) -> bool {
    let (last, others) = groups.split_last().expect("the pipeline has groups");
    let mut alike = others.iter().filter(|other| last.mask.contains(other.mask)).peekable();
    alike.peek().is_some() && alike.all(|other| other.mask != last.mask)
}
