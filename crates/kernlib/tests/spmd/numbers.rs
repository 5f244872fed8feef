//! Integer arithmetic against `i128`, and the estimates.

use crate::{Case, Number};
use kernlib::{Float, Integer, Isa};

property!(integer_arithmetic_is_that_of_whole_numbers = integers: i8, u8, i16, u16, i32, u32, i64, u64);

fn integers<I: Number + Integer, S: Isa>(case: &mut Case<S>) {
    let ((x, a), (y, b)) = (case.vector::<I>(), case.vector::<I>());
    let width = 8 * size_of::<I>() as i128;
    let check = |what, found, model: &dyn Fn(i128, i128) -> i128| {
        let exact = |i: usize| model(a[i].whole(), b[i].whole());
        case.assert_lanes(what, found, |i| I::of(exact(i).clamp(I::MIN.whole(), I::MAX.whole())));
    };
    check("saturating_add", x.saturating_add(y), &|a, b| a + b);
    check("saturating_sub", x.saturating_sub(y), &|a, b| a - b);
    check("saturating_mul", x.saturating_mul(y), &i128::saturating_mul);
    check("average_down", x.average_down(y), &|a, b| (a + b).div_euclid(2));
    check("average_up", x.average_up(y), &|a, b| (a + b + 1).div_euclid(2));
    check("division", x / y, &|a, b| I::of(a.checked_div(b).unwrap_or(0)).whole());
    let bits = |a: i128| (0..width).map(move |bit| a >> bit & 1);
    check("count_ones", x.count_ones(), &|a, _| bits(a).sum());
    check("leading_zeros", x.leading_zeros(), &|a, _| bits(a).rev().take_while(|&bit| bit == 0).count() as i128);
    check("trailing_zeros", x.trailing_zeros(), &|a, _| bits(a).take_while(|&bit| bit == 0).count() as i128);
}

property!(packed_dot_products_wrap_or_saturate = dot_products);

fn dot_products<S: Isa>(case: &mut Case<S>) {
    let (sum, sums) = case.vector::<i32>();
    let mut packed = || {
        let words = case.numbers::<u16>(2 * S::LANES);
        let lanes = Vec::from_iter(words.chunks(2).map(|two| u32::from(two[0]) << 16 | u32::from(two[1])));
        // Only this squared passes the range of a sum.
        if case.seed.is_multiple_of(10) { vec![0x8000_8000; S::LANES] } else { lanes }
    };
    let (a, b) = (packed(), packed());
    let (x, y) = (case.load(&a), case.load(&b));
    let bytes =
        |i: usize| [0, 8, 16, 24].map(|at| i128::from((a[i] >> at) as u8) * i128::from((b[i] >> at) as i8)).to_vec();
    let words = |i: usize| [0, 16].map(|at| i128::from((a[i] >> at) as i16) * i128::from((b[i] >> at) as i16)).to_vec();
    for (what, wrapped, saturated, products) in [
        ("dot4", sum.add_dot4(x, y), sum.saturating_add_dot4(x, y), &bytes as &dyn Fn(usize) -> Vec<i128>),
        ("dot2", sum.add_dot2(x, y), sum.saturating_add_dot2(x, y), &words),
    ] {
        let exact = |i: usize| i128::from(sums[i]) + products(i).iter().sum::<i128>();
        case.assert_lanes(what, wrapped, |i| exact(i) as i32);
        case.assert_lanes(what, saturated, |i| exact(i).clamp(i32::MIN.into(), i32::MAX.into()) as i32);
    }
}

property!(reciprocals_are_exact_and_their_estimates_have_11_bits = reciprocals: f32, f64);

fn reciprocals<T: Number + Float, S: Isa>(case: &mut Case<S>) {
    let a = Vec::from_iter((0..S::LANES).map(|_| T::from((200.0 * case.random.f32() - 100.0).exp2())));
    let x = case.load(&a);
    let (exact, reciprocals, roots) = (x.recip(), x.recip_estimate(), x.rsqrt_estimate());
    case.assert_same("recip", &exact, &(case.isa.splat(T::from(1.0)) / x));
    for (lane, a) in a.into_iter().map(T::into).enumerate() {
        for product in [reciprocals.lane(lane).into() * a, roots.lane(lane).into() * f64::sqrt(a)] {
            assert!(f64::abs(product - 1.0) < 1.0 / 2048.0, "{a} on {:?}", case.isa);
        }
    }
}
