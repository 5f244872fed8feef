//! Structs and vectors as arguments of `kernlib run`. NumPy writes the inputs and judges the outputs.

use crate::{Workshop, assert_refused};
use kernlib_testkit::stdout_of;

const BODIES: &str = "typedef struct { uchar tag; float3 at; struct { short id[2]; } part; double mass; } Body;
    kernel void k(global Body *bodies, Body step, global Body *copies) {
        global Body *own = bodies + get_global_id(0);
        own->tag += step.tag; own->at += step.at; own->part.id[1] += step.part.id[1]; own->mass *= step.mass;
        copies[get_global_id(0)] = *own;
    }";

/// `Body`, with its fields in this byte `order`.
const DTYPE: &str = "def body(order='<', mass='f8', size=48):
    formats = ['u1', (order + 'f4', 3), [('id', order + 'i2', (2,))], order + mass]
    return dtype(dict(names=['é tag', 'at', 'part', 'mass'], formats=formats, offsets=[0, 16, 32, 40], itemsize=size))\n";

#[test]
fn a_struct_is_its_numbers_and_a_structured_array_fits_a_pointer_to_one() {
    for (place, order) in [("cpu", '<'), ("interp", '>')] {
        let shop = Workshop::new().with("k.cl", BODIES);
        shop.numpy(&format!("{DTYPE}a = ones(4, body('{order}')); a['mass'] = arange(4); save('a.npy', a)"));
        stdout_of(
            &mut shop.run(&format!("k.cl --on {place} --global 4 inout:a.npy:b.npy 200,1,2,3,0,-7,2.5 out:c.npy")),
        );
        shop.numpy(&format!(
            "{DTYPE}b, c = load('b.npy'), load('c.npy')
assert b.dtype == body() and c.dtype.names == ('tag', 'at', 'part.id', 'mass') and c.dtype.itemsize == 48
assert (b['é tag'] == 201).all() and (b['at'] == [2, 3, 4]).all() and (b['part']['id'] == [1, -6]).all()
assert (c['mass'] == 2.5 * arange(4)).all() and (c['part.id'] == [1, -6]).all()"
        ));
    }
}

#[test]
fn what_does_not_fit_a_struct_or_a_vector_is_refused() {
    let shop = Workshop::new().with("k.cl", BODIES).with("v.cl", "kernel void k(global float4 *v) { v->x = 1; }");
    shop.numpy(&format!(
        "{DTYPE}save('a.npy', ones(4, body())); save('long.npy', ones(4, body(mass='i8')))
save('wide.npy', ones(4, body(size=64))); save('rows.npy', ones((4, 3), 'f4'))"
    ));
    let refused = |args: &str, status, words: &[&str]| {
        assert_refused(&mut shop.run(&format!("{args} --on cpu --global 1")), status, words);
    };
    refused("k.cl in:a.npy 1,2 out:c.npy", 2, &["`Body step` takes 7 numbers"]);
    refused("k.cl in:a.npy 256,1,2,3,0,0,0 out:c.npy", 2, &["`Body step`", "256"]);
    refused("k.cl in:long.npy 0,0,0,0,0,0,0 out:c.npy", 1, &["at byte 40 it has int64, and `mass` is float64"]);
    refused("k.cl in:wide.npy 0,0,0,0,0,0,0 out:c.npy", 1, &["64 bytes", "the struct has 48"]);
    refused("v.cl in:a.npy", 1, &["it holds structs", "float32"]);
    refused("v.cl in:rows.npy", 1, &["[4, 3]", "takes 4 numbers"]);
}
