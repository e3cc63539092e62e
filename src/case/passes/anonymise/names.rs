//! The names of a case's parts, of its entry points, and of the application.

use std::collections::BTreeSet;
use std::sync::Arc;

use reducer_passes::anonymise::{self, Remnant};
use reducer_passes::reflect;
use serde_json::Value;

use super::super::apply::change_commands;
use super::super::opportunity::{CaseOpportunity, CaseView, Effect};
use crate::case::link::find_entry_point;
use crate::case::{
    APPLICATION_INFO, Action, Case, Extras, Origin, PipelineKind, RayTracingState, ShaderId, Work,
};

/// A test may tell a module's stage and format by these.
const SUFFIXES: &[&str] = &[
    "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rint", "rahit",
    "rchit", "rmiss", "rcall", "vs", "hs", "ds", "gs", "ps", "fs", "cs", "spv", "spvasm",
];

const OF_APPLICATION: [&str; 4] =
    ["applicationName", "applicationVersion", "engineName", "engineVersion"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Part {
    Shader,
    Buffer,
    Sampler,
    Scene,
    Pipeline,
    Group,
    Table,
}

impl Part {
    fn noun(self) -> &'static str {
        ["shader", "buffer", "sampler", "scene", "pipeline", "group", "table"][self as usize]
    }

    fn is_plain(self, name: &str) -> bool {
        let mut pieces = name.split('.');
        let number =
            pieces.next().and_then(|stem| stem.strip_prefix(self.noun())?.strip_prefix('_'));
        let is_numbered =
            number.is_some_and(|number| number.len() <= 4 && number.parse::<u16>().is_ok());
        name.is_empty() || is_numbered && pieces.all(|piece| SUFFIXES.contains(&piece))
    }
}

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = of_parts(view.case);
    all.extend(of_entry_points(view));
    all.extend(
        told_of_application(view.case).into_iter().map(|(key, _)| without_application_entry(key)),
    );
    all
}

fn of_parts(case: &Case) -> Vec<CaseOpportunity> {
    let names = names_of(case);
    let mut numbers = [const { 0..10_000 }; 7];

    let unusual = names.iter().filter(|(part, name)| !part.is_plain(name));
    let offers = unusual.filter_map(|(part, old)| {
        let suffixes = old.split('.').skip(1).filter(|piece| SUFFIXES.contains(piece));
        let suffixes: String = suffixes.map(|suffix| format!(".{suffix}")).collect();
        let mut plain = numbers[*part as usize]
            .by_ref()
            .map(|number| format!("{}_{number}{suffixes}", part.noun()));
        let new = plain.find(|name| !names.contains(&(*part, name.clone())))?;

        let (part, old) = (*part, old.clone());
        Some(CaseOpportunity::new((part, old.clone()), Effect::None, move |case| {
            rename(case, part, &old, &new)
        }))
    });
    offers.collect()
}

/// What a person has called the parts of a script, the application and its engine.
pub fn chosen_names(case: &Case) -> Vec<String> {
    let parts = (case.origin == Origin::Script).then(|| names_of(case)).into_iter().flatten();
    let told = told_of_application(case).into_iter().map(|(_, json)| json.trim_matches('"').into());
    parts.map(|(_, name)| name).chain(told).collect()
}

fn names_of(case: &Case) -> BTreeSet<(Part, String)> {
    let mut names = BTreeSet::new();
    visit_names(&mut case.clone(), &mut |part, name| _ = names.insert((part, name.clone())));
    names
}

fn rename(case: &mut Case, part: Part, old: &str, new: &str) {
    let change = |name: &mut String| {
        if name == old {
            *name = new.into();
        }
    };
    visit_names(case, &mut |found, name| _ = (found == part).then(|| change(name)));

    change_commands(case, &|command| {
        if let (Part::Table, Action::Run { work: Work::TraceRays { tables, .. }, .. }) =
            (part, &mut command.action)
        {
            tables.iter_mut().flatten().for_each(change);
        }
    });
}

