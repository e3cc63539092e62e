//! The stages of one pipeline, in order, with their interfaces.

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::ir::Module;
use reducer_passes::reflect::Interface;

use super::fault::Faults;
use super::stages::{
    TESSELLATION, all_kinds, find_entry_point, lacks_entry_point, place_in_order, stage_name,
};
use crate::case::{Case, Stage};

pub struct Link<'a> {
    pub stage: &'a Stage,
    pub module: &'a Module,
    pub interface: Interface,
}

impl Link<'_> {
    pub fn name(&self) -> &'static str {
        stage_name(self.stage.kind)
    }
}

pub struct Chain<'a> {
    /// Less the stages that cannot be made out.
    pub links: Vec<Link<'a>>,
    /// Of all stages.
    pub kinds: Stages,
}

impl<'a> Chain<'a> {
    pub fn of(case: &'a Case, stages: &'a [Stage], faults: &mut Faults) -> Self {
        let mut links = Vec::new();

        for stage in stages {
            let Some((module, entry)) = find_entry_point(case, stage) else {
                faults.invalid(lacks_entry_point(stage));
                continue;
            };
            match Interface::specialized(module, &entry, &stage.specialization) {
                Ok(interface) => links.push(Link { stage, module, interface }),
                // The reason names ids, which edits change.
                Err(_) => faults.undefined(format!(
                    "the interface of the {} stage cannot be made out",
                    stage_name(stage.kind)
                )),
            }
        }

        links.sort_by_key(|link| place_in_order(link.stage.kind));
        Self { links, kinds: all_kinds(stages) }
    }

    pub fn get(&self, kind: Stages) -> Option<&Link<'a>> {
        self.links.iter().find(|link| link.stage.kind == kind)
    }

    /// Each stage with the one whose outputs it reads. Where a tessellation stage is missing, its
    /// neighbours are no pair: a partner comes between them.
    pub fn pairs(&self) -> impl Iterator<Item = (&Link<'a>, &Link<'a>)> {
        self.links
            .iter()
            .filter_map(|link| Some((self.get(self.source_of(link.stage.kind)?)?, link)))
    }

    /// The stage that hands vertices to the rasteriser.
    pub fn last_before_rasterization(&self) -> Option<&Link<'a>> {
        self.get(self.source_of(Stages::FRAGMENT)?)
    }

    fn source_of(&self, kind: Stages) -> Option<Stages> {
        let tessellates = self.kinds.intersects(TESSELLATION);
        let before_geometry =
            if tessellates { Stages::TESSELLATION_EVALUATION } else { Stages::VERTEX };

        Some(match kind {
            Stages::TESSELLATION_CONTROL => Stages::VERTEX,
            Stages::TESSELLATION_EVALUATION => Stages::TESSELLATION_CONTROL,
            Stages::GEOMETRY => before_geometry,
            Stages::MESH_EXT => Stages::TASK_EXT,
            Stages::FRAGMENT if self.kinds.contains(Stages::MESH_EXT) => Stages::MESH_EXT,
            Stages::FRAGMENT if self.kinds.contains(Stages::GEOMETRY) => Stages::GEOMETRY,
            Stages::FRAGMENT => before_geometry,
            _ => return None,
        })
    }
}
