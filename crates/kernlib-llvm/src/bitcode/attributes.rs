//! The tables of attributes. A group is those of one function, result or parameter; a list is a function's groups.

use super::IndexSet;
use super::stream::{BlockKind, Operands, Record, Stream, characters};
use super::types::Types;
use kernlib_ir::{Attribute, Attributes};
use std::collections::BTreeMap;

pub const LIST_BLOCK: BlockKind = BlockKind::plain(9);
pub const GROUP_BLOCK: BlockKind = BlockKind::plain(10);
pub const LIST: u32 = 2;
pub const GROUP: u32 = 3;

/// What a group belongs to. The parameters follow the result.
pub const FUNCTION: u64 = u32::MAX as u64;
pub const RESULT: u64 = 0;

/// How an attribute is stored.
pub const FLAG: u64 = 0;
pub const NUMBER: u64 = 1;
pub const TEXT: u64 = 4;
pub const TYPE: u64 = 6;

/// The keys of those that have a value.
pub const ALIGN: u64 = 1;
pub const BY_VALUE: u64 = 3;
pub const STRUCT_RETURN: u64 = 29;
const DEREFERENCEABLE: u64 = 41;
pub const BY_REFERENCE: u64 = 69;

/// The key of a flag that the IR holds as text.
const NO_BUILTIN: u64 = 10;

#[derive(Default)]
pub struct AttributeTables {
    groups: IndexSet<Operands>,
    lists: IndexSet<Operands>,
}

impl AttributeTables {
    /// The id of the list of those `attributes` that `keep` accepts, or 0 if there are none.
    pub fn list(&mut self, attributes: &Attributes, keep: fn(&Attribute) -> bool, types: &mut Types) -> u64 {
        let function = attributes.function.iter().map(|attribute| (FUNCTION, attribute));
        let result = attributes.result.iter().map(|attribute| (RESULT, attribute));
        let params = attributes.params.iter().map(|(index, attribute)| (RESULT + 1 + u64::from(*index), attribute));
        let mut groups = BTreeMap::new();
        for (owner, attribute) in function.chain(result).chain(params).filter(|(_, attribute)| keep(attribute)) {
            encode(attribute, types, groups.entry(owner).or_insert_with(|| Operands::from_slice(&[owner])));
        }
        let list: Operands = groups.into_values().map(|group| self.groups.insert_full(group).0 as u64 + 1).collect();
        if list.is_empty() { 0 } else { self.lists.insert_full(list).0 as u64 + 1 }
    }

    pub fn write(self, stream: &mut Stream) {
        let groups = (1..).zip(self.groups).map(|(id, group)| Record::new(GROUP, [id].into_iter().chain(group)));
        stream.block(&GROUP_BLOCK, groups);
        stream.block(&LIST_BLOCK, self.lists.into_iter().map(|list| Record::new(LIST, list)));
    }
}

/// Whether a function's calls repeat `attribute`.
pub fn applies_to_calls(attribute: &Attribute) -> bool {
    use Attribute::*;
    !matches!(attribute, AlwaysInline | InlineHint | NoInline | OptimizeNone | NoRecurse | Text(..))
}

fn encode(attribute: &Attribute, types: &mut Types, group: &mut Operands) {
    use Attribute::*;
    match attribute {
        Text(..) if *attribute == Attribute::no_builtin() => group.extend([FLAG, NO_BUILTIN]),
        Text(key, value) => {
            group.extend([TEXT].into_iter().chain(characters(key)).chain([0]).chain(characters(value)).chain([0]));
        }
        &Align(bytes) => group.extend([NUMBER, ALIGN, bytes.into()]),
        &Dereferenceable(bytes) => group.extend([NUMBER, DEREFERENCEABLE, bytes]),
        &ByValue(ty) => group.extend([TYPE, BY_VALUE, types.id(ty)]),
        &StructReturn(ty) => group.extend([TYPE, STRUCT_RETURN, types.id(ty)]),
        &ByReference(ty) => group.extend([TYPE, BY_REFERENCE, types.id(ty)]),
        flag => group.extend(key_of_flag(flag).into_iter().flat_map(|key| [FLAG, key])),
    }
}

/// LLVM's number for an attribute that has no value.
pub fn key_of_flag(attribute: &Attribute) -> Option<u64> {
    use Attribute::*;
    Some(match attribute {
        Text(..) | Align(_) | Dereferenceable(_) | ByValue(_) | StructReturn(_) | ByReference(_) => return None,
        AlwaysInline => 2,
        InlineHint => 4,
        NoAlias => 9,
        NoCapture => 11,
        NoInline => 14,
        NoUnwind => 18,
        ReadNone => 20,
        ReadOnly => 21,
        SignExtend => 24,
        ZeroExtend => 34,
        Cold => 36,
        OptimizeNone => 37,
        Convergent => 43,
        ArgumentMemoryOnly => 45,
        NoRecurse => 48,
        WriteOnly => 52,
        Speculatable => 53,
        WillReturn => 61,
        NoSync => 63,
        NoUndef => 68,
    })
}
