//! Whether two drivers have the same results, but for rounding.

use bytemuck::{Pod, pod_collect_to_vec};
use kernlib_recorder::{Launch, Object};

/// The difference that rounding explains, over the root mean square of an object's numbers.
const FLOAT_TOLERANCE: f64 = 1e-3;
const DOUBLE_TOLERANCE: f64 = 1e-12;

/// Compares what the objects of `launch` hold, in a row.
pub fn agree<'a>(launch: &Launch, mut these: &'a [u8], mut those: &'a [u8]) -> bool {
    launch.objects.iter().all(|object| {
        let [these, those] = [&mut these, &mut those].map(|rest| rest.split_off(..object.bytes.len()));
        these.zip(those).is_some_and(|(these, those)| these == those || are_near(object, these, those))
    })
}

/// Many kernels hide their types behind names of their own. Read as floats, small integers are subnormal, and must be equal.
fn are_near(object: &Object, these: &[u8], those: &[u8]) -> bool {
    if object.image.is_some() {
        return these.iter().zip(those).all(|(x, y)| x.abs_diff(*y) <= 1);
    }
    // OpenMM and FFmpeg add up floats in fixed point.
    if object.type_name.contains("long") {
        return are_near_as(these, those, FLOAT_TOLERANCE, |bits: i64| Some(bits as f64));
    } else if object.type_name == "uint4*" {
        return are_near_as(these, those, FLOAT_TOLERANCE, |bits: u32| Some(bits.into()));
    }
    let is_float = |x: &f32| x.is_finite() && (!x.is_subnormal() || object.type_name.contains("float"));
    let float = |bits| Some(f32::from_bits(bits)).filter(is_float).map(f64::from);
    let double = |bits| Some(f64::from_bits(bits)).filter(|x| x.abs() < f32::MAX.into() && x.is_normal());
    are_near_as(these, those, FLOAT_TOLERANCE, float) || are_near_as(these, those, DOUBLE_TOLERANCE, double)
}

fn are_near_as<Bits: Pod + Eq>(
    these: &[u8],
    those: &[u8],
    tolerance: f64,
    number: impl Fn(Bits) -> Option<f64>,
) -> bool {
    let [these, those]: [Vec<Bits>; 2] = [these, those].map(pod_collect_to_vec);
    let squares: f64 = those.iter().filter_map(|&bits| number(bits)).map(|x| x * x).sum();
    let usual = (squares / those.len() as f64).sqrt();
    let is_near = |(x, y): (f64, f64)| (x - y).abs() <= tolerance * usual.max(y.abs());
    these.into_iter().zip(those).all(|(x, y)| x == y || number(x).zip(number(y)).is_some_and(is_near))
}
