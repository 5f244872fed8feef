//! `printf` on NVIDIA's GPUs. CUDA's `vprintf` takes its arguments in a buffer, and knows neither vectors nor `hh`.

use kernlib_ir::builder::{Build, I8, I32, I64, instructions, width};
use kernlib_ir::{
    AddressSpace, Aggregate, Binary, Body, Builder, Cast, Compound, Constant, Format, Function, FunctionId, Global,
    Inst, Linkage, Module, Op, Scalar, Signature, Terminator, Type, Value,
};
use kernlib_kernel::format::{self, Conversion, Piece};
use kernlib_kernel::{Error, Result};
use std::collections::HashMap;

pub const VPRINTF: &str = "vprintf";

/// The most that one call of it takes.
const MAX_ARGUMENTS: usize = 32;

const GENERIC: Type = Type::pointer(AddressSpace::Generic);

/// Turns each call of `printf` into one of a function of its own, which calls `vprintf`.
pub fn call_vprintf(module: &mut Module) -> Result<()> {
    let is_printf = |function: &Function| function.name == "printf" && function.body.is_none();
    let Some((printf, _)) = module.functions.iter().find(|(_, function)| is_printf(function)) else { return Ok(()) };
    let signature = Signature { params: vec![GENERIC; 2], results: vec![I32] };
    module.functions[printf] = Function { name: VPRINTF.into(), signature, ..Function::default() };

    for id in module.functions.keys() {
        let Some(mut body) = module.functions[id].body.take() else { continue };
        let origins = origins(&body);
        for call in body.blocks.values_mut().flat_map(|block| &mut block.insts).filter(|it| it.op == Op::Call(printf)) {
            let start =
                std::iter::successors(call.args.first(), |value| origins.get(value)).take(origins.len() + 1).last();
            let format = start.and_then(|&start| literal(module, body.values.0[start].constant?));
            let format =
                format.ok_or_else(|| Error::Unsupported("`printf` with a format that is no literal".into()))?;
            let types: Vec<Type> = call.args.iter().map(|&arg| body.values.ty(arg)).collect();
            let printer = printer(module, printf, &format, &types);
            call.op = Op::Call(module.functions.push(printer));
        }
        module.functions[id].body = Some(body);
    }
    Ok(())
}

/// For each pointer that is another in disguise, that other.
fn origins(body: &Body) -> HashMap<Value, Value> {
    let is_same_place = |inst: &&Inst| match inst.op {
        Op::Cast(Cast::Bits | Cast::AddressSpace) => true,
        Op::Offset(_) => inst.args[1..].iter().all(|&index| body.values.bits(index) == Some(0)),
        _ => false,
    };
    instructions(body).filter(is_same_place).map(|inst| (inst.results[0], inst.args[0])).collect()
}

fn literal(module: &Module, pointer: Constant) -> Option<Vec<u8>> {
    match pointer {
        Constant::Global(id) => format::literal(module, &module.globals[id]),
        Constant::Compound(id) => match &module.compounds[id] {
            Compound::Expression(Op::Cast(_) | Op::Offset(_), _, args) => {
                let (&(_, base), indices) = args.split_first()?;
                indices.iter().all(|&(_, index)| index == Constant::Bits(0)).then(|| literal(module, base))?
            }
            _ => None,
        },
        _ => None,
    }
}

