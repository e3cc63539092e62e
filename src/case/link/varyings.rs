//! What one stage hands to the next, by Vulkan's rules of interface matching.

use std::collections::BTreeMap;

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::reflect::{BuiltInVariable, NumericType, Rate, Slot, Varying, Vector};
use reducer_passes::spirv::BuiltIn;

use super::chain::{Chain, Link};
use super::fault::Faults;
use super::formats::number_name;

/// One 32-bit component. Patches have locations of their own, and so has the second blend source.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Word {
    is_apart: bool,
    location: u32,
    component: u32,
}

type Occupants<'a> = BTreeMap<Word, (&'a Varying, Vector)>;

fn words(varying: &Varying, slot: &Slot) -> impl Iterator<Item = Word> {
    let is_apart = varying.rate == Rate::Patch || varying.index > 0;
    let (first, location) = (slot.component, slot.location);

    (first..first.saturating_add(slot.vector.components())).map(move |place| Word {
        is_apart,
        location: location.saturating_add(place / 4),
        component: place % 4,
    })
}

fn first_word(varying: &Varying) -> Option<Word> {
    words(varying, varying.slots.first()?).next()
}

/// `on_overlap` is told each location that two varyings claim.
fn occupants(varyings: &[Varying], mut on_overlap: impl FnMut(u32)) -> Occupants<'_> {
    let mut occupants = Occupants::new();

    for varying in varyings {
        for slot in &varying.slots {
            for word in words(varying, slot) {
                if occupants.insert(word, (varying, slot.vector)).is_some() {
                    on_overlap(word.location);
                }
            }
        }
    }
    occupants
}

pub fn check(chain: &Chain<'_>, faults: &mut Faults) {
    for link in &chain.links {
        for (side, varyings) in
            [("inputs", &link.interface.inputs), ("outputs", &link.interface.outputs)]
        {
            occupants(varyings, |location| {
                faults.undefined(format!("two {} {side} share location {location}", link.name()));
            });
        }
    }

    for (producer, consumer) in chain.pairs() {
        let outputs = occupants(&producer.interface.outputs, |_| {});
        for input in &consumer.interface.inputs {
            check_input(producer, &outputs, consumer, input, faults);
        }
        check_built_ins(producer, consumer, faults);
    }
    check_payloads(chain, faults);
}

fn check_input(
    producer: &Link<'_>,
    outputs: &Occupants<'_>,
    consumer: &Link<'_>,
    input: &Varying,
    faults: &mut Faults,
) {
    let (from, to) = (producer.name(), consumer.name());
    let is_float = |vector: Vector| vector.number == NumericType::Float;

    for slot in &input.slots {
        for word in words(input, slot) {
            let Word { location, component, .. } = word;
            let Some(&(output, given)) = outputs.get(&word) else {
                let part =
                    if component > 0 { format!(", component {component}") } else { String::new() };
                faults.invalid(format!(
                    "the {to} stage reads location {location}{part}, which the {from} stage does not put out"
                ));
                break;
            };

            if is_float(given) != is_float(slot.vector) || given.bits != slot.vector.bits {
                let [given, taken] = [given, slot.vector].map(scalar_name);
                faults.invalid(format!(
                    "location {location} is {given} in the {from} stage and {taken} in the {to} stage"
                ));
            } else if output.rate != input.rate {
                faults.invalid(format!(
                    "location {location} is per primitive in only one of the {from} and {to} stages"
                ));
            }
        }
    }

    // The layer compares components, and the specification whole variables.
    if let Some(word) = first_word(input)
        && let Some(&(output, _)) = outputs.get(&word)
        && !output.matches(input)
    {
        let location = word.location;
        faults.undefined(format!(
            "the {from} and {to} stages declare location {location} with different types"
        ));
    }
}

fn scalar_name(vector: Vector) -> String {
    format!("{}{}", number_name(vector.number), vector.bits)
}

fn check_built_ins(producer: &Link<'_>, consumer: &Link<'_>, faults: &mut Faults) {
    let (from, to) = (producer.name(), consumer.name());

    if consumer.stage.kind == Stages::FRAGMENT {
        let must_write = (Stages::GEOMETRY | Stages::MESH_EXT).contains(producer.stage.kind);
        if must_write
            && consumer.interface.reads(BuiltIn::PrimitiveId)
            && !producer.interface.writes(BuiltIn::PrimitiveId)
        {
            faults
                .undefined(format!("the {from} stage does not write the PrimitiveId that is read"));
        }
        return;
    }

    let block = |built_ins: &[BuiltInVariable]| -> Vec<BuiltIn> {
        built_ins.iter().filter(|one| one.is_member).map(|one| one.built_in).collect()
    };
    let given = block(&producer.interface.built_in_outputs);
    let taken = block(&consumer.interface.built_in_inputs);
    if !given.is_empty() && !taken.is_empty() && given != taken {
        faults.invalid(format!("the {from} and {to} stages declare different built-in blocks"));
    }
}

fn check_payloads(chain: &Chain<'_>, faults: &mut Faults) {
    let sent: Vec<_> = chain.links.iter().flat_map(|link| &link.interface.sent_payloads).collect();

    for link in chain.links.iter().filter(|link| link.stage.kind != Stages::TASK_EXT) {
        let Some(taken) = &link.interface.payload else { continue };

        if sent.is_empty() {
            if chain.get(Stages::TASK_EXT).is_some() {
                faults.invalid("the mesh stage takes a payload, and the task stage sends none");
            }
        } else if chain.kinds.intersects(Stages::RAYGEN_KHR | Stages::TASK_EXT)
            && !sent.iter().any(|one| one.matches(taken))
        {
            faults.undefined(format!("no stage sends the payload of the {} stage", link.name()));
        }
    }
}

/// For a case that judges the values which come out.
pub fn check_written(chain: &Chain<'_>, faults: &mut Faults) {
    use BuiltIn::{ClipDistance, CullDistance, PointSize, Position, TessLevelOuter};

    for (producer, consumer) in chain.pairs() {
        let from = producer.name();
        let outputs = occupants(&producer.interface.outputs, |_| {});

        let read = consumer.interface.inputs.iter().filter(|input| input.is_accessed);
        for word in read.filter_map(first_word) {
            if outputs.get(&word).is_some_and(|(output, _)| !output.is_written) {
                faults
                    .undefined(format!("the {from} stage never writes location {}", word.location));
            }
        }

        let is_needed = |built_in| match (consumer.stage.kind, built_in) {
            (Stages::FRAGMENT, Position) | (Stages::TESSELLATION_EVALUATION, TessLevelOuter) => {
                true
            }
            _ => consumer.interface.reads(built_in),
        };
        for built_in in [Position, PointSize, ClipDistance, CullDistance, TessLevelOuter] {
            if is_needed(built_in) && !producer.interface.writes(built_in) {
                faults.undefined(format!("the {from} stage never writes {built_in:?}"));
            }
        }
    }
}
