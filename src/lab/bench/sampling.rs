//! Takes samples of several contenders in turn, so that a drift of the machine falls on all alike.

use std::time::{Duration, Instant};

use ndarray::Array3;
use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostic::Result;
use crate::progress::{self, Progress};

/// Where making the copies takes far longer than the work that is timed, a sample ends after so many of its lengths.
const MOST_SAMPLE_LENGTHS: u32 = 10;

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct SamplingMethod {
    /// The samples of each contender that count; at least two.
    pub runs: usize,
    /// The samples before those. They find how often a sample repeats its work, so there is at least one.
    pub warm_up: usize,
    /// The least time in a sample.
    pub sample_milliseconds: u32,
}

/// Each contender's repeats, and the microseconds of one repeat by contender, part and run.
///
/// `time_once` does a contender's work, and gives the time of each part.
pub fn sample(
    method: SamplingMethod,
    contenders: usize,
    parts: usize,
    mut time_once: impl FnMut(usize) -> Result<Vec<Duration>>,
    progress: &dyn Progress,
) -> Result<(Vec<u32>, Array3<f64>)> {
    assert!(method.warm_up >= 1 && method.runs >= 2);
    let length = Duration::from_millis(method.sample_milliseconds.into());
    let mut repeats = vec![0; contenders];
    for _ in 0..method.warm_up {
        for (contender, repeats) in repeats.iter_mut().enumerate() {
            progress::check(progress)?;
            *repeats = repeats_that_fill(length, || time_once(contender))?;
            progress.advance(1);
        }
    }
    let mut samples = Array3::zeros((contenders, parts, method.runs));
    for run in 0..method.runs {
        // Each comes first, and last, equally often.
        for contender in (0..contenders).map(|turn| (turn + run) % contenders) {
            progress::check(progress)?;
            let mut sums = vec![Duration::ZERO; parts];
            for _ in 0..repeats[contender] {
                for (sum, time) in sums.iter_mut().zip(time_once(contender)?) {
                    *sum += time;
                }
            }
            for (part, sum) in sums.into_iter().enumerate() {
                samples[[contender, part, run]] = sum.as_nanos() as f64 / (1000.0 * f64::from(repeats[contender]));
            }
            progress.advance(1);
        }
    }
    Ok((repeats, samples))
}

fn repeats_that_fill(length: Duration, mut time_once: impl FnMut() -> Result<Vec<Duration>>) -> Result<u32> {
    let start = Instant::now();
    let mut timed = Duration::ZERO;
    for repeats in 1..u32::MAX {
        timed += time_once()?.iter().sum::<Duration>();
        if timed >= length || start.elapsed() >= length * MOST_SAMPLE_LENGTHS {
            return Ok(repeats);
        }
    }
    Ok(u32::MAX)
}
