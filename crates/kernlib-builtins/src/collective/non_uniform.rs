//! Votes, reductions and scans among the active lanes of a sub-group: those that have come to the call together.
//!
//! No branch here depends on the lane, so the lanes stay together, and no value is taken from an inactive one.

use super::ballot::{Lanes, active, ballot, before_own, count, first, last, leading, up_to_own};
use super::sub_group::{from_lane, full_size, lane};
use super::{Fold, Span, votes};
use crate::combiner::Combiner;
use crate::{Builtin, ClType, Overload};
use kernlib_ir::trace::*;
use kernlib_ir::{Comparison, Op, Primitive, Relations};

pub(super) fn builtins() -> Vec<Builtin> {
    let elect = Overload::whole("sub_group_elect", [], ClType::INT, |_| lane().equals(first(active())).cast::<i32>());
    let of_numbers = |name, summary, result: Option<ClType>, body: fn(Primitive, Dyn) -> Dyn| {
        let overload = move |ty: Primitive| {
            Overload::whole(name, [ty.into()], result.unwrap_or(ty.into()), move |args| body(ty, args[0]))
        };
        Builtin::whole(name, summary, move |_| Primitive::numbers().map(overload).collect())
    };
    let mut all = vec![
        Builtin::single("Whether this is the first active work-item.", elect),
        of_numbers("sub_group_broadcast_first", "The value of the first active work-item.", None, |_, x| of_first(x)),
        of_numbers(
            "sub_group_non_uniform_all_equal",
            "Whether x is the same in all active work-items.",
            Some(ClType::INT),
            all_equal,
        ),
    ];
    all.extend(votes("sub_group_non_uniform", |condition| ballot(condition).differs(0)));
    for (span, word, summary) in [
        (Span::All, "reduce", "Combines the values of all active work-items."),
        (Span::UpToOwn, "scan_inclusive", "Combines the values of the active work-items up to this one."),
        (Span::BeforeOwn, "scan_exclusive", "Combines the values of the active work-items before this one."),
    ] {
        all.extend(folds(&format!("sub_group_non_uniform_{word}"), summary, span, &[]));
    }
    let summary = "Combines the values of the active work-items in this one's cluster.";
    all.extend(folds("sub_group_clustered_reduce", summary, Span::All, &[ClType::UINT]));
    all
}

fn of_first(value: Dyn) -> Dyn {
    from_lane(value, first(active()))
}

fn all_equal(ty: Primitive, value: Dyn) -> Dyn {
    let unequal = if ty.format().is_some() { Comparison::Float(!Relations::EQUAL) } else { Comparison::Ne };
    ballot(Val::apply(Op::Compare(unequal), &[value, of_first(value)])).equals(0).cast::<i32>().erase()
}

/// The builtins whose names begin with `stem`. After the value they take `more`: nothing, or the size of a cluster.
fn folds(stem: &str, summary: &'static str, span: Span, more: &'static [ClType]) -> Vec<Builtin> {
    use Combiner::*;
    let builtin = |name: String, combiner, types: Vec<Primitive>, body: fn(Fold, Dyn, Cluster) -> Dyn| {
        Builtin::whole(name.clone(), summary, move |_| {
            let overload = |&ty: &Primitive| {
                Overload::whole(&name, [&[ty.into()], more].concat(), ClType::from(ty), move |args| {
                    let cluster = args.get(1).map_or_else(Cluster::whole, |size| Cluster::of(size.typed()));
                    body(Fold { span, combiner, ty }, args[0], cluster)
                })
            };
            types.iter().map(overload).collect()
        })
    };
    let on_numbers = [Add, Mul, Min, Max, And, Or, Xor].map(|combiner| {
        let types = Primitive::numbers().filter(|ty| ty.format().is_none() || combiner.takes_floats());
        builtin(format!("{stem}_{}", combiner.name()), combiner, types.collect(), fold_numbers)
    });
    let on_truths = [And, Or, Xor].map(|combiner| {
        builtin(format!("{stem}_logical_{}", combiner.name()), combiner, vec![Primitive::Int], fold_truths)
    });
    on_numbers.into_iter().chain(on_truths).collect()
}

/// The run of lanes within which this one's values are combined.
#[derive(Clone, Copy)]
struct Cluster {
    size: Val<u32>,
    lanes: Lanes,
}

impl Cluster {
    fn whole() -> Self {
        Self { size: full_size(), lanes: Val::new(-1) }
    }

    /// A CPU's sub-group may be shorter than a kernel expects, and is then one cluster.
    fn of(size: Val<u32>) -> Self {
        let size = size.min(full_size());
        Self { size, lanes: leading(size) << (lane() & -size).cast::<u64>() }
    }
}

/// Each lane links to the active one before it. In each round it takes over that lane's partial result and its link,
/// and so doubles the run of values that it has combined.
fn fold_numbers(fold: Fold, value: Dyn, cluster: Cluster) -> Dyn {
    let members = active() & cluster.lanes;
    let exists = |link: Val<u32>| link.differs(-1);
    let follow = |value: Dyn, link: Val<u32>| from_lane(value, exists(link).select(link, lane()));
    let round = |(run, link, partial): (Val<u32>, Val<u32>, Dyn)| {
        let combined = fold.combine(follow(partial, link), partial);
        (run * 2, follow(link.erase(), link).typed(), select(exists(link), combined, partial))
    };
    let previous = last(members & before_own());
    let (.., up_to_own) = repeat_while((Val::new(1), previous, value), |(run, ..)| run.below(cluster.size), round);
    match fold.span {
        Span::All => from_lane(up_to_own, last(members)),
        Span::UpToOwn => up_to_own,
        Span::BeforeOwn => select(exists(previous), follow(up_to_own, previous), fold.identity()),
    }
}

fn fold_truths(fold: Fold, value: Dyn, cluster: Cluster) -> Dyn {
    let voters = match fold.span {
        Span::All => cluster.lanes,
        Span::UpToOwn => up_to_own(),
        Span::BeforeOwn => before_own(),
    };
    let holds = value.typed::<i32>().differs(0);
    let result = match fold.combiner {
        Combiner::And => (ballot(!holds) & voters).equals(0),
        Combiner::Or => (ballot(holds) & voters).differs(0),
        _ => count(ballot(holds) & voters).has_any(1),
    };
    result.cast::<i32>().erase()
}
