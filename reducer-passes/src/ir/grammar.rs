//! Constant-time look-ups in rspirv's grammar tables, which are themselves lists.

use std::sync::LazyLock;

use rspirv::grammar::{self, INSTRUCTION_TABLE, LogicalOperand};
use rspirv::spirv::{Capability, Op};

use super::Needs;

static CORE: LazyLock<Vec<Option<&'static grammar::Instruction<'static>>>> = LazyLock::new(|| {
    let last = INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize).max().unwrap_or(0);
    let mut table = vec![None; last + 1];
    for entry in INSTRUCTION_TABLE.iter() {
        table[entry.opcode as usize].get_or_insert(entry);
    }
    table
});

pub(super) fn core(opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
    CORE.get(opcode as usize).copied().flatten()
}

/// What must be declared before this opcode is used.
pub fn opcode_needs(op: Op) -> Needs {
    core(op as u32).map_or_else(Needs::default, |entry| Needs {
        capabilities: entry.capabilities.into(),
        extensions: entry.extensions.into(),
    })
}

/// Every capability that some opcode needs.
pub fn opcode_capabilities() -> impl Iterator<Item = Capability> {
    INSTRUCTION_TABLE.iter().flat_map(|entry| entry.capabilities).copied()
}

/// What must be declared before this extended instruction is used.
pub fn extended_needs(set: ExtendedSet, number: u32) -> Needs {
    set.lookup(number).map_or_else(Needs::default, |entry| Needs {
        capabilities: entry.capabilities.into(),
        extensions: entry.extensions.into(),
    })
}

/// The extended instruction sets that are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtendedSet {
    Glsl,
    OpenCl,
    /// `DebugInfo`
    DebugInfo,
    /// `OpenCL.DebugInfo.100`
    OpenClDebugInfo,
    /// `NonSemantic.Shader.DebugInfo.*`
    ShaderDebugInfo,
    /// Any other `NonSemantic.*` set.
    NonSemantic,
    /// The `SPV_AMD_*` sets.
    Amd,
    Other,
}

impl ExtendedSet {
    pub(super) fn named(name: &[u8]) -> Self {
        match name {
            b"GLSL.std.450" => Self::Glsl,
            b"OpenCL.std" => Self::OpenCl,
            b"DebugInfo" => Self::DebugInfo,
            b"OpenCL.DebugInfo.100" => Self::OpenClDebugInfo,
            _ if name.starts_with(b"NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with(b"NonSemantic.") => Self::NonSemantic,
            _ if name.starts_with(b"SPV_AMD_") => Self::Amd,
            _ => Self::Other,
        }
    }

    pub fn is_debug_info(self) -> bool {
        matches!(self, Self::DebugInfo | Self::OpenClDebugInfo | Self::ShaderDebugInfo)
    }

    /// Its instructions describe the program and do not change what it computes.
    pub fn is_descriptive(self) -> bool {
        self.is_debug_info() || self == Self::NonSemantic
    }

    /// The word at which the optional operands of a debug instruction begin.
    pub fn optional_from(self, number: u32) -> Option<usize> {
        let operands = self.lookup(number).filter(|_| self.is_debug_info())?.operands.iter();
        let required = operands.take_while(|o| o.quantifier == grammar::OperandQuantifier::One);
        Some(5 + required.count())
    }

    /// The operands of one instruction of the set; `None` if they are not known.
    pub(super) fn operands(self, number: u32) -> Option<&'static [LogicalOperand]> {
        const ONLY_IDS: &[LogicalOperand] = &[LogicalOperand {
            kind: grammar::OperandKind::IdRef,
            quantifier: grammar::OperandQuantifier::ZeroOrMore,
        }];
        match self {
            Self::Glsl | Self::ShaderDebugInfo | Self::NonSemantic | Self::Amd => Some(ONLY_IDS),
            _ => self.lookup(number).map(|entry| entry.operands),
        }
    }

    fn lookup(self, number: u32) -> Option<&'static grammar::ExtendedInstruction<'static>> {
        let name = match self {
            Self::Glsl => "GLSL.std.450",
            Self::OpenCl => "OpenCL.std",
            Self::DebugInfo => "DebugInfo",
            Self::OpenClDebugInfo => "OpenCL.DebugInfo.100",
            Self::ShaderDebugInfo => "NonSemantic.Shader.DebugInfo.100",
            _ => return None,
        };
        grammar::ext_inst_table(name)?.lookup_opcode(number)
    }
}
