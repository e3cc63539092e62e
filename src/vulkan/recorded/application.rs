//! The name that the driver is told, by which it turns its workarounds on.

use std::ffi::CString;

use ash::vk;
use serde_json::Value;

use crate::case::{APPLICATION_INFO, Extras};

#[derive(PartialEq)]
pub struct Application {
    name: Option<CString>,
    version: u32,
    engine: Option<CString>,
    engine_version: u32,
}

impl Application {
    /// The one that a case's extras name, or else this program.
    pub fn of(extras: &Extras) -> Self {
        let recorded =
            extras.get(APPLICATION_INFO).and_then(|json| serde_json::from_str(json).ok());
        let info: Value =
            recorded.unwrap_or_else(|| serde_json::json!({"applicationName": "spv-reduce"}));
        let text = |name: &str| CString::new(info[name].as_str()?).ok();
        let number = |name: &str| info[name].as_u64().unwrap_or(0) as u32;

        Self {
            name: text("applicationName"),
            version: number("applicationVersion"),
            engine: text("engineName"),
            engine_version: number("engineVersion"),
        }
    }

    /// Without a version of Vulkan.
    pub fn info(&self) -> vk::ApplicationInfo<'_> {
        let mut info = vk::ApplicationInfo::default()
            .application_version(self.version)
            .engine_version(self.engine_version);
        if let Some(name) = &self.name {
            info = info.application_name(name);
        }
        if let Some(engine) = &self.engine {
            info = info.engine_name(engine);
        }
        info
    }
}
