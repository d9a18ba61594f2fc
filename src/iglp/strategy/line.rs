//! The one-line form of a pipeline: `vmem_read:4 8*(ds_read:2 mfma:1) valu:2@1`.

use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::Mask;
use crate::program::Directive;

const MAX_GROUPS: usize = Directive::MAX_GROUPS;

pub fn parse(line: &str) -> Result<Vec<Directive>> {
    let form = "write groups as MASK:SIZE or MASK:SIZE@SYNC and repeats as N*(...), as in `8*(ds_read:2 mfma:1)`";
    let malformed = |why: String| Diagnostic::new(format!("in the pipeline, {why}")).help(form);
    let number = |text: &str, what: &str| {
        let number = text.parse().ok().filter(|&number: &i32| number >= 0);
        number.ok_or_else(|| malformed(format!("the {what} `{text}` is not a whole number from 0 to {}", i32::MAX)))
    };
    let mut groups = Vec::new();
    // Where each open parenthesis began, and how often its groups repeat.
    let mut open = Vec::new();
    for word in words(line) {
        let (times, item) = word.split_once('*').unwrap_or(("1", &word));
        let times = number(times, "count")? as usize;
        let (start, times) = match item {
            "(" => {
                open.push((groups.len(), times));
                continue;
            }
            ")" => open.pop().ok_or_else(|| malformed("a `)` closes nothing".to_owned()))?,
            _ => {
                let (item, sync) = item.split_once('@').unwrap_or((item, "0"));
                let (mask, size) = item.split_once(':').unwrap_or((item, "1"));
                if mask.is_empty() {
                    return Err(malformed(format!("`{word}` has no mask")));
                }
                let (size, sync) = (number(size, "size")?, number(sync, "sync id")?);
                groups.push(Directive::Group { mask: Mask::parse(mask)?.bits(), size, sync });
                (groups.len() - 1, times)
            }
        };
        let repeated = groups.split_off(start);
        if repeated.len().saturating_mul(times) > MAX_GROUPS - start {
            return Err(Diagnostic::new(format!("a pipeline may have at most {MAX_GROUPS} groups")));
        }
        groups.extend(repeated.repeat(times));
    }
    if !open.is_empty() {
        return Err(malformed("a `(` is not closed".to_owned()));
    }
    if groups.is_empty() { Err(malformed("there is no group".to_owned())) } else { Ok(groups) }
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
