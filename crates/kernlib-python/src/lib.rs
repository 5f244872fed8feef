//! `kernlib._kernlib`: the ufuncs, the loops for patching NumPy and SciPy, and the command.
//!
//! The same file is the OpenCL driver, for a loader in a Python process.

extern crate kernlib_opencl;

mod catalogue;
mod flags;
mod loops;
mod numpy;
mod patch;
mod power;
mod scan;
mod threads;
mod ufuncs;

/// The package's own Python wraps all of this.
#[pyo3::pymodule]
mod _kernlib {
    use crate::catalogue::{Dtype, Ufunc};
    use crate::loops::Loop;
    use crate::{threads, ufuncs};
    use kernlib_builtins::Accuracy;
    use kernlib_rustgen::Function;
    use pyo3::exceptions::{PyTypeError, PyValueError};
    use pyo3::prelude::*;
    use pyo3::types::PyDict;
    use std::ffi::{OsString, c_int};
    use std::sync::LazyLock;
    use std::sync::atomic::Ordering;

    #[pymodule_export]
    use crate::patch::Replacement;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(kernlib_rustgen::all_functions);

    fn at_level(name: &str) -> PyResult<impl Iterator<Item = Ufunc<'static>>> {
        let level = Accuracy::ALL.into_iter().find(|level| level.name() == name);
        let level = level
            .ok_or_else(|| PyValueError::new_err(format!("the levels are fast, precise and exact, not {name:?}")))?;
        let is_built = |function: &&Function| kernlib_compiled::find(function.name(), "fast", 32).is_some();
        Ok(FUNCTIONS.iter().filter(is_built).filter_map(move |function| Ufunc::new(function, level)))
    }

    /// New ufuncs at a level, by name. `bfloat16` is NumPy's number for that type, if it has one.
    #[pyfunction]
    fn make_ufuncs<'py>(py: Python<'py>, level: &str, bfloat16: Option<c_int>) -> PyResult<Bound<'py, PyDict>> {
        let all = PyDict::new(py);
        for ufunc in at_level(level)? {
            let made = ufuncs::make(py, ufunc, bfloat16)?;
            ufunc.names().try_for_each(|name| all.set_item(name, &made))?;
        }
        Ok(all)
    }

    /// Our loops at a level for the types that a `ufunc` of NumPy or SciPy has. It is matched by its name.
    #[pyfunction]
    fn replacements(ufunc: &Bound<PyAny>, level: &str, is_of_scipy: bool) -> PyResult<Vec<Replacement>> {
        let numpy = ufunc.py().import("numpy")?;
        if !ufunc.get_type().is(numpy.getattr("ufunc")?) {
            return Err(PyTypeError::new_err(format!("{ufunc} is no ufunc")));
        }
        let name: String = ufunc.getattr("__name__")?.extract()?;
        let Some(ours) = at_level(level)?.find(|ours| ours.names().last() == Some(&name)) else {
            return Ok(Vec::new());
        };
        let number = |code: char| numpy.call_method1("dtype", (code,))?.getattr("num")?.extract::<c_int>();
        let signatures: Vec<String> = ufunc.getattr("types")?.extract()?;
        let theirs = signatures.iter().map(|signature| signature.replace("->", "").chars().map(number).collect());
        let theirs = theirs.collect::<PyResult<Vec<Vec<c_int>>>>()?;
        let loops =
            [Dtype::Float16, Dtype::Float32, Dtype::Float64].into_iter().flat_map(|dtype| Loop::all(ours, dtype));
        let suits_scipy = |own: &Loop| own.column_count() == 2 && own.dtype != Dtype::Float16;
        let shared = loops.filter(|own| theirs.contains(&own.types(0).collect()) && (!is_of_scipy || suits_scipy(own)));
        shared.map(|own| Replacement::new(ufunc.clone().unbind(), own, is_of_scipy)).collect()
    }

    /// Sets the most threads of a loop, and gives what that was.
    #[pyfunction]
    fn swap_threads(count: usize) -> usize {
        threads::LIMIT.swap(count, Ordering::Relaxed)
    }

    /// The name of the instruction set that the loops use.
    #[pyfunction]
    fn instruction_set() -> &'static str {
        kernlib::InstructionSet::best().name()
    }

    /// Runs the command `kernlib`, and gives its exit status.
    #[pyfunction]
    fn run_command(py: Python, args: Vec<OsString>) -> u8 {
        py.detach(|| kernlib_cli::run(args.into_iter()))
    }
}
