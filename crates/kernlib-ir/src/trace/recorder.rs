//! The function that this thread is tracing.

use super::{Bundle, Dyn};
use crate::{Flags, Inst, Node, Op, Profile, Region, Tree, Type, Values};
use cranelift_entity::EntitySet;
use std::{cell::RefCell, mem};

pub(super) struct Recorder {
    profile: Profile,
    pub(super) minds_exceptions: bool,
    pub(super) values: Values,
    /// The innermost open region.
    pub(super) nodes: Vec<Node>,
}

thread_local! {
    /// A stack, as one function may be traced in the middle of another that calls it.
    static RECORDERS: RefCell<Vec<Recorder>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn with_recorder<T>(action: impl FnOnce(&mut Recorder) -> T) -> T {
    RECORDERS.with_borrow_mut(|stack| action(stack.last_mut().expect("symbolic values exist only while tracing")))
}

/// Records what `body` does with parameters of the types `params`, on a machine like `profile`.
pub fn trace<R: Bundle>(profile: Profile, params: &[Type], body: impl FnOnce(&[Dyn]) -> R) -> Tree {
    let recorder = Recorder { profile, minds_exceptions: false, values: Values::default(), nodes: Vec::new() };
    RECORDERS.with_borrow_mut(|stack| stack.push(recorder));
    let params: Vec<Dyn> = params.iter().map(|&ty| variable(ty)).collect();
    let (mut body, _) = region(|| body(&params));
    let values = with_recorder(|recorder| mem::take(&mut recorder.values));
    RECORDERS.with_borrow_mut(Vec::pop);
    body.remove_dead_code(&mut EntitySet::new());
    Tree { values, params: params.iter().map(|param| param.value).collect(), body }
}

/// The machine that is being traced for.
pub fn profile() -> Profile {
    with_recorder(|recorder| recorder.profile)
}

/// Traces `body` for a machine like `profile`.
pub fn with_profile<R>(profile: Profile, body: impl FnOnce() -> R) -> R {
    let outer = with_recorder(|recorder| mem::replace(&mut recorder.profile, profile));
    let result = body();
    with_recorder(|recorder| recorder.profile = outer);
    result
}

/// Records an instruction, and gives its results.
pub fn emit(op: Op, flags: Flags, args: &[Dyn], results: &[Type]) -> Vec<Dyn> {
    let results: Vec<Dyn> = results.iter().map(|&ty| variable(ty)).collect();
    let inst = Inst { flags, ..Inst::new(op, &args.to_vec().values(), &results.values()) };
    with_recorder(|recorder| recorder.nodes.push(Node::Inst(inst)));
    results
}

pub(super) fn variable(ty: Type) -> Dyn {
    Dyn { value: with_recorder(|recorder| recorder.values.variable(ty)), ty }
}

/// Records `body` as a region of its own, which yields what `body` returns.
pub(super) fn region<R: Bundle>(body: impl FnOnce() -> R) -> (Region, R) {
    let outer = with_recorder(|recorder| mem::take(&mut recorder.nodes));
    let result = body();
    let nodes = with_recorder(|recorder| mem::replace(&mut recorder.nodes, outer));
    (Region { nodes, yields: result.values() }, result)
}
