//! Takes out of a pipeline the places that neither scheduler fills.
//!
//! They cost no cycles, so the search drifts into them. But a reader counts them, and so does `explain`, which then
//! looks for instructions that have gone missing.

use rustc_hash::FxHashMap;

use crate::compile::Compiled;
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::lab::tune::slots::{PipelinePlace, SlottedFunction};

/// `compiled` is a prediction of `layout` with these pipelines. The greedy solver fills the result in the same way.
///
/// A group for any of the `kept` classes stays as it is.
pub fn without_spare_places(
    layout: &SlottedFunction,
    pipelines: &[PipelineSpec],
    compiled: &Compiled,
    kept: SchedGroupMask,
) -> Vec<PipelineSpec> {
    let places: FxHashMap<_, _> = layout.filled_directives(pipelines).collect();
    let mut most_members = FxHashMap::<PipelinePlace, u32>::default();
    let records = compiled.attempts.iter().filter_map(|attempt| attempt.placement.as_ref());
    for group in records.flat_map(|record| &record.pipelines).flat_map(|pipeline| &pipeline.groups) {
        if let Some(&place) = places.get(&group.directive) {
            let most = most_members.entry(place).or_default();
            *most = (group.members.len() as u32).max(*most);
        }
    }

    let mut trimmed = pipelines.to_vec();
    for (slot, pipeline) in trimmed.iter_mut().enumerate() {
        let PipelineSpec::Groups(groups) = pipeline else { continue };
        for position in 0..groups.len() {
            // The compiler's allocation may leave strays where ours has none.
            if !groups[position].mask.intersects(kept)
                && !is_for_strays(groups, position)
                && let Some(&members) = most_members.get(&PipelinePlace { slot, position })
            {
                groups[position].size = members;
            }
        }
        // The neighbours of an empty group stay apart, since their members are ordered.
        groups.retain(|group| group.size > 0);
    }
    trimmed
}

/// Whether a group is the last of its sync id, and takes several classes that have narrower groups above.
fn is_for_strays(groups: &[GroupSpec], position: usize) -> bool {
    let GroupSpec { mask, sync, .. } = groups[position];
    let is_last = groups[position + 1..].iter().all(|later| later.sync != sync);
    let is_covered = |above: &&GroupSpec| above.sync == sync && mask.contains(above.mask);
    let mut covered = groups[..position].iter().filter(is_covered).peekable();
    is_last && covered.peek().is_some() && covered.all(|above| above.mask != mask)
}
