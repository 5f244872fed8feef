//! The work-groups in which a launch runs. A kernel that cannot tell its groups gets those that suit the processor.

use crate::library::Facts;
use kernlib_ir::builder::instructions;
use kernlib_ir::{AddressSpace, Compound, Constant, FunctionId, Module, Op, Type, ValueData};
use kernlib_kernel::{Grid, Signature};
use kernlib_vectorise::Grouping;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;
use std::thread;

/// The longest row of a group that is free to choose.
const FREE_ROW: usize = 256;

/// How many such groups each thread should get, where the grid has enough work-items.
const GROUPS_PER_THREAD: usize = 8;

/// So many work-items for each thread are too few to share gangs.
const FEW: usize = 8;

/// Those of one launch.
#[derive(Clone, Copy)]
pub struct Groups {
    /// What the kernel's code must be made for.
    pub grouping: Grouping,
    /// The size that the launch asks for, and whether another will do.
    asked: [usize; 3],
    is_free: bool,
}

impl Groups {
    /// Those for `kernel` on `grid`, with no argument of over `most_bytes`. Unless it `can_tell`, the size that is
    /// `asked` for is only a hint.
    pub(crate) fn new(kernel: &Signature, grid: &Grid, asked: [usize; 3], most_bytes: u64, can_tell: bool) -> Self {
        // A program that makes only a few work-items for each core wants them spread over all.
        let is_free = !can_tell && grid.count() > FEW * threads();
        let size = if is_free { grid.global().map(longest_side) } else { asked };
        let is_required = !is_free && kernel.required_group == Some(size);
        Self { grouping: Grouping::new(grid.global(), grid.offset(), size, is_required, most_bytes), asked, is_free }
    }

    /// The size of a full one, for the code that has these `facts`.
    pub(crate) fn size(self, grid: &Grid, facts: &Facts) -> [usize; 3] {
        let [row, rows, planes] = self.asked;
        let side = |wanted: usize| wanted.min(longest_side(grid.global()[0])).max(facts.lanes).next_power_of_two();
        if !self.is_free {
            self.asked
        } else if facts.streams || rows * planes == 1 {
            [side(grid.count() / (GROUPS_PER_THREAD * threads())), 1, 1]
        } else {
            // The work-items of a tile may read the same lines.
            [side(row), rows.min(grid.global()[1]), planes.min(grid.global()[2])]
        }
    }
}

fn longest_side(global: usize) -> usize {
    global.min(FREE_ROW).next_power_of_two()
}

/// The machine's. Asking takes longer than a launch.
fn threads() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *THREADS
}

/// The names of the functions that may depend on which work-items share a group.
pub fn seeing_groups(module: &Module) -> FxHashSet<String> {
    let has_local = module.globals.values().any(|global| global.space == AddressSpace::Local);
    let may_be_local = |value: &ValueData| match value.constant {
        Some(Constant::Compound(id)) if has_local => match &module.compounds[id] {
            Compound::Members(members) => {
                members.iter().any(|it| matches!(it, Constant::Global(_) | Constant::Compound(_)))
            }
            Compound::Expression(..) => true,
        },
        _ => value.ty == Type::pointer(AddressSpace::Local),
    };
    let (mut callers, mut pending) = (FxHashMap::<FunctionId, Vec<FunctionId>>::default(), Vec::new());
    for (id, function) in &module.functions {
        for inst in function.body.iter().flat_map(instructions) {
            if let Op::Call(callee) = inst.op {
                callers.entry(callee).or_default().push(id);
            }
        }
        let sees = match &function.body {
            None => ["local", "group", "barrier"].iter().any(|word| function.name.contains(word)),
            Some(body) => body.values.0.values().any(may_be_local),
        };
        pending.extend(sees.then_some(id));
    }
    let mut names = FxHashSet::default();
    while let Some(id) = pending.pop() {
        names.insert(module.functions[id].name.clone());
        pending.extend(callers.remove(&id).unwrap_or_default());
    }
    names
}
