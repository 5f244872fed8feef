//! The scalars that make up types and constants, and the addresses of variables.

use super::Fault;
use super::arithmetic::{Arithmetic, junk, mask, signed, width};
use super::memory::{self, MAX_VARIABLE_BYTES, Storage, Variable, address_of};
use crate::{AddressSpace, Compound, Constant, GlobalId, Layout, Module, Op, Profile, Scalar, Type};
use rustc_hash::FxHashMap;

/// The most scalars in a value or an initialised variable.
const MAX_SCALARS: u64 = 1 << 26;

/// The deepest nesting of constants.
const MAX_DEPTH: u32 = 200;

/// The data of a module.
pub(super) struct Data<'a> {
    pub module: &'a Module,
    pub layout: Layout<'a>,
    pub variables: Vec<Variable>,
    globals: FxHashMap<GlobalId, u64>,
    scratch: FxHashMap<u32, u64>,
    depth: u32,
}

impl<'a> Data<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (globals, scratch) = Default::default();
        Self { module, layout: Layout::new(module, 8), variables: Vec::new(), globals, scratch, depth: 0 }
    }

    /// The offset and the width of each scalar in `ty`.
    pub fn scalars(&self, ty: Type) -> Result<Vec<(u64, u32)>, Fault> {
        if self.layout.extent(ty).scalars > MAX_SCALARS {
            return Err(Fault::TooLarge("a value has more than 2^26 scalars"));
        }
        let mut scalars = Vec::new();
        let mut pending = vec![(0, ty)];
        while let Some((offset, ty)) = pending.pop() {
            match (ty, self.module.member_count(ty)) {
                _ if self.layout.extent(ty).scalars == 0 => {}
                (Type::Scalar(Scalar::Int(bits)), _) if !(1..=64).contains(&bits) => {
                    return Err(Fault::Unsupported(format!("integers of {bits} bits")));
                }
                (_, 0) => scalars.push((offset, ty.scalar().map_or(64, width))),
                (_, count) => pending.extend((0..count).rev().filter_map(|index| {
                    Some((offset + self.layout.offset(ty, index), self.module.member(ty, index)?))
                })),
            }
        }
        Ok(scalars)
    }

    /// For each index of an [`Op::Offset`] over `element`: the bytes that it adds for each unit, and regardless.
    pub fn strides(&self, element: Type, indices: impl Iterator<Item = Option<u64>>) -> Vec<(u64, u64)> {
        let mut within = None;
        let stride = |index: Option<u64>| {
            let field = within.zip(index).filter(|&(ty, _)| self.module.fields(ty).is_some());
            let member = match field {
                Some((ty, index)) => self.module.member(ty, index)?,
                None => within.map_or(Some(element), |ty| self.module.element(ty))?,
            };
            within = Some(member);
            Some(field.map_or((self.layout.extent(member).size, 0), |(ty, index)| (0, self.layout.offset(ty, index))))
        };
        indices.map_while(stride).collect()
    }

    /// Gives the address of a new variable.
    pub fn variable(&mut self, name: String, size: u64, storage: Storage) -> u64 {
        self.variables.push(Variable { name, size, storage });
        address_of(self.variables.len() - 1)
    }

    /// The address that [`Op::Scratch`] gives.
    pub fn scratch(&mut self, size: u32) -> u64 {
        if !self.scratch.contains_key(&size) {
            let address = self.variable("scratch memory".into(), size.into(), Storage::PerGroup);
            self.scratch.insert(size, address);
        }
        self.scratch[&size]
    }

    /// The bits of each scalar in `constant`.
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Result<Vec<u64>, Fault> {
        let scalars = self.scalars(ty)?;
        self.depth += 1;
        let bits = match constant {
            _ if self.depth > MAX_DEPTH => return Err(Fault::TooLarge("constants are nested more than 200 deep")),
            Constant::Bits(bits) => vec![bits; scalars.len()],
            Constant::Undefined | Constant::Poison => vec![junk(0); scalars.len()],
            Constant::Global(id) => vec![self.global(id)?],
            Constant::Function(_) => return Err(Fault::Unsupported("the address of a function".into())),
            Constant::Compound(id) => self.compound(ty, &self.module.compounds[id])?,
        };
        self.depth -= 1;
        if bits.len() != scalars.len() {
            return Err(Fault::Unsupported(format!("a constant that does not fit its type {ty}")));
        }
        Ok(bits.iter().zip(scalars).map(|(bits, (_, width))| bits & mask(width)).collect())
    }

    fn compound(&mut self, ty: Type, compound: &Compound) -> Result<Vec<u64>, Fault> {
        let mut bits = Vec::new();
        match compound {
            Compound::Members(members) => {
                for (member_ty, &member) in (0..).map_while(|index| self.module.member(ty, index)).zip(members) {
                    bits.extend(self.constant(member_ty, member)?);
                }
                Ok(bits)
            }
            Compound::Expression(op, flags, args) => {
                let lane = |ty: Type| ty.scalar().ok_or_else(|| Fault::Unsupported(format!("a constant {op} of {ty}")));
                for &(ty, arg) in args {
                    bits.extend(self.constant(lane(ty)?.into(), arg)?);
                }
                let Op::Offset(element) = *op else {
                    let from = lane(args.first().map_or(ty, |arg| arg.0))?;
                    let operands = std::array::from_fn(|index| bits.get(index).copied().unwrap_or(0));
                    return Ok(vec![Arithmetic::new(op, *flags, from, lane(ty)?, Profile::IEEE)?.of(operands)]);
                };
                let strides = self.strides(element, bits.iter().skip(1).map(|&index| Some(index)));
                let mut address = bits.first().copied().unwrap_or(0);
                for ((stride, fixed), (&index, arg)) in strides.into_iter().zip(bits.iter().zip(args).skip(1)) {
                    address = moved(address, index, width(lane(arg.0)?), (stride, fixed));
                }
                Ok(vec![address])
            }
        }
    }

    fn global(&mut self, id: GlobalId) -> Result<u64, Fault> {
        if let Some(&address) = self.globals.get(&id) {
            return Ok(address);
        }
        let global = &self.module.globals[id];
        let (index, size) = (self.variables.len(), self.layout.extent(global.ty).size);
        let address = self.variable(format!("`{}`", global.name), size, Storage::PerGroup);
        self.globals.insert(id, address);
        if global.space == AddressSpace::Local {
            return Ok(address);
        }
        if size > MAX_VARIABLE_BYTES {
            return Err(Fault::TooLarge("a variable takes more than 1 GiB"));
        }
        let constant = global.initial.ok_or_else(|| Fault::Undefined(global.name.clone()))?;
        let mut initial = vec![0; size as usize];
        if constant != Constant::Bits(0) {
            for ((offset, bits), value) in self.scalars(global.ty)?.into_iter().zip(self.constant(global.ty, constant)?)
            {
                memory::write(&mut initial[offset as usize..], bits, value);
            }
        }
        self.variables[index].storage = Storage::Shared { initial, read_only: global.read_only };
        Ok(address)
    }
}

/// `address` after one index, of `bits` bits, with an entry of [`Data::strides`].
#[inline(always)]
pub(super) fn moved(address: u64, index: u64, bits: u32, (stride, fixed): (u64, u64)) -> u64 {
    address.wrapping_add(fixed).wrapping_add((signed(index, bits) as u64).wrapping_mul(stride))
}
