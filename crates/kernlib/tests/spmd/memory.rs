//! Every array here lies against a page that faults, so a touch by an inactive lane or past a tail ends the test.

use crate::{Case, Number, panic_message};
use kernlib::cache::{self, Hint};
use kernlib::{F16, InstructionSet, Integer, Isa, Mask, Vector, foreach};
use std::ops::{Deref, DerefMut};
use std::ptr;

/// A multiple of every page size.
const PAGE: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Guard {
    Before,
    After,
}

struct Guarded<T> {
    pages: *mut libc::c_void,
    elements: *mut [T],
}

impl<T: Copy> Guarded<T> {
    fn new(elements: &[T], guard: Guard) -> Self {
        let start = match guard {
            Guard::Before => PAGE,
            Guard::After => 2 * PAGE - size_of_val(elements),
        };
        // SAFETY: the mapping is fresh, and its middle page has room for the elements.
        unsafe {
            let pages =
                libc::mmap(ptr::null_mut(), 3 * PAGE, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0);
            assert_eq!(libc::mprotect(pages.byte_add(PAGE), PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
            let first = pages.byte_add(start).cast::<T>();
            first.copy_from(elements.as_ptr(), elements.len());
            Self { pages, elements: ptr::slice_from_raw_parts_mut(first, elements.len()) }
        }
    }
}

impl<T> Deref for Guarded<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the mapping lives as long as `self`.
        unsafe { &*self.elements }
    }
}

impl<T> DerefMut for Guarded<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the mapping lives as long as `self`.
        unsafe { &mut *self.elements }
    }
}

impl<T> Drop for Guarded<T> {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from the mapping any more.
        unsafe { libc::munmap(self.pages, 3 * PAGE) };
    }
}

impl<S: Isa> Case<S> {
    /// Numbers in guarded memory, and their copy for a model to work on.
    fn memory<T: Number>(&mut self, len: usize, guard: Guard) -> (Guarded<T>, Vec<T>) {
        let model = self.numbers(len);
        (Guarded::new(&model, guard), model)
    }
}

property!(masked_and_packed_accesses_touch_only_active_lanes = masked: i8, u16, F16, f32, i64; twice u32);

fn masked<T: Number, S: Isa>(case: &mut Case<S>) {
    let ((x, lanes), (mask, active)) = (case.vector::<T>(), case.mask());
    let (skipped, end) = (active.first().map_or(0, |&first| first), active.last().map_or(0, |last| last + 1));

    let (mut memory, mut model) = case.memory::<T>(end, Guard::After);
    case.assert_active("load_masked", Vector::load_masked(&memory, mask), &active, |_, lane| model[lane]);
    x.store_masked(&mut memory, mask);
    active.iter().for_each(|&lane| model[lane] = lanes[lane]);
    case.assert_same("store_masked", &*memory, &model);

    let mut memory = Guarded::new(&vec![T::default(); end - skipped], Guard::Before);
    let first = memory.as_mut_ptr().wrapping_sub(skipped);
    // SAFETY: only inactive lanes are outside the array.
    let read_back = unsafe {
        x.write_masked(first, mask);
        Vector::read_masked(first, mask)
    };
    case.assert_active("write_masked and read_masked", read_back, &active, |_, lane| lanes[lane]);

    let (mut memory, model) = case.memory::<T>(active.len(), Guard::After);
    case.assert_active("load_packed", Vector::load_packed(&memory, mask), &active, |rank, _| model[rank]);
    assert_eq!(x.store_packed(&mut memory, mask), active.len());
    case.assert_same("store_packed", &*memory, &Vec::from_iter(active.iter().map(|&lane| lanes[lane])));
}

property!(gathers_and_scatters_with_i32_indices_touch_only_active_lanes = with_i32: u8, F16, f32, i64; twice i32);
property!(gathers_and_scatters_with_u64_indices_touch_only_active_lanes = with_u64: i16, f32, f64);
property!(gathers_and_scatters_with_u32_indices_touch_only_active_lanes = with_u32: i32);

fn with_i32<T: Number, S: Isa>(case: &mut Case<S>) {
    indexed::<T, i32, S>(case, -1000);
}

fn with_u64<T: Number, S: Isa>(case: &mut Case<S>) {
    indexed::<T, u64, S>(case, 1 << 40);
}

fn with_u32<T: Number, S: Isa>(case: &mut Case<S>) {
    indexed::<T, u32, S>(case, (1 << 31) - 10);
}

/// The forms on pointers are given offsets that are greater by `shift`, from a base that is as much lower.
fn indexed<T: Number, I: Number + Integer, S: Isa>(case: &mut Case<S>, shift: isize) {
    const LEN: usize = 20;
    let ((x, lanes), (mask, active)) = (case.vector::<T>(), case.mask());
    let (inside, places) = case.small::<I>(LEN as i128 - 1);
    let place = |lane: usize| places[lane].whole() as usize;
    let (guard, outside) = if case.random.bool() { (Guard::Before, -1) } else { (Guard::After, LEN as i128) };
    let indices = mask.select(inside, I::of(outside));
    let (mut memory, mut model) = case.memory::<T>(LEN, guard);

    case.assert_active("gather", Vector::gather(&memory, indices, mask), &active, |_, lane| model[place(lane)]);
    x.scatter(&mut memory, indices, mask);
    active.iter().for_each(|&lane| model[place(lane)] = lanes[lane]);
    case.assert_same("scatter", &*memory, &model);

    let (y, lanes) = case.vector::<T>();
    let (base, offsets) = (memory.as_mut_ptr().wrapping_offset(-shift), indices + I::of(shift as i128));
    // SAFETY: only inactive lanes are outside the array.
    let read_back = unsafe {
        y.write_scattered(base, offsets, mask);
        Vector::read_gathered(base, offsets, mask)
    };
    active.iter().for_each(|&lane| model[place(lane)] = lanes[lane]);
    case.assert_same("write_scattered", &*memory, &model);
    case.assert_active("read_gathered", read_back, &active, |_, lane| model[place(lane)]);
}

