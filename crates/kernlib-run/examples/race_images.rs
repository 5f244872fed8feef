//! Times kernels with images on the CPU and on the OpenCL platform that `OCL_ICD_VENDORS` names.

use kernlib_run::image::{Format, Shape};
use kernlib_run::{Accuracy, Arg, Cpu, Device, Grid, OpenCl, Result, Source};
use std::time::Duration;

const SIZE: [usize; 3] = [1024, 512, 1];

const KERNELS: &str = "
constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, blend = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
#define KERNEL(name) kernel void name(image2d_t from, write_only image2d_t to)
#define HERE (int2)(get_global_id(0), get_global_id(1))

KERNEL(darken) { write_imagef(to, HERE, 0.5f * read_imagef(from, HERE)); }

KERNEL(blur) {
    float4 sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) sum += read_imagef(from, edge, HERE + (int2)(x, y));
    write_imagef(to, HERE, sum / 9);
}

KERNEL(turn) {
    float2 p = convert_float2(HERE);
    write_imagef(to, HERE, read_imagef(from, blend, 0.96f * p + (float2)(0.28f, -0.28f) * p.yx));
}";

fn main() -> Result<()> {
    let (cpu, platform, source) = (Cpu::open()?, OpenCl::open()?, Source::opencl_c(KERNELS));
    let programs = [cpu.load(&source, Accuracy::Fast)?, platform.load(&source, Accuracy::Fast)?];
    println!("| nanoseconds a pixel | format | {} | {} |", cpu.name(), platform.name());
    let names = ["r-unorm8", "r-float", "rgba-unorm8", "rgba-half", "rgba-float"];
    for kernel in ["darken", "blur", "turn"] {
        for format in Format::all().filter(|format| names.contains(&format.to_string().as_str())) {
            let (count, grid) = (SIZE[0] * SIZE[1], Grid::new(&SIZE[..2], None)?);
            let (from, mut to) = (vec![0x3c; count * format.size()], vec![0; count * format.size()]);
            print!("| {kernel} | `{format}` |");
            for program in &programs {
                let (args, shapes) = (&mut [Arg::In(&from), Arg::Out(&mut to)], [Shape { format, size: SIZE }; 2]);
                let budget = Duration::from_millis(300);
                // SAFETY: the kernels touch only their images, and read without a sampler only inside.
                let time = unsafe { program.launch_with_images_unchecked(kernel, &grid, args, &shapes, budget) }?;
                print!(" {:.2} |", time.as_secs_f64() * 1e9 / count as f64);
            }
            println!();
        }
    }
    Ok(())
}
