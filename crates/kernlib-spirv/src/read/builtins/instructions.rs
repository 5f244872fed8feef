//! The builtins that are named after SPIR-V's instructions, such as `__spirv_AtomicIAdd`.

use super::{Arg, CONST, Effect, PLAIN};
use crate::read::binary::{self, Instruction};
use crate::read::code::{Code, Operand, Outcome};
use crate::read::error::{Problem, Result, ensure};
use crate::read::refusal;
use crate::read::spelling::{Sign, lanes_param, type_name};
use crate::read::types::{Kind, space_of};
use kernlib_ir::{AddressSpace, Build, Constant, Convention, Function, Scalar, Type};
use kernlib_llvm::mangle::{Param, mangle};
use rspirv::grammar::{OperandKind, OperandQuantifier};
use spirv::{ImageOperands, Op};

/// How the builtin of an instruction is called.
#[derive(Clone, Copy)]
struct Form {
    effect: Effect,
    /// A bit for each operand that is unsigned.
    unsigned: u32,
    /// How the result's type is read, if the name includes it.
    result: Option<Sign>,
}

/// The form of each instruction that has a builtin.
#[rustfmt::skip]
fn form(opcode: Op) -> Option<Form> {
    use Op::*;
    const ALL: u32 = u32::MAX;
    let single = |unsigned| Form { effect: Effect::Any, unsigned, result: None };
    let collective = |unsigned| Form { effect: Effect::Collective, ..single(unsigned) };
    let signed = |form| Form { result: Some(Sign::Signed), ..form };
    let unsigned = |form| Form { result: Some(Sign::Unsigned), ..form };
    Some(match opcode {
        ConvertFToS | ConvertSToF | SConvert | FConvert | SDot | SDotAccSat | ImageSampleExplicitLod | ImageFetch
        | ImageRead | ImageQuerySize | ImageQuerySizeLod => signed(single(0)),
        ConvertUToF | SatConvertUToS => signed(single(ALL)),
        SUDot | SUDotAccSat => signed(single(0b10)),
        ConvertFToU | SatConvertSToU | ReadClockKHR => unsigned(single(0)),
        UConvert | UDot | UDotAccSat => unsigned(single(ALL)),
        UMulExtended | BitFieldUExtract => single(ALL),
        BitFieldSExtract => single(0b110),
        BitFieldInsert => single(0b1100),
        AtomicUMin | AtomicUMax => single(0b1001),
        EnqueueMarker | UntypedPrefetchKHR => single(0b10),
        GroupAsyncCopy => collective(0b1_1000),
        UntypedGroupAsyncCopyKHR => collective(0b11_1000),

        SMulExtended | Dot | Any | All | IsNan | IsInf | IsFinite | IsNormal | SignBitSet | BitCount
        | GenericCastToPtrExplicit | GenericPtrMemSemantics | MemoryBarrier
        | SampledImage | Image | ImageTexelPointer | ImageWrite | ImageQueryFormat | ImageQueryOrder | ImageQueryLevels
        | ImageQuerySamples
        | AtomicLoad | AtomicStore | AtomicExchange | AtomicCompareExchange | AtomicCompareExchangeWeak
        | AtomicIIncrement | AtomicIDecrement | AtomicIAdd | AtomicISub | AtomicSMin | AtomicSMax | AtomicAnd | AtomicOr
        | AtomicXor | AtomicFlagTestAndSet | AtomicFlagClear | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT
        | ReadPipe | WritePipe | ReservedReadPipe | ReservedWritePipe | ReserveReadPipePackets | ReserveWritePipePackets
        | CommitReadPipe | CommitWritePipe | IsValidReserveId | GetNumPipePackets | GetMaxPipePackets
        | CreatePipeFromPipeStorage
        | RetainEvent | ReleaseEvent | CreateUserEvent | IsValidEvent | SetUserEventStatus | CaptureEventProfilingInfo
        | GetDefaultQueue | CooperativeMatrixLengthKHR => single(0),

        ControlBarrier | NamedBarrierInitialize | MemoryNamedBarrier | GroupWaitEvents | GroupAll | GroupAny
        | GroupReserveReadPipePackets | GroupReserveWritePipePackets | GroupCommitReadPipe | GroupCommitWritePipe
        | GroupIAdd | GroupFAdd | GroupFMin | GroupSMin | GroupFMax | GroupSMax | GroupIMulKHR | GroupFMulKHR
        | GroupBitwiseAndKHR | GroupBitwiseOrKHR | GroupBitwiseXorKHR | GroupLogicalAndKHR | GroupLogicalOrKHR
        | GroupLogicalXorKHR | GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual
        | GroupNonUniformBroadcastFirst | GroupNonUniformBallot | GroupNonUniformQuadSwap
        | SubgroupBallotKHR | SubgroupFirstInvocationKHR | SubgroupAllKHR | SubgroupAnyKHR | SubgroupAllEqualKHR
        | CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR | CooperativeMatrixMulAddKHR => collective(0),
        GroupBroadcast | GroupUMin | GroupUMax | GroupNonUniformBroadcast | GroupNonUniformBallotBitCount
        | GroupNonUniformShuffle | GroupNonUniformShuffleXor | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown
        | GroupNonUniformQuadBroadcast
        | SubgroupShuffleDownINTEL | SubgroupShuffleUpINTEL | SubgroupImageBlockWriteINTEL => collective(0b100),
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract | GroupNonUniformBallotFindLSB
        | GroupNonUniformBallotFindMSB | SubgroupReadInvocationKHR | SubgroupShuffleINTEL
        | SubgroupShuffleXorINTEL => collective(0b110),
        GroupNonUniformIAdd | GroupNonUniformFAdd | GroupNonUniformIMul | GroupNonUniformFMul | GroupNonUniformSMin
        | GroupNonUniformFMin | GroupNonUniformSMax | GroupNonUniformFMax | GroupNonUniformBitwiseAnd
        | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor | GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr
        | GroupNonUniformLogicalXor => collective(0b1000),
        GroupNonUniformUMin | GroupNonUniformUMax | GroupNonUniformRotateKHR => collective(0b1100),
        SubgroupBlockWriteINTEL => collective(ALL),
        SubgroupBlockReadINTEL => signed(collective(ALL)),
        SubgroupImageBlockReadINTEL => signed(collective(0)),
        _ => return None,
    })
}

