//! Functions' names as a person reads and types them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Result};

/// The most characters in a short name, without its `#N`.
const SHORT: usize = 60;
/// Substitutions let a short symbol expand exponentially. One that passes this many bytes stays mangled.
const MAX_DEMANGLED: usize = 1 << 16;
/// The most candidates that an error lists.
const LISTED: usize = 20;

struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED { Err(fmt::Error) } else { Ok(()) }
    }
}

fn demangle_with(name: &str, options: DemangleOptions) -> String {
    let mut text = BoundedText(String::new());
    // The demangler also takes a bare type, and would call a kernel named `f` a `float`.
    let is_demangled = name.starts_with("_Z")
        && Symbol::new(name).is_ok_and(|symbol| symbol.structured_demangle(&mut text, &options).is_ok());
    if is_demangled { text.0 } else { name.to_owned() }
}

/// A C++ function's qualified name and parameters, such as `gemm<3>(float*, int)`. Any other name is kept.
pub fn demangle(name: &str) -> String {
    demangle_with(name, DemangleOptions::new().no_return_type().hide_expression_literal_types())
}

fn without_parameters(name: &str) -> String {
    demangle_with(name, DemangleOptions::new().no_return_type().hide_expression_literal_types().no_params())
}

/// Writes each list of template arguments that lies in `depth` others as `<...>`.
fn elide_arguments(name: &str, depth: usize) -> String {
    let mut text = String::new();
    let mut open = 0_usize;
    for letter in name.chars() {
        if letter == '>' {
            open = open.saturating_sub(1);
        }
        if open <= depth {
            text.push(letter);
        }
        if letter == '<' {
            if open == depth {
                text.push_str("...");
            }
            open += 1;
        }
    }
    text
}

/// A name without parameters, and with as many levels of template arguments as fit a table's column.
pub fn short_name(name: &str) -> String {
    let name = without_parameters(name).replace("(anonymous namespace)::", "");
    let fits = |text: &String| text.chars().count() <= SHORT;
    if let Some(short) = [usize::MAX, 2, 1, 0].into_iter().map(|depth| elide_arguments(&name, depth)).find(fits) {
        return short;
    }
    let letters: Vec<char> = elide_arguments(&name, 0).chars().collect();
    let kept = (SHORT - 3) / 2;
    format!("{}...{}", String::from_iter(&letters[..kept]), String::from_iter(&letters[letters.len() - kept..]))
}

/// The short names of a module's functions. Overloads keep their parameters, and where that is too long or
/// not enough, `#N` gives the function's position in the module.
pub fn short_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let names: Vec<&str> = names.into_iter().collect();
    let mut short: Vec<String> = names.iter().map(|name| short_name(name)).collect();
    for position in repeated(&short) {
        let whole = demangle(names[position]);
        if whole.chars().count() <= SHORT {
            short[position] = whole;
        }
    }
    for position in repeated(&short) {
        short[position] += &format!("#{}", position + 1);
    }
    short
}

/// The positions of the names that occur more than once.
fn repeated(names: &[String]) -> Vec<usize> {
    let mut counts = FxHashMap::<&str, usize>::default();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    (0..names.len()).filter(|&position| counts[names[position].as_str()] > 1).collect()
}

/// The position of the one function that `wanted` names: by its mangled, demangled or short name, or else
/// by a part of one of them. Spaces do not count.
pub fn select_functions(functions: &[impl AsRef<str>], wanted: &str) -> Result<Vec<usize>> {
    if let Some(position) = functions.iter().position(|name| name.as_ref() == wanted) {
        return Ok(vec![position]);
    }
    let short = short_names(functions.iter().map(AsRef::as_ref));
    let spellings: Vec<[String; 4]> = (functions.iter().map(AsRef::as_ref).zip(&short))
        .map(|(name, short)| [name.to_owned(), demangle(name), without_parameters(name), short.clone()])
        .map(|spellings| spellings.map(|spelling| spelling.replace(' ', "")))
        .collect();
    let typed = wanted.replace(' ', "");
    let matching = |test: &dyn Fn(&String) -> bool| -> Vec<usize> {
        (0..functions.len()).filter(|&position| spellings[position].iter().any(test)).collect()
    };
    let mut found = matching(&|spelling| *spelling == typed);
    if found.is_empty() {
        found = matching(&|spelling| spelling.contains(&typed));
    }
    let list = |positions: Vec<usize>| {
        let names: Vec<String> = positions.iter().take(LISTED).map(|&at| format!("`{}`", short[at])).collect();
        let more = positions.len() - names.len();
        if more == 0 { names.join(", ") } else { format!("{} and {more} more", names.join(", ")) }
    };
    match found.len() {
        1 => Ok(found),
        0 => Err(Diagnostic::new(format!("the input has no function `{wanted}`"))
            .help(format!("its functions are {}", list((0..functions.len()).collect())))),
        count => Err(Diagnostic::new(format!("`{wanted}` names {count} functions"))
            .help(format!("choose one of {}", list(found)))),
    }
}

#[cfg(test)]
mod tests;
