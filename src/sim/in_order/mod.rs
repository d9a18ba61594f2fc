//! A compute unit whose waves each issue in order, one instruction a cycle.
//!
//! Time jumps from one issue to the next. A SIMD runs on by itself until it comes to an instruction that needs a
//! shared unit or a barrier. Those take their turns in order of time, and of several the one that has waited longest.

mod banks;
mod barriers;
mod distances;
mod wave;

use std::cmp::Reverse;
use std::hash::Hasher;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use self::banks::BankQueue;
use self::distances::DistanceTimers;
use self::wave::{Wave, WaveState};
use super::estimate::StallCause;
use super::in_flight::InFlight;
use super::issue::{Reservation, ReservationTable, UnitHold, UnitShape};
use super::record::{Earliest, IssueEvent, Issuer, SimulationRecord, StallReason};
use super::steady::CoreModel;
use super::trace::{StepAction, Trace};
use super::workgroup::Workgroups;
use crate::target::{Arbitration, HardwareModel};

/// The cycle in which an instruction could issue, and that since which it has waited. The lesser goes first.
type Turn = (u64, u64);
const AT_ONCE: Turn = (0, 0);
const NEVER: Turn = (u64::MAX, u64::MAX);

/// An opcode's units, as positions in the compute unit's table.
struct PlacedHolds {
    holds: SmallVec<[UnitHold; 2]>,
    bus: Option<UnitHold>,
    /// All of those, with its own unit last.
    gates: SmallVec<[usize; 4]>,
    /// Its issue port, where another wave can be in the way there.
    port: Option<usize>,
}

struct Simd {
    /// When it last issued.
    now: u64,
    /// No later than its next instruction's turn.
    turn: Turn,
    waves_at_barrier: u32,
    /// By opcode.
    placed: Vec<PlacedHolds>,
    /// When each port is free.
    ports: Vec<Reservation<Issuer>>,
    distances: DistanceTimers,
}

pub struct InOrderCore<'a> {
    hardware: &'a HardwareModel,
    trace: &'a Trace,
    workgroups: Workgroups,
    simds: Vec<Simd>,
    /// Wave `n` is on SIMD `n` modulo their number, and is older than those after it.
    waves: Vec<Wave>,
    /// Each of the target's units, once for each set of SIMDs that share it.
    units: ReservationTable<Issuer>,
    /// For each of those, its position among the target's units.
    unit_kinds: Vec<usize>,
    in_flight: Option<InFlight<Issuer>>,
    banks: Option<BankQueue>,
    /// When all that has issued is done.
    end: u64,
}

impl<'a> InOrderCore<'a> {
    pub fn new(
        hardware: &'a HardwareModel,
        trace: &'a Trace,
        workgroups: Workgroups,
        record: &mut SimulationRecord,
    ) -> Self {
        let (simds, waves) = (record.simds as usize, record.waves);
        let sets = |unit: usize| simds.div_ceil(hardware.sharers(unit) as usize);
        let unit_kinds: Vec<usize> = (0..hardware.units.len()).flat_map(|unit| vec![unit; sets(unit)]).collect();
        // A lone wave issues once a cycle at most, so it never finds a unit of its own busy that is held for no longer.
        let mut can_be_busy: Vec<bool> =
            (0..hardware.units.len()).map(|unit| waves > 1 || hardware.sharers(unit) > 1).collect();
        for model in &trace.opcodes {
            for &(unit, cycles) in model.cost.holds.iter().chain(&model.bus) {
                can_be_busy[unit] |= cycles > 1 || model.cost.holds.len() > 1 || model.delay > 0 || model.uses_banks;
            }
        }
        let simd = |number: usize| {
            let place = |&(unit, cycles): &UnitHold| {
                let first = unit_kinds.partition_point(|&kind| kind < unit);
                (first + number / hardware.sharers(unit) as usize, cycles)
            };
            let placed = trace.opcodes.iter().map(|model| {
                let holds: SmallVec<[UnitHold; 2]> =
                    model.cost.holds.iter().filter(|hold| can_be_busy[hold.0]).map(place).collect();
                let bus = model.bus.as_ref().map(place);
                let gates = bus.iter().chain(holds.iter().rev()).map(|&(unit, _)| unit).collect();
                let port = model.cost.unit().filter(|_| waves > 1).map(|unit| hardware.port(unit));
                PlacedHolds { holds, bus, gates, port }
            });
            Simd {
                now: 0,
                turn: AT_ONCE,
                waves_at_barrier: 0,
                placed: placed.collect(),
                ports: vec![Reservation::default(); hardware.units.len()],
                distances: DistanceTimers::new(hardware, true),
            }
        };
        let own_distances = DistanceTimers::new(hardware, false);
        let mut core = Self {
            hardware,
            trace,
            workgroups,
            simds: (0..simds).map(simd).collect(),
            waves: (0..record.simds * waves).map(|number| Wave::new(number, trace, own_distances.clone())).collect(),
            units: ReservationTable::new(unit_kinds.iter().map(|&unit| UnitShape::of(&hardware.units[unit]))),
            unit_kinds,
            in_flight: InFlight::new(hardware, trace.costs(), 1),
            banks: hardware.bank_rate().map(|rate| BankQueue::new(rate, trace.lds_conflicts)),
            end: 0,
        };
        core.start(record);
        core
    }

