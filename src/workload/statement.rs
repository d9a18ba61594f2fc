//! One line of a function's body.

use super::scope::{ValueScope, noun};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::SchedGroupMask;
use crate::kernel::{
    Argument, Element, KernelAccess, KernelOperator, MAX_WORDS, OperationKind, Space, Type, WordRange, parse_integer,
};
use crate::program::Directive;

const MAX_COPY_BYTES: i64 = 4096;

/// How each statement other than arithmetic is written.
const FORMS: [(&str, &str); 16] = [
    ("matrix", "SUMS = matrix ELEMENT LEFT, RIGHT, ADDEND"),
    ("gep", "POINTER = gep BASE, INDEX, SCALE"),
    ("load", "VALUE = load BASE[OFFSET]"),
    ("load8", "VALUE = load8 BASE[OFFSET]"),
    ("load16", "VALUE = load16 BASE[OFFSET]"),
    ("store", "store BASE[OFFSET], VALUE"),
    ("store8", "store8 BASE[OFFSET], VALUE"),
    ("store16", "store16 BASE[OFFSET], VALUE"),
    ("memcpy", "memcpy TO[OFFSET], FROM[OFFSET], BYTES"),
    ("call", "VALUE = call FUNCTION(ARGUMENT, ...)"),
    ("use", "use VALUE, ..."),
    ("return", "return VALUE"),
    ("barrier", "barrier"),
    ("sched_barrier", "sched_barrier MASK"),
    ("sched_group_barrier", "sched_group_barrier MASK, SIZE, SYNC"),
    ("iglp_opt", "iglp_opt NUMBER"),
];

fn first_word(text: &str) -> (String, &str) {
    let text = text.trim();
    let (word, rest) =
        text.split_at(text.find(|letter: char| letter.is_whitespace() || letter == '(').unwrap_or(text.len()));
    (word.to_lowercase(), rest.trim())
}

fn list(text: &str) -> Vec<&str> {
    if text.trim().is_empty() { Vec::new() } else { text.split(',').map(str::trim).collect() }
}

fn small_integer(text: &str) -> Result<i32> {
    let number = parse_integer(text).and_then(|number| i32::try_from(number).ok());
    number.ok_or_else(|| Diagnostic::new(format!("`{text}` is not a whole number of 32 bits")))
}

fn malformed(keyword: &str) -> Diagnostic {
    let operator = KernelOperator::ALL.iter().find(|entry| entry.1 == keyword);
    let arithmetic =
        operator.map(|&(_, name, count)| format!("VALUE = {name} {}", ["A", "B", "C"][..count].join(", ")));
    match FORMS.iter().find(|(name, _)| *name == keyword).map(|(_, form)| (*form).to_owned()).or(arithmetic) {
        Some(form) => Diagnostic::new(format!("`{keyword}` is written `{}`", form.trim_end())),
        None => {
            let names = FORMS.iter().map(|form| form.0).chain(KernelOperator::ALL.iter().map(|entry| entry.1));
            Diagnostic::unknown("operation", keyword, names)
        }
    }
}

/// The size of an access narrower than a word.
fn narrow_bytes(keyword: &str) -> Option<u32> {
    [("8", 1), ("16", 2)].into_iter().find(|(suffix, _)| keyword.ends_with(suffix)).map(|(_, bytes)| bytes)
}

fn check_width(text: &str, found: u8, allowed: &[u8]) -> Result<()> {
    if allowed.contains(&found) {
        return Ok(());
    }
    let mut allowed: Vec<String> = allowed.iter().map(u8::to_string).collect();
    allowed.dedup();
    Err(Diagnostic::new(format!("`{text}` is {}, but must be {} here", noun(Type::Words(found)), allowed.join(" or "))))
}

