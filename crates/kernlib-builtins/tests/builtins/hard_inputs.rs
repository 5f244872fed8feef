//! Inputs that broke other libraries.

use kernlib_builtins::{Accuracy, find};
use kernlib_ir::interpret::evaluate;
use kernlib_ir::{Linkage, Primitive};

/// Asserts that `name` of `args` has the bits `expected` under every target's profile.
fn assert_everywhere(name: &str, ty: Primitive, args: &[u64], expected: u64) {
    let columns: Vec<&[u64]> = args.chunks(1).collect();
    for (profile, target) in kernlib_libclc::distinct_profiles() {
        let tree = find(name).unwrap().at(ty).unwrap().trace(profile, Accuracy::Fast);
        let results = evaluate(&tree.lower(name, Linkage::External), profile, &columns).unwrap();
        assert_eq!(results, [[expected]], "{name} on {}", target.name);
    }
}

#[test]
fn rounding_a_tiny_negative_up_keeps_the_sign_of_zero() {
    assert_everywhere("convert_half_rtp", Primitive::Float, &[0xb300_0001], 0x8000);
}

#[test]
fn mad_sat_does_not_saturate_what_is_in_range() {
    assert_everywhere("mad_sat", Primitive::Long, &[1, u64::MAX, 0], u64::MAX);
}

#[test]
fn rounding_up_stops_at_the_next_float() {
    assert_everywhere("convert_float_rtp", Primitive::ULong, &[u64::MAX - 1], 2f32.powi(64).to_bits().into());
}
