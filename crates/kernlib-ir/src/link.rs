//! Joins modules into one, and leaves out what nothing needs.

use crate::debug::{Entry, EntryId};
use crate::{
    AddressSpace, Aggregate, AggregateId, Attachments, Attribute, Compound, CompoundId, Constant, Function, FunctionId,
    Global, GlobalId, Linkage, Metadata, Module, Op, Scalar, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Why modules do not go together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// Two define a symbol, and neither gives way.
    #[error("`{0}` is defined twice")]
    DefinedTwice(String),
    /// One takes a symbol for something else than another does.
    #[error("`{0}` is declared with different types")]
    Mismatch(String),
}

/// One module with the exported definitions of `modules` that are `wanted` by their symbols, and all that those reach.
///
/// A declaration becomes the definition of its symbol, or stays once if there is none. No two symbols keep one name.
pub fn link(modules: &[&Module], wanted: impl Fn(&str) -> bool) -> Result<Module, LinkError> {
    link_moving(modules, wanted, |space| space)
}

/// As [`link`], with each address space replaced by the one that it is `moved` to.
pub fn link_moving(
    modules: &[&Module],
    wanted: impl Fn(&str) -> bool,
    moved: fn(AddressSpace) -> AddressSpace,
) -> Result<Module, LinkError> {
    let (linked, types, compounds, entries, copies, pending) = Default::default();
    let chosen = choose_definitions(modules)?;
    let mut linker =
        Linker { modules, moved, chosen, linked, types, compounds, entries, copies, pending, mismatch: None };
    for symbol in symbols(modules).filter(|it| it.is_defined && it.is_exported() && wanted(it.name)) {
        linker.symbol(symbol.from, symbol.id);
    }
    for (from, module) in modules.iter().enumerate() {
        for (name, notes) in &module.metadata {
            notes.iter().for_each(|note| linker.named_note(from, name, note));
        }
    }
    while let Some(job) = linker.pending.pop() {
        linker.finish(job);
    }
    linker.mismatch.map_or(Ok(()), |name| Err(LinkError::Mismatch(name)))?;
    rename_clashes(&mut linker.linked);
    Ok(linker.linked)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Id {
    Function(FunctionId),
    Global(GlobalId),
}

#[derive(Clone, Copy)]
struct Symbol<'a> {
    /// The index of its module.
    from: usize,
    id: Id,
    name: &'a str,
    linkage: Linkage,
    is_defined: bool,
}

impl<'a> Symbol<'a> {
    fn new(modules: &[&'a Module], from: usize, id: Id) -> Self {
        let (name, linkage, is_defined) = match id {
            Id::Function(id) => {
                let Function { name, linkage, body, .. } = &modules[from].functions[id];
                (name, *linkage, body.is_some())
            }
            Id::Global(id) => {
                let Global { name, linkage, initial, .. } = &modules[from].globals[id];
                (name, *linkage, initial.is_some())
            }
        };
        Self { from, id, name, linkage, is_defined }
    }

    fn is_exported(&self) -> bool {
        !is_own(self.linkage) && !self.name.is_empty()
    }

    /// Of those with one name, the highest stands for all.
    fn rank(&self) -> u8 {
        match self.linkage {
            _ if !self.is_defined => 0,
            Linkage::Available => 1,
            Linkage::External => 3,
            _ => 2,
        }
    }
}

fn is_own(linkage: Linkage) -> bool {
    matches!(linkage, Linkage::Internal | Linkage::Private)
}

fn symbols<'a>(modules: &[&'a Module]) -> impl Iterator<Item = Symbol<'a>> {
    modules.iter().enumerate().flat_map(move |(from, module)| {
        let ids = module.functions.keys().map(Id::Function).chain(module.globals.keys().map(Id::Global));
        ids.map(move |id| Symbol::new(modules, from, id))
    })
}

fn choose_definitions<'a>(modules: &[&'a Module]) -> Result<FxHashMap<&'a str, Symbol<'a>>, LinkError> {
    let mut chosen: FxHashMap<&str, Symbol> = FxHashMap::default();
    for symbol in symbols(modules).filter(Symbol::is_exported) {
        match chosen.get(symbol.name).map(|rival| (rival.rank(), symbol.rank())) {
            Some((3, 3)) => return Err(LinkError::DefinedTwice(symbol.name.to_owned())),
            Some((rival, own)) if rival >= own => {}
            _ => _ = chosen.insert(symbol.name, symbol),
        }
    }
    Ok(chosen)
}

