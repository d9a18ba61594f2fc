//! What is tried: directives for each slot of a frame.

use std::fmt;

use crate::iglp::Mask;
use crate::program::Directive;

/// The most groups in the body of a rolled loop.
const LONGEST_BODY: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub mask: Mask,
    pub size: u32,
    pub sync: u32,
}

/// The directives of one slot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pipeline {
    Groups(Vec<Group>),
    Strategy(i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    /// A position among the function's frames.
    pub frame: usize,
    /// By slot.
    pub pipelines: Vec<Pipeline>,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::Groups(Vec::new())
    }
}

impl Pipeline {
    /// Joins neighbours that differ only in size, and drops empty groups.
    pub fn of(groups: impl IntoIterator<Item = Group>) -> Self {
        let mut joined: Vec<Group> = Vec::new();
        for group in groups.into_iter().filter(|group| group.size > 0) {
            match joined.last_mut() {
                Some(last) if (last.mask, last.sync) == (group.mask, group.sync) => last.size += group.size,
                _ => joined.push(group),
            }
        }
        Self::Groups(joined)
    }

    pub fn groups(&self) -> &[Group] {
        if let Self::Groups(groups) = self { groups } else { &[] }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn directives(&self) -> Vec<Directive> {
        let barrier = |group: &Group| Directive::Group {
            mask: group.mask.bits(),
            size: group.size as i32,
            sync: group.sync as i32,
        };
        match *self {
            Self::Groups(ref groups) => groups.iter().map(barrier).collect(),
            Self::Strategy(id) => vec![Directive::Strategy { id }],
        }
    }

    /// The groups as runs that each repeat some number of times, in the fewest lines of source.
    pub fn rolled(&self) -> Vec<(usize, &[Group])> {
        let groups = self.groups();
        // For each tail: its lines, and the length and repeats of its first run.
        let mut best = vec![(0, 0, 0); groups.len() + 1];
        for start in (0..groups.len()).rev() {
            let tail = &groups[start..];
            best[start] = (best[start + 1].0 + 1, 1, 1);
            for length in 1..=LONGEST_BODY.min(tail.len() / 2) {
                for times in 2..=tail.chunks(length).take_while(|&body| body == &tail[..length]).count() {
                    best[start] = best[start].min((best[start + length * times].0 + length + 1, length, times));
                }
            }
        }
        let (mut runs, mut start) = (Vec::new(), 0);
        while let Some(&(_, length, times)) = best.get(start).filter(|_| start < groups.len()) {
            runs.push((times, &groups[start..start + length]));
            start += length * times;
        }
        runs
    }

    /// Each of the rolled runs, in the form that `--pipeline` reads.
    pub fn runs(&self) -> impl Iterator<Item = String> {
        self.rolled().into_iter().map(|(times, body)| {
            let body = body.iter().map(Group::to_string).collect::<Vec<_>>().join(" ");
            if times == 1 { body } else { format!("{times}*({body})") }
        })
    }
}

impl Choice {
    /// How many groups a person has to read.
    pub fn length(&self) -> usize {
        self.pipelines.iter().flat_map(Pipeline::rolled).map(|(times, body)| body.len() + usize::from(times > 1)).sum()
    }

    /// The pairs of members that llc will link. Its time grows with them.
    pub fn pairs(&self) -> u64 {
        let members = |pipeline: &Pipeline| pipeline.groups().iter().map(|group| u64::from(group.size)).sum::<u64>();
        self.pipelines.iter().map(|pipeline| members(pipeline).pow(2) / 2).sum()
    }
}

/// The form that `--pipeline` reads.
impl fmt::Display for Group {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.mask, self.size)?;
        if self.sync == 0 { Ok(()) } else { write!(formatter, "@{}", self.sync) }
    }
}

/// For groups, the form that `--pipeline` reads.
impl fmt::Display for Pipeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Strategy(id) = self {
            return write!(formatter, "iglp_opt({id})");
        }
        formatter.write_str(&self.runs().collect::<Vec<_>>().join(" "))
    }
}
