//! Makes one function of a kernel and all that it calls, with copies of memory and `printf` spelled out.

use super::builder::{Builder, I8, I32, I64};
use super::printf::{self, Printer};
use crate::{Error, Result};
use cranelift_entity::SecondaryMap;
use kernlib_ir::{
    AddressSpace, Attribute, Binary, BlockId, Body, Comparison, Edge, Extent, Flags, Function, FunctionId, Inst,
    Layout, Module, Op, Terminator, Type, Value,
};

const MAX_CALL_DEPTH: usize = 100;
const MAX_VALUES: usize = 1 << 22;

/// A kernel that calls nothing.
pub struct Inlined {
    /// It takes the kernel's parameters, and then the buffer for `printf`.
    pub function: Function,
    /// Set if it prints.
    pub printer: Option<Printer>,
}

pub fn inline(module: &Module, kernel: FunctionId) -> Result<Inlined> {
    let (function, mut b) = (&module.functions[kernel], Builder::new());
    let args = function.signature.params.iter().map(|&ty| b.param(Body::ENTRY, ty)).collect();
    let output = b.param(Body::ENTRY, Type::pointer(AddressSpace::Global));
    let mut inliner = Inliner { module, layout: Layout::new(module, 8), b, callers: Vec::new(), output, printer: None };
    inliner.call(kernel, args, 1)?;
    inliner.b.end(Terminator::Return(Default::default()));
    Ok(Inlined { function: inliner.b.finish(&function.name, &[]), printer: inliner.printer })
}

/// The type of what the parameter at `index` points to, if `function` gets a copy of it.
pub fn passed_by_value(function: &Function, index: usize) -> Option<Type> {
    function.attributes.params.iter().find_map(|(at, attribute)| match attribute {
        Attribute::ByValue(ty) if *at as usize == index => Some(*ty),
        _ => None,
    })
}

/// Whether `function` promises not to write through its parameter at `index`.
pub fn is_only_read(function: &Function, index: usize) -> bool {
    function.attributes.params.contains(&(index as u32, Attribute::ReadOnly))
}

/// The alignment that `call` claims for its first two arguments.
fn alignment_of_both(call: &Inst) -> u32 {
    let claimed = |index| {
        call.argument_attributes.iter().find_map(|(at, attribute)| match *attribute {
            Attribute::Align(align) if *at == index => Some(align),
            _ => None,
        })
    };
    claimed(0).min(claimed(1)).unwrap_or(1)
}

struct Inliner<'m> {
    module: &'m Module,
    layout: Layout<'m>,
    b: Builder,
    callers: Vec<FunctionId>,
    output: Value,
    printer: Option<Printer>,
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

impl Inliner<'_> {
    /// Adds the code of a call whose pointers have `align`, and gives its results.
    fn call(&mut self, callee: FunctionId, mut args: Vec<Value>, align: u32) -> Result<Vec<Value>> {
        let function = &self.module.functions[callee];
        let Some(body) = &function.body else { return self.call_declared(function, &args, align) };
        if self.callers.contains(&callee) {
            return Err(Error::Unsupported(format!("`{}`, which calls itself", function.name)));
        }
        if self.callers.len() > MAX_CALL_DEPTH || self.b.body.values.0.len() > MAX_VALUES {
            return Err(Error::Unsupported("calls that nest 100 deep, or make four million values".into()));
        }
        for (index, arg) in args.iter_mut().enumerate() {
            // Work-items share a kernel's argument that they never write.
            let is_shared = self.callers.is_empty() && is_only_read(function, index);
            if let Some(ty) = passed_by_value(function, index).filter(|_| !is_shared) {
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
    fn copy_blocks(&mut self, frame: &mut Frame) -> Result<Vec<(BlockId, Vec<Value>)>> {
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
                    Op::Call(callee) => self.call(callee, args, alignment_of_both(inst))?,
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

    fn call_declared(&mut self, function: &Function, args: &[Value], align: u32) -> Result<Vec<Value>> {
        let is_pointer = |arg: Value| matches!(self.b.ty(arg), Type::Scalar(kernlib_ir::Scalar::Pointer(_)));
        match *args {
            [to, from, size, _] if function.name.starts_with("llvm.memcpy.") && is_pointer(to) && is_pointer(from) => {
                self.copy_memory(to, from, size, align);
                Ok(Vec::new())
            }
            [_, ..] if function.name == "printf" && function.signature.results == [I32] => {
                let printer = self.printer.get_or_insert_with(|| Printer::new(self.module));
                Ok(vec![printf::record(&mut self.b, printer, self.output, args)?])
            }
            _ => {
                let name = kernlib_llvm::mangle::name_in(&function.name).unwrap_or(&function.name);
                let kernel = self.module.functions[self.callers[0]].name.clone();
                Err(Error::Undefined { name: kernel, functions: vec![name.to_owned()] })
            }
        }
    }

    fn private_copy(&mut self, original: Value, element: Type) -> Value {
        let Extent { size, align: least_align, .. } = self.layout.extent(element);
        // The source may have asked for more alignment than the type has, but never for more than divides its size.
        let align = 1 << size.trailing_zeros().min(7);
        let (one, size) = (self.b.constant(I32, 1), self.b.constant(I64, size));
        let copy = self.b.op(Op::Allocate { element, align }, &[one], self.b.ty(original));
        self.copy_memory(copy, original, size, least_align as u32);
        copy
    }

    fn copy_memory(&mut self, to: Value, from: Value, size: Value, align: u32) {
        let b = &mut self.b;
        let align = 1 << b.bits(size).map_or(0, |size| (size | u64::from(align)).trailing_zeros().min(3));
        let unit = Type::int(8 * align as u16);
        let (start, size, after) = (b.constant(I64, 0), b.resize(size, I64), b.block());
        let (header, [done]) = b.start_loop([start]);
        let is_finished = b.compare(Comparison::Eq, done, size);
        b.leave_if(is_finished, false, Edge::new(after, &[]));
        let [to, from] = [to, from].map(|pointer| b.offset(pointer, I8, done));
        let piece = b.op(Op::Load { align }, &[from], unit);
        b.push(Op::Store { align }, Flags::empty(), &[to, piece], &[]);
        let done = b.binary_with(Binary::Add, done, align.into());
        b.jump(header, &[done]);
        b.current = after;
    }
}
