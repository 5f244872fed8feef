//! Removes what a body does not need.

use crate::graph::{Predecessors, ends_at_barrier, own_operands, predecessors, renumber};
use cranelift_entity::{EntitySet, SecondaryMap};
use kernlib_ir::builder::operands_mut;
use kernlib_ir::{BlockId, Body, Cast, Flags, Inst, Op, Terminator, Value};
use std::mem;

/// Removes copies, parameters that can have only one value, values that nothing uses and blocks that nothing reaches.
/// Joins each block to the only one that leads to it, if that leads nowhere else.
pub fn prune(body: &mut Body) {
    let order = body.reverse_postorder();
    let predecessors = predecessors(body, &order);
    let aliases = aliases(body, &order, &predecessors);
    for &block in &order {
        operands_mut(&mut body.blocks[block]).for_each(|operand| *operand = aliases.resolve(*operand));
    }
    let used = used(body, &order, &predecessors);
    for &block in &order {
        body.blocks[block].insts.retain(|inst| matters(inst) || inst.results.iter().any(|&it| used.contains(it)));
        let params = body.blocks[block].params.clone();
        for &(source, index) in &predecessors[block] {
            let mut params = params.iter();
            let args = &mut body.blocks[source].terminator.edges_mut()[index].args;
            args.retain(|_| params.next().is_some_and(|&param| used.contains(param)));
        }
        body.blocks[block].params.retain(|&param| block == Body::ENTRY || used.contains(param));
    }
    for &block in &order {
        while let Terminator::Jump(edge) = &body.blocks[block].terminator
            && predecessors[edge.target].len() == 1
            && !ends_at_barrier(&body.blocks[block])
        {
            let target = edge.target;
            let next = mem::take(&mut body.blocks[target]);
            body.blocks[block].insts.extend(next.insts);
            body.blocks[block].terminator = next.terminator;
        }
    }
    renumber(body, &body.reverse_postorder());
}

fn matters(inst: &Inst) -> bool {
    inst.op.has_effect() || inst.flags.contains(Flags::VOLATILE)
}

/// What stands for each value that needs no definition of its own.
#[derive(Default)]
struct Aliases(SecondaryMap<Value, Option<Value>>);

impl Aliases {
    fn resolve(&self, value: Value) -> Value {
        std::iter::successors(Some(value), |&value| self.0[value]).last().unwrap_or(value)
    }
}

fn aliases(body: &Body, order: &[BlockId], predecessors: &Predecessors) -> Aliases {
    let (mut aliases, values) = (Aliases::default(), &body.values.0);
    for inst in order.iter().flat_map(|&block| &body.blocks[block].insts) {
        if inst.op == Op::Cast(Cast::Bits)
            && inst.flags.is_empty()
            && values[inst.args[0]].ty == values[inst.results[0]].ty
        {
            aliases.0[inst.results[0]] = Some(aliases.resolve(inst.args[0]));
        }
    }
    let mut has_changed = true;
    while mem::take(&mut has_changed) {
        for &block in order {
            for (at, &param) in body.blocks[block].params.iter().enumerate() {
                if aliases.0[param].is_some() {
                    continue;
                }
                let arg = |&(source, index): &(BlockId, usize)| body.blocks[source].terminator.edges()[index].args[at];
                let mut others =
                    predecessors[block].iter().map(|edge| aliases.resolve(arg(edge))).filter(|&it| it != param);
                if let Some(only) =
                    others.next().filter(|&first| others.all(|other| body.values.are_same(first, other)))
                {
                    (aliases.0[param], has_changed) = (Some(only), true);
                }
            }
        }
    }
    aliases
}

#[derive(Clone, Copy, Default)]
enum Definition {
    #[default]
    Constant,
    Param(BlockId, usize),
    Result(BlockId, usize),
}

fn used(body: &Body, order: &[BlockId], predecessors: &Predecessors) -> EntitySet<Value> {
    let (mut definitions, mut pending) = (SecondaryMap::new(), Vec::new());
    for &id in order {
        let block = &body.blocks[id];
        block.params.iter().enumerate().for_each(|(at, &param)| definitions[param] = Definition::Param(id, at));
        for (at, inst) in block.insts.iter().enumerate() {
            inst.results.iter().for_each(|&result| definitions[result] = Definition::Result(id, at));
        }
        pending.extend(block.insts.iter().filter(|inst| matters(inst)).flat_map(|inst| &inst.args));
        pending.extend(own_operands(&block.terminator));
    }
    let mut used = EntitySet::new();
    while let Some(value) = pending.pop() {
        match definitions[value] {
            _ if !used.insert(value) => {}
            Definition::Constant => {}
            Definition::Result(block, at) => pending.extend(&body.blocks[block].insts[at].args),
            Definition::Param(block, at) => pending.extend(
                predecessors[block]
                    .iter()
                    .map(|&(source, index)| body.blocks[source].terminator.edges()[index].args[at]),
            ),
        }
    }
    used
}