impl Code<'_, '_> {
    pub fn spirv_builtin(&mut self, inst: &Instruction) -> Outcome {
        use Op::*;
        let is_cooperative = self.reader.handle_of(inst.result_type, TypeCooperativeMatrixKHR).is_some();
        let on_matrices = is_cooperative.then_some(Form { effect: Effect::Collective, unsigned: 0, result: None });
        let mut form = form(inst.opcode()).or(on_matrices).ok_or_else(|| refusal(inst))?;
        if self.image_operands(inst).contains(ImageOperands::ZERO_EXTEND) {
            form.unsigned |= u32::from(inst.opcode() == ImageWrite) << 2;
            form.result = form.result.map(|_| Sign::Unsigned);
        }
        let mut args = self.instruction_args(inst, form.unsigned)?;
        let (name, result) = (self.instruction_name(inst, form)?, self.result_of(inst)?);
        match (inst.opcode(), result) {
            (UMulExtended | SMulExtended, _) => self.returning_struct(&name, args, inst).map(Some),
            // A vector of truth values travels as one of bytes.
            (IsNan | IsInf | IsFinite | IsNormal | SignBitSet, Some(ty @ Type::Vector(_, lanes))) => {
                let bytes = self.value(&name, args, Type::Vector(Scalar::Int(8), lanes), form.effect)?;
                Ok(Some(self.resize(bytes, ty, Sign::Signed)))
            }
            (Any | All, _) => {
                let bytes = self.truth_bytes(args.swap_remove(0).0);
                self.overload(&name, [bytes], result, form.effect)
            }
            _ => self.overload(&name, args, result, form.effect),
        }
    }

    pub(super) fn truth_bytes(&mut self, truths: Operand) -> Arg {
        let bytes = self.resize(truths, Type::of(Scalar::Int(8), truths.ty.lanes()), Sign::Signed);
        self.signed(bytes)
    }