impl ValueScope<'_> {
    pub fn statement(&mut self, text: &str) -> Result<OperationKind> {
        let (result, text) = text.split_once('=').map_or((None, text), |(result, rest)| (Some(result.trim()), rest));
        let (keyword, mut rest) = first_word(text);
        let (qualifier, after_qualifier) = first_word(rest);
        let touches_memory = ["load", "store", "memcpy"].iter().any(|kind| keyword.starts_with(kind));
        let volatile = touches_memory && qualifier == "volatile";
        if volatile || keyword == "matrix" {
            rest = after_qualifier;
        }
        // A directive may be written as the builtin is called.
        let rest = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(rest);
        let operator = KernelOperator::ALL.iter().find(|entry| entry.1 == keyword);
        match (result, keyword.as_str(), list(rest).as_slice()) {
            (Some(result), _, arguments)
                if let Some(&(operator, _, count)) = operator
                    && arguments.len() == count =>
            {
                self.compute(result, operator, arguments)
            }
            (Some(result), "matrix", [left, right, addend @ ..]) if addend.len() <= 1 => {
                self.matrix(result, &qualifier, [left, right], addend.first().copied())
            }
            (Some(result), "gep", [base, index]) => self.gep(result, base, index, 1),
            (Some(result), "gep", [base, index, scale]) => self.gep(result, base, index, small_integer(scale)?),
            (Some(result), "load" | "load8" | "load16", [from]) => {
                let (from, _) = self.access(from, 0, volatile)?;
                let part = self.assign(result, Type::INTEGER)?;
                Ok(OperationKind::Load { result: part, from: sized(from, &keyword, result, part.words)? })
            }
            (None, "store" | "store8" | "store16", [to, stored]) => {
                let (value, words) = self.data(stored)?;
                Ok(OperationKind::Store { value, to: sized(self.writable(to, 0, volatile)?, &keyword, stored, words)? })
            }
            (None, "memcpy", [to, from, bytes]) => {
                let bytes = parse_integer(bytes).filter(|bytes| (1..=MAX_COPY_BYTES).contains(bytes));
                let refusal = || Diagnostic::new(format!("`memcpy` copies from 1 to {MAX_COPY_BYTES} bytes"));
                let bytes = bytes.ok_or_else(refusal)? as u32;
                Ok(OperationKind::Memcpy {
                    to: self.writable(to, bytes, volatile)?,
                    from: self.access(from, bytes, volatile)?.0,
                })
            }
            (_, "call", _) => self.call(result, rest),
            (None, "use", kept @ [_, ..]) => {
                kept.iter().map(|text| self.argument(text)).collect::<Result<_>>().map(OperationKind::Use)
            }
            (None, "return", [value]) => self.word(value).map(OperationKind::Return),
            (None, "barrier", []) => Ok(OperationKind::Barrier),
            (None, "sched_barrier", [mask]) => {
                Ok(OperationKind::Directive(Directive::Barrier { mask: SchedGroupMask::parse(mask)?.bits() }))
            }
            (None, "sched_group_barrier", [mask, size, sync @ ..]) if sync.len() <= 1 => {
                let mask = SchedGroupMask::parse(mask)?.bits();
                let size = small_integer(size)?;
                let sync = small_integer(sync.first().unwrap_or(&"0"))?;
                Ok(OperationKind::Directive(Directive::Group { mask, size, sync }))
            }
            (None, "iglp_opt", [id]) => {
                Ok(OperationKind::Directive(Directive::Strategy { id: small_integer(id)?.into() }))
            }
            _ => Err(malformed(&keyword)),
        }
    }

    fn word(&mut self, text: &str) -> Result<Argument> {
        let (argument, words) = self.data(text)?;
        check_width(text, words, &[1]).map(|()| argument)
    }

    fn writable(&mut self, text: &str, bytes: u32, volatile: bool) -> Result<KernelAccess> {
        match self.access(text, bytes, volatile)? {
            (_, Space::Constant) => Err(Diagnostic::new(format!("`{text}` is constant, and cannot be written"))),
            (access, _) => Ok(access),
        }
    }

    fn compute(&mut self, result: &str, operator: KernelOperator, written: &[&str]) -> Result<OperationKind> {
        if let (KernelOperator::Mov, [source]) = (operator, written) {
            let source = self.argument(source)?;
            if let kind @ Type::Pointer(_) = self.type_of(source) {
                return Ok(OperationKind::Compute {
                    operator,
                    result: self.assign(result, kind)?,
                    arguments: vec![source],
                });
            }
        }
        let (arguments, widths): (Vec<_>, Vec<_>) =
            written.iter().map(|text| self.data(text)).collect::<Result<_>>()?;
        let part = self.assign(result, Type::Words(widths.iter().copied().max().unwrap_or(1)))?;
        written.iter().zip(widths).try_for_each(|(text, words)| check_width(text, words, &[1, part.words]))?;
        if operator == KernelOperator::Thread {
            check_width(result, part.words, &[1])?;
        }
        // Words are computed in order, so an early one must not overwrite what a later one reads.
        let clashes = |read: WordRange| {
            let word = |step: u8| read.first + step.min(read.words - 1);
            read.value == part.value
                && (1..part.words).any(|step| (part.first..part.first + step).contains(&word(step)))
        };
        if arguments.iter().filter_map(|argument| argument.part()).any(clashes) {
            return Err(Diagnostic::new(format!("`{result}` overwrites a word that it has still to read"))
                .help("give the result another name"));
        }
        Ok(OperationKind::Compute { operator, result: part, arguments })
    }

    fn matrix(
        &mut self,
        result: &str,
        element: &str,
        factors: [&str; 2],
        addend: Option<&str>,
    ) -> Result<OperationKind> {
        let Some(element) = Element::ALL.into_iter().find(|known| known.name() == element) else {
            return Err(Diagnostic::unknown("element type", element, Element::ALL.map(Element::name)));
        };
        let mut part = |text: &str, allowed: &[u8]| {
            let (argument, words) = self.data(text)?;
            let refusal = || Diagnostic::new(format!("`matrix` takes values, not the constant `{text}`"));
            let part = argument.part().ok_or_else(|| refusal().help("without an addend, the sums start at zero"))?;
            check_width(text, words, allowed).map(|()| part)
        };
        let left = part(factors[0], &[1, 2, 4])?;
        let right = part(factors[1], &[left.words])?;
        let addend = addend.map(|addend| part(addend, &[MAX_WORDS])).transpose()?;
        let sums = self.assign(result, Type::Words(MAX_WORDS))?;
        check_width(result, sums.words, &[MAX_WORDS])?;
        if [left.value, right.value].contains(&sums.value) {
            return Err(Diagnostic::new(format!("`{result}` cannot be both a factor and the sums")));
        }
        Ok(OperationKind::Matrix { element, result: sums, left, right, addend })
    }

    fn gep(&mut self, result: &str, base: &str, index: &str, scale: i32) -> Result<OperationKind> {
        let (base, space) = self.pointer(base)?;
        let index = self.word(index)?;
        let result = self.assign(result, Type::Pointer(space))?.value;
        Ok(OperationKind::Gep { result, base, index, scale: scale.into() })
    }

    fn call(&mut self, result: Option<&str>, text: &str) -> Result<OperationKind> {
        let (name, written) =
            text.strip_suffix(')').and_then(|text| text.split_once('(')).ok_or_else(|| malformed("call"))?;
        let name = name.trim();
        let written = list(written);
        let (callee, types) = self.declarations.function(name)?;
        if types.len() != written.len() {
            return Err(Diagnostic::new(format!("`{name}` takes {} arguments, not {}", types.len(), written.len())));
        }
        let mut arguments = Vec::new();
        for (text, &wanted) in written.into_iter().zip(types) {
            let argument = self.argument(text)?;
            let found = self.type_of(argument);
            if found != wanted {
                return Err(Diagnostic::new(format!(
                    "`{text}` is {}, but `{name}` takes {}",
                    noun(found),
                    noun(wanted)
                )));
            }
            arguments.push(argument);
        }
        let result = result.map(|text| {
            let value = self.assign(text, Type::INTEGER)?.value;
            check_width(text, self.function.values[value].words(), &[1])?;
            self.argument(text).map(|_| value)
        });
        Ok(OperationKind::Call { result: result.transpose()?, callee, arguments })
    }
}

/// Gives an access the size that its keyword or its value calls for.
fn sized(access: KernelAccess, keyword: &str, value: &str, words: u8) -> Result<KernelAccess> {
    match narrow_bytes(keyword) {
        Some(bytes) => check_width(value, words, &[1]).map(|()| KernelAccess { bytes, ..access }),
        None => Ok(KernelAccess { bytes: 4 * u32::from(words), ..access }),
    }
}
