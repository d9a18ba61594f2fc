//! Groups that have more slots than there are instructions for them.

use indexmap::IndexMap;

use super::advice::{Advice, Change};
use super::candidates::{self, IndexedGroup, slots};
use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::pipeline_request::PipelineRequest;
use super::wording::counted;
use super::{code_motion, front_end_motion};
use crate::compile::{GroupRequest, PipelineOutcome};
use crate::iglp::{FilledGroup, SchedGroupMask};
use crate::lab::Severity;
use crate::program::InstId;
use crate::target::Role;

/// The most sizes that a piece of advice lists.
const SIZES_SHOWN: usize = 12;
const FILLED_LATER: &str = "the groups that go short are full after allocation";

/// Groups that have more slots between them than there are candidates for any of them.
pub struct Shortage<'a> {
    /// From the top down; never empty.
    pub groups: Vec<IndexedGroup<'a>>,
    candidates: Vec<InstId>,
}

impl<'a> Shortage<'a> {
    /// Tries the narrowest mask first, together with each mask whose matches are all among its own.
    pub fn find(context: &RegionContext<'_>, request: &PipelineRequest<'a>) -> Option<Self> {
        let mut matches: IndexMap<SchedGroupMask, Vec<InstId>> = IndexMap::new();
        for (_, group) in request.unexplained() {
            matches.entry(group.mask).or_insert_with(|| context.matching(group.mask).collect());
        }
        matches.sort_by(|_, one, _, other| one.len().cmp(&other.len()));
        for (&mask, own_matches) in &matches {
            let is_covered = |ids: &[InstId]| ids.iter().all(|&id| context.parent.matches(mask, id));
            let covered: Vec<_> = matches.iter().filter(|(_, ids)| is_covered(ids)).map(|(&mask, _)| mask).collect();
            let mut groups: Vec<_> = request.unexplained().filter(|(_, group)| covered.contains(&group.mask)).collect();
            groups.sort_by_key(|(_, group)| context.written[&group.directive]);
            // The lowest group reaches all that the others do, so its candidates must serve them all.
            let mut demand = slots(&groups);
            while let Some(&(_, lowest)) = groups.last() {
                let in_reach =
                    own_matches.partition_point(|id| context.written[id] < context.written[&lowest.directive]);
                if demand > in_reach {
                    return Some(Self { groups, candidates: own_matches[..in_reach].to_vec() });
                }
                demand -= GroupRequest::size_of(lowest);
                groups.pop();
            }
        }
        None
    }

    /// How many slots no candidate is left for.
    pub fn missing(&self) -> usize {
        slots(&self.groups) - self.candidates.len()
    }

    /// Whether a group that is larger than all the candidates may take those of a later, smaller one.
    pub fn may_starve(&self) -> bool {
        let sizes = self.groups.iter().map(|(_, group)| GroupRequest::size_of(group));
        let mut largest = 0;
        for size in sizes {
            if largest > self.candidates.len() && size < largest {
                return true;
            }
            largest = largest.max(size);
        }
        false
    }

    /// Whether the missing slots all fit in a last group for several of the others' classes. Such a group is there for
    /// strays, and counts on no instruction.
    fn is_of_catch_all(&self) -> bool {
        let ((_, last), others) = self.groups.split_last().expect("a shortage has groups");
        let is_wider = others.iter().all(|(_, other)| last.mask.contains(other.mask) && last.mask != other.mask);
        !others.is_empty() && is_wider && self.missing() <= GroupRequest::size_of(last)
    }

    /// Whether each group that goes short is full after allocation. Its slots are then for the moves that copies
    /// become, or for instructions that reach the post-RA scheduler in another order.
    fn is_filled_after_allocation(&self, context: &RegionContext<'_>, sync: i32) -> bool {
        let later = context.post_ra.and_then(|attempt| attempt.placement.as_ref());
        let Some(later) = later.and_then(|record| record.pipelines.iter().find(|found| found.sync == sync)) else {
            return false;
        };
        let is_full = |group: &FilledGroup| group.members.len() >= GroupRequest::size_of(group);
        let is_full_later = |position: usize, group: &FilledGroup| {
            let directive = context.parent.across_allocation.later(group.directive);
            later.groups.get(position).is_some_and(|same| Some(same.directive) == directive && is_full(same))
        };
        self.groups.iter().all(|&(position, group)| is_full(group) || is_full_later(position, group))
    }