    /// When the wave's next instruction can issue, given all that it shares with other waves.
    #[inline(always)]
    fn earliest(&self, simd: &Simd, wave: &Wave) -> Earliest {
        let step = &self.trace.steps[wave.at.step as usize];
        let model = self.trace.model(step);
        let placed = &simd.placed[step.opcode as usize];
        let mut earliest = wave.ready;
        simd.distances.hold(model, &mut earliest);
        for &unit in placed.gates.as_slice() {
            let Reservation { until, owner } = self.units.gate(unit);
            // A tie with an operand goes to the unit, since breaking the dependence would gain nothing. Its own
            // unit comes last, and so wins every tie.
            if until >= earliest.cycle && until > wave.next {
                let cause = if self.units.shape(unit).queue > 0 { StallCause::Queue } else { StallCause::Unit };
                earliest =
                    Earliest { cycle: until, reason: Some(StallReason::on(cause, Some(self.unit_kinds[unit]), owner)) };
            }
        }
        if model.cost.bytes > 0
            && let Some(InFlight { gate, .. }) = self.in_flight
        {
            earliest.not_before(gate.until, || StallReason::on(StallCause::InFlight, None, gate.owner));
        }
        if let Some(port) = placed.port {
            // A short wait for the port does not hide a longer one that came before it.
            let Reservation { until, owner } = simd.ports[port];
            let waits_longer = until.saturating_sub(earliest.cycle) > earliest.cycle.saturating_sub(wave.next);
            let earlier_reason = earliest.reason.filter(|_| !waits_longer);
            earliest
                .not_before(until, || earlier_reason.unwrap_or(StallReason::on(StallCause::OtherWave, None, owner)));
        }
        earliest
    }

    /// The wave that issues next on a SIMD, unless other SIMDs get in its way, and when.
    #[inline]
    fn arbitrate(&self, number: usize) -> Option<(usize, Earliest)> {
        let simd = &self.simds[number];
        if self.waves.len() == self.simds.len() {
            let wave = &self.waves[number];
            return (wave.state == WaveState::Running).then(|| (number, self.earliest(simd, wave)));
        }
        let by_iteration = self.hardware.arbitration == Arbitration::EarliestIteration;
        let rank =
            |wave: &Wave, cycle: u64| (cycle, Reverse(wave.priority), if by_iteration { wave.iteration } else { 0 });
        let mut best: Option<(usize, Earliest)> = None;
        let mut index = number;
        while let Some(wave) = self.waves.get(index) {
            if wave.state == WaveState::Running && best.is_none_or(|(_, best)| wave.ready.cycle <= best.cycle) {
                let earliest = self.earliest(simd, wave);
                if best.is_none_or(|(rival, best)| rank(wave, earliest.cycle) < rank(&self.waves[rival], best.cycle)) {
                    best = Some((index, earliest));
                }
            }
            index += self.simds.len();
        }
        best
    }

