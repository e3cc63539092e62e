//! A recorded render pass.

use ash::vk::{self, ImageLayout};
use serde_json::Value;

use super::memory::Memory;
use super::structures::{RENDER_PASS, RENDER_PASS_2};

/// The outer error says what is wrong with the JSON.
pub fn create_render_pass(
    device: &ash::Device,
    json: &str,
) -> Result<Result<vk::RenderPass, vk::Result>, String> {
    let mut info: Value = serde_json::from_str(json).map_err(|error| error.to_string())?;
    check_indices(&info)?;
    avoid_presenting(&mut info);

    let mut memory = Memory::default();
    if is_second_version(&info) {
        let info = memory.place(RENDER_PASS_2, &info)?;
        Ok(unsafe { device.create_render_pass2(&*info.cast(), None) })
    } else {
        let info = memory.place(RENDER_PASS, &info)?;
        Ok(unsafe { device.create_render_pass(&*info.cast(), None) })
    }
}

/// Only `vkCreateRenderPass2` has a view mask in each subpass.
pub fn is_second_version(info: &Value) -> bool {
    info["subpasses"][0].get("viewMask").is_some()
}

/// Each member of each object, at any depth.
pub fn members(info: &Value) -> Vec<(&str, &Value)> {
    let mut members = Vec::new();
    let mut pending = vec![info];
    while let Some(value) = pending.pop() {
        pending.extend(value.as_array().into_iter().flatten());
        for (name, member) in value.as_object().into_iter().flatten() {
            members.push((name.as_str(), member));
            pending.push(member);
        }
    }
    members
}

/// A driver trusts them, and would crash through no fault of its own.
fn check_indices(info: &Value) -> Result<(), String> {
    let length = |list: &Value| list.as_array().map_or(0, Vec::len) as u64;
    let is_within =
        |index: &Value, list: &str| index.as_u64().is_some_and(|index| index < length(&info[list]));

    for (name, value) in members(info) {
        let is_sound = match name {
            "attachment" => *value == vk::ATTACHMENT_UNUSED || is_within(value, "attachments"),
            "preserveAttachments" => {
                value.as_array().into_iter().flatten().all(|index| is_within(index, "attachments"))
            }
            "srcSubpass" | "dstSubpass" => {
                *value == vk::SUBPASS_EXTERNAL || is_within(value, "subpasses")
            }
            "subpass" => is_within(value, "subpasses"),
            "viewMasks" => length(value) == length(&info["subpasses"]),
            "viewOffsets" => length(value) == length(&info["dependencies"]),
            _ => true,
        };
        if !is_sound {
            return Err(format!("`{name}` in the recorded render pass is out of range"));
        }
    }
    Ok(())
}

/// These layouts need a window system, and no pipeline is compiled for them.
fn avoid_presenting(info: &mut Value) {
    let attachments = info.get_mut("attachments").and_then(Value::as_array_mut);
    for attachment in attachments.into_iter().flatten() {
        for name in ["initialLayout", "finalLayout"] {
            let presenting = [ImageLayout::PRESENT_SRC_KHR, ImageLayout::SHARED_PRESENT_KHR];
            if presenting.iter().any(|layout| attachment[name] == layout.as_raw()) {
                attachment[name] = ImageLayout::GENERAL.as_raw().into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_second_version_is_laid_out_as_in_c() {
        let colors = json!([{"attachment": 0}, {"attachment": 1, "layout": 2, "aspectMask": 1}]);
        let stencil = json!({"sType": 1_000_241_002, "stencilFinalLayout": 7});
        let json = json!({
            "attachments": [{"format": 37}, {"format": 44, "finalLayout": 5, "pNext": [stencil]}],
            "subpasses": [{"viewMask": 0}, {"viewMask": 3, "colorAttachments": colors}],
            "dependencies": [{}, {"dstSubpass": 1, "viewOffset": -1}],
        });

        let mut memory = Memory::default();
        let info: &vk::RenderPassCreateInfo2<'_> =
            unsafe { &*memory.place(RENDER_PASS_2, &json).unwrap().cast() };
        let (attachment, subpass, dependency) = unsafe {
            (*info.p_attachments.add(1), *info.p_subpasses.add(1), *info.p_dependencies.add(1))
        };
        let stencil: vk::AttachmentDescriptionStencilLayout<'_> =
            unsafe { *attachment.p_next.cast() };
        let color = unsafe { *subpass.p_color_attachments.add(1) };

        assert_eq!((attachment.format.as_raw(), attachment.final_layout.as_raw()), (44, 5));
        assert_eq!(stencil.stencil_final_layout.as_raw(), 7);
        assert_eq!((subpass.view_mask, subpass.color_attachment_count), (3, 2));
        assert!(subpass.p_resolve_attachments.is_null());
        assert_eq!((color.attachment, color.aspect_mask), (1, vk::ImageAspectFlags::COLOR));
        assert_eq!((dependency.dst_subpass, dependency.view_offset), (1, -1));
    }

    #[test]
    fn an_index_out_of_range_is_refused() {
        let with_input = |index: u32| json!({"attachments": [{}], "subpasses": [{}, {"inputAttachments": [{"attachment": index}]}]});
        assert!(check_indices(&with_input(0)).is_ok());
        assert!(check_indices(&with_input(vk::ATTACHMENT_UNUSED)).is_ok());
        assert!(check_indices(&with_input(1)).is_err());
    }
}
