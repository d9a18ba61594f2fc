//! When each traced wave issued each instruction, and which waves were there together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Measurement, TracedInstruction};
use crate::diagnostic::{Diagnostic, Result, Source};

const MAX_MEBIBYTES: u64 = 1024;
const SIMDS: usize = 4;
/// The waves of a workgroup leave a barrier within this many clocks, each in its SIMD's turn.
const BARRIER_SKEW: u64 = 8;

#[derive(Deserialize)]
struct WaveFile {
    wave: WaveEntry,
}

#[derive(Deserialize)]
struct WaveEntry {
    begin: u64,
    end: u64,
    cu: u32,
    simd: u32,
    instructions: Option<Vec<IssueRecord>>,
}

/// The first try, the category, the stall, the duration and the instruction's number.
type IssueRecord = (u64, IgnoredAny, u64, IgnoredAny, u64);

pub struct TracedWave {
    /// The shader engine and the compute unit.
    unit: (String, u32),
    simd: u32,
    begin: u64,
    end: u64,
    /// Each instruction's position in the code, and the clock of its issue.
    issues: Vec<(usize, u64)>,
}

pub fn read(paths: &[PathBuf], code: &[TracedInstruction]) -> Result<Vec<TracedWave>> {
    // A file whose size cannot be had is reported when it is read.
    let bytes: u64 = paths.iter().filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum();
    if bytes > MAX_MEBIBYTES << 20 {
        return Err(Diagnostic::limit(format!("the waves of a trace may take at most {MAX_MEBIBYTES} MiB"))
            .help("name a copy of its `stats_….csv` in another folder, and give --waves"));
    }
    let positions: FxHashMap<u64, usize> = code.iter().map(|row| row.number).zip(0..).collect();
    paths.iter().map(|path| read_wave(path, &positions)).collect()
}

fn read_wave(path: &Path, positions: &FxHashMap<u64, usize>) -> Result<TracedWave> {
    let source = Source::read(path)?;
    let WaveFile { wave } = serde_json::from_str(&source.text)
        .map_err(|error| Diagnostic::new(format!("`{}` is not the trace of a wave: {error}", source.name)))?;
    let mut issues: Vec<(usize, u64)> = Vec::new();
    for (time, _, stall, _, number) in wave.instructions.into_iter().flatten() {
        // The decoder gives the number 0 to what it could not match with the code.
        let Some(&position) = positions.get(&number) else { continue };
        let issue = time.saturating_add(stall);
        match issues.last_mut() {
            // A barrier may have two records.
            Some(last) if last.0 == position => last.1 = last.1.max(issue),
            _ => issues.push((position, issue)),
        }
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let engine = name.split('_').next().unwrap_or_default().to_owned();
    Ok(TracedWave { unit: (engine, wave.cu), simd: wave.simd, begin: wave.begin, end: wave.end, issues })
}

/// How many waves one SIMD has had, over time.
struct Residency {
    /// From each clock on: the waves, and the wave-clocks before it.
    changes: Vec<(u64, u64, f64)>,
}

impl Residency {
    fn new(waves: &[&TracedWave]) -> Self {
        let mut steps: BTreeMap<u64, i64> = BTreeMap::new();
        for wave in waves.iter().filter(|wave| wave.begin < wave.end) {
            *steps.entry(wave.begin).or_default() += 1;
            *steps.entry(wave.end).or_default() -= 1;
        }
        let mut changes = vec![(0, 0, 0.0)];
        for (clock, step) in steps {
            let (since, resident, before) = changes[changes.len() - 1];
            let resident_now = u64::checked_add_signed(resident, step).expect("no wave ends before it begins");
            changes.push((clock, resident_now, before + resident as f64 * (clock - since) as f64));
        }
        Self { changes }
    }

    fn wave_clocks_before(&self, clock: u64) -> f64 {
        let (since, resident, before) = self.changes[self.changes.partition_point(|change| change.0 <= clock) - 1];
        before + resident as f64 * (clock - since) as f64
    }

    /// The mean between two clocks, rounded, and at least the one wave that asks.
    fn waves(&self, begin: u64, end: u64) -> u32 {
        let wave_clocks = self.wave_clocks_before(end) - self.wave_clocks_before(begin);
        ((wave_clocks / end.saturating_sub(begin).max(1) as f64).round() as u32).max(1)
    }
}

fn by_simd(waves: &[TracedWave]) -> Vec<Vec<&TracedWave>> {
    let mut simds: BTreeMap<_, Vec<&TracedWave>> = BTreeMap::new();
    for wave in waves {
        simds.entry((&wave.unit, wave.simd)).or_default().push(wave);
    }
    simds.into_values().collect()
}

/// The greatest of the keys that come most often.
fn commonest(keys: impl Iterator<Item = u32>) -> Option<u32> {
    let mut counts: BTreeMap<u32, u64> = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(key, _)| key)
}

