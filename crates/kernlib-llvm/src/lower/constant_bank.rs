//! Coefficients in NVIDIA's constant bank, which they share with the kernel's own `constant` variables.

use super::emitter::{Emitter, lane_bits};
use kernlib_ir::trace::{Kind, Val, trace};
use kernlib_ir::{
    AddressSpace, Attribute, Attributes, Block, BlockId, Body, Build, Constant, Convention, Dominators, Function,
    Layout, Linkage, Module, Op, Profile, Terminator, Type, Value,
};

const BANK_BYTES: u64 = 1 << 16;

/// The most that one coefficient takes, with its padding.
const COEFFICIENT_BYTES: u64 = 8;

/// A function in NVIDIA's libraries. A program that defines it to return true gets their coefficients as literals.
pub const SPARE_CONSTANT_BANK: &str = "__kernlib_spare_constant_bank";

/// What is known of the room for coefficients.
#[derive(Clone, Copy)]
pub(super) enum Bank {
    /// The module has kernels, whose variables leave room for so many.
    Fits(usize),
    /// The module is a library, and only the program that it is linked into can tell.
    Unknown,
}

impl Bank {
    pub(super) fn of(module: &Module) -> Self {
        if module.functions.values().all(|function| function.convention != Convention::Kernel) {
            return Self::Unknown;
        }
        let layout = Layout::new(module, 8);
        let mut free = BANK_BYTES;
        for global in module.globals.values().filter(|global| global.space == AddressSpace::Constant) {
            let extent = layout.extent(global.ty);
            let padding = extent.align.max(global.align.unwrap_or(1).into());
            free = free.saturating_sub(extent.size).saturating_sub(padding);
        }
        Self::Fits((free / COEFFICIENT_BYTES) as usize)
    }
}

/// The blocks of `body` that only a rare branch leads to. Their coefficients are better as literals: loads would be moved ahead
/// of a loop, and take the registers of those that every round needs.
pub(super) fn seldom_run(body: &Body) -> Vec<BlockId> {
    let first_of_arm = |block: &Block| match &block.terminator {
        Terminator::Branch { rare: true, edges, .. } => Some(edges[0].target),
        _ => None,
    };
    let (firsts, dominators) = (Vec::from_iter(body.blocks.values().filter_map(first_of_arm)), Dominators::new(body));
    body.blocks.keys().filter(|&block| firsts.iter().any(|&first| dominators.dominates(first, block))).collect()
}

/// An instruction has room for one literal, and of a double only for the upper word. ptxas builds any other literal
/// anew for each use, but it loads from constant memory once, ahead of a loop.
pub(super) fn load_what_does_not_fit(e: &mut Emitter, operands: &mut [Value]) {
    let mut has_room = true;
    for operand in operands.iter_mut().rev() {
        let ty = e.ty(*operand);
        // Zero has a register of its own.
        let Some(bits) = e.values.bits(*operand).filter(|&bits| bits != 0) else { continue };
        if has_room && (ty == f32::TYPE || bits as u32 == 0) {
            has_room = false;
        } else if ty == f32::TYPE || ty == f64::TYPE {
            match e.bank {
                Bank::Fits(count) if e.symbols.variable_count() < count => *operand = load(e, ty, bits),
                Bank::Fits(_) => {}
                Bank::Unknown => {
                    let (is_spared, loaded) = (is_spared(e), load(e, ty, bits));
                    *operand = e.select(is_spared, *operand, loaded);
                }
            }
        }
    }
}

fn load(e: &mut Emitter, ty: Type, bits: u64) -> Value {
    let place = Constant::Global(e.symbols.opaque_constant(ty, bits));
    let address = e.values.constant(Type::pointer(AddressSpace::Constant), place);
    e.apply(Op::Load { align: lane_bits(ty) / 8 }, &[address], ty)
}

/// The answer of [`SPARE_CONSTANT_BANK`], whose definition here gives way to a program's.
fn is_spared(e: &mut Emitter) -> Value {
    let way_out = e.symbols.function(SPARE_CONSTANT_BANK, || {
        let function = vec![Attribute::AlwaysInline, Attribute::ReadNone, Attribute::NoUnwind];
        let attributes = Attributes { function, result: vec![Attribute::ZeroExtend], ..Attributes::default() };
        Function {
            attributes,
            ..trace(Profile::IEEE, &[], |_| Val::new(false)).lower(SPARE_CONSTANT_BANK, Linkage::LinkOnce)
        }
    });
    let earlier = e.insts.iter().find(|inst| inst.op == Op::Call(way_out)).map(|call| call.results[0]);
    earlier.unwrap_or_else(|| e.apply(Op::Call(way_out), &[], Type::BOOL))
}
