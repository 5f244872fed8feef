//! Finds each library's form of a function, and calls it over arrays.

use super::Isa;
use super::measure::Float;
use crate::set::{Function, uniform};
use anyhow::{Context, Result};
use kernlib_builtins::Accuracy;
use libloading::Library;
use std::arch::x86_64::{__m256, __m512};
use std::ffi::c_void;
use std::mem::transmute;
use std::ops::Range;
use std::path::Path;

/// The Rust crates, as `rust-peers` names them.
const CRATES: [&str; 5] = ["wide", "sleef_u10", "sleef_u35", "thermite_performance", "thermite_precision"];

/// All libraries, for one instruction set.
pub struct Libraries {
    pub isa: &'static Isa,
    ours: Library,
    pub svml: Library,
    sleef: Library,
    libmvec: Library,
    crates: Option<Library>,
    _for_svml: Library,
}

/// One library's form of a function.
#[derive(Clone)]
pub struct Contestant {
    pub name: String,
    /// The bound that its makers state, if they do.
    pub stated_ulp: Option<f64>,
    address: *const c_void,
    /// The width of the register that it takes, unless it takes arrays.
    register_bits: Option<usize>,
    binary: bool,
}

pub fn open(path: &Path) -> Result<Library> {
    // SAFETY: these are math libraries, and loading one does nothing else.
    unsafe { Library::new(path) }.with_context(|| format!("cannot load {}", path.display()))
}

pub fn address(library: &Library, symbol: &str) -> Option<*const c_void> {
    // SAFETY: only the address is taken.
    unsafe { library.get(symbol) }.ok().map(|symbol| *symbol)
}

impl Libraries {
    pub fn open(folder: &Path, isa: &'static Isa, with_crates: bool) -> Result<Self> {
        // SAFETY: this program has one thread. Each instruction set has its own copy of our library to read this.
        unsafe { std::env::set_var("KERNLIB_ISA", isa.ours) };
        Ok(Self {
            isa,
            _for_svml: open(&folder.join("libintlc.so.5"))?,
            svml: open(&folder.join("libsvml.so"))?,
            sleef: open(&folder.join("libsleef.so"))?,
            libmvec: open(Path::new("libmvec.so.1"))?,
            ours: open(&folder.join(format!("kernlib-{}.so", isa.ours)))?,
            crates: with_crates.then(|| open(&folder.join(format!("crates-{}.so", isa.ours)))).transpose()?,
        })
    }

    /// Our function on slices.
    pub fn on_slices<T>(&self, function: &Function, level: Accuracy) -> Result<Contestant> {
        let names = Names::new::<T>(function, self.isa);
        let infix = if level == Accuracy::Precise { String::new() } else { format!("_{}", level.name()) };
        let symbol = format!("kernlib_{}{infix}_{}", function.name, names.float);
        names.find(&self.ours, "kernlib", &symbol, None, false).with_context(|| format!("our library lacks {symbol}"))
    }

    /// Our function through the vector ABI.
    pub fn on_registers<T>(&self, function: &Function, level: Accuracy) -> Result<Contestant> {
        let names = Names::new::<T>(function, self.isa);
        let symbols =
            if level == Accuracy::Fast { vec![names.libmvec(), names.svml("")] } else { vec![names.svml("_ha")] };
        let found = symbols.iter().find_map(|symbol| names.find(&self.ours, "kernlib", symbol, None, true));
        found.with_context(|| format!("our library lacks {symbols:?}"))
    }

    /// Every peer that has the function. The first is SVML's most accurate form.
    pub fn peers<T>(&self, function: &Function) -> Vec<Contestant> {
        let names = Names::new::<T>(function, self.isa);
        let is_exact = function.name == "fmod";
        // Calling the symbol of the instruction set leaves out SVML's dispatch, which asks who made the processor.
        let svml = |form: &str| format!("{}_{}", names.svml(form), self.isa.svml);
        let sleef = |form: &str| {
            let kind = if names.suffix.is_empty() { "d" } else { "f" };
            format!("Sleef_{}{kind}{}_{form}{}", function.name, names.lanes, self.isa.sleef)
        };
        let mut on_registers = vec![
            (&self.svml, "SVML ha".to_owned(), svml("_ha"), 1.0),
            (&self.svml, "SVML".to_owned(), svml(""), if is_exact { 0.0 } else { 4.0 }),
            (&self.libmvec, "libmvec".to_owned(), names.libmvec(), 4.0),
        ];
        for (form, ulp) in [("", 0.0), ("u05", 0.5), ("u10", 1.0), ("u15", 1.5), ("u35", 3.5)] {
            on_registers.push((&self.sleef, format!("SLEEF {form}").trim().to_owned(), sleef(form), ulp));
        }
        let on_registers = on_registers
            .iter()
            .filter_map(|(library, name, symbol, ulp)| names.find(library, name, symbol, Some(*ulp), true));
        let on_arrays = CRATES.iter().filter_map(|name| {
            names.find(self.crates.as_ref()?, name, &format!("{name}_{}_{}", function.name, names.float), None, false)
        });
        on_registers.chain(on_arrays).collect()
    }
}

