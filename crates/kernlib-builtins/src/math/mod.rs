//! OpenCL C's math functions, a family to a file.

mod sign;

use crate::Builtin;

pub(crate) fn builtins() -> Vec<Builtin> {
    [sign::builtins].into_iter().flat_map(|family| family()).collect()
}
