//! FNV-1 over 32-bit words.

use ash::vk::{self, DynamicState};
use serde_json::Value;

use super::super::fields::{as_float, as_handle, as_uint, items};

/// A field that is missing counts as 0. `names` are separated by spaces.
pub struct Hasher {
    state: u64,
    /// Of the graphics pipeline that is hashed.
    pub dynamic_states: Vec<DynamicState>,
    pub parts: vk::GraphicsPipelineLibraryFlagsEXT,
    pub has_render_pass: bool,
}

impl Hasher {
    pub fn new() -> Self {
        Self {
            state: 0xcbf2_9ce4_8422_2325,
            dynamic_states: Vec::new(),
            parts: vk::GraphicsPipelineLibraryFlagsEXT::empty(),
            has_render_pass: false,
        }
    }

    pub fn finish(&self) -> u64 {
        self.state
    }

    pub fn word(&mut self, word: u32) {
        self.state = self.state.wrapping_mul(0x100_0000_01b3) ^ u64::from(word);
    }

    pub fn wide(&mut self, number: u64) {
        self.word(number as u32);
        self.word((number >> 32) as u32);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.word(byte.into()));
    }

    pub fn text(&mut self, value: &Value) {
        match value.as_str() {
            Some(text) => self.bytes(&[&[0xff], text.as_bytes()].concat()),
            None => self.word(0),
        }
    }

    pub fn handle(&mut self, value: &Value) {
        self.wide(as_handle(value).flatten().unwrap_or(0));
    }

    pub fn uint(&mut self, value: &Value) {
        self.word(as_uint(value).unwrap_or(0));
    }

    pub fn float(&mut self, value: &Value) {
        self.word(as_float(value).unwrap_or_default().0.to_bits());
    }

    pub fn uints(&mut self, object: &Value, names: &str) {
        names.split(' ').for_each(|name| self.uint(&object[name]));
    }

    pub fn floats(&mut self, object: &Value, names: &str) {
        names.split(' ').for_each(|name| self.float(&object[name]));
    }

    /// The length of each list.
    pub fn counts(&mut self, object: &Value, names: &str) {
        names.split(' ').for_each(|name| self.word(items(&object[name]).len() as u32));
    }

    /// The numbers of a list.
    pub fn each(&mut self, list: &Value) {
        items(list).iter().for_each(|item| self.uint(item));
    }

    /// These fields of each object in a list.
    pub fn each_with(&mut self, list: &Value, names: &str) {
        items(list).iter().for_each(|item| self.uints(item, names));
    }

    /// A list's length, then its numbers.
    pub fn counted(&mut self, list: &Value) {
        self.word(items(list).len() as u32);
        self.each(list);
    }

    pub fn is_dynamic(&self, state: DynamicState) -> bool {
        self.dynamic_states.contains(&state)
    }

    /// Zeros take the place of fields that are dynamic.
    pub fn unless(&mut self, state: DynamicState, object: &Value, names: &str) {
        self.uints(if self.is_dynamic(state) { &Value::Null } else { object }, names);
    }

    pub fn may_be_on(&self, switch: &Value, dynamic: DynamicState) -> bool {
        is_set(switch) || self.is_dynamic(dynamic)
    }
}

pub fn is_set(value: &Value) -> bool {
    as_uint(value).is_some_and(|number| number != 0)
}
