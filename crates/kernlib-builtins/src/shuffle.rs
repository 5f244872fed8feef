//! Vectors made of chosen lanes of others.

use crate::{Builtin, ClType, Overload, unsigned_of_width};
use kernlib_ir::trace::*;
use kernlib_ir::{Primitive, Scalar};

const WIDTHS: [u16; 4] = [2, 4, 8, 16];

pub(crate) fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::whole("shuffle", "The lanes of x that a mask names.", |_| overloads("shuffle", 1)),
        Builtin::whole("shuffle2", "The lanes of x followed by y that a mask names.", |_| overloads("shuffle2", 2)),
    ]
}

fn overloads(name: &'static str, sources: usize) -> Vec<Overload<'static>> {
    let overload = |element: Primitive, from, to| {
        let mut params = vec![ClType::of(element, from); sources];
        params.push(ClType::of(unsigned_of_width(element), to));
        Overload::whole(name, params, ClType::of(element, to), move |args| {
            let picked: Vec<Dyn> =
                args[sources].lanes().into_iter().map(|index| pick(&args[..sources], word(index))).collect();
            Dyn::from_lanes(&picked)
        })
    };
    let widths = || WIDTHS.into_iter().flat_map(|from| WIDTHS.map(|to| (from, to)));
    Primitive::numbers().flat_map(|element| widths().map(move |(from, to)| overload(element, from, to))).collect()
}

fn word(index: Dyn) -> Val<u32> {
    match index.scalar() {
        Scalar::Int(8) => index.typed::<u8>().cast(),
        Scalar::Int(16) => index.typed::<u16>().cast(),
        Scalar::Int(64) => index.typed::<u64>().cast(),
        _ => index.typed(),
    }
}

/// Only as many bits of the index count as are needed to name a lane.
fn pick(sources: &[Dyn], index: Val<u32>) -> Dyn {
    let lanes = i64::from(sources[0].ty().lanes());
    let within = index & (lanes - 1);
    match sources {
        [x, y] => select(index.has_any(lanes), y.lane(within), x.lane(within)),
        _ => sources[0].lane(within),
    }
}
