//! Experiments, each of which runs the phases several times.

mod agreement;
mod bench;
pub mod carried_state;
mod compare;
mod explain;
mod optimal;
mod policies;
mod progress;
pub mod tune;

pub use agreement::{Agreement, BlockAgreement, agreement};
pub use bench::{BenchCase, BenchContender, BenchSubject, Benchmark, PartTiming, SamplingMethod, bench, phase_timers};
pub use compare::{Axis, Comparison, Contender, Contest, Figures, Ranking, Row, compare};
pub use explain::{Account, Cause, Explanation, Finding, count, explain, repeats, spell};
pub use optimal::{LARGEST_SEARCHED, OptimalityGap, Optimum, SearchStop};
pub use policies::note_stale_analyses;
pub use progress::Progress;
