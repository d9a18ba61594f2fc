//! Which register units are taken in which slots.

use ndarray::Array2;

use super::range::{LiveRange, Segment, runs};
use super::timeline::Slot;

/// One bit for each unit and slot. A row holds the same 64 slots of all units, so that the search
/// for a short range's register reads adjacent words.
pub struct Matrix(Array2<u64>);

impl Matrix {
    pub fn new(units: usize, slots: Slot) -> Self {
        Self(Array2::zeros((slots.div_ceil(u64::BITS) as usize, units)))
    }

    /// The first of the places where `range` meets nothing.
    pub fn first_free(&self, range: &LiveRange, places: &[u16]) -> Option<u16> {
        // One word turns away nearly every place that is taken.
        let Some(segment) = range.segments.iter().max_by_key(|segment| segment.end - segment.start) else {
            return places.first().copied();
        };
        let (row, mask) = words(segment).next()?;
        let row = self.0.row(row);
        let row = &row.as_slice()?[segment.lanes.trailing_zeros() as usize..];
        places.iter().copied().find(|&place| row[usize::from(place)] & mask == 0 && self.is_free(range, place))
    }

    pub fn is_free(&self, range: &LiveRange, place: u16) -> bool {
        let (columns, cells) = (self.0.ncols(), self.0.as_slice().unwrap_or_default());
        range.segments.iter().all(|segment| {
            spans(segment, place, columns).all(|(span, mask)| cells[span].iter().all(|cell| cell & mask == 0))
        })
    }

    pub fn take(&mut self, range: &LiveRange, place: u16) {
        self.update(range, place, |cell, mask| *cell |= mask);
    }

    pub fn release(&mut self, range: &LiveRange, place: u16) {
        self.update(range, place, |cell, mask| *cell &= !mask);
    }

    fn update(&mut self, range: &LiveRange, place: u16, change: impl Fn(&mut u64, u64)) {
        let (columns, cells) = (self.0.ncols(), self.0.as_slice_mut().unwrap_or_default());
        for segment in &range.segments {
            for (span, mask) in spans(segment, place, columns) {
                cells[span].iter_mut().for_each(|cell| change(cell, mask));
            }
        }
    }
}

/// The rows that a segment crosses, each with its bits in that row.
fn words(segment: &Segment) -> impl Iterator<Item = (usize, u64)> + use<> {
    let (first, last) = (segment.start, segment.end - 1);
    (first / u64::BITS..=last / u64::BITS).map(move |row| {
        let (low, high) = (first.saturating_sub(row * u64::BITS), (last - row * u64::BITS).min(u64::BITS - 1));
        (row as usize, (u64::MAX << low) & (u64::MAX >> (u64::BITS - 1 - high)))
    })
}

fn spans(segment: &Segment, place: u16, columns: usize) -> impl Iterator<Item = (std::ops::Range<usize>, u64)> {
    runs(segment.lanes).flat_map(move |(lane, count)| {
        words(segment).map(move |(row, mask)| {
            let start = row * columns + usize::from(place + lane);
            (start..start + usize::from(count), mask)
        })
    })
}
