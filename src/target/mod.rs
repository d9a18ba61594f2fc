//! Machine models.

mod compiler;
mod hardware;
mod hazards;
mod lowering;
mod opcode;
mod registers;
mod scheduling;

pub use compiler::*;
pub use hardware::*;
pub use hazards::*;
pub use lowering::*;
pub use opcode::*;
pub use registers::*;
pub use scheduling::*;

#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    pub triple: String,
    pub registers: Registers,
    pub compiler: CompilerModel,
    pub hardware: HardwareModel,
    pub hazards: Hazards,
    pub lowering: Lowering,
}