property!(foreach_visits_each_index_once_and_nothing_past_the_tail = spans: u8, f32, i64; twice f32);

fn spans<T: Number, S: Isa>(case: &mut Case<S>) {
    let (start, end) = (case.random.usize(..10), case.random.usize(..80));
    let ((mut from, mut from_model), (mut to, mut to_model)) =
        (case.memory::<T>(end, Guard::After), case.memory::<T>(end, Guard::After));
    for span in foreach(case.isa, start..end) {
        span.store(span.load(&from), &mut to);
        span.store(span.indices::<u32>().cast::<T>(), &mut from);
    }
    (start..end).for_each(|index| to_model[index] = std::mem::replace(&mut from_model[index], T::of(index as i128)));
    case.assert_same("foreach", &[&*from, &*to], &[&from_model, &to_model]);
}

property!(records_split_into_fields_and_back = records: f32, f64, u8);

fn records<T: Number, S: Isa>(case: &mut Case<S>) {
    fn with_fields<T: Number, S: Isa, const FIELDS: usize>(case: &mut Case<S>) {
        let present = Vec::from_iter(0..case.random.usize(..2 * S::LANES).min(S::LANES));
        let (mut memory, model) = case.memory::<T>(present.len() * FIELDS, Guard::After);
        let fields = Vector::load_fields::<FIELDS>(case.isa, memory.as_chunks().0);
        for (index, field) in fields.into_iter().enumerate() {
            case.assert_active("load_fields", field, &present, |_, record| model[record * FIELDS + index]);
        }
        memory.fill(T::default());
        Vector::store_fields(fields, memory.as_chunks_mut().0);
        case.assert_same("store_fields", &*memory, &model);
    }
    with_fields::<T, S, 2>(case);
    with_fields::<T, S, 3>(case);
    with_fields::<T, S, 4>(case);
}

property!(streaming_and_prefetching_change_no_value_at_any_alignment = streaming: i8, F16, f32, u64);

fn streaming<T: Number, S: Isa>(case: &mut Case<S>) {
    let ((x, lanes), (mask, _), (indices, _)) = (case.vector::<T>(), case.mask(), case.vector::<i32>());
    let (before, after) = (case.random.usize(..2), case.random.usize(..2) * case.random.usize(..=S::LANES));
    let (mut memory, mut model) = case.memory::<T>(before + S::LANES + after, Guard::After);
    for hint in [Hint::L1, Hint::L2, Hint::L3, Hint::Once, Hint::Write] {
        cache::prefetch(&*memory, hint);
        cache::prefetch_at(&memory, indices, mask, hint);
    }
    case.assert_lanes("load_streaming", Vector::load_streaming(case.isa, &memory[before..]), |i| model[before + i]);
    case.assert_same("load_streaming", &cache::load_streaming(&memory[0]), &model[0]);
    cache::stream(&mut memory, |stream| {
        lanes[..before].iter().for_each(|&value| stream.push(value));
        [S::LANES, after].into_iter().for_each(|count| stream.push_vector(x, count));
    });
    model = [&lanes[..before], &lanes, &lanes[..after]].concat();
    case.assert_same("stream", &*memory, &model);
}

#[test]
fn an_active_lane_out_of_bounds_panics_and_writes_nothing() {
    fn check<S: Isa>(isa: S) {
        let (all, last, ones) = (Mask::splat(isa, true), S::LANES - 1, isa.splat(1.0_f32));
        let mut short = Guarded::new(&vec![0.0; last], Guard::After);
        let expected =
            |index: i64| format!("index out of bounds in lane {last}: the len is {last} but the index is {index}");
        assert_eq!(panic_message(|| Vector::load_masked(&short, all)), expected(last as i64));
        assert_eq!(panic_message(|| ones.store_masked(&mut short, all)), expected(last as i64));
        for index in [last as i64, -1, i64::MIN, 1 << 32] {
            assert_eq!(
                panic_message(|| Vector::gather(&short, isa.splat(0).with_lane(last, index), all)),
                expected(index)
            );
        }
        assert_eq!(panic_message(|| ones.scatter(&mut short, isa.splat(0_i32).with_lane(last, -1), all)), expected(-1));
        assert!(panic_message(|| Vector::gather(&[0.0; 300], isa.splat(-1_i8), all)).ends_with("the index is -1"));
        assert!(panic_message(|| Vector::<u8, S>::gather(&[], isa.splat(0_u32), all)).contains("the len is 0"));
        assert!(panic_message(|| Vector::load_packed(&short, all)).contains("out of range"));
        assert!(panic_message(|| ones.store_packed(&mut short, all)).contains("out of range"));
        let span = foreach(isa, 0..S::LANES).next().unwrap();
        assert!(panic_message(|| span.load(&short)).contains("out of range"));
        assert!(panic_message(|| span.store(ones, &mut short)).contains("out of range"));
        assert!(short.iter().all(|&element| element == 0.0));
        assert!(panic_message(|| cache::stream(&mut short, |out| out.push_vector(ones, S::LANES))).contains("full"));
    }
    kernlib::simd! {
        dispatch fn check_on<S: Isa>(isa: S) {
            check(isa);
        }
    }
    InstructionSet::available().for_each(check_on);
}
