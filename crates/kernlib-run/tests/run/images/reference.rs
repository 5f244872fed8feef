//! What the OpenCL C specification says of images, in its own terms. It knows a format only by its name.

use half::f16;
use kernlib_run::image::{Addressing, Format, Sampler};

/// Red, green, blue and alpha: floats or integers.
pub type Colour = [f64; 4];

pub struct Pixel {
    /// A letter for each channel.
    letters: &'static str,
    is_srgb: bool,
    /// `unorm`, `snorm`, `int`, `uint`, `half` or `float`.
    pub coding: String,
    /// The lowest bit and the width of each channel.
    fields: Vec<(u32, u32)>,
    pub bytes: usize,
}

impl Pixel {
    pub fn of(format: Format) -> Self {
        let name = format.to_string();
        let (order, channel) = name.split_once('-').unwrap();
        let letters = match order {
            "intensity" => "i",
            "luminance" => "l",
            "depth" => "r",
            _ => ["r", "a", "rg", "ra", "rgb", "rgba", "bgra", "argb", "abgr"]
                .into_iter()
                .find(|&letters| letters == order.trim_start_matches('s'))
                .unwrap(),
        };
        let (coding, digits) = channel.split_at(channel.find(|it: char| it.is_ascii_digit()).unwrap_or(channel.len()));
        let even =
            |bits: u32| ((0..letters.len() as u32).map(|at| (at * bits, bits)).collect(), letters.len() as u32 * bits);
        let (fields, bits) = match (coding, digits) {
            (_, "565") => (vec![(11, 5), (5, 6), (0, 5)], 16),
            (_, "555") => (vec![(10, 5), (5, 5), (0, 5)], 16),
            (_, "101010") => (vec![(20, 10), (10, 10), (0, 10)], 32),
            ("half", _) => even(16),
            ("float", _) => even(32),
            _ => even(digits.parse().unwrap()),
        };
        Self { letters, is_srgb: order.starts_with('s'), coding: coding.into(), fields, bytes: bits as usize / 8 }
    }

    pub fn is_integer(&self) -> bool {
        self.coding.ends_with("int")
    }

    pub fn border(&self) -> Colour {
        [0.0, 0.0, 0.0, if self.letters.contains(['a', 'i']) { 0.0 } else { 1.0 }]
    }

    pub fn decode(&self, bytes: &[u8]) -> Colour {
        let (whole, mut colour) =
            (bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte)), [0., 0., 0., 1.]);
        for (letter, &(start, bits)) in self.letters.chars().zip(&self.fields) {
            let (raw, range) = ((whole >> start) as u64 % (1 << bits), 2f64.powi(bits as i32));
            let signed = if raw >> (bits - 1) == 1 { raw as f64 - range } else { raw as f64 };
            let mut value = match self.coding.as_str() {
                "unorm" => raw as f64 / (range - 1.0),
                "snorm" => (signed / (range / 2.0 - 1.0)).max(-1.0),
                "int" => signed,
                "uint" => raw as f64,
                "half" => f16::from_bits(raw as u16).to_f64(),
                _ => f32::from_bits(raw as u32).into(),
            };
            if self.is_srgb && letter != 'a' {
                value = if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
            }
            match letter {
                'i' => colour.fill(value),
                'l' => colour[..3].fill(value),
                _ => colour["rgba".find(letter).unwrap()] = value,
            }
        }
        colour
    }

    /// With `slack` added to each scaled fraction before it is rounded.
    pub fn encode(&self, colour: Colour, slack: f64) -> Vec<u8> {
        let mut whole = 0u128;
        for (letter, &(start, bits)) in self.letters.chars().zip(&self.fields) {
            let (mut value, range) = (colour["rgba".find(letter).unwrap_or(0)], 2f64.powi(bits as i32));
            if self.is_srgb && letter != 'a' {
                value = if value < 0.0031308 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
            }
            let scaled = |scale: f64| (f64::from((value * scale) as f32) + slack).round_ties_even();
            let (unsigned, signed) =
                (|x: f64| x.clamp(0.0, range - 1.0), |x: f64| x.clamp(-range / 2.0, range / 2.0 - 1.0));
            let raw = match self.coding.as_str() {
                "unorm" => unsigned(scaled(range - 1.0)) as i64,
                "snorm" => signed(scaled(range / 2.0 - 1.0)) as i64,
                "int" => signed(value) as i64,
                "uint" => unsigned(value) as i64,
                "half" => f16::from_f32(value as f32).to_bits().into(),
                _ => (value as f32).to_bits().into(),
            };
            whole |= (raw.rem_euclid(1 << bits) as u128) << start;
        }
        whole.to_le_bytes()[..self.bytes].to_vec()
    }

    /// How far a conversion may be from the middle of two steps and still round either way.
    pub fn slack(&self) -> f64 {
        if self.is_srgb { 0.001 } else { 0.0 }
    }
}

