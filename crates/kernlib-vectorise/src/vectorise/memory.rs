//! Accesses: one for a uniform address, a vector access for neighbouring ones, and else a gather or a scatter.
//! Idle lanes never touch memory.

use super::lanes::{Lanes, lane_of, widened};
use super::{Kernel, POINTER};
use crate::scalarise::{CACHE_LINE, GLOBAL};
use kernlib_ir::builder::{I8, I32, I64, width};
use kernlib_ir::{Atomic, Binary, Build, Cast, Comparison, Edge, Inst, Op, Scalar, Scope, Type, Unary, Value};

/// The most elements from one lane's address to the next for which a wider access and a shuffle beat a gather.
const MAX_SPREAD: i64 = 4;

/// A load or a store of the running lanes, of which there are some.
#[derive(Clone, Copy)]
struct Access<'i> {
    inst: &'i Inst,
    element: Type,
    stored: Option<Value>,
    mask: Value,
}

impl Kernel<'_> {
    /// A load of a `loaded`, or else a store.
    pub fn access(&mut self, inst: &Inst, args: &[Lanes], loaded: Option<Type>, mask: Value) -> Option<Lanes> {
        if let [Lanes::Uniform(address)] | [Lanes::Uniform(address), Lanes::Uniform(_)] = *args {
            let args: Vec<Value> = args.iter().map(|arg| arg.first()).collect();
            return self.scalar_access(inst, address, &args[1..], loaded).map(Lanes::Uniform);
        }
        let stored = args.get(1).map(|&value| self.vector(value));
        let element = loaded.or(stored.map(|stored| lane_of(self.b.ty(stored))))?;
        let (access, size) = (Access { inst, element, stored, mask }, i64::from(width(element) / 8));
        let result = match args[0] {
            Lanes::Linear { stride, first, holds, .. }
                if stride % size == 0 && (1..=MAX_SPREAD).contains(&(stride / size)) =>
            {
                let fails = self.b.binary_with(Binary::Xor, holds, 1);
                let apart = |this: &mut Self| {
                    let addresses = this.vector_in_place(args[0]);
                    this.scattered(access, Lanes::Varying(addresses))
                };
                let together = |this: &mut Self| this.contiguous(access, first, (stride / size) as u32);
                self.branch_on(fails, true, apart, together)
            }
            Lanes::Varying(addresses) => self.as_it_turns_out(access, addresses),
            addresses => self.scattered(access, addresses),
        };
        result.map(Lanes::Varying)
    }

    /// Indices such as `id / width`, `id % width` and `clamp(x, ..)` are equal or neighbours in most gangs. Finding that
    /// out costs little beside a gather.
    fn as_it_turns_out(&mut self, access: Access, addresses: Value) -> Option<Value> {
        let size = width(access.element) / 8;
        let running = self.mask_bits(access.mask);
        let lane = self.b.op(Op::Unary(Unary::TrailingZeros), &[running], self.b.ty(running));
        let lane = self.b.resize(lane, I64);
        let leader = self.b.op(Op::ExtractLane, &[addresses, lane], I64);
        let skipped = self.b.binary_with(Binary::Mul, lane, size.into());
        let first = self.b.binary(Binary::Sub, leader, skipped);

        let agrees = |this: &mut Self, guess| {
            let differ = this.b.compare(Comparison::Ne, addresses, guess);
            let differ = this.narrow(access.mask, differ);
            let differ = this.mask_bits(differ);
            this.b.compare_with(Comparison::Eq, differ, 0)
        };
        let scattered = |this: &mut Self| this.scattered(access, Lanes::Varying(addresses));
        let shared = |this: &mut Self| {
            let loaded = this.scalar_access(access.inst, leader, &[], Some(access.element))?;
            Some(this.splat(loaded))
        };
        let otherwise = |this: &mut Self| {
            if access.stored.is_some() {
                return scattered(this);
            }
            let leaders = this.splat(leader);
            let are_equal = agrees(this, leaders);
            this.branch_on(are_equal, false, shared, scattered)
        };
        let run = self.run_from(first, size.into());
        let are_neighbours = agrees(self, run);
        self.branch_on(are_neighbours, false, |this| this.contiguous(access, first, 1), otherwise)
    }

    fn scalar_access(
        &mut self,
        inst: &Inst,
        address: Value,
        operands: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let pointer = self.b.cast(Cast::IntToPointer, address, POINTER);
        // The caller's slices may be less aligned than OpenCL promises.
        let op = match inst.op {
            Op::Load { .. } => Op::Load { align: 1 },
            Op::Store { .. } => Op::Store { align: 1 },
            ref atomic => atomic.clone(),
        };
        self.b.push(op, inst.flags - GLOBAL, &[&[pointer], operands].concat(), result.as_slice()).pop()
    }

    /// An access to every `spread`th element from `first` on.
    fn contiguous(&mut self, access: Access, first: Value, spread: u32) -> Option<Value> {
        let lanes = u32::from(self.gangs.lanes);
        let spread_out = |this: &mut Self, vector| {
            let zeros = this.b.constant(this.b.ty(vector), 0);
            this.shuffle(
                [vector, zeros],
                (0..lanes * spread).map(|at| if at % spread == 0 { at / spread } else { lanes }),
            )
        };
        let (mask, stored) = (spread_out(self, access.mask), access.stored.map(|stored| spread_out(self, stored)));
        let pointer = self.b.cast(Cast::IntToPointer, first, POINTER);
        if access.inst.flags.contains(GLOBAL) {
            self.prefetch(pointer, (spread * width(access.element) / 8).into());
        }
        let masked = |this: &mut Self| this.masked(["load", "store"], Access { stored, mask, ..access }, pointer);
        // On AMD's processors, AVX2's masked store is much slower than a plain one.
        if let Some(stored) = stored.filter(|_| spread == 1 && !self.has_avx512()) {
            let running = self.mask_bits(mask);
            let all_run = self.b.compare_with(Comparison::Eq, running, u64::MAX);
            let plain = |this: &mut Self| {
                this.b.store(pointer, stored);
                None
            };
            return self.branch_on(all_run, false, plain, masked);
        }
        let loaded = masked(self)?;
        Some(self.shuffle([loaded; 2], (0..lanes).map(|lane| lane * spread)))
    }

    /// Asks for what the group after the next will likely access here, with `step` bytes from lane to lane. The CPU's
    /// own guesses stop at each page, and follow neither the rows of a tile nor a loop that steps by the grid's size.
    pub fn prefetch(&mut self, pointer: Value, step: u64) {
        let [to_read, into_all_caches, as_data] = [0, 3, 1].map(|code| self.b.constant(I32, code));
        let distance = 2 * self.gangs.group[0] * step;
        for offset in (0..u64::from(self.gangs.lanes) * step).step_by(CACHE_LINE as usize) {
            let offset = self.b.constant(I64, distance + offset);
            let line = self.b.offset(pointer, I8, offset);
            self.intrinsic("prefetch.p0", &[line, to_read, into_all_caches, as_data], None);
        }
    }

    fn scattered(&mut self, access: Access, addresses: Lanes) -> Option<Value> {
        let Access { inst, element, stored, mask } = access;
        let addresses = self.vector(addresses);
        // No CPU gathers less than words, and LLVM would write out a branch for each lane.
        if width(element) < 32 {
            let (operands, loaded) = ([&[addresses], stored.as_slice()].concat(), stored.is_none().then_some(element));
            return self.each_lane(mask, &operands, loaded, |this, _, args| {
                this.scalar_access(inst, args[0], &args[1..], loaded)
            });
        }
        let pointers = self.b.cast(Cast::IntToPointer, addresses, widened(POINTER, self.gangs.lanes));
        self.masked(["gather", "scatter"], access, pointers)
    }

    /// Calls the first of two masked intrinsics, or the second if something is `stored`.
    fn masked(
        &mut self,
        names: [&str; 2],
        Access { element, stored, mask, .. }: Access,
        place: Value,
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
        let one_lane = |this: &mut Self, _, args: &[Value]| match (&inst.op, result) {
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

    /// A loop that runs `action` on each lane of `mask`, which has some, and its `operands`. It collects the results.
    pub fn each_lane(
        &mut self,
        mask: Value,
        operands: &[Value],
        result: Option<Type>,
        action: impl FnOnce(&mut Self, Value, &[Value]) -> Option<Value>,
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
        if let Some((found, (array, _))) = action(self, lane, &args).zip(results) {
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
