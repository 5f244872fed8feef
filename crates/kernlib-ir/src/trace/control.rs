//! Choices and loops that are decided when the traced function runs. Rust's own `if` and `for` decide while tracing.

use super::recorder::{region, variable, with_recorder};
use super::{Dyn, Kind, Val};
use crate::{Node, Op, ValueList};

/// Symbolic values that travel together: one value, or a tuple, array or list of bundles.
pub trait Bundle: Sized {
    /// The same shape, with each value replaced in order.
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self;

    /// The values in order.
    fn flatten(&self) -> Vec<Dyn> {
        let mut all = Vec::new();
        self.map_values(&mut |value| {
            all.push(value);
            value
        });
        all
    }

    /// The handles of the values in order.
    fn values(&self) -> ValueList {
        self.flatten().iter().map(|each| each.value).collect()
    }
}

impl Bundle for Dyn {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        replace(*self)
    }
}

impl<T: Kind> Bundle for Val<T> {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        replace(self.erase()).typed()
    }
}

impl<B: Bundle> Bundle for Vec<B> {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        self.iter().map(|each| each.map_values(replace)).collect()
    }
}

impl<B: Bundle, const N: usize> Bundle for [B; N] {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        self.each_ref().map(|each| each.map_values(replace))
    }
}

impl Bundle for () {
    fn map_values(&self, _: &mut dyn FnMut(Dyn) -> Dyn) -> Self {}
}

impl<A: Bundle, B: Bundle> Bundle for (A, B) {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        (self.0.map_values(replace), self.1.map_values(replace))
    }
}

impl<A: Bundle, B: Bundle, C: Bundle> Bundle for (A, B, C) {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        (self.0.map_values(replace), self.1.map_values(replace), self.2.map_values(replace))
    }
}

/// Chooses between bundles that are both computed already. For single values, see [`Val::select`].
pub fn select<B: Bundle>(condition: Val<bool>, if_true: B, if_false: B) -> B {
    let others = if_false.flatten();
    let mut index = 0;
    if_true.map_values(&mut |value| {
        index += 1;
        Dyn::apply(Op::Select, &[condition.erase(), value, others[index - 1]], value.ty)
    })
}

/// Runs one of two closures.
pub fn if_else<B: Bundle>(condition: Val<bool>, if_true: impl FnOnce() -> B, if_false: impl FnOnce() -> B) -> B {
    branch(condition, false, if_true, if_false)
}

/// Runs `action` if the condition holds.
pub fn when(condition: Val<bool>, action: impl FnOnce()) {
    if_else(condition, action, || ());
}

/// Gives `common` for an `ordinary` input, and otherwise runs `rare`, which is kept out of the common path's way.
pub fn unless_rare<B: Bundle>(ordinary: Val<bool>, common: B, rare: impl FnOnce() -> B) -> B {
    branch(!ordinary, true, rare, || common)
}

fn branch<B: Bundle>(condition: Val<bool>, rare: bool, if_true: impl FnOnce() -> B, if_false: impl FnOnce() -> B) -> B {
    let (true_arm, shape) = region(if_true);
    let (false_arm, _) = region(if_false);
    let results = shape.map_values(&mut |value| variable(value.ty));
    record(Node::If {
        condition: condition.erase().value,
        rare,
        arms: [true_arm, false_arm],
        results: results.values(),
    });
    results
}

/// Replaces a state, at first `initial`, by `step` of it for as long as `test` of it holds, and gives the last state.
pub fn repeat_while<B: Bundle + Clone>(initial: B, test: impl FnOnce(B) -> Val<bool>, step: impl FnOnce(B) -> B) -> B {
    let state = initial.map_values(&mut |value| variable(value.ty));
    let (test, _) = region(|| test(state.clone()));
    let (step, _) = region(|| step(state.clone()));
    record(Node::Loop { state: state.values(), initial: initial.values(), test, step });
    state
}

fn record(node: Node) {
    with_recorder(|recorder| recorder.nodes.push(node));
}
