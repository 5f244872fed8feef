//! `kernlib run` with images and samplers. NumPy writes the inputs and judges the outputs.

use crate::{Workshop, assert_refused};
use kernlib_testkit::{root, stdout_of};
use std::fs;

const LAYERS: &str = "kernel void k(read_write image2d_array_t counts, write_only image1d_t sums) {
    int x = get_global_id(0);
    int4 at = (int4)(x, 1, 2, 0), count = read_imagei(counts, at);
    write_imagei(counts, at, count.yxzw * 1000);
    write_imagef(sums, x, count.x + count.y);
}";

fn shop() -> Workshop {
    let resize = fs::read_to_string(root().join("examples/images/resize.cl")).unwrap();
    let shop = Workshop::new().with("resize.cl", &resize).with("layers.cl", LAYERS);
    shop.numpy(
        "save('photo.npy', random.default_rng(1).integers(0, 256, (6, 40, 4), uint8))
save('counts.npy', arange(60, dtype=int16).reshape(3, 2, 5, 2))
save('three.npy', ones((6, 40, 3), float32)); save('double.npy', ones((6, 40)))",
    );
    shop
}

#[test]
fn halving_a_picture_gives_the_means_of_its_squares() {
    let shop = shop();
    for place in ["cpu", "interp", "opencl"] {
        let args = format!("resize.cl --on {place} --global 20,3 in:photo.npy:rgba-unorm8 sampler:linear,normalised");
        stdout_of(shop.run(&args).arg("out:bytes.npy"));
        stdout_of(shop.run(&args).arg("out:red.npy:20x3:r-float"));
        shop.numpy(
            "means = load('photo.npy').reshape(3, 2, 20, 2, 4).mean((1, 3)); small, red = load('bytes.npy'), load('red.npy')
assert small.dtype == uint8 and small.shape == means.shape and abs(small - means).max() <= 2
assert red.dtype == float32 and red.shape == (3, 20) and abs(red * 255 - means[..., 0]).max() <= 2",
        );
    }
}

#[test]
fn an_array_has_its_layers_first_and_its_channels_last() {
    let shop = shop();
    stdout_of(&mut shop.run("layers.cl --global 5 inout:counts.npy:after.npy:rg-int16 out:sums.npy:7:r-half"));
    shop.numpy(
        "counts = load('counts.npy'); sums = load('sums.npy')
assert sums.dtype == float16 and list(sums) == list(counts[2, 1].sum(1)) + [0, 0]
counts[2, 1] = 32767
assert array_equal(load('after.npy'), counts)",
    );
}

#[test]
fn what_is_no_such_image_or_sampler_is_refused() {
    let shop = shop();
    for (args, status, words) in [
        ("in:photo.npy sampler:edge out:y.npy", 1, "add :rgba-unorm8 to read floats, or :rgba-uint8 for integers"),
        ("in:photo.npy:rg-unorm8 sampler:edge out:y.npy", 1, "4 of uint8 for each pixel, which is not what rg-unorm8"),
        ("in:three.npy sampler:edge out:y.npy", 1, "takes 2 sides and then 1, 2 or 4 channels"),
        ("in:double.npy sampler:edge out:y.npy", 1, "1 of float64 for each pixel, and no image2d_t does"),
        ("in:photo.npy:rgba-unorm9 sampler:edge out:y.npy", 2, "FORMAT"),
        ("out:x.npy sampler:edge out:y.npy", 2, "`image2d_t from` takes an image: in:"),
        ("in:photo.npy:rgba-unorm8 16 out:y.npy", 2, "`sampler_t sampler` takes a sampler"),
        ("in:photo.npy:rgba-unorm8 sampler:cubic out:y.npy", 2, "nearest or linear"),
        ("in:photo.npy:rgba-unorm8 sampler:repeat out:y.npy", 2, "must be normalised"),
        ("in:photo.npy:rgba-unorm8 sampler:edge in:photo.npy", 2, "`write_only image2d_t to` takes an image: out:"),
        ("in:photo.npy:rgba-unorm8 sampler:edge out:y.npy:2x2x2", 2, "a size of 2 numbers, not 3"),
        ("in:photo.npy:rgba-unorm8 sampler:edge out:y.npy:0x2", 2, "no image of the size"),
        ("in:photo.npy:rgba-unorm8 sampler:edge out:y.npy:depth-float", 2, "no image of depth-float"),
    ] {
        assert_refused(&mut shop.run(&format!("resize.cl --global 20,3 {args}")), status, &[words]);
    }
    assert_refused(
        &mut shop.kernlib("compile resize.cl --target nvptx64--nvidiacl -o resize.ptx"),
        1,
        &["only on the CPU and the interpreter"],
    );
    assert!(!shop.path("y.npy").exists());
}
