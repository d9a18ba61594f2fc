//! What the hardware does not interlock: wait states between instructions, and wait counters.

mod clause;
mod counters;
mod decoder;
mod distances;
mod facts;
mod history;
mod kinds;
mod operands;
mod padding;
mod recognizer;
mod repairs;
mod rules;
mod table;
#[cfg(test)]
mod tests;

pub use counters::{Counters, WaitEvent, Waitcnt};
pub use decoder::{Decoder, Decoding};
pub use distances::Distances;
pub use kinds::{Classifier, Kinds};
pub use operands::is_vector;
pub use padding::{missing_states, predecessors, shortfalls};
pub use recognizer::HazardRecognizer;
pub use repairs::RepairSearch;
