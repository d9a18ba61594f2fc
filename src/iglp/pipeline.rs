//! A pipeline as it is asked for, and its one-line form: `vmem_read:4 8*(ds_read:2 mfma:1) valu:2@1`.

use std::fmt;
use std::str::FromStr;

use super::mask::SchedGroupMask;
use crate::diagnostic::{Diagnostic, Result};
use crate::profile::IglpStrategy;
use crate::program::Directive;

/// The most groups in the body of a repeat that is printed.
const LONGEST_BODY: usize = 16;

/// The operands of one `sched_group_barrier`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupSpec {
    pub mask: SchedGroupMask,
    pub size: u32,
    pub sync: u32,
}

/// The directives that order one region. [`FromStr`] reads what [`fmt::Display`] prints, unless it is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PipelineSpec {
    /// A row of `sched_group_barrier`s.
    Groups(Vec<GroupSpec>),
    /// An `iglp_opt`, by its operand.
    Strategy(i64),
}

impl Default for PipelineSpec {
    fn default() -> Self {
        Self::Groups(Vec::new())
    }
}

impl PipelineSpec {
    /// Joins neighbours that differ only in size, and drops empty groups.
    pub fn of(groups: impl IntoIterator<Item = GroupSpec>) -> Self {
        let mut joined: Vec<GroupSpec> = Vec::new();
        for group in groups.into_iter().filter(|group| group.size > 0) {
            match joined.last_mut() {
                Some(last) if last.mask == group.mask && last.sync == group.sync => last.size += group.size,
                _ => joined.push(group),
            }
        }
        Self::Groups(joined)
    }

    pub fn groups(&self) -> &[GroupSpec] {
        match self {
            Self::Groups(groups) => groups,
            Self::Strategy(_) => &[],
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn directives(&self) -> Vec<Directive> {
        match self {
            Self::Groups(groups) => groups.iter().map(GroupSpec::directive).collect(),
            Self::Strategy(id) => vec![Directive::Strategy { id: *id }],
        }
    }

    /// Refuses one that no input may hold.
    pub(super) fn validate(&self) -> Result<()> {
        match self {
            Self::Groups(groups) if groups.len() > Directive::MAX_GROUPS => Err(too_many_groups()),
            Self::Strategy(id) if IglpStrategy::from_id(*id).is_none() => {
                let last = IglpStrategy::all().last().expect("there are strategies").id();
                Err(Diagnostic::new(format!("there is no strategy {id}")).help(format!("`iglp_opt` takes 0 to {last}")))
            }
            _ => Ok(()),
        }
    }

    /// The groups as loops, each with its trip count and body, in the fewest lines of source.
    pub fn rolled(&self) -> Vec<(usize, &[GroupSpec])> {
        /// The best way to write the groups from some position on. Ties go to the shorter body.
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        struct RolledTail {
            lines: usize,
            first_body: usize,
            first_times: usize,
        }

        let groups = self.groups();
        let mut best = vec![RolledTail::default(); groups.len() + 1];
        // By start and length of body: the best way that begins with a loop of two trips or more.
        let mut with_loop = vec![[None::<RolledTail>; LONGEST_BODY + 1]; groups.len()];
        for start in (0..groups.len()).rev() {
            let tail = &groups[start..];
            best[start] = RolledTail { lines: best[start + 1].lines + 1, first_body: 1, first_times: 1 };
            for length in 1..=LONGEST_BODY.min(tail.len() / 2) {
                if tail[..length] != tail[length..2 * length] {
                    continue;
                }
                // A loop takes a line for each group of its body, and one for its heading.
                let lines = length + 1 + best[start + 2 * length].lines;
                let twice = RolledTail { lines, first_body: length, first_times: 2 };
                let once_more = |later: RolledTail| RolledTail { first_times: later.first_times + 1, ..later };
                let way = with_loop[start + length][length].map_or(twice, |later| twice.min(once_more(later)));
                with_loop[start][length] = Some(way);
                best[start] = best[start].min(way);
            }
        }
        let mut loops = Vec::new();
        let mut start = 0;
        while start < groups.len() {
            let RolledTail { first_body, first_times, .. } = best[start];
            loops.push((first_times, &groups[start..start + first_body]));
            start += first_body * first_times;
        }
        loops
    }

    /// The lines that it takes in source, with repeats rolled into loops.
    pub fn lines(&self) -> usize {
        let of_groups: usize = self.rolled().iter().map(|(times, body)| body.len() + usize::from(*times > 1)).sum();
        of_groups + usize::from(matches!(self, Self::Strategy(_)))
    }

    /// The one-line form of each of the rolled loops.
    pub fn runs(&self) -> impl Iterator<Item = String> {
        self.rolled().into_iter().map(|(times, body)| {
            let body = body.iter().map(GroupSpec::to_string).collect::<Vec<_>>().join(" ");
            if times == 1 { body } else { format!("{times}*({body})") }
        })
    }
}

impl GroupSpec {
    fn directive(&self) -> Directive {
        let operand = |value: u32| i32::try_from(value).expect("sizes and sync ids are parsed or counted below 2^31");
        Directive::Group { mask: self.mask.bits(), size: operand(self.size), sync: operand(self.sync) }
    }
}

impl fmt::Display for GroupSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.mask, self.size)?;
        if self.sync == 0 { Ok(()) } else { write!(formatter, "@{}", self.sync) }
    }
}

