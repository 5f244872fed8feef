//! Kernels that call every builtin for one kind of image, and the checks of what they give.

use super::reference::{Colour, Picture, Pixel};
use crate::launch_with_images;
use bytemuck::{cast_slice, cast_slice_mut};
use fastrand::Rng;
use half::f16;
use kernlib_run::image::{Addressing, Format, Kind, Sampler, Shape};
use kernlib_run::{Arg, Grid, Program};

/// The work-items of a launch: no whole number of gangs.
const COUNT: usize = 72;

/// The samplers that OpenCL allows.
pub fn samplers() -> impl Iterator<Item = Sampler> {
    Sampler::all()
        .filter(|it| it.is_normalised || !matches!(it.addressing, Addressing::Repeat | Addressing::MirroredRepeat))
}

/// As OpenCL C's constants say it.
fn spelled(sampler: Sampler) -> String {
    let addressing = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"][sampler.addressing as usize / 2];
    let (is_normalised, filter) =
        (sampler.is_normalised.to_string().to_uppercase(), if sampler.is_linear { "LINEAR" } else { "NEAREST" });
    format!("CLK_ADDRESS_{addressing} | CLK_NORMALIZED_COORDS_{is_normalised} | CLK_FILTER_{filter}")
}

pub fn endings(kind: Kind) -> &'static [&'static str] {
    if kind.is_depth() { &["f"] } else { &["f", "i", "ui", "h"] }
}

/// Each colour goes through memory as four words.
pub fn source(kind: Kind, endings: &[&str]) -> String {
    let (image, swizzle) = (kind.name(), ["x", "xy", "xyzw"][kind.sides().count() - 1]);
    let mut text = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define I get_global_id(0)\n\
         #define REAL reals[I].{swizzle}\n#define WHOLE wholes[I].{swizzle}\n\
         #define PLACES global float4 *reals, global int4 *wholes\n"
    );
    for (index, sampler) in samplers().enumerate() {
        text += &format!("constant sampler_t s{index} = {};\n", spelled(sampler));
    }
    for &ending in endings {
        let (ty, widened, narrowed) = match ending {
            _ if kind.is_depth() => ("float4", "(float4)", "colours[I].x"),
            "f" => ("float4", "", "colours[I]"),
            "h" => ("float4", "convert_float4", "convert_half4(colours[I])"),
            "i" => ("int4", "", "colours[I]"),
            _ => ("uint4", "", "colours[I]"),
        };
        let read =
            |row, args: &str| format!("out[{row} * {COUNT} + I] = {widened}(read_image{ending}(image, {args}));\n");
        let (write, plain) = (format!("write_image{ending}(image, WHOLE, {narrowed});"), read(0, "WHOLE"));
        text += &format!(
            "kernel void read_{ending}({image} image, PLACES, global {ty} *out) {{ {plain} }}
            kernel void write_{ending}(write_only {image} image, PLACES, global {ty} *colours) {{ {write} }}
            kernel void swap_{ending}(read_write {image} image, PLACES, global {ty} *out) {{
                {ty} colours_I = out[I]; {plain} {} }}\n",
            write.replace("colours[I]", "colours_I")
        );
        if kind != Kind::Buffer {
            let both = |row: usize, name: &str| {
                read(2 * row, &format!("{name}, REAL")) + &read(2 * row + 1, &format!("{name}, WHOLE"))
            };
            let all: String = (0..samplers().count()).map(|index| both(index, &format!("s{index}"))).collect();
            text += &format!(
                "kernel void sample_{ending}({image} image, PLACES, global {ty} *out, sampler_t s) {{ {} }}
                kernel void constants_{ending}({image} image, PLACES, global {ty} *out) {{ {all} }}\n",
                both(0, "s")
            );
        }
    }
    let sides = ["width", "height", "depth"][..kind.dimensions()]
        .iter()
        .copied()
        .chain(kind.is_array().then_some("array_size"));
    let mut asked: Vec<String> = ["channel_order", "channel_data_type"]
        .into_iter()
        .chain(sides)
        .map(|it| format!("get_image_{it}(@)"))
        .collect();
    asked.extend(
        ["x", "y", "z", "w"][..[0, 2, 4][kind.dimensions() - 1]].iter().map(|lane| format!("get_image_dim(@).{lane}")),
    );
    let answers: String = ["a", "b", "c"]
        .iter()
        .flat_map(|name| asked.iter().map(move |it| format!("*out++ = {};", it.replace('@', name))))
        .collect();
    text + &format!(
        "kernel void ask({image} a, write_only {image} b, read_write {image} c, global int *out) {{ {answers} }}\n"
    )
}

