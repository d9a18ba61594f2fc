//! What is tried: a pipeline for each slot.

use crate::iglp::PipelineSpec;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TuneCandidate {
    /// Which of the function's [`SlottedFunction`](super::slots::SlottedFunction)s it fills.
    pub layout: usize,
    /// By slot. Slots past the end stay empty.
    pub pipelines: Vec<PipelineSpec>,
}

impl TuneCandidate {
    /// The lines that it takes in source, with repeats rolled into loops.
    pub fn lines(&self) -> usize {
        let loops = self.pipelines.iter().flat_map(PipelineSpec::rolled);
        loops.map(|(times, body)| body.len() + usize::from(times > 1)).sum()
    }

    /// The pairs of group members that the compiler will link. Its time grows with them.
    pub fn pairs(&self) -> u64 {
        let members =
            |pipeline: &PipelineSpec| pipeline.groups().iter().map(|group| u64::from(group.size)).sum::<u64>();
        self.pipelines.iter().map(|pipeline| members(pipeline).pow(2) / 2).sum()
    }
}
