//! Makes one function of a kernel and all that it calls, with LLVM's intrinsics for memory spelled out as loops.

use crate::builder::{Build, Builder, I8, I32, I64};
use crate::{
    AddressSpace, Attribute, Binary, BlockId, Body, Cast, Comparison, Edge, Extent, Flags, Function, FunctionId, Inst,
    Layout, Module, Op, Scalar, Terminator, Type, Value,
};
use cranelift_entity::SecondaryMap;

const MAX_CALL_DEPTH: usize = 100;
/// In values, instructions and blocks.
const MAX_SIZE: usize = 1 << 23;

/// Why calls cannot all be inlined. The message says what the kernel has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InlineError {
    /// This function would never end.
    #[error("`{0}`, which calls itself")]
    Recursion(String),
    /// The result would be past the limits.
    #[error("calls that nest 100 deep, or make four million instructions")]
    TooLarge,
}

/// `kernel` with the `extra` parameters after its own, and without calls but those of the functions that are `kept`.
/// Pointers have 64 bits.
///
/// For a call of a function that has no body, `declared` adds what stands for it and gives its results.
pub fn inline<E: From<InlineError>>(
    module: &Module,
    kernel: FunctionId,
    extra: &[Type],
    kept: &[FunctionId],
    mut declared: impl FnMut(&mut Builder, &Function, &[Value]) -> Result<Vec<Value>, E>,
) -> Result<Function, E> {
    let (function, mut b) = (&module.functions[kernel], Builder::new());
    let args = function.signature.params.iter().map(|&ty| b.param(Body::ENTRY, ty)).collect();
    extra.iter().for_each(|&ty| _ = b.param(Body::ENTRY, ty));
    let layout = Layout::new(module, 8);
    let mut inliner = Inliner { module, layout, kept, b, callers: Vec::new(), size: 0, declared: &mut declared };
    let results = inliner.call(kernel, args, 1)?;
    inliner.b.end(Terminator::Return(results.into()));
    Ok(inliner.b.finish(&function.name, &function.signature.results))
}

impl Builder {
    /// Adds the code of `function`, which refers to no module, on `args`. Gives its results.
    pub fn append(&mut self, function: Function, args: &[Value]) -> Result<Vec<Value>, InlineError> {
        let mut module = Module::default();
        let id = module.functions.push(function);
        let (module, layout, b) = (&module, Layout::new(&module, 8), std::mem::take(self));
        let declared = &mut |_: &mut Self, _: &Function, _: &[Value]| Ok(Vec::new());
        let (size, callers) = (b.body.values.0.len(), Vec::new());
        let mut inliner = Inliner { module, layout, kept: &[], size, b, callers, declared };
        let results = inliner.call(id, args.to_vec(), 1);
        *self = inliner.b;
        results
    }
}

impl Function {
    /// The type of what the parameter at `index` points to, if the function gets a copy of it.
    pub fn passed_by_value(&self, index: usize) -> Option<Type> {
        self.attributes.params.iter().find_map(|(at, attribute)| match attribute {
            Attribute::ByValue(ty) if *at as usize == index => Some(*ty),
            _ => None,
        })
    }

    /// Whether it promises not to write through its parameter at `index`.
    pub fn only_reads(&self, index: usize) -> bool {
        self.attributes.params.contains(&(index as u32, Attribute::ReadOnly))
    }
}

fn is_pointer(ty: Type) -> bool {
    matches!(ty, Type::Scalar(Scalar::Pointer(_)))
}

/// The alignment that `call` claims for all its pointers.
fn alignment_of_pointers(call: &Inst, body: &Body) -> u32 {
    let claimed = |(index, _)| {
        call.argument_attributes.iter().find_map(|(at, attribute)| match *attribute {
            Attribute::Align(align) if *at == index => Some(align),
            _ => None,
        })
    };
    let pointers = (0..).zip(&call.args).filter(|&(_, &arg)| is_pointer(body.values.ty(arg)));
    pointers.map(claimed).min().flatten().unwrap_or(1)
}

type Declared<'a, E> = &'a mut dyn FnMut(&mut Builder, &Function, &[Value]) -> Result<Vec<Value>, E>;