    /// Runs the SIMD whose turn it is for as long as no other can get in its way.
    fn take_turn(&mut self, record: &mut SimulationRecord) -> TurnEnd {
        let (mut number, mut first, mut others) = (0, NEVER, NEVER);
        for (position, simd) in self.simds.iter().enumerate() {
            if simd.turn < first {
                (number, first, others) = (position, simd.turn, first);
            } else if simd.turn < others {
                others = simd.turn;
            }
        }
        if first == NEVER {
            return TurnEnd::AllFinished;
        }
        while let Some((index, earliest)) = self.arbitrate(number) {
            let wave = &self.waves[index];
            // A wait of one cycle gives no precedence. Real waves drift a little apart, whereas strict turns would keep two
            // SIMDs in step, and in each other's way at every short burst.
            let turn = (earliest.cycle, if earliest.cycle > wave.next + 1 { wave.next } else { earliest.cycle });
            // Another SIMD may release a wave of this one, which might then go first.
            let is_exposed = || {
                self.trace.model(&self.trace.steps[wave.at.step as usize]).is_shared
                    || self.simds[number].waves_at_barrier > 0
            };
            if turn > others && is_exposed() {
                self.simds[number].turn = turn;
                return TurnEnd::Yielded;
            }
            self.issue(number, index, earliest, record);
            let is_at_barrier = self.step(index, record);
            let has_iterated = index == 0 && self.waves[0].at.step == 0;
            if is_at_barrier || has_iterated {
                self.simds[number].turn = turn;
                return if has_iterated { TurnEnd::Iterated } else { TurnEnd::Yielded };
            }
        }
        self.simds[number].turn = NEVER;
        TurnEnd::Yielded
    }

    /// Issues the wave's next instruction.
    #[inline]
    fn issue(&mut self, number: usize, index: usize, earliest: Earliest, record: &mut SimulationRecord) {
        let now = earliest.cycle;
        let (simd, wave) = (&mut self.simds[number], &mut self.waves[index]);
        let by = wave.at;
        let step = &self.trace.steps[by.step as usize];
        let model = self.trace.model(step);
        let placed = &simd.placed[step.opcode as usize];
        debug_assert!(now >= simd.now && now >= wave.next, "time runs forwards");
        simd.now = now;

        // As in a thread trace, an instruction issues with its prefix if nothing would have held it then.
        let with_prefix = now - u64::from(model.prefix);
        let is_unhindered = || now == wave.next && self.units.start_cycle(&placed.holds, with_prefix) == with_prefix;
        let issue = if model.prefix > 0 && is_unhindered() { with_prefix } else { now };

        let mut arrival = now + u64::from(model.delay);
        if model.uses_banks {
            arrival =
                self.banks.as_mut().expect("an opcode uses banks that exist").serve(arrival, model.cost.interval());
        }
        let start = if placed.holds.is_empty() { arrival } else { self.units.reserve(&placed.holds, arrival, by) };
        let done = start + u64::from(model.cost.latency);
        if let Some(bus) = placed.bus {
            self.units.reserve(&[bus], now, by);
        }
        if let Some(port) = placed.port {
            simd.ports[port] = Reservation { until: now + 1, owner: by };
        }
        if let Some(in_flight) = self.in_flight.as_mut().filter(|_| model.cost.bytes > 0) {
            in_flight.add(Reservation { until: done, owner: by }, model.cost.bytes);
        }
        if !model.starts.is_empty() {
            simd.distances.issue(model, now, by);
            wave.distances.issue(model, now, by);
        }
        wave.expect_result(&step.counters, now, if step.is_hidden { now } else { done });
        if !self.trace.repeats {
            self.end = self.end.max(start + model.cost.duration());
        }

        // A nop does no work, so all its cycles count as a stall.
        let (used, idle) = match step.action {
            StepAction::Idle(cycles) => (0, u64::from(cycles)),
            _ => (model.transfer, 0),
        };
        record.issue(IssueEvent { by, issue, start }, used);
        wave.stall_until(now, earliest.reason, record);
        if idle > 0 {
            record.stall(by, idle, StallReason::plain(StallCause::WaitStates));
        }
        wave.next = now + u64::from(used) + idle;
        wave.ready = Earliest::at(wave.next);
        if step.is_taken_branch {
            let fetched = wave.next + u64::from(self.hardware.taken_branch);
            wave.ready.not_before(fetched, || StallReason::on(StallCause::Branch, None, by));
        }
        if let StepAction::SetPriority(priority) = step.action {
            wave.priority = priority;
        }
    }

