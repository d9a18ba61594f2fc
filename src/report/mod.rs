//! Views of an outcome.

mod agreement;
mod analyses;
mod bench;
mod compare;
mod explain;
mod explain_text;
mod graph;
pub mod html;
mod letters;
mod reentry;
mod run;
mod run_text;
mod table;
mod timeline;
mod trace;
mod tune;
pub mod tuned_source;

use serde::Serialize;

pub use agreement::agreement;
pub use analyses::AnalysisReport;
pub use explain::ExplainReport;
pub use graph::DependenceGraphs;
pub use run::{FunctionReport, PhaseReport, Report};
pub use timeline::perfetto;
pub use trace::trace;
pub use tune::TuneReport;

/// A plain enum's name as JSON spells it.
pub fn word(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}
