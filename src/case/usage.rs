//! What the commands use each buffer as, which decides what is made for it on the device.

use std::collections::BTreeMap;

use ash::vk::{self, BufferUsageFlags as BufferUsage, DescriptorType, ImageUsageFlags};

use crate::case::attachments::{attachments, samples};
use crate::case::data::texel_size;
use crate::case::link::element_format;
use crate::case::part;
use crate::case::variant::actions;
use crate::case::{
    Action, Buffer, BufferId, Case, ImageShape, Pipeline, PipelineKind, RenderTarget, Work,
};
use reducer_passes::reflect::Unsupported;

const MAX_BYTES: usize = 1 << 30;

/// One way in which a command touches a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub buffer: BufferId,
    pub form: Form,
    pub writes: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Buffer(BufferUsage),
    Image { usage: ImageUsageFlags, copy: ImageCopy, mip_level: u32 },
}

/// As in Amber, a shader that reads the image which it draws to sees it as it was before the draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImageCopy {
    Main,
    Snapshot,
}

impl ImageCopy {
    pub fn read_by(pipeline: &Pipeline, buffer: BufferId) -> Self {
        let attachments = target_of(pipeline).map(attachments).unwrap_or_default();
        let is_drawn_to =
            attachments.iter().any(|(role, one)| role.is_written() && one.buffer == Some(buffer));
        if is_drawn_to { Self::Snapshot } else { Self::Main }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ImagePlan {
    pub format: vk::Format,
    pub shape: ImageShape,
    pub mip_levels: u32,
    pub samples: vk::SampleCountFlags,
    pub usage: ImageUsageFlags,
}

#[derive(Clone, Default)]
pub struct Usage {
    pub buffers: BTreeMap<BufferId, BufferUsage>,
    pub images: BTreeMap<BufferId, ImagePlan>,
}

impl Usage {
    pub fn of(case: &Case) -> Result<Self, Unsupported> {
        let mut usage = Self::default();
        let mut all_accesses = Vec::new();
        for action in actions(case) {
            let (id, work) = match action {
                Action::Run { pipeline, work } => (*pipeline, Some(work)),
                Action::Clear { pipeline, .. } => (*pipeline, None),
                _ => continue,
            };
            let pipeline = part(&case.pipelines, Some(id), "pipeline")?;
            all_accesses.extend(accesses(case, pipeline, work));
            if let Some(target) = target_of(pipeline) {
                usage.plan_attachments(case, target)?;
            }
        }

        for Access { buffer: id, form, .. } in all_accesses {
            let buffer = part(&case.buffers, Some(id), "buffer")?;
            match form {
                Form::Buffer(flags) => *usage.buffers.entry(id).or_default() |= flags,
                Form::Image { usage: flags, .. } => {
                    usage.images.entry(id).or_insert_with(|| ImagePlan::of(buffer)).usage |= flags;
                }
            }
        }
        Ok(usage)
    }

    pub fn is_on_device(&self, id: BufferId) -> bool {
        self.buffers.contains_key(&id) || self.images.contains_key(&id)
    }

    /// Of the buffers that are images, on the device or not.
    pub fn extents(&self, case: &Case) -> BTreeMap<BufferId, [u32; 3]> {
        let shape =
            |id, buffer: &Buffer| self.images.get(id).map(|plan| plan.shape).or(buffer.image);
        case.buffers
            .iter()
            .filter_map(|(id, buffer)| Some((*id, shape(id, buffer)?.extent)))
            .collect()
    }

    /// Not even `--force` fills memory with the images of a script.
    pub fn check_size(&self, case: &Case) -> Result<(), Unsupported> {
        let image_bytes = self.images.values().map(|plan| {
            let bytes = texel_size(plan.format).unwrap_or(1) * plan.samples.as_raw() as usize;
            plan.texels_at(0).saturating_mul(bytes)
        });
        let buffer_bytes = self.buffers.keys().map(|id| case.buffers[id].contents.len());
        if image_bytes.chain(buffer_bytes).fold(0, usize::saturating_add) > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Unsupported(format!("its buffers and images take over {limit} MiB")));
        }
        Ok(())
    }