    /// Moves a wave to its next instruction, and says whether that is a barrier.
    #[inline]
    fn step(&mut self, index: usize, record: &mut SimulationRecord) -> bool {
        let wave = &mut self.waves[index];
        wave.at.step += 1;
        if wave.at.step as usize == self.trace.steps.len() {
            wave.at.step = 0;
            wave.iteration += 1;
            if !self.trace.repeats {
                wave.state = WaveState::Finished;
                return false;
            }
        }
        wave.prepare(self.trace, record);
        let is_barrier = matches!(self.trace.steps[wave.at.step as usize].action, StepAction::Barrier);
        if is_barrier {
            self.arrive_at_barrier(index);
        }
        is_barrier
    }

    /// Charges each wave the time that it has lost so far. Otherwise one that older waves starve would cost nothing.
    fn settle(&mut self, record: &mut SimulationRecord) {
        for index in 0..self.waves.len() {
            let (simd, wave) = (&self.simds[index % self.simds.len()], &self.waves[index]);
            let reason = match wave.state {
                WaveState::Running => self.earliest(simd, wave).reason,
                WaveState::AtBarrier => Some(StallReason::plain(StallCause::Barrier)),
                WaveState::Finished => continue,
            };
            self.waves[index].stall_until(simd.now, reason, record);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TurnEnd {
    Yielded,
    /// Wave 0 has issued an iteration's last instruction.
    Iterated,
    AllFinished,
}

impl CoreModel for InOrderCore<'_> {
    fn iterate(&mut self, record: &mut SimulationRecord) {
        while self.take_turn(record) == TurnEnd::Yielded {}
        self.settle(record);
        // The turns only save work, and so stay out of the state that is compared.
        self.simds.iter_mut().for_each(|simd| simd.turn = AT_ONCE);
    }

    fn fingerprint(&self, state: &mut FxHasher) {
        let now = self.simds.iter().map(|simd| simd.now).min().expect("there is a SIMD");
        for cycle in self.units.ends() {
            state.write_u64(cycle.saturating_sub(now));
        }
        self.in_flight.iter().for_each(|in_flight| in_flight.fingerprint(now, state));
        self.banks.iter().for_each(|banks| banks.fingerprint(now, state));
        for simd in &self.simds {
            simd.ports.iter().for_each(|port| state.write_u64(port.until.saturating_sub(now)));
            simd.distances.fingerprint(now, state);
        }
        for wave in &self.waves {
            if self.hardware.arbitration == Arbitration::EarliestIteration {
                state.write_u32(wave.iteration.wrapping_sub(self.waves[0].iteration));
            }
            wave.fingerprint(self.trace, now, state);
        }
    }

    fn drain(&mut self, record: &mut SimulationRecord) {
        while self.take_turn(record) != TurnEnd::AllFinished {}
        let end = self.waves.iter().map(|wave| wave.next).fold(self.end, u64::max);
        for wave in &self.waves {
            debug_assert!(wave.state == WaveState::Finished, "no wave is left at a barrier");
            record.stall(wave.at, end - wave.next, StallReason::plain(StallCause::Drain));
        }
    }
}
