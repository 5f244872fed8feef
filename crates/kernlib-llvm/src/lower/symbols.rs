//! The functions and variables that lowering adds to a module, each once.

use kernlib_ir::{
    AddressSpace, Aggregate, Attribute, Attributes, Compound, Constant, Function, FunctionId, Global, GlobalId,
    Linkage, Module, Table, Tree, Type,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub(super) struct Symbols<'m> {
    pub(super) module: &'m mut Module,
    functions: FxHashMap<String, FunctionId>,
    tables: FxHashMap<Arc<Table>, GlobalId>,
    /// Variables other than tables, by name.
    variables: FxHashMap<String, GlobalId>,
}

impl<'m> Symbols<'m> {
    pub(super) fn new(module: &'m mut Module) -> Self {
        let declared = module.functions.iter().filter(|(_, function)| function.body.is_none());
        let functions = declared.map(|(id, function)| (function.name.clone(), id)).collect();
        Self { module, functions, tables: FxHashMap::default(), variables: FxHashMap::default() }
    }

    /// The function called `name`, which `make` gives if it is new.
    pub(super) fn function(&mut self, name: &str, make: impl FnOnce() -> Function) -> FunctionId {
        if let Some(&known) = self.functions.get(name) {
            return known;
        }
        let new = self.module.functions.push(Function { name: name.to_owned(), ..make() });
        self.functions.insert(name.to_owned(), new);
        new
    }

    /// A function for an expansion that has control flow or is easier to trace. It is inlined wherever it is called.
    pub(super) fn helper(&mut self, name: &str, trace: impl FnOnce() -> Tree) -> FunctionId {
        let function = vec![Attribute::AlwaysInline, Attribute::Convergent, Attribute::NoUnwind];
        let attributes = Attributes { function, ..Attributes::default() };
        self.function(name, || Function { attributes, ..trace().lower(name, Linkage::Internal) })
    }

    /// The constant array that holds `table`, and after it as many zeros as `padding` says.
    pub(super) fn table(&mut self, table: &Arc<Table>, space: AddressSpace, padding: usize) -> GlobalId {
        let name = format!("kernlib.table.{}", self.tables.len());
        *self.tables.entry(table.clone()).or_insert_with(|| {
            let entries = [table.entries.clone(), vec![0; padding]].concat();
            let ty = self.module.intern(Aggregate::Array(table.element.into(), entries.len() as u64));
            let entries = Compound::Members(entries.into_iter().map(Constant::Bits).collect());
            self.module.globals.push(Global {
                linkage: Linkage::Internal,
                read_only: true,
                mergeable: true,
                initial: Some(Constant::Compound(self.module.compounds.push(entries))),
                ..Global::new(name, ty, space)
            })
        })
    }

    /// The local memory for [`Op::Scratch`](kernlib_ir::Op::Scratch).
    pub(super) fn scratch(&mut self, bytes: u32) -> GlobalId {
        let ty = self.module.intern(Aggregate::Array(Type::int(8), bytes.into()));
        self.variable(Global {
            align: Some(16),
            initial: Some(Constant::Undefined),
            ..Global::new(format!("kernlib.scratch.{bytes}"), ty, AddressSpace::Local)
        })
    }

    /// How many variables lowering has added, other than tables.
    pub(super) fn variable_count(&self) -> usize {
        self.variables.len()
    }

    /// Constant memory that holds `bits`, and whose loads LLVM leaves in place.
    pub(super) fn opaque_constant(&mut self, ty: Type, bits: u64) -> GlobalId {
        self.variable(Global {
            read_only: true,
            opaque: true,
            initial: Some(Constant::Bits(bits)),
            ..Global::new(format!("kernlib.{ty}.{bits:x}"), ty, AddressSpace::Constant)
        })
    }

    fn variable(&mut self, global: Global) -> GlobalId {
        let entry = self.variables.entry(global.name.clone());
        *entry.or_insert_with(|| self.module.globals.push(Global { linkage: Linkage::Internal, ..global }))
    }
}
