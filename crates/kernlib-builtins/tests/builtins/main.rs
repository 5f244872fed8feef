//! The values of the builtins, against references that share no code with them.
//!
//! A check sees one overload as a [`Subject`](subject::Subject) that it can launch, and so serves the interpreter, the
//! CPU and a GPU. Each check panics on a name that it does not know: no builtin goes untested.

mod atomic;
mod conversion;
mod cpu;
mod divergence;
mod float;
mod flushing;
mod geometric;
mod gpu;
mod group;
mod hard_inputs;
mod integer;
mod interpreter;
mod lanewise;
mod math;
mod memory;
mod modelled;
mod non_uniform;
mod norm;
mod opencl_c;
mod samples;
mod subject;
mod vector;

use kernlib_builtins::Chapter;
use subject::Subject;

macro_rules! chapters {
    ($($test:ident: $($chapter:ident)+;)+) => {
        $(#[test]
        fn $test() {
            $(interpreter::check_everywhere(Chapter::$chapter);)+
        })+

        mod on_the_cpu {
            $(#[test]
            fn $test() {
                $(crate::cpu::check(super::Chapter::$chapter);)+
            })+
        }

        mod on_a_gpu {
            $(#[test]
            #[ignore = "needs an NVIDIA GPU"]
            fn $test() {
                $(crate::gpu::check(super::Chapter::$chapter);)+
            })+
        }
    };
}

chapters! {
    integer_functions_match_wide_arithmetic: Integer IntegerExtensions;
    common_functions_match_their_formulas: Common;
    geometric_functions_hold_their_bounds_at_any_scale: Geometric;
    relational_functions_match_rusts_comparisons: Relational;
    shuffles_pick_the_named_lanes: Shuffle;
    conversions_round_and_saturate_as_named: Conversion;
    loads_and_stores_touch_only_their_row: LoadStore;
    atomics_act_one_after_another: Atomic;
    async_copies_move_each_value_once: AsyncCopy;
    work_items_know_where_they_stand: WorkItem SubGroup Synchronization;
    collectives_match_serial_folds: Collective;
}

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
        _ if subject::may_diverge(subject.overload) => non_uniform::check(subject),
        _ => group::check(subject),
    }
}
