//! A software-pipelined block GEMM: main memory to registers to shared memory to the matrix unit.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
use super::code::flag;
use super::code::{GeneratedFunction, LANES, ParameterResult, emit, require, require_within};
use crate::kernel::Element;

/// The side of the square that one `matrix` operation computes.
const SIDE: u32 = 32;
/// What a thread moves to or from shared memory at once.
const VECTOR_BYTES: u32 = 16;
const MAX_TILES_PER_WAVE: u32 = 64;

/// Selectors for `perm`: the low or high halves of two words, and their even or odd bytes.
const HALVES: [&str; 2] = ["0x05040100", "0x07060302"];
const BYTES: [&str; 2] = ["0x06020400", "0x07030501"];

/// How A, B and C are stored; the last letter of each pair is contiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum GemmLayout {
    #[serde(rename = "km_kn_mn")]
    #[cfg_attr(feature = "cli", value(name = "km_kn_mn"))]
    KmKn,
    #[serde(rename = "km_nk_mn")]
    #[cfg_attr(feature = "cli", value(name = "km_nk_mn"))]
    KmNk,
    #[serde(rename = "mk_kn_mn")]
    #[cfg_attr(feature = "cli", value(name = "mk_kn_mn"))]
    MkKn,
    #[serde(rename = "mk_nk_mn")]
    #[cfg_attr(feature = "cli", value(name = "mk_nk_mn"))]
    MkNk,
}

/// Rows and columns, written `256x128`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Tile(pub u32, pub u32);

impl TryFrom<String> for Tile {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let sides = text.split_once(['x', 'X']);
        let tile = sides.and_then(|(m, n)| Some(Self(m.trim().parse().ok()?, n.trim().parse().ok()?)));
        tile.ok_or_else(|| format!("`{text}` is not a tile such as `256x128`"))
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.0, self.1)
    }
}

impl From<Tile> for String {
    fn from(tile: Tile) -> Self {
        tile.to_string()
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Gemm {
    /// How A, B and C are stored; `km` and `kn` are transposed on their way to shared memory
    #[cfg_attr(feature = "cli", arg(long, value_enum, ignore_case = true, default_value_t = Self::default().layout))]
    pub layout: GemmLayout,
    /// The block of C that a workgroup computes
    #[cfg_attr(feature = "cli", arg(long, value_name = "MxN", value_parser = flag::<Tile>, default_value_t = Self::default().tile))]
    pub tile: Tile,
    /// Elements of K in one step
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().k_step))]
    pub k_step: u32,
    /// The type of A and B: f16, bf16, f32 or i8
    #[cfg_attr(feature = "cli", arg(long, value_name = "TYPE", value_parser = flag::<Element>, default_value_t = Self::default().element))]
    pub element: Element,
    /// Waves in a workgroup
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().waves))]
    pub waves: u32,
    /// Steps that wait in registers on their way to shared memory
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().prefetch))]
    pub prefetch: u32,
    /// Copies of the loop's body
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().unroll))]
    pub unroll: u32,
    /// Put `iglp_opt(N)` in the loop
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub iglp: Option<i32>,
}

impl Default for Gemm {
    fn default() -> Self {
        Self {
            layout: GemmLayout::MkNk,
            tile: Tile(256, 128),
            k_step: 32,
            element: Element::F16,
            waves: 4,
            prefetch: 1,
            unroll: 1,
            iglp: None,
        }
    }
}

/// A or B.
struct GemmOperand {
    name: &'static str,
    is_transposed: bool,
    /// Its buffer in shared memory.
    tile: String,
    /// The squares of a wave along its side.
    squares: u32,
    /// How often the workgroup's threads go over it to move one step.
    passes: u32,
}

/// The sizes that follow from the parameters.
struct GemmSizes {
    element: Element,
    k_step: u32,
    row_bytes: u32,
    /// Rows in shared memory are padded against bank conflicts.
    pitch: u32,
    /// Threads with different rows.
    rows: u32,
    factors: [GemmOperand; 2],
}

impl Gemm {
    /// The waves along M and along N.
    fn grid(&self) -> (u32, u32) {
        let across = 1 << (self.waves.ilog2() / 2);
        (self.waves / across, across)
    }