/// The parts of a function's symbols.
struct Names<'a> {
    function: &'a Function,
    isa: &'a Isa,
    float: &'static str,
    suffix: &'static str,
    lanes: usize,
}

impl<'a> Names<'a> {
    fn new<T>(function: &'a Function, isa: &'a Isa) -> Self {
        let suffix = if size_of::<T>() == size_of::<f32>() { "f" } else { "" };
        Self { function, isa, float: std::any::type_name::<T>(), suffix, lanes: isa.bits / 8 / size_of::<T>() }
    }

    fn svml(&self, form: &str) -> String {
        format!("__svml_{}{}{}{form}", self.function.name, self.suffix, self.lanes)
    }

    fn libmvec(&self) -> String {
        let vectors = "v".repeat(self.function.ranges.len());
        format!("_ZGV{}N{}{vectors}_{}{}", self.isa.letter, self.lanes, self.function.name, self.suffix)
    }

    fn find(
        &self,
        library: &Library,
        name: &str,
        symbol: &str,
        stated_ulp: Option<f64>,
        on_registers: bool,
    ) -> Option<Contestant> {
        Some(Contestant {
            name: name.to_owned(),
            stated_ulp,
            address: address(library, symbol)?,
            register_bits: on_registers.then_some(self.isa.bits),
            binary: self.function.ranges.len() == 2,
        })
    }
}

macro_rules! loop_of_calls {
    ($name:ident: $register:ty, $feature:literal) => {
        /// The loop that a compiler makes of a call to a vector function.
        #[target_feature(enable = $feature)]
        #[allow(improper_ctypes_definitions, reason = "the System V ABI defines how vector registers are passed")]
        unsafe fn $name(
            contestant: &Contestant,
            bytes: usize,
            x: *const $register,
            y: *const $register,
            out: *mut $register,
        ) {
            type Unary = unsafe extern "C" fn($register) -> $register;
            type Binary = unsafe extern "C" fn($register, $register) -> $register;
            let registers = 0..bytes / size_of::<$register>();
            // SAFETY: the caller vouches for the function and the arrays.
            unsafe {
                if contestant.binary {
                    let function = transmute::<*const c_void, Binary>(contestant.address);
                    registers.for_each(|index| *out.add(index) = function(*x.add(index), *y.add(index)));
                } else {
                    let function = transmute::<*const c_void, Unary>(contestant.address);
                    registers.for_each(|index| *out.add(index) = function(*x.add(index)));
                }
            }
        }
    };
}

loop_of_calls!(call_on_zmm: __m512, "avx512f");
loop_of_calls!(call_on_ymm: __m256, "avx2");

/// An array that is aligned to a page, so that every contestant meets the same cache conflicts.
#[derive(Clone, Copy)]
#[repr(C, align(4096))]
pub struct Array<T>(pub [T; ARRAY_LEN]);

impl<T: Float> Array<T> {
    /// Numbers spread at random over `range`.
    pub fn uniform(range: Range<f64>, seed: u64) -> Self {
        let mut numbers = uniform(range, ARRAY_LEN, seed).map(T::nearest);
        Self(std::array::from_fn(|_| numbers.next().unwrap_or_default()))
    }
}

/// Three arrays of doubles this long fit the first-level cache.
pub const ARRAY_LEN: usize = 1024;

impl Contestant {
    /// Computes the function. One of a single argument ignores `y`.
    ///
    /// # Safety
    /// `T` must be the type that it was found for, and its libraries must be open.
    pub unsafe fn run<T>(&self, [x, y]: &[Array<T>; 2], out: &mut Array<T>) {
        type Unary<T> = unsafe extern "C" fn(usize, *const T, *mut T);
        type Binary<T> = unsafe extern "C" fn(usize, *const T, *const T, *mut T);
        let (bytes, x, y, out) = (size_of_val(&out.0), x.0.as_ptr(), y.0.as_ptr(), out.0.as_mut_ptr());
        // SAFETY: a symbol's name gives its signature, and only instruction sets that the processor has are raced.
        unsafe {
            match self.register_bits {
                Some(512) => call_on_zmm(self, bytes, x.cast(), y.cast(), out.cast()),
                Some(_) => call_on_ymm(self, bytes, x.cast(), y.cast(), out.cast()),
                None if self.binary => transmute::<*const c_void, Binary<T>>(self.address)(ARRAY_LEN, x, y, out),
                None => transmute::<*const c_void, Unary<T>>(self.address)(ARRAY_LEN, x, out),
            }
        }
    }
}
