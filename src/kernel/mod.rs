//! Target-independent kernels: operations, calls, loop nests and symbolic addresses.
//!
//! A value is a variable of one or more 32-bit words in each thread. It may be assigned many times,
//! and one that a loop reads before assigning is carried from the iteration before. There are no
//! branches, and a loop runs at least once, so an operation dominates all that is written below it.

mod expression;
mod function;
mod ids;
mod module;
mod operation;
mod space;
#[cfg(test)]
mod tests;

pub use expression::{Expression, Factors, parse_integer};
pub use function::{CarriedDependence, DependenceFacts, KernelFunction, Local, MAX_WORDS, Parameter, Type};
pub use ids::{FunctionId, GlobalId, KernelValueId, OperationId};
pub use module::{Global, KernelModule};
pub use operation::{
    Argument, CountedLoop, Element, KernelAccess, KernelOperator, OperationKind, PointerBase, WordRange, product_depth,
};
pub use space::Space;
