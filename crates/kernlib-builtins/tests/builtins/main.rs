//! The values of the builtins outside math, against references that share no code with them.
//!
//! A check sees one overload as a [`Subject`](subject::Subject) that it can launch, and so serves both the interpreter
//! and a GPU. Each check panics on a name that it does not know: no builtin goes untested.

mod atomic;
mod conversion;
mod float;
mod geometric;
mod gpu;
mod group;
mod hard_inputs;
mod integer;
mod interpreter;
mod lanewise;
mod memory;
mod samples;
mod subject;
mod vector;

use kernlib_builtins::Chapter;
use subject::Subject;

fn check(chapter: Chapter, subject: &Subject) {
    let (name, of_floats) = (subject.name(), subject.has_floats());
    match chapter {
        Chapter::Math => unreachable!("kernlib-check measures the math functions"),
        Chapter::Conversion => lanewise::check(subject, conversion::reference(subject)),
        _ if ["any", "all", "shuffle", "shuffle2"].contains(&name) => vector::check(subject),
        _ if ["dot", "dot_acc_sat"].contains(&name) && !of_floats => vector::check(subject),
        _ if ["select", "bitselect"].contains(&name) => lanewise::check(subject, vector::selection(subject)),
        Chapter::Geometric => geometric::check(subject),
        Chapter::Common | Chapter::Relational if of_floats => lanewise::check(subject, float::reference(subject)),
        Chapter::Common | Chapter::Integer | Chapter::IntegerExtensions => {
            lanewise::check(subject, integer::reference(subject))
        }
        Chapter::LoadStore | Chapter::AsyncCopy => memory::check(subject),
        Chapter::Atomic => atomic::check(subject),
        _ => group::check(subject),
    }
}
