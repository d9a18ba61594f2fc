//! The comparisons of many inputs, as one.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::options::check_rows;
use super::result::Comparison;
use super::summary::{SuiteCase, summarise};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};

/// Collects them one by one, so that only one input need be open at a time. All have the same options.
#[derive(Default)]
pub struct SuiteResults {
    names: Vec<String>,
    comparisons: Vec<Comparison>,
    failures: Vec<(String, Diagnostic)>,
}

impl SuiteResults {
    /// An input that fails does so for every contender, and the others go on.
    pub fn add(&mut self, name: &str, result: Result<Comparison>) -> Result<()> {
        self.names.push(name.to_owned());
        match result {
            Ok(comparison) => self.comparisons.push(comparison),
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(error) => self.failures.push((name.to_owned(), error)),
        }
        let rows = self.comparisons.iter().map(|found| found.rankings.len() * found.contenders.len());
        check_rows(&[rows.sum()]).map(drop)
    }

    /// Fails if every input has.
    pub fn finish(self) -> Result<Comparison> {
        let Self { names, comparisons, failures } = self;
        let Some(first) = comparisons.first() else {
            let first = failures.into_iter().next().map(|(_, error)| error);
            return Err(first.unwrap_or_else(|| Diagnostic::new("there is no input to compare")));
        };
        let list = |items: IndexSet<&str>| Vec::from_iter(items).join(", ");
        let mut contenders = first.contenders.clone();
        for (position, contender) in contenders.iter_mut().enumerate() {
            contender.target = list(comparisons.iter().map(|found| &*found.contenders[position].target).collect());
        }
        let compilers = list(comparisons.iter().filter_map(|found| found.compiler.as_deref()).collect());
        let warnings: IndexSet<&String> = comparisons.iter().flat_map(|found| &found.warnings).collect();

        let mut rankings: Vec<_> = comparisons.iter().flat_map(|found| found.rankings.iter().cloned()).collect();
        let mut owners = FxHashMap::<String, IndexSet<String>>::default();
        for ranking in &rankings {
            owners.entry(ranking.short_name.clone()).or_default().insert(ranking.input.clone());
        }
        for ranking in rankings.iter_mut().filter(|ranking| owners[&ranking.short_name].len() > 1) {
            ranking.short_name = format!("{}: {}", ranking.input, ranking.short_name);
        }
        let failed = |(name, error): (String, Diagnostic)| SuiteCase {
            name,
            ranking: None,
            against_reference: None,
            error: Some(error.to_string()),
        };
        let failed_inputs: Vec<SuiteCase> = failures.into_iter().map(failed).collect();
        Ok(Comparison {
            input: names.join(", "),
            inputs: names,
            compiler: Some(compilers).filter(|names| !names.is_empty()),
            policy: first.policy,
            axes: first.axes.clone(),
            summary: summarise(contenders.len(), &rankings, &failed_inputs),
            contenders,
            rankings,
            warnings: warnings.into_iter().cloned().collect(),
        })
    }
}
