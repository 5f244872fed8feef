//! Makes our own ufuncs.

use crate::catalogue::{Dtype, Ufunc};
use crate::loops::Loop;
use crate::numpy::{Api, Identity, InnerLoop, Operands};
use pyo3::prelude::*;
use pyo3::types::PyFloat;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

/// # Safety
/// NumPy must call it for a ufunc of [`make`].
unsafe extern "C" fn inner_loop(firsts: *const *mut u8, len: *const isize, strides: *const isize, data: *mut c_void) {
    // SAFETY: the data of each loop is the `Loop` whose types it was registered with.
    unsafe {
        let own = &*data.cast::<Loop>();
        own.run(&Operands::new(own.column_count(), firsts, len, strides));
    }
}

/// The Python object for `ufunc`. It takes bfloat16 too, given NumPy's number for that.
///
/// NumPy keeps pointers to all that it is given, so that is never freed.
pub fn make<'py>(py: Python<'py>, ufunc: Ufunc, bfloat16: Option<c_int>) -> PyResult<Bound<'py, PyAny>> {
    let (api, function) = (Api::get(py)?, ufunc.function);
    let of = |dtypes: &[Dtype]| &*Vec::from_iter(dtypes.iter().flat_map(|&dtype| Loop::all(ufunc, dtype))).leak();
    let loops = of(&[Dtype::Float16, Dtype::Float32, Dtype::Float64]);
    let data = |own: &Loop| ptr::from_ref(own).cast::<c_void>();
    let identity = match function.name() {
        "hypot" => Identity::Zero,
        "logaddexp" => Identity::Value,
        "fmax" | "fmin" => Identity::Reorderable,
        _ => Identity::None,
    };
    // SAFETY: the three lists have an entry for each loop, and the texts end in a zero.
    let made = unsafe {
        let made = (api.from_func_and_data_and_signature_and_identity)(
            vec![inner_loop as InnerLoop; loops.len()].leak().as_ptr(),
            Vec::from_iter(loops.iter().map(data)).leak().as_ptr(),
            Vec::from_iter(loops.iter().flat_map(|own| own.types(0)).map(|number| number as c_char)).leak().as_ptr(),
            loops.len() as c_int,
            function.params.len() as c_int,
            function.results.len() as c_int,
            identity,
            CString::new(ufunc.names().last().unwrap_or_default())?.into_raw(),
            CString::new(ufunc.doc())?.into_raw(),
            0,
            ptr::null(),
            PyFloat::new(py, f64::NEG_INFINITY).as_ptr(),
        );
        Bound::from_owned_ptr_or_err(py, made)?
    };
    let Some(bfloat16) = bfloat16 else { return Ok(made) };
    for own in of(&[Dtype::BFloat16]) {
        let types = Vec::from_iter(own.types(bfloat16));
        // SAFETY: there is a type for each operand, and NumPy copies them.
        if unsafe { (api.register_loop_for_type)(made.as_ptr(), bfloat16, inner_loop, types.as_ptr(), data(own)) } < 0 {
            return Err(PyErr::fetch(py));
        }
    }
    Ok(made)
}