/// Exported symbols keep their names, and a module's own give way.
fn rename_clashes(module: &mut Module) {
    let functions = module.functions.values_mut().map(|function| (function.linkage, &mut function.name));
    let globals = module.globals.values_mut().map(|global| (global.linkage, &mut global.name));
    let named = functions.chain(globals).filter(|(_, name)| !name.is_empty());
    let (own, exported): (Vec<_>, Vec<_>) = named.partition(|&(linkage, _)| is_own(linkage));
    let mut taken: FxHashSet<String> = exported.into_iter().map(|(_, name)| name.clone()).collect();
    for (number, (_, name)) in own.into_iter().enumerate() {
        while !taken.insert(name.clone()) {
            *name = format!("{name}.{number}");
        }
    }
}

/// A copy whose handles still refer to the module with this index.
enum Job {
    Symbol(usize, Id),
    Entry(usize, EntryId),
}

struct Linker<'a> {
    modules: &'a [&'a Module],
    moved: fn(AddressSpace) -> AddressSpace,
    chosen: FxHashMap<&'a str, Symbol<'a>>,
    linked: Module,
    /// What each thing of each module has become.
    types: FxHashMap<(usize, AggregateId), Type>,
    compounds: FxHashMap<(usize, CompoundId), CompoundId>,
    entries: FxHashMap<(usize, EntryId), EntryId>,
    copies: FxHashMap<(usize, Id), Id>,
    pending: Vec<Job>,
    mismatch: Option<String>,
}

