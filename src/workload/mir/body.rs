//! The YAML document of one machine function.

use super::embedded_ir::PointerIr;
use crate::kernel::{KernelFunction, KernelModule, PointerBase};
use crate::lower::{Symbol, Symbols};
use crate::program::{Access, AccessFlags, Base, BlockId, Budget, Function, InstId, Operand, display_with};
use crate::target::{Family, Target, Traits};

/// Of 2^31, as LLVM's loop branch heuristic gives them: 32 trips, which the model assumes too.
const BACK_EDGE_WEIGHT: u32 = 0x7c00_0000;
const EXIT_WEIGHT: u32 = 0x0400_0000;

/// Instruction selection would have chosen these, and llc needs them as soon as an AMD function has a stack.
const STACK_REGISTERS: &str = "  stackPtrOffsetReg: '$sgpr32'\n  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'\n";
const KERNEL_ARGUMENTS: &str = "  argumentInfo:
    flatScratchInit: { reg: '$sgpr2_sgpr3' }
    privateSegmentBuffer: { reg: '$sgpr4_sgpr5_sgpr6_sgpr7' }
    privateSegmentWaveByteOffset: { reg: '$sgpr8' }
";

/// These SystemZ stores take the low half of a register, and a pattern has no name for that.
const LOW_HALF_STORES: [&str; 3] = ["ST", "STH", "STC"];

pub struct MirPrinter<'a> {
    pub target: &'a Target,
    pub module: &'a KernelModule,
    pub source: &'a KernelFunction,
    pub function: &'a Function,
    pub symbols: &'a Symbols,
    pub pointers: &'a PointerIr,
}

impl MirPrinter<'_> {
    pub fn document(&self, is_entry: bool) -> String {
        let function = self.function;
        // In quotes, since a name such as `null` would not be text to YAML.
        let mut text = format!("---\nname: '{}'\ntracksRegLiveness: true\nnoPhis: true\nisSSA: false\n", function.name);
        // The table keeps each register's number, which the scheduler sorts by.
        text += "registers:\n";
        for (id, &class) in &function.virtuals {
            let class = self.target.lowering.class_name(class).expect("lowering takes its classes from the banks");
            text += &format!("  - {{ id: {}, class: {class} }}\n", id.as_u32());
        }
        if function.instructions.values().any(|instruction| instruction.is(Traits::CALL)) {
            text += "frameInfo:\n  adjustsStack: true\n  hasCalls: true\n";
        }
        if !self.source.locals.is_empty() {
            text += "stack:\n";
        }
        for (id, local) in self.source.locals.iter().enumerate() {
            text += &format!("  - {{ id: {id}, size: {}, alignment: 8 }}\n", local.bytes);
        }
        if self.target.family == Family::Amdgpu {
            text += &self.amdgpu_function_info(is_entry);
        }
        let blocks: Vec<String> = function.blocks.keys().map(|block| self.block(block)).collect();
        format!("{text}body: |\n{}...\n", blocks.join("\n"))
    }

    fn amdgpu_function_info(&self, is_entry: bool) -> String {
        let lds_bytes = self.function.attributes.lds_bytes;
        let mut text = format!("machineFunctionInfo:\n  isEntryFunction: {is_entry}\n  ldsSize: {lds_bytes}\n");
        // Instruction selection limits it to `amdgpu-waves-per-eu`, and reading MIR does not.
        text += &format!("  occupancy: {}\n", Budget::new(self.target, &self.function.attributes).occupancy);
        text += if is_entry { KERNEL_ARGUMENTS } else { "  frameOffsetReg: '$sgpr33'\n" };
        text + STACK_REGISTERS
    }

    fn block(&self, id: BlockId) -> String {
        let block = &self.function.blocks[id];
        let mut text = format!("  bb.{}:\n", block.number);
        let successor = |&next: &BlockId| {
            let number = self.function.blocks[next].number;
            match block.successors.len() {
                1 => format!("%bb.{number}"),
                _ => format!("%bb.{number}({:#010x})", if next <= id { BACK_EDGE_WEIGHT } else { EXIT_WEIGHT }),
            }
        };
        let successors: Vec<String> = block.successors.iter().map(successor).collect();
        let live_ins = block.live_ins.iter().map(|&register| format!("${}", self.target.registers.name(register)));
        for (key, list) in [("successors", successors), ("liveins", live_ins.collect())] {
            if !list.is_empty() {
                text += &format!("    {key}: {}\n", list.join(", "));
            }
        }
        text.extend(block.order.iter().map(|&id| format!("    {}\n", self.instruction(id))));
        text
    }

    fn instruction(&self, id: InstId) -> String {
        let instruction = &self.function[id];
        let is_quiet =
            instruction.opcode.traits.contains(Traits::FP_EXCEPTION) && !instruction.is(Traits::FP_EXCEPTION);
        let opcode = format!("{}{}", if is_quiet { "nofpexcept " } else { "" }, instruction.opcode.name);
        let respell = |position: usize| match instruction.operands[position] {
            Operand::Clobbers if self.target.family == Family::Amdgpu => Some("csr_amdgpu".to_owned()),
            Operand::Clobbers => Some("csr_systemz_elf".to_owned()),
            Operand::Register(value) if position == 0 && LOW_HALF_STORES.contains(&&*instruction.opcode.name) => {
                value.as_virtual().map(|register| format!("{register}.subreg_l32"))
            }
            _ => self.symbols.get(&(id, position)).map(|&symbol| self.symbol(symbol)),
        };
        let text = display_with(self.target, self.function, id, &opcode, respell);
        let accesses: Vec<String> = instruction.accesses.iter().map(|access| self.memory_operand(access)).collect();
        if accesses.is_empty() { text } else { format!("{text} :: {}", accesses.join(", ")) }
    }

    fn symbol(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Function(callee) => format!("@{}", self.module.functions[callee].name),
            Symbol::Object(PointerBase::Global(global)) => format!("@{}", self.module.globals[global].name),
            Symbol::Object(PointerBase::Value(value)) => {
                let position = self.source.locals.iter().position(|local| local.value == value);
                format!("%stack.{}", position.expect("only a local has a symbol"))
            }
        }
    }

    fn memory_operand(&self, access: &Access) -> String {
        let words = [
            (AccessFlags::VOLATILE, "volatile "),
            (AccessFlags::DEREFERENCEABLE, "dereferenceable "),
            (AccessFlags::INVARIANT, "invariant "),
            (AccessFlags::LOAD, "load "),
            (AccessFlags::STORE, "store "),
        ];
        let mut text: String = words.iter().filter(|word| access.flags.contains(word.0)).map(|word| word.1).collect();
        text += &format!("(s{})", 8 * access.bytes.expect("a lowered access has a size"));
        let (base, scopes) = match access.base {
            Base::Pointer(pointer) => (self.pointers.names[pointer].as_str(), self.pointers.scopes[pointer].as_str()),
            Base::Constant => ("constant-pool", ""),
            Base::Unknown => ("", ""),
            Base::Spill(_) | Base::Frame { .. } => unreachable!("lowering reaches the stack through pointers"),
        };
        if !base.is_empty() {
            text += &format!(" {} {base}", if access.flags.contains(AccessFlags::LOAD) { "from" } else { "into" });
            if access.offset != 0 {
                text += &format!(" {} {}", if access.offset < 0 { '-' } else { '+' }, access.offset.unsigned_abs());
            }
        }
        format!("({text}{scopes}, addrspace {})", access.space)
    }
}
