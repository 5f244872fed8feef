//! The tables of attributes. A group is those of one function, result or parameter; a list is a function's groups.

use super::IndexSet;
use super::stream::{BlockKind, Operands, Record, Stream, characters};
use super::types::Types;
use kernlib_ir::{Attribute, Attributes};
use std::collections::BTreeMap;

const LIST_BLOCK: BlockKind = BlockKind::plain(9);
const GROUP_BLOCK: BlockKind = BlockKind::plain(10);
const LIST: u32 = 2;
const GROUP: u32 = 3;

/// What a group belongs to. The parameters follow the result.
const FUNCTION: u64 = u32::MAX as u64;
const RESULT: u64 = 0;

/// How an attribute is stored.
const FLAG: u64 = 0;
const NUMBER: u64 = 1;
const TEXT: u64 = 4;
const TYPE: u64 = 6;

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
    let key = match attribute {
        Text(key, value) => {
            return group
                .extend([TEXT].into_iter().chain(characters(key)).chain([0]).chain(characters(value)).chain([0]));
        }
        &Align(bytes) => return group.extend([NUMBER, 1, bytes.into()]),
        &Dereferenceable(bytes) => return group.extend([NUMBER, 41, bytes]),
        &ByValue(ty) => return group.extend([TYPE, 3, types.id(ty)]),
        &StructReturn(ty) => return group.extend([TYPE, 29, types.id(ty)]),
        &ByReference(ty) => return group.extend([TYPE, 69, types.id(ty)]),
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
    };
    group.extend([FLAG, key]);
}
