//! What we use of NumPy's C interface. The `numpy` crate lacks the call that gives a ufunc its identity.

use kernlib::by_name::Strided;
use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::ffi::{c_char, c_int, c_long, c_void};

/// The inner loop of a ufunc: the first element of each operand, their number, their strides, and the loop's own data.
pub type InnerLoop = unsafe extern "C" fn(*const *mut u8, *const isize, *const isize, *mut c_void);

/// The most arguments and results of one function.
pub const MOST_COLUMNS: usize = 5;

/// The operands of one call of an [`InnerLoop`].
#[derive(Clone, Copy)]
pub struct Operands {
    /// The arguments and then the results, followed by null ones.
    pub columns: [Strided; MOST_COLUMNS],
    pub len: usize,
}

// SAFETY: they are only addresses. Who reads or writes there says why that is sound.
unsafe impl Sync for Operands {}

impl Operands {
    /// # Safety
    /// These must be what an inner loop of `count` operands was given.
    #[inline(always)]
    pub unsafe fn new(count: usize, firsts: *const *mut u8, len: *const isize, strides: *const isize) -> Self {
        let mut columns = [Strided { first: std::ptr::null_mut(), stride: 0 }; MOST_COLUMNS];
        // SAFETY: the caller vouches for them.
        unsafe {
            for (index, column) in columns[..count].iter_mut().enumerate() {
                *column = Strided { first: *firsts.add(index), stride: *strides.add(index) };
            }
            Self { columns, len: *len as usize }
        }
    }

    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        Self { columns: self.columns.map(|column| column.skip(range.start)), len: range.len() }
    }
}

/// NumPy's numbers for types.
pub mod number {
    use super::{c_int, c_long};

    pub const INT32: c_int = 5;
    pub const UINT32: c_int = 6;
    pub const INT64: c_int = if size_of::<c_long>() == 8 { 7 } else { 9 };
    pub const UINT64: c_int = INT64 + 1;
    pub const FLOAT32: c_int = 11;
    pub const FLOAT64: c_int = 12;
    pub const FLOAT16: c_int = 23;
}

/// What a ufunc's `reduce` may assume.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Identity {
    Zero = 0,
    None = -1,
    /// There is none, but the order of the elements is free.
    Reorderable = -2,
    /// It is the object that is passed beside this.
    Value = -3,
}

/// The table of functions for ufuncs. NumPy 1.26 and 2 have these in the same places.
#[repr(C)]
pub struct Api {
    _before: [usize; 2],
    pub register_loop_for_type:
        unsafe extern "C" fn(*mut PyObject, c_int, InnerLoop, *const c_int, *const c_void) -> c_int,
    _third_to_29th: [usize; 27],
    pub replace_loop_by_signature:
        unsafe extern "C" fn(*mut PyObject, InnerLoop, *const c_int, *mut Option<InnerLoop>) -> c_int,
    _31st_to_41st: [usize; 11],
    #[allow(clippy::type_complexity, reason = "it is NumPy's")]
    pub from_func_and_data_and_signature_and_identity: unsafe extern "C" fn(
        loops: *const InnerLoop,
        data: *const *const c_void,
        types: *const c_char,
        loop_count: c_int,
        inputs: c_int,
        outputs: c_int,
        identity: Identity,
        name: *const c_char,
        doc: *const c_char,
        unused: c_int,
        signature: *const c_char,
        identity_value: *mut PyObject,
    ) -> *mut PyObject,
}

impl Api {
    pub fn get(py: Python) -> PyResult<&'static Self> {
        let capsule = py.import("numpy._core._multiarray_umath")?.getattr("_UFUNC_API")?.cast_into::<PyCapsule>()?;
        // SAFETY: the table is a static of NumPy's library, which is never unloaded.
        Ok(unsafe { capsule.pointer_checked(None)?.cast().as_ref() })
    }
}
