//! Symbols, macros, repetitions and conditions. Models those directives of `AsmParser` (AsmParser.cpp).

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::expression::{SymbolValues, evaluate, split_name};
use super::lines::AssemblyLine;
use super::statement::split_operands;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};

/// Of macros, repetitions and conditions within one another.
const MAX_NESTING: u32 = 100;
/// The text that macros and repetitions may add.
const MAX_EXPANDED_BYTES: usize = 32 << 20;

const ASSEMBLE_IT: &str = "assemble the file, and give schedlab the object";
const UNSUPPORTED: [&str; 8] = [".include", ".altmacro", ".irpc", ".while", "#include", "#define", "#if", "#ifdef"];

/// What is left of a line once macros are expanded.
pub enum Expanded<'a> {
    Label(&'a str),
    /// A directive, an instruction, or nothing.
    Statement(&'a str),
}

pub type ExpansionSink<'s> = dyn FnMut(Expanded, &AssemblyLine, &SymbolValues) -> Result<()> + 's;

struct Macro {
    /// Each with its default.
    parameters: Vec<(String, String)>,
    /// Whether the last parameter takes all further arguments.
    is_variadic: bool,
    body: Vec<String>,
}

#[derive(Default)]
pub struct MacroExpander {
    pub symbols: SymbolValues,
    macros: FxHashMap<String, Rc<Macro>>,
    invocations: u32,
    expanded_bytes: usize,
    /// `.exitm` has ended the innermost macro.
    is_leaving: bool,
    /// The line that is being read, which is where an error lies.
    pub line: u32,
}

impl MacroExpander {
    pub fn expand(&mut self, lines: &[AssemblyLine], sink: &mut ExpansionSink) -> Result<()> {
        self.is_leaving = false;
        self.block(lines, 0, sink)
    }

    fn block(&mut self, mut lines: &[AssemblyLine], depth: u32, sink: &mut ExpansionSink) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(too_much(format!("macros and conditions nest deeper than the limit of {MAX_NESTING}")));
        }
        while let Some(line) = lines.split_off_first().filter(|_| !self.is_leaving) {
            self.line = line.number;
            if line.is_symbol {
                sink(Expanded::Label(&line.code), line, &self.symbols)?;
                continue;
            }
            let mut code: &str = &line.code;
            while let Some((label, rest)) = split_label(code) {
                sink(Expanded::Label(label), line, &self.symbols)?;
                code = rest;
            }
            let (word, arguments) = split_name(code);
            let arguments = arguments.trim();
            match word {
                ".set" | ".equ" | ".equiv" => {
                    let (name, value) = arguments.split_once(',').unwrap_or((arguments, ""));
                    self.assign(name.trim(), value);
                }
                _ if arguments.starts_with('=') => self.assign(word, &arguments[1..]),
                ".macro" => self.define(arguments, take_body(&mut lines, word)?),
                ".purgem" => _ = self.macros.remove(arguments),
                ".exitm" => self.is_leaving = true,
                ".rept" | ".rep" => self.repeat(arguments, take_body(&mut lines, word)?, depth, sink)?,
                ".irp" => self.iterate(arguments, take_body(&mut lines, word)?, depth, sink)?,
                _ if word.starts_with(".if") => {
                    let chosen = self.choose(word, arguments, take_body(&mut lines, word)?)?;
                    self.block(chosen, depth + 1, sink)?;
                }
                ".error" | ".err" => return Err(Diagnostic::new(format!("the assembly stops itself: {code}"))),
                _ => match self.macros.get(word).cloned() {
                    Some(definition) => self.invoke(&definition, arguments, depth, sink)?,
                    None => sink(Expanded::Statement(supported(code)?), line, &self.symbols)?,
                },
            }
        }
        Ok(())
    }

    /// A value that is not known yet, such as a callee's register count, matters only if an operand uses it.
    fn assign(&mut self, name: &str, expression: &str) {
        match evaluate(expression, &self.symbols) {
            Some(value) => self.symbols.insert(name.to_owned(), value),
            None => self.symbols.remove(name),
        };
    }

    fn constant(&self, expression: &str) -> Result<i64> {
        let unknown = || Diagnostic::new("this expression has no constant value here").help(ASSEMBLE_IT);
        evaluate(expression, &self.symbols).ok_or_else(unknown)
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            return Err(too_much(format!("macros expand to more than the limit of {} MiB", MAX_EXPANDED_BYTES >> 20)));
        }
        Ok(())
    }

    fn repeat(&mut self, count: &str, body: &[AssemblyLine], depth: u32, sink: &mut ExpansionSink) -> Result<()> {
        let count = usize::try_from(self.constant(count)?).map_err(|_| Diagnostic::new("this count is negative"))?;
        self.charge(count.saturating_mul(1 + body.iter().map(|line| size(&line.code)).sum::<usize>()))?;
        (0..count).try_for_each(|_| self.block(body, depth + 1, sink))
    }

    fn iterate(&mut self, header: &str, body: &[AssemblyLine], depth: u32, sink: &mut ExpansionSink) -> Result<()> {
        let (name, values) = split_name(header);
        for value in split_operands(values) {
            let mut lines = body.to_vec();
            for line in &mut lines {
                line.code = self.substitute(&line.code, &[(name, value)])?.into();
            }
            self.block(&lines, depth + 1, sink)?;
        }
        Ok(())
    }

    fn define(&mut self, header: &str, body: &[AssemblyLine]) {
        let (name, parameters) = split_name(header);
        let parameter = |text: &str| {
            let default = text.split_once('=').map_or("", |(_, default)| default.trim());
            (split_name(text).0.to_owned(), default.to_owned())
        };
        let definition = Macro {
            parameters: split_operands(parameters).into_iter().map(parameter).collect(),
            is_variadic: parameters.ends_with(":vararg"),
            body: body.iter().map(|line| line.code.to_string()).collect(),
        };
        self.macros.insert(name.to_owned(), definition.into());
    }

    fn invoke(&mut self, definition: &Macro, arguments: &str, depth: u32, sink: &mut ExpansionSink) -> Result<()> {
        let mut bound: Vec<(&str, &str)> =
            definition.parameters.iter().map(|(name, default)| (name.as_str(), default.as_str())).collect();
        for (position, argument) in split_operands(arguments).into_iter().enumerate() {
            self.charge(bound.len())?;
            let (keyword, rest) = split_name(argument);
            let named = bound.iter().position(|&(name, _)| name == keyword);
            if let Some((named, value)) = named.zip(rest.trim_start().strip_prefix('=')) {
                bound[named].1 = value.trim();
            } else if definition.is_variadic && position + 1 == bound.len() {
                bound[position].1 = &arguments[argument.as_ptr().addr() - arguments.as_ptr().addr()..];
                break;
            } else if let Some((_, value)) = bound.get_mut(position) {
                *value = argument.trim_matches('"');
            } else {
                return Err(Diagnostic::new(format!("this macro takes {} arguments", bound.len())));
            }
        }
        // Its statements count as lying on the line that invokes it.
        let mut lines = Vec::with_capacity(definition.body.len());
        for code in &definition.body {
            let code = self.substitute(code, &bound)?.into();
            lines.push(AssemblyLine { number: self.line, code, ..AssemblyLine::default() });
        }
        self.invocations += 1;
        self.charge(size("") + bound.len())?;
        self.block(&lines, depth + 1, sink)?;
        self.is_leaving = false;
        Ok(())
    }

    fn substitute(&mut self, mut code: &str, bound: &[(&str, &str)]) -> Result<String> {
        self.charge(size(code))?;
        let mut result = String::new();
        while let Some((before, after)) = code.split_once('\\') {
            result += before;
            let (name, rest) = split_name(after);
            let value = bound.iter().find(|&&(parameter, _)| parameter == name).map(|&(_, value)| value);
            self.charge(bound.len() + value.map_or(0, str::len))?;
            code = if let Some(value) = value {
                result += value;
                rest
            } else if let Some(rest) = after.strip_prefix('@') {
                result += &self.invocations.to_string();
                rest
            } else if let Some(rest) = after.strip_prefix("()") {
                rest
            } else {
                result.push('\\');
                after
            };
        }
        Ok((result + code).trim().to_owned())
    }

    /// The arm of a condition that holds.
    fn choose<'l, 'a>(
        &mut self,
        word: &str,
        arguments: &str,
        mut body: &'l [AssemblyLine<'a>],
    ) -> Result<&'l [AssemblyLine<'a>]> {
        let mut holds = self.holds(word, arguments)?;
        loop {
            let end = find_outside(body, ".if", |word| word == ".else" || word == ".elseif").unwrap_or(body.len());
            let (arm, rest) = body.split_at(end);
            let Some((next, rest)) = rest.split_first().filter(|_| !holds) else {
                return Ok(if holds { arm } else { &[] });
            };
            self.line = next.number;
            let (word, condition) = split_name(&next.code);
            holds = word == ".else" || self.constant(condition)? != 0;
            body = rest;
        }
    }

    fn holds(&self, word: &str, arguments: &str) -> Result<bool> {
        let are_same = || arguments.split_once(',').is_some_and(|(left, right)| left.trim() == right.trim());
        Ok(match word {
            ".if" | ".ifne" => self.constant(arguments)? != 0,
            ".ifeq" => self.constant(arguments)? == 0,
            ".ifgt" => self.constant(arguments)? > 0,
            ".ifge" => self.constant(arguments)? >= 0,
            ".iflt" => self.constant(arguments)? < 0,
            ".ifle" => self.constant(arguments)? <= 0,
            ".ifdef" => self.symbols.contains_key(arguments),
            ".ifndef" | ".ifnotdef" => !self.symbols.contains_key(arguments),
            ".ifb" => arguments.is_empty(),
            ".ifnb" => !arguments.is_empty(),
            ".ifc" | ".ifeqs" => are_same(),
            ".ifnc" | ".ifnes" => !are_same(),
            _ => return Err(unsupported(word)),
        })
    }
}

