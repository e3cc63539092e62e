//! The things of one kind that a script has named.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use super::tokens::{Result, Tokens};

/// Each is known by its place in the order of the script, which becomes its id.
pub struct Declared<T> {
    /// Such as "buffer".
    kind: &'static str,
    places: HashMap<String, u32>,
    items: Vec<T>,
}

impl<T> Declared<T> {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, places: HashMap::new(), items: Vec::new() }
    }

    /// Reads a name that is still free.
    pub fn new_name<'a>(&self, tokens: &mut Tokens<'a>) -> Result<&'a str> {
        let name = tokens.word(&format!("a name for the {}", self.kind))?;
        match self.place_of(name) {
            Some(_) => Err(tokens.error(format!("another {} is named '{name}'", self.kind))),
            None => Ok(name),
        }
    }

    /// Reads a name that has been declared.
    pub fn known_name(&self, tokens: &mut Tokens<'_>) -> Result<u32> {
        let name = tokens.word(&format!("the {}'s name", self.kind))?;
        let unknown = || tokens.error(format!("no {} is named '{name}'", self.kind));
        self.place_of(name).ok_or_else(unknown)
    }

    pub fn place_of(&self, name: &str) -> Option<u32> {
        self.places.get(name).copied()
    }

    pub fn add(&mut self, name: &str, item: T) -> u32 {
        let place = self.items.len() as u32;
        self.places.insert(name.into(), place);
        self.items.push(item);
        place
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.iter_mut()
    }

    pub fn into_items(self) -> impl Iterator<Item = (u32, T)> {
        (0..).zip(self.items)
    }
}

impl<T> Index<u32> for Declared<T> {
    type Output = T;

    fn index(&self, place: u32) -> &T {
        &self.items[place as usize]
    }
}

impl<T> IndexMut<u32> for Declared<T> {
    fn index_mut(&mut self, place: u32) -> &mut T {
        &mut self.items[place as usize]
    }
}
