//! The scheduler before register allocation: every region once, then the stages that take some again.

mod def_use;
mod occupancy;
mod region_state;
mod remat;
mod revert;
mod scheduler;
mod stages;

pub use scheduler::{PreRaScheduler, obtain_liveness};
