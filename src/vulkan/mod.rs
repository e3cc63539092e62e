//! Hands a module to the installed Vulkan driver, which is loaded at run time.
//!
//! Every `unsafe` block here is a Vulkan call whose arguments outlive it. The driver may crash on
//! any of them, so this runs in a process of its own.

mod adapter;
mod device;
mod dispatch;
mod features;
mod graphics;
mod layout;
mod limits;
mod plan;
mod support;

use ash::vk;
use reducer_passes::ir::Module;
use reducer_passes::reflect::Unsupported;

use adapter::Adapter;
use device::Device;
use layout::Layout;
use plan::{Pipeline, Plan};

/// The exit status for [`Error::Refused`].
pub const REFUSED: u8 = 3;

/// How the message of [`Error::Refused`] starts.
pub const REFUSAL: &str = "the module is not handed to the driver";

/// The exit status for [`Error::Driver`].
pub const DRIVER_ERROR: u8 = 4;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub module: &'a Module,
    pub partner: Option<&'a Module>,
    /// An index, or a part of a name.
    pub device: Option<&'a str>,
    pub run: bool,
    pub force: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no loader or no such device, or it cannot be opened.
    #[error("{0}")]
    Unavailable(String),
    /// No fault of the driver's.
    #[error("{REFUSAL}: {0}")]
    Refused(String),
    #[error("{call} returned VK_{result:?}")]
    Driver { call: &'static str, result: vk::Result },
}

impl Error {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Unavailable(_) => 1,
            Self::Refused(_) => REFUSED,
            Self::Driver { .. } => DRIVER_ERROR,
        }
    }

    fn from_call(call: &'static str) -> impl FnOnce(vk::Result) -> Self {
        move |result| Self::Driver { call, result }
    }
}

impl From<Unsupported> for Error {
    fn from(reason: Unsupported) -> Self {
        Self::Refused(reason.to_string())
    }
}

/// Builds a pipeline for each entry point, and returns the lines that say what a run changed.
/// `note` is told the device, and whatever is left out.
pub fn submit(request: Request<'_>, note: &dyn Fn(&str)) -> Result<Vec<String>, Error> {
    let plan = Plan::new(request, note)?;
    restore_fault_signals();
    let adapter = Adapter::choose(request.device)?;
    note(&format!("device: {}", adapter.description));
    let (extensions, mut objections) = support::negotiate(&adapter, &plan);
    objections.extend(plan.pipelines.iter().flat_map(|one| limits::exceeded(&adapter, one)));
    if !objections.is_empty() && !request.force {
        return Err(Error::Refused(format!("{} (--force tries anyway)", objections.join("; "))));
    }
    let device = Device::open(&adapter, &extensions)?;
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
    let layout = Layout::create(device, pipeline)?;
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

/// Rust's handlers would turn a stack overflow in the driver into an abort.
fn restore_fault_signals() {
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: the default action runs none of our code.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}
