//! Images and samplers, and their builtins in a kernel.

pub use kernlib_builtins::image::{Access, Addressing, Channel, Descriptor, Format, Image, Kind, Order, Sampler};

use crate::{Error, Result, Signature};
use kernlib_builtins::image::{Overload, overloads};
use kernlib_ir::builder::{Builder, I32, I64};
use kernlib_ir::trace::{Dyn, trace};
use kernlib_ir::{AddressSpace, Body, Build, Cast, Flags, Function, Linkage, Op, Primitive, Profile, Type, Value};
use kernlib_libclc::MismatchedBuiltin;
use kernlib_llvm::mangle::{Param, mangle};
use std::collections::HashMap;
use std::sync::LazyLock;

const IMAGE: Type = Type::pointer(AddressSpace::Global);
const SAMPLER: Type = Type::pointer(AddressSpace::Constant);

/// What compilers call to make a sampler of its bits.
pub(crate) const MAKE_SAMPLER: &str = "__translate_sampler_initializer";

static BY_SYMBOL: LazyLock<HashMap<String, Overload>> =
    LazyLock::new(|| Image::all().flat_map(overloads).map(|overload| (symbol(&overload), overload)).collect());

/// Puts the builtins for images into a kernel that is being [inlined](kernlib_ir::inline).
///
/// Each call is traced for what is known there: mostly the one format of its image, and its sampler.
pub struct Linker {
    profile: Profile,
    /// The index, the type and the format of each parameter that is an image.
    images: Vec<(usize, Image, Format)>,
    /// The bits of the samplers that are constants.
    samplers: HashMap<Value, u64>,
}

impl Linker {
    /// For a `kernel` whose images have these `formats`, on a 64-bit machine of `profile`.
    pub fn new(kernel: &Signature, formats: &[Format], profile: Profile) -> Result<Self> {
        kernel.check_formats(formats)?;
        let images = kernel.images().zip(formats).map(|((index, image), &format)| (index, image, format)).collect();
        Ok(Self { profile, images, samplers: HashMap::new() })
    }

    /// Adds what stands for a call of `callee` and gives its results, if that is one of those builtins.
    pub fn call(&mut self, b: &mut Builder, callee: &Function, args: &[Value]) -> Result<Option<Vec<Value>>> {
        let (params, results) = (&callee.signature.params[..], &callee.signature.results[..]);
        if let (MAKE_SAMPLER, [I32], [SAMPLER]) = (callee.name.as_str(), params, results) {
            let bits = b.resize(args[0], I64);
            let sampler = b.cast(Cast::IntToPointer, bits, SAMPLER);
            self.samplers.extend(b.bits(args[0]).map(|bits| (sampler, bits)));
            return Ok(Some(vec![sampler]));
        }
        let Some(overload) = BY_SYMBOL.get(&callee.name) else { return Ok(None) };
        let ty = |&(element, lanes): &(Primitive, u16)| Type::of(element.scalar(), lanes);
        let handles = [IMAGE].into_iter().chain(overload.has_sampler.then_some(SAMPLER));
        if !handles.chain(overload.params.iter().map(ty)).eq(args.iter().map(|&arg| b.ty(arg)))
            || !overload.result.iter().map(ty).eq(results.iter().copied())
        {
            return Err(MismatchedBuiltin { symbol: callee.name.clone(), declaration: overload.name.clone() }.into());
        }

        let formats = self.formats_of(b, args[0], overload.image);
        let tree = trace(self.profile, params, |traced| {
            let mut traced = traced.to_vec();
            if overload.has_sampler {
                let known = self.samplers.get(&args[1]).map(|&bits| Dyn::constant(I32, bits));
                let passed = || Dyn::apply(Op::Cast(Cast::PointerToInt), &traced[1..2], I32);
                traced[1] = known.unwrap_or_else(passed);
            }
            Vec::from_iter(overload.record(&traced, &formats))
        });
        let mut function = tree.lower(&callee.name, Linkage::Internal);
        let insts = function.body.iter_mut().flat_map(|body| body.blocks.values_mut()).flat_map(|it| &mut it.insts);
        // The only such cast gives the first pixel.
        insts.filter(|inst| inst.op == Op::Cast(Cast::IntToPointer)).for_each(|inst| inst.flags |= Flags::IN_RANGE);
        Ok(Some(b.append(function, args)?))
    }

    /// Unless `value` is plainly a parameter, it may be any of those that have the type `image`.
    fn formats_of(&self, b: &Builder, value: Value, image: Image) -> Vec<Format> {
        let param = b.body.blocks[Body::ENTRY].params.iter().position(|&param| param == value);
        let may_be =
            |format| self.images.iter().any(|it| param.map_or(it.1 == image, |index| it.0 == index) && it.2 == format);
        Format::all().filter(|&format| may_be(format)).collect()
    }
}

impl Signature {
    /// The index and the type of each parameter that is an image.
    pub fn images(&self) -> impl Iterator<Item = (usize, Image)> {
        self.params.iter().enumerate().filter_map(|(index, param)| Some((index, param.image()?)))
    }

    /// Fails unless there is one of `formats` for each of its images, which suits it.
    pub fn check_formats(&self, formats: &[Format]) -> Result<()> {
        let (expected, given) = (self.images().count(), formats.len());
        if expected != given {
            return Err(Error::ImageCount { signature: self.to_string(), expected, given });
        }
        match self.images().zip(formats).find(|&((_, image), &format)| !image.kind.takes(format)) {
            Some(((index, _), format)) => Err(self.params[index].expected(format!("no image of {format}"))),
            None => Ok(()),
        }
    }
}

pub(crate) fn is_builtin(symbol: &str) -> bool {
    symbol == MAKE_SAMPLER || BY_SYMBOL.contains_key(symbol)
}

fn symbol(overload: &Overload) -> String {
    let Image { kind, access } = overload.image;
    let image = format!("ocl_{}_{}", kind.name().trim_end_matches("_t"), ["ro", "wo", "rw"][access as usize]);
    let handles = [image].into_iter().chain(overload.has_sampler.then(|| "ocl_sampler".into())).map(Param::Named);
    let others = overload.params.iter().map(|&(element, lanes)| Param::Lanes(element, lanes));
    mangle(&overload.name, &handles.chain(others).collect::<Vec<_>>())
}
