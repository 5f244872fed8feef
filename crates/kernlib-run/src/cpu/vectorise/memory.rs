//! Accesses: one for a uniform address, a vector access for neighbouring ones, and else a gather or a scatter.
//! Idle lanes never touch memory.

use super::lanes::{Lanes, lane_of, widened};
use super::{Kernel, POINTER};
use crate::host::builder::{I32, I64, width};
use kernlib_ir::{Atomic, Binary, Cast, Comparison, Edge, Inst, Op, Scalar, Scope, Type, Unary, Value};

/// The most elements from one lane's address to the next for which a wider access and a shuffle beat a gather.
const MAX_SPREAD: i64 = 4;

impl Kernel<'_> {
    /// A load of a `loaded`, or else a store.
    pub fn access(&mut self, inst: &Inst, args: &[Lanes], loaded: Option<Type>, mask: Value) -> Option<Lanes> {
        if let [Lanes::Uniform(address)] | [Lanes::Uniform(address), Lanes::Uniform(_)] = *args {
            let args: Vec<Value> = args.iter().map(|arg| arg.parts()[0]).collect();
            return self.scalar_access(inst, address, &args[1..], loaded).map(Lanes::Uniform);
        }
        let stored = args.get(1).map(|&value| self.vector(value));
        let element = loaded.or(stored.map(|stored| lane_of(self.b.ty(stored))))?;
        let size = i64::from(width(element) / 8);
        let result = match args[0] {
            Lanes::Linear { stride, first, holds, all }
                if stride % size == 0 && (1..=MAX_SPREAD).contains(&(stride / size)) =>
            {
                let ([apart, together], after) = ([self.b.block(), self.b.block()], self.b.block());
                let fails = self.b.binary_with(Binary::Xor, holds, 1);
                self.b.branch(fails, true, [apart, together]);
                self.b.current = together;
                let result = self.contiguous(first, (stride / size) as u32, element, stored, mask);
                self.b.jump(after, result.as_slice());
                self.b.current = apart;
                let result = self.scattered(inst, all, element, stored, mask);
                self.b.jump(after, result.as_slice());
                self.b.current = after;
                result.map(|result| self.b.param(after, self.b.ty(result)))
            }
            addresses => {
                let addresses = self.vector(addresses);
                self.scattered(inst, addresses, element, stored, mask)
            }
        };
        result.map(Lanes::Varying)
    }

    fn scalar_access(
        &mut self,
        inst: &Inst,
        address: Value,
        operands: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let pointer = self.b.cast(Cast::IntToPointer, address, POINTER);
        self.b.push(inst.op.clone(), inst.flags, &[&[pointer], operands].concat(), result.as_slice()).pop()
    }

    /// An access to every `spread`th element from `first` on.
    fn contiguous(
        &mut self,
        first: Value,
        spread: u32,
        element: Type,
        stored: Option<Value>,
        mask: Value,
    ) -> Option<Value> {
        let lanes = u32::from(self.gangs.lanes);
        let spread_out = |this: &mut Self, vector| {
            let zeros = this.b.constant(this.b.ty(vector), 0);
            this.shuffle(
                [vector, zeros],
                (0..lanes * spread).map(|at| if at % spread == 0 { at / spread } else { lanes }),
            )
        };
        let (mask, stored) = (spread_out(self, mask), stored.map(|stored| spread_out(self, stored)));
        let pointer = self.b.cast(Cast::IntToPointer, first, POINTER);
        let loaded = self.masked(["load", "store"], pointer, element, stored, mask)?;
        Some(self.shuffle([loaded; 2], (0..lanes).map(|lane| lane * spread)))
    }

    fn scattered(
        &mut self,
        inst: &Inst,
        addresses: Value,
        element: Type,
        stored: Option<Value>,
        mask: Value,
    ) -> Option<Value> {
        // No CPU gathers less than words, and LLVM would write out a branch for each lane.
        if width(element) < 32 {
            let (operands, loaded) = ([&[addresses], stored.as_slice()].concat(), stored.is_none().then_some(element));
            return self.each_lane(mask, &operands, loaded, |this, args| {
                this.scalar_access(inst, args[0], &args[1..], loaded)
            });
        }
        let pointers = self.b.cast(Cast::IntToPointer, addresses, widened(POINTER, self.gangs.lanes));
        self.masked(["gather", "scatter"], pointers, element, stored, mask)
    }

    /// Calls the first of two masked intrinsics, or the second if something is `stored`.
    fn masked(
        &mut self,
        names: [&str; 2],
        place: Value,
        element: Type,
        stored: Option<Value>,
        mask: Value,
    ) -> Option<Value> {
        let lanes = self.b.ty(mask).lanes();
        let kind = if let Type::Scalar(Scalar::Float(_)) = element { 'f' } else { 'i' };
        let pointer = if self.b.ty(place) == POINTER { "p0".to_owned() } else { format!("v{lanes}p0") };
        let name =
            format!("masked.{}.v{lanes}{kind}{}.{pointer}", names[usize::from(stored.is_some())], width(element));
        let (align, ty) = (self.b.constant(I32, 1), widened(element, lanes));
        match stored {
            Some(stored) => self.intrinsic(&name, &[stored, place, align, mask], None),
            None => {
                let idle = self.b.constant(ty, 0);
                self.intrinsic(&name, &[place, align, mask, idle], Some(ty))
            }
        }
    }

    pub fn atomic(&mut self, inst: &Inst, args: &[Lanes], result: Option<Type>, mask: Value) -> Option<Lanes> {
        let operands: Vec<Value> = args.iter().map(|&arg| self.vector(arg)).collect();
        let one_lane = |this: &mut Self, args: &[Value]| match (&inst.op, result) {
            (&Op::Atomic(atomic, _, Scope::WorkGroup), _) => this.unshared_atomic(atomic, args, result),
            _ => this.scalar_access(inst, args[0], &args[1..], result),
        };
        self.each_lane(mask, &operands, result, one_lane).map(Lanes::Varying)
    }

    /// An atomic on memory that no other thread sees.
    fn unshared_atomic(&mut self, atomic: Atomic, args: &[Value], result: Option<Type>) -> Option<Value> {
        let b = &mut self.b;
        let pointer = b.cast(Cast::IntToPointer, args[0], POINTER);
        let old = result.map(|ty| b.load(pointer, ty));
        let new = match (atomic, old) {
            (Atomic::Load, _) => return old,
            (Atomic::Update(op), Some(old)) => b.binary(op, old, args[1]),
            (Atomic::CompareExchange, Some(old)) => {
                let is_expected = b.compare(Comparison::Eq, old, args[1]);
                b.select(is_expected, args[2], old)
            }
            _ => args[1],
        };
        b.store(pointer, new);
        old
    }

    /// A loop that runs `action` on the `operands` of each lane of `mask`, which has some, and collects its results.
    fn each_lane(
        &mut self,
        mask: Value,
        operands: &[Value],
        result: Option<Type>,
        action: impl FnOnce(&mut Self, &[Value]) -> Option<Value>,
    ) -> Option<Value> {
        let spill = |&operand: &Value| {
            let array = self.allocate(self.b.ty(operand));
            self.b.store(array, operand);
            (array, lane_of(self.b.ty(operand)))
        };
        let arrays: Vec<(Value, Type)> = operands.iter().map(spill).collect();
        let results = result.map(|ty| widened(ty, self.gangs.lanes)).map(|ty| (self.allocate(ty), ty));
        let bits = self.mask_bits(mask);
        let bits = self.b.resize(bits, I64);

        let (header, [left]) = self.b.start_loop([bits]);
        let lane = self.b.op(Op::Unary(Unary::TrailingZeros), &[left], I64);
        let read = |(array, ty)| {
            let place = self.b.offset(array, ty, lane);
            self.b.load(place, ty)
        };
        let args: Vec<Value> = arrays.into_iter().map(read).collect();
        if let Some((found, (array, _))) = action(self, &args).zip(results) {
            let place = self.b.offset(array, self.b.ty(found), lane);
            self.b.store(place, found);
        }
        let less_one = self.b.binary_with(Binary::Sub, left, 1);
        let left = self.b.binary(Binary::And, left, less_one);
        let goes_on = self.b.compare_with(Comparison::Ne, left, 0);
        self.b.leave_if(goes_on, false, Edge::new(header, &[left]));
        results.map(|(array, ty)| self.b.load(array, ty))
    }
}
