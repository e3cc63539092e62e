//! The vertex shader that a script gets by asking for `PASSTHROUGH`.

use std::sync::{Arc, LazyLock};

use reducer_passes::ir::{Module, Version};
use reducer_passes::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MAGIC_NUMBER, MemoryModel,
    Op, StorageClass,
};

use crate::case::{Author, Shader};

/// It copies the `vec4` at location 0 to `gl_Position`.
pub fn passthrough(name: &str) -> Shader {
    static MODULE: LazyLock<Arc<Module>> = LazyLock::new(|| Arc::new(build()));

    Shader { name: name.into(), module: Arc::clone(&MODULE), author: Author::Passthrough }
}

/// The block has the members of Amber's, which the next stage of a script may count on.
fn build() -> Module {
    let [void, signature, float, vec4, uint, zero, one, distances, block] =
        std::array::from_fn(|index| index as u32 + 1);
    let [block_pointer, input_pointer, output_pointer, per_vertex, position] =
        std::array::from_fn(|index| index as u32 + block + 1);
    let [main, entry, value, target, bound] =
        std::array::from_fn(|index| index as u32 + position + 1);

    let (input, output) = (StorageClass::Input as u32, StorageClass::Output as u32);
    let built_in = Decoration::BuiltIn as u32;
    let name = u32::from_le_bytes(*b"main");
    let instructions: &[(Op, &[u32])] = &[
        (Op::Capability, &[Capability::Shader as u32]),
        (Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]),
        (Op::EntryPoint, &[ExecutionModel::Vertex as u32, main, name, 0, per_vertex, position]),
        (Op::MemberDecorate, &[block, 0, built_in, BuiltIn::Position as u32]),
        (Op::MemberDecorate, &[block, 1, built_in, BuiltIn::PointSize as u32]),
        (Op::MemberDecorate, &[block, 2, built_in, BuiltIn::ClipDistance as u32]),
        (Op::Decorate, &[block, Decoration::Block as u32]),
        (Op::Decorate, &[position, Decoration::Location as u32, 0]),
        (Op::TypeVoid, &[void]),
        (Op::TypeFunction, &[signature, void]),
        (Op::TypeFloat, &[float, 32]),
        (Op::TypeVector, &[vec4, float, 4]),
        (Op::TypeInt, &[uint, 32, 0]),
        (Op::Constant, &[uint, zero, 0]),
        (Op::Constant, &[uint, one, 1]),
        (Op::TypeArray, &[distances, float, one]),
        (Op::TypeStruct, &[block, vec4, float, distances]),
        (Op::TypePointer, &[block_pointer, output, block]),
        (Op::TypePointer, &[input_pointer, input, vec4]),
        (Op::TypePointer, &[output_pointer, output, vec4]),
        (Op::Variable, &[block_pointer, per_vertex, output]),
        (Op::Variable, &[input_pointer, position, input]),
        (Op::Function, &[void, main, 0, signature]),
        (Op::Label, &[entry]),
        (Op::Load, &[vec4, value, position]),
        (Op::AccessChain, &[output_pointer, target, per_vertex, zero]),
        (Op::Store, &[target, value]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];

    let mut words = vec![MAGIC_NUMBER, Version::one_dot(0).0, 0, bound, 0];
    for (op, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | *op as u32);
        words.extend(*operands);
    }
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    Module::parse(&bytes).expect("the instructions above are well formed")
}
