//! What the work-items of a sub-group or a work-group compute together.

mod ballot;
mod non_uniform;
mod sub_group;
mod work_group;

pub(crate) use sub_group::ids as sub_group_ids;

use crate::combiner::Combiner;
use crate::{Builtin, ClType, Overload};
use kernlib_ir::Primitive;
use kernlib_ir::trace::*;

pub(crate) fn builtins() -> Vec<Builtin> {
    [sub_group::builtins, ballot::builtins, non_uniform::builtins, work_group::builtins]
        .iter()
        .flat_map(|list| list())
        .collect()
}

/// Whose values a work-item gets combined.
#[derive(Clone, Copy, PartialEq)]
enum Span {
    All,
    UpToOwn,
    BeforeOwn,
}

/// A reduction or a scan.
#[derive(Clone, Copy)]
struct Fold {
    span: Span,
    combiner: Combiner,
    ty: Primitive,
}

impl Fold {
    fn combine(self, earlier: Dyn, later: Dyn) -> Dyn {
        self.combiner.apply(self.ty, earlier, later)
    }

    fn identity(self) -> Dyn {
        self.combiner.identity(self.ty)
    }
}

/// The reductions and scans of one kind of `group`, which `body` carries out.
fn folds(group: &str, types: Vec<Primitive>, body: fn(Fold, Dyn) -> Dyn) -> Vec<Builtin> {
    let mut all = Vec::new();
    for (span, word, summary) in [
        (Span::All, "reduce", "Combines the values of all work-items of the group."),
        (Span::UpToOwn, "scan_inclusive", "Combines the values of the group's work-items up to this one."),
        (Span::BeforeOwn, "scan_exclusive", "Combines the values of the group's work-items before this one."),
    ] {
        for combiner in [Combiner::Add, Combiner::Min, Combiner::Max] {
            let (name, types) = (format!("{group}_{word}_{}", combiner.name()), types.clone());
            all.push(Builtin::whole(name.clone(), summary, move |_| {
                let overload = |&ty: &Primitive| {
                    Overload::whole(&name, [ty.into()], ClType::from(ty), move |args| {
                        body(Fold { span, combiner, ty }, args[0])
                    })
                };
                types.iter().map(overload).collect()
            }));
        }
    }
    all
}

/// The votes of one kind of `group`, from whether a condition holds in `any` of its work-items.
fn votes(group: &str, any: fn(Val<bool>) -> Val<bool>) -> [Builtin; 2] {
    let vote = |word, body: fn(_, Val<i32>) -> Val<bool>| {
        Overload::whole(format!("{group}_{word}"), [ClType::INT], ClType::INT, move |args| {
            body(any, args[0].typed()).cast::<i32>()
        })
    };
    [
        Builtin::single(
            "Whether x is not zero in some active work-item of the group.",
            vote("any", |any, x| any(x.differs(0))),
        ),
        Builtin::single(
            "Whether x is not zero in every active work-item of the group.",
            vote("all", |any, x| !any(x.equals(0))),
        ),
    ]
}
