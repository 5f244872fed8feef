//! Variables outside functions, and those that LLVM gives a meaning to: annotations, constructors and destructors.

use super::Reader;
use super::binary::{Id, Instruction};
use super::builtins::{BuiltInPointer, spirv_name};
use super::constants::ModuleValue;
use super::error::{Problem, Result, ensure};
use super::types::space_of;
use kernlib_ir::{AddressSpace, Aggregate, Cast, Compound, Constant, Flags, Global, GlobalId, Linkage, Op, Type};
use spirv::{BuiltIn, Decoration, LinkageType};

const METADATA_SECTION: &str = "llvm.metadata";
const DEFAULT_PRIORITY: u64 = 65_535;
const POINTER: Type = Type::pointer(AddressSpace::Private);

impl<'a> Reader<'a> {
    /// The type of what a variable holds, and its initialiser.
    pub fn contents(&self, inst: &Instruction) -> Result<(Id, Option<Id>)> {
        Ok(match inst.opcode() {
            spirv::Op::UntypedVariableKHR => (inst.word(1)?, inst.word(2).ok()),
            _ => (self.pointee(inst.result_type)?, inst.word(1).ok()),
        })
    }

    pub fn variable(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (id, type_id) = (inst.result, inst.result_type);
        let space = space_of(self.ty(type_id)?).ok_or(Problem::NotA(type_id, "a pointer type"))?;
        let (contents, initial) = self.contents(&inst)?;
        let value = if let Some(number) = self.decorations.number(id, Decoration::BuiltIn) {
            let builtin = BuiltIn::from_u32(number).ok_or(Problem::Unknown("built-in variable", number))?;
            if self.form.builtin_variables {
                let global = self.builtin_variable(id, builtin, self.ty(contents)?, space)?;
                ModuleValue::Constant(self.typed(type_id, Constant::Global(global), 0)?)
            } else {
                ModuleValue::BuiltIn(BuiltInPointer { builtin, contents, type_id, index: None })
            }
        } else {
            let global = self.global(id, self.ty(contents)?, space, initial)?;
            let global = self.module.globals.push(global);
            for text in self.annotations(id, None)? {
                let text = self.annotation_text(text, AddressSpace::Private);
                self.annotated.push((global, text));
            }
            ModuleValue::Constant(self.typed(type_id, Constant::Global(global), 0)?)
        };
        self.values.insert(id, value);
        Ok(())
    }

    /// A module that was linked from several may declare one twice.
    fn builtin_variable(&mut self, id: Id, builtin: BuiltIn, ty: Type, space: AddressSpace) -> Result<GlobalId> {
        if let Some(&known) = self.builtin_variables.get(&(builtin, space)) {
            return Ok(known);
        }
        let global = self.module.globals.push(Global {
            linkage: Linkage::External,
            read_only: self.decorations.has(id, Decoration::Constant),
            align: self.decorated_alignment(id)?,
            ..Global::new(self.functions.reserve(spirv_name(builtin))?, ty, space)
        });
        self.builtin_variables.insert((builtin, space), global);
        Ok(global)
    }

    fn global(&mut self, id: Id, ty: Type, space: AddressSpace, initial: Option<Id>) -> Result<Global> {
        let initial = initial.map(|initial| self.known(initial)).transpose()?;
        ensure(initial.is_none_or(|initial| initial.ty == ty), "its initialiser does not have its type")?;
        let read_only = self.decorations.has(id, Decoration::Constant);
        let symbol = self.decorations.linkage(id)?;
        let linkage = match (&symbol, initial) {
            (None, _) => Linkage::Internal,
            (Some((_, LinkageType::Import)), Some(_)) => Linkage::Available,
            (Some((_, LinkageType::Export)), None) if !read_only => Linkage::Common,
            (Some((_, LinkageType::LinkOnceODR)), _) => Linkage::LinkOnce,
            _ => Linkage::External,
        };
        let unset = match symbol {
            Some((_, LinkageType::Import)) => None,
            None if space == AddressSpace::Local => Some(Constant::Poison),
            _ => Some(Constant::Bits(0)),
        };
        let name = match symbol {
            Some((name, _)) => self.functions.reserve(name)?,
            None => self.preamble.name(id).unwrap_or_default(),
        };
        Ok(Global {
            linkage,
            read_only,
            align: self.decorated_alignment(id)?,
            initial: initial.map(|initial| initial.constant).or(unset),
            mergeable: read_only && matches!(ty, Type::Aggregate(_)) && self.module.element(ty) == Some(Type::int(8)),
            metadata: self.kept_decorations(id)?.into_iter().collect(),
            ..Global::new(name, ty, space)
        })
    }

    /// The variable in `space` that holds the text of an annotation.
    pub fn annotation_text(&mut self, text: String, space: AddressSpace) -> GlobalId {
        let module = &mut self.module;
        *self.annotation_texts.entry((text, space)).or_insert_with_key(|(text, _)| {
            let bytes: Vec<_> = text.bytes().chain([0]).map(|byte| Constant::Bits(byte.into())).collect();
            let ty = module.intern(Aggregate::Array(Type::int(8), bytes.len() as u64));
            module.globals.push(Global {
                linkage: Linkage::Private,
                read_only: true,
                mergeable: true,
                initial: Some(Constant::Compound(module.compounds.push(Compound::Members(bytes)))),
                section: Some(METADATA_SECTION.into()),
                ..Global::new("", ty, space)
            })
        })
    }

    /// Adds the lists of annotated variables, of constructors and of destructors.
    pub fn add_special_lists(&mut self) {
        let annotations = std::mem::take(&mut self.annotated).into_iter().map(|(global, text)| {
            let address = vec![(Type::pointer(self.module.globals[global].space), Constant::Global(global))];
            let address = self.compound(Compound::Expression(Op::Cast(Cast::AddressSpace), Flags::empty(), address));
            vec![address, Constant::Global(text), Constant::Poison, Constant::Poison, Constant::Poison]
        });
        let (rows, fields) = (annotations.collect(), [POINTER, POINTER, POINTER, Type::int(32), POINTER]);
        self.add_list("llvm.global.annotations", &fields, rows, Some(METADATA_SECTION));

        for (name, kernels) in
            ["llvm.global_ctors", "llvm.global_dtors"].into_iter().zip(std::mem::take(&mut self.lifecycle))
        {
            let row = |kernel| vec![Constant::Bits(DEFAULT_PRIORITY), Constant::Function(kernel), Constant::Bits(0)];
            self.add_list(
                name,
                &[Type::int(32), Type::CODE_POINTER, POINTER],
                kernels.into_iter().map(row).collect(),
                None,
            );
        }
    }

    fn add_list(&mut self, name: &str, fields: &[Type], rows: Vec<Vec<Constant>>, section: Option<&str>) {
        if rows.is_empty() || self.functions.reserve(name.into()).is_err() {
            return;
        }
        let row = self.module.intern(Aggregate::Struct { name: None, fields: fields.into(), packed: false });
        let ty = self.module.intern(Aggregate::Array(row, rows.len() as u64));
        let rows = rows.into_iter().map(|row| self.compound(Compound::Members(row))).collect();
        let (initial, section) = (Some(self.compound(Compound::Members(rows))), section.map(Into::into));
        let global = Global::new(name, ty, AddressSpace::Private);
        self.module.globals.push(Global { linkage: Linkage::Appending, initial, section, ..global });
    }
}
