//! The two ends from which an order grows.

use std::ops::{Index, IndexMut};

use serde::Serialize;

use crate::dag::{SDep, SUnit};

/// Models `SchedBoundary::TopQID` and `BotQID` (MachineScheduler.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Zone {
    Top,
    Bottom,
}

impl Zone {
    pub fn opposite(self) -> Self {
        match self {
            Self::Top => Self::Bottom,
            Self::Bottom => Self::Top,
        }
    }

    /// The edges to the nodes that this zone must schedule before this one.
    pub fn edges_behind(self, node: &SUnit) -> &[SDep] {
        match self {
            Self::Top => &node.predecessors,
            Self::Bottom => &node.successors,
        }
    }

    /// The edges to the nodes that wait for this one in this zone.
    pub fn edges_ahead(self, node: &SUnit) -> &[SDep] {
        self.opposite().edges_behind(node)
    }
}

/// One value for each zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerZone<T> {
    pub top: T,
    pub bottom: T,
}

impl<T> Index<Zone> for PerZone<T> {
    type Output = T;

    fn index(&self, zone: Zone) -> &T {
        match zone {
            Zone::Top => &self.top,
            Zone::Bottom => &self.bottom,
        }
    }
}

impl<T> IndexMut<Zone> for PerZone<T> {
    fn index_mut(&mut self, zone: Zone) -> &mut T {
        match zone {
            Zone::Top => &mut self.top,
            Zone::Bottom => &mut self.bottom,
        }
    }
}
