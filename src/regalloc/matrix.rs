//! Which register units are taken in which slots.

use ndarray::Array2;

use super::interval::{FirstUnit, LiveInterval, LiveSegment, lane_runs};
use super::slot_indexes::SlotIndex;

const ROW_MAJOR: &str = "the matrix is made in row-major order, and never sliced";

/// Models `LiveRegMatrix` (LiveRegMatrix.h), for the question whether a register is free.
///
/// One bit for each unit and slot. A row holds the same 64 slots of all units, so that the search
/// for a short interval's register reads adjacent words.
pub struct LiveRegMatrix(Array2<u64>);

impl LiveRegMatrix {
    pub fn new(units: usize, slots: SlotIndex) -> Self {
        Self(Array2::zeros((slots.div_ceil(u64::BITS) as usize, units)))
    }

    /// The first register of `order` in which nothing interferes with `interval`.
    pub fn first_free(&self, interval: &LiveInterval, order: &[FirstUnit]) -> Option<FirstUnit> {
        // One word turns away nearly every register that is taken.
        let Some(segment) = interval.segments.iter().max_by_key(|segment| segment.end - segment.start) else {
            return order.first().copied();
        };
        let (row, mask) = words(segment).next().expect("a segment is never empty");
        let row = self.0.row(row);
        let row = &row.as_slice().expect(ROW_MAJOR)[segment.lanes.trailing_zeros() as usize..];
        order.iter().copied().find(|&unit| row[usize::from(unit)] & mask == 0 && self.is_free(interval, unit))
    }

    /// Models `LiveRegMatrix::checkInterference` (LiveRegMatrix.cpp).
    pub fn is_free(&self, interval: &LiveInterval, unit: FirstUnit) -> bool {
        let columns = self.0.ncols();
        let cells = self.0.as_slice().expect(ROW_MAJOR);
        interval.segments.iter().all(|segment| {
            spans(segment, unit, columns).all(|(span, mask)| cells[span].iter().all(|cell| cell & mask == 0))
        })
    }

    pub fn assign(&mut self, interval: &LiveInterval, unit: FirstUnit) {
        self.update(interval, unit, |cell, mask| *cell |= mask);
    }

    pub fn unassign(&mut self, interval: &LiveInterval, unit: FirstUnit) {
        self.update(interval, unit, |cell, mask| *cell &= !mask);
    }

    fn update(&mut self, interval: &LiveInterval, unit: FirstUnit, change: impl Fn(&mut u64, u64)) {
        let columns = self.0.ncols();
        let cells = self.0.as_slice_mut().expect(ROW_MAJOR);
        for segment in &interval.segments {
            for (span, mask) in spans(segment, unit, columns) {
                cells[span].iter_mut().for_each(|cell| change(cell, mask));
            }
        }
    }
}

/// The rows that a segment crosses, each with its bits in that row.
fn words(segment: &LiveSegment) -> impl Iterator<Item = (usize, u64)> + use<> {
    let (first, last) = (segment.start, segment.end - 1);
    (first / u64::BITS..=last / u64::BITS).map(move |row| {
        let low = first.saturating_sub(row * u64::BITS);
        let high = (last - row * u64::BITS).min(u64::BITS - 1);
        (row as usize, (u64::MAX << low) & (u64::MAX >> (u64::BITS - 1 - high)))
    })
}

/// The runs of cells that a segment covers in a register, each with its bits in those cells.
fn spans(
    segment: &LiveSegment,
    unit: FirstUnit,
    columns: usize,
) -> impl Iterator<Item = (std::ops::Range<usize>, u64)> {
    lane_runs(segment.lanes).flat_map(move |(lane, count)| {
        words(segment).map(move |(row, mask)| {
            let start = row * columns + usize::from(unit + lane);
            (start..start + usize::from(count), mask)
        })
    })
}
