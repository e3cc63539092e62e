//! The decorations that change what an operation computes.

use rspirv::spirv::{Decoration, FPRoundingMode};

use crate::ir::views::OpDecorate;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    /// A conversion to an integer clamps to the range of its result.
    pub saturates: bool,
    pub rounding: Option<FPRoundingMode>,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    /// An implementation may compute with as few as 16 bits.
    pub is_relaxed: bool,
}

impl Modifiers {
    /// From the decorations of the operation's result.
    pub fn of<'a>(decorations: impl Iterator<Item = OpDecorate<'a>>) -> Self {
        let mut modifiers = Self::default();

        for found in decorations {
            match found.decoration() {
                Some(Decoration::SaturatedConversion) => modifiers.saturates = true,
                Some(Decoration::FPRoundingMode) => {
                    modifiers.rounding = FPRoundingMode::from_u32(found.value())
                }
                Some(Decoration::NoSignedWrap) => modifiers.no_signed_wrap = true,
                Some(Decoration::NoUnsignedWrap) => modifiers.no_unsigned_wrap = true,
                Some(Decoration::RelaxedPrecision) => modifiers.is_relaxed = true,
                _ => {}
            }
        }
        modifiers
    }
}
