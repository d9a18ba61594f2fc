//! What the search tries: a pipeline for each slot.

use crate::iglp::{PipelineSpec, SchedGroupMask};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TuneCandidate {
    /// Which of the search's [`PlannedLayout`](super::input::PlannedLayout)s it fills.
    pub layout: usize,
    /// By slot.
    pub pipelines: Vec<PipelineSpec>,
}

impl TuneCandidate {
    /// In source.
    pub fn lines(&self) -> usize {
        self.pipelines.iter().map(PipelineSpec::lines).sum()
    }

    /// Those that its groups name.
    pub fn classes(&self) -> SchedGroupMask {
        self.pipelines.iter().flat_map(PipelineSpec::groups).map(|group| group.mask).collect()
    }

    pub fn pairs(&self) -> u64 {
        pairs(&self.pipelines)
    }
}

/// The pairs of group members that the compiler will link. Its time grows with them.
pub fn pairs(pipelines: &[PipelineSpec]) -> u64 {
    let members = |pipeline: &PipelineSpec| pipeline.groups().iter().map(|group| u64::from(group.size)).sum::<u64>();
    pipelines.iter().map(|pipeline| members(pipeline).pow(2) / 2).sum()
}
