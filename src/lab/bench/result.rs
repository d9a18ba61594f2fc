//! What `bench` finds.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::sampling::SamplingMethod;
use super::statistics::{TimeSamples, WelchTest};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Benchmark {
    /// Absent where nothing was timed.
    pub method: Option<SamplingMethod>,
    /// If not, the times say little.
    pub optimised_build: bool,
    pub cases: Vec<BenchCase>,
}

/// All contenders on one workload.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BenchCase {
    pub workload: String,
    pub target: String,
    /// The first is the reference.
    pub contenders: Vec<BenchContender>,
}

/// One policy or variant on one workload.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BenchContender {
    pub name: String,
    /// How often each sample repeats its work.
    pub repeats: Option<u32>,
    pub timings: Vec<PartTiming>,
    /// Exact, and the same on every machine.
    #[schemars(with = "std::collections::BTreeMap<String, u64>")]
    pub counts: IndexMap<String, u64>,
    /// For a policy, whether it leaves the reference's orders. If not, more than reuse tells their times apart.
    pub same_orders: Option<bool>,
}

/// The time of one part of a compile.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PartTiming {
    /// `pre-RA`, `post-RA`, their `total`, or `analyses`.
    pub part: String,
    #[serde(flatten)]
    pub microseconds: TimeSamples,
    /// How much longer than the reference it takes.
    pub percent: Option<f64>,
    pub welch: Option<WelchTest>,
}