    /// An attachment with no shape of its own has that of its largest framebuffer.
    fn plan_attachments(&mut self, case: &Case, target: &RenderTarget) -> Result<(), Unsupported> {
        for (role, attachment) in attachments(target) {
            let buffer = part(&case.buffers, attachment.buffer, "attachment")?;
            let id = attachment.buffer.unwrap_or_default();
            let plan = self.images.entry(id).or_insert_with(|| ImagePlan {
                format: attachment.format,
                samples: samples(case, target, role, attachment),
                ..ImagePlan::of(buffer)
            });

            if buffer.image.is_none() {
                let scale = 1_u32.checked_shl(attachment.mip_level).unwrap_or(u32::MAX);
                for (side, needed) in plan.shape.extent.iter_mut().zip(target.size) {
                    *side = needed.saturating_mul(scale).max(*side);
                }
                plan.shape.layers = plan.shape.layers.max(view_count(target));
            }

            let [width, height, _] = plan.extent_at(attachment.mip_level);
            let fits = width >= target.size[0]
                && height >= target.size[1]
                && plan.shape.layers >= view_count(target)
                && plan.mip_levels > attachment.mip_level
                && plan.format == attachment.format
                && plan.samples == samples(case, target, role, attachment);
            if !fits {
                let name = &buffer.name;
                return Err(Unsupported(format!("{name} does not fit its framebuffer")));
            }
        }
        Ok(())
    }
}

impl ImagePlan {
    fn of(buffer: &Buffer) -> Self {
        let one_texel =
            ImageShape { view_type: vk::ImageViewType::TYPE_2D, extent: [1; 3], layers: 1 };
        Self {
            format: element_format(buffer),
            shape: buffer.image.unwrap_or(one_texel),
            mip_levels: buffer.mip_levels.max(1),
            samples: buffer.samples,
            usage: ImageUsageFlags::TRANSFER_SRC | ImageUsageFlags::TRANSFER_DST,
        }
    }

    /// It has one level and one sample.
    pub fn is_plain(&self) -> bool {
        self.mip_levels == 1 && self.samples == vk::SampleCountFlags::TYPE_1
    }

    pub fn extent_at(&self, mip_level: u32) -> [u32; 3] {
        self.shape.extent.map(|side| side.checked_shr(mip_level).unwrap_or(0).max(1))
    }

    /// In all layers.
    pub fn texels_at(&self, mip_level: u32) -> usize {
        let sides = self.extent_at(mip_level).map(|side| side as usize);
        sides.into_iter().fold(self.shape.layers as usize, usize::saturating_mul)
    }

    pub fn info(&self) -> vk::ImageCreateInfo<'static> {
        use vk::{ImageCreateFlags as Flags, ImageType, ImageViewType as View};

        let is_attachment = self.usage.contains(ImageUsageFlags::COLOR_ATTACHMENT);
        let (kind, flags) = match self.shape.view_type {
            View::TYPE_1D | View::TYPE_1D_ARRAY => (ImageType::TYPE_1D, Flags::empty()),
            View::TYPE_3D if is_attachment => (ImageType::TYPE_3D, Flags::TYPE_2D_ARRAY_COMPATIBLE),
            View::TYPE_3D => (ImageType::TYPE_3D, Flags::empty()),
            View::CUBE | View::CUBE_ARRAY => (ImageType::TYPE_2D, Flags::CUBE_COMPATIBLE),
            _ => (ImageType::TYPE_2D, Flags::empty()),
        };
        let [width, height, depth] = self.shape.extent;
        vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(kind)
            .format(self.format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(self.mip_levels)
            .array_layers(self.shape.layers)
            .samples(self.samples)
            .usage(self.usage)
    }
}

