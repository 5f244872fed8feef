//! Chooses the functions that are called rather than inlined.

use crate::split::MAX_PIECE;
use crate::tidy::is_pure;
use cranelift_entity::{EntitySet, SecondaryMap};
use kernlib_ir::builder::instructions;
use kernlib_ir::{Body, Constant, FunctionId, Module, Op, Scalar, Signature, Type};

/// A call is only worth its time for so many instructions, and so many more for each number that it passes.
const MIN_SIZE: [usize; 2] = [24, 8];

/// The instructions that the second and later copies of one function may add.
const BUDGET: usize = 600;

/// Those that `kernel` would have many large copies of, each after those that it calls.
///
/// They only compute numbers from numbers, so a gang calls one on vectors and nothing is lost but the call's own time.
pub fn worth_calling(module: &Module, kernel: FunctionId) -> Vec<FunctionId> {
    let (order, mut copies) = (callees_first(module, kernel), SecondaryMap::<FunctionId, usize>::new());
    copies[kernel] = 1;
    for &id in order.iter().rev() {
        callees(module, id).for_each(|callee| copies[callee] = copies[callee].saturating_add(copies[id]));
    }
    // The instructions that a call of each becomes, if it only computes.
    let (mut sizes, mut chosen) = (SecondaryMap::<FunctionId, Option<usize>>::new(), Vec::new());
    for id in order {
        let Some(body) = module.functions[id].body.as_ref().filter(|body| has_only_numbers(body)) else { continue };
        let size = |op: &Op| match *op {
            Op::Call(callee) => sizes[callee],
            Op::ExtractLane | Op::InsertLane | Op::Shuffle(_) | Op::Describe(_) => Some(0),
            Op::Query(_) => None,
            _ => is_pure(op).then_some(1),
        };
        sizes[id] =
            instructions(body).try_fold(body.blocks.len() - 1, |sum, inst| Some(sum.saturating_add(size(&inst.op)?)));
        let is_costly = |size: usize| size.saturating_mul(copies[id].saturating_sub(1)) > BUDGET;
        let Signature { params, results } = &module.functions[id].signature;
        let passed: usize = params.iter().chain(results).map(|ty| usize::from(ty.lanes())).sum();
        if sizes[id]
            .is_some_and(|size| (MIN_SIZE[0] + MIN_SIZE[1] * passed..MAX_PIECE).contains(&size) && is_costly(size))
        {
            sizes[id] = Some(passed);
            chosen.push(id);
        }
    }
    chosen
}

fn has_only_numbers(body: &Body) -> bool {
    let is_number = |ty: Type| matches!(ty.scalar(), Some(Scalar::Int(_) | Scalar::Float(_)));
    body.values.0.values().all(|it| {
        is_number(it.ty)
            && matches!(it.constant, None | Some(Constant::Bits(_) | Constant::Undefined | Constant::Poison))
    })
}

fn callees(module: &Module, id: FunctionId) -> impl Iterator<Item = FunctionId> {
    let insts = module.functions[id].body.iter().flat_map(instructions);
    insts.filter_map(|inst| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
}

/// A function that calls itself comes before that call, and so is never taken to only compute.
fn callees_first(module: &Module, kernel: FunctionId) -> Vec<FunctionId> {
    let (mut order, mut seen, mut path) = (Vec::new(), EntitySet::new(), vec![(kernel, callees(module, kernel))]);
    seen.insert(kernel);
    while let Some((id, remaining)) = path.last_mut() {
        match remaining.find(|&callee| seen.insert(callee)) {
            Some(callee) => path.push((callee, callees(module, callee))),
            None => {
                order.push(*id);
                path.pop();
            }
        }
    }
    order
}
