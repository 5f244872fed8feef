//! Samplers: which pixels a coordinate stands for.

use kernlib_ir::trace::*;

const NORMALISED: u32 = 1;
const ADDRESSING: u32 = 0xe;
const NEAREST: u32 = 0x10;
const LINEAR: u32 = 0x20;

/// What a coordinate outside the image stands for. The numbers are OpenCL C's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// The kernel promises that there is none.
    None = 0,
    /// The nearest pixel.
    ClampToEdge = 2,
    /// The border's colour.
    Clamp = 4,
    /// A pixel of the image's copies, side by side.
    Repeat = 6,
    /// A pixel of its copies, of which every other is mirrored.
    MirroredRepeat = 8,
}

/// How an image is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1, and not to the image's size.
    pub is_normalised: bool,
    /// What those outside stand for.
    pub addressing: Addressing,
    /// Whether neighbouring pixels are blended.
    pub is_linear: bool,
}

impl Sampler {
    /// Each of them, even those that OpenCL does not allow, which repeat and are not normalised.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        use Addressing::*;
        let kinds = [(false, false), (false, true), (true, false), (true, true)];
        let with =
            move |addressing| kinds.map(|(is_normalised, is_linear)| Self { is_normalised, addressing, is_linear });
        [None, ClampToEdge, Clamp, Repeat, MirroredRepeat].into_iter().flat_map(with)
    }

    /// What OpenCL C's constants for it add up to, which is also what a kernel's `sampler_t` holds.
    pub fn bits(self) -> u32 {
        u32::from(self.is_normalised) | self.addressing as u32 | if self.is_linear { LINEAR } else { NEAREST }
    }
}

/// A sampler's bits in traced code. If they are a constant, its choices are made while tracing.
#[derive(Clone, Copy)]
pub(super) struct Settings(pub Val<u32>);

/// The two pixels along one axis between which a coordinate lies.
#[derive(Clone, Copy)]
pub(super) struct Between {
    pub indices: [Val<i32>; 2],
    /// The share of the second.
    pub weight: Val<f32>,
}

impl Settings {
    /// Runs `yes` if the bits of `mask` are one of `values`, and else `no`.
    fn choose<B: Bundle>(self, mask: u32, values: &[u32], yes: impl FnOnce() -> B, no: impl FnOnce() -> B) -> B {
        match self.0.erase().constant_bits() {
            Some(bits) if values.contains(&(bits as u32 & mask)) => yes(),
            Some(_) => no(),
            None => {
                let tests = values.iter().map(|&value| (self.0 & i64::from(mask)).equals(i64::from(value)));
                if_else(tests.reduce(|a, b| a | b).expect("there are values"), yes, no)
            }
        }
    }

    /// Runs `yes` if it has one of these `modes`, and else `no`.
    pub fn if_addressing<B: Bundle>(self, modes: &[Addressing], yes: impl FnOnce() -> B, no: impl FnOnce() -> B) -> B {
        self.choose(ADDRESSING, &modes.iter().map(|&mode| mode as u32).collect::<Vec<_>>(), yes, no)
    }

    pub fn if_linear<B: Bundle>(self, yes: impl FnOnce() -> B, no: impl FnOnce() -> B) -> B {
        self.choose(LINEAR, &[LINEAR], yes, no)
    }

    /// Whether it is known to give no index outside the image for a float.
    pub fn stays_inside(self) -> bool {
        self.0.erase().constant_bits().is_some_and(|bits| bits as u32 & ADDRESSING != Addressing::Clamp as u32)
    }

    /// The coordinate `s` in pixels, along an axis with `size` of them.
    pub fn in_pixels(self, s: Val<f32>, size: Val<i32>) -> Val<f32> {
        let mirrored = || (s - (s * 0.5).round_even() * 2.0).abs();
        let not_repeated = || self.if_addressing(&[Addressing::MirroredRepeat], mirrored, || s);
        let scaled = || self.if_addressing(&[Addressing::Repeat], || s - s.floor(), not_repeated) * size.cast::<f32>();
        self.choose(NORMALISED, &[NORMALISED], scaled, || s)
    }

    /// The pixel that `u`, which is in pixels, lies in.
    pub fn nearest(self, u: Val<f32>, size: Val<i32>) -> Val<i32> {
        self.address(index(u.floor()), size)
    }

    /// Those whose centres are on either side of `u`.
    pub fn between(self, u: Val<f32>, size: Val<i32>) -> Between {
        let from_centre = u - 0.5;
        let whole = from_centre.floor();
        let first = index(whole);
        Between { indices: [first, first + 1].map(|index| self.address(index, size)), weight: from_centre - whole }
    }

    /// An index inside the image, unless it stands for the border.
    fn address(self, index: Val<i32>, size: Val<i32>) -> Val<i32> {
        let wrapped = || index.below(0).select(size - 1, index.below(size).select(index, 0));
        let inside = || self.if_addressing(&[Addressing::Repeat], wrapped, || index.clamp(0, size - 1));
        self.if_addressing(&[Addressing::Clamp], || index, inside)
    }
}

/// A `whole` number as an index. If it is huge or a NaN, that and the next are outside any image.
fn index(whole: Val<f32>) -> Val<i32> {
    /// The greatest float that an `i32` holds.
    const GREATEST: f64 = (i32::MAX - 127) as f64;
    whole.clamp(-2.0, GREATEST).cast_in_range()
}
