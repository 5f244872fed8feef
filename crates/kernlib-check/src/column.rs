//! Arrays of arguments and results.

use crate::Number;
use bytemuck::Pod;
use kernlib_ir::Primitive;

/// Values of one scalar type, laid out as a C array.
#[derive(Clone, Debug)]
pub struct Column {
    ty: Primitive,
    width: usize,
    len: usize,
    /// Words rather than bytes, for their alignment.
    words: Vec<u64>,
}

impl Column {
    /// An empty column.
    pub fn new(ty: Primitive) -> Self {
        Self { ty, width: ty.bits().div_ceil(8) as usize, len: 0, words: Vec::new() }
    }

    /// A column of the one `number`.
    pub fn of(number: Number) -> Self {
        let mut column = Self::new(number.ty);
        column.resize(1);
        column.set(0, number.bits);
        column
    }

    /// The type of the values.
    pub fn ty(&self) -> Primitive {
        self.ty
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Makes room for `len` values, which are to be overwritten.
    pub fn resize(&mut self, len: usize) {
        self.len = len;
        self.words.resize((len * self.width).div_ceil(8), 0);
    }

    /// The size of each value in bytes.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The values' memory as `T`s: bytes, or a type as wide as a value.
    #[inline]
    pub fn view<T: Pod>(&self) -> &[T] {
        &bytemuck::cast_slice(&self.words)[..self.len * self.width / size_of::<T>()]
    }

    /// As [`view`](Self::view), to write to.
    #[inline]
    pub fn view_mut<T: Pod>(&mut self) -> &mut [T] {
        let len = self.len * self.width / size_of::<T>();
        &mut bytemuck::cast_slice_mut(&mut self.words)[..len]
    }

    /// The value at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Number {
        let bits = match self.width {
            1 => self.view::<u8>()[index].into(),
            2 => self.view::<u16>()[index].into(),
            4 => self.view::<u32>()[index].into(),
            _ => self.view::<u64>()[index],
        };
        Number { ty: self.ty, bits }
    }

    /// Gives the value at `index` the low bits of `bits`.
    #[inline]
    pub fn set(&mut self, index: usize, bits: u64) {
        match self.width {
            1 => self.view_mut()[index] = bits as u8,
            2 => self.view_mut()[index] = bits as u16,
            4 => self.view_mut()[index] = bits as u32,
            _ => self.view_mut()[index] = bits,
        }
    }
}