fn visit_names(case: &mut Case, visit: &mut dyn FnMut(Part, &mut String)) {
    macro_rules! of {
        ($($parts:ident: $part:ident),*) => {$(
            case.$parts.values_mut().for_each(|one| visit(Part::$part, &mut Arc::make_mut(one).name));
        )*};
    }
    of!(shaders: Shader, buffers: Buffer, samplers: Sampler, acceleration_structures: Scene, pipelines: Pipeline);

    for pipeline in case.pipelines.values_mut().map(Arc::make_mut) {
        let PipelineKind::RayTracing(state) = &mut pipeline.kind else { continue };
        let RayTracingState { groups, binding_tables, .. } = &mut **state;

        groups.iter_mut().for_each(|group| visit(Part::Group, &mut group.name));
        for (mut name, mut members) in std::mem::take(binding_tables) {
            visit(Part::Table, &mut name);
            members.iter_mut().for_each(|member| visit(Part::Group, member));
            binding_tables.insert(name, members);
        }
    }
}

/// Each together with the stages that name it.
fn of_entry_points(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = Vec::new();
    for (&shader, snapshot) in view.users_modules() {
        for renaming in anonymise::plain_entry_points(snapshot) {
            let is_it = |entry: reflect::EntryPoint| {
                entry.stage == renaming.model && entry.name == renaming.old
            };
            let stages = view.case.pipelines.values().flat_map(|pipeline| &pipeline.stages);
            let mut naming = stages.filter(|stage| {
                stage.shader == shader
                    && find_entry_point(view.case, stage).is_some_and(|(_, entry)| is_it(entry))
            });
            let named = naming.next().map(|stage| (stage.kind, stage.entry_point.clone()));

            let key = (shader, snapshot.at(renaming.opportunity.anchor).tag);
            let change = move |case: &mut Case| {
                named.iter().for_each(|(kind, old)| {
                    rename_in_stages(case, (shader, *kind, old), &renaming.new)
                });
            };
            let offer =
                CaseOpportunity::new(key, Effect::None, change).changing_interface().risk(0.1);
            all.push(CaseOpportunity { on_modules: vec![(shader, renaming.opportunity)], ..offer });
        }
    }
    all
}

fn rename_in_stages(
    case: &mut Case,
    old: (ShaderId, ash::vk::ShaderStageFlags, &String),
    new: &str,
) {
    let stages =
        case.pipelines.values_mut().flat_map(|pipeline| &mut Arc::make_mut(pipeline).stages);
    for stage in stages.filter(|stage| (stage.shader, stage.kind, &stage.entry_point) == old) {
        stage.entry_point = new.into();
    }
}

fn application(extras: &Extras) -> Option<Value> {
    serde_json::from_str(extras.get(APPLICATION_INFO)?).ok()
}

fn told_of_application(case: &Case) -> Vec<(&'static str, String)> {
    let Some(info) = application(&case.extras) else { return Vec::new() };
    let is_told = |value: &&Value| !value.is_null() && **value != 0 && **value != "";

    OF_APPLICATION
        .into_iter()
        .filter_map(|key| Some((key, info.get(key).filter(is_told)?.to_string())))
        .collect()
}

fn without_application_entry(key: &'static str) -> CaseOpportunity {
    let change = move |case: &mut Case| {
        let Some(Value::Object(mut info)) = application(&case.extras) else { return };
        match key.ends_with("Version") {
            true => info.insert(key.into(), 0.into()),
            false => info.remove(key),
        };
        case.extras.insert(APPLICATION_INFO.into(), Value::Object(info).to_string().into());
    };
    CaseOpportunity::new(key, Effect::None, change).risk(0.2)
}

pub fn remnants(case: &Case) -> Vec<Remnant> {
    let parts = names_of(case).into_iter().filter(|(part, name)| !part.is_plain(name));
    let mut all: Vec<_> = parts
        .map(|(part, name)| Remnant { kind: part.noun(), text: format!("{name:?}") })
        .collect();
    all.extend(told_of_application(case).into_iter().map(|(kind, text)| Remnant { kind, text }));

    let pipelines = case.pipelines.values();
    let of_pipelines =
        pipelines.flat_map(|one| one.stages.iter().map(|stage| &stage.extras).chain([&one.extras]));
    let extras =
        of_pipelines.chain([&case.extras]).flatten().filter(|(key, _)| *key != APPLICATION_INFO);
    let with_strings =
        extras.filter(|(_, json)| serde_json::from_str(json).is_ok_and(|value| has_string(&value)));
    all.extend(
        with_strings.map(|(_, json)| Remnant { kind: "recorded state", text: json.to_string() }),
    );
    all
}

fn has_string(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_string),
        Value::Object(members) => members.values().any(has_string),
        other => other.is_string(),
    }
}
