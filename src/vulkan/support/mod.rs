//! Matches what modules declare with what a device offers.

mod capabilities;
mod extensions;
mod means;

use std::collections::BTreeSet;

use means::Means;

use super::adapter::Adapter;
use super::plan::{Plan, Shader};

/// The extensions to enable, and a clause for each thing that the device cannot be asked for.
pub fn negotiate(adapter: &Adapter, plan: &Plan) -> (BTreeSet<&'static str>, Vec<String>) {
    let (mut enabled, mut objections) = (BTreeSet::new(), Vec::new());
    for shader in plan.pipelines.iter().flat_map(|pipeline| &pipeline.shaders) {
        for (subject, ways) in demands(shader) {
            match ways.iter().find(|way| way.is_offered(adapter, shader.stage)) {
                Some(way) => enabled.extend(way.extension(adapter)),
                None => objections.push(objection(&subject, &ways)),
            }
        }
    }
    let companions = enabled.iter().flat_map(|name| extensions::companions(name));
    let companions = companions.filter(|&&name| adapter.extensions.contains(name));
    enabled.extend(companions.collect::<Vec<_>>());
    let mut seen = BTreeSet::new();
    objections.retain(|objection| seen.insert(objection.clone()));
    (enabled, objections)
}

fn objection(subject: &str, ways: &[Means]) -> String {
    let ways: Vec<_> = ways.iter().map(Means::to_string).collect();
    match ways.is_empty() {
        true => format!("no way is known to enable {subject} in Vulkan"),
        false => format!("the device lacks {}, which {subject} needs", ways.join(" and ")),
    }
}

/// Each thing that the shader needs, with the ways to get it.
fn demands(shader: &Shader) -> Vec<(String, Vec<Means>)> {
    let needs = &shader.requirements;
    let mut demands =
        vec![(format!("SPIR-V {}", needs.version), extensions::for_version(needs.version))];
    demands.extend(needs.extensions.iter().map(|name| (name.clone(), extensions::for_spirv(name))));
    demands.extend(needs.capabilities.iter().map(|capability| match capability {
        Ok(known) => (format!("the capability {known:?}"), capabilities::means(*known)),
        Err(number) => (format!("capability {number}"), Vec::new()),
    }));
    let undeclared = [
        (needs.local_size_id, "LocalSizeId", capabilities::LOCAL_SIZE_ID),
        (
            needs.initialised_workgroup_memory,
            "a Workgroup initialiser",
            capabilities::ZERO_WORKGROUP,
        ),
        (needs.float_atomics, "an atomic on a float", capabilities::FLOAT_ATOMICS),
        (shader.needs_scalar_layout, "its block layout", capabilities::SCALAR_LAYOUT),
    ];
    let used = undeclared.into_iter().filter(|(is_used, ..)| *is_used);
    demands.extend(used.map(|(_, subject, means)| (subject.into(), vec![means])));
    demands
}