impl Linker<'_> {
    fn symbol(&mut self, from: usize, id: Id) -> Id {
        if let Some(&copy) = self.copies.get(&(from, id)) {
            return copy;
        }
        let own = Symbol::new(self.modules, from, id);
        let meant = Some(own).filter(Symbol::is_exported).map_or(own, |own| self.chosen[own.name]);
        let is_other = (meant.from, meant.id) != (from, id);
        if is_other && !self.agree(own, meant) {
            self.mismatch = Some(own.name.to_owned());
        }
        let copy = match id {
            _ if is_other && self.mismatch.is_none() => self.symbol(meant.from, meant.id),
            Id::Function(id) => Id::Function(self.linked.functions.push(self.modules[from].functions[id].clone())),
            Id::Global(id) => Id::Global(self.linked.globals.push(self.modules[from].globals[id].clone())),
        };
        self.pending.extend((!is_other).then_some(Job::Symbol(from, copy)));
        self.copies.insert((from, id), copy);
        copy
    }

    /// Variables may differ in type, as an array does that is declared without its length.
    fn agree(&mut self, x: Symbol, y: Symbol) -> bool {
        let (x_module, y_module) = (self.modules[x.from], self.modules[y.from]);
        let mut types = |from, function: &Function| {
            let lists = [&function.signature.params, &function.signature.results];
            (lists.map(|list| list.iter().map(|&ty| self.ty(from, ty)).collect::<Vec<_>>()), function.variadic)
        };
        match (x.id, y.id) {
            (Id::Function(f), Id::Function(g)) => {
                types(x.from, &x_module.functions[f]) == types(y.from, &y_module.functions[g])
            }
            (Id::Global(f), Id::Global(g)) => x_module.globals[f].space == y_module.globals[g].space,
            _ => false,
        }
    }

    fn function(&mut self, from: usize, id: FunctionId) -> FunctionId {
        if let Id::Function(copy) = self.symbol(from, Id::Function(id)) { copy } else { unreachable!("kinds agree") }
    }

    fn finish(&mut self, job: Job) {
        match job {
            Job::Symbol(from, Id::Function(id)) => {
                let mut function = std::mem::take(&mut self.linked.functions[id]);
                self.adopt(from, &mut function);
                self.linked.functions[id] = function;
            }
            Job::Symbol(from, Id::Global(id)) => {
                let mut global = self.linked.globals[id].clone();
                (global.ty, global.space) = (self.ty(from, global.ty), (self.moved)(global.space));
                global.initial = global.initial.map(|initial| self.constant(from, initial));
                self.attachments(from, &mut global.metadata);
                self.linked.globals[id] = global;
            }
            Job::Entry(from, id) => {
                let mut fields = std::mem::take(&mut self.linked.entries[id].fields);
                fields.iter_mut().for_each(|(_, note)| self.note(from, note));
                self.linked.entries[id].fields = fields;
            }
        }
    }

    fn adopt(&mut self, from: usize, function: &mut Function) {
        let Function { signature, attributes, metadata, body, .. } = function;
        for ty in signature.params.iter_mut().chain(&mut signature.results) {
            *ty = self.ty(from, *ty);
        }
        attributes.params.iter_mut().for_each(|(_, attribute)| self.attribute(from, attribute));
        self.attachments(from, metadata);
        let Some(body) = body else { return };
        for value in body.values.0.values_mut() {
            value.ty = self.ty(from, value.ty);
        }
        // Only a constant that is used may bring in a symbol.
        let used: FxHashSet<_> =
            body.blocks.values_mut().flat_map(crate::builder::operands_mut).map(|it| *it).collect();
        for (id, value) in &mut body.values.0 {
            let copy = |constant| if used.contains(&id) { self.constant(from, constant) } else { Constant::Undefined };
            value.constant = value.constant.map(copy);
        }
        for block in body.blocks.values_mut() {
            self.attachments(from, &mut block.metadata);
            for inst in &mut block.insts {
                self.op(from, &mut inst.op);
                self.attachments(from, &mut inst.metadata);
                inst.argument_attributes.iter_mut().for_each(|(_, attribute)| self.attribute(from, attribute));
            }
        }
    }

    fn op(&mut self, from: usize, op: &mut Op) {
        match op {
            Op::Allocate { element, .. } | Op::Offset(element) => *element = self.ty(from, *element),
            Op::Call(callee) => *callee = self.function(from, *callee),
            Op::Describe(it) => {
                [&mut it.variable, &mut it.expression].into_iter().for_each(|note| self.note(from, note))
            }
            _ => {}
        }
    }

    fn attribute(&mut self, from: usize, attribute: &mut Attribute) {
        if let Attribute::ByValue(ty) | Attribute::ByReference(ty) | Attribute::StructReturn(ty) = attribute {
            *ty = self.ty(from, *ty);
        }
    }

    fn ty(&mut self, from: usize, ty: Type) -> Type {
        let lane = |lane| if let Scalar::Pointer(space) = lane { Scalar::Pointer((self.moved)(space)) } else { lane };
        let id = match ty {
            Type::Scalar(scalar) => return Type::Scalar(lane(scalar)),
            Type::Vector(scalar, lanes) => return Type::Vector(lane(scalar), lanes),
            Type::Aggregate(id) => id,
        };
        if let Some(&known) = self.types.get(&(from, id)) {
            return known;
        }
        let mut aggregate = self.modules[from].aggregates()[id].clone();
        let members: Vec<&mut Type> = match &mut aggregate {
            Aggregate::Array(element, _) => vec![element],
            Aggregate::Struct { fields, .. } => fields.iter_mut().collect(),
            Aggregate::Handle { types, .. } => types.iter_mut().flatten().collect(),
        };
        members.into_iter().for_each(|member| *member = self.ty(from, *member));
        *self.types.entry((from, id)).or_insert(self.linked.intern(aggregate))
    }

    fn constant(&mut self, from: usize, constant: Constant) -> Constant {
        match constant {
            Constant::Global(id) => match self.symbol(from, Id::Global(id)) {
                Id::Global(copy) => Constant::Global(copy),
                Id::Function(_) => unreachable!("kinds agree"),
            },
            Constant::Function(id) => Constant::Function(self.function(from, id)),
            Constant::Compound(id) => Constant::Compound(self.compound(from, id)),
            Constant::Bits(_) | Constant::Undefined | Constant::Poison => constant,
        }
    }

    fn compound(&mut self, from: usize, id: CompoundId) -> CompoundId {
        if let Some(&known) = self.compounds.get(&(from, id)) {
            return known;
        }
        let mut compound = self.modules[from].compounds[id].clone();
        match &mut compound {
            Compound::Members(members) => members.iter_mut().for_each(|it| *it = self.constant(from, *it)),
            Compound::Expression(op, _, args) => {
                self.op(from, op);
                args.iter_mut().for_each(|arg| *arg = (self.ty(from, arg.0), self.constant(from, arg.1)));
            }
        }
        *self.compounds.entry((from, id)).or_insert(self.linked.compounds.push(compound))
    }

    fn attachments(&mut self, from: usize, attachments: &mut Attachments) {
        attachments.iter_mut().for_each(|(_, note)| self.note(from, note));
    }

    fn named_note(&mut self, from: usize, name: &'static str, note: &Metadata) {
        let mut note = note.clone();
        self.note(from, &mut note);
        match self.linked.metadata.iter_mut().find(|(known, _)| *known == name) {
            Some((_, notes)) if from > 0 && notes.contains(&note) => {}
            Some((_, notes)) => notes.push(note),
            None => self.linked.metadata.push((name, vec![note])),
        }
    }

    fn note(&mut self, from: usize, note: &mut Metadata) {
        match note {
            Metadata::Constant(ty, constant) => (*ty, *constant) = (self.ty(from, *ty), self.constant(from, *constant)),
            Metadata::Tuple(notes) => notes.iter_mut().for_each(|note| self.note(from, note)),
            Metadata::Entry(id) => {
                let original: &Entry = &self.modules[from].entries[*id];
                *id = *self.entries.entry((from, *id)).or_insert_with(|| {
                    let copy = self.linked.entries.push(original.clone());
                    self.pending.push(Job::Entry(from, copy));
                    copy
                });
            }
            Metadata::Null | Metadata::Text(_) | Metadata::Number(_) => {}
        }
    }
}
