//! Gathers the requirements that the grammar lists, and those that stand only in prose.

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use super::features::UsedFeatures;
use super::requirement::{Requirement, Requirements};
use super::{by_type, features, versions};
use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{OpExtInst, OpSpecConstantOp};
use crate::ir::{
    Enablers, ExtendedSet, Instruction, OperandKind, Position, enumerant_needs, opcode_needs,
};

impl Snapshot {
    pub fn requirements(&self) -> &Requirements {
        self.cached(CacheKey::Requirements, collect)
    }
}

fn collect(snapshot: &Snapshot) -> Requirements {
    let mut collector = RequirementCollector {
        snapshot,
        requirements: Requirements::default(),
        features: UsedFeatures::default(),
        seen_opcodes: FxHashSet::default(),
        seen_enumerants: FxHashSet::default(),
    };

    for instruction in snapshot.instructions() {
        collector.add_for_opcode(instruction);
        collector.add_for_enumerants(instruction);
        collector.add_unlisted(instruction);
        collector.features.note(snapshot, instruction);
    }
    collector.add_for_features();

    collector.requirements
}

struct RequirementCollector<'a> {
    snapshot: &'a Snapshot,
    requirements: Requirements,
    features: UsedFeatures,
    /// With the number of an extended instruction.
    seen_opcodes: FxHashSet<(Op, u32)>,
    seen_enumerants: FxHashSet<(OperandKind, u32)>,
}

impl RequirementCollector<'_> {
    fn add_for_opcode(&mut self, instruction: Instruction<'_>) {
        let at = instruction.position;
        let number = OpExtInst::of(instruction).map_or(0, OpExtInst::number);

        if self.seen_opcodes.insert((instruction.op, number)) {
            self.add_listed(opcode_needs(instruction.op), at);
            if let Some(set) = self.snapshot.extended_set(instruction) {
                self.add_listed(set.needs(number), at);
            }
        }
        if let Some(inner) = OpSpecConstantOp::of(instruction).and_then(OpSpecConstantOp::operation)
        {
            self.add_listed(opcode_needs(inner), at);
        }
    }

    fn add_for_enumerants(&mut self, instruction: Instruction<'_>) {
        let at = instruction.position;

        for (kind, word) in instruction.enumerants() {
            if !self.seen_enumerants.insert((kind, word)) {
                continue;
            }

            self.requirements
                .add(Requirement::Version(versions::of_enumerant(kind, word)), at);
            for needs in enumerant_needs(kind, word) {
                match (kind, needs) {
                    // The capabilities that a capability lists are implied by it, and not needed.
                    (OperandKind::Capability, Some(needs)) => {
                        self.add_extensions(&needs.extensions, at)
                    }
                    (OperandKind::Capability, None) => self.keep_input_extensions(|_| true, at),
                    (_, Some(needs)) => self.add_listed(needs, at),
                    (OperandKind::SourceLanguage, None) => {}
                    (_, None) => self.features.unknown_parts = true,
                }
            }
        }
    }

    fn add_unlisted(&mut self, instruction: Instruction<'_>) {
        let at = instruction.position;

        if let Some(version) = versions::of_instruction(self.snapshot, instruction) {
            self.requirements.add(Requirement::Version(version), at);
        }
        for requirement in by_type::requirements(self.snapshot, instruction) {
            self.requirements.add(requirement, at);
        }

        if instruction.op == Op::ExtInstImport {
            match self.snapshot.extended_set(instruction) {
                Some(ExtendedSet::NonSemantic | ExtendedSet::ShaderDebugInfo) => {
                    self.add_extensions(&["SPV_KHR_non_semantic_info"], at);
                }
                Some(ExtendedSet::Amd) => self.add_extensions(&[&instruction.text_lossy()], at),
                _ => {}
            }
        }
    }

    /// Keeps those of the input's declarations that the module's features may call for.
    fn add_for_features(&mut self) {
        for &capability in &self.snapshot.input().capabilities {
            if self.features.may_need(capability) {
                self.requirements
                    .add(Requirement::AnyCapability(vec![capability]), Position::FIRST);
            }
        }

        if self.features.unknown_parts {
            self.keep_input_extensions(|_| true, Position::FIRST);
        } else if self.features.has_any_unusual() {
            // AMD's extensions change rules without a capability to show for it.
            self.keep_input_extensions(|name| name.starts_with("SPV_AMD_"), Position::FIRST);
        }
    }

    fn add_listed(&mut self, needs: Enablers, at: Position) {
        if !needs.capabilities.is_empty() {
            self.requirements
                .add(Requirement::any_capability(&needs.capabilities), at);
        }

        // A capability that an extension brings needs that extension itself.
        if needs.capabilities.iter().copied().all(features::is_core) {
            self.add_extensions(&needs.extensions, at);
        }
    }

    fn add_extensions(&mut self, any: &[&str], at: Position) {
        if !any.is_empty() {
            let names = any.iter().map(|&name| name.into()).collect();
            self.requirements.add(Requirement::AnyExtension(names), at);
        }
    }

    fn keep_input_extensions(&mut self, is_wanted: impl Fn(&str) -> bool, at: Position) {
        for name in &self.snapshot.input().extensions {
            if is_wanted(name) {
                self.add_extensions(&[name], at);
            }
        }
    }
}