/// A program of [`source`], and a random image for it.
pub struct Subject<'a> {
    program: &'a Program,
    kind: Kind,
    ending: &'static str,
    shape: Shape,
    picture: Picture,
    /// Whether kernlib's choices hold where OpenCL leaves a result open.
    is_ours: bool,
    reals: Vec<[f32; 4]>,
    wholes: Vec<[i32; 4]>,
    rng: Rng,
}

impl<'a> Subject<'a> {
    pub fn new(program: &'a Program, kind: Kind, format: Format, seed: u64) -> Self {
        let (mut rng, pixel, mut size) = (Rng::with_seed(seed), Pixel::of(format), [1; 3]);
        kind.sides().for_each(|side| size[side] = rng.usize(1..if side == 0 { 40 } else { 6 }));
        let (sides, count): (Vec<i32>, usize) =
            (kind.sides().map(|side| size[side] as i32).collect(), size.iter().product());
        let mut one = |_| match pixel.coding.as_str() {
            "half" | "float" => pixel.encode([(); 4].map(|()| rng.f64() * 4.0 - 2.0), 0.0),
            _ => (0..pixel.bytes)
                .map(|_| [0, 0x7f, 0x80, 0xff].get(rng.usize(..16)).copied().unwrap_or(rng.u8(..)))
                .collect(),
        };
        let bytes = (0..count).flat_map(&mut one).collect();
        let ending = match pixel.coding.as_str() {
            "int" => "i",
            "uint" => "ui",
            _ => "f",
        };
        // The first work-items run along a row and over both of its ends. No two have one place.
        let mut wholes: Vec<[i32; 4]> = (-2..42).map(|x| [x, 0, 0, 0]).collect();
        while wholes.len() < COUNT {
            let mut place = std::array::from_fn(|axis| sides.get(axis).map_or(0, |&side| rng.i32(-1..=side)));
            if wholes.contains(&place) {
                place[0] = rng.i32(..);
            }
            wholes.push(place);
        }
        // On this grid, scaling and shifting make no error. Many of its points are on the edges and centres of pixels.
        let mut real = |scale: i32| (rng.i32(-32 * scale..96 * scale) / [1, 16][rng.usize(..2)] * 2) as f32 / 64.0;
        let mut reals: Vec<[f32; 4]> = (0..COUNT).map(|index| [[1, 20][index % 2], 1, 1, 1].map(&mut real)).collect();
        reals.iter_mut().step_by(3).for_each(|place| *place = place.map(|it| (it * 4.0).round() / 2.0));
        let picture = Picture { pixel, sides, dimensions: kind.dimensions(), bytes };
        Self { program, kind, ending, shape: Shape { format, size }, picture, is_ours: true, reals, wholes, rng }
    }

    /// Calls `read_imageh` and `write_imageh`.
    pub fn in_half(self) -> Self {
        Self { ending: "h", ..self }
    }

    /// Checks only what OpenCL defines, and stays inside the image where it demands that.
    pub fn foreign(self) -> Self {
        Self { is_ours: false, ..self }
    }

