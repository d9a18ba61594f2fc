//! The machine scheduler, before register allocation and after.
//!
//! `pre_ra` and `post_ra` walk a function's regions. For each, `region` builds and mutates the DAG, and `list` orders
//! it, steered before allocation by `pressure`. SystemZ has `decoder_groups` in the place of `list` after allocation,
//! and the strategy `iterative-ilp` has `ilp`.

mod attempt;
mod cyclic_path;
mod decoder_groups;
mod ilp;
mod list;
mod passes;
mod post_ra;
mod pre_ra;
mod pressure;
mod region;
mod zone;

pub use attempt::{Attempt, Pick, Revert, SchedOptions, phase_of};
pub use passes::{DIRECTIONS, STRATEGY_ATTRIBUTE, strategy_name};
pub use post_ra::post_ra;
pub use pre_ra::{PreRaScheduler, obtain_liveness};
