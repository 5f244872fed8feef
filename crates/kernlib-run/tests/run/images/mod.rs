//! Images and samplers, against the specification's formulas. PoCL is held to the same checks, as a second opinion.

mod reference;
mod subject;

use crate::launch_with_images;
use bytemuck::{cast_slice, cast_slice_mut};
use kernlib_clang::Front;
use kernlib_cpu::Inlined;
use kernlib_ir::Profile;
use kernlib_run::image::{Format, Kind, Shape};
use kernlib_run::{Accuracy, Arg, Clang, Cpu, Device, Grid, Interpreter, OpenCl, OpenClC, Program, Source, Spirv};
use kernlib_testkit::{package, stdout_of, tool};
use rayon::prelude::*;
use std::{env, fs, path::Path, process::Command};
use subject::{Subject, endings, source};

fn format(name: &str) -> Format {
    Format::all().find(|format| format.to_string() == name).unwrap()
}

fn formats_of(kind: Kind) -> Vec<Format> {
    Format::all().filter(|&format| kind.takes(format)).collect()
}

fn load(device: &dyn Device, kind: Kind, options: &[&str]) -> Program {
    device.load(&Source::opencl_c(source(kind, endings(kind))).with_options(options.to_vec()), Accuracy::Fast).unwrap()
}

#[test]
fn there_is_every_format_that_a_full_profile_requires() {
    let channels = "unorm8 unorm16 snorm8 snorm16 int8 int16 int32 uint8 uint16 uint32 half float".split(' ');
    let plain = channels.flat_map(|channel| ["r", "rg", "rgba"].map(|order| format!("{order}-{channel}")));
    for name in plain.chain(["bgra-unorm8", "srgba-unorm8", "depth-unorm16", "depth-float"].map(String::from)) {
        assert_eq!(format(&name).size(), reference::Pixel::of(format(&name)).bytes);
    }
}

#[test]
fn formats_have_the_numbers_of_clangs_header() {
    let constant = |name: &str| match name.trim_end_matches(char::is_numeric) {
        "unorm" if name.len() == 8 => format!("UNORM_SHORT_{}", &name[5..]),
        "unorm" if name.len() > 8 => format!("UNORM_INT_{}", &name[5..]),
        "unorm" | "snorm" => name.replace("norm", "norm_int").to_uppercase(),
        "int" | "uint" => name.replace("int", "signed_int").replace("us", "uns").to_uppercase(),
        "half" => "HALF_FLOAT".into(),
        "srgba" | "sbgra" => format!("s{}", name[1..].to_uppercase()),
        _ => name.to_uppercase(),
    };
    let claim = |format: Format| {
        let name = format.to_string();
        let (order, channel) =
            name.split_once('-').map(|(order, channel)| (constant(order), constant(channel))).unwrap();
        format!(
            "#if CLK_{order} != {} || CLK_{channel} != {}\n#error {name}\n#endif\n",
            format.order as u32, format.channel as u32
        )
    };
    Interpreter.load(&Source::opencl_c(Format::all().map(claim).collect::<String>()), Accuracy::Fast).unwrap();
}

#[test]
fn the_interpreter_follows_the_specification_in_every_format_and_kind() {
    Kind::ALL.par_iter().for_each(|&kind| {
        let (program, formats) = (load(&Interpreter, kind, &[]), formats_of(kind));
        let step = if matches!(kind, Kind::Plane | Kind::Depth | Kind::DepthArray) { 1 } else { 7 };
        for (seed, &format) in (0..).zip(&formats).skip(kind as usize % step).step_by(step) {
            let subject = || Subject::new(&program, kind, format, seed);
            subject().check_all();
            if seed % 4 == 1 && kind != Kind::Buffer {
                subject().check_constant_samplers();
                subject().check_wild_coordinates();
            }
            if seed % 4 == 2 && !format.channel.is_integer() {
                subject().in_half().check_all();
            }
        }
    });
}

#[test]
fn the_cpu_follows_it_for_each_kind_and_size_of_pixel() {
    let cpu = Cpu::open().unwrap().guarded();
    let names = "r-uint8 rg-snorm8 rgba-int16 rgba-float srgba-unorm8 depth-unorm16 depth-float rgba-half".split(' ');
    Kind::ALL.iter().zip(names).par_bridge().for_each(|(&kind, name)| {
        Subject::new(&load(&cpu, kind, &[]), kind, format(name), 1).check_all();
    });
    let program = load(&cpu, Kind::Plane, &[]);
    Subject::new(&program, Kind::Plane, format("rgba-float"), 2).check_wild_coordinates();
    Subject::new(&program, Kind::Plane, format("r-half"), 3).check_constant_samplers();
}

