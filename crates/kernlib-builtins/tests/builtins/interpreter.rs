//! Runs the checks on the interpreter, for every target's platform and profiles.

use crate::subject::{LOCAL_BYTES, PRIVATE_BYTES, Subject, fingerprint, has_floats, may_diverge, shape, space};
use kernlib_builtins::{Accuracy, Chapter, ClType, Overload, OverloadBody, Platform};
use kernlib_ir::interpret::{Argument, NdRange, Program};
use kernlib_ir::trace::*;
use kernlib_ir::{AddressSpace, Cast, Flags, Linkage, Module, Op, Primitive, Profile, Query, Scope, Tree, Type};
use rayon::prelude::*;
use std::collections::HashMap;

/// Each target's platforms, the fullest first.
fn platforms() -> Vec<Platform> {
    let mut all = vec![Platform::full(kernlib_run::cuda_target().profile)];
    for target in &kernlib_libclc::TARGETS {
        for platform in target.profiles().into_iter().map(|profile| Platform { profile, ..target.platform() }) {
            let is_new = |same: &dyn Fn(&Platform) -> bool| !all.iter().any(same);
            if is_new(&|seen| seen.profile == platform.profile) || is_new(&|seen| seen.size == platform.size) {
                all.push(platform);
            }
        }
    }
    all
}

pub fn check_everywhere(chapter: Chapter) {
    let platforms = platforms();
    chapter.builtins().par_iter().for_each(|builtin| {
        let mut tried: HashMap<String, Vec<(Tree, Profile)>> = HashMap::new();
        for (index, platform) in platforms.iter().enumerate() {
            for overload in
                builtin.overloads(platform).iter().filter(|overload| is_worth_it(chapter, overload, index, platform))
            {
                let tried = tried.entry(overload.to_string()).or_default();
                let kernel = kernel(overload, platform);
                // Code for a machine that may flush must also be right on one that does not.
                for machine in [platform.profile, Profile { subnormals: true, ..platform.profile }] {
                    let behaves_alike = |other: &Profile| {
                        (other.subnormals, other.exact_division) == (machine.subnormals, machine.exact_division)
                    };
                    if !tried.iter().any(|(tree, other)| behaves_alike(other) && *tree == kernel) {
                        check(chapter, overload, platform, &kernel, machine, tried.is_empty());
                        tried.push((kernel.clone(), machine));
                    }
                }
            }
        }
        assert!(!tried.is_empty(), "no overload of {} was tried", builtin.name);
    });
}

/// The first platform tries nearly everything, and the others only what a profile or the width of `size_t` can change.
fn is_worth_it(chapter: Chapter, overload: &Overload, platform_index: usize, platform: &Platform) -> bool {
    let is_wrapper = matches!(overload.body, OverloadBody::Lanewise { lanes: 2.., .. });
    let one_in = |count| fingerprint(overload.to_string()).is_multiple_of(count);
    if platform_index == 0 {
        return !(chapter == Chapter::Conversion && is_wrapper) || one_in(8);
    }
    let has_size = overload.params.iter().chain(&overload.result).any(|&ty| ty == ClType::SIZE);
    match chapter {
        Chapter::LoadStore | Chapter::AsyncCopy | Chapter::Shuffle | Chapter::Atomic | Chapter::Collective => {
            one_in(16)
        }
        _ => !is_wrapper && (has_floats(overload) || has_size && platform.size == Primitive::UInt),
    }
}

fn check(chapter: Chapter, overload: &Overload, platform: &Platform, kernel: &Tree, machine: Profile, thorough: bool) {
    let function = kernel.clone().lower(overload.to_string(), Linkage::External);
    let program =
        Program::new(&Module::default(), &function, machine).unwrap_or_else(|fault| panic!("{overload}: {fault}"));
    let launch = |range: &NdRange, buffers: &mut [Vec<u8>]| {
        let args = buffers
            .iter_mut()
            .enumerate()
            .map(|(index, bytes)| Argument::Buffer { name: format!("buffer {index}"), bytes });
        program.launch(range, args.collect()).unwrap_or_else(|fault| panic!("{overload}: {fault}"));
    };
    let sub_groups: &[u32] = if matches!(chapter, Chapter::SubGroup | Chapter::Collective) { &[32, 64] } else { &[32] };
    for &sub_group in sub_groups {
        crate::check(
            chapter,
            &Subject { overload, platform: *platform, thorough, sub_group, any_range: true, launch: &launch },
        );
    }
}

