//! Lets heat spread through a cube: a 3-D stencil of 13 points.
//!
//! `cargo run --release -p kernlib --example stencil`

use kernlib::{InstructionSet, Isa, Span, Vector, foreach, task};

/// The cells at each face that lack neighbours, and are left alone.
const BORDER: usize = 2;

/// The weights of a cell, of its six neighbours and of the six beyond: 1 plus 0.06 of the fourth-order Laplacian.
const WEIGHTS: [f32; 3] = [0.55, 0.08, -0.005];

kernlib::simd! {
    /// The six rows that are `reach` cells away from the one at `first`.
    fn ring(cube: &[f32], side: usize, first: usize, reach: usize) -> [&[f32]; 6] {
        let row = |start: usize| &cube[start..][..side - 2 * BORDER];
        let [x, y, z] = [reach, reach * side, reach * side * side];
        [row(first - x), row(first + x), row(first - y), row(first + y), row(first - z), row(first + z)]
    }

    fn sum<S: Isa>(span: Span<S>, [a, b, c, d, e, f]: [&[f32]; 6]) -> Vector<f32, S> {
        span.load(a) + span.load(b) + span.load(c) + span.load(d) + span.load(e) + span.load(f)
    }

    dispatch fn step_layer<S: Isa>(isa: S, cube: &[f32], side: usize, z: usize, layer: &mut [f32]) {
        let len = side - 2 * BORDER;
        for y in BORDER..side - BORDER {
            let first = (z * side + y) * side + BORDER;
            let (centre, near, far) = (&cube[first..][..len], ring(cube, side, first, 1), ring(cube, side, first, 2));
            let out = &mut layer[y * side + BORDER..][..len];
            // Unlike a `for` loop, this leaves no check beside each of the 13 loads.
            foreach(isa, 0..len).for_each(#[inline(always)] |span| {
                let heat = sum(span, near).mul_add(WEIGHTS[1], span.load(centre) * WEIGHTS[0]);
                span.store(sum(span, far).mul_add(WEIGHTS[2], heat), out);
            });
        }
    }
}

/// Sets the inside of `next` to `cube` a moment later, in as many `tasks`. Both have `side` cells along each edge.
pub fn step(set: InstructionSet, cube: &[f32], side: usize, next: &mut [f32], tasks: usize) {
    let (area, depth) = (side * side, (side - 2 * BORDER).div_ceil(tasks));
    let inside = &mut next[BORDER * area..(side - BORDER) * area];
    task::for_each(inside.chunks_mut(depth * area).enumerate(), |(slab, layers)| {
        for (z, layer) in (BORDER + slab * depth..).zip(layers.chunks_mut(area)) {
            step_layer(set, cube, side, z, layer);
        }
    });
}

fn main() {
    const SIDE: usize = 41;
    let (mut cube, mut next) = (vec![0.0; SIDE.pow(3)], vec![0.0; SIDE.pow(3)]);
    let middle = cube.len() / 2;
    cube[middle] = 1000.0;
    for _ in 0..50 {
        step(InstructionSet::best(), &cube, SIDE, &mut next, 8);
        (cube, next) = (next, cube);
    }
    println!("the heat from the middle outward: {:.2?}", &cube[middle..][..8]);
}

#[test]
fn a_parabola_rises_by_its_laplacian() {
    let place = |cell: usize| [cell % 23, cell / 23 % 23, cell / 23 / 23];
    let cube = Vec::from_iter((0..23 * 23 * 23).map(place).map(|[x, y, z]| (x * x + 2 * y * y + 3 * z * z) as f32));
    for set in InstructionSet::available() {
        let mut next = vec![0.0; cube.len()];
        step(set, &cube, 23, &mut next, 4);
        for (cell, (before, after)) in cube.iter().zip(next).enumerate() {
            let is_inside = place(cell).iter().all(|along| (2..21).contains(along));
            let expected = if is_inside { before + 0.06 * 12.0 } else { 0.0 };
            assert!((after - expected).abs() < 0.01, "{set}: {after} is not {expected}");
        }
    }
}
