//! Hands a module to the installed Vulkan driver, which is loaded at run time.
//!
//! Every `unsafe` block here is a Vulkan call whose arguments outlive it. The driver may crash on
//! any of them, so this runs in a process of its own.

mod adapter;
mod device;
mod dispatch;
mod error;
mod features;
mod graphics;
mod layout;
mod plan;
mod properties;
mod recorded;
mod support;

use adapter::Adapter;
use device::Device;
pub use error::{DRIVER_ERROR, Error, REFUSAL, REFUSED};
use layout::BuiltLayout;
pub use plan::Request;
use plan::{Pipeline, Plan};

/// Builds a pipeline for each entry point, and returns the lines that say what a run changed.
/// `note` is told the device, and whatever is left out.
pub fn submit(request: Request<'_>, note: &dyn Fn(&str)) -> Result<Vec<String>, Error> {
    let plan = Plan::new(request, note)?;
    crate::sys::signal::restore_fault_handlers();
    let adapter = Adapter::choose(request.device)?;
    note(&format!("device: {}", adapter.description));
    let support::Agreement { enabled, objections } =
        support::negotiate(&adapter, &support::Needs::default());
    if !objections.is_empty() && !request.force {
        return Err(Error::Refused(format!("{} (--force tries anyway)", objections.join("; "))));
    }
    let device = Device::open(&adapter, &enabled)?;
    let mut changes = Vec::new();
    for pipeline in &plan.pipelines {
        let changed = build(&device, pipeline, request.run)?;
        // With a name only where needed, and only on changes, so that an idle entry point can go.
        let entry = pipeline.shaders[0].entry.to_string_lossy();
        let prefix = if plan.pipelines.len() > 1 { format!("{entry}: ") } else { String::new() };
        changes.extend(changed.iter().map(|line| format!("{prefix}{line}")));
    }
    Ok(changes)
}

fn build(device: &Device<'_>, pipeline: &Pipeline, run: bool) -> Result<Vec<String>, Error> {
    let layout = BuiltLayout::create(device, pipeline)?;
    match &pipeline.shaders[..] {
        [compute] => {
            let handle = dispatch::create_pipeline(device, compute, &layout)?;
            if run {
                return dispatch::run(device, pipeline, &layout, handle);
            }
        }
        _ => graphics::create_pipeline(device, pipeline, &layout)?,
    }
    Ok(Vec::new())
}