/// The kernel that [`crate::subject`] describes.
fn kernel(overload: &Overload, platform: &Platform) -> Tree {
    let buffers = overload.params.iter().map(|&ty| usize::from(ty != ClType::EVENT) + usize::from(space(ty).is_some()));
    trace(platform.profile, &vec![Type::pointer(AddressSpace::Global); buffers.sum::<usize>() + 1], |buffers| {
        let mut buffers = buffers.iter().copied();
        let mut next = || buffers.next().unwrap();
        let global_id = |d| query(Query::GroupId(d)) * query(Query::EnqueuedLocalSize(d)) + query(Query::LocalId(d));
        let item = linear(global_id, Query::GlobalSize);
        let word = |buffer: Dyn, lanes: usize, lane: usize| {
            buffer.offset(u64::TYPE, (item * lanes as i64 + lane as i64).erase())
        };
        let mut staged = Vec::new();
        let mut args = Vec::new();
        for &ty in &overload.params {
            let (element, lanes) = shape(ty, platform);
            args.push(match space(ty) {
                _ if ty == ClType::EVENT => Dyn::constant(ty.ir(platform), 0),
                Some(space) => pointer(space, next(), next(), item, &mut staged),
                None => {
                    let buffer = next();
                    Dyn::from_lanes(
                        &(0..lanes)
                            .map(|lane| word(buffer, lanes, lane).load(element.scalar().into(), 8))
                            .collect::<Vec<_>>(),
                    )
                }
            });
        }
        staged.iter().for_each(|stage| stage.copy(stage.place, stage.buffer));
        let out = next();
        let call = || {
            let results = overload.record(&args, |definition, args| definition.call(args, Accuracy::Fast));
            staged.iter().for_each(|stage| stage.copy(stage.buffer, stage.place));
            if let Some(result) = results.first().filter(|_| overload.result != Some(ClType::EVENT)) {
                let lanes = result.lanes();
                lanes.iter().enumerate().for_each(|(index, &lane)| word(out, lanes.len(), index).store(lane, 8));
            }
        };
        match overload.result.filter(|_| may_diverge(overload)) {
            Some(ty) => when(word(out, shape(ty, platform).1, 0).load(u64::TYPE, 8).typed::<u64>().equals(0), call),
            None => call(),
        }
    })
}

fn query(fact: Query) -> Val<u64> {
    Val::apply(Op::Query(fact), &[])
}

fn linear(id: impl Fn(u8) -> Val<u64>, size: fn(u8) -> Query) -> Val<u64> {
    (id(2) * query(size(1)) + id(1)) * query(size(0)) + id(0)
}

/// Local or private memory that stands in for a buffer.
struct Stage {
    place: Dyn,
    buffer: Dyn,
    bytes: Val<u64>,
    is_local: bool,
}

impl Stage {
    fn copy(&self, to: Dyn, from: Dyn) {
        let barrier = || self.is_local.then(|| emit(Op::Barrier(Scope::WorkGroup), Flags::empty(), &[], &[]));
        let (first, step) = if self.is_local {
            (query(Query::LocalId(0)), query(Query::LocalSize(0)))
        } else {
            (Val::new(0), Val::new(1))
        };
        barrier();
        repeat_while(
            first,
            |at| at.below(self.bytes),
            |at| {
                to.offset(u8::TYPE, at.erase()).store(from.offset(u8::TYPE, at.erase()).load(u8::TYPE, 1), 1);
                at + step
            },
        );
        barrier();
    }
}

fn pointer(space: AddressSpace, buffer: Dyn, layout: Dyn, item: Val<u64>, staged: &mut Vec<Stage>) -> Dyn {
    let layout = layout.load(Type::of(Primitive::ULong.scalar(), 2), 8).lanes();
    let (size, stride) = (layout[0].typed::<u64>(), layout[1].typed::<u64>());
    let own = |base: Dyn| base.offset(u8::TYPE, (item * stride).erase());
    match space {
        AddressSpace::Local => {
            // Requests of one size would share their memory.
            let place = Dyn::apply(Op::Scratch((LOCAL_BYTES + staged.len()) as u32), &[], Type::pointer(space));
            staged.push(Stage { place, buffer, bytes: size, is_local: true });
            own(place)
        }
        AddressSpace::Private => {
            let count = Dyn::constant(u32::TYPE, PRIVATE_BYTES as u64);
            let place = Dyn::apply(Op::Allocate { element: u8::TYPE, align: 128 }, &[count], Type::pointer(space));
            staged.push(Stage {
                place,
                buffer: own(buffer),
                bytes: stride.equals(0).select(size, stride),
                is_local: false,
            });
            place
        }
        _ => Dyn::apply(Op::Cast(Cast::AddressSpace), &[own(buffer)], Type::pointer(space)),
    }
}
