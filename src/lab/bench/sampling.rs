//! Takes samples of several contenders in turn, so that a drift of the machine falls on all alike.

use std::time::{Duration, Instant};

use ndarray::{Array1, Array3, Axis};
use schemars::JsonSchema;
use serde::Serialize;

use crate::lab::Progress;

/// Where making the copies takes far longer than the work that is timed, a sample ends after so many of its lengths.
const PATIENCE: u32 = 10;

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Method {
    /// The samples of each contender that count.
    pub runs: usize,
    /// The samples before those. They find how often a sample repeats its work, so there is at least one.
    pub warm_up: usize,
    /// The least time in a sample.
    pub sample_milliseconds: u32,
}

/// Each contender's repeats, and the microseconds of one lap by contender, part and run.
pub fn sample(
    method: Method,
    (contenders, parts): (usize, usize),
    mut lap: impl FnMut(usize) -> Vec<Duration>,
    progress: &impl Progress,
) -> (Vec<u32>, Array3<f64>) {
    let wanted = Duration::from_millis(method.sample_milliseconds.into());
    let mut repeats = vec![0; contenders];
    for contender in (0..method.warm_up.max(1)).flat_map(|_| 0..contenders) {
        let (start, mut timed, count) = (Instant::now(), Duration::ZERO, &mut repeats[contender]);
        *count = 0;
        while *count == 0 || timed < wanted && start.elapsed() < wanted * PATIENCE && *count < u32::MAX {
            timed += lap(contender).iter().sum::<Duration>();
            *count += 1;
        }
        progress.advance(1);
    }
    let mut samples = Array3::zeros((contenders, parts, method.runs));
    for run in 0..method.runs {
        // Each comes first, and last, equally often.
        for contender in (0..contenders).map(|turn| (turn + run) % contenders) {
            let mut sample = samples.index_axis_mut(Axis(0), contender).index_axis_move(Axis(1), run);
            for _ in 0..repeats[contender] {
                sample += &Array1::from_iter(lap(contender).iter().map(|time| time.as_nanos() as f64));
            }
            sample /= 1000.0 * f64::from(repeats[contender]);
            progress.advance(1);
        }
    }
    (repeats, samples)
}
