//! What one pipeline asks for, and whether an order gives it.

use super::scene::{Scene, positions};
use crate::iglp::{Group, Mask, Pipeline, Placement};
use crate::program::InstId;

/// For each group, the instructions that stand in its slots.
pub type Seats = Vec<Vec<InstId>>;

pub struct Request<'a> {
    /// As the first attempt filled it.
    pub pipeline: &'a Pipeline,
    /// For each group, whether a finding accounts for it already.
    pub settled: Vec<bool>,
    /// Whether its region has other pipelines.
    has_rivals: bool,
}

impl<'a> Request<'a> {
    pub fn new(pipeline: &'a Pipeline, has_rivals: bool) -> Self {
        Self { pipeline, settled: vec![false; pipeline.groups.len()], has_rivals }
    }

    pub fn is_from_strategy(&self) -> bool {
        self.pipeline.groups.iter().any(|group| group.from_strategy)
    }

    /// The written groups that ask for something and have no finding yet.
    pub fn open(&self) -> impl Iterator<Item = (usize, &'a Group)> + '_ {
        let groups = self.pipeline.groups.iter().enumerate();
        groups.filter(|&(at, group)| !self.settled[at] && !group.from_strategy && group.size != 0)
    }

    pub fn has_finding(&self) -> bool {
        self.settled.contains(&true)
    }

    /// Another attempt may make more groups than the first did.
    pub fn is_settled(&self, group: usize) -> bool {
        self.settled.get(group) == Some(&true)
    }

    /// The same pipeline, as another attempt filled it.
    pub fn within<'p>(&self, placement: Option<&'p Placement>) -> Option<&'p Pipeline> {
        placement?.pipelines.iter().find(|pipeline| pipeline.sync == self.pipeline.sync)
    }

    /// The slots of a group that still count. A strategy's spare ones never do.
    pub fn wanted(&self, at: usize, group: &Group) -> usize {
        match group.from_strategy {
            _ if self.is_settled(at) => 0,
            true => group.members.len(),
            false => usize::try_from(group.size).unwrap_or(0),
        }
    }

    pub fn slots(&self) -> usize {
        self.pipeline.groups.iter().enumerate().map(|(at, group)| self.wanted(at, group)).sum()
    }

    /// How the groups are filled in an order that meets the request: by the solver's own members if
    /// possible, else by any that stand right, since the author asked for classes alone.
    pub fn met_by(&self, scene: &Scene<'_>, order: &[InstId]) -> Option<Seats> {
        let decided = scene.decisive().and_then(|attempt| self.within(attempt.placement.as_ref()));
        let groups = &decided.unwrap_or(self.pipeline).groups;
        let sizes: Vec<usize> = groups.iter().enumerate().map(|(at, group)| self.wanted(at, group)).collect();
        let members: Vec<InstId> = groups.iter().flat_map(|group| group.members.iter().copied()).collect();
        let members = positions(&members);
        let is_candidate = |at: usize, id: InstId| match groups[at].from_strategy {
            true => members.contains_key(&id) && groups[at].mask.matches(scene.function, id),
            false => can_take(scene, &groups[at], id),
        };
        fit(&sizes, order, |at, id| groups[at].members.contains(&id)).or_else(|| fit(&sizes, order, is_candidate))
    }

    /// `group 3 (mfma)`, counted from 1 in the order in which they are to run.
    pub fn name(&self, at: usize, mask: Mask) -> String {
        let sync = if self.has_rivals { format!(" of sync id {}", self.pipeline.sync) } else { String::new() };
        format!("group {} ({mask}){sync}", at + 1)
    }
}

/// Whether an instruction matches a written group and lies above it.
pub fn can_take(scene: &Scene<'_>, group: &Group, id: InstId) -> bool {
    scene.written.get(&id) < scene.written.get(&group.directive) && group.mask.matches(scene.function, id)
}

/// Fills the groups from an order, from the top. Taking the earliest that fits never rules out a fit.
pub fn fit(sizes: &[usize], order: &[InstId], takes: impl Fn(usize, InstId) -> bool) -> Option<Seats> {
    let mut rest = order.iter().copied();
    let fill = |(at, &size): (usize, &usize)| {
        let taken: Vec<InstId> = rest.by_ref().filter(|&id| takes(at, id)).take(size).collect();
        (taken.len() == size).then_some(taken)
    };
    sizes.iter().enumerate().map(fill).collect()
}
