//! Means, deviations and Welch's test.

use ndarray::ArrayView1;
use schemars::JsonSchema;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// At least two samples of one time, in microseconds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Samples {
    pub mean: f64,
    /// The sample standard deviation, with n - 1.
    pub deviation: f64,
    /// In the order of the runs.
    pub samples: Vec<f64>,
}

/// Welch's test of whether two means differ.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Welch {
    pub t: f64,
    pub degrees_of_freedom: f64,
    /// Two-sided.
    pub p: f64,
}

impl Samples {
    pub fn new(samples: ArrayView1<'_, f64>) -> Option<Self> {
        let mean = samples.mean().filter(|_| samples.len() > 1)?;
        Some(Self { mean, deviation: samples.std(1.0), samples: samples.to_vec() })
    }

    /// Nothing if neither varies at all. `t` is above zero where this mean is the greater.
    pub fn against(&self, reference: &Self) -> Option<Welch> {
        let count = |side: &Self| side.samples.len() as f64;
        let error = |side: &Self| side.deviation.powi(2) / count(side);
        let share = |side: &Self| error(side).powi(2) / (count(side) - 1.0);
        let both = Some(error(self) + error(reference)).filter(|&both| both > 0.0)?;
        let t = (self.mean - reference.mean) / both.sqrt();
        let degrees_of_freedom = both.powi(2) / (share(self) + share(reference));
        let p = 2.0 * StudentsT::new(0.0, 1.0, degrees_of_freedom).ok()?.sf(t.abs());
        Some(Welch { t, degrees_of_freedom, p })
    }
}