pub struct Picture {
    pub pixel: Pixel,
    /// The size along each coordinate.
    pub sides: Vec<i32>,
    /// The coordinates that are sampled. Any other is an array's layer.
    pub dimensions: usize,
    pub bytes: Vec<u8>,
}

impl Picture {
    /// The number of the pixel at `place`, if that is inside.
    pub fn number(&self, place: &[i32]) -> Option<usize> {
        let step = |number, (&side, at): (&i32, &i32)| (0..side).contains(at).then(|| number * side + at);
        self.sides.iter().zip(place).rev().try_fold(0, step).map(|number| number as usize)
    }

    pub fn at(&self, place: &[i32]) -> Colour {
        let bytes = |number| self.bytes.chunks(self.pixel.bytes).nth(number).unwrap();
        self.number(place).map_or(self.pixel.border(), |number| self.pixel.decode(bytes(number)))
    }

    /// `None` where the specification leaves it open.
    pub fn sample(&self, sampler: Sampler, coordinates: &[f32]) -> Option<Colour> {
        let mut corners = vec![(Vec::new(), 1.0)];
        for (axis, (&s, &w)) in coordinates.iter().zip(&self.sides).enumerate() {
            let layer = || vec![((s.round_ties_even() as i32).clamp(0, w - 1), 1.0)];
            let ends = if axis < self.dimensions { along(sampler, s, w)? } else { layer() };
            let extend = |(place, share): &(Vec<i32>, f64)| {
                ends.iter().map(|&(index, own)| ([&place[..], &[index]].concat(), share * own)).collect::<Vec<_>>()
            };
            corners = corners.iter().flat_map(extend).collect();
        }
        Some(std::array::from_fn(|c| corners.iter().map(|(place, share)| share * self.at(place)[c]).sum()))
    }
}

/// The indices that `s` stands for among `w` pixels, each with its share.
fn along(sampler: Sampler, s: f32, w: i32) -> Option<Vec<(i32, f64)>> {
    let u = match sampler.addressing {
        Addressing::Repeat => (s - s.floor()) * w as f32,
        Addressing::MirroredRepeat => (s - 2.0 * (0.5 * s).round_ties_even()).abs() * w as f32,
        _ if sampler.is_normalised => s * w as f32,
        _ => s,
    };
    let address = |i: i32| match sampler.addressing {
        Addressing::None => (0..w).contains(&i).then_some(i),
        Addressing::Clamp => Some(i.clamp(-1, w)),
        Addressing::Repeat => Some(i.rem_euclid(w)),
        Addressing::ClampToEdge | Addressing::MirroredRepeat => Some(i.clamp(0, w - 1)),
    };
    if !sampler.is_linear {
        return Some(vec![(address(u.floor() as i32)?, 1.0)]);
    }
    let i0 = (u - 0.5).floor();
    let a = f64::from(u - 0.5 - i0);
    Some(vec![(address(i0 as i32)?, 1.0 - a), (address((i0 as i32).saturating_add(1))?, a)])
}