/// The waves that most waves shared their SIMD with, themselves included.
pub fn usual_residency(waves: &[TracedWave]) -> Option<u32> {
    commonest(by_simd(waves).into_iter().flat_map(|simd| {
        let residency = Residency::new(&simd);
        simd.into_iter().map(move |wave| residency.waves(wave.begin, wave.end))
    }))
}

/// The means over the iterations that had the commonest number of waves on their SIMD. A wave's first iteration,
/// which finds the caches cold and no load under way, counts only where it has no other.
pub fn steady_iterations(waves: &[TracedWave], rows: usize, header: usize, body: &[usize]) -> Option<Measurement> {
    let mut is_in_body = vec![false; rows];
    body.iter().for_each(|&position| is_in_body[position] = true);
    // Each from the issue before the header to the last before it comes again.
    let mut iterations: Vec<(u32, &[(usize, u64)])> = Vec::new();
    for simd in by_simd(waves) {
        let residency = Residency::new(&simd);
        for wave in simd {
            let starts: Vec<usize> = (1..wave.issues.len()).filter(|&at| wave.issues[at].0 == header).collect();
            let rounds = starts.windows(2).map(|pair| &wave.issues[pair[0] - 1..pair[1]]);
            // One that ends elsewhere has left the loop and come back.
            let rounds =
                rounds.skip(usize::from(starts.len() > 2)).filter(|round| is_in_body[round[round.len() - 1].0]);
            iterations.extend(rounds.map(|round| (residency.waves(round[0].1, round[round.len() - 1].1), round)));
        }
    }
    let resident = commonest(iterations.iter().map(|&(resident, _)| resident))?;
    iterations.retain(|&(found, _)| found == resident);
    let mut totals = vec![(0.0, 0.0); rows];
    for pair in iterations.iter().flat_map(|(_, round)| round.windows(2)) {
        let (clocks, hits) = &mut totals[pair[1].0];
        *clocks += pair[1].1.saturating_sub(pair[0].1) as f64;
        *hits += 1.0;
    }
    let clocks = totals.into_iter().map(|(clocks, hits)| (hits > 0.0).then(|| clocks / hits)).collect();
    Some(Measurement { clocks, iterations: iterations.len() as u64, waves: Some(resident) })
}

/// The waves that leave a barrier together. That takes a trace of all of a compute unit's SIMDs.
pub fn workgroup_size(waves: &[TracedWave], code: &[TracedInstruction]) -> Option<u32> {
    let unit = &waves.first()?.unit;
    let waves = waves.iter().filter(|wave| wave.unit == *unit);
    if waves.clone().map(|wave| wave.simd).collect::<FxHashSet<u32>>().len() < SIMDS {
        return None;
    }
    let barriers = waves.flat_map(|wave| &wave.issues).filter(|&&(position, _)| code[position].is_barrier());
    let mut releases: Vec<u64> = barriers.map(|&(_, clock)| clock).collect();
    releases.sort_unstable();
    commonest(releases.chunk_by(|one, other| other - one <= BARRIER_SKEW).map(|together| together.len() as u32))
}
