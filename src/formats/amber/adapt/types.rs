//! In AmberScript a buffer has one type, for its contents and for all that is expected of it.
//!
//! Where its own type will not do it gets a plainer one, and values of another type are expected of
//! a copy that has that type.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::parts::{
    actions, attachments, bound_buffers, element_of, index_buffer, replace_actions, vertex_buffers,
};
use super::probe::Probe;
use crate::case::data::Layout;
use crate::case::{Action, BufferId, Case, Expectation, Metric, Scalar};
use crate::formats::amber::dialect::{is_image, is_texel_buffer};
use crate::formats::amber::elements::{format_of, values_of};
use crate::formats::amber::refusals::Refusals;

pub fn choose_types(case: &mut Case, refusals: &mut Refusals) {
    let original = case.clone();
    let mut probes = BTreeMap::<_, Vec<_>>::new();
    for probe in actions(&original).into_iter().filter_map(|action| Probe::of(&original, action)) {
        probes.entry(probe.buffer).or_default().push(probe);
    }

    let fixed = buffers_of_fixed_type(&original);
    let vertex_data: BTreeSet<_> =
        original.pipelines.values().flat_map(|one| vertex_buffers(one)).collect();
    let suits = |id: &BufferId, element| {
        let Some(layout) = Layout::of(element) else { return false };
        let mut probes = probes.get(id).into_iter().flatten();
        (format_of(element).is_some() || !vertex_data.contains(id))
            && holds(&layout, &original.buffers[id].contents)
            && probes.all(|probe| probe.is_direct(&layout) || probe.can_be_split(&layout))
    };

    let keeps_its_type = |id: &BufferId| {
        let element = original.buffers[id].element;
        let is_direct =
            |probe: &Probe| Layout::of(element).is_some_and(|own| probe.is_direct(&own));
        probes.get(id).into_iter().flatten().all(is_direct) && suits(id, element)
    };

    for family in families(&original).into_iter().filter(|family| family.is_disjoint(&fixed)) {
        if family.iter().all(keeps_its_type) {
            continue;
        }

        let probed = family.iter().filter_map(|id| Some(probes.get(id)?[0].layout.field(0).scalar));
        let plain = [32, 8].map(|bits| Scalar::Unsigned { bits });
        let mut candidates = probed.chain(plain).map(element_of);
        let Some(element) = candidates.find(|&element| family.iter().all(|id| suits(id, element)))
        else {
            continue;
        };
        for id in family {
            case.buffers.entry(id).and_modify(|buffer| Arc::make_mut(buffer).element = element);
        }
    }

    let mut copies = BTreeMap::new();
    replace_actions(case, &mut |case, action| match Probe::of(&original, &action) {
        Some(probe) => probe.into_actions(case, &mut copies, refusals),
        None => vec![action],
    });
}

fn holds(layout: &Layout, bytes: &[u8]) -> bool {
    let is_plain_integer = matches!(layout.fields[..], [only] if !only.scalar.is_float() && only.scalar.size() == layout.stride);
    bytes.len().is_multiple_of(layout.stride)
        && (is_plain_integer
            || bytes.iter().all(|&byte| byte == 0)
            || values_of(layout, bytes).is_some())
}

/// Those whose type says more than how their values are written.
fn buffers_of_fixed_type(case: &Case) -> BTreeSet<BufferId> {
    let images = case.buffers.iter().filter(|(_, buffer)| buffer.image.is_some());
    let mut fixed: BTreeSet<_> = images.map(|(&id, _)| id).collect();

    for pipeline in case.pipelines.values() {
        let texels =
            bound_buffers(pipeline).filter(|&(kind, _)| is_image(kind) || is_texel_buffer(kind));
        fixed.extend(texels.map(|(_, buffer)| buffer));
        fixed.extend(attachments(pipeline).filter_map(|attachment| attachment.buffer));
        fixed.extend(index_buffer(pipeline));
    }

    for action in actions(case) {
        match *action {
            Action::Expect(Expectation::Pixels { buffer, .. }) => _ = fixed.insert(buffer),
            Action::Expect(Expectation::Buffers { one, metric, .. }) if metric != Metric::Equal => {
                fixed.insert(one);
            }
            _ => {}
        }
    }
    fixed
}

/// Buffers that are copied to or compared with one another change their type together.
fn families(case: &Case) -> Vec<BTreeSet<BufferId>> {
    let mut relatives = BTreeMap::<_, Vec<_>>::new();
    for action in actions(case) {
        if let Action::Copy { from: one, to: other }
        | Action::Expect(Expectation::Buffers { one, other, .. }) = *action
        {
            relatives.entry(one).or_default().push(other);
            relatives.entry(other).or_default().push(one);
        }
    }

    let mut left: BTreeSet<_> = case.buffers.keys().copied().collect();
    let next_family = || {
        let (mut family, mut waiting) = (BTreeSet::new(), vec![left.pop_first()?]);
        while let Some(member) = waiting.pop() {
            family.insert(member);
            waiting
                .extend(relatives.get(&member).into_iter().flatten().filter(|id| left.remove(id)));
        }
        Some(family)
    };
    std::iter::from_fn(next_family).collect()
}
