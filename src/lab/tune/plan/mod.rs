//! Finds good orders under the `hardware` timing, among those that a pipeline can ask for.
//!
//! A [`PlanModel`] holds what is needed to cost any order of the hot path. The [`Planner`] starts from list
//! schedules and improves them by annealing. `groups` turns the resulting [`OrderPlan`] into pipelines.

mod class_scheduler;
mod clock;
mod groups;
mod model;
mod moves;
mod penalty;
mod planner;
mod pressure;
mod region;
mod surplus;
#[cfg(test)]
mod tests;
mod timing;

pub use self::groups::{Grouping, SurplusPlaces};
pub use self::model::{OrderPlan, PlanLimits, PlanModel, SlowMemory};
pub use self::moves::log_uniform;
pub use self::planner::Planner;