    fn check(&self) -> ParameterResult {
        require([1, 2, 4, 8, 16].contains(&self.waves), "waves", "1, 2, 4, 8 or 16")?;
        require_within(self.prefetch, "prefetch", 0..=4)?;
        require_within(self.unroll, "unroll", 1..=16)?;
        let least = 2 * VECTOR_BYTES / self.element.bytes();
        let most = 512 / self.element.bytes();
        let fits = self.k_step.is_power_of_two() && (least..=most).contains(&self.k_step);
        require(fits, "k_step", format_args!("a power of two from {least} to {most} for {}", self.element))?;
        let Tile(m, n) = self.tile;
        let (down, across) = self.grid();
        let unit = Tile(SIDE * down, SIDE * across);
        let divides = m > 0 && n > 0 && m % unit.0 == 0 && n % unit.1 == 0;
        require(divides, "tile", format_args!("a multiple of {unit} with {} waves", self.waves))?;
        let is_small = (m / unit.0).saturating_mul(n / unit.1) <= MAX_TILES_PER_WAVE;
        require(is_small, "tile", format_args!("at most {MAX_TILES_PER_WAVE} squares of {SIDE}x{SIDE} for each wave"))
    }

    fn sizes(&self, code: &mut GeneratedFunction) -> GemmSizes {
        let row_bytes = self.k_step * self.element.bytes();
        let pitch = row_bytes + VECTOR_BYTES;
        let rows = LANES * self.waves * VECTOR_BYTES / row_bytes;
        let mut factor = |name, is_transposed, side: u32, waves| {
            // A word that is loaded across K holds several rows.
            let rows = if is_transposed { rows * 4 / self.element.bytes() } else { rows };
            let passes = side.div_ceil(rows);
            let tile = code.shared(name, passes * rows * pitch);
            GemmOperand { name, is_transposed, tile, squares: side / (SIDE * waves), passes }
        };
        let transposes = |alone| [GemmLayout::KmKn, alone].contains(&self.layout);
        let factors = [
            factor("a", transposes(GemmLayout::KmNk), self.tile.0, self.grid().0),
            factor("b", transposes(GemmLayout::MkKn), self.tile.1, self.grid().1),
        ];
        GemmSizes { element: self.element, k_step: self.k_step, row_bytes, pitch, rows, factors }
    }

    pub(super) fn write(&self, code: &mut GeneratedFunction) -> ParameterResult {
        self.check()?;
        let sizes = self.sizes(code);
        let threads = LANES * self.waves;
        code.launch(threads);
        code.declare("global restrict", &["a", "b", "c"]);
        code.declare("int", &["a_stride", "b_stride", "trips"]);
        self.place_threads(code, &sizes);
        sizes.squares().for_each(|(m, n)| emit!(code, "c{m}_{n}:16 = mov 0"));
        let factors = || sizes.factors.iter();
        if self.prefetch > 0 {
            factors().for_each(|factor| sizes.load(code, factor, "first", "first"));
            factors().for_each(|factor| sizes.store(code, factor, "first", "first"));
        }
        for stage in 0..self.prefetch {
            factors().for_each(|factor| sizes.load(code, factor, &stage.to_string(), &format!("ahead{stage}")));
        }
        code.in_loop("for k < trips", self.iglp, |code| {
            // The stages take turns, so one round of them is the least that can repeat.
            let stages = self.prefetch.max(1);
            (0..self.unroll * stages).for_each(|step| self.step(code, &sizes, step, step % stages));
        });
        for (position, (m, n)) in (0..).zip(sizes.squares()) {
            emit!(code, "store c[64*t + {}], c{m}_{n}", 64 * threads * position);
        }
        Ok(())
    }

    fn place_threads(&self, code: &mut GeneratedFunction, sizes: &GemmSizes) {
        let chunks = sizes.row_bytes / VECTOR_BYTES;
        let (_, across) = self.grid();
        emit!(code, "t = thread");
        emit!(code, "chunk = and t, {}", chunks - 1);
        emit!(code, "row = shr t, {}", chunks.ilog2());
        emit!(code, "lane = and t, {}", SIDE - 1);
        emit!(code, "half = shr t, {}", SIDE.ilog2());
        emit!(code, "half = and half, 1");
        emit!(code, "a_wave = shr t, {}", (LANES * across).ilog2());
        emit!(code, "b_wave = shr t, {}", LANES.ilog2());
        emit!(code, "b_wave = and b_wave, {}", across - 1);
        sizes.factors.iter().for_each(|GemmOperand { name, .. }| emit!(code, "{name}_next = mov {name}"));
    }

    fn step(&self, code: &mut GeneratedFunction, sizes: &GemmSizes, step: u32, stage: u32) {
        let stage = stage.to_string();
        let step = format!("step{step}");
        if self.prefetch == 0 {
            sizes.factors.iter().for_each(|factor| sizes.load(code, factor, &step, &step));
            sizes.factors.iter().for_each(|factor| sizes.store(code, factor, &step, &step));
        }
        emit!(code, "barrier");
        sizes.multiply(code, &step);
        emit!(code, "barrier");
        for factor in sizes.factors.iter().filter(|_| self.prefetch > 0) {
            sizes.store(code, factor, &stage, &step);
            sizes.load(code, factor, &stage, &step);
        }
    }
}