    /// A note where the sizes are only rounded up, whatever else is in the pipeline's way.
    pub fn finding(&self, context: &RegionContext<'_>, outcome: &PipelineOutcome) -> Option<DirectiveFinding> {
        let &(_, lowest) = self.groups.last().expect("a shortage has groups");
        let slots = slots(&self.groups);
        let missing = self.missing();
        let is_for_strays = outcome.has_spare_slots && self.is_of_catch_all();
        let is_filled_later = outcome.has_spare_slots && self.is_filled_after_allocation(context, outcome.sync);
        let moved = code_motion::out_of_region(context, lowest, missing, outcome.has_spare_slots);
        if let Some(mut finding) = moved.or_else(|| front_end_motion::below_groups(context, lowest, outcome))
            && !is_for_strays
        {
            if is_filled_later {
                finding.severity = Severity::Note;
                finding.notes.push(FILLED_LATER.to_owned());
            }
            return Some(finding);
        }
        let misses_nothing = is_for_strays || is_filled_later;
        let mask: SchedGroupMask = self.groups.iter().map(|(_, group)| context.parent.known_bits(group.mask)).collect();
        let available = counted(self.candidates.len(), "instruction");
        let (_, short) = self.groups.iter().find(|(_, group)| group.members.len() < GroupRequest::size_of(group))?;
        let role = format!("is the first to go short: it got {} of {}", short.members.len(), short.size);
        let title = format!("{} for {mask}, but only {available}", counted(slots, "slot"));
        let mut finding =
            context.finding(Cause::TooFewInstructions, missing, title).cite([context.cite(short.directive, role)]);

        // `ds_read2` and `ds_write2` show a merge by their second offset; a wider access shows it only in the IR.
        let is_pair = |id: &InstId| context.function[*id].operand(Role::Offset1).is_some();
        let pairs: Vec<InstId> = self.candidates.iter().copied().filter(is_pair).collect();
        let in_ir = context.parent.ir_map.map_or(0, |map| map.accesses_above(lowest.directive, mask));
        let accesses = in_ir.max(self.candidates.len() + pairs.len());
        if accesses > self.candidates.len() {
            finding = finding.cite(pairs.first().map(|&id| context.cite(id, "is two accesses in one")));
            finding.notes.push(format!("{accesses} accesses were merged into {available}"));
        }
        let below =
            context.matching(mask).filter(|id| context.written[id] > context.written[&lowest.directive]).count();
        if below > 0 {
            finding.notes.push(format!("{below} more lie below the groups, out of their reach"));
        }
        // Where the source has an access for every slot, nothing was rounded up: a merge took a group's turn away.
        let is_emptied_by_merge = accesses >= slots && self.groups.iter().any(|(_, group)| group.members.is_empty());
        let stranded = outcome.stranded.iter().copied().find(|&id| context.parent.matches(mask, id));
        if let Some(id) = stranded {
            finding = candidates::with_match_below(context, finding, lowest, id);
        } else if misses_nothing || (!is_emptied_by_merge && (outcome.has_spare_slots || !self.may_starve())) {
            finding.severity = Severity::Note;
            finding.notes.extend(is_filled_later.then(|| FILLED_LATER.to_owned()));
            let met = if outcome.has_spare_slots { "the order is otherwise as asked, and " } else { "" };
            finding.notes.push(format!("{met}spare slots do no harm"));
            return Some(finding);
        }
        Some(finding.advise([self.resizing(context, format!("size the {mask} groups for {available} in all"))]))
    }

    /// A group that is larger than all the candidates shrinks first, and then the groups from the last one up.
    fn resizing(&self, context: &RegionContext<'_>, mut text: String) -> Advice {
        let mut sizes: Vec<usize> = self.groups.iter().map(|(_, group)| GroupRequest::size_of(group)).collect();
        let mut excess = self.missing();
        let mut shrink = |size: &mut usize, least: usize| {
            let cut = excess.min(*size - least);
            *size -= cut;
            excess -= cut;
        };
        sizes.iter_mut().rev().filter(|size| **size > self.candidates.len()).for_each(|size| shrink(size, 1));
        sizes.iter_mut().rev().for_each(|size| shrink(size, 0));
        if (2..=SIZES_SHOWN).contains(&sizes.len()) {
            text += &format!(": {}", sizes.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
        }
        let size = |size: usize| i32::try_from(size).expect("a size only shrinks");
        let groups = self.groups.iter().zip(sizes).map(|(&(_, group), new)| (group, group.mask, size(new)));
        Advice::new(text, "those sizes", Change::of_groups(context, groups))
    }
}
