//! What holds in every lane of a vector that takes no rare path.

use kernlib_ir::trace::Exception;
use kernlib_ir::{Binary, Inst, Node, Op, Tree, Value};
use rustc_hash::FxHashMap;

/// The truth values that follow from no lane taking a rare branch of the outermost region, or raising an exception there.
pub struct Ordinary<'a> {
    tree: &'a Tree,
    definitions: FxHashMap<Value, &'a Inst>,
    known: FxHashMap<Value, bool>,
}

impl<'a> Ordinary<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut ordinary = Self { tree, definitions: FxHashMap::default(), known: FxHashMap::default() };
        for node in &tree.body.nodes {
            match node {
                Node::Inst(inst) if Exception::of(inst.flags).is_some() => ordinary.assume(inst.args[0], false),
                Node::Inst(inst) => drop(ordinary.definitions.insert(inst.results[0], inst)),
                Node::If { condition, rare: true, .. } => ordinary.assume(*condition, false),
                _ => {}
            }
        }
        ordinary
    }

    /// What `condition` is in each lane, if that follows.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.known.get(&condition).copied().or_else(|| Some(!self.truth(self.negated(condition)?)?))
    }

    fn assume(&mut self, condition: Value, truth: bool) {
        self.known.insert(condition, truth);
        if let Some(opposite) = self.negated(condition) {
            self.assume(opposite, !truth);
        } else if let Some(&inst) = self.definitions.get(&condition)
            && inst.op == Op::Binary(if truth { Binary::And } else { Binary::Or })
        {
            inst.args.iter().for_each(|&part| self.assume(part, truth));
        }
    }

    /// The value that `condition` is the negation of.
    fn negated(&self, condition: Value) -> Option<Value> {
        let inst = self.definitions.get(&condition).filter(|inst| inst.op == Op::Binary(Binary::Xor))?;
        (self.tree.values.bits(inst.args[1]) == Some(1)).then(|| inst.args[0])
    }
}
