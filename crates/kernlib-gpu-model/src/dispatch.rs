//! What AMD's runtimes put in memory for a kernel. Bytes that they leave open hold junk, and none lie beyond.

use crate::parts::query;
use kernlib_ir::trace::{Dyn, Kind, Val};
use kernlib_ir::{Cast, Op, Query, Type};

/// A kernel whose metadata lists the hidden arguments.
pub const PROBE: &str = "kernel void probe(global ulong *out) { *out = get_global_offset(*out); }";

/// The arguments that follow a kernel's own: the name, the offset and the size of each.
pub struct HiddenArguments(Vec<(String, u64, u64)>);

impl HiddenArguments {
    /// Those that Mesa's Clover appends.
    pub fn of_clover() -> Self {
        let names = ["grid_dims", "global_offset_x", "global_offset_y", "global_offset_z"];
        Self((0..).zip(names).map(|(index, name)| (name.to_owned(), 4 * index, 4)).collect())
    }

    /// Those of the one kernel in `assembly`, which is where ROCm learns of them too.
    pub fn in_metadata(assembly: &str) -> Self {
        let (mut arguments, mut offset, mut size) = (Vec::new(), 0, 0);
        for (key, value) in assembly.lines().filter_map(|line| line.trim_start_matches([' ', '-']).split_once(':')) {
            match (key, value.trim().parse(), value.trim().strip_prefix("hidden_")) {
                (".offset", Ok(number), _) => offset = number,
                (".size", Ok(number), _) => size = number,
                (".value_kind", _, Some(name)) => arguments.push((name.to_owned(), offset, size)),
                _ => {}
            }
        }
        let first = arguments.first().expect("the kernel has hidden arguments").1;
        Self(arguments.into_iter().map(|(name, offset, size)| (name, offset - first, size)).collect())
    }

    /// Their address, as a `pointer`.
    pub fn fill(&self, pointer: Type) -> Dyn {
        let length = self.0.last().map_or(0, |(_, offset, size)| offset + size);
        let fields = self.0.iter().filter_map(|(name, offset, size)| Some((*offset, *size, hidden_value(name)?)));
        record(length, fields, pointer)
    }
}

fn hidden_value(name: &str) -> Option<Val<u64>> {
    let (kind, axis) = name.rsplit_once('_')?;
    let fact = |fact: fn(u8) -> Query| Some(Val::<u64>::apply(Op::Query(fact("xyz".find(axis)? as u8)), &[]));
    match kind {
        "grid" => Some(query(Query::WorkDim).cast()),
        "global_offset" => fact(Query::GlobalOffset),
        "group_size" => fact(Query::EnqueuedLocalSize),
        "block_count" => Some(fact(Query::GlobalSize)? / fact(Query::EnqueuedLocalSize)?),
        "remainder" => Some(fact(Query::GlobalSize)? % fact(Query::EnqueuedLocalSize)?),
        _ => None,
    }
}

/// The address of HSA's `hsa_kernel_dispatch_packet_t`, as a `pointer`.
pub fn packet(pointer: Type) -> Dyn {
    let sizes = (0..3).flat_map(|axis| {
        let index = u64::from(axis);
        [(4 + 2 * index, 2, Query::EnqueuedLocalSize(axis)), (12 + 4 * index, 4, Query::GlobalSize(axis))]
    });
    let fields = sizes.chain([(2, 2, Query::WorkDim)]).map(|(offset, size, fact)| (offset, size, query(fact).cast()));
    record(64, fields, pointer)
}

/// Memory of `length` bytes with these `fields`, each an offset, a size and a value.
fn record(length: u64, fields: impl Iterator<Item = (u64, u64, Val<u64>)>, pointer: Type) -> Dyn {
    let memory = Dyn::apply(Op::Allocate { element: u8::TYPE, align: 8 }, &[Dyn::constant(u64::TYPE, length)], pointer);
    for (offset, size, value) in fields {
        let narrow = |value| Dyn::apply(Op::Cast(Cast::Truncate), &[value], Type::int(8 * size as u16));
        let value = if size == 8 { value.erase() } else { narrow(value.erase()) };
        memory.offset(u8::TYPE, Dyn::constant(u64::TYPE, offset)).store(value, size as u32);
    }
    memory
}
