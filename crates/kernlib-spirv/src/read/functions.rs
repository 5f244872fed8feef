//! Declares functions: their symbols, their attributes, and which of them are kernels.

use super::Reader;
use super::binary::{Id, Instruction, Instructions};
use super::error::{Error, Problem, Result, ensure};
use super::preamble::{EntryPoint, InstructionSet};
use super::spelling::Sign;
use super::types::{Kind, integer_bits, space_of};
use kernlib_ir::{
    Attribute, Attributes, Block, Body, Convention, Function, FunctionId, Inst, Linkage, Metadata, Signature,
    Terminator, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute, LinkageType, Op};
use std::collections::hash_map::Entry;

/// A function as the first pass saw it.
#[derive(Clone)]
pub struct Skimmed<'a> {
    pub header: Instruction<'a>,
    pub params: Vec<Instruction<'a>>,
    pub labels: Vec<Id>,
    /// Its instructions after the header, and then those of the rest of the module.
    pub code: Instructions<'a>,
    /// The function to which it hands its parameters, if that is all it does.
    forwards_to: Option<Id>,
}

/// A function whose body is to be translated.
pub struct Definition<'a> {
    pub skimmed: Skimmed<'a>,
    pub function: FunctionId,
    /// The id under which its execution modes are listed.
    pub modes: Id,
}

#[derive(Default)]
pub struct Functions<'a> {
    skimmed: Vec<Skimmed<'a>>,
    calls: FxHashMap<Id, u32>,
    ids: FxHashMap<Id, FunctionId>,
    /// The names that other modules see, each with its function unless it is a variable's.
    symbols: FxHashMap<String, Option<FunctionId>>,
    /// Whether any builtin is called that work-items must reach together.
    pub converges: bool,
}

impl Functions<'_> {
    pub fn id(&self, id: Id) -> Result<FunctionId> {
        self.ids.get(&id).copied().ok_or(Problem::NotA(id, "a function"))
    }

    /// Keeps `name` for a variable.
    pub fn reserve(&mut self, name: String) -> Result<String> {
        if self.symbols.contains_key(&name) {
            return Err(Problem::Conflict(name));
        }
        self.symbols.insert(name.clone(), None);
        Ok(name)
    }
}

impl<'a> Reader<'a> {
    pub fn skim_function(&mut self, header: Instruction<'a>, rest: &mut Instructions<'a>) -> Result<(), Error> {
        let mut skimmed = Skimmed { header, params: vec![], labels: vec![], code: rest.clone(), forwards_to: None };
        let mut actions = 0;
        loop {
            let inst = rest.next().unwrap_or_else(|| Err(header.blame(Problem::CutOff)))?;
            inst.blaming(|| self.claim_result(&inst))?;
            match inst.opcode() {
                Op::FunctionEnd => break,
                Op::FunctionParameter => skimmed.params.push(inst),
                Op::Label => skimmed.labels.push(inst.result),
                Op::Line | Op::NoLine | Op::Return => {}
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                    if inst
                        .word(0)
                        .and_then(|set| self.preamble.set(set))
                        .is_ok_and(|set| set != InstructionSet::OpenCl) =>
                {
                    inst.blaming(|| self.take_debug_instruction(inst))?;
                }
                Op::FunctionCall => {
                    let callee = inst.blaming(|| inst.word(0))?;
                    *self.functions.calls.entry(callee).or_default() += 1;
                    let passes_params =
                        inst.from(1).iter().copied().eq(skimmed.params.iter().map(|param| param.result));
                    skimmed.forwards_to = passes_params.then_some(callee);
                    actions += 1;
                }
                _ => actions += 1,
            }
        }
        skimmed.forwards_to = skimmed.forwards_to.filter(|_| actions == 1 && skimmed.labels.len() == 1);
        self.functions.skimmed.push(skimmed);
        Ok(())
    }

