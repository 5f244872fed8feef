//! All that stands outside the functions: capabilities, names, decorations, types, constants and variables.

use super::{EVENT, Result, Section, Unsupported};
use kernlib_ir::{AddressSpace, Aggregate, Compound, Constant, Format, Module, Scalar, Table, Type};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass, Word};
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

/// What an opaque pointer points to until an access says otherwise.
const BYTE: Type = Type::int(8);

/// The declarations so far, each made once, when it is first needed.
pub struct Declarations<'a> {
    module: &'a Module,
    pub pointer_bits: u32,
    pub capabilities: BTreeSet<Capability>,
    pub names: Section,
    pub decorations: Section,
    /// Types, constants and variables, each after those that it refers to.
    pub globals: Section,
    /// The targets of each decoration that many instructions have, by the decoration and its operand.
    groups: BTreeMap<(Decoration, Word), BTreeSet<Word>>,
    last_id: Word,
    /// By opcode and operands.
    interned: FxHashMap<(Op, Vec<Word>), Word>,
    built_ins: FxHashMap<BuiltIn, Word>,
}

impl<'a> Declarations<'a> {
    /// The extended instruction set.
    pub const OPENCL_STD: Word = 1;

    pub fn new(module: &'a Module, pointer_bits: u32) -> Self {
        assert!(matches!(pointer_bits, 32 | 64), "SPIR-V has no addresses of {pointer_bits} bits");
        let mut capabilities = BTreeSet::from([Capability::Addresses, Capability::Linkage, Capability::Kernel]);
        capabilities.extend((pointer_bits == 64).then_some(Capability::Int64));
        Self {
            module,
            pointer_bits,
            capabilities,
            names: Section::default(),
            decorations: Section::default(),
            globals: Section::default(),
            groups: BTreeMap::new(),
            last_id: Self::OPENCL_STD,
            interned: FxHashMap::default(),
            built_ins: FxHashMap::default(),
        }
    }

    pub fn new_id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    /// Decorates `target` by way of a group, which takes one word where a decoration of its own would take four.
    pub fn decorate(&mut self, target: Word, decoration: Decoration, operand: Word) {
        self.groups.entry((decoration, operand)).or_default().insert(target);
    }

    /// Adds the groups to the decorations.
    pub fn close_groups(&mut self) {
        for ((decoration, operand), targets) in mem::take(&mut self.groups) {
            let group = self.new_id();
            self.decorations.push(Op::Decorate, &[group, decoration as Word, operand]);
            self.decorations.push(Op::DecorationGroup, &[group]);
            for targets in Vec::from_iter(targets).chunks(Section::MAX_OPERANDS - 1) {
                self.decorations.push(Op::GroupDecorate, &[&[group], targets].concat());
            }
        }
    }

    /// The result of a global instruction, whose id stands at `id_position` among its operands.
    fn intern(&mut self, op: Op, operands: Vec<Word>, id_position: usize) -> Word {
        *self.interned.entry((op, operands)).or_insert_with_key(|(_, operands)| {
            self.last_id += 1;
            let (before, after) = operands.split_at(id_position);
            self.globals.push(op, &[before, &[self.last_id], after].concat());
            self.last_id
        })
    }

    pub fn intern_type(&mut self, op: Op, operands: &[Word]) -> Word {
        self.intern(op, operands.to_vec(), 0)
    }

    fn intern_value(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        self.intern(op, [&[ty], operands].concat(), 1)
    }

    pub fn ty(&mut self, ty: Type) -> Result<Word> {
        let (capability, op, operands): (_, _, &[Word]) = match ty {
            Type::BOOL => (None, Op::TypeBool, &[]),
            Type::Scalar(Scalar::Int(8)) => (Some(Capability::Int8), Op::TypeInt, &[8, 0]),
            Type::Scalar(Scalar::Int(16)) => (Some(Capability::Int16), Op::TypeInt, &[16, 0]),
            Type::Scalar(Scalar::Int(32)) => (None, Op::TypeInt, &[32, 0]),
            Type::Scalar(Scalar::Int(64)) => (Some(Capability::Int64), Op::TypeInt, &[64, 0]),
            // `Float16` would shut out every device without half arithmetic, even one that calls no such function.
            Type::Scalar(Scalar::Float(Format::Half)) => (Some(Capability::Float16Buffer), Op::TypeFloat, &[16]),
            Type::Scalar(Scalar::Float(Format::Single)) => (None, Op::TypeFloat, &[32]),
            Type::Scalar(Scalar::Float(Format::Double)) => (Some(Capability::Float64), Op::TypeFloat, &[64]),
            Type::Scalar(Scalar::Pointer(_)) => return self.pointing_to(ty, Some(BYTE)),
            Type::Vector(lane @ (Scalar::Int(_) | Scalar::Float(_)), lanes @ (2..=4 | 8 | 16)) => {
                ((lanes > 4).then_some(Capability::Vector16), Op::TypeVector, &[self.ty(lane.into())?, lanes.into()])
            }
            Type::Aggregate(id) => match &self.module.aggregates()[id] {
                Aggregate::Handle { name, .. } if name == EVENT => (None, Op::TypeEvent, &[]),
                other => return Err(Unsupported::new(other)),
            },
            _ => return Err(Unsupported::new(ty)),
        };
        self.capabilities.extend(capability);
        Ok(self.intern_type(op, operands))
    }

