//! Arithmetic on integers of over 64 bits, a word at a time. Optimisers make them of closed forms for loops, and of
//! neighbouring values.

use super::{Code, Operand};
use crate::read::error::{Result, unsupported};
use kernlib_ir::builder::I64;
use kernlib_ir::{Binary, Build, Builder, Comparison, Flags, Op, Type, Value};

impl Code<'_, '_> {
    pub(super) fn wide_binary(&mut self, op: Binary, x: Operand, y: Operand) -> Result<Operand> {
        use Binary::*;
        let count = x.held.ty.lanes().into();
        let (xs, ys) = (self.words(x, count + 1, op == SShr), self.words(y, count, false));
        let (above, xs, b) = (xs[count], &xs[..count], &mut self.b);
        let words = match op {
            And | Or | Xor => return Ok(self.emit(Op::Binary(op), Flags::empty(), &[x, y], x.held)),
            SMin | SMax | UMin | UMax => {
                let is_less =
                    self.compare(if matches!(op, SMin | SMax) { Comparison::SLt } else { Comparison::ULt }, x, y);
                return Ok(if matches!(op, SMin | UMin) {
                    self.select(is_less, x, y)
                } else {
                    self.select(is_less, y, x)
                });
            }
            Add => sum(b, xs, &ys, 0),
            Sub => {
                let inverted: Vec<Value> = ys.iter().map(|&word| b.binary_with(Xor, word, u64::MAX)).collect();
                sum(b, xs, &inverted, 1)
            }
            Mul => product(b, xs, &ys),
            Shl | UShr | SShr => shifted(b, op == Shl, xs, above, ys[0]),
            _ => return unsupported(format!("a division of integers of {} bits", x.held.bits())),
        };
        Ok(self.join_words(&words, x.held))
    }

    pub(super) fn wide_compare(&mut self, test: Comparison, x: Operand, y: Operand) -> Value {
        use Comparison::*;
        let (count, is_signed) = (x.held.ty.lanes().into(), matches!(test, SLt | SLe | SGt | SGe));
        let (xs, ys) = (self.words(x, count, is_signed), self.words(y, count, is_signed));
        let unsigned = [(SLt, ULt), (SLe, ULe), (SGt, UGt), (SGe, UGe)].into_iter().find(|&(signed, _)| signed == test);
        let (b, lower_test) = (&mut self.b, unsigned.map_or(test, |(_, unsigned)| unsigned));
        // The highest words that differ decide.
        (1..count).fold(b.compare(lower_test, xs[0], ys[0]), |below, index| {
            let here = b.compare(if index + 1 == count { test } else { lower_test }, xs[index], ys[index]);
            let are_equal = b.compare(Eq, xs[index], ys[index]);
            b.select(are_equal, below, here)
        })
    }
}

fn sum(b: &mut Builder, xs: &[Value], ys: &[Value], first_carry: u64) -> Vec<Value> {
    let mut carry = b.constant(I64, first_carry);
    let add = |(&x, &y): (&Value, &Value)| {
        let partial = b.binary(Binary::Add, x, y);
        let word = b.binary(Binary::Add, partial, carry);
        let wraps = [b.compare(Comparison::ULt, partial, x), b.compare(Comparison::ULt, word, partial)];
        let wraps = b.op(Op::Binary(Binary::Or), &wraps, Type::BOOL);
        carry = b.resize(wraps, I64);
        word
    };
    xs.iter().zip(ys).map(add).collect()
}

fn product(b: &mut Builder, xs: &[Value], ys: &[Value]) -> Vec<Value> {
    let zero = b.constant(I64, 0);
    let mut total = vec![zero; xs.len()];
    for (place, &y) in ys.iter().enumerate() {
        for (op, place) in [(Binary::Mul, place), (Binary::UMulHigh, place + 1)] {
            let word = |index: usize| index.checked_sub(place).map_or(zero, |index| b.binary(op, xs[index], y));
            let row: Vec<Value> = (0..xs.len()).map(word).collect();
            total = sum(b, &total, &row, 0);
        }
    }
    total
}

/// `above` is what comes in from the top. Whole words move first, and then the bits within them.
fn shifted(b: &mut Builder, is_left: bool, xs: &[Value], above: Value, count: Value) -> Vec<Value> {
    let neighbour = |words: &[Value], index: usize, distance: usize| {
        let index = if is_left { index.checked_sub(distance) } else { Some(index + distance) };
        index.and_then(|index| words.get(index)).copied().unwrap_or(above)
    };
    let mut words = xs.to_vec();
    for distance in (0..).map(|log| 1 << log).take_while(|&distance| distance < xs.len()) {
        let bit = b.binary_with(Binary::And, count, 64 * distance as u64);
        let moves = b.compare_with(Comparison::Ne, bit, 0);
        words = (0..xs.len()).map(|index| b.select(moves, neighbour(&words, index, distance), words[index])).collect();
    }
    let (onward, back) = if is_left { (Binary::Shl, Binary::UShr) } else { (Binary::UShr, Binary::Shl) };
    let rest = b.binary_with(Binary::Xor, count, 63);
    let word = |index| {
        let (own, incoming) = (b.binary(onward, words[index], count), neighbour(&words, index, 1));
        // Two shifts, since one of 64 would be one of none.
        let incoming = b.binary_with(back, incoming, 1);
        let incoming = b.binary(back, incoming, rest);
        b.binary(Binary::Or, own, incoming)
    };
    (0..xs.len()).map(word).collect()
}
