//! A kernel's entry takes its arguments as the driver passes them, and calls its body, as other kernels may too.

use crate::ptx::{LOCAL_ALIGNMENT, LOCAL_ARGUMENTS};
use kernlib_ir::builder::{Build, I8, I32};
use kernlib_ir::{
    AddressSpace, Aggregate, Attribute, Attributes, Body, Builder, Constant, Convention, Flags, Function, FunctionId,
    Global, GlobalId, Layout, Linkage, Module, Op, Signature, Terminator, Type, Value, Visibility,
};
use kernlib_kernel::{KERNEL_BODY, Kernel, Notes};
use kernlib_libclc::{Family, Target};

/// The most work-items in a group that clang allows for on AMD's GPUs, unless a kernel requires a size.
const USUAL_LIMIT: usize = 256;

pub fn wrap_kernels(module: &mut Module, target: &Target) {
    let mut entries = Entries { module, target, local_arguments: None, copy: None };
    for kernel in Kernel::ids(entries.module).collect::<Vec<_>>() {
        let entry = entries.entry(kernel);
        let body = &mut entries.module.functions[kernel];
        (body.name, body.linkage, body.convention) = (format!("{}.body", body.name), Linkage::Internal, Convention::C);
        body.metadata.retain(|(kind, _)| *kind == "dbg");
        force_inlining(body);
        entries.module.functions.push(entry);
    }
    module.functions.values_mut().filter(|function| function.name.starts_with(KERNEL_BODY)).for_each(force_inlining);
}

fn force_inlining(function: &mut Function) {
    use Attribute::*;
    function.attributes.function.retain(|attribute| !matches!(attribute, NoInline | OptimizeNone | AlwaysInline));
    function.attributes.function.push(AlwaysInline);
}

struct Entries<'a> {
    module: &'a mut Module,
    target: &'a Target,
    local_arguments: Option<GlobalId>,
    copy: Option<FunctionId>,
}

impl Entries<'_> {
    fn entry(&mut self, id: FunctionId) -> Function {
        let kernel = Function { body: None, ..self.module.functions[id].clone() };
        let (mut b, mut args, mut params) = (Builder::new(), Vec::new(), Vec::new());
        let is_nvidia = self.target.family == Family::Nvidia;
        for (index, &ty) in (0..).zip(&kernel.signature.params) {
            let own = kernel.attributes.params.iter().filter(|(at, _)| *at == index).map(|(_, attribute)| attribute);
            let (arg, attributes) = match kernel.passed_by_value(index as usize) {
                Some(record) if !is_nvidia => self.copy_of_struct(&mut b, record, own),
                _ if is_nvidia && ty == Type::pointer(AddressSpace::Local) => (self.local_argument(&mut b), Vec::new()),
                _ => (b.param(Body::ENTRY, ty), own.cloned().collect()),
            };
            args.push(arg);
            params.extend(attributes.into_iter().map(|attribute| (index, attribute)));
        }
        b.push(Op::Call(id), Flags::empty(), &args, &kernel.signature.results);
        b.end(Terminator::Return(Default::default()));

        let mut function = vec![Attribute::Convergent, Attribute::NoRecurse, Attribute::NoUnwind];
        function.push(Attribute::Text("uniform-work-group-size".into(), "true".into()));
        if !is_nvidia {
            let required = Notes(&kernel).signature().required_group;
            let count = required.map(|sides| sides.into_iter().fold(1, usize::saturating_mul));
            let range = format!("{},{}", count.unwrap_or(1), count.unwrap_or(USUAL_LIMIT));
            function.push(Attribute::Text("amdgpu-flat-work-group-size".into(), range));
        }
        Function {
            convention: Convention::Kernel,
            visibility: if is_nvidia { Visibility::Default } else { Visibility::Protected },
            attributes: Attributes { function, params, result: Vec::new() },
            metadata: kernel.metadata.iter().filter(|(kind, _)| *kind != "dbg").cloned().collect(),
            ..b.finish(&kernel.name, &[])
        }
    }

    /// The CUDA driver has no `local` arguments, but one piece of shared memory.
    fn local_argument(&mut self, b: &mut Builder) -> Value {
        let memory = *self.local_arguments.get_or_insert_with(|| {
            let memory = Global::new(LOCAL_ARGUMENTS, self.module.intern(Aggregate::Array(I8, 0)), AddressSpace::Local);
            self.module.globals.push(Global { align: Some(LOCAL_ALIGNMENT as u32), ..memory })
        });
        let start = b.body.values.constant(Type::pointer(AddressSpace::Local), Constant::Global(memory));
        let offset = b.param(Body::ENTRY, Type::int(self.target.machine.pointer_bits as u16));
        b.offset(start, I8, offset)
    }

    /// On AMD's GPUs a struct stays among the arguments, which cannot be written.
    fn copy_of_struct<'a>(
        &mut self,
        b: &mut Builder,
        element: Type,
        mut own: impl Iterator<Item = &'a Attribute>,
    ) -> (Value, Vec<Attribute>) {
        let extent = Layout::new(self.module, (self.target.machine.pointer_bits / 8).into()).extent(element);
        let claimed =
            own.find_map(|attribute| if let Attribute::Align(bytes) = attribute { Some(*bytes) } else { None });
        let align = claimed.unwrap_or(extent.align as u32);
        let [private, constant] = [AddressSpace::Private, AddressSpace::Constant].map(Type::pointer);
        let copy = *self.copy.get_or_insert_with(|| {
            let signature = Signature { params: vec![private, constant, I32, Type::BOOL], results: Vec::new() };
            self.module.functions.push(Function {
                name: "llvm.memcpy.p5.p4.i32".into(),
                signature,
                ..Function::default()
            })
        });
        let (original, one) = (b.param(Body::ENTRY, constant), b.constant(I32, 1));
        let variable = b.op(Op::Allocate { element, align }, &[one], private);
        let args = [variable, original, b.constant(I32, extent.size), b.constant(Type::BOOL, 0)];
        b.push(Op::Call(copy), Flags::empty(), &args, &[]);
        (variable, vec![Attribute::ByReference(element), Attribute::Align(align)])
    }
}
