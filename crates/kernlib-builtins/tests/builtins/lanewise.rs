//! Compares an overload that works lane by lane with a reference for one lane.

use crate::samples::{self, Columns, decode};
use crate::subject::Subject;
use kernlib_ir::Primitive;

/// What one lane of a result must be.
#[derive(Clone, Copy, Debug)]
pub enum Expected {
    /// These bits. Any NaN stands for any other.
    Bits(u64),
    /// A float this close to a value.
    Near { value: f64, tolerance: f64 },
    /// OpenCL does not say.
    Anything,
}

/// From the bits of one lane's arguments.
pub type Reference = Box<dyn Fn(&[u64]) -> Expected>;

impl Expected {
    pub fn allows(self, got: u64, ty: Primitive) -> bool {
        match self {
            Self::Bits(bits) => got == bits || decode(bits, ty).is_nan() && decode(got, ty).is_nan(),
            Self::Near { value, tolerance } => {
                let within = |number: f64| Self::Bits(samples::encode(number, ty)).allows(got, ty);
                let overflows = decode(got, ty).is_infinite() && within(value + tolerance.copysign(value));
                (decode(got, ty) - value).abs() <= tolerance || within(value) || overflows
            }
            Self::Anything => true,
        }
    }

    /// Whether a machine that flushes subnormal floats may give `got`.
    pub fn allows_flushed(self, got: u64, ty: Primitive) -> bool {
        let flushed = match self {
            Self::Bits(bits) => Self::Bits(flush(bits, ty)),
            Self::Near { value, tolerance }
                if ty == Primitive::Float && value.abs() - tolerance < f32::MIN_POSITIVE.into() =>
            {
                Self::Near { value: 0.0, tolerance: 0.0 }
            }
            other => other,
        };
        self.allows(got, ty) || flushed.allows(got, ty)
    }
}

pub fn flush(bits: u64, ty: Primitive) -> u64 {
    if ty == Primitive::Float && f32::from_bits(bits as u32).is_subnormal() { bits & 1 << 31 } else { bits }
}

pub fn check(subject: &Subject, reference: Reference) {
    let (types, widths): (Vec<Primitive>, Vec<usize>) =
        (0..subject.overload.params.len()).map(|index| subject.param(index)).unzip();
    let (result, lanes) = subject.result();
    let rows = samples::rows(&types, subject.thorough && lanes == 1);
    let mut columns: Columns = match lanes {
        1 => rows.to_vec(),
        _ => {
            let mut rng = subject.rng();
            let picks: Vec<usize> = (0..64 * lanes).map(|_| rng.usize(..rows[0].len())).collect();
            rows.iter()
                .zip(&widths)
                .map(|(column, width)| picks[..64 * width].iter().map(|&row| column[row]).collect())
                .collect()
        }
    };
    crate::integer::keep_fields_in_range(subject, &mut columns);
    let mut args = vec![0; types.len()];
    for (index, got) in subject.map(columns.clone()).into_iter().enumerate() {
        for param in 0..args.len() {
            args[param] = columns[param][if widths[param] == lanes { index } else { index / lanes }];
        }
        let expected = reference(&args);
        let allowed_if_flushed = || {
            let flushed: Vec<u64> = args.iter().zip(&types).map(|(&bits, &ty)| flush(bits, ty)).collect();
            !subject.platform.profile.subnormals
                && [expected, reference(&flushed)].iter().any(|one| one.allows_flushed(got, result))
        };
        assert!(
            expected.allows(got, result) || allowed_if_flushed(),
            "{subject} of {args:x?} is {got:#x}, not {expected:x?}"
        );
    }
}