    fn instruction_name(&self, inst: &Instruction, form: Form) -> Result<String> {
        use Op::{
            AtomicCompareExchangeWeak, CooperativeMatrixLoadKHR, CreatePipeFromPipeStorage, GenericCastToPtrExplicit,
        };
        let name = match inst.opcode() {
            // Only the strong form has a builtin.
            AtomicCompareExchangeWeak => "AtomicCompareExchange",
            _ => inst.grammar.opname,
        };
        let handle =
            if let Some(Kind::Handle(handle)) = self.reader.kind(inst.result_type) { Some(handle) } else { None };
        let suffix = match (inst.opcode(), handle) {
            (Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat, _) => "KHR".into(),
            (GenericCastToPtrExplicit, _) => format!("_To{}", self.explicit_space(inst)?),
            (CreatePipeFromPipeStorage, Some(pipe)) => if pipe.access() == 0 { "_read" } else { "_write" }.into(),
            (CooperativeMatrixLoadKHR, Some(matrix)) => format!("_R{}", spelled(matrix.spirv_param())),
            _ => "".into(),
        };
        let result = form.result.map(|sign| Ok(format!("_R{}", type_name(self.reader.ty(inst.result_type)?, sign))));
        let modes = if form.result.is_some() { self.conversion_modes(inst)? } else { "".into() };
        Ok(format!("__spirv_{name}{suffix}{}{modes}", result.transpose()?.unwrap_or_default()))
    }

    /// The name of the space that `OpGenericCastToPtrExplicit` casts to.
    pub(super) fn explicit_space(&self, inst: &Instruction) -> Result<&'static str> {
        match space_of(self.reader.ty(inst.result_type)?) {
            Some(AddressSpace::Global) => Ok("Global"),
            Some(AddressSpace::Local) => Ok("Local"),
            Some(AddressSpace::Private) => Ok("Private"),
            _ => Err(Problem::NotA(inst.result_type, "a pointer to global, local or private memory")),
        }
    }

    /// The operands of `inst` as its grammar lists them. A literal becomes a 32-bit integer.
    pub(super) fn instruction_args(&mut self, inst: &Instruction, unsigned: u32) -> Result<Vec<Arg>> {
        let grammar = || inst.grammar.operands.iter().filter(|operand| !binary::is_result(operand.kind));
        let least = grammar().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        inst.operands.get(..least).ok_or(Problem::MissingOperand)?;
        ensure(inst.operands.len() <= u32::BITS as usize, "it has too many operands")?;

        let (mut kinds, mut kind) = (grammar().map(|operand| operand.kind), OperandKind::IdRef);
        let mut args = Vec::new();
        for (index, &word) in inst.operands.iter().enumerate() {
            kind = kinds.next().unwrap_or(if kind == OperandKind::ImageOperands { OperandKind::IdRef } else { kind });
            let operand = match kind {
                OperandKind::IdRef if inst.opcode() == Op::CooperativeMatrixLengthKHR => {
                    Operand { type_id: word, ..self.literal(self.reader.ty(word)?, Constant::Bits(0)) }
                }
                OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => self.operand(word)?,
                _ => self.int(word),
            };
            let is_source = matches!(
                (inst.opcode(), index),
                (Op::GroupAsyncCopy, 2) | (Op::GenericPtrMemSemantics | Op::SubgroupBlockReadINTEL, 0)
            );
            let (sign, qualifiers) =
                (Sign::unsigned_if(unsigned >> index & 1 == 1), if is_source { CONST } else { PLAIN });
            args.push(if index == 0 && inst.grammar.opname.starts_with("Atomic") {
                Arg::pointer(operand, PLAIN, lanes_param(self.atomic_type(inst)?, sign))
            } else {
                self.arg_with(operand, sign, qualifiers)
            });
        }
        Ok(args)
    }

    /// The value of a constant that takes a call to make: a sampler or a cooperative matrix.
    pub fn make_constant(&mut self, inst: &Instruction) -> Result<Operand> {
        let ty = self.reader.ty(inst.result_type)?;
        let (arg, declaration) = match self.reader.kind(inst.result_type) {
            Some(Kind::Handle(matrix)) if inst.opcode() != Op::ConstantSampler => {
                let name = format!("__spirv_ConstantComposite_R{}", spelled(matrix.spirv_param()));
                self.reader.known(inst.word(0)?)?;
                let [element] = self.operands(inst)?;
                (element, self.declaration(name, &[element], Some(ty), Effect::Any))
            }
            _ => {
                let [addressing, is_normalised, filter] = inst.words()?;
                let settings = self.int(addressing << 1 | is_normalised | filter.wrapping_add(1) << 4);
                let declaration =
                    self.declaration("__translate_sampler_initializer".into(), &[settings], Some(ty), Effect::Any);
                (settings, Function { convention: Convention::C, ..declaration })
            }
        };
        let callee = self.reader.add_function(declaration)?;
        Ok(Operand { type_id: inst.result_type, ..self.op(kernlib_ir::Op::Call(callee), &[arg], ty) })
    }
}

/// `param` as it stands in a symbol.
fn spelled(param: Param) -> String {
    mangle("", &[param]).split_off("_Z0".len())
}