pub fn target_of(pipeline: &Pipeline) -> Option<&RenderTarget> {
    match &pipeline.kind {
        PipelineKind::Graphics(state) => Some(&state.target),
        _ => None,
    }
}

fn view_count(target: &RenderTarget) -> u32 {
    u32::BITS - target.view_mask.leading_zeros()
}

/// Without `work`, those of a clear.
pub fn accesses(case: &Case, pipeline: &Pipeline, work: Option<&Work>) -> Vec<Access> {
    let mut all = Vec::new();
    for (role, attachment) in target_of(pipeline).map(attachments).unwrap_or_default() {
        let Some(buffer) = attachment.buffer else { continue };
        let writes = role.is_written();
        let copy = if writes { ImageCopy::Main } else { ImageCopy::read_by(pipeline, buffer) };
        let form = Form::Image { usage: role.usage(), copy, mip_level: attachment.mip_level };
        all.push(Access { buffer, form, writes });
    }
    let Some(work) = work else { return all };

    for binding in pipeline.bindings.values() {
        for descriptor in &binding.descriptors {
            let Some(buffer) = descriptor.buffer else { continue };
            let copy = ImageCopy::read_by(pipeline, buffer);
            let form = bound_form(binding.kind, copy, descriptor.base_mip_level);
            all.extend(form.map(|form| Access { buffer, form, writes: is_storage(binding.kind) }));
        }
    }

    let mut add = |buffer, usage, writes| {
        all.push(Access { buffer, form: Form::Buffer(usage), writes });
    };
    if let (PipelineKind::Graphics(state), Work::Draw { is_indexed, .. }) = (&pipeline.kind, work) {
        for buffer in state.vertex_input.bindings.values().filter_map(|binding| binding.buffer) {
            add(buffer, BufferUsage::VERTEX_BUFFER, false);
        }
        if let Some(buffer) = state.vertex_input.index_buffer.filter(|_| *is_indexed) {
            add(buffer, BufferUsage::INDEX_BUFFER, false);
        }
    }
    for &buffer in case.buffers.values().flat_map(|buffer| buffer.addresses.values()) {
        add(buffer, BufferUsage::SHADER_DEVICE_ADDRESS, true);
    }
    all
}

fn bound_form(kind: DescriptorType, copy: ImageCopy, mip_level: u32) -> Option<Form> {
    let image = |usage| Form::Image { usage, copy, mip_level };
    Some(match kind {
        DescriptorType::UNIFORM_BUFFER | DescriptorType::UNIFORM_BUFFER_DYNAMIC => {
            Form::Buffer(BufferUsage::UNIFORM_BUFFER)
        }
        DescriptorType::STORAGE_BUFFER | DescriptorType::STORAGE_BUFFER_DYNAMIC => {
            Form::Buffer(BufferUsage::STORAGE_BUFFER)
        }
        DescriptorType::UNIFORM_TEXEL_BUFFER => Form::Buffer(BufferUsage::UNIFORM_TEXEL_BUFFER),
        DescriptorType::STORAGE_TEXEL_BUFFER => Form::Buffer(BufferUsage::STORAGE_TEXEL_BUFFER),
        DescriptorType::SAMPLED_IMAGE | DescriptorType::COMBINED_IMAGE_SAMPLER => {
            image(ImageUsageFlags::SAMPLED)
        }
        DescriptorType::STORAGE_IMAGE => image(ImageUsageFlags::STORAGE),
        DescriptorType::INPUT_ATTACHMENT => image(ImageUsageFlags::INPUT_ATTACHMENT),
        _ => return None,
    })
}

pub fn is_storage(kind: DescriptorType) -> bool {
    matches!(
        kind,
        DescriptorType::STORAGE_BUFFER
            | DescriptorType::STORAGE_BUFFER_DYNAMIC
            | DescriptorType::STORAGE_TEXEL_BUFFER
            | DescriptorType::STORAGE_IMAGE
    )
}
