//! The files that a script carries within itself.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::fixed;

#[derive(Clone, Debug, Default)]
pub struct VirtualFiles {
    texts: BTreeMap<String, String>,
}

impl VirtualFiles {
    pub fn insert(&mut self, path: &str, text: &str) -> Result<(), String> {
        let path = canonical(path).ok_or_else(|| {
            format!("the path of a virtual file must be a name below the script, not '{path}'")
        })?;
        if self.texts.contains_key(&path) {
            return Err(format!("there already is a virtual file '{path}'"));
        }

        self.texts.insert(path, text.into());
        Ok(())
    }

    pub fn get(&self, path: &str) -> Option<&str> {
        self.texts.get(&canonical(path)?).map(String::as_str)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.texts.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// A path that this file includes, and that a compiler might find among the real files.
    pub(super) fn escaping_include(&self, path: &str, text: &str) -> Option<String> {
        static CONTINUATION: LazyLock<Regex> = LazyLock::new(|| fixed(r"\\(\r\n|\r|\n)"));
        static INCLUDE: LazyLock<Regex> =
            LazyLock::new(|| fixed(r#"^include(?:\s|(?s:/\*.*?\*/))*(?:"([^"]*)|<([^>]*))"#));

        let text = CONTINUATION.replace_all(text, "");
        let directives = text.match_indices("include");
        let mut included = directives.filter_map(|(start, _)| {
            let found = INCLUDE.captures(&text[start..])?;
            Some(found.get(1).or(found.get(2))?.as_str().replace('\\', "/"))
        });
        included.find(|included| !self.stays_inside(path, included))
    }

    fn stays_inside(&self, includer: &str, included: &str) -> bool {
        let mut folder: Vec<_> = includer.split('/').collect();
        folder.pop();

        let mut rest = included;
        while let Some(below) = rest.strip_prefix("../") {
            if folder.pop().is_none() {
                return false;
            }
            rest = below;
        }
        if rest.starts_with('/') || rest.split('/').any(|part| part == "..") {
            return false;
        }

        // A compiler that misses it there would try again from other folders.
        folder.push(rest);
        rest == included || self.get(&folder.join("/")).is_some()
    }
}

/// With `/` between its parts; `None` if it is empty or climbs.
pub(super) fn canonical(path: &str) -> Option<String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    (!parts.is_empty() && !parts.contains(&"..")).then(|| parts.join("/"))
}
