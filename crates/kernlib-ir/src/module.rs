//! A module: functions, global variables, and the types and constants that they share.

use crate::debug::{Entry, EntryId};
use crate::{
    AddressSpace, Aggregate, AggregateId, Attachments, Attributes, Body, Convention, Flags, Linkage, Metadata, Op,
    Type, Visibility,
};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// A unit of linking.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Definitions and declarations.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// Variables outside any function.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// The constants that [`Constant::Compound`] refers to.
    pub compounds: PrimaryMap<CompoundId, Compound>,
    /// Named lists of notes on the whole module, each note a tuple.
    pub metadata: Vec<(&'static str, Vec<Metadata>)>,
    /// The debug entries that notes refer to.
    pub entries: PrimaryMap<EntryId, Entry>,
    aggregates: PrimaryMap<AggregateId, Aggregate>,
    aggregate_ids: FxHashMap<Aggregate, AggregateId>,
}

impl Module {
    /// The type for `aggregate`. Equal aggregates give equal types.
    pub fn intern(&mut self, aggregate: Aggregate) -> Type {
        let id = self.aggregate_ids.entry(aggregate).or_insert_with_key(|new| self.aggregates.push(new.clone()));
        Type::Aggregate(*id)
    }

    /// The aggregates, each after those that it refers to.
    pub fn aggregates(&self) -> &PrimaryMap<AggregateId, Aggregate> {
        &self.aggregates
    }
}

/// A handle to a [`Function`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// The types that a function takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The parameters.
    pub params: Vec<Type>,
    /// The results. A writer packs several into a struct.
    pub results: Vec<Type>,
}

/// A definition or a declaration.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The symbol.
    pub name: String,
    /// What it takes and gives.
    pub signature: Signature,
    /// Whether a call may pass more arguments than the signature has.
    pub variadic: bool,
    /// Who sees the symbol.
    pub linkage: Linkage,
    /// Who sees it once the program is linked.
    pub visibility: Visibility,
    /// How it is called.
    pub convention: Convention,
    /// What it promises and demands.
    pub attributes: Attributes,
    /// Notes on it.
    pub metadata: Attachments,
    /// The code, unless another module has it.
    pub body: Option<Body>,
    /// Set for a declaration that is no symbol, but stands for this text at each call.
    pub assembly: Option<Assembly>,
}

/// Instructions in a target's own language. They have side effects unless their function reads no memory.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The instructions, with `$0`, `$1` and so on for the results and then the arguments.
    pub text: String,
    /// The kind of register that holds each, as LLVM spells it.
    pub constraints: String,
}

/// A handle to a [`Global`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// A variable outside any function.
#[derive(Clone, Debug)]
pub struct Global {
    /// The symbol.
    pub name: String,
    /// The type of its contents.
    pub ty: Type,
    /// Where it lives.
    pub space: AddressSpace,
    /// Who sees the symbol.
    pub linkage: Linkage,
    /// Whether it is never written.
    pub read_only: bool,
    /// The alignment in bytes, if not the type's own.
    pub align: Option<u32>,
    /// Its first contents, unless another module defines it.
    pub initial: Option<Constant>,
    /// Whether the optimiser must not assume its first contents, which the loader might replace.
    pub opaque: bool,
    /// Whether only its contents matter, so that it may share its address with an equal variable.
    pub mergeable: bool,
    /// The section of the object file, if not the usual one.
    pub section: Option<String>,
    /// Notes on it.
    pub metadata: Attachments,
}

impl Global {
    /// A writable variable that another module defines.
    pub fn new(name: impl Into<String>, ty: Type, space: AddressSpace) -> Self {
        Self {
            name: name.into(),
            ty,
            space,
            linkage: Linkage::External,
            read_only: false,
            align: None,
            initial: None,
            opaque: false,
            mergeable: false,
            section: None,
            metadata: Attachments::new(),
        }
    }
}

/// A constant, of a type that its user knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// These bits in each lane, zero above the lane's width. Zero is a constant of every type.
    Bits(u64),
    /// Any value.
    Undefined,
    /// A value that nothing may depend on.
    Poison,
    /// The address of a variable.
    Global(GlobalId),
    /// The address of a function, a [`Type::CODE_POINTER`].
    Function(FunctionId),
    /// An entry of the module's table of compounds.
    Compound(CompoundId),
}

/// A handle to a [`Compound`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CompoundId(u32);
entity_impl!(CompoundId, "compound");

/// A constant made of others. It refers only to compounds made before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Compound {
    /// The lanes of a vector or the members of an aggregate.
    Members(Vec<Constant>),
    /// What an instruction would compute from constants of these types, of which some are addresses.
    Expression(Op, Flags, Vec<(Type, Constant)>),
}
