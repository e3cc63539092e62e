//! Removes an attachment.

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use super::references::descriptor_buffers;
use crate::case::{Attachment, DepthState, GraphicsState, RenderPassKind};

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let effect = |attachment: &Attachment| {
        let mut bound = view.case.pipelines.values().flat_map(|one| descriptor_buffers(one));
        let is_read = bound.any(|(_, buffer)| Some(buffer) == attachment.buffer);
        if is_read { Effect::OtherInputs } else { Effect::OtherResults }
    };

    let mut all = Vec::new();
    for (id, state) in view.graphics_states() {
        let target = &state.target;
        if matches!(target.pass, RenderPassKind::Recorded { .. }) {
            continue;
        }
        let mut offer = |key: (&str, u32), attachment, change: Box<dyn Fn(&mut GraphicsState)>| {
            all.push(CaseOpportunity::on_graphics(id, key, effect(attachment), change));
        };

        if let Some(attachment) = &target.depth_stencil {
            offer(("depth", 0), attachment, Box::new(remove_depth_and_stencil));
        }
        for (&index, attachment) in &target.inputs {
            offer(
                ("input", index),
                attachment,
                Box::new(move |s| _ = s.target.inputs.remove(&index)),
            );
        }

        // Amber wants the locations from 0 up, without a gap.
        if let Some((&location, color)) = target.colors.last_key_value() {
            let remove = move |state: &mut GraphicsState| _ = state.target.colors.remove(&location);
            offer(("color", location), &color.image, Box::new(remove));
        }
        if let Some(attachment) = target.colors.values().find_map(|color| color.resolve.as_ref()) {
            let remove = |state: &mut GraphicsState| {
                state.target.colors.values_mut().for_each(|color| color.resolve = None);
            };
            offer(("resolve", 0), attachment, Box::new(remove));
        }
    }
    all.into_iter().map(CaseOpportunity::changing_interface).collect()
}

fn remove_depth_and_stencil(state: &mut GraphicsState) {
    state.target.depth_stencil = None;
    state.target.unused_aspect = Default::default();
    state.depth = DepthState::default();
    state.stencil = None;
}
