//! Keeps columns that do not fit a function from code that would not notice.

use crate::{Column, Result};
use kernlib_builtins::Definition;
use kernlib_compiled::BufferError;
use kernlib_ir::Primitive;

/// The types of a function's arguments, and those of its results.
#[derive(PartialEq)]
pub(super) struct Shape([Vec<Primitive>; 2]);

impl Shape {
    pub fn of(definition: &Definition) -> Self {
        Self([definition.params.clone(), definition.results.clone()])
    }

    /// Fails unless the columns are as wide as these types, and all as long.
    pub fn check(&self, args: &[Column], results: &[Column]) -> Result<()> {
        let widths_fit = [args, results].iter().zip(&self.0).all(|(columns, types)| {
            columns.iter().map(Column::width).eq(types.iter().map(|ty| ty.bits().div_ceil(8) as usize))
        });
        let fits = widths_fit && args.iter().chain(results).all(|column| column.len() == results[0].len());
        Ok(fits.then_some(()).ok_or(BufferError::Shape)?)
    }
}
