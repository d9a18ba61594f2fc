//! Edits of LLVM IR and MIR, line by line.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Form;

/// How the IR's instructions without a result start. Terminators are not among them.
const EFFECTS: [&str; 5] = ["store ", "call ", "tail call ", "fence ", "#dbg_"];
/// A line of MIR with one of these shapes the control flow, or has effects that its text does not show.
const FIXED: [&str; 7] = ["bb.", "liveins:", "successors:", "ENDPGM", "RETURN", "INLINEASM", "CALL"];

pub struct Listing<'a> {
    form: Form,
    lines: Vec<&'a str>,
    functions: Vec<Extent<'a>>,
}

struct Extent<'a> {
    name: &'a str,
    /// In MIR, the function's document.
    lines: Range<usize>,
    body: Range<usize>,
}

/// Lines that can only go together: in MIR, all that write one register.
struct Piece<'a> {
    function: usize,
    results: Vec<&'a str>,
    lines: Vec<usize>,
}

impl<'a> Listing<'a> {
    /// Leaves out the RUN lines that it came with.
    pub fn new(form: Form, text: &'a str) -> Self {
        let is_run = |line: &str| line.trim_start_matches([';', '#', ' ']).starts_with("RUN:");
        let lines: Vec<&str> = text.lines().map(str::trim_end).filter(|line| !is_run(line)).collect();
        let functions = if form == Form::Mir { documents(&lines) } else { definitions(&lines) };
        Self { form, lines, functions }
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    pub fn piece_count(&self) -> usize {
        self.pieces().len()
    }

    pub fn instruction_count(&self) -> usize {
        let is_instruction = |line: &&&str| {
            let line = line.split(';').next().unwrap_or_default().trim();
            !line.is_empty()
                && !line.ends_with(':')
                && !line.starts_with("successors:")
                && !line.starts_with("liveins:")
        };
        self.functions.iter().flat_map(|function| &self.lines[function.body.clone()]).filter(is_instruction).count()
    }

    /// Rewrites the line of each `iglp_opt`, given its function and its number there. `None` drops it.
    pub fn edit_strategies(&self, edit: impl Fn(&str, usize, &str) -> Option<String>) -> String {
        let mut edits = FxHashMap::default();
        for function in &self.functions {
            let is_strategy = |&at: &usize| {
                let code = self.lines[at].split(';').next().unwrap_or_default();
                code.contains("@llvm.amdgcn.iglp.opt(") || code.trim_start().starts_with("IGLP_OPT ")
            };
            for (ordinal, at) in function.body.clone().filter(is_strategy).enumerate() {
                edits.insert(at, edit(function.name, ordinal, self.lines[at]));
            }
        }
        self.rewrite(|at, line| edits.remove(&at).unwrap_or_else(|| Some(line.to_owned())))
    }

    pub fn without_functions(&self, cut: Range<usize>) -> String {
        let cut = &self.functions[cut];
        // MIR has each function's IR too.
        let embedded = definitions(&self.lines);
        let embedded = embedded.iter().filter(|found| cut.iter().any(|function| function.name == found.name));
        let dropped: FxHashSet<usize> =
            cut.iter().chain(embedded).flat_map(|function| function.lines.clone()).collect();
        self.rewrite(|at, line| (!dropped.contains(&at)).then(|| line.to_owned()))
    }

    /// What read their results reads zero in IR, and is marked `undef` in MIR.
    pub fn without_pieces(&self, cut: Range<usize>) -> String {
        let pieces = &self.pieces()[cut];
        let dropped: FxHashSet<usize> = pieces.iter().flat_map(|piece| piece.lines.iter().copied()).collect();
        let gone: FxHashSet<_> =
            pieces.iter().flat_map(|piece| piece.results.iter().map(|&result| (piece.function, result))).collect();
        self.rewrite(|at, line| {
            let function = self.functions.partition_point(|function| function.body.end <= at);
            let is_code = self.functions.get(function).is_some_and(|function| function.body.contains(&at));
            let (mut text, mut copied) = (String::new(), 0);
            for span in self.locals(line).filter(|span| is_code && gone.contains(&(function, &line[span.clone()]))) {
                text += &line[copied..span.start];
                match self.form {
                    Form::Mir => text += if text.ends_with("undef ") { "" } else { "undef " },
                    _ => text += "zeroinitializer",
                }
                copied = if self.form == Form::Mir { span.start } else { span.end };
            }
            (!dropped.contains(&at)).then(|| text + &line[copied..])
        })
    }

    /// Without the globals, declarations, attribute groups and metadata that nothing names.
    pub fn tidy(mut self) -> String {
        loop {
            let mut mentions = FxHashMap::<&str, usize>::default();
            for &line in &self.lines {
                names(line, &['@', '!', '#'], true).for_each(|span| *mentions.entry(&line[span]).or_default() += 1);
            }
            let is_unused = |line: &str| {
                let line = line.trim_start();
                let is_numbered =
                    |sigil| line.strip_prefix(sigil).is_some_and(|rest: &str| rest.starts_with(char::is_numeric));
                let declares = line.starts_with("declare ") || line.starts_with("attributes #") || is_numbered('!');
                let own = names(line, &['@', '!', '#'], true).next().and_then(|span| mentions.get(&line[span]));
                (declares || line.starts_with('@')) && own == Some(&1) || line.starts_with("; Function Attrs")
            };
            let before = self.lines.len();
            self.lines.retain(|line| !is_unused(line));
            self.lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
            if self.lines.len() == before {
                return self.rewrite(|_, line| Some(line.to_owned()));
            }
        }
    }

    fn rewrite(&self, mut edit: impl FnMut(usize, &str) -> Option<String>) -> String {
        self.lines.iter().enumerate().filter_map(|(at, line)| Some(edit(at, line)? + "\n")).collect()
    }

    /// In MIR a dot starts a subregister.
    fn locals<'l>(&self, line: &'l str) -> impl Iterator<Item = Range<usize>> + use<'l> {
        names(line, &['%'], self.form != Form::Mir)
    }

    fn pieces(&self) -> Vec<Piece<'a>> {
        let mut all = Vec::new();
        for (function, extent) in self.functions.iter().enumerate() {
            let (mut pieces, mut fixed) = (IndexMap::new(), FxHashSet::default());
            let body = &self.lines[extent.body.clone()];
            let read: FxHashSet<&str> = body.iter().flat_map(|line| physical(line, false)).collect();
            for (at, line) in extent.body.clone().zip(body) {
                let written = line.split_once(" = ").map_or("", |(written, _)| written);
                let results: Vec<&str> = self.locals(written).map(|span| &written[span]).collect();
                if self.can_go(line.trim_start(), &read) {
                    let piece = Piece { function, results: Vec::new(), lines: Vec::new() };
                    let piece = pieces.entry(results.first().copied().ok_or(at)).or_insert(piece);
                    piece.lines.push(at);
                    piece.results.extend(results);
                } else {
                    fixed.extend(results);
                }
            }
            all.extend(pieces.into_values().filter(|piece| !piece.results.iter().any(|result| fixed.contains(result))));
        }
        all
    }

    /// `read` has the physical registers that the function reads.
    fn can_go(&self, line: &str, read: &FxHashSet<&str>) -> bool {
        if self.form != Form::Mir {
            return line.starts_with('%') || EFFECTS.iter().any(|start| line.starts_with(start));
        }
        let code = line.split(" :: ").next().unwrap_or_default();
        let is_fixed = FIXED.iter().any(|mark| code.contains(mark))
            || code.ends_with(['{', '}'])
            || code.split_once(" = ").is_some_and(|(written, _)| written.contains('$'))
            || physical(code, true).any(|register| read.contains(register));
        !code.is_empty() && !code.starts_with(';') && !is_fixed
    }
}

