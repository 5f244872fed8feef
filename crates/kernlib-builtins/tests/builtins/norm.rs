//! The lengths of arrays, against sums of squares in wide integers.

use fastrand::Rng;
use kernlib_builtins::{Accuracy, norm_of_array, rnorm_of_array};
use kernlib_ir::interpret::{Argument, NdRange, Program};
use kernlib_ir::trace::*;
use kernlib_ir::{AddressSpace, Linkage, Module, Profile, Type};

/// A function that gives the length of an array and its reciprocal.
struct Norms(Program);

impl Norms {
    fn new<F: Float>(profile: Profile, level: Accuracy) -> Self {
        let pointer = Type::pointer(AddressSpace::Generic);
        let tree = trace(profile, &[i32::TYPE, pointer, pointer], |args| {
            let both = [norm_of_array::<F>, rnorm_of_array::<F>].map(|norm| norm(args[0].typed(), args[1], level));
            args[2].store(Dyn::from_lanes(&both.map(|each| each.cast::<f64>().erase())), 8);
        });
        Self(Program::new(&Module::default(), &tree.lower("norms", Linkage::External), profile).unwrap())
    }

    fn of<F: Float>(&self, sides: &[f64]) -> [f64; 2] {
        let encode = |&side: &f64| F::bits_of(side).to_le_bytes().into_iter().take(size_of::<F>());
        let (mut bytes, mut results) = (Vec::from_iter(sides.iter().flat_map(encode)), [0.0; 2]);
        let args = vec![
            Argument::Bits(vec![sides.len() as u64]),
            Argument::Buffer { name: "sides".into(), bytes: &mut bytes },
            Argument::Buffer { name: "results".into(), bytes: bytemuck::cast_slice_mut(&mut results) },
        ];
        self.0.launch(&NdRange::linear(1, 1), args).unwrap();
        results
    }
}

fn on_each_profile<F: Float>(check: impl Fn(&Norms, Accuracy)) {
    let profiles = kernlib_libclc::TARGETS.iter().flat_map(|target| target.profiles()).filter(|profile| profile.fp64);
    for profile in std::collections::HashSet::<Profile>::from_iter(profiles) {
        for level in [Accuracy::Fast, Accuracy::Precise] {
            check(&Norms::new::<F>(profile, level), level);
        }
    }
}

fn assert_bounds_hold<F: Float>() {
    let ulp = |x: f64| power_of_two((x.to_bits() >> 52) as i64 - 1023 - F::FRACTION_BITS);
    on_each_profile::<F>(|norms, level| {
        let mut rng = Rng::with_seed(1);
        for count in [1, 2, 3, 5, 16, 100].repeat(40).into_iter().chain([1000; 4]) {
            // The first is so large that the root's nearest double is an integer.
            let mut integers = vec![F::nearest(rng.u64(1 << 52..1 << 53) as f64)];
            integers.extend((1..count).map(|_| F::nearest((rng.i64(..) >> rng.u32(10..24)) as f64)));
            let sum: i128 = integers.iter().map(|&side| (side as i128).pow(2)).sum();
            let root = (sum as f64).sqrt();
            let rest = (sum - (root as i128).pow(2)) as f64 / (2.0 * root);

            let scale = power_of_two(rng.i64(F::MIN_EXPONENT + 53..F::MAX_EXPONENT - 8) - 52);
            let sides = Vec::from_iter(integers.iter().map(|side| side * scale));
            let [norm, rnorm] = norms.of::<F>(&sides);
            let (norm, rnorm) = (norm / scale, rnorm * scale);
            let errors =
                [(norm - root - rest) / ulp(root), (rnorm.mul_add(root, -1.0) + rnorm * rest) / root / ulp(1.0 / root)];
            let bound = if level == Accuracy::Fast { 1.0 + f64::from(count) / 2.0 } else { 1.0 };
            assert!(errors.iter().all(|error| error.abs() <= bound), "{errors:?} ULP at {level:?} for {sides:?}");
        }
    });
}

#[test]
fn the_length_of_an_array_holds_its_bound_at_any_scale() {
    assert_bounds_hold::<f32>();
    assert_bounds_hold::<f64>();
}

fn assert_lone_sides_come_back<F: Float>() {
    on_each_profile::<F>(|norms, level| {
        let mut rng = Rng::with_seed(2);
        for _ in 0..300 {
            let side = F::nearest((1.0 + rng.f64()) * power_of_two(rng.i64(F::MIN_EXPONENT..F::MAX_EXPONENT)));
            assert_eq!(norms.of::<F>(&[0.0, -side, 0.0])[0], side, "at {level:?}");
        }
        assert_eq!(norms.of::<F>(&[3.0, 4.0, 12.0])[0], 13.0);
    });
}

#[test]
fn a_length_along_an_axis_is_exact() {
    assert_lone_sides_come_back::<f32>();
    assert_lone_sides_come_back::<f64>();
}

fn assert_special_values_hold<F: Float>() {
    on_each_profile::<F>(|norms, _| {
        assert_eq!(norms.of::<F>(&[]), [0.0, f64::INFINITY]);
        assert_eq!(norms.of::<F>(&[0.0, -0.0]), [0.0, f64::INFINITY]);
        assert_eq!(norms.of::<F>(&[f64::NAN, 1.0, f64::NEG_INFINITY]), [f64::INFINITY, 0.0]);
        assert!(norms.of::<F>(&[0.0, f64::NAN]).iter().all(|result| result.is_nan()));
        assert_eq!(norms.of::<F>(&[0.0, -F::MAX_FINITE, F::MIN_NORMAL])[0], F::MAX_FINITE);
    });
}

#[test]
fn an_infinite_element_outweighs_a_nan_and_no_elements_have_no_length() {
    assert_special_values_hold::<f32>();
    assert_special_values_hold::<f64>();
}
