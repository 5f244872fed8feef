//! Functions that pick lanes or bits, or look at all of a vector's lanes.

use crate::integer::saturate;
use crate::lanewise::{Expected, Reference};
use crate::samples::{Columns, edges, integer, random, wrap};
use crate::subject::Subject;

pub fn selection(subject: &Subject) -> Reference {
    let (ty, lanes) = subject.result();
    let deciding_bits = if lanes == 1 { u64::MAX } else { 1 << (ty.bits() - 1) };
    match subject.name() {
        "bitselect" => Box::new(|args| Expected::Bits(args[0] & !args[2] | args[1] & args[2])),
        _ => Box::new(move |args| Expected::Bits(args[usize::from(args[2] & deciding_bits != 0)])),
    }
}

pub fn check(subject: &Subject) {
    let (mut rng, (result, result_lanes)) = (subject.rng(), subject.result());
    let shapes: Vec<_> = (0..subject.overload.params.len()).map(|index| subject.param(index)).collect();
    let mut columns: Columns = vec![Vec::new(); shapes.len()];
    for (column, &(ty, lanes)) in columns.iter_mut().zip(&shapes) {
        let edges = edges(ty);
        for _ in 0..64 {
            // Some vectors have one value throughout, or `all` would hardly ever hold.
            let throughout = rng.bool().then(|| edges[rng.usize(..edges.len())]);
            column.extend((0..lanes).map(|_| throughout.unwrap_or_else(|| random(&mut rng, ty))));
        }
    }
    for (call, got) in subject.map(columns.clone()).chunks(result_lanes).enumerate() {
        let args: Vec<&[u64]> =
            columns.iter().zip(&shapes).map(|(column, &(_, lanes))| &column[call * lanes..][..lanes]).collect();
        let numbers = |index: usize| args[index].iter().map(|&bits| integer(bits, shapes[index].0)).collect::<Vec<_>>();
        let expected = match subject.name() {
            "any" => vec![numbers(0).iter().any(|&lane| lane < 0).into()],
            "all" => vec![numbers(0).iter().all(|&lane| lane < 0).into()],
            "dot" | "dot_acc_sat" => {
                let sum: i128 = numbers(0).iter().zip(numbers(1)).map(|(a, b)| a * b).sum();
                vec![wrap(saturate(sum + if args.len() == 3 { numbers(2)[0] } else { 0 }, result), result)]
            }
            _ => {
                let (mask, sources) = args.split_last().unwrap();
                let lanes = sources.concat();
                mask.iter().map(|&index| lanes[index as usize % lanes.len()]).collect()
            }
        };
        assert_eq!(got, expected, "{subject} of {args:x?}");
    }
}
