//! Images and samplers, as OpenCL C's builtins.

use super::{Arg, Attempt, Effect};
use crate::read::binary::{Id, Instruction};
use crate::read::code::{Code, Local, Operand, Outcome};
use crate::read::error::{Problem, Result};
use crate::read::spelling::Sign;
use crate::read::types::Handle;
use kernlib_ir::{Binary, Build, Format, Scalar, Type};
use spirv::{ImageOperands, Op};

const INT: Type = Type::int(32);

/// OpenCL's numbers for the first channel order and the first channel type, which SPIR-V counts from zero.
const FIRST_CHANNEL_ORDER: u64 = 0x10b0;
const FIRST_CHANNEL_TYPE: u64 = 0x10d0;

/// Where the image operands start among the operands of an instruction that has them.
fn image_operands_index(opcode: Op) -> Option<usize> {
    match opcode {
        Op::ImageSampleExplicitLod | Op::ImageRead | Op::ImageFetch => Some(2),
        Op::ImageWrite => Some(3),
        _ => None,
    }
}

impl<'a> Code<'_, 'a> {
    pub(super) fn image_operands(&self, inst: &Instruction) -> ImageOperands {
        let mask = image_operands_index(inst.opcode()).and_then(|index| inst.word(index).ok());
        ImageOperands::from_bits_truncate(mask.unwrap_or(0))
    }

    pub(super) fn image(&mut self, inst: Instruction<'a>) -> Attempt {
        use Op::*;
        let result = match inst.opcode() {
            SampledImage => {
                let parts = self.operands(&inst)?;
                self.locals.insert(inst.result, Local::Sampled(inst, parts));
                None
            }
            Image => {
                let Some(Local::Sampled(sampled, parts)) = self.local(inst.word(0)?) else { return Ok(None) };
                self.sampled_image(&sampled, parts)?;
                Some(parts[0])
            }
            ImageSampleExplicitLod => {
                let Some(Local::Sampled(_, parts)) = self.local(inst.word(0)?) else { return Ok(None) };
                Some(self.read_image(&inst, &parts)?)
            }
            ImageRead | ImageFetch => Some(self.operands::<1>(&inst).and_then(|image| self.read_image(&inst, &image))?),
            ImageWrite => self.write_image(&inst)?,
            ImageQuerySize | ImageQuerySizeLod => return self.image_size(&inst),
            ImageQueryOrder => Some(self.channel_query(&inst, "get_image_channel_order", FIRST_CHANNEL_ORDER)?),
            ImageQueryFormat => Some(self.channel_query(&inst, "get_image_channel_data_type", FIRST_CHANNEL_TYPE)?),
            ImageQueryLevels => Some(self.image_query(inst.word(0)?, "get_image_num_mip_levels", INT)?),
            ImageQuerySamples => Some(self.image_query(inst.word(0)?, "get_image_num_samples", INT)?),
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    /// An image and a sampler as one value, which OpenCL C has no type for. The Khronos translator calls this name.
    /// It has no effect, so it is gone before linking unless its result is passed on.
    pub fn sampled_image(&mut self, inst: &Instruction, [image, sampler]: [Operand; 2]) -> Result<Operand> {
        let sampler = Arg(sampler, self.reader.param(sampler.type_id, Sign::Signed, super::PLAIN, Handle::spirv_param));
        let pair =
            self.value("SampledImage", [self.signed(image), sampler], self.reader.ty(inst.result_type)?, Effect::None)?;
        Ok(Operand { type_id: inst.result_type, ..pair })
    }

    fn image_handle(&self, image: Operand) -> Result<&Handle> {
        self.reader.handle_of(image.type_id, Op::TypeImage).ok_or(Problem::Invalid("its operand is not an image"))
    }

    /// The level of detail, the gradients or the sample that `inst` names. Level zero needs no mention.
    fn image_details(&mut self, inst: &Instruction) -> Result<Vec<Operand>> {
        let mut details =
            self.all_operands(inst.from(image_operands_index(inst.opcode()).map_or(0, |index| index + 1)))?;
        if self.image_operands(inst).contains(ImageOperands::LOD)
            && details.first().is_some_and(|&level| self.bits(level) == Some(0))
        {
            details.remove(0);
        }
        Ok(details)
    }

    /// Calls `read_imagef`, `write_imageui` or the like, as `verb` and the type of a `texel` say.
    fn access_image(
        &mut self,
        inst: &Instruction,
        verb: &str,
        texel: Type,
        args: Vec<Arg>,
        result: Option<Type>,
    ) -> Outcome {
        let kind = match texel.scalar() {
            Some(Scalar::Float(Format::Half)) => "h",
            Some(Scalar::Float(_)) => "f",
            _ if self.texel_sign(inst) == Sign::Unsigned => "ui",
            _ => "i",
        };
        let result = self.overload(&format!("{verb}_image{kind}"), args, result, Effect::Any)?;
        if self.image_operands(inst).contains(ImageOperands::NONTEMPORAL) {
            self.mark("spirv.nontemporal");
        }
        Ok(result)
    }

    fn texel_sign(&self, inst: &Instruction) -> Sign {
        Sign::unsigned_if(self.image_operands(inst).contains(ImageOperands::ZERO_EXTEND))
    }

    /// Reads from `source`: an image, and perhaps a sampler.
    fn read_image(&mut self, inst: &Instruction, source: &[Operand]) -> Result<Operand> {
        let ty = self.reader.ty(inst.result_type)?;
        let texel = ty
            .scalar()
            .filter(|_| self.image_handle(source[0]).is_ok_and(Handle::is_depth_image))
            .map_or(ty, Type::from);
        let operands = [source, &[self.operand(inst.word(1)?)?], &self.image_details(inst)?].concat();
        let read = self
            .access_image(inst, "read", texel, self.all_signed(&operands), Some(texel))?
            .ok_or(Problem::Unsupported)?;
        Ok(if texel == ty { read } else { self.assemble(ty, &[read]) })
    }

    fn write_image(&mut self, inst: &Instruction) -> Outcome {
        let ([image, place, texel], details) = (self.operands(inst)?, self.image_details(inst)?);
        let mut args = self.all_signed(&[&[image, place], &details[..]].concat());
        args.push(self.arg(texel, self.texel_sign(inst)));
        self.access_image(inst, "write", texel.ty, args, None)
    }

    fn image_query(&mut self, image: Id, name: &str, ty: Type) -> Result<Operand> {
        let image = self.operand(image)?;
        self.value(name, [self.signed(image)], ty, Effect::Any)
    }

    fn channel_query(&mut self, inst: &Instruction, name: &str, first: u64) -> Result<Operand> {
        let number = self.image_query(inst.word(0)?, name, INT)?;
        Ok(self.binary_with(Binary::Sub, number, first))
    }

    /// OpenCL C tells only the size of the first level.
    fn image_size(&mut self, inst: &Instruction) -> Attempt {
        if inst.word(1).is_ok_and(|level| self.reader.integer(level) != Ok(0)) {
            return Ok(None);
        }
        let (id, ty) = (inst.word(0)?, self.reader.ty(inst.result_type)?);
        let image = self.operand(id)?;
        let (dimensions, is_array) =
            self.image_handle(image).map(|handle| (handle.dimensions(), handle.is_image_array()))?;
        let mut sizes = if dimensions == 1 {
            vec![self.image_query(id, "get_image_width", INT)?]
        } else {
            let all =
                self.image_query(id, "get_image_dim", Type::Vector(Scalar::Int(32), dimensions.next_power_of_two()))?;
            (0..dimensions.into()).map(|index| self.lane(all, index)).collect()
        };
        if is_array {
            sizes.push(self.image_query(id, "get_image_array_size", self.size_type())?);
        }
        let lane = ty.scalar().map_or(ty, Type::from);
        let sizes: Vec<_> =
            sizes.into_iter().take(ty.lanes().into()).map(|size| self.resize(size, lane, Sign::Unsigned)).collect();
        Ok(Some(Some(self.assemble(ty, &sizes))))
    }
}
