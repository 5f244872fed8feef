//! The attributes that change how a function is called or inlined. An optimiser finds the others again.

use super::error::{Error, Result, item};
use super::stream::{Block, Operands};
use super::types::Types;
use crate::bitcode::attributes::{self as code, key_of_flag};
use kernlib_ir::{Attribute, Attributes};
use rustc_hash::FxHashMap;

const TEXT_KEY: u64 = 3;
const TYPE_KEY: u64 = 5;
const RANGE: u64 = 7;
const RANGES: u64 = 8;

const READ_NONE: u64 = 20;

const FUNCTION_FLAGS: [Attribute; 7] = {
    use Attribute::*;
    [AlwaysInline, Cold, Convergent, InlineHint, NoInline, NoRecurse, NoUnwind]
};
const VALUE_FLAGS: [Attribute; 4] =
    [Attribute::NoAlias, Attribute::ReadOnly, Attribute::SignExtend, Attribute::ZeroExtend];

/// The lists that functions and calls name.
pub struct AttributeLists<'a> {
    lists: Vec<&'a [u64]>,
    /// Each with what it belongs to.
    groups: FxHashMap<u64, (u64, Vec<Attribute>)>,
}

impl<'a> AttributeLists<'a> {
    pub fn read(module: &'a Block, types: &Types) -> Result<Self> {
        let mut groups = FxHashMap::default();
        for record in module.records_in(code::GROUP_BLOCK.id) {
            let (mut operands, mut group) = (record.cursor(), Vec::new());
            let [id, owner] = operands.array()?;
            while !operands.is_empty() {
                let new = attribute(&mut operands, owner, types)?;
                group.extend(new.filter(|new| !group.iter().any(|old| is_same_kind(old, new))));
            }
            groups.insert(id, (owner, group));
        }
        let lists = module.records_in(code::LIST_BLOCK.id).map(|record| &record.operands[..]);
        Ok(Self { lists: [&[][..]].into_iter().chain(lists).collect(), groups })
    }

    /// The list with this `id`, for a function with so many parameters.
    pub fn get(&self, id: u64, params: usize) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        for group in item(&self.lists, id, "a list of attributes does not exist")?.iter().take(params + 2) {
            match self.groups.get(group).ok_or(Error::Damaged("a group of attributes does not exist"))? {
                (code::FUNCTION, group) => attributes.function.clone_from(group),
                (code::RESULT, group) => attributes.result.clone_from(group),
                (owner, group) if *owner <= params as u64 => {
                    attributes.params.extend(group.iter().map(|attribute| (*owner as u32 - 1, attribute.clone())));
                }
                _ => {}
            }
        }
        Ok(attributes)
    }
}

fn is_same_kind(x: &Attribute, y: &Attribute) -> bool {
    std::mem::discriminant(x) == std::mem::discriminant(y)
}

/// Takes one from `operands`, and gives it if it is kept.
fn attribute(operands: &mut Operands, owner: u64, types: &Types) -> Result<Option<Attribute>> {
    let form = operands.next()?;
    if let TEXT_KEY | code::TEXT = form {
        for _ in TEXT_KEY..=form {
            while operands.next()? != 0 {}
        }
        return Ok(None);
    }
    let key = operands.next()?;
    Ok(match form {
        code::FLAG if owner != code::FUNCTION && key == READ_NONE => Some(Attribute::ReadOnly),
        code::FLAG => {
            let kept: &[Attribute] = if owner == code::FUNCTION { &FUNCTION_FLAGS } else { &VALUE_FLAGS };
            kept.iter().find(|flag| key_of_flag(flag) == Some(key)).cloned()
        }
        code::NUMBER => {
            let bytes = u32::try_from(operands.next()?).ok().filter(|bytes| bytes.is_power_of_two());
            bytes.filter(|_| key == code::ALIGN).map(Attribute::Align)
        }
        TYPE_KEY => None,
        code::TYPE => match (key, operands.next()?) {
            (code::BY_VALUE, ty) => Some(Attribute::ByValue(types.value(ty)?.ty)),
            (code::BY_REFERENCE, ty) => Some(Attribute::ByReference(types.value(ty)?.ty)),
            (code::STRUCT_RETURN, ty) => Some(Attribute::StructReturn(types.value(ty)?.ty)),
            _ => None,
        },
        RANGE | RANGES => {
            let (count, bits) = (if form == RANGES { operands.next()? } else { 1 }, operands.next()?);
            for _ in 0..count {
                let words =
                    if bits > 64 { operands.next().map(|both| (both >> 32) + (both & 0xffff_ffff))? } else { 2 };
                operands.take(words)?;
            }
            None
        }
        _ => return Err(Error::Damaged("an attribute has an unknown form")),
    })
}
