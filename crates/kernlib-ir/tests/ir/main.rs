//! The tracer, the lowering, the verifier and the interpreter. Random cases are seeded.

mod arithmetic;
mod graphs;
mod kernels;
mod numbers;
mod programs;
mod verifier;

use kernlib_ir::trace::{Bundle, Dyn, trace};
use kernlib_ir::{Function, Linkage, Profile, Type};

fn traced<R: Bundle>(profile: Profile, params: &[Type], body: impl FnOnce(&[Dyn]) -> R) -> Function {
    trace(profile, params, body).lower("test", Linkage::External)
}
