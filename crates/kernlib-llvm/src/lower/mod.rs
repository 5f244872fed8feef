//! Rewrites each operation that LLVM has no instruction for, or defines otherwise, as intrinsics and instructions.
//!
//! An architecture's file has the first say on an instruction, and [`common`] the second. What neither rewrites is
//! left to the bitcode writer, which refuses what it cannot write.

mod amdgcn;
mod clspv;
mod common;
mod constant_bank;
mod emitter;
mod fast_math;
mod nvptx;
mod nvvm;
mod pointers;
mod r600;
mod symbols;
mod synchronization;
mod waves;
mod x86;

pub use constant_bank::SPARE_CONSTANT_BANK;
pub use nvvm::ptx_instruction;

use crate::{Architecture, Destination, Release};
use constant_bank::Bank;
use emitter::Emitter;
use kernlib_ir::{Build, Cast, Convention, FunctionId, Inst, Module, Op};
use std::mem;
use symbols::Symbols;

/// Leaves in `module` only what LLVM has on `destination`.
pub fn lower(module: &mut Module, destination: Destination) {
    let bank = Bank::of(module);
    let mut symbols = Symbols::new(module);
    // Rewriting one function may add others, which need it too.
    for function in (0..).map(FunctionId::from_u32) {
        let Some(definition) = symbols.module.functions.get_mut(function) else { break };
        if definition.convention == Convention::Spir && destination.machine.architecture != Architecture::Spir {
            definition.convention = Convention::C;
        }
        let Some(mut body) = definition.body.take() else { continue };
        let seldom = if destination.release == Release::NVVM { constant_bank::seldom_run(&body) } else { Vec::new() };
        for (id, block) in &mut body.blocks {
            let bank = if seldom.contains(&id) { Bank::Fits(0) } else { bank };
            let insts = Vec::with_capacity(block.insts.len());
            let mut emitter = Emitter { destination, bank, symbols: &mut symbols, values: &mut body.values, insts };
            mem::take(&mut block.insts).into_iter().for_each(|inst| emitter.lower(inst));
            block.insts = emitter.insts;
        }
        pointers::respell_nulls(symbols.module, &mut body.values, destination);
        symbols.module.functions[function].body = Some(body);
    }
}

impl Emitter<'_, '_> {
    /// Adds `inst`, or what stands for it.
    fn lower(&mut self, mut inst: Inst) {
        let result = match (&inst.op, &inst.results[..]) {
            (Op::Atomic(..) | Op::Fence(..) | Op::Barrier(_), _) => return synchronization::lower(self, inst),
            (_, &[result]) => result,
            _ => return self.insts.push(inst),
        };
        let (ty, first_new) = (self.ty(result), self.values.0.next_key());
        let special = match self.destination.machine.architecture {
            Architecture::Nvptx => nvptx::expand(self, &mut inst, ty),
            Architecture::Amdgcn(runtime) => amdgcn::expand(self, &inst, ty, runtime),
            Architecture::R600 => r600::expand(self, &inst, ty),
            Architecture::X86_64 => x86::expand(self, &inst, ty),
            Architecture::Spir | Architecture::AArch64 => None,
        };
        let special = special.or_else(|| fast_math::shield(self, &inst, ty));
        let Some(replacement) =
            special.or_else(|| pointers::checked_cast(self, &inst, ty)).or_else(|| common::expand(self, &inst, ty))
        else {
            return self.insts.push(inst);
        };
        match self.insts.last_mut() {
            Some(last) if replacement >= first_new && last.results[..] == [replacement] => last.results[0] = result,
            _ => self.insts.push(Inst::new(Op::Cast(Cast::Bits), &[replacement], &[result])),
        }
    }
}
