//! `vload` and `vstore`, and their forms for `half` in memory.

use crate::conversion::rounding_endings;
use crate::{Access, Builtin, Chapter, ClType, Object, Overload, WIDTHS, WRITABLE, alignment, width_suffix};
use kernlib_ir::trace::*;
use kernlib_ir::{AddressSpace, Binary, Cast, Op, Primitive, Type};

pub(crate) fn builtins() -> Vec<Builtin> {
    let plain = || {
        Primitive::numbers()
            .flat_map(|element| WIDTHS[1..].iter().map(move |&lanes| Row { element, lanes, aligned: false }))
    };
    let halves = |aligned| WIDTHS.into_iter().map(move |lanes| Row { element: Primitive::Half, lanes, aligned });
    let mut all = vec![
        Builtin::whole("vload", "The vector at an offset in an array of scalars.", move |_| {
            plain().flat_map(|row| row.loads("vload", row.element)).collect()
        }),
        Builtin::whole("vstore", "Writes a vector at an offset in an array of scalars.", move |_| {
            plain().flat_map(|row| row.stores("vstore", "", row.element)).collect()
        }),
    ];
    for (aligned, load, store) in [(false, "vload_half", "vstore_half"), (true, "vloada_half", "vstorea_half")] {
        all.push(Builtin::whole(load, "The halves at an offset in an array, as floats.", move |_| {
            halves(aligned).flat_map(|row| row.loads(load, Primitive::Float)).collect()
        }));
        for ending in rounding_endings() {
            let summary =
                "Rounds to halves, to nearest unless the name says how, and writes them at an offset in an array.";
            all.push(Builtin::whole(format!("{store}{ending}"), summary, move |_| {
                let stores =
                    |row: Row| [Primitive::Float, Primitive::Double].map(|from| row.stores(store, ending, from));
                halves(aligned).flat_map(stores).flatten().collect()
            }));
        }
    }
    all
}

/// Scalars that lie side by side in memory.
#[derive(Clone, Copy)]
struct Row {
    element: Primitive,
    lanes: u16,
    /// Whether they have the alignment, and so take the room, of a vector.
    aligned: bool,
}

impl Row {
    /// The overloads that read it as values of type `to`.
    fn loads(self, stem: &str, to: Primitive) -> impl Iterator<Item = Overload<'static>> {
        WRITABLE.into_iter().chain([AddressSpace::Constant]).map(move |space| {
            let params = [ClType::SIZE, ClType::Pointer(space, Access::Const, Object::Lanes(self.element, 1))];
            Overload::whole(
                format!("{stem}{}", width_suffix(self.lanes)),
                params,
                ClType::of(to, self.lanes),
                move |args| {
                    let (part, align) = self.part();
                    let parts: Vec<Dyn> = self.places(args[1], args[0]).map(|place| place.load(part, align)).collect();
                    let (row, wide) = (Dyn::from_lanes(&parts), Type::of(to.scalar(), self.lanes));
                    if to == self.element { row } else { Dyn::apply(Op::Cast(Cast::FloatWiden), &[row], wide) }
                },
            )
        })
    }

    /// The overloads that write it from values of type `from`, rounded as the name's `ending` says.
    fn stores(self, stem: &str, ending: &'static str, from: Primitive) -> [Overload<'static>; 4] {
        let narrow =
            (from != self.element).then(|| Chapter::Conversion.definition(&format!("convert_half{ending}"), from));
        WRITABLE.map(|space| {
            let pointer = ClType::Pointer(space, Access::Plain, Object::Lanes(self.element, 1));
            let params = [ClType::of(from, self.lanes), ClType::SIZE, pointer];
            Overload::composed(
                format!("{stem}{}{ending}", width_suffix(self.lanes)),
                params,
                None,
                move |args, apply| {
                    let row = narrow.map_or(args[0], |narrow| apply(narrow, &args[..1])[0]);
                    let parts = if self.lanes == 3 { row.lanes() } else { vec![row] };
                    self.places(args[2], args[1]).zip(parts).for_each(|(place, part)| place.store(part, self.part().1));
                },
            )
        })
    }

    /// The type and the alignment of each access. Three lanes go one by one, as a vector of them would touch a fourth.
    fn part(self) -> (Type, u32) {
        let lanes = if self.lanes == 3 { 1 } else { self.lanes };
        (Type::of(self.element.scalar(), lanes), alignment(self.element, if self.aligned { lanes } else { 1 }))
    }

    /// Where each access goes, for the row numbered `offset` in `array`.
    fn places(self, array: Dyn, offset: Dyn) -> impl Iterator<Item = Dyn> {
        let (part, size) = (self.part().0, offset.ty());
        let parts = if self.lanes == 3 { 3 } else { 1 };
        let stride = Dyn::constant(size, parts + u64::from(self.aligned));
        let first = array.offset(
            part,
            if parts == 1 { offset } else { Dyn::apply(Op::Binary(Binary::Mul), &[offset, stride], size) },
        );
        (0..parts).map(move |index| if index == 0 { first } else { first.offset(part, Dyn::constant(size, index)) })
    }
}
