//! A timeline laid out on tracks, and its form as a trace for Perfetto.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::words::word;
use crate::asm;
use crate::compile::{Compiled, Input};
use crate::program::short_name;
use crate::reuse::Phase;
use crate::sim::{Estimate, TimelineEntry};

/// A unit's work or a wave's stalls, in order of time. No two slices of a track overlap.
pub struct TimelineTrack<'a> {
    pub name: String,
    pub is_stalls: bool,
    pub slices: Vec<TimelineSlice<'a>>,
}

pub struct TimelineSlice<'a> {
    pub start: f64,
    pub length: f64,
    pub entry: &'a TimelineEntry,
}

/// The units' tracks, then the stalls'. A unit that holds several instructions at once gets several tracks.
pub fn tracks(estimate: &Estimate) -> Vec<TimelineTrack<'_>> {
    // A unit is keyed without a wave, so that the units sort first.
    let mut owners: BTreeMap<(Option<u32>, &str), Vec<TimelineSlice<'_>>> = BTreeMap::new();
    for entry in &estimate.timeline {
        let work = TimelineSlice { start: entry.start as f64, length: (entry.release - entry.start) as f64, entry };
        owners.entry((None, entry.unit.as_deref().unwrap_or("waits and nops"))).or_default().push(work);
        if let Some(stall) = &entry.stall {
            let start = (entry.issue as f64 - stall.cycles).max(0.0);
            let lost = TimelineSlice { start, length: entry.issue as f64 - start, entry };
            let stalls = owners.entry((Some(entry.wave), "stalls")).or_default();
            if lost.length > 0.0 {
                stalls.push(lost);
            }
        }
    }
    let mut tracks: Vec<TimelineTrack<'_>> = Vec::new();
    for ((wave, name), mut slices) in owners {
        let name = wave.filter(|_| estimate.waves > 1).map_or(name.to_owned(), |wave| format!("{name}, wave {wave}"));
        let first = tracks.len();
        slices.sort_by(|one, other| one.start.total_cmp(&other.start));
        for slice in slices {
            let is_free = |track: &&mut TimelineTrack<'_>| {
                track.slices.last().is_none_or(|last| last.start + last.length <= slice.start)
            };
            match tracks[first..].iter_mut().find(is_free) {
                Some(track) => track.slices.push(slice),
                None => {
                    tracks.push(TimelineTrack { name: name.clone(), is_stalls: wave.is_some(), slices: vec![slice] })
                }
            }
        }
    }
    tracks
}

/// Chrome's JSON trace format, with a process for each function and a microsecond for each cycle.
pub fn perfetto(input: &Input, functions: &[Compiled]) -> Value {
    let mut events = Vec::new();
    for (process, compiled) in (1..).zip(functions) {
        let function = compiled.after(Phase::Waits);
        let title = format!("{} on {} (estimate; 1 µs is 1 cycle)", short_name(compiled.name()), input.target.name);
        events.push(json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": title}}));
        for track in tracks(&compiled.estimate) {
            // Perfetto takes a thread's id to be unique among all processes.
            let thread = functions.len() + events.len();
            events.push(
                json!({"ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": {"name": track.name}}),
            );
            for TimelineSlice { start, length, entry } in track.slices {
                let mut arguments =
                    json!({"instruction": asm::print(&input.target, function, entry.instruction), "wave": entry.wave});
                let (name, category) = match entry.stall.as_ref().filter(|_| track.is_stalls) {
                    Some(stall) => {
                        arguments["waited_for"] =
                            json!(entry.waited_for.map(|id| asm::print(&input.target, function, id)));
                        arguments["waited_for_wave"] = json!(entry.waited_for_wave);
                        (stall.describe(), "stall".to_owned())
                    }
                    None => {
                        arguments["result_ready"] = json!(entry.end);
                        let instruction = &function[entry.instruction];
                        (instruction.opcode.name.clone(), word(instruction.class()))
                    }
                };
                events.push(json!({
                    "ph": "X", "name": name, "cat": category, "pid": process, "tid": thread,
                    "ts": start, "dur": length, "args": arguments,
                }));
            }
        }
    }
    json!({"traceEvents": events})
}
