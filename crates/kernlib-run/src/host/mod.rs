//! What the interpreter and the CPU share: both take SPIR-V, and run it in this process.

pub mod builder;
pub mod cache;
mod front;
mod inline;
mod printf;

pub use inline::Inlined;
pub use printf::Printer;

use crate::{Accuracy, Arg, Error, OpenClC, Param, Result, Signature, Source, Spirv, spirv};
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
    Array(Array),
    Local(usize),
}

/// A copy of an array. The caller's may be read-only, and seldom is aligned as a vector wants.
pub struct Array {
    storage: Vec<u8>,
    start: usize,
}

impl Array {
    /// That of the largest type, `long16`.
    const ALIGN: usize = 128;

    /// An empty one, with room for `length` bytes from a multiple of `align`.
    fn with_room(length: usize, align: usize) -> Result<Self> {
        let mut storage: Vec<u8> = Vec::new();
        storage.try_reserve_exact(length.saturating_add(align)).map_err(|_| Error::OutOfMemory(length))?;
        let start = storage.as_ptr().addr().wrapping_neg() % align;
        storage.resize(start, 0);
        Ok(Self { storage, start })
    }

    pub fn zeroed(length: usize, align: usize) -> Result<Self> {
        static ZEROS: [u8; 4096] = [0; _];
        let mut array = Self::with_room(length, align)?;
        for start in (0..length).step_by(ZEROS.len()) {
            array.storage.extend_from_slice(&ZEROS[..ZEROS.len().min(length - start)]);
        }
        Ok(array)
    }

    fn of(bytes: &[u8]) -> Result<Self> {
        let mut array = Self::with_room(bytes.len(), Self::ALIGN)?;
        array.storage.extend_from_slice(bytes);
        Ok(array)
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..]
    }

    pub fn address(&mut self) -> u64 {
        self.bytes().as_mut_ptr().expose_provenance() as u64
    }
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
        let unlinked = spirv.read(64)?;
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

    /// Calls `run` on copies of `args`, and of the buffer for `printf` after them. Then hands out its results.
    pub fn with_arguments<T>(
        &self,
        kernel: &Signature,
        printer: Option<&Printer>,
        args: &mut [Arg],
        run: impl FnOnce(&mut [Passed]) -> Result<T>,
    ) -> Result<T> {
        let id = self.find(kernel)?;
        let pass = |(index, (arg, param))| self.pass(id, index, param, arg);
        let mut passed = args.iter().zip(&kernel.params).enumerate().map(pass).collect::<Result<Vec<_>>>()?;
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

    fn pass(&self, kernel: FunctionId, index: usize, param: &Param, arg: &Arg) -> Result<Passed> {
        let function = &self.unlinked.functions[kernel];
        let bytes = match arg {
            Arg::In(bytes) => return Array::of(bytes).map(Passed::Array),
            Arg::InOut(bytes) => return Array::of(bytes).map(Passed::Array),
            Arg::Out(bytes) => return Array::zeroed(bytes.len(), Array::ALIGN).map(Passed::Array),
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