    /// The type `ty`, which points to `pointee` if that is given.
    pub fn pointing_to(&mut self, ty: Type, pointee: Option<Type>) -> Result<Word> {
        let (Type::Scalar(Scalar::Pointer(space)), Some(pointee)) = (ty, pointee) else { return self.ty(ty) };
        let class = match space {
            AddressSpace::Private => StorageClass::Function,
            AddressSpace::Global => StorageClass::CrossWorkgroup,
            AddressSpace::Constant => StorageClass::UniformConstant,
            AddressSpace::Local => StorageClass::Workgroup,
            AddressSpace::Generic => {
                self.capabilities.insert(Capability::GenericPointer);
                StorageClass::Generic
            }
            AddressSpace::Numbered(_) => return Err(Unsupported::new(space)),
        };
        let pointee = self.ty(pointee)?;
        Ok(self.intern_type(Op::TypePointer, &[class as Word, pointee]))
    }

    /// The one type that a function with these `results` returns.
    pub fn packed(&mut self, results: &[Type]) -> Result<Word> {
        let members = results.iter().map(|&ty| self.ty(ty)).collect::<Result<Vec<_>>>()?;
        Ok(match members[..] {
            [] => self.intern_type(Op::TypeVoid, &[]),
            [only] => only,
            _ => self.intern_type(Op::TypeStruct, &members),
        })
    }

    pub fn constant(&mut self, ty: Type, constant: Constant) -> Result<Word> {
        let type_id = self.ty(ty)?;
        let (op, operands) = match (ty, constant) {
            (_, Constant::Undefined | Constant::Poison) => (Op::Undef, vec![]),
            (Type::BOOL, Constant::Bits(bits)) => {
                (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, vec![])
            }
            (Type::Scalar(scalar), Constant::Bits(bits)) if scalar.bits().is_some() => {
                let high = (scalar.bits() == Some(64)).then_some((bits >> 32) as Word);
                (Op::Constant, [bits as Word].into_iter().chain(high).collect())
            }
            (_, Constant::Bits(0)) => (Op::ConstantNull, vec![]),
            (Type::Vector(lane, lanes), Constant::Bits(_)) => {
                (Op::ConstantComposite, vec![self.constant(lane.into(), constant)?; lanes.into()])
            }
            (Type::Vector(lane, _), Constant::Compound(id)) => match &self.module.compounds[id] {
                Compound::Members(lanes) => {
                    let lanes = lanes.iter().map(|&each| self.constant(lane.into(), each));
                    (Op::ConstantComposite, lanes.collect::<Result<_>>()?)
                }
                other => return Err(Unsupported::new(other)),
            },
            _ => return Err(Unsupported::new(constant)),
        };
        Ok(self.intern_value(op, type_id, &operands))
    }

    /// The constant with `bits` in each lane.
    pub fn bits(&mut self, ty: Type, bits: u64) -> Result<Word> {
        self.constant(ty, Constant::Bits(bits))
    }

    /// The read-only array that holds `table`. Equal tables share one.
    pub fn table(&mut self, table: &Table) -> Result<Word> {
        let element = Type::from(table.element);
        let shape = [self.ty(element)?, self.bits(Type::int(32), table.entries.len() as u64)?];
        let array = self.intern_type(Op::TypeArray, &shape);
        let entries = table.entries.iter().map(|&bits| self.bits(element, bits)).collect::<Result<Vec<_>>>()?;
        let contents = self.intern_value(Op::ConstantComposite, array, &entries);
        let class = StorageClass::UniformConstant as Word;
        let pointer = self.intern_type(Op::TypePointer, &[class, array]);
        Ok(self.intern_value(Op::Variable, pointer, &[class, contents]))
    }

    /// The variable of type `ty` in which the runtime gives `built_in`.
    pub fn built_in(&mut self, built_in: BuiltIn, ty: Type) -> Result<Word> {
        if let Some(&known) = self.built_ins.get(&built_in) {
            return Ok(known);
        }
        let (class, contents) = (StorageClass::Input as Word, self.ty(ty)?);
        let (pointer, id) = (self.intern_type(Op::TypePointer, &[class, contents]), self.new_id());
        self.globals.push(Op::Variable, &[pointer, id, class]);
        self.decorations.push(Op::Decorate, &[id, Decoration::BuiltIn as Word, built_in as Word]);
        self.built_ins.insert(built_in, id);
        Ok(id)
    }
}
