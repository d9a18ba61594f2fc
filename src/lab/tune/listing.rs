//! LLVM IR as lines, of which only the directives ever change.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::diagnostic::Source;
use crate::program::Directive;

const BARRIER: &str = "llvm.amdgcn.sched.barrier";
const GROUP: &str = "llvm.amdgcn.sched.group.barrier";
const STRATEGY: &str = "llvm.amdgcn.iglp.opt";

#[derive(Clone, Debug, Default)]
pub struct Edits {
    pub removed: BTreeSet<usize>,
    /// What goes above each line.
    pub added: BTreeMap<usize, Vec<Directive>>,
}

impl Edits {
    pub fn and(mut self, other: &Self) -> Self {
        self.removed.extend(&other.removed);
        self.added.extend(other.added.clone());
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A `sched_group_barrier` or an `iglp_opt`.
    Groups,
    /// A `sched_barrier` that lets nothing cross.
    Border,
    /// Any other `sched_barrier`.
    Fence,
    Priority,
    Barrier,
    Matrix,
    Terminator,
    Other,
}

pub struct Listing<'a> {
    name: &'a str,
    /// Each with its line ending.
    lines: Vec<&'a str>,
}

impl<'a> Listing<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { name: &source.name, lines: source.text.split_inclusive('\n').collect() }
    }

    /// The lines of each block of a function. A block's last line begins its terminator.
    pub fn blocks(&self, function: &str) -> Vec<Range<usize>> {
        let defines = |line: &str| {
            let name = line.trim_start().strip_prefix("define")?.split_once('@')?.1;
            Some(
                name.strip_prefix('"').map_or_else(|| name.split_once('('), |quoted| quoted.split_once('"'))?.0.trim()
                    == function,
            )
        };
        let Some(header) = self.lines.iter().position(|line| defines(line) == Some(true)) else { return Vec::new() };
        let body = (header + 1..self.lines.len()).take_while(|&line| !self.code(line).starts_with('}'));
        let mut start = header + 1;
        let ends = body.filter(|&line| self.kind(line) == Kind::Terminator);
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end + 1).collect()
    }

    pub fn kind(&self, line: usize) -> Kind {
        let code = self.code(line);
        if matches!(code.split([' ', '\t', ',']).next(), Some("br" | "switch" | "ret" | "unreachable")) {
            return Kind::Terminator;
        }
        let callee = code.split_once('@').and_then(|(_, callee)| callee.split_once('('));
        let Some((name, arguments)) = callee else { return Kind::Other };
        match name.trim() {
            GROUP | STRATEGY => Kind::Groups,
            BARRIER if arguments.split(')').next().and_then(|mask| mask.split_whitespace().last()) == Some("0") => {
                Kind::Border
            }
            BARRIER => Kind::Fence,
            "llvm.amdgcn.s.setprio" => Kind::Priority,
            "llvm.amdgcn.s.barrier" | "llvm.amdgcn.s.barrier.signal" => Kind::Barrier,
            name if [".mfma.", ".smfmac.", ".wmma.", ".swmmac."].iter().any(|word| name.contains(word)) => Kind::Matrix,
            _ => Kind::Other,
        }
    }

    pub fn edited(&self, edits: &Edits) -> Source {
        let ending = if self.lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
        let (mut text, mut called) = (String::new(), BTreeMap::new());
        for (number, line) in self.lines.iter().enumerate() {
            for &directive in edits.added.get(&number).into_iter().flatten() {
                let (name, values) = call(directive);
                let arguments: Vec<String> = values.iter().map(|value| format!("i32 {value}")).collect();
                text += &format!("  call void @{name}({}){ending}", arguments.join(", "));
                called.insert(name, values.len());
            }
            if !edits.removed.contains(&number) {
                text += line;
            }
        }
        for (name, count) in called {
            let callee = format!("@{name}(");
            if !self.lines.iter().any(|line| line.trim_start().starts_with("declare") && line.contains(&callee)) {
                text += &format!("{ending}declare void {callee}{}){ending}", vec!["i32 immarg"; count].join(", "));
            }
        }
        Source::new(self.name, &text)
    }

    fn code(&self, line: usize) -> &str {
        self.lines[line].split(';').next().unwrap_or_default().trim()
    }
}

fn call(directive: Directive) -> (&'static str, Vec<i64>) {
    let name = match directive {
        Directive::Barrier { .. } => BARRIER,
        Directive::Group { .. } => GROUP,
        Directive::Strategy { .. } => STRATEGY,
    };
    (name, directive.spelling().1.iter().filter_map(|operand| operand.immediate()).collect())
}
