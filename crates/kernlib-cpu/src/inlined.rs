//! One kernel as one function, which is what the vectoriser and the interpreter take.

use crate::{Printer, output};
use kernlib_builtins::Platform;
use kernlib_ir::builder::I32;
use kernlib_ir::{AddressSpace, Body, Function, Module, Profile, Type};
use kernlib_kernel::image::{Format, Linker};
use kernlib_kernel::{Accuracy, Error, Result, Unit, kernel_id};

/// A kernel that calls nothing.
pub struct Inlined {
    /// The variables and types that it refers to.
    pub module: Module,
    /// It takes the kernel's parameters, and then the address of an [`Output`](crate::Output).
    pub function: Function,
    /// The arithmetic that its builtins were traced for.
    pub profile: Profile,
    /// Set if it prints.
    pub printer: Option<Printer>,
}

impl Inlined {
    /// The kernel of `unit` called `name`, with builtins of `level` for a machine of `profile`.
    /// Its images have these `formats`, in order.
    pub fn new(unit: &Unit, name: &str, formats: &[Format], profile: Profile, level: Accuracy) -> Result<Self> {
        let profile = Profile { subnormals: profile.subnormals && !unit.may_flush, ..profile };
        let module = unit.with_builtins_but_images(|symbol| symbol == name, Platform::full(profile), level)?;
        let mut images = Linker::new(&unit.kernel(name).ok_or(Error::NoKernel)?.signature, formats, profile)?;
        let (kernel, mut printer) = (kernel_id(&module, name)?, None);
        let function =
            kernlib_ir::inline(&module, kernel, &[Type::pointer(AddressSpace::Global)], |b, callee, args| {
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
            })?;
        Ok(Self { module, function, profile, printer })
    }
}
