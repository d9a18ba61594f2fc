//! `schedlab check-llc`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::arguments::{OpeningFlags, StrategyFlags, TextOrJson};
use super::output::{Output, complain};
use super::progress::InterruptibleBar;
use super::status::Status;
use crate::compile::{Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::OrderTrial;
use crate::lab::differential::{SearchOptions, Searcher};
use crate::report;

const MAX_SEEDS: i64 = 1_000_000;

/// Run llc, and say block by block whether the prediction holds
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab check-llc kernel.ll --check\n  \
schedlab check-llc --search --seeds 1000 --reproducer bug.mir")]
// A search's cases compile in milliseconds, and shrinking a hang waits many times.
#[command(mut_arg("compiler_timeout", |timeout| timeout.default_value_if("search", "true", "10")))]
pub struct CheckLlc {
    /// LLVM IR or a workload, for both schedulers, or MIR, for the one that it enters; - for standard input
    #[arg(required_unless_present = "search")]
    input: Option<String>,
    /// Exit with 1 if any block differs, or the search finds something
    #[arg(long)]
    check: bool,
    /// Hold the register allocator to the compiler's, in the place of the schedulers
    #[arg(long, conflicts_with = "search")]
    allocation: bool,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    strategy: StrategyFlags,
    #[command(flatten)]
    opening: OpeningFlags,
    /// Check random DAGs, and shrink the first disagreement, crash or hang; a compile may take 10 seconds by default
    #[arg(long, help_heading = "Search", conflicts_with_all = ["input", "strategy", "pipeline", "functions", "hot_loop"])]
    search: bool,
    /// The first seed
    #[arg(long, help_heading = "Search", conflicts_with = "input", value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many seeds to try
    #[arg(long, help_heading = "Search", conflicts_with = "input", value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_SEEDS))]
    seeds: u32,
    /// The most tries in shrinking
    #[arg(long, help_heading = "Search", conflicts_with = "input", value_name = "N", default_value_t = 1000)]
    budget: usize,
    /// Where to write the shrunk case [default: after the report]
    #[arg(long, help_heading = "Search", conflicts_with = "input", value_name = "FILE")]
    reproducer: Option<PathBuf>,
}

impl CheckLlc {
    pub fn execute(self) -> Result<Status> {
        let opening = Opening::from(self.opening.clone());
        let holds = match &self.input {
            Some(input) => self.check_input(input, &opening)?,
            None => self.search(&opening)?,
        };
        Ok(if self.check && !holds { Status::Found } else { Status::Done })
    }

    fn check_input(&self, name: &str, opening: &Opening) -> Result<bool> {
        let strategy = self.strategy.load()?;
        let trial = OrderTrial::new(Input::open(name, opening)?, strategy.as_ref())?;
        complain(&trial.input.warnings);
        if self.allocation {
            let agreement = trial.allocation()?;
            return self.print(&agreement, &report::allocation(&agreement)).map(|()| agreement.holds);
        }
        let agreement = trial.agreement()?;
        self.print(&agreement, &report::agreement(&agreement)).map(|()| agreement.holds)
    }

    fn print(&self, result: &impl Serialize, text: &str) -> Result<()> {
        match self.format {
            TextOrJson::Text => Output::Standard.write_text(text),
            TextOrJson::Json => Output::Standard.write_json(result),
        }
    }

    fn search(&self, opening: &Opening) -> Result<bool> {
        let searcher = Searcher::new(opening)?;
        let file = self.reproducer.as_deref().map(|path| Output::open(Some(path))).transpose()?;
        if let Some(file) = &file {
            file.spare(searcher.first.supporting_files()?.iter().chain(&opening.compiler))?;
        }
        // llc tells MIR from IR by the ending.
        let (right, wrong) = if searcher.is_of_mir() { ("mir", "ll") } else { ("ll", "mir") };
        if self.reproducer.as_ref().and_then(|path| path.extension()).is_some_and(|ending| ending == wrong) {
            let message = format!("with this compiler the reproducer is a `.{right}` file, and no `.{wrong}` file");
            return Err(Diagnostic::new(message).help("an llc is given MIR; clang and Triton read only IR"));
        }
        complain(&searcher.warnings);
        let options = SearchOptions { first_seed: self.seed, seeds: self.seeds, budget: self.budget };
        let search = searcher.search(&options, &InterruptibleBar::new("reporting what is found so far"))?;
        let mut text = report::differential(&search);
        match (&search.reproducer, file) {
            (Some(reproducer), Some(file)) => file.write(&reproducer.text)?,
            (Some(reproducer), None) => text += &format!("\n{}", reproducer.text),
            (None, _) => {}
        }
        self.print(&search, &text)?;
        let Some(first) = search.errors.first() else { return Ok(search.holds) };
        let error = Diagnostic::new(format!("seed {}: {}", first.seed, first.message));
        Err(match search.errors.len() {
            1 => error,
            count => error.help(format!("the JSON has all {count} errors")),
        })
    }
}
