//! Lets a pass write code as if it had variables, which become the parameters of blocks.

use super::predecessors;
use kernlib_ir::{BlockId, Body, Builder, Constant, Type, Value};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Each has a `Key`. Most of the parameters can have only one value, and are left for [`prune`](crate::tidy::prune).
pub struct Variables<Key> {
    /// What each holds after the instructions of a block so far.
    contents: FxHashMap<(BlockId, Key), Value>,
    /// What was read in a block before it was written there.
    undefined: Vec<(BlockId, Key, Value)>,
}

impl<Key> Default for Variables<Key> {
    fn default() -> Self {
        Self { contents: FxHashMap::default(), undefined: Vec::new() }
    }
}

impl<Key: Copy + Eq + Hash> Variables<Key> {
    pub fn write(&mut self, b: &Builder, key: Key, value: Value) {
        self.contents.insert((b.current, key), value);
    }

    pub fn read(&mut self, b: &mut Builder, key: Key, ty: Type) -> Value {
        self.read_in(&mut b.body, b.current, key, ty)
    }

    fn read_in(&mut self, body: &mut Body, block: BlockId, key: Key, ty: Type) -> Value {
        *self.contents.entry((block, key)).or_insert_with(|| {
            let value = body.values.variable(ty);
            self.undefined.push((block, key, value));
            value
        })
    }

    /// Defines what was read, once `body` has all its edges. `initial` may say what a variable holds at the start of a
    /// block, whatever came before.
    pub fn finish(mut self, body: &mut Body, initial: impl Fn(BlockId, Key) -> Option<Constant>) {
        let predecessors = predecessors(body, &body.reverse_postorder());
        while let Some((block, key, value)) = self.undefined.pop() {
            let known = initial(block, key).or((block == Body::ENTRY).then_some(Constant::Undefined));
            body.values.0[value].constant = known;
            if known.is_none() {
                body.blocks[block].params.push(value);
                for &(source, index) in &predecessors[block] {
                    let arg = self.read_in(body, source, key, body.values.ty(value));
                    body.blocks[source].terminator.edges_mut()[index].args.push(arg);
                }
            }
        }
    }
}
