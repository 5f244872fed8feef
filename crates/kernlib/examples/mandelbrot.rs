//! Draws the Mandelbrot set: a loop that runs until no lane is active.
//!
//! `cargo run --release -p kernlib --example mandelbrot`

use kernlib::{InstructionSet, Isa, Mask, Vector, foreach, task};

kernlib::simd! {
    /// The steps, up to `limit`, for which z ← z² + c stays within 2 of the origin.
    fn escape_time<S: Isa>(c_re: Vector<f32, S>, c_im: f32, limit: u32, pixels: Mask<S>) -> Vector<u32, S> {
        let isa = pixels.isa();
        let (mut re, mut im, mut steps) = (c_re, isa.splat(c_im), isa.splat(0));
        let mut steps_left = limit;
        pixels.repeat(|active| {
            let inside = active & re.mul_add(re, im * im).at_most(4.0);
            steps.set(inside, steps + 1);
            (re, im) = (re.mul_add(re, c_re - im * im), (re + re).mul_add(im, c_im));
            steps_left -= 1;
            if steps_left == 0 { Mask::splat(isa, false) } else { inside }
        });
        steps
    }

    dispatch fn draw_row<S: Isa>(isa: S, c_im: f32, limit: u32, row: &mut [u32]) {
        let pixel_width = 3.0 / row.len() as f32;
        // Each step waits for the one before, which leaves time for a second register.
        for span in foreach(isa.twice(), 0..row.len()) {
            let c_re = span.indices::<i32>().cast::<f32>() * pixel_width - 2.0;
            span.store(escape_time(c_re, c_im, limit, span.active()), row);
        }
    }
}

/// Fills `image` with the escape times from −2 − i to 1 + i, in as many `tasks`. `limit` is at least 1.
pub fn draw(set: InstructionSet, image: &mut [u32], width: usize, limit: u32, tasks: usize) {
    let height = image.len() / width;
    let rows = height.div_ceil(tasks);
    task::for_each(image.chunks_mut(rows * width).enumerate(), |(band, pixels)| {
        for (y, row) in (band * rows..).zip(pixels.chunks_mut(width)) {
            draw_row(set, y as f32 * (2.0 / height as f32) - 1.0, limit, row);
        }
    });
}

fn main() {
    let mut image = [0; 78 * 26];
    draw(InstructionSet::best(), &mut image, 78, 60, 13);
    for row in image.chunks(78) {
        println!("{}", String::from_iter(row.iter().map(|&steps| char::from(b" .:+*%#"[steps as usize / 10]))));
    }
}

#[test]
fn points_on_the_real_axis_escape_only_beyond_a_quarter() {
    for set in InstructionSet::available() {
        let mut image = [0; 6 * 2];
        draw(set, &mut image, 6, 50, 2);
        // At 0.5 the orbit is 0.5, 0.75, 1.06, 1.63, 3.15.
        assert_eq!(image[6..], [50, 50, 50, 50, 50, 4], "{set}");
    }
}
