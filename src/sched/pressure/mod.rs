//! Register pressure as the list scheduler sees it: by pressure set, at the edge of each zone.

mod delta;
mod gcn_trackers;
mod sets;
#[cfg(test)]
mod tests;
mod tracker;
mod unscheduled;

pub use delta::{PressureChange, PressureHeuristic, PressureLimits, RegPressureDelta, SetLimits};
pub use gcn_trackers::GcnTrackers;
pub use sets::PressureSets;
pub use tracker::RegPressureTracker;
