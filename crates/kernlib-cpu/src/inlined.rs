//! One kernel as one function, which is what the vectoriser and the interpreter take.

use crate::{Printer, output};
use kernlib_builtins::Platform;
use kernlib_ir::builder::I32;
use kernlib_ir::{AddressSpace, Body, Function, FunctionId, Module, Profile, Type};
use kernlib_kernel::image::{Format, Linker};
use kernlib_kernel::{Accuracy, Error, Result, Unit, kernel_id};

/// A kernel that calls nothing but its `callees`, which call only each other.
pub struct Inlined {
    /// The variables and types that it refers to.
    pub module: Module,
    /// It takes the kernel's parameters, and then the address of an [`Output`](crate::Output).
    pub function: Function,
    /// Functions of the module, each after those that it calls.
    pub callees: Vec<FunctionId>,
    /// The arithmetic that its builtins were traced for.
    pub profile: Profile,
    /// Set if it prints.
    pub printer: Option<Printer>,
}

impl Inlined {
    /// The kernel of `unit` called `name`, with builtins of `level` for a machine of `profile`.
    /// Its images have these `formats`, in order. It has no callees.
    pub fn new(unit: &Unit, name: &str, formats: &[Format], profile: Profile, level: Accuracy) -> Result<Self> {
        Self::calling(|_, _| Vec::new(), unit, name, formats, profile, level)
    }

    /// The same, with the callees that it is to `choose` for a kernel.
    pub fn calling(
        choose: fn(&Module, FunctionId) -> Vec<FunctionId>,
        unit: &Unit,
        name: &str,
        formats: &[Format],
        profile: Profile,
        level: Accuracy,
    ) -> Result<Self> {
        let profile = Profile { subnormals: profile.subnormals && !unit.may_flush, ..profile };
        let mut module = unit.with_builtins_but_images(|symbol| symbol == name, Platform::full(profile), level)?;
        let mut images = Linker::new(&unit.kernel(name).ok_or(Error::NoKernel)?.signature, formats, profile)?;
        let (kernel, mut printer) = (kernel_id(&module, name)?, None);
        let callees = choose(&module, kernel);
        for &id in &callees {
            let undefined = |_: &mut _, callee: &Function, _: &[_]| Err(Error::Unsupported(callee.name.clone()));
            module.functions[id] = kernlib_ir::inline(&module, id, &[], &callees, undefined)?;
        }
        let function = kernlib_ir::inline(
            &module,
            kernel,
            &[Type::pointer(AddressSpace::Global)],
            &callees,
            |b, callee, args| {
                let output = *b.body.blocks[Body::ENTRY].params.last().expect("there is an extra parameter");
                match (callee.name.as_str(), args, &callee.signature.results[..]) {
                    _ if callee.assembly.is_some() => Err(Error::Unsupported("inline assembly".into())),
                    ("printf", [_, ..], [I32]) => {
                        let (printer, buffer) =
                            (printer.get_or_insert_with(|| Printer::new(&module)), output::calls(b, output));
                        Ok(vec![printer.record(b, buffer, args)?])
                    }
                    ("llvm.trap" | "llvm.debugtrap" | "llvm.ubsantrap", _, []) => {
                        output::trap(b, output);
                        Ok(Vec::new())
                    }
                    (symbol, ..) => images.call(b, callee, args)?.ok_or_else(|| Error::Undefined {
                        name: unit.name.clone(),
                        functions: vec![symbol.to_owned()],
                    }),
                }
            },
        )?;
        Ok(Self { module, function, callees, profile, printer })
    }
}
