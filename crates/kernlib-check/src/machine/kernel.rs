//! OpenCL C kernels that call one function on each row of their arrays.

use super::Implementation;
use crate::{Column, Result};
use kernlib_builtins::Definition;
use kernlib_ir::Primitive;
use kernlib_run::{Arg, Grid, Program};
use std::sync::Arc;

/// A builtin at one list of types.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The builtin's name.
    pub name: &'a str,
    /// Its types.
    pub definition: &'a Definition,
}

impl Call<'_> {
    /// The types of its parameters, and then of its results.
    pub fn types(&self) -> impl Iterator<Item = Primitive> + Clone {
        self.definition.params.iter().chain(&self.definition.results).copied()
    }

    /// The name of its kernel among those of a `group`.
    pub(super) fn kernel_name(&self, group: &str) -> String {
        let types: Vec<&str> = self.definition.params.iter().map(|ty| ty.name()).collect();
        format!("{group}_{}_{}", self.name, types.join("_"))
    }

    /// Its kernel, in which the function goes by the name `callee`.
    pub(super) fn kernel(&self, group: &str, callee: &str) -> String {
        let Definition { params, results, .. } = self.definition;
        let extensions = [(Primitive::Half, "fp16"), (Primitive::Double, "fp64")].map(|(ty, extension)| {
            let needed = self.types().any(|used| used == ty);
            if needed { format!("#pragma OPENCL EXTENSION cl_khr_{extension} : enable\n") } else { String::new() }
        });
        let stored = |ty: Primitive| if ty == Primitive::Bool { Primitive::UChar } else { ty };
        let arrays: Vec<String> = self.types().zip(0..).map(|(ty, n)| format!("global {} *a{n}", stored(ty))).collect();
        let mut args: Vec<String> = (0..params.len()).map(|n| format!("a{n}[i]")).collect();
        let (mut before, mut after) = (String::new(), String::new());
        if let Some(second) = results.get(1) {
            args.push("&second".into());
            (before, after) = (format!("{second} second;"), format!("a{}[i] = second;", params.len() + 1));
        }
        format!(
            "{}kernel void {}({}) {{ size_t i = get_global_id(0); {before} a{}[i] = {callee}({}); {after} }}\n",
            extensions.concat(),
            self.kernel_name(group),
            arrays.join(", "),
            params.len(),
            args.join(", "),
        )
    }
}

/// A kernel of a loaded program.
pub(super) struct Kernel {
    pub program: Arc<Program>,
    pub name: String,
}

impl Implementation for Kernel {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        let grid = Grid::linear(results[0].len());
        let inputs = args.iter().map(|column| Arg::In(column.view()));
        let mut arrays: Vec<Arg> = inputs.chain(results.iter_mut().map(|column| Arg::Out(column.view_mut()))).collect();
        self.program.launch(&self.name, &grid, &mut arrays)?;
        Ok(())
    }
}