struct Inliner<'m, E> {
    module: &'m Module,
    layout: Layout<'m>,
    kept: &'m [FunctionId],
    b: Builder,
    callers: Vec<FunctionId>,
    size: usize,
    declared: Declared<'m, E>,
}

/// What a range of memory is filled with.
#[derive(Clone, Copy)]
enum Filling {
    /// The bytes at another place.
    Copy(Value),
    /// Those at a place that may overlap it.
    Move(Value),
    Byte(Value),
}

/// One inlined call.
struct Frame<'m> {
    body: &'m Body,
    values: SecondaryMap<Value, Option<Value>>,
}

impl Frame<'_> {
    fn define(&mut self, old: &[Value], new: impl IntoIterator<Item = Value>) {
        old.iter().zip(new).for_each(|(&old, new)| self.values[old] = Some(new));
    }

    fn copy(&self, b: &mut Builder, old: Value) -> Value {
        self.values[old].unwrap_or_else(|| b.body.values.0.push(self.body.values.0[old]))
    }
}

impl<E: From<InlineError>> Inliner<'_, E> {
    /// Adds the code of a call whose pointers have `align`, and gives its results.
    fn call(&mut self, callee: FunctionId, mut args: Vec<Value>, align: u32) -> Result<Vec<Value>, E> {
        let function = &self.module.functions[callee];
        let Some(body) = &function.body else { return self.call_declared(function, &args, align) };
        if self.callers.contains(&callee) {
            return Err(InlineError::Recursion(function.name.clone()).into());
        }
        self.size += 1 + body.values.0.len() + body.blocks.values().map(|block| 1 + block.insts.len()).sum::<usize>();
        if self.callers.len() > MAX_CALL_DEPTH || self.size > MAX_SIZE {
            return Err(InlineError::TooLarge.into());
        }
        for (index, arg) in args.iter_mut().enumerate() {
            // Work-items share a kernel's argument that they never write.
            let is_shared = self.callers.is_empty() && function.only_reads(index);
            if let Some(ty) = function.passed_by_value(index).filter(|_| !is_shared) {
                *arg = self.private_copy(*arg, ty);
            }
        }
        self.callers.push(callee);
        let mut frame = Frame { body, values: SecondaryMap::new() };
        frame.define(&body.blocks[Body::ENTRY].params, args);
        let mut returns = self.copy_blocks(&mut frame)?;
        self.callers.pop();

        // Results that pass through no block's parameters stay known as constants.
        if let [(block, _)] = returns[..] {
            self.b.current = block;
            return Ok(returns.remove(0).1);
        }
        let after = self.b.block();
        for (block, results) in returns {
            self.b.current = block;
            self.b.jump(after, &results);
        }
        self.b.current = after;
        Ok(function.signature.results.iter().map(|&ty| self.b.param(after, ty)).collect())
    }

    /// Gives the blocks that return, which it leaves open, each with its results.
    fn copy_blocks(&mut self, frame: &mut Frame) -> Result<Vec<(BlockId, Vec<Value>)>, E> {
        let (body, mut returns) = (frame.body, Vec::new());
        let order = body.reverse_postorder();
        let mut blocks = SecondaryMap::with_default(self.b.current);
        for &id in &order[1..] {
            blocks[id] = self.b.block();
            let params = &body.blocks[id].params;
            frame.define(params, params.iter().map(|&param| self.b.param(blocks[id], body.values.ty(param))));
        }
        for id in order {
            self.b.current = blocks[id];
            for inst in &body.blocks[id].insts {
                let args: Vec<Value> = inst.args.iter().map(|&arg| frame.copy(&mut self.b, arg)).collect();
                let types: Vec<Type> = inst.results.iter().map(|&result| body.values.ty(result)).collect();
                let results = match inst.op {
                    Op::Call(callee) if !self.kept.contains(&callee) => {
                        self.call(callee, args, alignment_of_pointers(inst, body))?
                    }
                    ref op => self.b.push(op.clone(), inst.flags, &args, &types),
                };
                frame.define(&inst.results, results);
            }
            let mut terminator = body.blocks[id].terminator.clone();
            let mut copy = |value: &mut Value| *value = frame.copy(&mut self.b, *value);
            for edge in terminator.edges_mut() {
                edge.target = blocks[edge.target];
                edge.args.iter_mut().for_each(&mut copy);
            }
            match &mut terminator {
                Terminator::Branch { condition: tested, .. } | Terminator::Switch { selector: tested, .. } => {
                    copy(tested)
                }
                Terminator::Return(results) => {
                    results.iter_mut().for_each(copy);
                    returns.push((self.b.current, results.to_vec()));
                }
                Terminator::Jump(_) | Terminator::Unreachable => {}
            }
            self.b.end(terminator);
        }
        Ok(returns)
    }

    fn call_declared(&mut self, function: &Function, args: &[Value], align: u32) -> Result<Vec<Value>, E> {
        let types: Vec<Type> = args.iter().map(|&arg| self.b.ty(arg)).collect();
        let filling = match (function.name.split('.').collect::<Vec<_>>().as_slice(), &types[..]) {
            (["llvm", name, ..], &[to, from, Type::Scalar(Scalar::Int(_)), _]) if is_pointer(to) => {
                let is_generic = |ty| ty == Type::pointer(AddressSpace::Generic);
                let may_overlap = to == from || is_generic(to) || is_generic(from);
                match *name {
                    "memmove" if is_pointer(from) && may_overlap => Some(Filling::Move(args[1])),
                    "memcpy" | "memmove" if is_pointer(from) => Some(Filling::Copy(args[1])),
                    "memset" if from == I8 => Some(Filling::Byte(args[1])),
                    _ => None,
                }
            }
            _ => None,
        };
        match filling.filter(|_| function.signature.results.is_empty()) {
            Some(filling) => self.fill(args[0], filling, args[2], align),
            None => return (self.declared)(&mut self.b, function, args),
        }
        Ok(Vec::new())
    }

    fn private_copy(&mut self, original: Value, element: Type) -> Value {
        let Extent { size, align: least_align, .. } = self.layout.extent(element);
        // The source may have asked for more alignment than the type has, but never for more than divides its size.
        let align = 1 << size.trailing_zeros().min(7);
        let (one, size) = (self.b.constant(I32, 1), self.b.constant(I64, size));
        let copy = self.b.op(Op::Allocate { element, align }, &[one], self.b.ty(original));
        self.fill(copy, Filling::Copy(original), size, least_align as u32);
        copy
    }

    fn fill(&mut self, to: Value, filling: Filling, size: Value, align: u32) {
        let b = &mut self.b;
        let align = 1 << b.bits(size).map_or(0, |size| (size | u64::from(align)).trailing_zeros().min(3));
        let unit = Type::int(8 * align as u16);
        let (start, size, after) = (b.constant(I64, 0), b.resize(size, I64), b.block());
        let (header, [done]) = b.start_loop([start]);
        let is_finished = b.compare(Comparison::Eq, done, size);
        b.leave_if(is_finished, false, Edge::new(after, &[]));
        let (next, mut place) = (b.binary_with(Binary::Add, done, align.into()), done);
        if let Filling::Move(from) = filling {
            let [to, from] = [to, from].map(|pointer| {
                let generic = b.cast(Cast::AddressSpace, pointer, Type::pointer(AddressSpace::Generic));
                b.cast(Cast::PointerToInt, generic, I64)
            });
            let (goes_backwards, from_the_end) =
                (b.compare(Comparison::UGt, to, from), b.binary(Binary::Sub, size, next));
            place = b.select(goes_backwards, from_the_end, done);
        }
        let piece = match filling {
            Filling::Copy(from) | Filling::Move(from) => {
                let from = b.offset(from, I8, place);
                b.op(Op::Load { align }, &[from], unit)
            }
            Filling::Byte(byte) => {
                let byte = b.resize(byte, unit);
                b.binary_with(Binary::Mul, byte, 0x0101_0101_0101_0101)
            }
        };
        let to = b.offset(to, I8, place);
        b.push(Op::Store { align }, Flags::empty(), &[to, piece], &[]);
        b.jump(header, &[next]);
        b.current = after;
    }
}
