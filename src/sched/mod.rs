//! List scheduling, before register allocation and after.

mod area;
mod attempt;
mod census;
mod clock;
mod costs;
mod frontier;
mod grouping;
mod list;
mod occupancy;
mod post_ra;
mod pre_ra;
mod region;
mod rules;
mod sinking;
mod strain;
mod tracker;
mod weights;

pub use attempt::*;
pub use post_ra::post_ra;
pub use pre_ra::{PreRa, Stages, obtain_liveness};
pub use region::phase_of;
