//! `NonSemantic.AuxData`, in which Khronos's translator keeps what LLVM says of a symbol and SPIR-V cannot.

use super::Reader;
use super::binary::{Id, Instruction};
use super::error::{Error, Problem, Result};
use kernlib_ir::{Attachments, Attribute, Constant, Linkage, Metadata};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

const FUNCTION_METADATA: u32 = 0;
const FUNCTION_ATTRIBUTE: u32 = 1;
const VARIABLE_METADATA: u32 = 2;
const LINKAGE: u32 = 4;
const AVAILABLE_EXTERNALLY: u64 = 0;

/// LLVM's own attributes that the IR has. Any other is kept as text, which LLVM passes over.
const FLAGS: [(&str, Attribute); 11] = [
    ("alwaysinline", Attribute::AlwaysInline),
    ("cold", Attribute::Cold),
    ("convergent", Attribute::Convergent),
    ("inlinehint", Attribute::InlineHint),
    ("noinline", Attribute::NoInline),
    ("norecurse", Attribute::NoRecurse),
    ("nosync", Attribute::NoSync),
    ("nounwind", Attribute::NoUnwind),
    ("optnone", Attribute::OptimizeNone),
    ("speculatable", Attribute::Speculatable),
    ("willreturn", Attribute::WillReturn),
];

/// The kinds of metadata that LLVM requires to be debug entries, which this set cannot hold.
const DEBUG_KIND: &str = "dbg";

impl Reader<'_> {
    /// Comes last, as what the module says in other ways takes precedence.
    pub fn restore_auxiliary_data(&mut self) -> Result<(), Error> {
        std::mem::take(&mut self.auxiliary).iter().try_for_each(|inst| inst.blaming(|| self.restore(inst)))
    }

    fn restore(&mut self, inst: &Instruction) -> Result<()> {
        let number = inst.word(1)?;
        if ![FUNCTION_METADATA, FUNCTION_ATTRIBUTE, VARIABLE_METADATA, LINKAGE].contains(&number) {
            return Ok(());
        }
        let ([_, _, symbol, key], values) = (inst.words()?, inst.from(4));
        if number == FUNCTION_ATTRIBUTE {
            let (key, value) = (self.string(key)?, values.first().map(|&value| self.string(value)).transpose()?);
            let flag = FLAGS.into_iter().find(|(name, _)| *name == key && value.is_none()).map(|(_, flag)| flag);
            let attributes = &mut self.module.functions[self.functions.id(symbol)?].attributes.function;
            add_attribute(attributes, flag.unwrap_or(Attribute::Text(key, value.unwrap_or_default())));
            return self.budget.spend(attributes.len());
        }
        if number == LINKAGE {
            let is_available = self.integer(key)? == AVAILABLE_EXTERNALLY;
            if let Some((_, Some(linkage))) = self.symbol(symbol)?.filter(|_| is_available) {
                *linkage = Linkage::Available;
            }
            return Ok(());
        }
        let kind = self.string(key)?;
        let note = Metadata::Tuple(values.iter().map(|&value| self.note(value)).collect::<Result<_>>()?);
        let Some((notes, _)) = self.symbol(symbol)? else { return Ok(()) };
        if kind != DEBUG_KIND && notes.iter().all(|(known, _)| *known != kind) {
            notes.push((lasting(kind), note));
        }
        let count = notes.len();
        self.budget.spend(count + values.len())
    }

    fn string(&self, id: Id) -> Result<String> {
        let text = self.preamble.strings.get(&id).ok_or(Problem::NotA(id, "a string"))?;
        self.budget.spend(text.len() / 4)?;
        Ok(text.clone())
    }

    fn note(&self, id: Id) -> Result<Metadata> {
        if self.preamble.strings.contains_key(&id) {
            return self.string(id).map(Metadata::Text);
        }
        let constant = || self.known(id).map(|known| Metadata::Constant(known.ty, known.constant));
        self.functions.id(id).map(Metadata::function).or_else(|_| constant())
    }

    /// The notes on a function or variable, and its linkage if it is defined here. A built-in variable that became
    /// calls has neither.
    fn symbol(&mut self, id: Id) -> Result<Option<(&mut Attachments, Option<&mut Linkage>)>> {
        if let Ok(function) = self.functions.id(id) {
            let function = &mut self.module.functions[function];
            return Ok(Some((&mut function.metadata, function.body.is_some().then_some(&mut function.linkage))));
        }
        match self.known(id).map(|known| known.constant) {
            Ok(Constant::Global(global)) => {
                let global = &mut self.module.globals[global];
                Ok(Some((&mut global.metadata, global.initial.is_some().then_some(&mut global.linkage))))
            }
            Err(_) if self.values.contains_key(&id) => Ok(None),
            _ => Err(Problem::NotA(id, "a function or a variable")),
        }
    }
}

fn add_attribute(attributes: &mut Vec<Attribute>, new: Attribute) {
    use Attribute::*;
    let is_overruled = |old: &Attribute| match (old, &new) {
        (Text(old, _), Text(new, _)) => old == new,
        (AlwaysInline, NoInline | OptimizeNone) | (NoInline, AlwaysInline) => true,
        _ => *old == new,
    };
    if !attributes.iter().any(is_overruled) {
        if new == OptimizeNone {
            add_attribute(attributes, NoInline);
        }
        attributes.push(new);
    }
}

/// The IR's kinds of metadata live as long as the process, so each distinct one is kept once.
fn lasting(kind: String) -> &'static str {
    static KINDS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut kinds = KINDS.lock().unwrap_or_else(PoisonError::into_inner);
    let kind = kinds.get(kind.as_str()).copied().unwrap_or_else(|| kind.leak());
    kinds.insert(kind);
    kind
}
