//! What the interpreter and the CPU share: both take SPIR-V, and run it in this process.

mod array;
pub mod builder;
pub mod cache;
mod front;
mod inline;
mod printf;

pub use array::Array;
pub use inline::Inlined;
pub use printf::Printer;

use crate::{Accuracy, Arg, Error, Numeric, OpenClC, Param, Passing, Result, Signature, Source, Spirv, spirv};
use builder::{ones, width};
use kernlib_builtins::Platform;
use kernlib_ir::{AddressSpace, Convention, Function, FunctionId, Layout, Module, Profile, Scalar, Type};
use std::io::{self, Write};
use std::sync::OnceLock;

/// The most work-items in a group.
pub const MAX_GROUP: usize = 1024;

/// The kernels of one source.
pub struct Unit {
    pub spirv: Spirv,
    pub profile: Profile,
    pub level: Accuracy,
    /// Without the builtins, which a kernel from the cache does not need.
    unlinked: Module,
    linked: OnceLock<Module>,
}

/// An argument as the kernel gets it.
pub enum Passed {
    /// The bits of each lane.
    Lanes(Vec<u64>),
    /// A copy of an array.
    Array(Array),
    /// The address of the caller's own.
    Lent(u64),
    Local(usize),
}

impl Unit {
    /// Reads `source` for the device that messages call `taker`.
    pub fn load(
        source: &Source,
        taker: &'static str,
        profile: Profile,
        level: Accuracy,
    ) -> Result<(Self, Vec<Signature>)> {
        let (spirv, kernels) = match source {
            Source::OpenClC(program) => front::translate(program).map(|(spirv, kernels)| (spirv, Some(kernels)))?,
            Source::Spirv(spirv) => (spirv.clone(), None),
            Source::Ptx(_) => return Err(source.refused_by(taker)),
        };
        let may_flush = |program: &OpenClC| program.options.iter().any(|option| option == "-cl-denorms-are-zero");
        let profile =
            Profile { subnormals: !matches!(source, Source::OpenClC(program) if may_flush(program)), ..profile };
        let mut unlinked = spirv.read(64)?;
        front::unmask_builtins(&mut unlinked);
        let kernels = kernels.unwrap_or_else(|| spirv::signatures(&unlinked));
        Ok((Self { spirv, profile, level, unlinked, linked: OnceLock::new() }, kernels))
    }

    /// The module with its builtins, and `kernel` as one function that refers to it.
    pub fn inline(&self, kernel: &Signature) -> Result<(&Module, Inlined)> {
        if self.linked.get().is_none() {
            let mut module = self.unlinked.clone();
            kernlib_libclc::link(&mut module, Platform::full(self.profile), self.level)?;
            self.linked.get_or_init(|| module);
        }
        let module = self.linked.wait();
        Ok((module, inline::inline(module, self.find(kernel)?)?))
    }

    /// Whether a kernel here may depend on which work-items share a group.
    pub fn sees_groups(&self) -> bool {
        let is_local = |ty: &Type| *ty == Type::pointer(AddressSpace::Local);
        let sees = |function: &Function| match &function.body {
            None => ["local", "group", "barrier"].iter().any(|word| function.name.contains(word)),
            Some(body) => body.values.0.values().any(|value| is_local(&value.ty)),
        };
        self.unlinked.functions.values().any(sees)
    }

    fn find(&self, kernel: &Signature) -> Result<FunctionId> {
        let mut functions = self.unlinked.functions.iter().filter(|(_, function)| function.body.is_some());
        let found = functions.find(|(_, found)| found.convention == Convention::Kernel && found.name == kernel.name);
        found.map(|(id, _)| id).ok_or(Error::NoKernel)
    }

    /// Calls `run` on `args` and the buffer for `printf`, and hands out its results. Unless it `may_lend`, they are copies.
    pub fn with_arguments<T>(
        &self,
        kernel: &Signature,
        printer: Option<&Printer>,
        args: &mut [Arg],
        may_lend: bool,
        run: impl FnOnce(&mut [Passed]) -> Result<T>,
    ) -> Result<T> {
        let id = self.find(kernel)?;
        let pass = |(index, (arg, param)): (usize, (&mut Arg, &Param))| {
            if let Arg::Out(bytes) = arg {
                bytes.fill(0);
            }
            let lent = may_lend.then(|| self.lend(id, index, param, arg)).flatten();
            lent.map_or_else(|| self.pass(id, index, param, arg), Ok)
        };
        let mut passed = args.iter_mut().zip(&kernel.params).enumerate().map(pass).collect::<Result<Vec<_>>>()?;
        passed.push(Passed::Array(Array::zeroed(printer.map_or(0, |_| 8 * printf::WORDS), Array::ALIGN)?));
        let outcome = run(&mut passed);

        // What a kernel printed before it failed may tell why.
        if let (Some(printer), Some(Passed::Array(buffer))) = (printer, passed.last_mut()) {
            let mut stdout = io::stdout().lock();
            let text = printer.text(bytemuck::cast_slice(buffer.bytes()));
            stdout.write_all(&text).and_then(|()| stdout.flush()).map_err(Error::Print)?;
        }
        let outcome = outcome?;
        for (arg, passed) in args.iter_mut().zip(&mut passed) {
            if let (Arg::Out(bytes) | Arg::InOut(bytes), Passed::Array(array)) = (arg, passed) {
                bytes.copy_from_slice(array.bytes());
            }
        }
        Ok(outcome)
    }

    /// An array stays where it is if it is aligned for its type, and the kernel may do to it what it does.
    fn lend(&self, kernel: FunctionId, index: usize, param: &Param, arg: &mut Arg) -> Option<Passed> {
        let is_only_read = || inline::is_only_read(&self.unlinked.functions[kernel], index);
        let address = match arg {
            Arg::In(bytes) if param.passing == Passing::Constant || is_only_read() => {
                bytes.as_ptr().expose_provenance()
            }
            Arg::Out(bytes) | Arg::InOut(bytes) => bytes.as_mut_ptr().expose_provenance(),
            _ => return None,
        };
        address.is_multiple_of(param.numeric().map_or(16, Numeric::size)).then_some(Passed::Lent(address as u64))
    }

    fn pass(&self, kernel: FunctionId, index: usize, param: &Param, arg: &Arg) -> Result<Passed> {
        let function = &self.unlinked.functions[kernel];
        let bytes = match arg {
            Arg::In(bytes) => return Array::of(bytes).map(Passed::Array),
            Arg::Out(bytes) | Arg::InOut(bytes) => return Array::of(bytes).map(Passed::Array),
            Arg::Local(size) => return Ok(Passed::Local(*size)),
            Arg::Value(bytes) => bytes,
        };
        let (ty, record) = (function.signature.params[index], inline::passed_by_value(function, index));
        let size = Layout::new(&self.unlinked, 8).extent(record.unwrap_or(ty)).size;
        match (record, ty) {
            (None, Type::Aggregate(_) | Type::Scalar(Scalar::Pointer(_))) => {
                Err(Error::Unsupported(format!("a kernel that takes `{param}`")))
            }
            _ if bytes.len() as u64 != size => Err(param.expected(format!("{size} bytes"))),
            (Some(_), _) => Array::of(bytes).map(Passed::Array),
            (None, _) => {
                let number = |lane: &[u8]| lane.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
                let lanes = bytes.chunks(width(ty).div_ceil(8) as usize).take(ty.lanes().into());
                Ok(Passed::Lanes(lanes.map(|lane| number(lane) & ones(width(ty))).collect()))
            }
        }
    }
}
