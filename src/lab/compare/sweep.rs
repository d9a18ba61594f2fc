//! The grid of a sweep, and the input at each of its points.

use schemars::JsonSchema;
use serde::Serialize;

use crate::compile::Input;
use crate::diagnostic::{Diagnostic, Result};
use crate::target::Target;

const MAX_POINTS: usize = 1000;

/// One thing that a sweep varies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SweepAxis {
    /// A parameter of the workload's generators, or the dotted key of one of the target's figures.
    pub key: String,
    /// YAML values, in the user's order.
    pub values: Vec<String>,
}

impl SweepAxis {
    /// Reads a list such as `16,32,64`. An item may be a range, `1..4` or `100..500:50`, with both ends included.
    ///
    /// # Errors
    ///
    /// If an item is empty or no range, or there are more than 1,000 values.
    pub fn new(key: &str, list: &str) -> Result<Self> {
        let mut values = Vec::new();
        for item in list.split(',').map(str::trim) {
            if item.is_empty() {
                return Err(Diagnostic::new(format!("the sweep over `{key}` has an empty value")));
            }
            match item.split_once("..") {
                Some((low, rest)) => values.extend(range(low, rest).ok_or_else(|| bad_range(item))?),
                None => values.push(item.to_owned()),
            }
            if values.len() > MAX_POINTS {
                return Err(too_many_points());
            }
        }
        Ok(Self { key: key.to_owned(), values })
    }
}

fn range(low: &str, rest: &str) -> Option<impl Iterator<Item = String> + use<>> {
    let (high, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let (low, high): (i64, i64) = (low.trim().parse().ok()?, high.trim().parse().ok()?);
    let step = step.trim().parse().ok().filter(|&step| step > 0 && low <= high)?;
    Some((low..=high).step_by(step).take(MAX_POINTS + 1).map(|value| value.to_string()))
}

fn bad_range(item: &str) -> Diagnostic {
    Diagnostic::new(format!("`{item}` is not a range"))
        .help("write LOW..HIGH or LOW..HIGH:STEP in whole numbers, with LOW at most HIGH and STEP above 0")
}

fn too_many_points() -> Diagnostic {
    Diagnostic::limit(format!("a sweep has at most {MAX_POINTS} points")).help("take longer steps, or fewer axes")
}

/// A value for each axis.
#[derive(Clone, Debug, Default)]
pub struct SweepPoint {
    pub values: Vec<String>,
    parameters: Vec<(String, String)>,
    figures: Vec<(String, String)>,
}

/// The last axis changes fastest. Without axes, a grid has one point.
pub fn grid(input: &Input, axes: &[SweepAxis]) -> Result<Vec<SweepPoint>> {
    if axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul) > MAX_POINTS {
        return Err(too_many_points());
    }
    let spelling = |axis: &SweepAxis| axis.key.replace('-', "_");
    let mut points = vec![SweepPoint::default()];
    for (position, axis) in axes.iter().enumerate() {
        if axes[..position].iter().any(|other| spelling(other) == spelling(axis)) {
            let error = Diagnostic::new(format!("`{}` is swept twice", axis.key));
            return Err(error.help("list its values in one --sweep"));
        }
        let is_figure = is_figure(input, &spelling(axis))?;
        let extend = |point: &SweepPoint, value: &String| {
            let mut point = point.clone();
            let settings = if is_figure { &mut point.figures } else { &mut point.parameters };
            settings.push((axis.key.clone(), value.clone()));
            point.values.push(value.clone());
            point
        };
        points = points.iter().flat_map(|point| axis.values.iter().map(|value| extend(point, value))).collect();
    }
    Ok(points)
}

/// Tells a target's figure from a workload's parameter by the key's first word.
fn is_figure(input: &Input, key: &str) -> Result<bool> {
    let first = key.split('.').next().unwrap_or(key);
    let parameters = match input.workload() {
        Some(workload) => workload.parameter_names()?,
        None => Vec::new(),
    };
    if parameters.iter().any(|name| name == first) {
        return Ok(false);
    }
    let schema = Target::schema();
    let sections = || schema.get("properties").and_then(|keys| keys.as_object()).into_iter().flat_map(|map| map.keys());
    if sections().any(|name| name == first) {
        Ok(true)
    } else if parameters.is_empty() && first == key {
        Err(Diagnostic::new(format!("`{key}` cannot be swept, because no function of `{}` is generated", input.name))
            .help("a target's figure can be: `schedlab targets show` gives the keys, to be joined with dots"))
    } else {
        Err(Diagnostic::unknown("key", first, parameters.iter().chain(sections()).map(String::as_str)))
    }
}

impl SweepPoint {
    /// The input with this point's values, unless it has none. A compiler runs again only if it would see them.
    pub fn input(&self, base: &Input) -> Result<Option<Input>> {
        if self.values.is_empty() {
            return Ok(None);
        }
        let mut opening = base.opening.clone();
        opening.overrides.extend_from_slice(&self.figures);
        match base.workload() {
            Some(workload) if !self.parameters.is_empty() => {
                Input::of_workload(workload.with_parameters(&self.parameters)?, &opening).map(Some)
            }
            _ => base.reopened(&opening).map(Some),
        }
    }
}
