//! What the search tries: a pipeline for each slot.

use crate::iglp::PipelineSpec;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TuneCandidate {
    /// Which of the function's [`SlottedFunction`](crate::lab::tune::slots::SlottedFunction)s it fills.
    pub layout: usize,
    /// By slot.
    pub pipelines: Vec<PipelineSpec>,
}

impl TuneCandidate {
    /// In source.
    pub fn lines(&self) -> usize {
        self.pipelines.iter().map(PipelineSpec::lines).sum()
    }

    /// The pairs of group members that the compiler will link. Its time grows with them.
    pub fn pairs(&self) -> u64 {
        let members =
            |pipeline: &PipelineSpec| pipeline.groups().iter().map(|group| u64::from(group.size)).sum::<u64>();
        self.pipelines.iter().map(|pipeline| members(pipeline).pow(2) / 2).sum()
    }
}
