//! Functions that take and give vector registers, for compilers to call.
//!
//! A math function at one level and type has a module, with a form for each kind of register. The functions of libmvec and
//! SVML are compiled for that. The others, to spare the compile time, pass their lanes to the array function.

#![allow(improper_ctypes_definitions, reason = "the platform's ABI defines how vector registers are passed")]
#![allow(unused_macros, unused_imports, dead_code, reason = "a build of only some functions leaves some out")]
#![allow(unused_unsafe, reason = "only some forms need features that their symbols do not enable")]

#[macro_use]
mod array_form;
#[macro_use]
mod masked;
#[macro_use]
#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod architecture;

use crate::instruction_set::NARROW;
use architecture::*;
use array_form::ArrayForm;
use core::mem::MaybeUninit;
use core::{ptr, slice};
use kernlib::by_name::FUNCTIONS;
use kernlib::{Called, Float, Halve, Halved, InstructionSet, Isa, Vector};

/// The results of a function. C returns one register in a register, and two through memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Results<R, const N: usize>([R; N]);

/// What a method of [`Vector`] gives.
trait Vectors<T: Float, S: Isa, const N: usize> {
    fn to_array(self) -> [Vector<T, S>; N];
}

impl<T: Float, S: Isa> Vectors<T, S, 1> for Vector<T, S> {
    #[inline(always)]
    fn to_array(self) -> [Self; 1] {
        [self]
    }
}

impl<T: Float, S: Isa> Vectors<T, S, 2> for (Vector<T, S>, Vector<T, S>) {
    #[inline(always)]
    fn to_array(self) -> [Vector<T, S>; 2] {
        self.into()
    }
}

/// `f32` or `f64`.
trait Lanes: Float {
    /// The instruction set `S` with as many lanes as one of its registers has of this type.
    type In<S: Halve>: Isa;

    fn one_register<S: Halve>(isa: S) -> Self::In<S>;
}

impl Lanes for f32 {
    type In<S: Halve> = Called<S>;

    #[inline(always)]
    fn one_register<S: Halve>(isa: S) -> Called<S> {
        Called(isa)
    }
}

impl Lanes for f64 {
    type In<S: Halve> = Called<Halved<S>>;

    #[inline(always)]
    fn one_register<S: Halve>(isa: S) -> Self::In<S> {
        // SAFETY: no math function doubles the lanes.
        Called(unsafe { isa.halve() })
    }
}

#[inline(always)]
fn to_vector<T: Float, S: Isa, R>(isa: S, register: R) -> Vector<T, S> {
    const { assert!(size_of::<R>() == S::LANES * size_of::<T>()) };
    // SAFETY: the register is as large as the vector.
    unsafe { Vector::read(isa, ptr::from_ref(&register).cast()) }
}

#[inline(always)]
fn to_registers<T: Float, S: Isa, R, const N: usize>(vectors: impl Vectors<T, S, N>) -> Results<R, N> {
    const { assert!(size_of::<R>() == S::LANES * size_of::<T>()) };
    let vectors = vectors.to_array();
    // With debug information, `map` on these crashes rustc 1.95.
    Results(core::array::from_fn(|result| {
        let mut register = MaybeUninit::<R>::uninit();
        // SAFETY: the vector fills the register.
        unsafe {
            vectors[result].write(register.as_mut_ptr().cast());
            register.assume_init()
        }
    }))
}

/// A register as lanes of `T`.
///
/// # Safety
/// `R` must be a vector register, and `T` a number of at most 64 bits.
#[inline(always)]
unsafe fn lanes<T, R>(register: &mut R) -> &mut [T] {
    // SAFETY: a register is aligned for any number, and any bits are a value of either.
    unsafe { slice::from_raw_parts_mut(ptr::from_mut(register).cast(), size_of::<R>() / size_of::<T>()) }
}

/// The function on one register `$R` of an instruction set.
macro_rules! compiled {
    ($name:ident[$($symbol:literal)?]: $set:ident [$($feature:tt)+] $R:ty, $method:ident($($arg:ident),+) -> $N:literal) => {
        $(#[unsafe(export_name = $symbol)])?
        $(#[target_feature(enable = $feature)])+
        #[inline(never)]
        extern "C" fn $name($($arg: $R),+) -> Results<$R, $N> {
            // SAFETY: a caller of this form vouches for the processor.
            let isa = Element::one_register(unsafe { kernlib::$set::assume() });
            to_registers(Vector::$method($(to_vector::<Element, _, _>(isa, $arg)),+))
        }
    };
}

/// A symbol for one result of a form.
macro_rules! unmasked {
    ($symbol:ident = $form:ident($($arg:ident),+: $R:ty)[$result:literal] if $feature:literal) => {
        export!($feature fn $symbol($($arg: $R),+) -> $R {
            // SAFETY: a caller of this form vouches for the processor.
            unsafe { $form($($arg),+).0[$result] }
        });
    };
}

/// The same for one number. A loop's last elements come this way, and so get the bits that the others do.
macro_rules! scalar {
    ($symbol:ident = $form:ident($($arg:ident),+: $R:ty)[$result:literal]) => {
        #[unsafe(no_mangle)]
        extern "C" fn $symbol($($arg: Element),+) -> Element {
            type Array = [Element; size_of::<$R>() / size_of::<Element>()];
            // SAFETY: a register is an array of its lanes, and every processor runs this form.
            unsafe {
                let results = $form($(core::mem::transmute::<Array, $R>([$arg; _])),+);
                core::mem::transmute::<$R, Array>(results.0[$result])[0]
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/vector_abi.rs"));