/// A function that prints arguments of these `types` by `format`. The first is the format again.
fn printer(module: &mut Module, vprintf: FunctionId, format: &[u8], types: &[Type]) -> Function {
    let mut b = Builder::new();
    let args: Vec<Value> = types.iter().map(|&ty| b.param(Body::ENTRY, ty)).collect();
    let mut args = args[1..].iter().copied();
    let mut calls: Vec<(Vec<u8>, Vec<Value>)> = vec![Default::default()];
    for piece in format::pieces(format) {
        let (text, _) = calls.last_mut().expect("there is a call");
        let conversion = match piece {
            Piece::Conversion(conversion) => conversion,
            Piece::Letter(letter) => {
                text.extend(std::iter::repeat_n(letter, if letter == b'%' { 2 } else { 1 }));
                continue;
            }
        };
        let Some((arg, lane)) = args.next().and_then(|arg| Some((arg, b.ty(arg).scalar()?))) else { break };
        for index in 0..conversion.lanes.min(b.ty(arg).lanes().into()) {
            calls.extend(calls.last().filter(|(_, words)| words.len() == MAX_ARGUMENTS).map(|_| Default::default()));
            let (text, words) = calls.last_mut().expect("there is a call");
            text.extend((index > 0).then_some(b',').into_iter().chain(conversion.in_c()));
            let index = b.constant(I32, index as u64);
            let scalar = if b.ty(arg) == lane.into() { arg } else { b.op(Op::ExtractLane, &[arg, index], lane.into()) };
            words.push(promoted(&mut b, scalar, &conversion));
        }
    }
    // `vprintf` gives a count, or a negative number if it fails. OpenCL's gives 0 or -1.
    let status = calls.into_iter().fold(b.constant(I32, 0), |status, (text, words)| {
        let args = [string(module, &mut b, text), buffer(module, &mut b, &words)];
        let count = b.op(Op::Call(vprintf), &args, I32);
        let failure = b.binary_with(Binary::SShr, count, 31);
        b.binary(Binary::Or, status, failure)
    });
    b.end(Terminator::Return([status][..].into()));
    let name = format!("kernlib.printf.{}", module.functions.len());
    Function { linkage: Linkage::Internal, ..b.finish(&name, &[I32]) }
}

/// One lane as C's conversion takes it.
fn promoted(b: &mut Builder, lane: Value, conversion: &Conversion) -> Value {
    match b.ty(lane).scalar() {
        Some(Scalar::Float(_)) => b.cast(Cast::FloatWiden, lane, Scalar::Float(Format::Double).into()),
        Some(Scalar::Int(_)) if conversion.is_for_integers() => {
            let counted = b.resize(lane, Type::int(conversion.integer_bits.min(width(b.ty(lane))) as u16));
            b.cast(if conversion.is_signed() { Cast::SignExtend } else { Cast::ZeroExtend }, counted, I64)
        }
        Some(Scalar::Int(_)) => b.resize(lane, I32),
        _ => b.cast(Cast::AddressSpace, lane, GENERIC),
    }
}

fn string(module: &mut Module, b: &mut Builder, text: Vec<u8>) -> Value {
    let letters: Vec<Constant> = text.into_iter().chain([0]).map(|letter| Constant::Bits(letter.into())).collect();
    let ty = module.intern(Aggregate::Array(I8, letters.len() as u64));
    let initial = Some(Constant::Compound(module.compounds.push(Compound::Members(letters))));
    let global = Global::new(format!("kernlib.format.{}", module.globals.len()), ty, AddressSpace::Global);
    let global = module.globals.push(Global { linkage: Linkage::Private, read_only: true, initial, ..global });
    let pointer = b.body.values.constant(Type::pointer(AddressSpace::Global), Constant::Global(global));
    b.cast(Cast::AddressSpace, pointer, GENERIC)
}

/// The arguments lie as the fields of a struct do.
fn buffer(module: &mut Module, b: &mut Builder, words: &[Value]) -> Value {
    let fields = words.iter().map(|&word| b.ty(word)).collect();
    let element = module.intern(Aggregate::Struct { name: None, fields, packed: false });
    let (zero, one, private) = (b.constant(I32, 0), b.constant(I32, 1), Type::pointer(AddressSpace::Private));
    let buffer = b.op(Op::Allocate { element, align: 8 }, &[one], private);
    for (index, &word) in (0..).zip(words) {
        let index = b.constant(I32, index);
        let place = b.op(Op::Offset(element), &[buffer, zero, index], private);
        b.push(Op::Store { align: 4 }, Default::default(), &[place, word], &[]);
    }
    b.cast(Cast::AddressSpace, buffer, GENERIC)
}
