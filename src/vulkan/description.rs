//! The device, and what a case has enabled on it, for a bug report.

use std::collections::BTreeSet;

use serde::Serialize;

use super::adapter::Adapter;
use super::support::{Needs, negotiate};

#[derive(Debug, Serialize)]
pub struct Description {
    device: String,
    driver: String,
    driver_version: String,
    api_version: String,
    extensions: BTreeSet<String>,
    features: BTreeSet<String>,
}

impl Description {
    pub(super) fn new(adapter: &Adapter, needs: &Needs) -> Self {
        let enabled = negotiate(adapter, needs).enabled;
        Self {
            device: adapter.name.clone(),
            driver: adapter.driver_name.clone(),
            driver_version: adapter.driver_version.clone(),
            api_version: adapter.api_version.clone(),
            extensions: enabled.extensions.iter().map(ToString::to_string).collect(),
            features: enabled.features.iter().map(ToString::to_string).collect(),
        }
    }
}
