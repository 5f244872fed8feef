//! The arrays that contestants read and write.

use crate::set::encode;
use kernlib_ir::Primitive;

/// Three arrays of doubles this long fit the first-level cache.
pub const ARRAY_LEN: usize = 1024;

const PAGE: usize = 4096;

/// An array of floats, doubles or ints. It starts on a page, so that every contestant meets the same cache conflicts,
/// and there is room for a register past its end.
pub struct Column {
    pub ty: Primitive,
    len: usize,
    memory: Vec<u8>,
    start: usize,
}

impl Column {
    pub fn zeros(ty: Primitive, len: usize) -> Self {
        let memory = vec![0; len * ty.bits() as usize / 8 + 2 * PAGE];
        Self { ty, len, start: memory.as_ptr().align_offset(PAGE), memory }
    }

    /// The nearest that the type has to each of `numbers`.
    pub fn new(ty: Primitive, numbers: &[f64]) -> Self {
        let mut column = Self::zeros(ty, numbers.len());
        column.bytes_mut().copy_from_slice(&encode(ty, numbers.iter().copied()));
        column
    }

    /// These elements again and again, until there are `len`.
    pub fn repeated(&self, len: usize) -> Self {
        let (mut column, bytes) = (Self::zeros(self.ty, len), self.bytes());
        column.bytes_mut().chunks_mut(bytes.len()).for_each(|part| part.copy_from_slice(&bytes[..part.len()]));
        column
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn first(&self) -> *const u8 {
        self.memory[self.start..].as_ptr()
    }

    pub fn first_mut(&mut self) -> *mut u8 {
        self.memory[self.start..].as_mut_ptr()
    }

    fn size(&self) -> usize {
        self.ty.bits() as usize / 8
    }

    pub fn bytes(&self) -> &[u8] {
        &self.memory[self.start..][..self.len * self.size()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let bytes = self.len * self.size();
        &mut self.memory[self.start..][..bytes]
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.bytes().chunks_exact(self.size()).map(|bytes| match self.ty {
            Primitive::Double => bytemuck::pod_read_unaligned(bytes),
            Primitive::Float => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
            _ => bytemuck::pod_read_unaligned::<i32>(bytes).into(),
        })
    }

    /// For each element, how many steps of its type it is from that of `other`. All NaN are alike.
    pub fn steps_from(&self, other: &Self) -> impl Iterator<Item = f64> {
        let rank = |number: f64| match self.ty {
            Primitive::Double => i128::from(number.abs().to_bits()) * number.signum() as i128,
            Primitive::Float => i128::from((number as f32).abs().to_bits()) * number.signum() as i128,
            _ => number as i128,
        };
        self.numbers().zip(other.numbers()).map(move |(a, b)| match (a.is_nan(), b.is_nan()) {
            (true, true) => 0.0,
            (false, false) => rank(a).abs_diff(rank(b)) as f64,
            _ => f64::INFINITY,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_count_the_floats_between_two_results() {
        let least = f64::from(f32::from_bits(1));
        let a = Column::new(Primitive::Float, &[1.0, -least, f64::NAN, 0.0]);
        let b = Column::new(Primitive::Float, &[1f32.next_up().into(), least, -f64::NAN, f64::NAN]);
        assert_eq!(Vec::from_iter(a.steps_from(&b)), [1.0, 2.0, 0.0, f64::INFINITY]);
    }
}
