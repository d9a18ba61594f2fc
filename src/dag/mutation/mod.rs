//! Changes to a finished DAG. Each file models one `ScheduleDAGMutation`; IGLP's is the module `iglp`.

mod barrier_latency;
mod copy_constrain;
mod load_overlap;
mod macro_fusion;
mod mem_op_cluster;
mod vopd_component;
mod vopd_pairing;

pub use barrier_latency::add_barrier_latency;
pub use copy_constrain::constrain_copies;
pub use macro_fusion::fuse_conditions;
pub use mem_op_cluster::cluster_mem_ops;
pub use vopd_pairing::pair_vopd;