#[test]
#[ignore = "takes minutes"]
fn the_cpu_follows_it_in_every_format_with_each_set_of_instructions() {
    for (seed, cpu) in (0..).zip(Cpu::all()) {
        let programs: Vec<_> = Kind::ALL.iter().map(|&kind| (kind, load(&cpu.clone().guarded(), kind, &[]))).collect();
        (0..).zip(Format::all()).par_bridge().for_each(|(index, format)| {
            let mut suitable = programs.iter().filter(|(kind, _)| kind.takes(format)).cycle();
            let (kind, program) = suitable.nth(index + seed).unwrap();
            let subject = Subject::new(program, *kind, format, (100 * seed + index) as u64);
            let is_half = index % 5 == 0 && !format.channel.is_integer() && !kind.is_depth();
            if is_half { subject.in_half() } else { subject }.check_all();
        });
    }
}

#[test]
fn every_fraction_is_read_correctly_rounded_and_written_back_as_it_was() {
    let text = "kernel void k(read_write image1d_t image, global float *out) {
        int x = get_global_id(0);
        float4 colour = read_imagef(image, x);
        out[x] = colour.y + colour.x * !colour.y;
        write_imagef(image, x, colour);
    }";
    let program = Interpreter.load(&Source::opencl_c(text), Accuracy::Fast).unwrap();
    for format in ["r-unorm8", "r-snorm8", "r-unorm16", "r-snorm16", "rgb-unorm565", "srgba-unorm8"].map(format) {
        let (pixel, count) = (reference::Pixel::of(format), 1 << format.channel.bits());
        let before: Vec<u8> = (0..count as u32).flat_map(|x| x.to_le_bytes().into_iter().take(pixel.bytes)).collect();
        let (mut after, mut out) = (before.clone(), vec![0f32; count]);
        let (args, shape) =
            (&mut [Arg::InOut(&mut after), Arg::Out(cast_slice_mut(&mut out))], Shape { format, size: [count, 1, 1] });
        launch_with_images(&program, "k", &Grid::linear(count), args, &[shape]).unwrap();
        for ((before, after), found) in before.chunks(pixel.bytes).zip(after.chunks(pixel.bytes)).zip(out) {
            let colour @ [red, green, ..] = pixel.decode(before);
            assert_eq!(
                (found, pixel.decode(after)),
                (if green == 0.0 { red } else { green } as f32, colour),
                "{format}"
            );
        }
    }
}

fn assert_every_call_finds_its_builtin(clang: &Path) {
    for &kind in Kind::ALL {
        let program = OpenClC { text: source(kind, endings(kind)), ..OpenClC::default() };
        let unit = Front::CPU.parse(&Clang::at(clang).unwrap(), &program).unwrap().read(&program).unwrap();
        for kernel in unit.kernels.iter().map(|kernel| &kernel.signature) {
            let formats: Vec<Format> = kernel.images().map(|_| kind.usual_format()).collect();
            let inlined = Inlined::new(&unit, &kernel.name, &formats, Profile::IEEE, Accuracy::Fast);
            assert!(!formats.is_empty() && inlined.is_ok(), "{clang:?}, {kernel}: {:?}", inlined.err());
        }
    }
}

#[test]
fn every_call_that_each_clang_writes_finds_its_builtin() {
    ["clang-15", "clang-19", "clang-22"].map(Path::new).into_iter().for_each(assert_every_call_finds_its_builtin);
}

#[test]
#[ignore = "needs conda-forge's clang 23"]
fn so_does_every_call_of_the_newest_clang_of_conda_forge() {
    assert_every_call_finds_its_builtin(&package("clang-23").join("bin/clang-23"));
}

#[test]
fn spirv_of_khronoss_translator_follows_it_too() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, &kind) in (0..).zip(Kind::ALL) {
        fs::write(folder.path().join("k.cl"), source(kind, endings(kind))).unwrap();
        let options =
            ["--target=spir64", "-cl-std=CL3.0", ["-O0", "-O1"][seed as usize % 2], "-c", "-emit-llvm", "k.cl"];
        stdout_of(tool("clang-15").args(options).current_dir(&folder));
        stdout_of(tool("llvm-spirv-15").arg("k.bc").current_dir(&folder));
        let module = Spirv { bytes: fs::read(folder.path().join("k.spv")).unwrap(), name: kind.name().into() };
        let program = Interpreter.load(&Source::Spirv(module), Accuracy::Fast).unwrap();
        let names = ["rgba-unorm8", "rg-uint8", "r-int16", "depth-float"];
        for format in names.map(format).into_iter().filter(|&format| kind.takes(format)) {
            Subject::new(&program, kind, format, seed).check_all();
            if kind != Kind::Buffer {
                Subject::new(&program, kind, format, seed).check_constant_samplers();
            }
        }
    }
}

