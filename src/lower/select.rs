//! Choosing among an operation's forms, and moving operands to where the chosen one needs them.

use super::code::{AccessDetails, CseKey, FunctionBuilder, LoweredValue, LoweredValues, RegisterWord, RegisterWords};
use crate::diagnostic::{Diagnostic, Result};
use crate::program::BlockId;
use crate::target::{BankId, LoweringPattern, OperandSlot};

const COMMUTATIVE: [&str; 6] = ["add", "mul", "and", "fadd", "fmul", "fmax"];
/// More than any moves of inputs: a form for another bank's results is the last resort.
const OTHER_BANK: usize = 64;

/// One use of a form, which does `covered` words of an operation's work.
pub struct PatternMatch {
    pub result: RegisterWords,
    pub inputs: LoweredValues,
    pub covered: usize,
}

impl<'a> FunctionBuilder<'a> {
    /// Emits the form that costs least for each word that it covers, and returns how many that is.
    pub fn cheapest(
        &mut self,
        operation: &str,
        details: &AccessDetails,
        attempt: impl Fn(&LoweringPattern) -> Option<PatternMatch>,
    ) -> Result<usize> {
        let rules = self.rules;
        let mut best: Option<(usize, &LoweringPattern, PatternMatch)> = None;
        for form in rules.forms(operation) {
            for is_swapped in [false, true].into_iter().filter(|&swaps| !swaps || COMMUTATIVE.contains(&operation)) {
                let Some(mut attempt) = attempt(form).filter(|attempt| attempt.covered > 0) else { continue };
                if is_swapped {
                    attempt.inputs.reverse();
                }
                // Instructions for each word, in 256ths.
                let cost = self.moves(form, &attempt).map(|moves| 256 * (1 + moves) / attempt.covered);
                if let Some(cost) = cost.filter(|&cost| best.as_ref().is_none_or(|best| cost < best.0)) {
                    best = Some((cost, form, attempt));
                }
            }
        }
        let (_, form, attempt) = best.ok_or_else(|| self.missing(operation))?;
        self.apply(form, &attempt, details).map(|()| attempt.covered)
    }

    /// Emits an operation that is not split.
    pub fn single(
        &mut self,
        operation: &str,
        result: &[RegisterWord],
        inputs: &[LoweredValue],
        details: &AccessDetails,
    ) -> Result<()> {
        let attempt = || PatternMatch { result: result.into(), inputs: inputs.into(), covered: 1 };
        self.cheapest(operation, details, |form| (form.result_words() == result.len()).then(attempt)).map(drop)
    }

    /// Emits arithmetic, word by word or as many words at once as a form takes.
    pub fn compute(&mut self, operation: &str, result: &[RegisterWord], inputs: &[LoweredValue]) -> Result<()> {
        if let ("mov", [source]) = (operation, inputs) {
            return self.copy(result, source);
        }
        let rules = self.rules;
        let mut done = 0;
        while done < result.len() {
            done += self.cheapest(operation, &AccessDetails::default(), |form| {
                let slot = form.result.as_ref()?;
                let rest = &result[done..];
                let in_register = rest.iter().take_while(|word| word.register == rest[0].register).count();
                let is_packed = rules.bank(*slot.banks.first()?).is_packed;
                let covered = if is_packed { in_register.min(slot.words.into()) } else { slot.words.into() };
                let inputs = inputs.iter().map(|input| input.slice(done..done + covered)).collect();
                Some(PatternMatch { result: rest.get(..covered)?.into(), inputs, covered })
            })?;
        }
        Ok(())
    }

    pub fn missing(&self, operation: &str) -> Diagnostic {
        Diagnostic::new(format!("the target `{}` has no pattern for this `{operation}`", self.target.name))
            .help("add one under `lowering.patterns`, in a target file that extends it")
    }

    /// How many moves the attempt needs, if the form can serve at all.
    fn moves(&self, form: &LoweringPattern, attempt: &PatternMatch) -> Option<usize> {
        if form.inputs.len() != attempt.inputs.len() || form.result.is_none() != attempt.result.is_empty() {
            return None;
        }
        let mut moves = match &form.result {
            Some(slot) if !slot.banks.contains(&attempt.result[0].bank) => OTHER_BANK * attempt.result.len(),
            Some(_) if !self.is_writable(&attempt.result) => attempt.result.len(),
            _ => 0,
        };
        let is_direct = moves == 0;
        for (slot, input) in form.inputs.iter().zip(&attempt.inputs) {
            if slot.is_tied {
                if !is_direct || input.words() != attempt.result.as_slice() {
                    return None;
                }
            } else if !self.fits(input, slot) {
                moves += slot.banks.first().map(|_| usize::from(slot.words))?;
            }
        }
        Some(moves)
    }

    fn apply(&mut self, form: &LoweringPattern, attempt: &PatternMatch, details: &AccessDetails) -> Result<()> {
        let mut inputs = attempt.inputs.clone();
        for (slot, input) in form.inputs.iter().zip(&mut inputs) {
            if let Some(&bank) = slot.banks.first().filter(|_| !slot.is_tied && !self.fits(input, slot)) {
                let words = input.bank().map_or(slot.words.into(), |_| input.words().len());
                *input = self.derive_words("mov", bank, words, std::slice::from_ref(input), None)?;
            }
        }
        match &form.result {
            Some(slot) if !slot.banks.contains(&attempt.result[0].bank) || !self.is_writable(&attempt.result) => {
                let temporary = self.allocate(slot.banks[0], attempt.result.len());
                self.spell(form, &temporary, &inputs, details)?;
                self.copy(&attempt.result, &LoweredValue::Words(temporary))
            }
            _ => self.spell(form, &attempt.result, &inputs, details),
        }
    }

