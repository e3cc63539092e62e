//! The flags that say which modules count as valid.

use std::path::PathBuf;

use clap::Args;
use reducer_passes::policy::BlockLayout;

use crate::validation::{ValidationRequest, version_of_env};

#[derive(Debug, Args)]
#[command(next_help_heading = "Validity")]
pub struct ValidationArgs {
    /// Keep candidates valid for ENV, such as vulkan1.1, opencl1.2 or spv1.6 [default: the
    /// strictest that the input passes]
    #[arg(long, value_name = "ENV", value_parser = parse_env)]
    pub target_env: Option<String>,

    /// The spirv-val that confirms candidates, or 'builtin' for none [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    validator: Option<PathBuf>,

    /// Let invalid candidates reach the test
    #[arg(long, conflicts_with_all = ["validator", "fail_on_validation_error"])]
    no_validate: bool,

    /// Stop with an error when spirv-val rejects a candidate
    #[arg(long)]
    pub fail_on_validation_error: bool,

    /// Allow the Offset operand on any texture operation, as in spirv-val
    #[arg(long)]
    allow_offset_texture_operand: bool,

    /// Allow bitwise operations of any width for Vulkan, as in spirv-val
    #[arg(long)]
    allow_vulkan_32_bit_bitwise: bool,

    /// Allow what HLSL legalisation would repair, as in spirv-val
    #[arg(long)]
    before_hlsl_legalization: bool,

    /// Allow relaxed block layout, as in spirv-val
    #[arg(long)]
    relax_block_layout: bool,

    /// Allow variables and results of pointer type, as in spirv-val
    #[arg(long)]
    relax_logical_pointer: bool,

    /// Allow stores between structs of compatible layout, as in spirv-val
    #[arg(long)]
    relax_struct_store: bool,

    /// Allow scalar block layout, as in spirv-val
    #[arg(long)]
    scalar_block_layout: bool,

    /// Allow any block layout, as in spirv-val
    #[arg(long)]
    skip_block_layout: bool,

    /// Allow std430 layout for uniform buffers, as in spirv-val
    #[arg(long)]
    uniform_buffer_standard_layout: bool,

    /// Allow scalar layout for workgroup blocks, as in spirv-val
    #[arg(long)]
    workgroup_scalar_block_layout: bool,
}

impl ValidationArgs {
    pub fn request(&self) -> ValidationRequest {
        let layouts = [
            (self.relax_block_layout, BlockLayout::Relaxed),
            (self.scalar_block_layout, BlockLayout::Scalar),
            (self.skip_block_layout, BlockLayout::Unchecked),
        ];
        let relaxations = [
            (self.allow_offset_texture_operand, "--allow-offset-texture-operand"),
            (self.allow_vulkan_32_bit_bitwise, "--allow-vulkan-32-bit-bitwise"),
            (self.before_hlsl_legalization, "--before-hlsl-legalization"),
            (self.relax_logical_pointer, "--relax-logical-pointer"),
            (self.relax_struct_store, "--relax-struct-store"),
            (self.uniform_buffer_standard_layout, "--uniform-buffer-standard-layout"),
            (self.workgroup_scalar_block_layout, "--workgroup-scalar-block-layout"),
        ];
        ValidationRequest {
            off: self.no_validate,
            validator: self.validator.clone(),
            target_env: self.target_env.clone(),
            layout: given(layouts).max(),
            relaxations: given(relaxations).collect(),
        }
    }
}

fn given<T>(flags: impl IntoIterator<Item = (bool, T)>) -> impl Iterator<Item = T> {
    flags.into_iter().filter_map(|(is_given, meaning)| is_given.then_some(meaning))
}

fn parse_env(text: &str) -> Result<String, &'static str> {
    version_of_env(text).map(|_| text.into()).ok_or(
        "expected an environment of spirv-val: vulkan1.0 to vulkan1.4, vulkan1.1spv1.4, \
         spv1.0 to spv1.6, opencl1.2 to opencl2.2, or opengl4.0 to opengl4.5",
    )
}
