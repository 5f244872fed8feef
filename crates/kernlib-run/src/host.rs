//! What the interpreter and the CPU share: both run a kernel in this process.

use crate::image::{Access, Shape};
use crate::{Arg, Error, Numeric, Param, Passing, Result, Signature, Source, Unit};
use kernlib_cpu::{Array, Output, Passed};
use kernlib_ir::{Function, Layout, Module, Scalar, Type};
use kernlib_kernel::kernel_id;

/// Reads `source` for the device that messages call `taker`.
pub fn read(source: &Source, taker: &'static str) -> Result<Unit> {
    match source {
        Source::OpenClC(program) => kernlib_cpu::parse(program),
        Source::Spirv(spirv) => Unit::from_spirv(spirv, 64),
        Source::Ptx(_) => Err(source.refused_by(taker)),
    }
}

/// Calls `run` on `args` and the memory of `output`, and hands out its results. Unless it `may_lend`, they are copies.
///
/// In place of each of the `images` stands its descriptor. `run` gets their pixels apart.
pub fn with_arguments<T>(
    module: &Module,
    kernel: &Signature,
    output: Output,
    args: &mut [Arg],
    images: &[Shape],
    may_lend: bool,
    run: impl FnOnce(&mut [Passed], &mut [Passed]) -> Result<T>,
) -> Result<T> {
    let function = &module.functions[kernel_id(module, &kernel.name)?];
    let pass = |(index, (arg, param)): (usize, (&mut Arg, &Param))| {
        if let Arg::Out(bytes) = arg {
            bytes.fill(0);
        }
        let lent = may_lend.then(|| lend(function, index, param, arg)).flatten();
        lent.map_or_else(|| pass(module, function, index, param, arg), Ok)
    };
    let mut passed = args.iter_mut().zip(&kernel.params).enumerate().map(pass).collect::<Result<Vec<_>>>()?;
    passed.push(Passed::Array(output.memory()?));
    let describe = |((index, _), shape): ((usize, _), &Shape)| {
        let address = match &mut passed[index] {
            Passed::Array(array) => array.address(),
            &mut Passed::Lent(address) => address,
            _ => unreachable!("an image has been checked to be an array"),
        };
        let descriptor = Passed::Array(Array::of(&shape.descriptor(address).to_bytes())?);
        Ok(std::mem::replace(&mut passed[index], descriptor))
    };
    let mut pixels = kernel.images().zip(images).map(describe).collect::<Result<Vec<_>>>()?;
    let outcome = run(&mut passed, &mut pixels);
    kernel.images().zip(pixels).for_each(|((index, _), pixels)| passed[index] = pixels);

    // What a kernel printed before it failed may tell why.
    if let Some(Passed::Array(memory)) = passed.last_mut() {
        output.deliver(memory)?;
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
fn lend(function: &Function, index: usize, param: &Param, arg: &mut Arg) -> Option<Passed> {
    let only_reads = match param.image() {
        Some(image) => image.access == Access::ReadOnly,
        None => param.passing == Passing::Constant || function.only_reads(index),
    };
    let address = match arg {
        Arg::In(bytes) if only_reads => bytes.as_ptr().expose_provenance(),
        Arg::Out(bytes) | Arg::InOut(bytes) => bytes.as_mut_ptr().expose_provenance(),
        _ => return None,
    };
    address.is_multiple_of(param.numeric().map_or(16, Numeric::size)).then_some(Passed::Lent(address as u64))
}

fn pass(module: &Module, function: &Function, index: usize, param: &Param, arg: &Arg) -> Result<Passed> {
    let bytes = match arg {
        _ if param.is_sampler() => return Ok(Passed::Lanes(arg.sampler().iter().map(|it| it.bits().into()).collect())),
        Arg::In(bytes) => return Array::of(bytes).map(Passed::Array),
        Arg::Out(bytes) | Arg::InOut(bytes) => return Array::of(bytes).map(Passed::Array),
        Arg::Local(size) => return Ok(Passed::Local(*size)),
        Arg::Value(bytes) => bytes,
    };
    let (ty, record) = (function.signature.params[index], function.passed_by_value(index));
    let size = Layout::new(module, 8).extent(record.unwrap_or(ty)).size;
    match (record, ty) {
        (None, Type::Aggregate(_) | Type::Scalar(Scalar::Pointer(_))) => {
            Err(Error::Unsupported(format!("a kernel that takes `{param}`")))
        }
        _ if bytes.len() as u64 != size => Err(param.expected(format!("{size} bytes"))),
        (Some(_), _) => Array::of(bytes).map(Passed::Array),
        (None, _) => Ok(Passed::Lanes(Passed::lanes(ty, bytes))),
    }
}
