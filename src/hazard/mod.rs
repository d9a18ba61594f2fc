//! What the hardware does not interlock: wait states between instructions, and wait counters.

mod clause;
mod counters;
mod decoder;
mod distances;
mod history;
mod kinds;
mod operands;
mod padding;
mod recognizer;
mod rules;
mod table;
#[cfg(test)]
mod tests;

pub use counters::{Counters, Event, Limits};
pub use decoder::{Decoder, Decoding};
pub use distances::Distances;
pub use kinds::{Classifier, Kinds};
pub use operands::Selector;
pub use padding::{missing_states, predecessors};
pub use recognizer::Recognizer;
