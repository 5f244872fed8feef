//! A function whose control flow is a tree of `if`s and loops, as the tracer records it.

use crate::{Flags, Inst, Signature, Value, ValueList, Values};
use cranelift_entity::EntitySet;

/// A traced function.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    /// Every value that the regions name.
    pub values: Values,
    /// The parameters.
    pub params: Vec<Value>,
    /// The code, which yields the results.
    pub body: Region,
}

/// Nodes that run in order and then yield values. What they define is not seen outside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    /// The nodes.
    pub nodes: Vec<Node>,
    /// The values that it hands out.
    pub yields: ValueList,
}

/// A step of a [`Region`].
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// An instruction.
    Inst(Inst),
    /// Runs one of two regions.
    If {
        /// A truth value.
        condition: Value,
        /// Whether the condition seldom holds, so that its region belongs out of line.
        rare: bool,
        /// The region for true, then the region for false.
        arms: [Region; 2],
        /// Set to what the chosen region yields.
        results: ValueList,
    },
    /// Runs `step` for as long as `test` yields true.
    Loop {
        /// The variables, seen in both regions and after the loop.
        state: ValueList,
        /// Their first values.
        initial: ValueList,
        /// Yields a truth value.
        test: Region,
        /// Yields the variables' next values.
        step: Region,
    },
}

impl Tree {
    /// What the function takes and gives.
    pub fn signature(&self) -> Signature {
        let types = |values: &[Value]| values.iter().map(|&value| self.values.ty(value)).collect();
        Signature { params: types(&self.params), results: types(&self.body.yields) }
    }
}

impl Region {
    /// Drops what has no effect and no use, and adds the values that remain in use to `used`.
    pub(crate) fn remove_dead_code(&mut self, used: &mut EntitySet<Value>) {
        used.extend(self.yields.iter().copied());
        self.nodes.reverse();
        self.nodes.retain_mut(|node| node.keep_if_needed(used));
        self.nodes.reverse();
    }
}

impl Node {
    fn keep_if_needed(&mut self, used: &mut EntitySet<Value>) -> bool {
        match self {
            Self::Inst(inst) => {
                let needed = inst.op.has_effect()
                    || inst.flags.contains(Flags::VOLATILE)
                    || inst.results.iter().any(|&result| used.contains(result));
                if needed {
                    used.extend(inst.args.iter().copied());
                }
                needed
            }
            Self::If { condition, arms, results, .. } => {
                for arm in arms.iter_mut() {
                    let pairs = arm.yields.iter().zip(&*results);
                    arm.yields = pairs.filter(|(_, result)| used.contains(**result)).map(|(&value, _)| value).collect();
                    arm.remove_dead_code(used);
                }
                results.retain(|result| used.contains(*result));
                let needed = !results.is_empty() || arms.iter().any(|arm| !arm.nodes.is_empty());
                if needed {
                    used.insert(*condition);
                }
                needed
            }
            Self::Loop { initial, test, step, .. } => {
                used.extend(initial.iter().copied());
                step.remove_dead_code(used);
                test.remove_dead_code(used);
                true
            }
        }
    }
}