impl GemmSizes {
    fn squares(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.factors[0].squares).flat_map(|m| (0..self.factors[1].squares).map(move |n| (m, n)))
    }

    /// Loads the next step into the values of `stage`. `tag` tells this use's temporaries from others'.
    fn load(&self, code: &mut GeneratedFunction, factor: &GemmOperand, stage: &str, tag: &str) {
        let GemmOperand { name, passes, is_transposed, .. } = *factor;
        let depth = VECTOR_BYTES / self.element.bytes();
        let (lines, apart) = if is_transposed { (depth, 1) } else { (passes, self.rows) };
        let pointer = |line: u32| if line == 0 { format!("{name}_next") } else { format!("{name}_{tag}_line{line}") };
        for line in 1..lines {
            emit!(code, "{} = gep {}, {name}_stride, {apart}", pointer(line), pointer(line - 1));
        }
        for pass in 0..passes {
            if !is_transposed {
                emit!(code, "{name}_{stage}_{pass}:4 = load {}[{name}_stride*row + 16*chunk]", pointer(pass));
                continue;
            }
            // Four-byte elements need no shuffling, so each goes straight to its word of the row.
            let separator = if self.element == Element::F32 { '.' } else { '_' };
            let offset = format!("{depth}*{name}_stride*chunk + 4*row + {}", 4 * self.rows * pass);
            (0..depth).for_each(|k| emit!(code, "{name}_{stage}_{pass}{separator}{k} = load {}[{offset}]", pointer(k)));
        }
        if is_transposed {
            emit!(code, "{name}_next = gep {name}_next, {name}_stride, {}", self.k_step);
        } else {
            emit!(code, "{name}_next = gep {name}_next, {}", self.row_bytes);
        }
    }

    fn store(&self, code: &mut GeneratedFunction, factor: &GemmOperand, stage: &str, tag: &str) {
        let GemmOperand { name, tile, .. } = factor;
        let group = if factor.is_transposed { 4 / self.element.bytes() } else { 1 };
        for pass in 0..factor.passes {
            let loaded = format!("{name}_{stage}_{pass}");
            let shuffled = format!("{name}_{tag}_pass{pass}");
            // Bytes are transposed in two rounds: first into halves, and then as 16-bit elements are.
            if group == 4 {
                for (pair, (parity, selector)) in
                    (0..8).flat_map(|pair| BYTES.iter().enumerate().map(move |s| (pair, s)))
                {
                    let low = 2 * pair;
                    let high = 2 * pair + 1;
                    emit!(code, "{shuffled}_pair{parity}_{pair} = perm {loaded}_{high}, {loaded}_{low}, {selector}");
                }
            }
            for line in 0..group {
                let value = if group == 1 { loaded.clone() } else { format!("{shuffled}_row{line}") };
                let (source, half) = match group {
                    4 => (format!("{shuffled}_pair{}", line % 2), line / 2),
                    _ => (loaded.clone(), line),
                };
                for word in (0..4).filter(|_| group > 1) {
                    let low = 2 * word;
                    let high = 2 * word + 1;
                    emit!(code, "{value}.{word} = perm {source}_{high}, {source}_{low}, {}", HALVES[half as usize]);
                }
                let first = (group * self.rows * pass + line) * self.pitch;
                emit!(code, "store {tile}[{}*row + 16*chunk + {first}], {value}", group * self.pitch);
            }
        }
    }

    fn multiply(&self, code: &mut GeneratedFunction, tag: &str) {
        let pitch = self.pitch;
        for slice in 0..self.row_bytes / (2 * VECTOR_BYTES) {
            for GemmOperand { name, tile, squares, .. } in &self.factors {
                let thread = format!("{}*{name}_wave + {pitch}*lane + 16*half", squares * SIDE * pitch);
                for square in 0..*squares {
                    let first = square * SIDE * pitch + 2 * VECTOR_BYTES * slice;
                    emit!(code, "{name}{square}_{tag}_{slice}:4 = load {tile}[{thread} + {first}]");
                }
            }
            for (m, n) in self.squares() {
                emit!(code, "c{m}_{n} = matrix {} a{m}_{tag}_{slice}, b{n}_{tag}_{slice}, c{m}_{n}", self.element);
            }
        }
    }
}
