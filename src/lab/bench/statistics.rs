//! Means, deviations and Welch's test.

use ndarray::ArrayView1;
use schemars::JsonSchema;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// At least two samples of one time, in microseconds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TimeSamples {
    pub mean: f64,
    /// The sample standard deviation, with n - 1.
    pub deviation: f64,
    /// In the order of the runs.
    pub samples: Vec<f64>,
}

/// Welch's test of whether two means differ.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct WelchTest {
    pub t: f64,
    pub degrees_of_freedom: f64,
    /// Two-sided.
    pub p: f64,
}

impl TimeSamples {
    pub fn new(samples: ArrayView1<'_, f64>) -> Self {
        assert!(samples.len() >= 2, "a deviation needs two samples");
        Self { mean: samples.sum() / samples.len() as f64, deviation: samples.std(1.0), samples: samples.to_vec() }
    }

    /// Nothing if neither varies at all. `t` is above zero where this mean is the greater.
    pub fn against(&self, reference: &Self) -> Option<WelchTest> {
        let count = |side: &Self| side.samples.len() as f64;
        let variance_of_mean = |side: &Self| side.deviation.powi(2) / count(side);
        let variance = variance_of_mean(self) + variance_of_mean(reference);
        if variance == 0.0 {
            return None;
        }
        let t = (self.mean - reference.mean) / variance.sqrt();
        // The Welch-Satterthwaite equation.
        let share = |side: &Self| variance_of_mean(side).powi(2) / (count(side) - 1.0);
        let degrees_of_freedom = variance.powi(2) / (share(self) + share(reference));
        let distribution = StudentsT::new(0.0, 1.0, degrees_of_freedom).expect("there is a degree of freedom");
        let p = 2.0 * distribution.sf(t.abs());
        Some(WelchTest { t, degrees_of_freedom, p })
    }
}