impl fmt::Display for PipelineSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Groups(_) => formatter.write_str(&self.runs().collect::<Vec<_>>().join(" ")),
            Self::Strategy(id) => write!(formatter, "iglp_opt({id})"),
        }
    }
}

impl FromStr for PipelineSpec {
    type Err = Diagnostic;

    fn from_str(line: &str) -> Result<Self> {
        let operand = line.trim().strip_prefix("iglp_opt(").and_then(|rest| rest.strip_suffix(')'));
        let pipeline = match operand {
            Some(id) => Self::Strategy(parse_number(id.trim(), "strategy")?.into()),
            None => Self::Groups(parse_groups(line)?),
        };
        pipeline.validate()?;
        Ok(pipeline)
    }
}

fn parse_groups(line: &str) -> Result<Vec<GroupSpec>> {
    let mut groups = Vec::new();
    // Where each open parenthesis began, and how often its groups repeat.
    let mut open = Vec::new();
    for word in words(line) {
        let (times, item) = word.split_once('*').unwrap_or(("1", &word));
        let times = parse_number(times, "count")? as usize;
        let (start, times) = match item {
            "(" => {
                open.push((groups.len(), times));
                continue;
            }
            ")" => open.pop().ok_or_else(|| malformed("a `)` closes nothing"))?,
            _ => {
                groups.push(parse_group(item, &word)?);
                (groups.len() - 1, times)
            }
        };
        let body = groups.split_off(start);
        if body.len().saturating_mul(times) > Directive::MAX_GROUPS - start {
            return Err(too_many_groups());
        }
        groups.extend(body.repeat(times));
    }
    if !open.is_empty() {
        return Err(malformed("a `(` is not closed"));
    }
    if groups.is_empty() { Err(malformed("there is no group")) } else { Ok(groups) }
}

/// `MASK:SIZE@SYNC`, which is the end of `word`.
fn parse_group(text: &str, word: &str) -> Result<GroupSpec> {
    let (text, sync) = text.split_once('@').unwrap_or((text, "0"));
    let (mask, size) = text.split_once(':').unwrap_or((text, "1"));
    if mask.is_empty() {
        return Err(malformed(&format!("`{word}` has no mask")));
    }
    let size = parse_number(size, "size")?;
    let sync = parse_number(sync, "sync id")?;
    Ok(GroupSpec { mask: SchedGroupMask::parse(mask)?, size, sync })
}

fn parse_number(text: &str, what: &str) -> Result<u32> {
    match text.parse::<i32>() {
        Ok(number @ 0..) => Ok(number.cast_unsigned()),
        _ => Err(malformed(&format!("the {what} `{text}` is not a whole number from 0 to {}", i32::MAX))),
    }
}

/// Splits at blanks and commas, but not around an operator. `8*(` is one word, and so is `)`.
fn words(line: &str) -> Vec<String> {
    const OPERATORS: [char; 4] = ['*', ':', '@', '|'];
    let spaced = line.replace(',', " ").replace('(', " ( ").replace(')', " ) ");
    let mut words: Vec<String> = Vec::new();
    for piece in spaced.split_whitespace() {
        match words.last_mut() {
            Some(last) if piece != ")" && (last.ends_with(OPERATORS) || piece.starts_with(OPERATORS)) => *last += piece,
            _ => words.push(piece.to_owned()),
        }
    }
    words
}

fn malformed(why: &str) -> Diagnostic {
    Diagnostic::new(format!("in the pipeline, {why}"))
        .help("write groups as MASK:SIZE or MASK:SIZE@SYNC and repeats as N*(...), as in `8*(ds_read:2 mfma:1)`")
}

fn too_many_groups() -> Diagnostic {
    Diagnostic::limit(format!("a pipeline may have at most {} groups", Directive::MAX_GROUPS))
}