    pub fn declare_functions(&mut self) -> Result<Vec<Definition<'a>>, Error> {
        let all = std::mem::take(&mut self.functions.skimmed);
        let by_id: FxHashMap<Id, &Skimmed> = all.iter().map(|skimmed| (skimmed.header.result, skimmed)).collect();
        let entry_points = std::mem::take(&mut self.preamble.entry_points);

        // Nothing may call a kernel, so an entry point becomes one only where nothing does. The others get a wrapper.
        let mut entered = FxHashSet::default();
        for shared in entry_points.iter().filter(|entry| !entered.insert(entry.function)) {
            *self.functions.calls.entry(shared.function).or_default() += 1;
        }
        let mut kernels: FxHashMap<Id, &EntryPoint> = FxHashMap::default();
        let mut wrapped = Vec::new();
        for entry in &entry_points {
            let skimmed = by_id.get(&entry.function).filter(|skimmed| !skimmed.labels.is_empty());
            let skimmed =
                skimmed.ok_or_else(|| entry.inst.blame(Problem::NotA(entry.function, "a function with a body")))?;
            if self.functions.calls.contains_key(&entry.function) {
                wrapped.push(entry);
                continue;
            }
            kernels.insert(entry.function, entry);
            let inner = skimmed.forwards_to.and_then(|inner| by_id.get(&inner));
            if let Some(inner) = inner.filter(|inner| self.is_body_of(entry, skimmed, inner)) {
                kernels.entry(inner.header.result).or_insert(entry);
            }
        }
        let is_replaced = |skimmed: &Skimmed| {
            let entry = skimmed.forwards_to.and_then(|inner| kernels.get(&inner));
            entry.is_some_and(|entry| entry.function == skimmed.header.result)
        };
        let kernel_names: FxHashSet<&str> = entry_points.iter().map(|entry| entry.name.as_str()).collect();

