//! The unknowns of the polynomials that describe a function's integers and pointers.

use cranelift_entity::PrimaryMap;

use crate::kernel::{Expression, KernelValueId, OperationId, PointerBase};

pub type SymbolId = KernelValueId;
pub type OpaqueSymbols = PrimaryMap<SymbolId, OpaqueSymbol>;

/// One opaque assignment. Models `SCEVUnknown` (ScalarEvolutionExpressions.h).
#[derive(Clone, Debug)]
pub struct OpaqueSymbol {
    /// The value that was assigned it, or the global whose address it is.
    pub origin: PointerBase,
    pub is_pointer: bool,
    /// The innermost loop with whose iterations it may change.
    pub varies_in: Option<OperationId>,
    pub is_counter: bool,
    /// Inclusive limits, over earlier symbols.
    pub low: Option<Expression>,
    pub high: Option<Expression>,
}

impl OpaqueSymbol {
    pub fn unbounded(origin: PointerBase, is_pointer: bool, varies_in: Option<OperationId>) -> Self {
        Self { origin, is_pointer, varies_in, is_counter: false, low: None, high: None }
    }
}
