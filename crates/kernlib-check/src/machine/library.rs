//! Anyone's shared library with scalar C, libmvec, SLEEF or SVML names.

use super::{Call, Implementation, Machine, Shape, Subject};
use crate::{Case, Column, Error, Result, fenv};
use kernlib_builtins::Accuracy;
use kernlib_compiled::InstructionSet;
use kernlib_ir::trace::Exception;
use kernlib_ir::{Primitive, Profile};
use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A shared library. It is trusted as any code of the process is.
pub struct Library {
    library: Arc<libloading::Library>,
    path: PathBuf,
    /// The sizes in bytes of the vectors to look for. Zero stands for a scalar.
    vector_sizes: Vec<usize>,
}

/// A function of floats of one type that lies in a library.
struct Symbol {
    name: String,
    address: unsafe extern "C" fn(),
    vector_size: usize,
    shape: Shape,
    _library: Arc<libloading::Library>,
}

impl Library {
    /// As [`open_unchecked`](Self::open_unchecked), whose demands hold here too.
    #[deprecated(note = "it runs code that nothing has checked; call `open_unchecked`, which is `unsafe`")]
    pub fn open(path: &Path, sets: &[InstructionSet]) -> Result<Self> {
        // SAFETY: only the caller can vouch for the file, and the deprecation says so.
        unsafe { Self::open_unchecked(path, sets) }
    }

    /// Loads the file at `path`, to call those of its functions that take the vectors of `sets`.
    ///
    /// # Safety
    /// The code that runs as the library is loaded and unloaded must be sound. So must each function that it names
    /// after a builtin, called with that builtin's signature on any numbers, from several threads at once.
    pub unsafe fn open_unchecked(path: &Path, sets: &[InstructionSet]) -> Result<Self> {
        let unusable = |reason: String| Error::Library { path: path.to_owned(), reason };
        let path = path.canonicalize().map_err(|error| unusable(error.to_string()))?;
        // SAFETY: the caller vouches for its start-up code.
        let load = || unsafe { libloading::Library::new(&path) };
        // A library built with -ffast-math makes the thread that loads it flush subnormals, reference and all.
        let loaded = std::thread::scope(|scope| scope.spawn(load).join()).expect("loading does not panic");
        let cause = |error: libloading::Error| std::error::Error::source(&error).unwrap_or(&error).to_string();
        let library = loaded.map_err(|error| unusable(cause(error)))?.into();
        let vector_sizes = sets.iter().map(|set| if set.lanes() == 1 { 0 } else { 4 * set.lanes() }).collect();
        Ok(Self { library, path, vector_sizes })
    }

    fn symbols(&self, call: Call) -> Vec<Symbol> {
        let ty = call.definition.results[0];
        if call.definition.results.len() > 1 || call.types().any(|other| other != ty) || !self.has(ty) {
            return Vec::new();
        }
        // The name of one builtin with the types of another would call a function by a signature that it lacks.
        if call.builtin.definitions.iter().all(|own| Shape::of(own) != Shape::of(call.definition)) {
            return Vec::new();
        }
        let of_size =
            |&size: &usize| names(call, ty, size).into_iter().filter_map(move |name| self.symbol(call, name, size));
        self.vector_sizes.iter().flat_map(of_size).collect()
    }

    fn symbol(&self, call: Call, name: String, vector_size: usize) -> Option<Symbol> {
        // SAFETY: any function has this type until it is called, which `Symbol::run` does with its real one.
        let address = *unsafe { self.library.get::<unsafe extern "C" fn()>(name.as_str()) }.ok()?;
        // The search also covers the libraries that this one needs, and most need libm.
        let is_own = file_of(address as *const c_void)? == self.path;
        let shape = Shape::of(call.definition);
        is_own.then(|| Symbol { name, address, vector_size, shape, _library: self.library.clone() })
    }
}

fn file_of(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: `Dl_info` is all pointers, so zeros are one. Where `dladdr` succeeds, it has set a file's name.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))?
    };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
}

/// The names that a function may have for vectors of `size` bytes.
fn names(call: Call, ty: Primitive, size: usize) -> Vec<String> {
    const SLEEF_BOUNDS: [&str; 5] = ["", "_u05", "_u10", "_u15", "_u35"];
    let (name, lanes) = (call.name(), size * 8 / ty.bits() as usize);
    let (suffix, letter) = if ty == Primitive::Float { ("f", "f") } else { ("", "d") };
    if size == 0 {
        let sleef = SLEEF_BOUNDS.map(|bound| format!("Sleef_{name}{suffix}{bound}"));
        return [format!("{name}{suffix}")].into_iter().chain(sleef).collect();
    }
    let isa_letters = match size {
        16 => "bn",
        32 => "dc",
        _ => "e",
    };
    let params = "v".repeat(call.definition.params.len());
    let libmvec = isa_letters.chars().map(|isa| format!("_ZGV{isa}N{lanes}{params}_{name}{suffix}"));
    let sleef = SLEEF_BOUNDS.map(|bound| format!("Sleef_{name}{letter}{lanes}{bound}"));
    let special = call.builtin.special().and_then(|special| special.svml_name);
    let in_svml = special.unwrap_or(if name == "rsqrt" { "invsqrt" } else { name });
    let svml = ["_ha", ""].map(|bound| format!("__svml_{in_svml}{suffix}{lanes}{bound}"));
    libmvec.chain(sleef).chain(svml).collect()
}

