//! The search among a function's attributes: its accumulator registers, its waves and its scheduler.
//!
//! They act before the scheduler, or choose it, so each setting takes a compile. Those that gain are combined.

use super::admission::Evaluation;
use super::options::{TuneForm, TuneOptions};
use super::proposal::Proposal;
use super::result::Trial;
use super::trials::TrialRunner;
use crate::diagnostic::Result;
use crate::program::{Budget, Function};
use crate::sched::STRATEGY_ATTRIBUTE;
use crate::target::{Picker, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// No accumulator registers.
    Accumulators,
    /// Registers for so many waves on a SIMD, and no effort for more.
    Waves(u32),
    Scheduler,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttributeSetting {
    pub kind: AttributeKind,
    pub key: String,
    pub value: String,
}

/// The attributes under which directives are searched for.
pub struct ChosenAttributes {
    pub settings: Vec<AttributeSetting>,
    /// Those of them that gained nothing by themselves. They may still leave the search more registers.
    pub tied: Vec<AttributeSetting>,
    /// What they come to with the directives as written.
    pub evaluation: Evaluation,
}

impl ChosenAttributes {
    pub fn none(as_written: Evaluation) -> Self {
        Self { settings: Vec::new(), tied: Vec::new(), evaluation: as_written }
    }

    /// Takes the fastest of some trials, each of which adds one setting, unless it is slower.
    fn adopt(&mut self, trials: &[Trial]) {
        let admitted = trials.iter().rev().filter_map(|trial| Some((trial, trial.admitted_cycles()?)));
        let Some((trial, cycles)) = admitted.min_by(|one, other| one.1.total_cmp(&other.1)) else { return };
        if cycles > self.evaluation.estimate.cycles {
            return;
        }
        if cycles == self.evaluation.estimate.cycles {
            self.tied.extend(trial.proposal.attributes.last().cloned());
        }
        self.settings.clone_from(&trial.proposal.attributes);
        self.evaluation.clone_from(trial.verdict.evaluation().expect("it was admitted"));
    }

    /// A winner without the settings that only tied, if it has any. Nobody should be told to add one for nothing.
    pub fn without_tied(&self, winner: &Proposal) -> Option<Proposal> {
        let mut plainer = winner.clone();
        plainer.attributes.retain(|setting| !self.tied.contains(setting));
        (plainer.attributes.len() < winner.attributes.len()).then_some(plainer)
    }
}

pub struct AttributeSearch<'a> {
    pub runner: &'a TrialRunner<'a>,
    pub options: &'a TuneOptions,
    /// As it reaches the scheduler.
    pub original: &'a Function,
}

impl AttributeSearch<'_> {
    /// Adds its trials to the others.
    pub fn run(&self, trials: &mut Vec<Trial>) -> Result<ChosenAttributes> {
        let mut chosen = ChosenAttributes::none(self.runner.requirements.before.clone());
        // Inline assembly may count on registers or an order that no check follows.
        if self.original.instructions.values().any(|instruction| instruction.is_inline_asm()) {
            return Ok(chosen);
        }
        let accumulators = self.trials(&chosen.settings, self.accumulators(&chosen.evaluation), trials)?;
        chosen.adopt(&trials[accumulators..]);
        let waves = self.trials(&chosen.settings, self.waves(&chosen.evaluation), trials)?;
        chosen.adopt(&trials[waves..]);
        // Some schedulers ignore directives, so each only competes with the search, which keeps the function's own.
        self.trials(&chosen.settings, self.schedulers(), trials)?;
        Ok(chosen)
    }

    /// Tries each setting together with `chosen`, and returns where those trials start.
    fn trials(
        &self,
        chosen: &[AttributeSetting],
        mut settings: Vec<AttributeSetting>,
        trials: &mut Vec<Trial>,
    ) -> Result<usize> {
        let start = trials.len();
        let named = &self.original.attributes.named;
        settings.retain(|setting| !setting.key.is_empty() && named.get(&setting.key) != Some(&setting.value));
        // Attributes get half of the trials, and each of their three kinds an equal share of those.
        if let Some(most) = self.options.most_trials.map(|most| most as usize / 2) {
            settings.truncate(most.div_ceil(3).min(most.saturating_sub(start)));
        }
        if !self.runner.progress.is_cancelled() {
            let proposals = settings.into_iter().map(|setting| Proposal::of_attributes([chosen, &[setting]].concat()));
            trials.extend(self.runner.trials(proposals.collect())?);
        }
        Ok(start)
    }

    fn accumulators(&self, reference: &Evaluation) -> Vec<AttributeSetting> {
        // A callee may use them, and clang has no spelling for the attribute.
        let has_calls = self.original.instructions.values().any(|instruction| instruction.is(Traits::CALL));
        if reference.usage.accumulator == 0 || has_calls || self.options.form != TuneForm::Ir {
            return Vec::new();
        }
        let key = self.runner.predictor.target.occupancy.attributes.accumulators.clone();
        vec![AttributeSetting { kind: AttributeKind::Accumulators, key, value: "0".to_owned() }]
    }

    /// Those that the launch leaves, if the scheduler aims at more. Then one more, and one fewer.
    fn waves(&self, reference: &Evaluation) -> Vec<AttributeSetting> {
        let predictor = self.runner.predictor;
        let (target, attributes) = (predictor.target, &self.original.attributes);
        let occupancy = reference.occupancy;
        let budget = Budget::new(target, attributes);
        let mut counts = Vec::new();
        if budget.final_occupancy(reference.usage) > occupancy {
            counts.push(occupancy);
        }
        // With a fixed number of waves, the cycles would not show what a wave is worth.
        if predictor.options.waves_at(occupancy + 1) > predictor.options.waves_at(occupancy) {
            let with_more = predictor.launch.occupancy(target, attributes, occupancy + 1);
            counts.extend(with_more.ok().filter(|&waves| waves > occupancy && waves <= budget.occupancy));
            let fewest = self.options.min_occupancy.unwrap_or(1);
            // It pays only through directives that use the registers, and so takes many trials.
            let may_lose_one = self.options.most_trials.is_none();
            counts.extend(Some(occupancy - 1).filter(|&waves| may_lose_one && waves >= fewest.max(1)));
        }
        let setting = |waves: u32| AttributeSetting {
            kind: AttributeKind::Waves(waves),
            key: target.occupancy.attributes.waves.clone(),
            value: format!("{waves},{waves}"),
        };
        counts.into_iter().map(setting).collect()
    }

    fn schedulers(&self) -> Vec<AttributeSetting> {
        let setting = |name: &String| AttributeSetting {
            kind: AttributeKind::Scheduler,
            key: STRATEGY_ATTRIBUTE.to_owned(),
            value: name.clone(),
        };
        let mut strategies = Vec::from_iter(&self.runner.predictor.target.compiler.scheduling.strategies);
        // One that only has other rules differs least from the usual scheduler.
        strategies.sort_by_key(|(_, strategy)| strategy.picker == Picker::Rules);
        strategies.into_iter().map(|(name, _)| setting(name)).collect()
    }
}

/// The attributes of the fastest admitted trial of another scheduler.
pub fn fastest_scheduler(trials: &[Trial]) -> Option<&[AttributeSetting]> {
    let has_scheduler =
        |trial: &&Trial| trial.proposal.attributes.iter().any(|setting| setting.kind == AttributeKind::Scheduler);
    let admitted = trials.iter().filter(has_scheduler).filter_map(|trial| Some((trial, trial.admitted_cycles()?)));
    admitted.min_by(|one, other| one.1.total_cmp(&other.1)).map(|(trial, _)| trial.proposal.attributes.as_slice())
}