#[test]
fn an_image_that_reaches_a_builtin_through_memory_keeps_its_own_format() {
    let text = "float red(image2d_t image) { return read_imagef(image, (int2)(get_global_id(0), 0)).x; }
        kernel void k(image2d_t a, image2d_t b, image2d_t c, global float *out) {
            out[get_global_id(0)] = red(a) + 10 * red(b) + 100 * red(c);
        }";
    let shapes = ["r-unorm8", "rg-float", "r-snorm8"].map(|name| Shape { format: format(name), size: [2, 1, 1] });
    for device in [&Cpu::open().unwrap() as &dyn Device, &Interpreter] {
        let program = device.load(&Source::opencl_c(text).with_options(["-cl-opt-disable"]), Accuracy::Fast).unwrap();
        let (floats, mut out) = ([2f32, 9.0, 3.0, 9.0], [0f32; 2]);
        let args = &mut [
            Arg::In(&[255, 0]),
            Arg::In(cast_slice(&floats)),
            Arg::In(&[127, 129]),
            Arg::Out(cast_slice_mut(&mut out)),
        ];
        launch_with_images(&program, "k", &Grid::linear(2), args, &shapes).unwrap();
        assert_eq!(out, [121.0, -70.0]);
    }
}

#[test]
fn images_and_samplers_that_do_not_suit_a_kernel_are_refused() {
    let source = Source::opencl_c("kernel void k(write_only image2d_t a, sampler_t s) {}");
    let program = Interpreter.load(&source, Accuracy::Fast).unwrap();
    let shape = |name, size| Shape { format: format(name), size };
    for (shapes, sampler, message) in [
        (&[][..], 0x10, "k(write_only image2d_t a, sampler_t s) takes 1 image, not 0"),
        (&[shape("depth-float", [2, 2, 1])], 0x10, "takes no image of depth-float"),
        (&[shape("r-float", [2, 1, 2])], 0x10, "takes no image of the size [2, 1, 2]"),
        (&[shape("r-float", [0, 1, 1])], 0x10, "takes no image of the size [0, 1, 1]"),
        (&[shape("r-float", [2, 3, 1])], 0x10, "takes [2, 3, 1] pixels of r-float here, not 16 bytes"),
        (&[shape("r-float", [2, 2, 1])], 0x1e_u32, "`sampler_t s` takes the bits of a sampler"),
    ] {
        let args = &mut [Arg::Out(&mut [0; 16]), Arg::Value(&sampler.to_ne_bytes())];
        let error = launch_with_images(&program, "k", &Grid::linear(1), args, shapes);
        assert!(error.as_ref().is_err_and(|it| it.is_misuse() && it.to_string().ends_with(message)), "{error:?}");
    }
}

#[test]
#[ignore = "needs PoCL from conda-forge"]
fn conda_forge_pocl_passes_the_same_checks() {
    let pocl = package("pocl-cpu").join("lib/libpocl.so.2");
    // The loader reads this once, so it takes a process of its own.
    if env::var_os("OCL_ICD_VENDORS").is_none_or(|chosen| chosen != pocl) {
        let (mut again, cache) = (Command::new(env::current_exe().unwrap()), tempfile::tempdir().unwrap());
        again.args(["--ignored", "conda_forge_pocl_passes_the_same_checks"]).env("POCL_CACHE_DIR", cache.path());
        return assert!(stdout_of(again.env("OCL_ICD_VENDORS", pocl)).contains("1 passed"));
    }
    let device = OpenCl::open().unwrap();
    // Its border has an alpha of 0 even in formats without alpha, so all of these have one.
    for (kind, ending, names) in [
        (Kind::Plane, "f", "rgba-unorm8 bgra-unorm8 rgba-snorm16 rgba-float rgba-half"),
        (Kind::Volume, "f", "rgba-unorm16"),
        (Kind::LineArray, "ui", "rgba-uint8 rgba-uint32"),
        (Kind::PlaneArray, "i", "rgba-int16"),
    ] {
        let source = Source::opencl_c(source(kind, &[ending])).with_options(["-cl-std=CL3.0"]);
        let program = device.load(&source, Accuracy::Fast).unwrap();
        names.split(' ').for_each(|name| Subject::new(&program, kind, format(name), 1).foreign().check_all());
    }
}