    fn fits(&self, input: &LoweredValue, slot: &OperandSlot) -> bool {
        input
            .bank()
            .map_or(slot.takes_immediate, |bank| slot.banks.contains(&bank) && self.is_one_operand(input.words()))
    }

    /// Whether the words are a run in one register or, in a bank without tuples, a list of registers.
    fn is_one_operand(&self, words: &[RegisterWord]) -> bool {
        words.array_windows().all(|[one, next]| {
            let bank = self.rules.bank(one.bank);
            bank.classes.len() == 1 || one.register == next.register && (bank.is_packed || one.index + 1 == next.index)
        })
    }

    /// Whether an instruction can write these words, and spoil no others.
    fn is_writable(&self, words: &[RegisterWord]) -> bool {
        let spoils = |first: &RegisterWord| {
            let state = self.states[first.register];
            self.rules.bank(first.bank).is_packed && state.is_written && words.len() < state.words.into()
        };
        self.is_one_operand(words) && !words.first().is_some_and(spoils)
    }

    pub fn copy(&mut self, to: &[RegisterWord], from: &LoweredValue) -> Result<()> {
        let mut done = 0;
        while let Some(word) = to.get(done) {
            let is_packed = self.rules.bank(word.bank).is_packed;
            let is_one_move = |&count: &usize| {
                let source = from.slice(done..done + count);
                let is_alike = source.words().array_windows().all(|[one, next]| one.register == next.register);
                is_alike && self.is_one_operand(&to[done..done + count])
            };
            let count = (2..=to.len() - done).take_while(|_| is_packed).take_while(is_one_move).last().unwrap_or(1);
            self.copy_once(&to[done..done + count], from.slice(done..done + 1))?;
            done += count;
        }
        Ok(())
    }

    fn copy_once(&mut self, to: &[RegisterWord], from: LoweredValue) -> Result<()> {
        let rules = self.rules;
        let bank = to[0].bank;
        let operation = if self.is_writable(to) { "mov" } else { "insert" };
        let serves = |form: &&LoweringPattern| match (&form.result, form.inputs.as_slice()) {
            (Some(result), [input]) => result.banks.contains(&bank) && self.fits(&from, input),
            _ => false,
        };
        if let Some(form) = rules.forms(operation).iter().find(serves) {
            return self.spell(form, to, &[from], &AccessDetails::default());
        }
        // Every bank can be reached from the data bank, so one step through it is enough.
        let data = rules.homes.data;
        if from.bank() == Some(data) || bank == data && operation == "mov" {
            let source = from.bank().map_or("imm", |bank| rules.bank_name(bank));
            return Err(self.missing(&format!("{} = {operation} {source}", rules.bank_name(bank))));
        }
        let between = self.allocate(data, 1);
        self.copy_once(&between, from)?;
        self.copy_once(to, LoweredValue::Words(between))
    }

    /// How many of the open loops change the input.
    pub fn depth(&self, input: &LoweredValue) -> usize {
        let changes_in = input.words().iter().filter_map(|word| self.states[word.register].changes_in).max();
        self.loops.iter().filter(|&&(_, header)| changes_in >= Some(header)).count()
    }

    /// A word computed once, outside every loop that leaves its inputs alone.
    pub fn derive(&mut self, operation: &'static str, bank: BankId, inputs: &[LoweredValue]) -> Result<LoweredValue> {
        self.derive_words(operation, bank, 1, inputs, None)
    }

    /// A word computed once in this block: it is too cheap to hold a register throughout a loop.
    pub fn derive_here(
        &mut self,
        operation: &'static str,
        bank: BankId,
        inputs: &[LoweredValue],
    ) -> Result<LoweredValue> {
        self.derive_words(operation, bank, 1, inputs, Some(self.cursor))
    }

    fn derive_words(
        &mut self,
        operation: &'static str,
        bank: BankId,
        words: usize,
        inputs: &[LoweredValue],
        block: Option<BlockId>,
    ) -> Result<LoweredValue> {
        let versions =
            inputs.iter().flat_map(LoweredValue::words).map(|word| self.states[word.register].version).collect();
        let key = CseKey { operation, bank, words, inputs: inputs.into(), versions, block };
        if let Some(known) = self.derived.get(&key) {
            return Ok(LoweredValue::Words(known.clone()));
        }
        // It goes before the outermost loop that changes none of its inputs.
        let depth = inputs.iter().map(|input| self.depth(input)).max().unwrap_or(0);
        let hoisted = self.loops.get(depth).map_or(self.cursor, |&(before, _)| before);
        let cursor = std::mem::replace(&mut self.cursor, block.unwrap_or(hoisted));
        let result = self.allocate(bank, words);
        self.compute(operation, &result, inputs)?;
        self.cursor = cursor;
        self.derived.insert(key, result.clone());
        Ok(LoweredValue::Words(result))
    }
}
