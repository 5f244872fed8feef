//! Estimates the cycles that a work-item takes, to choose how many share a gang.
//!
//! The figures are the rough throughputs and latencies of x86 processors of about 2020. Only their ratios matter.

mod flow;
mod gang;
mod serial;

pub use gang::{of_gang, streams};
pub use serial::of_serial;

use kernlib_ir::builder::is_division;
use kernlib_ir::{Binary, Body, Cast, Inst, Op, Scalar, Scope, Unary};

const SCALAR: f32 = 0.25;
const VECTOR: f32 = 0.4;
const CALL: f32 = 30.0;

fn atomic(scope: Scope) -> f32 {
    if scope == Scope::WorkGroup { 1.5 } else { 8.0 }
}

/// For one register.
fn throughput(inst: &Inst, body: &Body) -> f32 {
    match inst.op {
        Op::Binary(op) if is_division(op) && body.values.bits(inst.args[1]).is_some() => 1.5,
        Op::Binary(op) if is_division(op) => 7.0,
        Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt) => 4.0,
        Op::Cast(Cast::Bits | Cast::AddressSpace | Cast::PointerToInt | Cast::IntToPointer) => 0.0,
        Op::Query(_) | Op::Fence(..) | Op::Allocate { .. } => 0.0,
        Op::ExtractLane | Op::InsertLane => 0.2,
        Op::Call(_) => CALL,
        _ => VECTOR,
    }
}

fn latency(inst: &Inst, body: &Body) -> f32 {
    let is_float = |&result| matches!(body.values.ty(result).scalar(), Some(Scalar::Float(_)));
    match inst.op {
        Op::Cast(Cast::Bits | Cast::AddressSpace) | Op::ExtractLane | Op::InsertLane | Op::Offset(_) => 0.0,
        Op::Binary(op) if is_division(op) => 12.0,
        Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt) => 12.0,
        Op::Binary(Binary::SMulHigh | Binary::UMulHigh) => 8.0,
        Op::Load { .. } => 5.0,
        Op::Binary(Binary::Mul) => 3.0,
        Op::Call(_) => 2.0 * CALL,
        Op::Select => 1.5,
        _ if inst.results.iter().any(is_float) => 3.5,
        _ => 1.0,
    }
}
