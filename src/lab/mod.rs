//! Experiments, each of which runs the phases several times.

mod agreement;
mod allocation;
mod apply;
mod bench;
pub mod carried_state;
mod compare;
pub mod diagnose;
pub mod differential;
mod explain;
mod hand_written;
mod ir_map;
mod optimal;
mod policies;
mod reduce;
mod safety_record;
mod severity;
pub mod source_lines;
mod target_check;
pub mod tune;
mod what_if;

pub use agreement::{Agreement, BlockAgreement, OrderTrial, agreement};
pub use allocation::{AllocationAgreement, LoopAllocation};
pub use apply::{Application, apply, for_compiler};
pub use bench::{BenchCase, BenchContender, BenchSubject, Benchmark, PartTiming, SamplingMethod, bench, phase_timers};
pub use compare::{
    CompareOptions, Comparison, ComparisonRow, Contender, ContenderSummary, IterationWork, RankFlip, Ranking,
    RowFigures, SuiteCase, SuiteResults, SweepAxis, compare,
};
pub use explain::{
    Cause, CitedInstruction, DirectiveFinding, ExplainOptions, ExplainedRegion, Explanation, TriedAdvice, counted,
    explain, spell_directive,
};
pub use optimal::{LARGEST_SEARCHED, OptimalityGap, Optimum, SearchStop};
pub use policies::note_stale_analyses;
pub use reduce::ShrinkStop;
pub use severity::Severity;
pub use target_check::{OccupancyProbe, TargetCheck, check_target};
