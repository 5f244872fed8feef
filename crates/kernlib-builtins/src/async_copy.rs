//! Copies between global and local memory that a whole work-group makes.
//!
//! Each work-item does its share at once, so waiting for an event is waiting for the other work-items.

use crate::synchronization::barrier;
use crate::work_item::{group_volume, local_linear_id};
use crate::{Access, Builtin, ClType, Object, Overload, Platform, WIDTHS, alignment};
use kernlib_ir::AddressSpace::{Generic, Global, Local, Private};
use kernlib_ir::trace::*;
use kernlib_ir::{Primitive, Query, Scope, Type};

pub(crate) fn builtins() -> Vec<Builtin> {
    let copy = |name, summary, strided| Builtin::whole(name, summary, move |platform| copies(name, strided, platform));
    vec![
        copy("async_work_group_copy", "Copies values between global and local memory.", false),
        copy("async_work_group_strided_copy", "Copies values that lie a stride apart in global memory.", true),
        Builtin::whole("wait_group_events", "Waits until the work-group's copies are done.", |_| {
            let params = |space| [ClType::INT, ClType::Pointer(space, Access::Plain, Object::Event)];
            let wait = |space| Overload::whole("wait_group_events", params(space), None, |_| barrier(Scope::WorkGroup));
            [Private, Generic].map(wait).into()
        }),
        Builtin::whole("prefetch", "Says that global memory will be read soon. It does nothing.", |_| {
            let params = |(element, lanes)| {
                [ClType::Pointer(Global, Access::Const, Object::Lanes(element, lanes)), ClType::SIZE]
            };
            all_types().map(|ty| Overload::whole("prefetch", params(ty), None, |_| ())).collect()
        }),
    ]
}

fn all_types() -> impl Iterator<Item = (Primitive, u16)> {
    Primitive::numbers().flat_map(|element| WIDTHS.map(|lanes| (element, lanes)))
}

fn copies(name: &'static str, strided: bool, platform: &Platform) -> Vec<Overload<'static>> {
    let copy = if platform.size == Primitive::ULong { copy::<u64> } else { copy::<u32> };
    let overload = |(element, lanes): (Primitive, u16), (to, from)| {
        let object = Object::Lanes(element, lanes);
        let mut params = vec![ClType::Pointer(to, Access::Plain, object), ClType::Pointer(from, Access::Const, object)];
        params.extend(vec![ClType::SIZE; 1 + usize::from(strided)]);
        params.push(ClType::EVENT);
        Overload::whole(name, params, ClType::EVENT, move |args| {
            let stride = strided.then(|| args[3]);
            let strides = if to == Global { [stride, None] } else { [None, stride] };
            // Three lanes are copied as four.
            let ty = Type::of(element.scalar(), lanes.next_power_of_two());
            copy([args[0], args[1]], strides, args[2], ty, alignment(element, lanes));
            args[args.len() - 1]
        })
    };
    all_types().flat_map(|ty| [(Local, Global), (Global, Local)].map(|spaces| overload(ty, spaces))).collect()
}

/// Copies this work-item's share of `count` values. `arrays` and `strides` have the destination first.
fn copy<Size: Int>(arrays: [Dyn; 2], strides: [Option<Dyn>; 2], count: Dyn, ty: Type, align: u32) {
    let work_items = group_volume(Query::LocalSize).cast::<Size>();
    repeat_while(
        local_linear_id().cast::<Size>(),
        |index| index.below(count.typed::<Size>()),
        |index| {
            let position = |side: usize| strides[side].map_or(index, |stride| index * stride.typed::<Size>());
            let [to, from] = [0, 1].map(|side| arrays[side].offset(ty, position(side).erase()));
            to.store(from.load(ty, align), align);
            index + work_items
        },
    );
}
