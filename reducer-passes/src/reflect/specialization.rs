//! The constants that an application may set.

use std::collections::BTreeMap;

use rspirv::spirv::{Decoration, Op};

use super::declarations::Declarations;
use super::varyings::NumericType;
use crate::ir::views::AnyNumberType;
use crate::ir::{Instruction, Module};

/// The little-endian bytes of constants, by their `SpecId`.
pub type Specialization = BTreeMap<u32, Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecConstant {
    pub spec_id: u32,
    /// `None` for a Boolean.
    pub number: Option<NumericType>,
    pub bytes: usize,
}

/// Several may have one `SpecId`.
pub fn spec_constants(module: &Module) -> Vec<SpecConstant> {
    of_declarations(&Declarations::of(module, &Specialization::new()))
}

pub(super) fn of_declarations(declarations: &Declarations<'_>) -> Vec<SpecConstant> {
    let module = declarations.module;
    let describe = |constant: Instruction<'_>| {
        let spec_id = declarations.decoration(constant.id(), None, Decoration::SpecId)?;
        if constant.op != Op::SpecConstant {
            return Some(SpecConstant { spec_id, number: None, bytes: 4 });
        }

        let of_type = module.defined_by::<AnyNumberType>(constant.type_id())?;
        let number = Some(NumericType::of(*of_type)?);
        Some(SpecConstant { spec_id, number, bytes: of_type.width() as usize / 8 })
    };

    [Op::SpecConstant, Op::SpecConstantTrue, Op::SpecConstantFalse]
        .into_iter()
        .flat_map(|op| module.all(op))
        .filter_map(describe)
        .collect()
}