/// What a line counts against the limit: even an empty one takes time.
fn size(code: &str) -> usize {
    code.len() + 8
}

fn too_much(message: String) -> Diagnostic {
    Diagnostic::new(message).of_kind(ErrorKind::Limit)
}

fn unsupported(word: &str) -> Diagnostic {
    Diagnostic::new(format!("`{word}` is not supported")).help(ASSEMBLE_IT)
}

/// Any other line that starts with `#` is a comment.
fn supported(code: &str) -> Result<&str> {
    match code.split_whitespace().next() {
        Some(word) if UNSUPPORTED.contains(&word) => Err(unsupported(word)),
        Some(word) if word.starts_with('#') => Ok(""),
        _ => Ok(code),
    }
}

fn split_label(code: &str) -> Option<(&str, &str)> {
    let (name, rest) = match code.strip_prefix('"') {
        Some(quoted) => split_string(quoted)?,
        None => split_name(code),
    };
    let rest = rest.trim_start().strip_prefix(':').filter(|rest| !name.is_empty() && !rest.starts_with(':'))?;
    Some((name, rest.trim_start()))
}

/// What stands before and after the first quote that no backslash escapes.
fn split_string(text: &str) -> Option<(&str, &str)> {
    let mut characters = text.char_indices();
    while let Some((position, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '"' => return Some((&text[..position], &text[position + 1..])),
            _ => {}
        }
    }
    None
}

