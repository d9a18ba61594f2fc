//! The parts of a workload file that generators write too.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::kernel::Space;

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GlobalEntry {
    #[serde(default)]
    pub space: Space,
    pub bytes: u32,
}

/// A loop as a file has it.
pub fn nested(heading: String, body: Vec<Value>) -> Value {
    Value::Object([(heading, Value::Array(body))].into_iter().collect())
}
