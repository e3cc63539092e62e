//! Which words of an image instruction belong to which of its optional operands.

use rspirv::spirv::ImageOperands;

use super::enumerant::set_bits;
use super::{Instruction, OperandKind, WordIndex};
use crate::collections::Span;

impl Instruction<'_> {
    /// Each bit of the mask with its parameters, which follow the mask in that order.
    pub fn image_operands(self) -> impl Iterator<Item = (ImageOperands, Span<WordIndex>)> {
        let mask_word = self.find_enumerant(OperandKind::ImageOperands);
        let mut next = mask_word.map_or(self.end(), |word| word + 1);

        set_bits(mask_word.map_or(0, |word| self.word(word)))
            .map(ImageOperands::from_bits_retain)
            .map(move |bit| {
                let parameters = Span::with_len(next, parameter_count(bit));
                next = parameters.end;
                (bit, parameters)
            })
    }
}

fn parameter_count(bit: ImageOperands) -> usize {
    match bit {
        ImageOperands::GRAD => 2,
        ImageOperands::OFFSETS => 1,
        _ => usize::from(bit.bits() <= ImageOperands::MAKE_TEXEL_VISIBLE.bits()),
    }
}
