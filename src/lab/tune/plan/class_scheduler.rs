//! From a sequence of classes to the order that it names.

use fixedbitset::FixedBitSet;

use super::region::{CLASS_COUNT, DS_READ, GroupClass, PlannedRegion};
use super::timing::PathIndex;

/// Builds an order of a region from the top, one class at a time.
pub struct ClassScheduler<'a> {
    region: &'a PlannedRegion,
    predecessors_left: Vec<u16>,
    /// By class, the positions that are ready.
    ready: [FixedBitSet; CLASS_COUNT],
    /// One bit for each class that has a ready instruction.
    ready_classes: u16,
    is_placed: Vec<bool>,
    order: Vec<PathIndex>,
    /// By position, where it is in the finished order.
    places: Vec<u16>,
}

impl<'a> ClassScheduler<'a> {
    pub fn new(region: &'a PlannedRegion) -> Self {
        let size = region.nodes.len();
        Self {
            region,
            predecessors_left: vec![0; size],
            ready: std::array::from_fn(|_| FixedBitSet::with_capacity(size)),
            ready_classes: 0,
            is_placed: vec![false; size],
            order: Vec::new(),
            places: vec![0; size],
        }
    }

    pub fn restart(&mut self) {
        debug_assert_eq!(self.ready_classes, 0, "the last order was finished");
        self.order.clear();
        self.is_placed.fill(false);
        for (position, node) in self.region.nodes.iter().enumerate() {
            self.predecessors_left[position] = node.predecessors;
            if node.predecessors == 0 {
                self.release(position);
            }
        }
    }

    /// The instruction that each class would give next.
    pub fn candidates(&self) -> impl Iterator<Item = (GroupClass, PathIndex)> {
        (0..).zip(&self.ready).filter_map(|(class, ready)| Some((class, self.region.index(ready.minimum()?))))
    }

    /// Appends the first ready instruction of a class, after those without a class that it needs. Returns them all.
    #[inline]
    pub fn take(&mut self, class: GroupClass) -> &[PathIndex] {
        let ready = &mut self.ready[usize::from(class)];
        let position = ready.minimum().expect("the class has a ready instruction");
        ready.remove(position);
        if ready.is_clear() {
            self.ready_classes &= !(1 << class);
        }
        let placed = self.order.len();
        let node = &self.region.nodes[position];
        for &needed in &node.unclassed {
            self.append(needed.into());
        }
        self.append(position);
        for &successor in &node.successors {
            let successor = usize::from(successor);
            self.predecessors_left[successor] -= 1;
            if self.predecessors_left[successor] == 0 {
                self.release(successor);
            }
        }
        &self.order[placed..]
    }

    /// Appends the instructions without a class that nothing has needed, and returns the whole order.
    pub fn finish(&mut self) -> &[PathIndex] {
        for position in 0..self.is_placed.len() {
            self.append(position);
        }
        self.sort_lds_reads();
        &self.order
    }

    /// Within a group the order is the scheduler's, which as a rule takes LDS reads as they are needed.
    fn sort_lds_reads(&mut self) {
        let region = self.region;
        for (place, &index) in (0..).zip(&self.order) {
            self.places[region.position(index)] = place;
        }
        let node = |index: PathIndex| &region.nodes[region.position(index)];
        let is_read = |index: PathIndex| region.written_class(node(index).class) == Some(DS_READ);
        for run in self.order.chunk_by_mut(|&one, &next| is_read(one) && is_read(next)).filter(|run| run.len() > 1) {
            run.sort_by_key(|&index| {
                let users = node(index).successors.iter().map(|&user| self.places[usize::from(user)]);
                users.min().unwrap_or(u16::MAX)
            });
        }
    }

    /// The order for a sequence of all the region's classes. A class that has nothing ready is put off until it has.
    pub fn follow(&mut self, classes: &[GroupClass]) -> &[PathIndex] {
        self.restart();
        let mut pending = [0_u32; CLASS_COUNT];
        // One bit for each class whose count in `pending` is above zero.
        let mut pending_classes = 0_u16;
        for &class in classes {
            pending[usize::from(class)] += 1;
            pending_classes |= 1 << class;
            while pending_classes & self.ready_classes != 0 {
                let class = (pending_classes & self.ready_classes).trailing_zeros() as usize;
                self.take(class as GroupClass);
                pending[class] -= 1;
                if pending[class] == 0 {
                    pending_classes &= !(1 << class);
                }
            }
        }
        self.finish()
    }

    fn release(&mut self, position: usize) {
        if let Some(class) = self.region.nodes[position].class {
            self.ready[usize::from(class)].insert(position);
            self.ready_classes |= 1 << class;
        }
    }

    fn append(&mut self, position: usize) {
        if !self.is_placed[position] {
            self.is_placed[position] = true;
            self.order.push(self.region.index(position));
        }
    }
}
