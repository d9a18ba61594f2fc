//! The `reentry` experiment: where IGLP's carried state changes code, who wrote it, and the least input that shows it.
//!
//! *Carried state* is the counts that `iglp_opt(1)` and `iglp_opt(2)` keep in statics, which pass from one region or
//! function to the next. *Re-entry*, the pre-RA scheduler's later visit to a region, is only one occasion to read them.

mod blame;
mod confirm;
mod experiment;
mod options;
mod orders;
mod releases;
mod result;
mod run_lines;
mod search;
mod sequence;
mod shrink;
mod test_case;
#[cfg(test)]
mod tests;
mod workload_text;

pub use self::experiment::{MAX_ORDERS, reentry, search};
pub use self::options::{ReentryOptions, ReproducerFormat};
pub use self::releases::ReleaseVerdict;
pub use self::result::{
    CarriedStateReport, CompilerConfirmation, CompilerVerdict, CountsWriter, FirstMoved, FunctionEffect, FunctionOrder,
    FunctionOrders, NamedRegion, Reproducer, ReproducerSize, SeedSearch, StaleRead, StaleReadKind,
};
pub use crate::lab::reduce::ShrinkStop;
