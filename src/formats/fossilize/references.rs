//! Which entries an entry needs.

use std::sync::{Arc, OnceLock};

use ash::vk;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::container::{Container, Entry, Key, Tag};
use super::fields::{Fields, as_handle, find_structure, items};

/// The entries that one refers to, or why that cannot be told.
type Direct = Result<Box<[usize]>, Arc<str>>;

/// Each entry is parsed for its references at most once.
#[derive(Debug)]
pub struct References(Vec<OnceLock<Direct>>);

impl References {
    pub fn new(container: &Container) -> Self {
        Self(vec![OnceLock::new(); container.entries.len()])
    }

    pub fn walk<'a>(&'a self, container: &'a Container) -> Walk<'a> {
        Walk { container, references: self, states: FxHashMap::default(), order: Vec::new() }
    }
}

enum State {
    Open,
    Sound,
    Broken(Arc<str>),
}

/// A depth-first search that visits no entry twice.
pub struct Walk<'a> {
    container: &'a Container,
    references: &'a References,
    states: FxHashMap<usize, State>,
    /// The sound entries so far, each after all that it refers to.
    pub order: Vec<usize>,
}

impl<'a> Walk<'a> {
    pub fn visit(&mut self, root: usize) -> Result<(), String> {
        let mut path = Vec::new();
        let Err(cause) = self.descend(root, &mut path) else { return Ok(()) };
        for (number, _) in path {
            self.states.insert(number, State::Broken(cause.clone()));
        }

        let name = self.container.entries[root].key.to_string();
        Err(if cause.starts_with(&name) { cause.to_string() } else { format!("{name}: {cause}") })
    }

    /// `path` has each open entry, with its references that are still to be visited.
    fn descend(
        &mut self,
        root: usize,
        path: &mut Vec<(usize, &'a [usize])>,
    ) -> Result<(), Arc<str>> {
        self.enter(root, path)?;
        while let Some((number, rest)) = path.last_mut() {
            if let Some(&next) = rest.split_off_first() {
                self.enter(next, path)?;
            } else {
                self.states.insert(*number, State::Sound);
                self.order.push(*number);
                path.pop();
            }
        }
        Ok(())
    }

    fn enter(
        &mut self,
        number: usize,
        path: &mut Vec<(usize, &'a [usize])>,
    ) -> Result<(), Arc<str>> {
        let entry = &self.container.entries[number];
        match self.states.get(&number) {
            Some(State::Sound) => return Ok(()),
            Some(State::Broken(cause)) => return Err(cause.clone()),
            Some(State::Open) => {
                return Err(format!("{}: its libraries or bases form a cycle", entry.key).into());
            }
            None => {}
        }

        let direct = self.references.0[number].get_or_init(|| {
            direct(self.container, entry).map_err(|cause| format!("{}: {cause}", entry.key).into())
        });
        path.push((number, direct.as_ref().map_err(Arc::clone)?));
        self.states.insert(number, State::Open);
        Ok(())
    }
}

fn direct(container: &Container, entry: &Entry) -> Result<Box<[usize]>, String> {
    entry.check_header()?;
    let tag = entry.key.tag;
    if !tag.is_pipeline() && !matches!(tag, Tag::SetLayout | Tag::PipelineLayout) {
        return Ok(Box::default());
    }

    let info = Fields::of_entry(container, entry)?.into_value();
    let keys = handles(tag, &info).into_iter();
    let keys = keys.filter_map(|(tag, handle)| Some(Key { tag, hash: as_handle(handle)?? }));
    let mut numbers = keys.map(|key| container.find(key)).collect::<Result<Vec<_>, _>>()?;
    numbers.sort_unstable();
    numbers.dedup();
    Ok(numbers.into())
}

fn handles(tag: Tag, info: &Value) -> Vec<(Tag, &Value)> {
    let samplers = items(&info["bindings"]).iter().flat_map(|one| items(&one["immutableSamplers"]));
    let stages = items(&info["stages"]).iter().chain(info.get("stage"));
    let linked = find_structure(info, vk::StructureType::PIPELINE_LIBRARY_CREATE_INFO_KHR);
    let libraries = items(&linked.unwrap_or(&info["libraryInfo"])["libraries"]);

    let mut handles = vec![
        (Tag::PipelineLayout, &info["layout"]),
        (Tag::RenderPass, &info["renderPass"]),
        (tag, &info["basePipelineHandle"]),
    ];
    handles.extend(samplers.map(|sampler| (Tag::Sampler, sampler)));
    handles.extend(items(&info["setLayouts"]).iter().map(|set| (Tag::SetLayout, set)));
    handles.extend(stages.map(|stage| (Tag::Module, &stage["module"])));
    handles.extend(libraries.iter().map(|library| (tag, library)));
    handles
}
