//! One overload, wrapped in a kernel in which every work-item calls it once.
//!
//! The kernel takes only buffers. For a value there is one, with a `ulong` for each lane of each work-item. For a pointer
//! there are two: the memory, and its size and stride in bytes. The last takes the results, as for a value.
//! Local and private memory are copied from their buffer before the call, and back after it.
//! If the overload [may diverge](may_diverge), only those work-items call it whose result is zero beforehand.

use kernlib_builtins::{ClType, Object, Overload, Platform};
use kernlib_ir::interpret::NdRange;
use kernlib_ir::{AddressSpace, Primitive};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The most bytes that a pointer into local memory can be given.
pub const LOCAL_BYTES: usize = 16384;

/// The same for private memory.
pub const PRIVATE_BYTES: usize = 640;

pub struct Subject<'a> {
    pub overload: &'a Overload<'a>,
    pub platform: Platform,
    /// Whether this is the place to try every input of up to 16 bits.
    pub thorough: bool,
    /// The size of a full sub-group.
    pub sub_group: u32,
    /// Whether it takes offsets, and groups that do not divide the range.
    pub any_range: bool,
    pub launch: &'a dyn Fn(&NdRange, &mut [Vec<u8>]),
}

/// What a parameter is given. An event needs nothing, and is left out.
#[derive(Clone)]
pub enum Input {
    /// The lanes of each work-item's value.
    Each(Vec<u64>),
    /// Scalars, to which each work-item points at `stride` times its index. Local memory needs a single work-group, and
    /// private memory a stride or a single work-item.
    Memory { scalars: Vec<u64>, stride: usize },
}

impl Input {
    pub fn shared(scalars: Vec<u64>) -> Self {
        Self::Memory { scalars, stride: 0 }
    }
}

pub struct Outcome {
    /// The lanes of each work-item's result.
    pub results: Vec<u64>,
    /// The scalars of each [`Input::Memory`] afterwards.
    pub memory: Vec<Vec<u64>>,
}

impl Subject<'_> {
    pub fn name(&self) -> &str {
        &self.overload.name
    }

    /// The scalar type and the lanes of a parameter, or of what it points to.
    pub fn param(&self, index: usize) -> (Primitive, usize) {
        shape(self.overload.params[index], &self.platform)
    }

    pub fn result(&self) -> (Primitive, usize) {
        self.overload.result.map_or((Primitive::Int, 1), |ty| shape(ty, &self.platform))
    }

    pub fn space(&self, index: usize) -> Option<AddressSpace> {
        space(*self.overload.params.get(index)?)
    }

    pub fn has_floats(&self) -> bool {
        has_floats(self.overload)
    }

    pub fn rng(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(fingerprint(self.overload.to_string()))
    }

    /// `groups` work-groups of `size` in a row.
    pub fn range(&self, groups: usize, size: usize) -> NdRange {
        NdRange { sub_group: self.sub_group, ..NdRange::linear((groups * size) as u64, size as u64) }
    }

    /// Calls it on values that do not depend on each other. The number of calls is a multiple of 64.
    pub fn map(&self, columns: Vec<Vec<u64>>) -> Vec<u64> {
        let calls = columns[0].len() / self.param(0).1;
        let size = if calls.is_multiple_of(256) { 256 } else { 64 };
        self.run(&self.range(calls / size, size), &columns.into_iter().map(Input::Each).collect::<Vec<_>>()).results
    }

    pub fn run(&self, range: &NdRange, inputs: &[Input]) -> Outcome {
        self.run_without(range, inputs, &[])
    }

    /// As [`run`](Self::run), but the work-items that are `absent` make no call.
    pub fn run_without(&self, range: &NdRange, inputs: &[Input], absent: &[bool]) -> Outcome {
        let words = |words: &[u64]| bytemuck::cast_slice(words).to_vec();
        let mut buffers: Vec<Vec<u8>> = Vec::new();
        let mut memories = Vec::new();
        for (index, input) in inputs.iter().enumerate() {
            let width = self.param(index).0.bits() as usize / 8;
            match input {
                Input::Each(lanes) => buffers.push(words(lanes)),
                Input::Memory { scalars, stride } => {
                    memories.push((buffers.len(), width));
                    buffers
                        .push(scalars.iter().flat_map(|scalar| scalar.to_le_bytes().into_iter().take(width)).collect());
                    buffers.push(words(&[scalars.len(), *stride].map(|count| (count * width) as u64)));
                }
            }
        }
        let mut results = vec![0u64; range.global.iter().product::<u64>() as usize * self.result().1];
        results.chunks_mut(self.result().1).zip(absent).for_each(|(result, &absent)| result[0] = absent.into());
        buffers.push(words(&results));
        (self.launch)(range, &mut buffers);
        bytemuck::cast_slice_mut(&mut results).copy_from_slice(&buffers[buffers.len() - 1]);
        let scalar = |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        let memory = memories.into_iter().map(|(at, width)| buffers[at].chunks(width).map(scalar).collect()).collect();
        Outcome { results, memory }
    }
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` on {:?}", self.overload, self.platform)
    }
}

pub fn shape(ty: ClType, platform: &Platform) -> (Primitive, usize) {
    match ty {
        ClType::Value(object) | ClType::Pointer(_, _, object) => match object {
            Object::Lanes(element, lanes) => (element, lanes.into()),
            Object::Atomic(element) => (element, 1),
            Object::Size | Object::Event => (platform.size, 1),
            Object::Enum(_) => (Primitive::Int, 1),
        },
        ClType::VoidPointer(..) => (Primitive::UChar, 1),
    }
}

pub fn space(ty: ClType) -> Option<AddressSpace> {
    match ty {
        ClType::Pointer(space, ..) | ClType::VoidPointer(space, _) => Some(space),
        ClType::Value(_) => None,
    }
}

/// Whether it is a sub-group function that not all work-items need call.
pub fn may_diverge(overload: &Overload) -> bool {
    let words = ["non_uniform", "clustered", "ballot", "mask", "elect", "first", "shuffle", "rotate"];
    overload.name.contains("sub_group") && words.iter().any(|word| overload.name.contains(word))
}

pub fn has_floats(overload: &Overload) -> bool {
    let is_float = |ty: &ClType| matches!(ty, ClType::Value(Object::Lanes(element, _)) if element.format().is_some());
    overload.params.iter().chain(&overload.result).any(is_float)
}

/// A number that is the same in every run.
pub fn fingerprint(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}
