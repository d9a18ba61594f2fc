//! Views of an outcome.

mod agreement;
mod analyses;
mod applied;
mod bench;
mod compare;
mod diagnose;
pub mod diff;
mod differential;
mod explain;
mod explain_text;
mod graph;
pub mod html;
mod letters;
mod listing;
mod loops;
mod measured;
mod reentry;
mod reuse;
mod run;
mod run_text;
mod suite;
mod table;
mod target_check;
mod timeline;
mod trace;
mod tune;
mod tune_text;
mod tuned_source;
mod words;

pub use agreement::{agreement, allocation};
pub use analyses::AnalysisReport;
pub use applied::AppliedStrategy;
pub use differential::differential;
pub use explain::{ExplainReport, PhaseOrder, PipelineOrders, RegionExplanation};
pub use graph::{DependenceGraph, DependenceGraphs, GraphEdge, GraphNode, dependence_graphs};
pub use listing::ListingEntry;
pub use loops::LoopReport;
pub use measured::{ComparedInstruction, TraceComparison};
pub use run::{FunctionReport, PhaseReport, Report, Throughput};
pub use target_check::target_check;
pub use timeline::perfetto;
pub use trace::trace;
pub use tune::{
    LatencyCheck, PlacedDirectives, StockChoice, TuneFigures, TuneOutput, TuneReport, TuneWinner, TunedAttribute,
    TunedFunction,
};
pub use words::word;
