//! How a long experiment says how far it is.

pub trait Progress: Sync {
    /// Starts over, with so many steps to go.
    fn begin(&self, _steps: u64) {}

    fn advance(&self, _steps: u64) {}
}

/// Nobody is watching.
impl Progress for () {}
