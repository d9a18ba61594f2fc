//! Saving what the schedulers did to one function, and supplying it to the driver again.

use serde::{Deserialize, Serialize};

use super::arrangement::Arrangement;
use super::refusal::damaged;
use crate::compile::{Pass, PassObserver, PassState, Recorder};
use crate::diagnostic::Result;
use crate::program::{Function, InstId, SlotGaps};
use crate::reuse::{Phase, Store};
use crate::sched::{self, Attempt};

/// One function. A compiler takes each through all phases before the next, so each has its own store.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFunction {
    /// Absent if the input was allocated already.
    pre_ra: Option<SavedPreRa>,
    post_ra: Option<SavedPostRa>,
    pub store: Store,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedPreRa {
    initial: Arrangement,
    scheduled: Arrangement,
    attempts: Vec<Attempt>,
    sunk: Vec<InstId>,
    #[serde(default)]
    is_rolled_back: bool,
    /// Whether allocation would have found the liveness still in its memo.
    has_liveness: bool,
    /// Absent from the runs that were saved before the allocator knew of them.
    #[serde(default)]
    slot_gaps: Option<SlotGaps>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedPostRa {
    scheduled: Arrangement,
    attempts: Vec<Attempt>,
}

impl SavedFunction {
    pub fn is_past_allocation(&self) -> bool {
        self.post_ra.is_some()
    }

    pub fn lacks_slot_gaps(&self) -> bool {
        self.pre_ra.as_ref().is_some_and(|saved| saved.slot_gaps.is_none())
    }

    /// Its post-RA order goes too, since that was for the registers of an allocator without them.
    pub fn supply_slot_gaps(&mut self, gaps: SlotGaps) {
        self.pre_ra.as_mut().expect("only such a run lacks them").slot_gaps = Some(gaps);
        self.post_ra = None;
    }
}

/// Saves the model's own orders. The recorder corrects them by the compiler's, as it will again on resuming.
pub struct Saving<'a> {
    recorder: Recorder<'a>,
    initial: Option<Arrangement>,
    pre_ra: Option<SavedPreRa>,
    post_ra: Option<SavedPostRa>,
}

impl<'a> Saving<'a> {
    pub fn new(recorder: Recorder<'a>) -> Self {
        Self { recorder, initial: None, pre_ra: None, post_ra: None }
    }

    pub fn finish(self, store: Store) -> SavedFunction {
        SavedFunction { pre_ra: self.pre_ra, post_ra: self.post_ra, store }
    }
}

impl PassObserver for Saving<'_> {
    fn stand_in(&mut self, pass: Pass, state: &mut PassState) -> Result<bool> {
        self.recorder.stand_in(pass, state)
    }

    fn after_first_stage(&mut self, function: &Function) {
        self.initial = Some(Arrangement::new(self.recorder.input(), function));
        self.recorder.after_first_stage(function);
    }

    fn after(&mut self, pass: Pass, state: &mut PassState) -> Result<()> {
        match pass {
            Pass::PreRa => {
                self.pre_ra = Some(SavedPreRa {
                    initial: self.initial.take().expect("the first stage comes first"),
                    scheduled: Arrangement::new(self.recorder.input(), &state.function),
                    attempts: state.attempts.clone(),
                    sunk: state.sunk.clone(),
                    is_rolled_back: state.is_rolled_back,
                    has_liveness: state.liveness.is_filled(),
                    slot_gaps: Some(state.function.slot_gaps.clone()),
                });
            }
            Pass::PostRa => {
                let saved_already = self.pre_ra.as_ref().map_or(0, |saved| saved.attempts.len());
                self.post_ra = Some(SavedPostRa {
                    scheduled: Arrangement::new(self.recorder.latest(), &state.function),
                    attempts: state.attempts[saved_already..].to_vec(),
                });
            }
            Pass::Allocation | Pass::Waits => {}
        }
        self.recorder.after(pass, state)
    }
}

pub struct Resuming<'a> {
    pub recorder: Recorder<'a>,
    saved: SavedFunction,
}

impl<'a> Resuming<'a> {
    pub fn new(recorder: Recorder<'a>, saved: SavedFunction) -> Result<Self> {
        if saved.pre_ra.is_some() == recorder.input().allocated {
            return Err(damaged("its parts do not belong together"));
        }
        Ok(Self { recorder, saved })
    }

    fn restore_pre_ra(&mut self, saved: SavedPreRa, state: &mut PassState) -> Result<()> {
        self.recorder.after_first_stage(&saved.initial.apply(&state.function)?);
        state.function = saved.scheduled.apply(&state.function)?;
        if !saved.sunk.iter().all(|&id| state.function.instructions.is_valid(id)) {
            return Err(damaged("it names an instruction that does not exist"));
        }
        state.function.slot_gaps = saved.slot_gaps.expect("they are supplied where a run lacks them");
        state.sunk = saved.sunk;
        state.is_rolled_back = saved.is_rolled_back;
        state.attempts = within(saved.attempts, &state.function)?;
        if saved.has_liveness {
            // The saved store has the event of this computation already.
            sched::obtain_liveness(&mut Store::default(), &mut state.liveness, &state.function, Phase::PreRa);
        }
        Ok(())
    }
}

impl PassObserver for Resuming<'_> {
    fn stand_in(&mut self, pass: Pass, state: &mut PassState) -> Result<bool> {
        if let Some(saved) = self.saved.pre_ra.take_if(|_| pass == Pass::PreRa) {
            self.restore_pre_ra(saved, state)?;
            return Ok(true);
        }
        if let Some(saved) = self.saved.post_ra.take_if(|_| pass == Pass::PostRa) {
            state.function = saved.scheduled.apply(&state.function)?;
            state.attempts.extend(within(saved.attempts, &state.function)?);
            return Ok(true);
        }
        self.recorder.stand_in(pass, state)
    }

    fn after(&mut self, pass: Pass, state: &mut PassState) -> Result<()> {
        self.recorder.after(pass, state)
    }
}

/// The attempts, if they name only what the function has.
fn within(attempts: Vec<Attempt>, function: &Function) -> Result<Vec<Attempt>> {
    let fits = |attempt: &Attempt| {
        let mut named = attempt.before.iter().chain(&attempt.after);
        function.blocks.is_valid(attempt.block) && named.all(|&id| function.instructions.is_valid(id))
    };
    if attempts.iter().all(fits) { Ok(attempts) } else { Err(damaged("it names an instruction that does not exist")) }
}
