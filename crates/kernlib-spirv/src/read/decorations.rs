//! The decorations of ids and of struct members.

use super::Reader;
use super::binary::{self, Id, Instruction};
use super::error::{Error, Problem, Result, ensure};
use super::limits::Budget;
use kernlib_ir::Metadata;
use rustc_hash::FxHashMap;
use spirv::{Decoration, LinkageType, Op};

#[derive(Clone, Copy)]
pub struct Decorated<'a> {
    pub kind: Decoration,
    pub operands: &'a [u32],
}

/// What is decorated: an id, or a member of the struct with that id.
type Target = (Id, Option<u32>);

#[derive(Default)]
pub struct Decorations<'a> {
    lists: FxHashMap<Target, Vec<Decorated<'a>>>,
    /// Each instruction that gives an id a symbol.
    linkages: Vec<Instruction<'a>>,
}

impl<'a> Decorations<'a> {
    pub fn take(&mut self, inst: Instruction<'a>, budget: &Budget) -> Result<()> {
        let first = inst.word(0)?;
        let (target, position) = match inst.opcode() {
            Op::GroupDecorate => return self.spread(first, inst.from(1).iter().map(|&id| (id, None)), budget),
            Op::GroupMemberDecorate => {
                let members = inst.from(1).as_chunks().0.iter().map(|&[id, member]| (id, Some(member)));
                return self.spread(first, members, budget);
            }
            Op::MemberDecorate | Op::MemberDecorateString => ((first, Some(inst.word(1)?)), 2),
            _ => ((first, None), 1),
        };
        let number = inst.word(position)?;
        let kind = Decoration::from_u32(number).ok_or(Problem::Unknown("decoration", number))?;
        if kind == Decoration::LinkageAttributes {
            self.linkages.push(inst);
        }
        self.lists.entry(target).or_default().push(Decorated { kind, operands: inst.from(position + 1) });
        Ok(())
    }

    fn spread(&mut self, group: Id, targets: impl Iterator<Item = Target>, budget: &Budget) -> Result<()> {
        let list = self.of(group).to_vec();
        let words: usize = list.iter().map(|decorated| 8 + decorated.operands.len()).sum();
        budget.spend(words)?;
        for target in targets {
            budget.spend(words)?;
            self.lists.entry(target).or_default().extend(&list);
        }
        Ok(())
    }

    pub fn of(&self, id: Id) -> &[Decorated<'a>] {
        self.list((id, None))
    }

    fn list(&self, target: Target) -> &[Decorated<'a>] {
        self.lists.get(&target).map_or(&[], Vec::as_slice)
    }

    /// The first operand of each decoration of `id` of this kind.
    pub fn numbers(&self, id: Id, kind: Decoration) -> impl Iterator<Item = u32> {
        self.of(id)
            .iter()
            .filter(move |decorated| decorated.kind == kind)
            .filter_map(|found| found.operands.first().copied())
    }

    pub fn number(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.numbers(id, kind).next()
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.of(id).iter().any(|decorated| decorated.kind == kind)
    }

    /// The symbol of `id` and what it does with it, if it has one.
    pub fn linkage(&self, id: Id) -> Result<Option<(String, LinkageType)>> {
        let Some(found) = self.of(id).iter().find(|decorated| decorated.kind == Decoration::LinkageAttributes) else {
            return Ok(None);
        };
        let (name, rest) = binary::text(found.operands)?;
        let &number = rest.first().ok_or(Problem::MissingOperand)?;
        ensure(!name.is_empty(), "its symbol is empty")?;
        Ok(Some((name, LinkageType::from_u32(number).ok_or(Problem::Unknown("linkage", number))?)))
    }
}

impl Reader<'_> {
    /// A library that is cut off between two functions shows it only in the symbols that it promised.
    pub fn check_linked_ids(&self) -> Result<(), Error> {
        self.decorations.linkages.iter().try_for_each(|inst| match inst.operands[0] {
            id if self.defined.get(id as usize) == Some(&true) => Ok(()),
            id => Err(inst.blame(Problem::NotA(id, "anything, so the module may be cut off"))),
        })
    }

    /// The value of a decoration that has a form with a literal and one with the id of a constant.
    pub fn decoration_value(&self, id: Id, literal: Decoration, by_id: Decoration) -> Result<Option<u64>> {
        let constant = self.decorations.number(id, by_id).map(|constant| self.integer(constant)).transpose()?;
        Ok(constant.or(self.decorations.number(id, literal).map(u64::from)))
    }

    pub fn decorated_alignment(&self, id: Id) -> Result<Option<u32>> {
        let bytes = self.decoration_value(id, Decoration::Alignment, Decoration::AlignmentId)?;
        Ok(bytes.and_then(|bytes| alignment(bytes as u32)))
    }

    /// The texts that the source attached to `id`, or to that member of it. A kernel that is run has no use for them.
    pub fn annotations(&self, id: Id, member: Option<u32>) -> Result<Vec<String>> {
        let list = if self.is_for_llvm() { self.decorations.list((id, member)) } else { &[] };
        self.budget.spend(list.iter().map(|decorated| 1 + decorated.operands.len()).sum())?;
        let annotations = list.iter().filter(|decorated| decorated.kind == Decoration::UserSemantic);
        annotations.map(|annotation| Ok(binary::text(annotation.operands)?.0)).collect()
    }

    /// A tuple for each decoration of `id` that names no other id: its number and its operands.
    pub fn decoration_notes(&self, id: Id) -> Result<Vec<Metadata>> {
        use Decoration::*;
        let literal = self
            .decorations
            .of(id)
            .iter()
            .filter(|found| !matches!(found.kind, AlignmentId | MaxByteOffsetId | UniformId));
        let note = |&Decorated { kind, operands }: &Decorated| {
            self.budget.spend(1 + operands.len())?;
            let (text, numbers) = match kind {
                LinkageAttributes | UserSemantic | UserTypeGOOGLE => {
                    binary::text(operands).map(|(text, rest)| (Some(text), rest))?
                }
                _ => (None, operands),
            };
            let operands = text.map(Metadata::Text).into_iter().chain(numbers.iter().copied().map(Metadata::int));
            Ok(Metadata::Tuple([Metadata::int(kind as u32)].into_iter().chain(operands).collect()))
        };
        literal.map(note).collect()
    }

    /// The attachment that keeps the decorations of `id` for a consumer of SPIR-V's own names.
    pub fn kept_decorations(&self, id: Id) -> Result<Option<(&'static str, Metadata)>> {
        if self.options.environment != super::Environment::SpirvIr {
            return Ok(None);
        }
        let notes = self.decoration_notes(id)?;
        Ok((!notes.is_empty()).then_some(("spirv.Decorations", Metadata::Tuple(notes))))
    }
}

/// The power of two that an address is aligned to if it is a multiple of `bytes`. Producers write zero for none, and
/// clang 22 writes 128 as -128.
pub fn alignment(bytes: u32) -> Option<u32> {
    (bytes != 0).then(|| 1 << bytes.trailing_zeros())
}
