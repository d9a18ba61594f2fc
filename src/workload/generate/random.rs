//! Seeded layered graphs, in which each operation reads from the layer above it.

use std::collections::BTreeMap;
use std::fmt;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
use super::code::flag;
use super::code::{GeneratedFunction, LANES, ParameterResult, emit, require, require_within};

const MAX_SIZE: u32 = 100_000;
const MAX_WEIGHT: u32 = 1_000_000;
const ACCUMULATORS: u32 = 2;
/// The places in memory that a thread's accesses choose from; two that choose the same are ordered.
const SLOTS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RandomClass {
    Matrix,
    Valu,
    Trans,
    Salu,
    DsRead,
    DsWrite,
    VmemRead,
    VmemWrite,
}

impl RandomClass {
    /// Its name in a mix, and as a mask.
    fn name(self) -> &'static str {
        ["matrix", "valu", "trans", "salu", "ds_read", "ds_write", "vmem_read", "vmem_write"][self as usize]
    }
}

/// The relative frequency of each class; one that is left out does not occur.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Mix(pub BTreeMap<RandomClass, u32>);

#[cfg(feature = "cli")]
impl Mix {
    fn parse(text: &str) -> Result<Self, String> {
        let entry = |entry: &str| {
            let weighted = entry.split_once('=').and_then(|(kind, weight)| Some((kind, weight.trim().parse().ok()?)));
            let (kind, weight) = weighted.ok_or_else(|| format!("`{entry}` is not a weight such as `valu=4`"))?;
            Ok((flag(kind)?, weight))
        };
        text.split(',').map(entry).collect::<Result<_, String>>().map(Self)
    }
}

impl fmt::Display for Mix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<String> = self.0.iter().map(|(kind, weight)| format!("{}={weight}", kind.name())).collect();
        formatter.write_str(&entries.join(","))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Random {
    /// The same seed gives the same graph
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().seed))]
    pub seed: u64,
    /// Operations in the loop
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().size))]
    pub size: u32,
    /// Operations in a layer
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().width))]
    pub width: u32,
    /// The relative frequency of each class
    #[cfg_attr(feature = "cli", arg(long, value_name = "CLASS=N,...", value_parser = Mix::parse, default_value_t = Self::default().mix))]
    pub mix: Mix,
    /// The chance, from 0 to 1, that an operand comes from the layer above and not from outside the loop
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", default_value_t = Self::default().density))]
    pub density: f64,
    /// End the loop with so many `sched_group_barrier`s, which take the classes in turn
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().groups))]
    pub groups: u32,
    /// Put `iglp_opt(N)` in the loop
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub iglp: Option<i32>,
}

impl Default for Random {
    fn default() -> Self {
        use RandomClass::*;
        let mix =
            [(Matrix, 4), (Valu, 8), (Trans, 1), (Salu, 1), (DsRead, 3), (DsWrite, 1), (VmemRead, 1), (VmemWrite, 1)];
        Self { seed: 0, size: 100, width: 8, mix: Mix(mix.into()), density: 0.7, groups: 0, iglp: None }
    }
}

/// What a layer offers to the next.
#[derive(Default)]
struct Layer {
    words: Vec<String>,
    /// Values of two words, which can be factors.
    pairs: Vec<String>,
    uniform: Vec<String>,
    /// A value whose first word is assigned, and whose second is not yet.
    open_pair: Option<String>,
}

struct LayeredGraph<'a> {
    random: ChaCha8Rng,
    density: f64,
    buffer: &'a str,
    above: Layer,
    layer: Layer,
}

