//! `printf`. The kernel appends its arguments to a buffer, and the host formats them afterwards.
//!
//! The buffer is of 64-bit words. The first counts those that were asked for. Then each call has the number of its
//! words, and one for each lane of each argument: a string as its index, a float as a double.

use kernlib_ir::builder::{Builder, I32, I64, ones, signed};
use kernlib_ir::{
    AddressSpace, Atomic, Binary, Build, Cast, Comparison, Constant, Edge, Format, GlobalId, Module, Op, Ordering,
    Scalar, Scope, Type, Value,
};
use kernlib_kernel::format::{self, Conversion, Piece};
use kernlib_kernel::{Error, Result};
use serde::{Deserialize, Serialize};
use std::ffi::CString;

/// The size of the buffer.
pub const WORDS: usize = 1 << 21;

/// The strings that a kernel can print.
#[derive(Clone, Serialize, Deserialize)]
pub struct Printer {
    strings: Vec<(u32, Vec<u8>)>,
}

impl Printer {
    pub(crate) fn new(module: &Module) -> Self {
        let string = |(id, global): (GlobalId, _)| Some((id.as_u32(), format::literal(module, global)?));
        Self { strings: module.globals.iter().filter_map(string).collect() }
    }

    /// Adds the code of a call with `args`, and gives its result.
    pub(crate) fn record(&self, b: &mut Builder, buffer: Value, args: &[Value]) -> Result<Value> {
        let mut words = Vec::new();
        for &arg in args {
            let lane = b.ty(arg).scalar().ok_or_else(|| Error::Unsupported("`printf` of a struct".into()))?;
            for index in 0..b.ty(arg).lanes() {
                let index = b.constant(I32, index.into());
                let scalar =
                    if b.ty(arg) == lane.into() { arg } else { b.op(Op::ExtractLane, &[arg, index], lane.into()) };
                words.push(self.word(b, scalar, lane));
            }
        }
        words.insert(0, b.constant(I64, words.len() as u64));

        let (length, after) = (b.constant(I64, words.len() as u64), b.block());
        let reserve = Op::Atomic(Atomic::Update(Binary::Add), Ordering::Relaxed, Scope::Device);
        let used = b.op(reserve, &[buffer, length], I64);
        let is_full = b.compare_with(Comparison::UGe, used, WORDS.saturating_sub(words.len()) as u64);
        let [failure, success] = [u64::MAX, 0].map(|status| b.constant(I32, status));
        b.leave_if(is_full, true, Edge::new(after, &[failure]));
        for (index, word) in (1..).zip(words) {
            let index = b.binary_with(Binary::Add, used, index);
            let place = b.offset(buffer, I64, index);
            b.store(place, word);
        }
        b.jump(after, &[success]);
        b.current = after;
        Ok(b.param(after, I32))
    }

    fn word(&self, b: &mut Builder, scalar: Value, lane: Scalar) -> Value {
        match lane {
            Scalar::Int(_) => b.resize(scalar, I64),
            Scalar::Float(_) => {
                let double = b.cast(Cast::FloatWiden, scalar, Scalar::Float(Format::Double).into());
                b.cast(Cast::Bits, double, I64)
            }
            Scalar::Pointer(_) => {
                let address = b.cast(Cast::PointerToInt, scalar, I64);
                (1..).zip(&self.strings).fold(address, |word, (index, &(global, _))| {
                    let global = Constant::Global(GlobalId::from_u32(global));
                    let start = b.body.values.constant(Type::pointer(AddressSpace::Constant), global);
                    let start = b.cast(Cast::PointerToInt, start, I64);
                    let (is_it, index) = (b.compare(Comparison::Eq, address, start), b.constant(I64, index));
                    b.select(is_it, index, word)
                })
            }
        }
    }

    fn string(&self, word: u64) -> &[u8] {
        self.strings.get((word as usize).wrapping_sub(1)).map_or(b"(no literal)", |(_, text)| text)
    }

    /// The text of the calls in `buffer`.
    pub(crate) fn text(&self, buffer: &[u64]) -> Vec<u8> {
        let (mut text, mut rest) = (Vec::new(), &buffer[1..]);
        while let [length @ 1..=u64::MAX, after @ ..] = rest
            && let Some((call, after)) = after.split_at_checked(*length as usize)
        {
            self.format(self.string(call[0]), &call[1..], &mut text);
            rest = after;
        }
        if buffer[0] >= WORDS as u64 {
            text.extend(b"\n[printf's buffer is full: later calls are left out]\n");
        }
        text
    }

    fn format(&self, format: &[u8], mut words: &[u64], text: &mut Vec<u8>) {
        for piece in format::pieces(format) {
            match piece {
                Piece::Letter(letter) => text.push(letter),
                Piece::Conversion(conversion) => {
                    let lanes = words.split_off(..conversion.lanes).unwrap_or_default().iter();
                    text.extend(lanes.map(|&word| self.convert(&conversion, word)).collect::<Vec<_>>().join(&b','));
                }
            }
        }
    }

    fn convert(&self, conversion: &Conversion, word: u64) -> Vec<u8> {
        let format = CString::new(conversion.in_c()).unwrap_or_default();
        let string = CString::new(self.string(word)).unwrap_or_default();
        let print = |text: &mut [u8]| {
            let (start, room, format) = (text.as_mut_ptr().cast(), text.len(), format.as_ptr());
            // SAFETY: the format has one conversion and no `*`, and the argument has the type that it asks for.
            unsafe {
                match conversion.letter {
                    b'd' | b'i' => libc::snprintf(start, room, format, signed(word, conversion.integer_bits)),
                    b'o' | b'u' | b'x' | b'X' => {
                        libc::snprintf(start, room, format, word & ones(conversion.integer_bits))
                    }
                    b'c' => libc::snprintf(start, room, format, word as i32),
                    b's' => libc::snprintf(start, room, format, string.as_ptr()),
                    b'p' => libc::snprintf(start, room, format, word as *const u8),
                    _ => libc::snprintf(start, room, format, f64::from_bits(word)),
                }
            }
        };
        let mut text = vec![0; print(&mut []).max(0) as usize + 1];
        print(&mut text);
        text.pop();
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_give_what_the_opencl_specification_shows() {
        let format = b"f4 = %2.2v4hlf uc = %#v4hhx %hd%% %-4s|%c %q";
        let printer = Printer { strings: vec![(0, format.to_vec()), (1, b"ab".to_vec())] };
        let floats = [1.0, 2.0, 3.0, 4.0].map(f64::to_bits);
        let buffer = [&[13, 12, 1], &floats[..], &[0xfa, 0xfb, 0xfc, 0xfd, 0xffff, 2, 65, 0]].concat();
        let text = String::from_utf8(printer.text(&buffer)).unwrap();
        assert_eq!(text, "f4 = 1.00,2.00,3.00,4.00 uc = 0xfa,0xfb,0xfc,0xfd -1% ab  |A %q");
    }
}