/// The directives that close what a directive opens.
fn closers(word: &str) -> &'static [&'static str] {
    match word {
        ".macro" => &[".endm", ".endmacro"],
        ".rept" | ".rep" | ".irp" | ".irpc" => &[".endr"],
        _ if word.starts_with(".if") => &[".endif"],
        _ => &[],
    }
}

/// The first line that starts with a wanted word, and is not within a further block of `opener`'s kind.
fn find_outside(lines: &[AssemblyLine], opener: &str, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
    let ends = closers(opener);
    let mut depth = 0;
    for (position, line) in lines.iter().enumerate() {
        let word = split_name(&line.code).0;
        if depth == 0 && is_wanted(word) {
            return Some(position);
        }
        depth += i32::from(closers(word) == ends) - i32::from(ends.contains(&word));
    }
    None
}

/// Takes the lines up to the directive that closes `opener`, and drops that one.
fn take_body<'l, 'a>(lines: &mut &'l [AssemblyLine<'a>], opener: &str) -> Result<&'l [AssemblyLine<'a>]> {
    let ends = closers(opener);
    let end = find_outside(lines, opener, |word| ends.contains(&word));
    let end = end.ok_or_else(|| Diagnostic::new(format!("this `{opener}` has no `{}`", ends[0])))?;
    let body = &lines[..end];
    *lines = &lines[end + 1..];
    Ok(body)
}