impl Random {
    pub(super) fn write(&self, code: &mut GeneratedFunction) -> ParameterResult {
        require_within(self.size, "size", 1..=MAX_SIZE)?;
        require_within(self.width, "width", 1..=MAX_SIZE)?;
        require_within(self.groups, "groups", 0..=MAX_SIZE)?;
        require((0.0..=1.0).contains(&self.density), "density", "from 0 to 1")?;
        let total = self.mix.0.values().map(|&weight| u64::from(weight)).sum::<u64>();
        require(
            (1..=MAX_WEIGHT.into()).contains(&total),
            "mix",
            format_args!("weights that sum to from 1 to {MAX_WEIGHT}"),
        )?;
        code.launch(LANES);
        code.declare("global restrict", &["input", "output"]);
        code.declare("int", &["bias", "trips"]);
        let buffer = code.shared("buffer", 8 * SLOTS * LANES);
        emit!(code, "t = thread");
        emit!(code, "given:2 = load input[{}*t]", 8 * SLOTS);
        let has_matrix = self.mix.0.get(&RandomClass::Matrix).is_some_and(|&weight| weight > 0);
        let accumulators = if has_matrix { 0..ACCUMULATORS } else { 0..0 };
        accumulators.clone().for_each(|sums| emit!(code, "sums{sums}:16 = mov 0"));
        let random = ChaCha8Rng::seed_from_u64(self.seed);
        let mut graph = LayeredGraph {
            random,
            density: self.density,
            buffer: &buffer,
            above: Layer::default(),
            layer: Layer::default(),
        };
        code.in_loop("for i < trips", self.iglp, |code| {
            let mut counts = BTreeMap::<RandomClass, u32>::new();
            for node in 0..self.size {
                if node % self.width == 0 {
                    graph.above = std::mem::take(&mut graph.layer);
                }
                let kind = self.draw(graph.random.random_range(0..total));
                *counts.entry(kind).or_default() += 1;
                graph.add(code, kind, node);
            }
            let rounds = self.groups.div_ceil(counts.len() as u32);
            for (kind, count) in counts.iter().cycle().take(self.groups as usize) {
                emit!(code, "sched_group_barrier {}, {}, 0", kind.name(), (count / rounds).max(1));
            }
        });
        graph.layer.words.iter().chain(&graph.layer.uniform).for_each(|value| emit!(code, "use {value}"));
        accumulators.for_each(|sums| emit!(code, "store output[{}*t + {}], sums{sums}", 8 * SLOTS, 64 * sums));
        Ok(())
    }

    fn draw(&self, mut number: u64) -> RandomClass {
        for (&kind, &weight) in &self.mix.0 {
            match number.checked_sub(weight.into()) {
                Some(rest) => number = rest,
                None => return kind,
            }
        }
        unreachable!("the number is drawn from below the sum of the weights")
    }
}

impl LayeredGraph<'_> {
    fn add(&mut self, code: &mut GeneratedFunction, kind: RandomClass, node: u32) {
        let offset = format!("{}*t + {}", 8 * SLOTS, 8 * self.random.random_range(0..SLOTS));
        let memory = match kind {
            RandomClass::VmemRead => "input",
            RandomClass::VmemWrite => "output",
            _ => self.buffer,
        };
        match kind {
            RandomClass::Matrix => {
                let sums = self.random.random_range(0..ACCUMULATORS);
                let [left, right] = [(); 2].map(|()| self.pick(|layer| &layer.pairs, "given"));
                emit!(code, "sums{sums} = matrix f16 {left}, {right}, sums{sums}");
                self.layer.words.push(format!("sums{sums}.{}", node % 16));
            }
            RandomClass::Valu | RandomClass::Trans => {
                let choices: &[_] =
                    if kind == RandomClass::Valu { &[("fadd", 2), ("fmul", 2), ("fma", 3)] } else { &[("exp", 1)] };
                let (operator, count) = choices[self.random.random_range(0..choices.len() as u32) as usize];
                let operands: Vec<String> = (0..count).map(|_| self.word()).collect();
                emit!(code, "{} = {operator} {}", self.layer.new_word(node), operands.join(", "));
            }
            RandomClass::Salu => {
                emit!(code, "n{node} = add {}, {}", self.pick(|layer| &layer.uniform, "bias"), node + 1);
                self.layer.uniform.push(format!("n{node}"));
            }
            RandomClass::DsRead | RandomClass::VmemRead => {
                emit!(code, "n{node}:2 = load {memory}[{offset}]");
                self.layer.pairs.push(format!("n{node}"));
                self.layer.words.push(format!("n{node}.0"));
            }
            RandomClass::DsWrite | RandomClass::VmemWrite => emit!(code, "store {memory}[{offset}], {}", self.word()),
        }
    }

    fn word(&mut self) -> String {
        self.pick(|layer| &layer.words, "given.0")
    }

    fn pick(&mut self, offered: fn(&Layer) -> &Vec<String>, outside: &str) -> String {
        let is_edge = self.random.random_bool(self.density);
        offered(&self.above).choose(&mut self.random).filter(|_| is_edge).map_or(outside, String::as_str).to_owned()
    }
}

impl Layer {
    /// Arithmetic results are paired up, so that they too can feed matrix operations.
    fn new_word(&mut self, node: u32) -> String {
        let word = match self.open_pair.take() {
            Some(pair) => {
                self.pairs.push(pair.clone());
                format!("{pair}.1")
            }
            None => format!("{}.0", self.open_pair.insert(format!("n{node}"))),
        };
        self.words.push(word.clone());
        word
    }
}
