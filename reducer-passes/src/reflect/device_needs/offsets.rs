//! The offsets of image instructions, which a device limits.

use rspirv::grammar::OperandKind;
use rspirv::spirv::{ImageOperands, Op};

use super::DeviceNeeds;
use crate::ir::views::OpComposite;
use crate::ir::{Id, Instruction};
use crate::reflect::declarations::Declarations;

/// An array of vectors.
const MAX_NESTING: u32 = 2;

pub(super) fn note(
    needs: &mut DeviceNeeds,
    declarations: &Declarations<'_>,
    access: Instruction<'_>,
) {
    let Some(mask_word) = access.find_enumerant(OperandKind::ImageOperands) else { return };
    let mask = ImageOperands::from_bits_retain(access.word(mask_word));
    let is_gather = matches!(
        access.op,
        Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather
    );

    if mask.contains(ImageOperands::OFFSET) && !is_gather {
        needs.need("maintenance8", "an Offset operand outside a gather");
    }

    let offsets =
        ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
    if let Some((_, parameters)) = access.image_operands().find(|&(bit, _)| offsets.contains(bit)) {
        let offset = access.id_at(parameters.start);
        let range = if is_gather {
            &mut needs.gather_offsets
        } else {
            &mut needs.texel_offsets
        };
        widen(range, declarations, offset, MAX_NESTING);
    }
}

fn widen(range: &mut [i32; 2], declarations: &Declarations<'_>, value: Id, nesting: u32) {
    if let Some(number) = declarations.integer(value) {
        *range = [range[0].min(number as i32), range[1].max(number as i32)];
    } else if let Some(composite) = declarations.module.defined_by::<OpComposite>(value)
        && nesting > 0
    {
        for part in composite.constituents().iter() {
            widen(range, declarations, part, nesting - 1);
        }
    }
}
