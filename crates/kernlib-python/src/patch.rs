//! Puts our loops into the ufuncs of NumPy and SciPy.
//!
//! NumPy lets us replace a loop's function, but not the data that it is called with. So each replaced loop has a function of
//! its own, which knows its place in a table.

use crate::catalogue::Dtype;
use crate::flags::Flags;
use crate::loops::Loop;
use crate::numpy::{Api, InnerLoop, Operands};
use crate::power::is_shortcut;
use crate::scan::{Bits, column, has_abnormal};
use kernlib::by_name::Block;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A loop of another library, and ours for the same types.
struct Pair {
    ours: Loop,
    /// It is known once ours has first taken its place.
    theirs: OnceLock<InnerLoop>,
    is_of_scipy: bool,
}

/// Room for each level of every loop that the two libraries have in common with us.
const ROOM: usize = 512;

static PAIRS: [OnceLock<Pair>; ROOM] = [const { OnceLock::new() }; ROOM];
static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// The function for each place.
const ENTRANCES: [[InnerLoop; 16]; ROOM / 16] = {
    macro_rules! rows {
        ($($row:literal)+) => { [$(row::<$row>()),+] };
    }
    const fn row<const ROW: usize>() -> [InnerLoop; 16] {
        macro_rules! columns {
            ($($column:literal)+) => { [$(entrance::<ROW, $column>),+] };
        }
        columns!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    }
    rows!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
};

/// # Safety
/// NumPy must call it in the stead of the loop whose pair is at that place.
unsafe extern "C" fn entrance<const ROW: usize, const COLUMN: usize>(
    firsts: *const *mut u8,
    len: *const isize,
    strides: *const isize,
    data: *mut c_void,
) {
    // SAFETY: the caller vouches for the operands.
    unsafe { once_set(&PAIRS[16 * ROW + COLUMN]).run(firsts, len, strides, data) }
}

/// `wait`, without its call where there is no need to.
#[inline(always)]
fn once_set<T>(cell: &OnceLock<T>) -> &T {
    cell.get().unwrap_or_else(|| cell.wait())
}

/// Fewer elements do not pay for a vector.
const FEW: isize = 32;

impl Pair {
    /// # Safety
    /// The arguments must be those of a call of their loop.
    #[inline(never)]
    unsafe fn run(&self, firsts: *const *mut u8, len: *const isize, strides: *const isize, data: *mut c_void) {
        let (ours, theirs) = (&self.ours, *once_set(&self.theirs));
        // SAFETY: the caller vouches for the operands, and both loops have their types.
        unsafe {
            // Only where both give the same bits can the length decide.
            if ours.is_exact && *len < FEW {
                return theirs(firsts, len, strides, data);
            }
            let operands = Operands::new(ours.column_count(), firsts, len, strides);
            if self.is_better_left(&operands) {
                theirs(firsts, len, strides, data);
            } else if !self.is_of_scipy {
                ours.run(&operands);
            } else if ours.dtype == Dtype::Float64 {
                ours.in_blocks(&operands, |block| as_scipy::<u64>(ours, block, theirs, data));
            } else {
                ours.in_blocks(&operands, |block| as_scipy::<u32>(ours, block, theirs, data));
            }
        }
    }

    /// Whether their loop is the quicker: where vectors have nothing to offer, and for the powers that NumPy has shortcuts for.
    unsafe fn is_better_left(&self, operands: &Operands) -> bool {
        let exponent = operands.columns[1];
        let has_one_exponent = self.ours.is_power && exponent.stride == 0 && operands.len > 0;
        // SAFETY: the caller vouches for the operands.
        unsafe {
            match self.ours.dtype {
                // NumPy's tests hold the steps of `accumulate` to the results of plain calls.
                _ if self.ours.is_recurrence(operands) => self.ours.is_exact || operands.columns[0].stride == 0,
                Dtype::Float32 => has_one_exponent && is_shortcut(exponent.first.cast::<f32>().read()),
                Dtype::Float64 => has_one_exponent && is_shortcut(exponent.first.cast::<f64>().read()),
                Dtype::Float16 | Dtype::BFloat16 => false,
            }
        }
    }
}

/// Computes a block for SciPy, which reports errors in a way of its own and leaves no flag raised. Where our result is not a
/// normal number, its loop is asked too, and has the last word.
///
/// # Safety
/// The block must be of a function from one float to one, of that width, and so must their loop with that data.
unsafe fn as_scipy<B: Bits>(ours: &Loop, block: Block, theirs: InnerLoop, data: *mut c_void) {
    let before = Flags::ALL.raised();
    // SAFETY: the caller vouches for the block.
    let (arguments, results) = unsafe {
        ours.function.call_raw(ours.set, block.inputs, block.outputs, block.len);
        (column::<B>(block, block.inputs[0]), std::slice::from_raw_parts_mut(block.outputs[0].cast::<B>(), block.len))
    };
    Flags::ALL.settle(before);
    if !has_abnormal(ours.set, results) {
        return;
    }
    let mut unusual =
        Vec::from_iter(arguments.iter().zip(&*results).filter(|(_, result)| !result.is_normal()).map(|(&x, _)| x));
    let (first, len) = (unusual.as_mut_ptr().cast::<u8>(), unusual.len() as isize);
    // SAFETY: a loop may work in place.
    unsafe { theirs([first; 2].as_ptr(), &len, [size_of::<B>() as isize; 2].as_ptr(), data) };
    results.iter_mut().filter(|result| !result.is_normal()).zip(unusual).for_each(|(result, theirs)| *result = theirs);
}

/// One of our loops, which can take the place of one of a ufunc.
#[pyclass(frozen, module = "kernlib._kernlib")]
pub struct Replacement {
    #[pyo3(get)]
    ufunc: Py<PyAny>,
    /// NumPy's number for the type of each operand.
    #[pyo3(get)]
    types: Vec<c_int>,
    place: usize,
}

impl Replacement {
    /// `ufunc` must be one, with the operands of `ours`.
    pub fn new(ufunc: Py<PyAny>, ours: Loop, is_of_scipy: bool) -> PyResult<Self> {
        let (types, place) = (ours.types(0).collect(), TAKEN.fetch_add(1, Ordering::Relaxed));
        let slot =
            PAIRS.get(place).ok_or_else(|| PyRuntimeError::new_err(format!("only {ROOM} loops can be replaced")))?;
        slot.get_or_init(|| Pair { ours, theirs: OnceLock::new(), is_of_scipy });
        Ok(Self { ufunc, types, place })
    }

    /// Puts `new` into the ufunc, and gives the loop that was there.
    fn swap(&self, py: Python, new: InnerLoop) -> PyResult<InnerLoop> {
        let mut old = None;
        // SAFETY: it is a ufunc, and there is a type for each of its operands.
        unsafe { (Api::get(py)?.replace_loop_by_signature)(self.ufunc.as_ptr(), new, self.types.as_ptr(), &mut old) };
        old.ok_or_else(|| {
            PyErr::take(py).unwrap_or_else(|| PyValueError::new_err("the ufunc has no loop for these types"))
        })
    }
}

#[pymethods]
impl Replacement {
    /// Puts ours in.
    fn apply(&self, py: Python) -> PyResult<()> {
        let theirs = self.swap(py, ENTRANCES.as_flattened()[self.place])?;
        PAIRS[self.place].wait().theirs.get_or_init(|| theirs);
        Ok(())
    }

    /// Puts theirs back.
    fn undo(&self, py: Python) -> PyResult<()> {
        PAIRS[self.place].wait().theirs.get().map_or(Ok(()), |&theirs| self.swap(py, theirs).map(drop))
    }
}