    /// Gives coordinates for which any result will do, but no access outside the image.
    pub fn check_wild_coordinates(&mut self) {
        let wild = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e9, -3e9, f32::MAX, -1e-30, 1.0 - f32::EPSILON / 2.0];
        self.reals = (0..COUNT).map(|_| [(); 4].map(|()| wild[self.rng.usize(..wild.len())])).collect();
        self.wholes = (0..COUNT).map(|_| [(); 4].map(|()| [i32::MIN, i32::MAX, -1, 0][self.rng.usize(..4)])).collect();
        for sampler in Sampler::all() {
            self.launch("sample", &mut self.picture.bytes.clone(), &mut [[0; 4]; 2 * COUNT], Some(sampler));
        }
    }

    fn launch(&self, stem: &str, pixels: &mut [u8], colours: &mut [[u32; 4]], sampler: Option<Sampler>) {
        let (bits, mut wholes) = (sampler.map(|it| it.bits().to_ne_bytes()), self.wholes.clone());
        if !self.is_ours && sampler.is_none() {
            wholes.retain(|place| self.picture.number(place).is_some());
        }
        let places = [Arg::In(cast_slice(&self.reals)), Arg::In(cast_slice(&wholes))];
        let mut args: Vec<Arg> = [Arg::InOut(pixels)].into_iter().chain(places).collect();
        args.push(Arg::InOut(cast_slice_mut(colours)));
        args.extend(bits.as_ref().map(|bits| Arg::Value(bits)));
        let (name, grid) = (format!("{stem}_{}", self.ending), Grid::linear(wholes.len()));
        let done = launch_with_images(self.program, &name, &grid, &mut args, &[self.shape]);
        done.unwrap_or_else(|error| panic!("{name} of {}: {error}", self.title()));
    }

    fn title(&self) -> String {
        format!("{} of {} and {:?}", self.kind.name(), self.shape.format, self.shape.size)
    }

    /// The places of the work-items that read or write without a sampler.
    fn places(&self) -> impl Iterator<Item = &[i32; 4]> {
        self.wholes.iter().filter(|place| self.is_ours || self.picture.number(*place).is_some())
    }

    fn assert_near(&self, found: [u32; 4], expected: Colour, is_blended: bool, what: &dyn std::fmt::Debug) {
        let lanes = if self.kind.is_depth() { 1 } else { 4 };
        let found = found.map(|bits| match self.ending {
            "i" => f64::from(bits as i32),
            "ui" => f64::from(bits),
            _ => f32::from_bits(bits).into(),
        });
        let (relative, absolute) = match self.ending {
            "i" | "ui" => (0.0, 0.0),
            "h" => (f16::EPSILON.to_f64(), 1e-6),
            _ => (1.5 * f64::from(f32::EPSILON), if is_blended { 1e-6 } else { 0.0 }),
        };
        let is_near = |lane: usize| (found[lane] - expected[lane]).abs() <= relative * expected[lane].abs() + absolute;
        assert!((0..lanes).all(is_near), "{}, {what:?}: {found:?}, not {expected:?}", self.title());
    }

    pub fn check_reads(&self) {
        let mut out = [[0; 4]; COUNT];
        self.launch("read", &mut self.picture.bytes.clone(), &mut out, None);
        self.places().zip(out).for_each(|(place, found)| self.assert_near(found, self.picture.at(place), false, place));
    }

    /// With each sampler as an argument.
    pub fn check_samplers(&self) {
        for sampler in
            samplers().filter(|it| self.kind != Kind::Buffer && (self.is_ours || it.addressing != Addressing::None))
        {
            let mut out = [[0; 4]; 2 * COUNT];
            self.launch("sample", &mut self.picture.bytes.clone(), &mut out, Some(sampler));
            self.assert_sampled(sampler, &out);
        }
    }

    /// With each sampler as a constant.
    pub fn check_constant_samplers(&self) {
        let mut out = vec![[0; 4]; 2 * COUNT * samplers().count()];
        self.launch("constants", &mut self.picture.bytes.clone(), &mut out, None);
        samplers().zip(out.chunks(2 * COUNT)).for_each(|(sampler, out)| self.assert_sampled(sampler, out));
    }

    fn assert_sampled(&self, sampler: Sampler, out: &[[u32; 4]]) {
        if sampler.is_linear && self.picture.pixel.is_integer() {
            return;
        }
        let wholes = self.wholes.iter().map(|place| place.map(|index| index as f32));
        let takes_integers = !sampler.is_normalised && !sampler.is_linear;
        for (place, &found) in self.reals.iter().copied().chain(wholes.filter(|_| takes_integers)).zip(out) {
            if let Some(expected) = self.picture.sample(sampler, &place) {
                self.assert_near(found, expected, sampler.is_linear, &(sampler, place));
            }
        }
    }

    /// Into a `write_only` image, or else into a `read_write` one after reading it.
    pub fn check_writes(&mut self, also_reads: bool) {
        let (rng, ending) = (&mut self.rng, self.ending);
        let mut number = || match (ending, rng.usize(..8)) {
            ("i", _) => f64::from(rng.i32(..) >> rng.u32(..32)),
            ("ui", _) => f64::from(rng.u32(..) >> rng.u32(..32)),
            (_, 0) => [0.0, 1.0, -1.0, 0.5, 1e-6, 7e4, f64::INFINITY, f64::NEG_INFINITY, f64::NAN][rng.usize(..9)],
            (_, 1) => f64::from(rng.f32() / 100.0),
            _ => f64::from(rng.f32() * 2.4 - 1.2),
        };
        let mut rounded = || if ending == "h" { f16::from_f64(number()).to_f64() } else { number() };
        let colours: Vec<Colour> = (0..COUNT).map(|_| [(); 4].map(|()| rounded())).collect();
        let bits = |number: f64| if ending.ends_with('i') { number as i64 as u32 } else { (number as f32).to_bits() };
        let mut words: Vec<[u32; 4]> = colours.iter().map(|colour| colour.map(bits)).collect();
        let (mut found, pixel) = (self.picture.bytes.clone(), &self.picture.pixel);
        let encoded: Vec<Vec<u8>> = words.iter().map(|&colour| self.shape.format.encode(colour)).collect();
        self.launch(if also_reads { "swap" } else { "write" }, &mut found, &mut words, None);

        let mut untouched = found.clone();
        for (index, (place, &colour)) in self.places().zip(&colours).enumerate() {
            if also_reads {
                self.assert_near(words[index], self.picture.at(place), false, place);
            }
            let Some(number) = self.picture.number(place) else { continue };
            let range = number * pixel.bytes..(number + 1) * pixel.bytes;
            let [low, high] = [-pixel.slack(), pixel.slack()].map(|slack| pixel.decode(&pixel.encode(colour, slack)));
            for found in [&found[range.clone()], &encoded[index]].map(|bytes| pixel.decode(bytes)) {
                let is_right =
                    |c: usize| [low[c], high[c]].iter().any(|&it| it == found[c] || it.is_nan() && found[c].is_nan());
                assert!((0..4).all(is_right), "{}, {colour:?} at {place:?}: {found:?}, not {low:?}", self.title());
            }
            untouched[range.clone()].copy_from_slice(&self.picture.bytes[range]);
        }
        assert!(untouched == self.picture.bytes, "{}: other pixels have changed", self.title());
    }

    pub fn check_queries(&self) {
        let ([mut a, mut b, mut c], mut out) = ([(); 3].map(|()| self.picture.bytes.clone()), [-1; 27]);
        let args =
            &mut [Arg::InOut(&mut a), Arg::InOut(&mut b), Arg::InOut(&mut c), Arg::InOut(cast_slice_mut(&mut out))];
        launch_with_images(self.program, "ask", &Grid::linear(1), args, &[self.shape; 3]).unwrap();
        let (Format { order, channel }, sides) = (self.shape.format, &self.picture.sides[..]);
        let dim = match self.kind.dimensions() {
            1 => vec![],
            2 => sides[..2].to_vec(),
            _ => [sides, &[0]].concat(),
        };
        let expected = [&[order as i32, channel as i32], sides, &dim].concat().repeat(3);
        assert_eq!(out[..expected.len()], expected, "{}", self.title());
    }

    pub fn check_all(mut self) {
        self.check_reads();
        self.check_samplers();
        self.check_writes(false);
        self.check_writes(true);
        self.check_queries();
    }
}
