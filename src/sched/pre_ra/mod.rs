//! The scheduler before register allocation: every region once, then the stages that take some again.

mod constant_remat;
mod def_use;
mod iterative;
mod occupancy;
mod region_state;
mod remat;
mod remat_score;
mod revert;
mod scheduler;
mod scored_remat;
mod sinking;
mod slot_gaps;
mod stages;

pub use scheduler::{PreRaScheduler, obtain_liveness};
