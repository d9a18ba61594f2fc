//! The one table of the strategies that `iglp_opt` names.

use schemars::JsonSchema;
use serde::Deserialize;

/// Models `IGLPStrategyID` (AMDGPUIGroupLP.cpp). A profile says which of them its release has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IglpStrategy {
    /// `MFMASmallGemmOpt`.
    SmallGemm,
    /// `MFMASmallGemmSingleWaveOpt`.
    SingleWaveGemm,
    /// `MFMAExpInterleaveOpt`.
    ExpInterleave,
    /// `MFMAExpSimpleInterleaveOpt`.
    SimpleExp,
}

struct StrategyRow {
    strategy: IglpStrategy,
    id: i64,
    name: &'static str,
    has_static_counts: bool,
}

const TABLE: [StrategyRow; 4] = [
    StrategyRow { strategy: IglpStrategy::SmallGemm, id: 0, name: "small-gemm", has_static_counts: false },
    StrategyRow { strategy: IglpStrategy::SingleWaveGemm, id: 1, name: "single-wave-gemm", has_static_counts: true },
    StrategyRow { strategy: IglpStrategy::ExpInterleave, id: 2, name: "exp-interleave", has_static_counts: true },
    StrategyRow { strategy: IglpStrategy::SimpleExp, id: 3, name: "simple-exp", has_static_counts: false },
];

impl IglpStrategy {
    /// Those of every release, by id.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.strategy)
    }

    pub fn from_id(id: i64) -> Option<Self> {
        Self::all().find(|strategy| strategy.id() == id)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|strategy| strategy.name() == name)
    }

    /// The operand of `iglp_opt`.
    pub fn id(self) -> i64 {
        self.row().id
    }

    /// As `--strategy` takes it.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Whether LLVM keeps its counts in statics, so that they outlive a region.
    pub fn has_static_counts(self) -> bool {
        self.row().has_static_counts
    }

    fn row(self) -> &'static StrategyRow {
        TABLE.iter().find(|row| row.strategy == self).expect("each strategy has a row")
    }
}
