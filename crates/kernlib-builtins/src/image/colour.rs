//! Between the bits of a pixel and the four numbers that a kernel sees.
//!
//! Those are the bits of floats or of integers, as the format says. SPIR-V does not tell the sign of an integer, so
//! that too is the format's to say.

use super::format::{Coding, Field};
use super::{Channel, Format};
use crate::{Accuracy, Chapter};
use kernlib_ir::trace::*;
use kernlib_ir::{Linkage, Primitive, Profile, interpret};
use std::array;

/// Red, green, blue and alpha.
pub(super) type Colour = [Val<u32>; 4];

/// A pixel in pieces of 32 bits. A shorter one is the low bits of one.
pub(super) type Words = Vec<Val<u32>>;

/// sRGB's curve is a line of this slope near zero, and then `((c + OFFSET) / (1 + OFFSET))^GAMMA`.
const SLOPE: f64 = 12.92;
const OFFSET: f64 = 0.055;
const GAMMA: f64 = 2.4;
/// Where the line ends, in what is stored and in light.
const STORED_KNEE: f64 = 0.04045;
const LIGHT_KNEE: f64 = 0.0031308;

impl Format {
    /// The pixel that writing `colour` gives: the bits of four floats, or of four integers if the format has those.
    pub fn encode(self, colour: [u32; 4]) -> Vec<u8> {
        let tree = trace(Profile::IEEE, &[u32::TYPE; 4], |args| self.pack(array::from_fn(|i| args[i].typed())));
        let columns = colour.map(|bits| [u64::from(bits)]);
        let args = columns.each_ref().map(|column| &column[..]);
        let words = interpret::evaluate(&tree.lower("", Linkage::Internal), Profile::IEEE, &args);
        let words = words.expect("packing is plain arithmetic");
        words.iter().flat_map(|word| (word[0] as u32).to_le_bytes()).take(self.size()).collect()
    }

    pub(super) fn unpack(self, words: &[Val<u32>]) -> Colour {
        let one = if self.channel.is_integer() { 1 } else { 1f32.to_bits().into() };
        array::from_fn(|component| {
            let Some(channel) = self.order.source_of(component) else {
                return Val::new(if component == 3 { one } else { 0 });
            };
            let field = self.field(channel);
            let word = words[field.start as usize / 32];
            match self.order.is_curved(component) {
                true => light(field.unsigned(word)).bits(),
                false => read(self.channel, field, word),
            }
        })
    }

    pub(super) fn pack(self, colour: Colour) -> Words {
        let mut words: Vec<Option<Val<u32>>> = vec![None; self.size().div_ceil(4)];
        for (channel, &component) in self.order.components().iter().enumerate() {
            let (field, mut value) = (self.field(channel), colour[component]);
            if self.order.is_curved(component) {
                value = curved(value.reinterpret()).bits();
            }
            let placed = field.placed(written(self.channel, field, value));
            let word = &mut words[field.start as usize / 32];
            *word = Some(word.map_or(placed, |others| others | placed));
        }
        words.into_iter().flatten().collect()
    }
}

impl Field {
    /// The greatest number that it holds without a sign.
    fn greatest(self) -> i64 {
        (1 << self.bits) - 1
    }

    fn shift(self) -> i64 {
        (self.start % 32).into()
    }

    fn unsigned(self, word: Val<u32>) -> Val<u32> {
        if self.bits == 32 { word } else { (word >> self.shift()) & self.greatest() }
    }

    fn signed(self, word: Val<u32>) -> Val<i32> {
        let unused = i64::from(32 - self.bits);
        (word.signed_bits() << (unused - self.shift())) >> unused
    }

    fn placed(self, value: Val<u32>) -> Val<u32> {
        if self.bits == 32 { value } else { (value & self.greatest()) << self.shift() }
    }
}

fn read(channel: Channel, field: Field, word: Val<u32>) -> Val<u32> {
    match channel.coding() {
        Coding::Unorm => fraction(field.unsigned(word).signed_bits(), field.greatest()).bits(),
        Coding::Snorm => fraction(field.signed(word), field.greatest() / 2).max(-1.0).bits(),
        Coding::Signed => field.signed(word).bits(),
        Coding::Float if field.bits == 16 => {
            field.unsigned(word).cast::<u16>().reinterpret::<f16>().cast::<f32>().bits()
        }
        Coding::Unsigned | Coding::Float => field.unsigned(word),
    }
}

/// n / d = n / (d + 1) + n / (d (d + 1)). As d + 1 is a power of two the first term is exact, and the second is so small
/// that the sum is correctly rounded.
fn fraction(n: Val<i32>, d: i64) -> Val<f32> {
    let (n, d) = (n.cast::<f32>(), d as f64);
    n.mad(1.0 / (d + 1.0), n * (1.0 / (d * (d + 1.0))))
}

/// What does not fit saturates, and floats round to nearest.
fn written(channel: Channel, field: Field, value: Val<u32>) -> Val<u32> {
    let (float, most, most_signed) = (value.reinterpret::<f32>(), field.greatest(), field.greatest() / 2);
    let scaled = |least: i64, most: i64| {
        let number = float.is_nan().select(0.0, float * most as f64);
        number.clamp(least as f64, most as f64).round_even().cast_in_range::<i32>().bits()
    };
    match channel.coding() {
        _ if field.bits == 32 => value,
        Coding::Unorm => scaled(0, most),
        Coding::Snorm => scaled(!most_signed, most_signed),
        Coding::Signed => value.signed_bits().clamp(!most_signed, most_signed).bits(),
        Coding::Unsigned => value.min(most),
        Coding::Float => float.cast::<f16>().bits().cast(),
    }
}

/// The light that a `byte` on sRGB's curve stands for.
fn light(byte: Val<u32>) -> Val<f32> {
    let of = |c: f64| if c <= STORED_KNEE { c / SLOPE } else { ((c + OFFSET) / (1.0 + OFFSET)).powf(GAMMA) };
    Val::lookup(&array::from_fn::<_, 256, _>(|byte| of(byte as f64 / 255.0)), byte)
}

/// The point of that curve for `light`.
fn curved(light: Val<f32>) -> Val<f32> {
    let args = [light.clamp(LIGHT_KNEE, 1.0), Val::new(1.0 / GAMMA)].map(Val::erase);
    let power = Chapter::Math.definition("powr", Primitive::Float).call(&args, Accuracy::Fast)[0].typed::<f32>();
    light.at_least(LIGHT_KNEE).select(power * (1.0 + OFFSET) - OFFSET, light * SLOPE)
}
