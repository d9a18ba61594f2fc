use super::*;
use crate::program::Function;
use crate::target::Class;
use crate::workload;

#[test]
fn dump() {
    let (Ok(name), Ok(target)) = (std::env::var("W"), std::env::var("T")) else { return };
    let target = Target::load(&target, &[]).unwrap();
    let program = lower(&workload::load(&name).unwrap().module, &target).unwrap();
    for f in &program.functions {
        for b in f.blocks.keys() {
            println!("bb {b:?}");
            for (_, i) in f.code(b) { println!("{:?} {}", i.class(), i.opcode.name); }
        }
    }
}
