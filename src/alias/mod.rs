//! Whether two accesses may overlap, as LLVM 22's machine scheduler sees it.
//!
//! The aim is LLVM's answer, not the best one: an edge too few spoils a prediction as surely as one too many.

mod accesses;
mod basic_aa;
mod decompose;
mod describe;
mod distance;
mod guarantees;
mod known_bits;
mod linear;
mod machine;
mod may_alias;
mod non_zero;
mod objects;
mod ranges;
#[cfg(test)]
mod tests;

pub use self::accesses::{is_invariant_load, is_ordered};
pub use self::describe::describe;
pub use self::machine::{MachineAccess, MachineAddress, address, share_base};
pub use self::may_alias::{accesses_may_alias, may_alias};
pub use self::objects::{UnderlyingObject, objects};
