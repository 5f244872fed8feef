//! Finds the floats whose results are hardest to round.

use crate::reference::Args;
use crate::{Case, Column, Number};
use bytemuck::{cast_slice, cast_slice_mut};
use kernlib_compiled::InstructionSet;
use kernlib_ir::{Format, Primitive};
use rayon::prelude::*;

impl Case {
    /// For a function of one float, the bits of each input whose true result is within 4 ULP of a double from the
    /// middle of two floats, and of its correctly rounded result. Our own double sifts the inputs, as it is quicker,
    /// and the reference decides. Panics if that double was left out of the build, or MPFR for a special function.
    pub fn hard_cases(&self) -> Vec<(u32, u32)> {
        const BATCH: u32 = 1 << 12;
        assert!(self.reference.covers(Format::Double), "the search needs the `mpfr` feature");
        let sieve = kernlib_compiled::find(self.name(), "fast", 64).expect("every function is compiled");
        let batch = |number: u32| {
            let xs: Vec<f64> = (0..BATCH).map(|offset| f32::from_bits(number * BATCH + offset).into()).collect();
            let mut ys = vec![0.0; xs.len()];
            sieve.call(InstructionSet::best(), &[cast_slice(&xs)], &mut [cast_slice_mut(&mut ys)]).expect("one length");
            // Nearly every batch has none, which a loop without a branch shows soonest.
            let any = ys.iter().fold(false, |any, &y| any | is_near_midpoint(y, 32));
            let doubtful = xs.iter().zip(&ys).take_while(|_| any).filter(|&(_, &y)| is_near_midpoint(y, 32));
            doubtful.filter_map(|(&x, _)| self.settle(x)).collect::<Vec<_>>()
        };
        (0..=u32::MAX / BATCH).into_par_iter().flat_map_iter(batch).collect()
    }

    fn settle(&self, x: f64) -> Option<(u32, u32)> {
        let bits = (x as f32).to_bits();
        let mut rounded = Column::new(Primitive::Float);
        rounded.resize(1);
        let input = Column::of(Number::nearest(Primitive::Float, x));
        self.reference.round_all(0, Format::Single, &[input], false, &mut rounded);
        let truth = (self.reference.results[0].double)(Args::unary(Format::Single, x));
        is_near_midpoint(truth, 5).then(|| (bits, rounded.get(0).bits as u32))
    }
}

/// Whether the doubles `ulps` steps to either side of y round to different floats.
pub(crate) fn is_near_midpoint(y: f64, ulps: u64) -> bool {
    let [below, above] = [y.abs().to_bits().wrapping_sub(ulps), y.abs().to_bits() + ulps].map(f64::from_bits);
    (below as f32) < (above as f32)
}