/// The physical registers that a line of MIR writes implicitly, or else those that it reads. Parts count as their whole.
fn physical(line: &str, written: bool) -> impl Iterator<Item = &str> {
    let is_wanted = move |before: &str| !before.ends_with("dead ") && before.ends_with("implicit-def ") == written;
    let spans = names(line, &['$'], false).filter(move |span| is_wanted(&line[..span.start]));
    spans.filter_map(|span| line[span].split('_').next())
}

/// Where a line has a name that starts with one of these sigils.
fn names<'l>(line: &'l str, sigils: &'static [char], with_dots: bool) -> impl Iterator<Item = Range<usize>> + use<'l> {
    let is_inner =
        move |letter: char| letter.is_ascii_alphanumeric() || "_$-".contains(letter) || with_dots && letter == '.';
    line.match_indices(sigils).filter_map(move |(start, _)| {
        let rest = &line[start + 1..];
        let length = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 2,
            None => rest.find(|letter| !is_inner(letter)).unwrap_or(rest.len()),
        };
        (length > 0).then_some(start..start + 1 + length)
    })
}

/// The IR's functions.
fn definitions<'a>(lines: &[&'a str]) -> Vec<Extent<'a>> {
    let extent = |(start, &line): (usize, &&'a str)| {
        line.trim_start().strip_prefix("define ")?;
        let name = line[names(line, &['@'], true).next()?][1..].trim_matches('"');
        let length = lines[start + 1..].iter().position(|line| line.trim_start().starts_with('}'))?;
        Some(Extent { name, lines: start..start + length + 2, body: start + 1..start + length + 1 })
    };
    lines.iter().enumerate().filter_map(extent).collect()
}

/// The MIR's functions.
fn documents<'a>(lines: &[&'a str]) -> Vec<Extent<'a>> {
    let extent = |(start, _): (usize, _)| {
        let rest = &lines[start + 1..];
        let rest = &rest[..rest.iter().position(|line| ["...", "---"].contains(line)).unwrap_or(rest.len())];
        let name = rest.iter().find_map(|line| line.strip_prefix("name:"))?.trim().trim_matches(['\'', '"']);
        let first = rest.iter().position(|line| line.starts_with("body:"))? + 1;
        let length = rest[first..].iter().take_while(|line| line.is_empty() || line.starts_with(' ')).count();
        let end = start + 1 + rest.len();
        let body = start + 1 + first..start + 1 + first + length;
        Some(Extent { name, lines: start..end + usize::from(lines.get(end) == Some(&"...")), body })
    };
    lines.iter().enumerate().filter(|(_, line)| **line == "---").filter_map(extent).collect()
}