impl Machine for Library {
    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn profile(&self) -> Profile {
        Profile::IEEE
    }

    fn has(&self, ty: Primitive) -> bool {
        matches!(ty, Primitive::Float | Primitive::Double)
    }

    fn runs_kernlib(&self) -> bool {
        false
    }

    fn load(&self, call: Call, _: Accuracy) -> Result<Box<dyn Implementation>> {
        let symbol = self.symbols(call).into_iter().next();
        Ok(Box::new(symbol.ok_or_else(|| Error::Lacks { machine: self.name(), what: format!("`{}`", call.name()) })?))
    }

    fn subjects(&self, case: &Case, levels: &[Accuracy]) -> Result<Vec<Subject>> {
        let subject = |symbol: Symbol| {
            Subject::foreign(case, levels, format!("{} {}", self.name(), symbol.name), Box::new(symbol))
        };
        Ok(self.symbols(case.call()).into_iter().map(subject).collect())
    }
}

impl Implementation for Symbol {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        self.shape.check(args, results)?;
        let result = &mut results[0];
        // SAFETY: the symbol's name gives its signature, which the columns fit, and vectors of floats and of doubles
        // travel alike. The size comes from an `InstructionSet`, which exists only where the processor has it.
        unsafe {
            match self.vector_size {
                0 if result.ty() == Primitive::Float => self.apply_float(args, result),
                0 => self.apply_double(args, result),
                #[cfg(target_arch = "x86_64")]
                64 => self.apply_avx512(args, result),
                #[cfg(target_arch = "x86_64")]
                32 => self.apply_avx2(args, result),
                #[cfg(target_arch = "x86_64")]
                16 => self.apply_sse(args, result),
                #[cfg(target_arch = "aarch64")]
                16 => self.apply_neon(args, result),
                size => unreachable!("no instruction set here has vectors of {size} bytes"),
            }
        }
        Ok(())
    }

    fn exceptions(&self, args: &[Column], results: &mut [Column]) -> Option<Result<Vec<Exception>>> {
        Some(fenv::raised_by(|| self.run(args, results)))
    }
}

/// Defines methods that call the symbol on each vector of some columns. They are not one generic method, as a call
/// that passes a wide vector must stand in a function with its target feature.
macro_rules! appliers {
    ($($(#[$attribute:meta])* $name:ident: $vector:ty;)+) => {$(
        /// # Safety
        /// The function takes such a vector for each of `args`, and returns one.
        $(#[$attribute])*
        unsafe fn $name(&self, args: &[Column], result: &mut Column) {
            use std::mem::transmute;
            type Erased = unsafe extern "C" fn();
            type Bytes = [u8; size_of::<$vector>()];
            for (index, out) in result.view_mut().chunks_mut(size_of::<Bytes>()).enumerate() {
                // SAFETY: any bytes are a vector, and the caller vouches for the signature.
                let bytes = unsafe {
                    let arg = |position: usize| transmute::<Bytes, $vector>(chunk(&args[position], index));
                    let function = self.address;
                    transmute::<$vector, Bytes>(match args.len() {
                        1 => transmute::<Erased, unsafe extern "C" fn(_) -> _>(function)(arg(0)),
                        2 => transmute::<Erased, unsafe extern "C" fn(_, _) -> _>(function)(arg(0), arg(1)),
                        3 => transmute::<Erased, unsafe extern "C" fn(_, _, _) -> _>(function)(arg(0), arg(1), arg(2)),
                        _ => transmute::<Erased, unsafe extern "C" fn(_, _, _, _) -> _>(function)(arg(0), arg(1), arg(2), arg(3)),
                    })
                };
                match out.first_chunk_mut() {
                    Some(whole) => *whole = bytes,
                    None => out.copy_from_slice(&bytes[..out.len()]),
                }
            }
        }
    )+};
}

/// The `N` bytes of a vector of `column`. The last is filled up with its own elements, which raise no other exception.
#[inline]
fn chunk<const N: usize>(column: &Column, index: usize) -> [u8; N] {
    let rest: &[u8] = &column.view()[index * N..];
    rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|byte| rest[byte % rest.len()]))
}

#[allow(unnecessary_transmutes, reason = "vectors have no other way to and from bytes")]
impl Symbol {
    appliers! {
        apply_float: f32;
        apply_double: f64;
        #[cfg(target_arch = "x86_64")]
        apply_sse: std::arch::x86_64::__m128;
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2")]
        apply_avx2: std::arch::x86_64::__m256;
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx512f")]
        apply_avx512: std::arch::x86_64::__m512;
        #[cfg(target_arch = "aarch64")]
        apply_neon: std::arch::aarch64::float32x4_t;
    }
}
