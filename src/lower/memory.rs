//! Loads, stores and copies, and what each tells alias analysis.

use smallvec::{SmallVec, smallvec};

use super::code::{AccessDetails, LoweredValue, RegisterWord};
use super::lowerer::{LoweredPointers, Lowerer};
use super::placement::PointsTo;
use super::select::PatternMatch;
use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::{KernelAccess, OperationId, PointerBase, Space};
use crate::program::{self, AccessFlags, PointerId};

/// The operation that moves a piece of this size, as `load16_shared` does two bytes.
fn operation(verb: &str, bytes: u32, space: Space) -> String {
    let bits = if bytes < 4 { (8 * bytes).to_string() } else { String::new() };
    format!("{verb}{bits}_{}", space.name())
}

/// An access with its pointer and its offset from that, if its object is known.
pub struct DescribedAccess<'a> {
    access: &'a KernelAccess,
    space: Space,
    record: program::Access,
}

impl DescribedAccess<'_> {
    fn piece(&self, further: u32, bytes: u32) -> program::Access {
        program::Access { offset: self.record.offset.wrapping_add(further.into()), bytes: Some(bytes), ..self.record }
    }
}

impl Lowerer<'_> {
    pub fn expect_verdicts(&mut self) {
        let facts = &self.source.facts;
        let carried = facts.carried.iter().map(|carried| (carried.from, carried.to));
        let pairs = facts.independent.iter().copied().chain(carried);
        self.pointers.own = pairs.flat_map(|(one, other)| [one, other]).map(|id| (id, SmallVec::new())).collect();
    }

    /// Hands the analyses' verdicts on to the graph and to the recurrence bound.
    pub fn record_verdicts(&mut self) {
        let LoweredPointers { facts, own, .. } = &mut self.pointers;
        let own = &*own;
        let pairs = |one, other| own[&one].iter().flat_map(move |&a| own[&other].iter().map(move |&b| (a, b)));
        for &(one, other) in &self.source.facts.independent {
            pairs(one, other).for_each(|(a, b)| facts.separate(a, b));
        }
        // A cycle is priced within one loop, so only a dependence that its own loop carries can be part of one.
        let enclosing = self.source.enclosing_loops();
        for carried in &self.source.facts.carried {
            if [carried.from, carried.to].iter().all(|&id| enclosing[id] == Some(carried.carrier)) {
                let dependence = |(from, to)| program::Carried { from, to, distance: carried.distance };
                facts.carried.extend(pairs(carried.from, carried.to).map(dependence));
            }
        }
    }

    pub fn describe<'b>(
        &mut self,
        id: OperationId,
        access: &'b KernelAccess,
        kind: AccessFlags,
    ) -> DescribedAccess<'b> {
        let space = self.module.space(self.source, access.base);
        let mut flags = kind;
        flags.set(AccessFlags::VOLATILE, access.volatile);
        flags.set(AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE, space == Space::Constant);
        let number = space.addressing(self.code.rules).number;
        let mut record = program::Access { flags, space: number, ..program::Access::default() };
        if let PointsTo::Object(object) = self.placement.root(access.base) {
            let mut pointer = self.place(object, access, number);
            record.offset = access.offset.constant_term();
            if let Some(own) = self.pointers.own.get_mut(&id) {
                pointer = self.pointers.facts.add_offset(pointer, std::mem::take(&mut record.offset));
                own.push(pointer);
            }
            record.base = program::Base::Pointer(pointer);
        }
        DescribedAccess { access, space, record }
    }

    fn place(&mut self, object: PointerBase, access: &KernelAccess, space: u32) -> PointerId {
        let varying = access.offset.filter(|factors| !factors.is_empty());
        let base = if let PointerBase::Value(value) = access.base { Some(value) } else { None };
        let words = base.into_iter().chain(varying.symbols()).filter_map(|value| self.homes[value].first());
        let versions = words.map(|word| self.code.states[word.register].version).collect();
        let Self { module, source, .. } = *self;
        let LoweredPointers { facts, objects, places, .. } = &mut self.pointers;
        let start = *objects.entry(object).or_insert_with(|| {
            let name = module.base_name(source, object);
            match object {
                PointerBase::Global(_) => facts.add_global(name, space),
                _ if source
                    .parameters
                    .iter()
                    .any(|given| PointerBase::Value(given.value) == object && !given.restrict) =>
                {
                    facts.add_argument(name, space)
                }
                PointerBase::Value(_) => facts.add_object(name, space),
            }
        });
        if access.base == object && varying.as_constant().is_some() {
            return start;
        }
        *places.entry((access.base, varying, versions)).or_insert_with_key(|(base, varying, _)| {
            let offset = varying.text(|symbol| &source.values[symbol].name);
            facts.add_within(&format!("{}[{offset}]", module.base_name(source, *base)), start)
        })
    }

    /// Loads `bytes` from `further` past the access into `result`, or else stores `value` there.
    fn transfer(
        &mut self,
        at: &DescribedAccess,
        further: u32,
        bytes: u32,
        result: &[RegisterWord],
        value: Option<&LoweredValue>,
    ) -> Result<()> {
        self.await_copies(at.space == Space::Shared)?;
        let operation = operation(if value.is_some() { "store" } else { "load" }, bytes, at.space);
        let stored = usize::from(value.is_some());
        let may_index = self.code.rules.forms(&operation).iter().any(|form| form.inputs.len() == 2 + stored);
        let words = bytes.div_ceil(4) as usize;
        let mut done = 0;
        while done < words {
            let further = further + 4 * done as u32;
            let address = self.address(at.access.base, &at.access.offset, further, may_index)?;
            let first = self.code.function.instructions.len();
            let details =
                AccessDetails { offset: address.offset, space: at.record.space, accesses: smallvec![at.record] };
            let covered = self.code.cheapest(&operation, &details, |form| {
                let covered = value.map_or(form.result_words(), |_| form.input_words(address.inputs.len()));
                let range = Some(done..done + covered).filter(|range| range.end <= words)?;
                let inputs =
                    address.inputs.iter().cloned().chain(value.map(|value| value.slice(range.clone()))).collect();
                Some(PatternMatch { result: result.get(range).unwrap_or_default().into(), inputs, covered })
            })?;
            // The size is known only once the form is.
            let piece = at.piece(further, bytes.min(4 * covered as u32));
            self.code.added_since(first).for_each(|added| added.accesses.fill(piece));
            done += covered;
        }
        Ok(())
    }

    pub fn load(&mut self, result: &[RegisterWord], from: &DescribedAccess) -> Result<()> {
        self.transfer(from, 0, from.access.bytes, result, None)
    }

    pub fn store(&mut self, to: &DescribedAccess, value: &LoweredValue) -> Result<()> {
        self.transfer(to, 0, to.access.bytes, &[], Some(value))
    }

    /// Puts the whole address of an access into a pointer register.
    pub fn point_at(&mut self, pointer: &[RegisterWord], access: &KernelAccess, further: u32) -> Result<()> {
        let start = self.input(access.base.into())?;
        let offset = access.offset.checked_add(&i64::from(further).into());
        let offset = self.evaluate(&offset.ok_or_else(|| Diagnostic::limit("the offset has too many terms"))?)?;
        self.code.compute("advance", pointer, &[start, offset])
    }

    /// Starts a copy from main memory to shared memory that passes through no register.
    pub fn start_copy(
        &mut self,
        to: &DescribedAccess,
        further: u32,
        from: LoweredValue,
        read: program::Access,
    ) -> Result<()> {
        let address = self.address(to.access.base, &to.access.offset, further, false)?;
        let bytes = read.bytes.expect("a piece has a size");
        let details = AccessDetails {
            offset: address.offset,
            space: to.record.space,
            accesses: smallvec![read, to.piece(further, bytes)],
        };
        let inputs =
            || address.inputs.iter().cloned().chain([from.clone(), LoweredValue::Constant(bytes.into())]).collect();
        self.code.cheapest("copy", &details, |form| {
            (4 * form.input_words(2) == bytes as usize).then(|| PatternMatch {
                result: smallvec![],
                inputs: inputs(),
                covered: 1,
            })
        })?;
        self.copies_pending = true;
        Ok(())
    }

    /// What a deferred load will read, at a place in its object that is no longer known.
    pub fn deferred_read(&mut self, from: &DescribedAccess) -> program::Access {
        let base = match from.record.base {
            program::Base::Pointer(pointer) => {
                let name = self.pointers.facts.pointers[pointer].name.clone();
                program::Base::Pointer(self.pointers.facts.add_within(&name, pointer))
            }
            other => other,
        };
        program::Access { base, offset: 0, ..from.piece(0, from.access.bytes) }
    }

    pub fn await_copies(&mut self, is_needed: bool) -> Result<()> {
        if is_needed && std::mem::take(&mut self.copies_pending) {
            self.code.single("await", &[], &[], &AccessDetails::default())?;
        }
        Ok(())
    }

    pub fn copies_directly(&self, to: &KernelAccess, from: &KernelAccess) -> bool {
        let space = |access: &KernelAccess| self.module.space(self.source, access.base);
        (space(to), space(from)) == (Space::Shared, Space::Global) && !self.code.rules.forms("copy").is_empty()
    }

    pub fn memcpy(&mut self, to: &DescribedAccess, from: &DescribedAccess) -> Result<()> {
        let rules = self.code.rules;
        let mut done = 0;
        while let Some(bytes) = [16, 8, 4, 2, 1].into_iter().find(|bytes| done + bytes <= to.access.bytes) {
            let has_form = rules.forms("copy").iter().any(|form| 4 * form.input_words(2) == bytes as usize);
            if has_form && self.copies_directly(to.access, from.access) {
                let pointer = self.code.allocate(rules.homes.pointer, 1);
                self.point_at(&pointer, from.access, done)?;
                self.start_copy(to, done, LoweredValue::Words(pointer), from.piece(done, bytes))?;
            } else {
                let words = self.code.allocate(rules.homes.data, bytes.div_ceil(4) as usize);
                self.transfer(from, done, bytes, &words, None)?;
                self.transfer(to, done, bytes, &[], Some(&LoweredValue::Words(words)))?;
            }
            done += bytes;
        }
        Ok(())
    }
}