        let mut definitions = Vec::new();
        for skimmed in all.iter().filter(|skimmed| !is_replaced(skimmed)) {
            let (id, entry) = (skimmed.header.result, kernels.get(&skimmed.header.result));
            let mut function = skimmed.header.blaming(|| self.function(skimmed))?;
            if let Some(entry) = entry {
                function = Function {
                    name: entry.name.clone(),
                    linkage: Linkage::External,
                    convention: Convention::Kernel,
                    ..function
                };
            } else if kernel_names.contains(function.name.as_str()) && function.body.is_some() {
                function.linkage = Linkage::Internal;
            }
            let function = skimmed.header.blaming(|| self.add_function(function))?;
            let modes = entry.map_or(id, |entry| entry.function);
            self.functions.ids.extend([(id, function), (modes, function)]);
            if entry.is_some() {
                self.describe_kernel(function, by_id[&modes])?;
            }
            if !skimmed.labels.is_empty() {
                definitions.push(Definition { skimmed: skimmed.clone(), function, modes });
            }
        }
        for entry in wrapped {
            let kernel = entry.inst.blaming(|| self.wrap(entry, by_id[&entry.function]))?;
            self.describe_kernel(kernel, by_id[&entry.function])?;
        }
        Ok(definitions)
    }

    /// Whether `inner` is the kernel itself, and the entry point `outer` only the wrapper that a producer put round it.
    fn is_body_of(&self, entry: &EntryPoint, outer: &Skimmed, inner: &Skimmed) -> bool {
        let id = inner.header.result;
        let name = self.decorations.linkage(id).ok().flatten().map(|(name, _)| name).or_else(|| self.preamble.name(id));
        let has_same_type = inner.header.word(1) == outer.header.word(1) && inner.params.len() == outer.params.len();
        self.functions.calls[&id] == 1
            && has_same_type
            && !inner.labels.is_empty()
            && name.as_ref() == Some(&entry.name)
    }

    /// A kernel that only calls the entry point's function.
    fn wrap(&mut self, entry: &EntryPoint, skimmed: &Skimmed) -> Result<FunctionId> {
        let callee = self.functions.id(entry.function)?;
        ensure(
            self.module.functions[callee].convention != Convention::Kernel,
            "its function is the body of another kernel",
        )?;
        let mut kernel = self.function(skimmed)?;
        let mut body = Body::default();
        let [params, results] = [&kernel.signature.params, &kernel.signature.results]
            .map(|types| types.iter().map(|&ty| body.values.variable(ty)).collect::<Vec<_>>());
        let insts = vec![Inst::new(kernlib_ir::Op::Call(callee), &params, &results)];
        body.blocks.push(Block { params, insts, terminator: Terminator::Return(results.into()), ..Block::default() });
        (kernel.name, kernel.body) = (entry.name.clone(), Some(body));
        self.add_function(Function { linkage: Linkage::External, convention: Convention::Kernel, ..kernel })
    }

    /// The function, with an empty body in place of one that is yet to be translated.
    fn function(&self, skimmed: &Skimmed) -> Result<Function> {
        let (id, [control, type_id]) = (skimmed.header.result, skimmed.header.words()?);
        let Kind::Function { result, params } = &self.type_info(type_id)?.kind else {
            return Err(Problem::NotA(type_id, "a function's type"));
        };
        self.budget.spend(params.len())?;
        let signature = Signature {
            params: params.iter().map(|&param| self.ty(param)).collect::<Result<_>>()?,
            results: self.result_type(*result)?.into_iter().collect(),
        };
        let declared = skimmed.params.iter().map(|param| self.ty(param.result_type).ok());
        ensure(declared.eq(signature.params.iter().copied().map(Some)), "its parameters are not those of its type")?;

        let has_body = !skimmed.labels.is_empty();
        let symbol = self.decorations.linkage(id)?;
        let linkage = match &symbol {
            _ if !has_body => Linkage::External,
            None => Linkage::Internal,
            Some((_, LinkageType::Import)) => Linkage::Available,
            Some((_, LinkageType::LinkOnceODR)) => Linkage::LinkOnce,
            Some(_) => Linkage::External,
        };
        let name = symbol.map(|(name, _)| name).or_else(|| self.preamble.name(id)).unwrap_or_default();

        let mut attributes = Attributes { function: self.control_attributes(control), ..Attributes::default() };
        if signature.results.iter().any(|&ty| is_scalar_integer(ty)) {
            attributes.result = self.value_attributes(id, *result)?;
        }
        for (index, param) in (0..).zip(&skimmed.params) {
            attributes.params.extend(
                self.value_attributes(param.result, param.result_type)?.into_iter().map(|found| (index, found)),
            );
        }
        let convention = if name.starts_with("llvm.") && !has_body { Convention::C } else { Convention::Spir };
        Ok(Function {
            name,
            signature,
            linkage,
            convention,
            attributes,
            body: has_body.then(Body::default),
            ..Function::default()
        })
    }

    fn control_attributes(&self, control: u32) -> Vec<Attribute> {
        match FunctionControl::from_bits_truncate(control) {
            _ if !self.is_for_llvm() => vec![Attribute::NoUnwind],
            control if control.contains(FunctionControl::OPT_NONE_EXT) => {
                vec![Attribute::NoUnwind, Attribute::NoInline, Attribute::OptimizeNone]
            }
            control if control.contains(FunctionControl::DONT_INLINE) => vec![Attribute::NoUnwind, Attribute::NoInline],
            control if control.contains(FunctionControl::INLINE) => vec![Attribute::NoUnwind, Attribute::AlwaysInline],
            _ => vec![Attribute::NoUnwind],
        }
    }

    /// The attributes of the parameter or result `id`. Those that LLVM forbids on its type are left out.
    fn value_attributes(&self, id: Id, type_id: Id) -> Result<Vec<Attribute>> {
        use FunctionParameterAttribute::*;
        let (ty, has) = (self.ty(type_id)?, |attribute| self.has_attribute(id, attribute));
        let mut attributes = Vec::new();
        if is_scalar_integer(ty) {
            attributes
                .extend(has(Zext).then_some(Attribute::ZeroExtend).or(has(Sext).then_some(Attribute::SignExtend)));
        }
        if space_of(ty).is_none() {
            return Ok(attributes);
        }
        if has(ByVal) || has(Sret) {
            let object = self.ty(self.pointee(type_id)?)?;
            attributes.push(if has(ByVal) { Attribute::ByValue(object) } else { Attribute::StructReturn(object) });
        }
        attributes.extend(has(NoAlias).then_some(Attribute::NoAlias));
        attributes.extend(has(NoCapture).then_some(Attribute::NoCapture));
        attributes
            .extend(has(NoReadWrite).then_some(Attribute::ReadNone).or(has(NoWrite).then_some(Attribute::ReadOnly)));
        attributes.extend(self.decorated_alignment(id)?.map(Attribute::Align));
        let reach = self.decoration_value(id, Decoration::MaxByteOffset, Decoration::MaxByteOffsetId)?;
        attributes.extend(reach.filter(|&bytes| bytes != 0).map(Attribute::Dereferenceable));
        Ok(attributes)
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations.numbers(id, Decoration::FuncParamAttr).any(|number| number == attribute as u32)
    }

    /// The sign that the parameter `id` shows by how it is extended.
    pub fn sign_of(&self, id: Id) -> Sign {
        Sign::unsigned_if(self.has_attribute(id, FunctionParameterAttribute::Zext))
    }

    /// Adds `function`, unless the module has that symbol already and one of the two is a declaration of the other.
    pub fn add_function(&mut self, function: Function) -> Result<FunctionId> {
        self.budget.spend(function.name.len() / 4)?;
        if function.linkage == Linkage::Internal || function.name.is_empty() {
            return Ok(self.module.functions.push(function));
        }
        ensure(function.body.is_none() || !function.name.starts_with("llvm."), "its symbol is one of LLVM's own")?;
        let known = match self.functions.symbols.entry(function.name.clone()) {
            Entry::Vacant(vacant) => return Ok(*vacant.insert(None).insert(self.module.functions.push(function))),
            Entry::Occupied(occupied) => *occupied.get(),
        };
        let fits = |&id: &FunctionId| {
            let known = &self.module.functions[id];
            let is_kernel = [known, &function].iter().any(|either| either.convention == Convention::Kernel);
            known.signature == function.signature
                && known.variadic == function.variadic
                && !is_kernel
                && (known.body.is_none() || function.body.is_none())
        };
        let id = known.filter(fits).ok_or_else(|| Problem::Conflict(function.name.clone()))?;
        if function.body.is_some() {
            self.module.functions[id] = function;
        }
        Ok(id)
    }

    /// Names what only this module sees, now that all other symbols are known, and marks what must stay convergent.
    pub fn finish_symbols(&mut self) {
        self.add_special_lists();
        let converges = self.functions.converges || !self.is_for_llvm();
        for function in self.module.functions.values_mut().filter(|function| converges && function.body.is_some()) {
            function.attributes.function.push(Attribute::Convergent);
        }
        let functions = self.module.functions.values_mut().map(|function| (&mut function.name, function.linkage));
        let variables = self.module.globals.values_mut().map(|global| (&mut global.name, global.linkage));
        let mut suffix = 0;
        for (name, _) in
            functions.chain(variables).filter(|(name, linkage)| *linkage == Linkage::Internal && !name.is_empty())
        {
            let stem = if name.starts_with("llvm.") { format!("spirv.{name}") } else { name.clone() };
            name.clone_from(&stem);
            while self.functions.symbols.contains_key(name) {
                suffix += 1;
                *name = format!("{stem}.{suffix}");
            }
            self.functions.symbols.insert(name.clone(), None);
        }
    }

    /// The decorations of each of `params`, as a function's attachment.
    pub fn parameter_decorations(&self, params: &[Instruction]) -> Result<(&'static str, Metadata)> {
        let lists = params.iter().map(|param| self.decoration_notes(param.result).map(Metadata::Tuple));
        Ok(("spirv.ParameterDecorations", Metadata::Tuple(lists.collect::<Result<_>>()?)))
    }
}

fn is_scalar_integer(ty: Type) -> bool {
    ty.lanes() == 1 && integer_bits(ty).is_some()
}
