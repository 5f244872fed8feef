//! OpenCL C kernels that call one function on each row of their arrays.

use super::{Implementation, Shape};
use crate::{Column, Result};
use kernlib_builtins::{Accuracy, Builtin, Definition};
use kernlib_ir::{Primitive, Profile};
use kernlib_run::{Arg, Grid, Program};
use std::sync::Arc;

/// A builtin at one list of types.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The builtin.
    pub builtin: &'a Builtin,
    /// Its types.
    pub definition: &'a Definition,
}

impl<'a> Call<'a> {
    /// The builtin's name.
    pub fn name(&self) -> &'a str {
        &self.builtin.name
    }

    /// The level that kernlib gives on a machine like `profile`, if `asked` for that one.
    pub fn level(&self, profile: Profile, asked: Accuracy) -> Accuracy {
        self.builtin.level(self.definition, profile, asked)
    }

    /// The types of its parameters, and then of its results.
    pub fn types(&self) -> impl Iterator<Item = Primitive> + Clone {
        self.definition.params.iter().chain(&self.definition.results).copied()
    }

    /// The name of its kernel among those of a `group`.
    pub(super) fn kernel_name(&self, group: &str) -> String {
        let types: Vec<&str> = self.definition.params.iter().map(|ty| ty.name()).collect();
        format!("{group}_{}_{}", self.name(), types.join("_"))
    }

    /// Its kernel, in which the function goes by the name `callee`. After the arrays it is told whether the first
    /// argument counts up, and from which bits, so that a sweep need not copy that to the device.
    pub(super) fn kernel(&self, group: &str, callee: &str) -> String {
        let Definition { params, .. } = self.definition;
        let extensions = [(Primitive::Half, "fp16"), (Primitive::Double, "fp64")].map(|(ty, extension)| {
            let needed = self.types().any(|used| used == ty);
            if needed { format!("#pragma OPENCL EXTENSION cl_khr_{extension} : enable\n") } else { String::new() }
        });
        let counted = format!("counts ? as_{}(first + (uint)i) : a0[i]", params[0]);
        format!(
            "{}kernel void {}({}, uint counts, uint first) {{ size_t i = get_global_id(0); {} }}\n",
            extensions.concat(),
            self.kernel_name(group),
            self.arrays(),
            self.statements(callee, if params[0].bits() == 32 { &counted } else { "a0[i]" }),
        )
    }

    /// A kernel's parameters: an array for each of its [`types`](Self::types), from `a0` on.
    pub(super) fn arrays(&self) -> String {
        let stored = |ty: Primitive| if ty == Primitive::Bool { Primitive::UChar } else { ty };
        Vec::from_iter(self.types().zip(0..).map(|(ty, n)| format!("global {} *a{n}", stored(ty)))).join(", ")
    }

    /// What calls `callee` on row `i` of the arrays, with the expression `first` as its first argument.
    pub(super) fn statements(&self, callee: &str, first: &str) -> String {
        let count = self.definition.params.len();
        let args: String = (1..count).map(|n| format!(", a{n}[i]")).collect();
        let call = format!("a{count}[i] = {callee}({first}{args}");
        match self.definition.results.get(1) {
            Some(second) => format!("{second} second; {call}, &second); a{}[i] = second;", count + 1),
            None => format!("{call});"),
        }
    }
}

/// A kernel of a loaded program.
pub(super) struct Kernel {
    pub program: Arc<Program>,
    pub name: String,
    pub shape: Shape,
}

impl Implementation for Kernel {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        self.shape.check(args, results)?;
        let grid = Grid::linear(results[0].len());
        let first = counts_up_from(&args[0]);
        let values = [first.is_some().into(), first.unwrap_or(0)].map(u32::to_ne_bytes);
        let mut arrays: Vec<Arg> = args.iter().map(|column| Arg::In(column.view())).collect();
        if first.is_some() {
            arrays[0] = Arg::In(&[]);
        }
        arrays.extend(results.iter_mut().map(|column| Arg::Out(column.view_mut())));
        arrays.extend(values.iter().map(|value| Arg::Value(value)));
        // SAFETY: the columns have the types of the kernel and one length, and each work-item keeps to its row.
        unsafe { self.program.launch_unchecked(&self.name, &grid, &mut arrays) }?;
        Ok(())
    }
}

fn counts_up_from(column: &Column) -> Option<u32> {
    let bits: &[u32] = (column.width() == 4).then(|| column.view())?;
    let (&first, rest) = bits.split_first()?;
    // Without branches, so that it vectorises.
    bits.iter().zip(rest).fold(true, |all, (this, next)| all & (*next == this.wrapping_add(1))).then_some(first)
}
