//! What a check of links finds.

/// A rule of Vulkan that is broken. It names locations and bindings but no ids, so that a fault
/// which an edit leaves alone stays equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkFault(pub String, pub Severity);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The validation layer rejects it, and so does the harness.
    Invalid,
    /// The layer lets it pass, and values may be undefined. The harness runs it, and no edit may
    /// add it.
    Undefined,
}

#[derive(Default)]
pub struct Faults(Vec<LinkFault>);

impl Faults {
    pub fn invalid(&mut self, text: impl Into<String>) {
        self.add(text, Severity::Invalid);
    }

    pub fn undefined(&mut self, text: impl Into<String>) {
        self.add(text, Severity::Undefined);
    }

    pub fn add(&mut self, text: impl Into<String>, severity: Severity) {
        self.0.push(LinkFault(text.into(), severity));
    }

    /// Sorted, and each once.
    pub fn finish(mut self) -> Vec<LinkFault> {
        self.0.sort();
        self.0.dedup();
        self.0
    }
}
