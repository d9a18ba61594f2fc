//! The inner loop of a fused attention forward pass: S = K Q, P = exp2(S - max), O += V P.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
use super::code::flag;
use super::code::{GeneratedFunction, LANES, ParameterResult, emit, require};
use crate::kernel::Element;

const THREADS: u32 = 4 * LANES;
/// What the workgroup moves when each thread moves 16 bytes.
const PASS_BYTES: u32 = 16 * THREADS;

/// What computes the exponent of the factor by which the sums so far decay.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum DecayOperation {
    Add,
    Fma,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Attention {
    /// Keys in one iteration; a thread computes half as many exponentials
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().keys))]
    pub keys: u32,
    /// The head dimension
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().head))]
    pub head: u32,
    /// The type of the second product: f16, or f32, in which nothing is packed
    #[cfg_attr(feature = "cli", arg(long, value_name = "TYPE", value_parser = flag::<Element>, default_value_t = Self::default().probabilities))]
    pub probabilities: Element,
    /// How the old maximum less the new is computed: by an add, which `iglp_opt(2)` takes for one of the softmax's sum, or an fma
    #[cfg_attr(feature = "cli", arg(long, value_enum, ignore_case = true, default_value_t = Self::default().decay))]
    pub decay: DecayOperation,
    /// Put `iglp_opt(N)` in the loop; strategy 2 applies where keys and head are both 64 or both 128
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub iglp: Option<i32>,
}

impl Default for Attention {
    fn default() -> Self {
        Self { keys: 64, head: 64, probabilities: Element::F16, decay: DecayOperation::Add, iglp: None }
    }
}

impl Attention {
    pub(super) fn write(&self, code: &mut GeneratedFunction) -> ParameterResult {
        for (size, name) in [(self.keys, "keys"), (self.head, "head")] {
            require(size % 32 == 0 && (32..=256).contains(&size), name, "a multiple of 32, from 32 to 256")?;
        }
        require([Element::F16, Element::F32].contains(&self.probabilities), "probabilities", "f16 or f32")?;
        code.launch(THREADS);
        code.declare("global restrict", &["q", "k", "v", "out"]);
        code.declare("int", &["scale", "trips"]);
        let tile_k = code.shared("k", (self.keys * self.key_pitch()).next_multiple_of(PASS_BYTES));
        let tile_v = code.shared("v", (self.head / 2 * self.value_pitch()).next_multiple_of(PASS_BYTES));
        for statement in ["t = thread", "lane = and t, 31", "row = and t, 15", "half = shr t, 5", "half = and half, 1"]
        {
            emit!(code, "{statement}");
        }
        (0..self.head / 16).for_each(|d| emit!(code, "q{d}:4 = load q[16*t + {}]", d * PASS_BYTES));
        self.outputs().for_each(|h| emit!(code, "o{h}:16 = mov 0"));
        emit!(code, "top = mov -1e30");
        emit!(code, "sum = mov 0");
        code.in_loop("for step < trips", self.iglp, |code| {
            emit!(code, "barrier");
            let passes = (2 * self.keys * self.head).div_ceil(PASS_BYTES);
            fill(code, &tile_k, "k", passes);
            fill(code, &tile_v, "v", passes.div_ceil(2));
            emit!(code, "barrier");
            self.scores(code, &tile_k);
            self.rescale(code);
            (0..self.keys / 32).for_each(|j| (0..4).for_each(|group| self.accumulate(code, &tile_v, j, group)));
        });
        emit!(code, "inverse = rcp sum");
        for h in self.outputs() {
            emit!(code, "o{h} = fmul o{h}, inverse");
            emit!(code, "store out[64*t + {}], o{h}", 64 * THREADS * h);
        }
        Ok(())
    }

    fn key_pitch(&self) -> u32 {
        2 * self.head + 16
    }

    fn value_pitch(&self) -> u32 {
        2 * self.keys + 16
    }

    fn outputs(&self) -> std::ops::Range<u32> {
        0..self.head / 32
    }

    fn scores(&self, code: &mut GeneratedFunction, tile: &str) {
        let pitch = self.key_pitch();
        for j in 0..self.keys / 32 {
            for d in 0..self.head / 16 {
                emit!(code, "k{j}_{d}:4 = load {tile}[{pitch}*lane + 16*half + {}]", 32 * (j * pitch + d));
                let addend = if d == 0 { String::new() } else { format!(", s{j}") };
                emit!(code, "s{j} = matrix f16 k{j}_{d}, q{d}{addend}");
            }
        }
    }

    /// Finds the new maximum, and scales what has been summed so far to it.
    fn rescale(&self, code: &mut GeneratedFunction) {
        let mut highest = "top".to_owned();
        for (j, word) in (0..self.keys / 32).flat_map(|j| (0..16).map(move |word| (j, word))) {
            emit!(code, "scaled{j}_{word} = fmul scale, s{j}.{word}");
            emit!(code, "max{j}_{word} = fmax {highest}, scaled{j}_{word}");
            highest = format!("max{j}_{word}");
        }
        emit!(code, "shift = fmul -1.0, {highest}");
        match self.decay {
            DecayOperation::Add => emit!(code, "drop = fadd top, shift"),
            DecayOperation::Fma => emit!(code, "drop = fma {highest}, -1.0, top"),
        }
        emit!(code, "decay = exp drop");
        emit!(code, "top = mov {highest}");
        emit!(code, "sum = fmul sum, decay");
        self.outputs().for_each(|h| emit!(code, "o{h} = fmul o{h}, decay"));
    }

    /// Four probabilities, and their products with V.
    fn accumulate(&self, code: &mut GeneratedFunction, tile: &str, j: u32, group: u32) {
        let is_packed = self.probabilities == Element::F16;
        for word in 4 * group..4 * group + 4 {
            emit!(code, "x{j}_{word} = fma s{j}.{word}, scale, shift");
            emit!(code, "e{j}_{word} = exp x{j}_{word}");
            emit!(code, "sum = fadd sum, e{j}_{word}");
            if is_packed {
                emit!(code, "h{j}_{word} = cvt e{j}_{word}");
            }
            if is_packed && word % 2 == 1 {
                emit!(code, "p{j}_{group}.{} = pack h{j}_{}, h{j}_{word}", word / 2 % 2, word - 1);
            }
        }
        let (words, weights) = if is_packed { (2, format!("p{j}_{group}")) } else { (1, "sum".to_owned()) };
        // One read serves two groups.
        let pair = group / 2;
        let first = group % 2 * words;
        let pitch = self.value_pitch();
        for h in self.outputs() {
            if first == 0 {
                let offset = 16 * h * pitch + 64 * j + 32 * pair;
                emit!(code, "v{j}_{pair}_{h}:{} = load {tile}[{pitch}*row + 16*half + {offset}]", 2 * words);
            }
            let values = format!("v{j}_{pair}_{h}.{first}..{}", first + words - 1);
            emit!(code, "o{h} = matrix {} {values}, {weights}, o{h}", self.probabilities);
        }
    }
}

/// Copies this iteration's block of `from` into shared memory.
fn fill(code: &mut GeneratedFunction, tile: &str, from: &str, passes: u32) {
    for pass in 0..passes {
        let first = pass * PASS_BYTES;
        emit!(code, "{from}_part{pass}:4 = load {from}[{}*step + 16*t + {first}]", passes * PASS_BYTES);
        emit!(code, "store {tile}[16*t + {first}], {from}_part{pass}");
    }
}
