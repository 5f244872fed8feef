//! The math functions, which the build script generates from their definitions in `kernlib-builtins`.

#![allow(clippy::all, unused, reason = "generated code")]

use crate::by_name::{Function, Strided};
use crate::cast::cast;
use crate::isa::Backend;
use crate::kernel::{Inputs, Kernel, Outputs, run};
use crate::narrow::NarrowFloat;
use crate::pace::{Free, Pace};
use crate::register::{Bitwise, Narrow, Register};
use crate::slices::{Column, common_length};
use crate::{Element, F16, Float, InstructionSet, Isa, LengthMismatch, Operand, Vector, exceptions};

/// Tells the compiler that the branch which calls it is seldom taken.
#[cold]
#[inline(always)]
fn cold() {}

include!(concat!(env!("OUT_DIR"), "/math.rs"));
