//! Constant-time look-ups in rspirv's grammar tables, which are themselves lists.

use std::borrow::Cow;
use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandQuantifier};
use rspirv::spirv::{Capability, Op};

type CoreEntry = &'static rspirv::grammar::Instruction<'static>;

/// By opcode.
static CORE: LazyLock<Vec<Option<CoreEntry>>> = LazyLock::new(|| {
    let opcodes = INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize);
    let mut table = vec![None; opcodes.max().unwrap_or(0) + 1];

    for entry in INSTRUCTION_TABLE.iter() {
        table[entry.opcode as usize].get_or_insert(entry);
    }
    table
});

/// What allows an opcode or enumerant: any one of the capabilities, and any one of the extensions
/// unless the version includes it.
#[derive(Clone, Debug, Default)]
pub struct Enablers {
    pub capabilities: Cow<'static, [Capability]>,
    pub extensions: Cow<'static, [&'static str]>,
}

pub(super) fn core(opcode: u32) -> Option<CoreEntry> {
    CORE.get(opcode as usize).copied().flatten()
}

/// What must be declared before this opcode is used.
pub fn opcode_needs(op: Op) -> Enablers {
    core(op as u32).map_or_else(Enablers::default, |entry| Enablers {
        capabilities: entry.capabilities.into(),
        extensions: entry.extensions.into(),
    })
}

/// Every capability that some opcode needs.
pub fn opcode_capabilities() -> impl Iterator<Item = Capability> {
    INSTRUCTION_TABLE.iter().flat_map(|entry| entry.capabilities).copied()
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
    pub fn is_non_semantic(self) -> bool {
        self.is_debug_info() || self == Self::NonSemantic
    }

    /// What must be declared before this instruction of the set is used.
    pub fn needs(self, number: u32) -> Enablers {
        self.lookup(number).map_or_else(Enablers::default, |entry| Enablers {
            capabilities: entry.capabilities.into(),
            extensions: entry.extensions.into(),
        })
    }

    /// How many arguments this instruction of the set must have; `None` if that is not known.
    pub fn required_arguments(self, number: u32) -> Option<usize> {
        let operands = self.lookup(number)?.operands.iter();
        let required = operands.take_while(|operand| operand.quantifier == OperandQuantifier::One);
        Some(required.count())
    }

    /// The operands of one instruction of the set; `None` if they are not known.
    pub(super) fn operands(self, number: u32) -> Option<&'static [LogicalOperand]> {
        const ONLY_IDS: &[LogicalOperand] = &[LogicalOperand {
            kind: rspirv::grammar::OperandKind::IdRef,
            quantifier: OperandQuantifier::ZeroOrMore,
        }];

        match self {
            Self::Glsl | Self::ShaderDebugInfo | Self::NonSemantic | Self::Amd => Some(ONLY_IDS),
            _ => self.lookup(number).map(|entry| entry.operands),
        }
    }

    fn lookup(self, number: u32) -> Option<&'static rspirv::grammar::ExtendedInstruction<'static>> {
        let name = match self {
            Self::Glsl => "GLSL.std.450",
            Self::OpenCl => "OpenCL.std",
            Self::DebugInfo => "DebugInfo",
            Self::OpenClDebugInfo => "OpenCL.DebugInfo.100",
            Self::ShaderDebugInfo => "NonSemantic.Shader.DebugInfo.100",
            _ => return None,
        };
        rspirv::grammar::ext_inst_table(name)?.lookup_opcode(number)
    }
}
