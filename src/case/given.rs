//! `--data`: what the user puts in the blocks of modules.
//!
//! Values are laid out by the input's types, once. From then on they are bytes, so that no edit of a
//! type changes what a shader reads.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use reducer_passes::ir::Id;
use reducer_passes::reflect::{Blocks, DescriptorKind, Field, Unsupported};

use super::link::{interfaces_of, stages_of_modules};
use super::{BindingPoint, Case, Number, Scalar};
use crate::digest::Digest;

/// A block that reaches further is no place for a list of values.
const LONGEST_BLOCK: u64 = 16 << 20;

pub type GivenData = BTreeMap<Slot, Given>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    Binding(BindingPoint),
    PushConstants,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Given {
    pub bytes: Arc<Vec<u8>>,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Values(Arc<[Datum]>),
    File { path: PathBuf, bytes: Arc<Vec<u8>> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    Number(Number),
    /// Written with `0x`, as in a dump. For a float it is not the value.
    Bits(u64),
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Bits(bits) => write!(f, "{bits:#x}"),
        }
    }
}

/// All that the stages declare at one slot.
#[derive(Default)]
struct Block<'a>(Vec<(Rc<Blocks<'a>>, Id)>);

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binding(BindingPoint { set, binding }) => write!(f, "{set}.{binding}"),
            Self::PushConstants => f.write_str("push"),
        }
    }
}

/// `warn` is told of data that no stage has a block for.
pub fn lay_out(
    case: &Case,
    sources: &[(Slot, Source)],
    warn: &mut dyn FnMut(String),
) -> Result<GivenData, Unsupported> {
    let mut data = GivenData::new();
    let blocks = if sources.is_empty() { BTreeMap::new() } else { blocks(case)? };

    for (slot, source) in sources {
        let Some(block) = blocks.get(slot) else {
            warn(format!("--data {slot} is not used: no stage reads or writes a block there"));
            continue;
        };

        let bytes = match source {
            Source::File { bytes, .. } if (bytes.len() as u64) < block.size() => {
                let (given, size) = (bytes.len(), block.size());
                warn(format!("--data {slot}: the file has {given} bytes, and the block {size}"));
                bytes.clone()
            }
            Source::File { bytes, .. } => bytes.clone(),
            Source::Values(values) => block
                .encode(values)
                .map_err(|problem| Unsupported(format!("--data {slot}: {problem}")))?
                .into(),
        };

        if data.insert(*slot, Given { bytes, source: source.clone() }).is_some() {
            return Err(Unsupported(format!("--data {slot} is given twice")));
        }
    }

    Ok(data)
}

/// The case as a test gets it that lays the user's values out by the types as they are now. `None`
/// if that changes nothing, or if they no longer fit.
pub fn laid_out_again(case: &Case) -> Option<Case> {
    let sources: Vec<_> =
        case.data.iter().map(|(&slot, given)| (slot, given.source.clone())).collect();
    let data = lay_out(case, &sources, &mut drop).ok()?;

    let has_changed = data.iter().any(|(slot, given)| given.bytes != case.data[slot].bytes);
    has_changed.then(|| Case { data, ..case.clone() })
}

/// The flags that give the case's modules, as they are now, the same bytes.
pub fn flags(case: &Case) -> Vec<String> {
    let blocks =
        if case.data.is_empty() { BTreeMap::new() } else { blocks(case).unwrap_or_default() };

    let flag = |(slot, given): (&Slot, &Given)| {
        let block = blocks.get(slot)?;
        let text = match &given.source {
            Source::File { path, .. } => format!("@{}", path.display()),
            Source::Values(_) => block
                .decode(&given.bytes)
                .iter()
                .map(Datum::to_string)
                .collect::<Vec<_>>()
                .join(","),
        };

        Some(format!("--data={slot}={text}"))
    };

    case.data.iter().filter_map(flag).collect()
}

/// The same only for the same bytes and subgroups, as a flag. `None` if neither is given.
pub fn digest(case: &Case) -> Option<String> {
    let slots = format!("{:?}", (case.subgroup_size, case.data.keys()));
    let parts =
        [slots.as_bytes()].into_iter().chain(case.data.values().map(|given| &given.bytes[..]));

    (!case.data.is_empty() || case.subgroup_size.is_some())
        .then(|| format!(" --data {}", Digest::of_parts(parts)))
}

/// The blocks that stages use, and that the user has given nothing for.
pub fn lacking(case: &Case) -> Vec<Slot> {
    let slots = blocks(case).unwrap_or_default().into_keys();
    slots.filter(|slot| !case.data.contains_key(slot)).collect()
}

fn blocks(case: &Case) -> Result<BTreeMap<Slot, Block<'_>>, Unsupported> {
    let mut blocks = BTreeMap::<_, Block<'_>>::new();

    for stages in stages_of_modules(case, &|_| {})? {
        for (stage, interface) in stages.iter().zip(interfaces_of(case, &stages)?) {
            let types =
                Rc::new(Blocks::of(&case.shaders[&stage.shader].module, &stage.specialization));

            let buffers = (interface.descriptors.iter())
                .filter(|one| {
                    matches!(
                        one.kind,
                        DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer
                    )
                })
                .map(|one| {
                    (
                        Slot::Binding(BindingPoint { set: one.set, binding: one.binding }),
                        one.type_id,
                    )
                });
            let pushed = interface.push_constants.map(|block| (Slot::PushConstants, block.type_id));

            for (slot, type_id) in buffers.chain(pushed) {
                blocks.entry(slot).or_default().0.push((types.clone(), type_id));
            }
        }
    }

    Ok(blocks)
}

impl Block<'_> {
    /// Less a runtime array.
    fn size(&self) -> u64 {
        self.0.iter().map(|(types, id)| types.size(*id)).max().unwrap_or(0)
    }

    /// Those that start within so many bytes, by their offsets. A pointer takes no value.
    fn scalars(&self, bytes: u64) -> Vec<(usize, Scalar)> {
        let mut scalars = BTreeMap::new();

        for (offset, field) in self.0.iter().flat_map(|(types, id)| types.fields(*id, bytes)) {
            let (scalar, count) = match field {
                Field::Float { bits } | Field::MatrixEntry { bits, .. } => {
                    (Scalar::Float { bits: bits as u8 }, 1)
                }
                Field::Integer { bits } => (Scalar::Unsigned { bits: bits as u8 }, 1),
                Field::IntegerPair => (Scalar::Unsigned { bits: 32 }, 2),
                Field::Pointer { .. } => continue,
            };

            for index in (0..count).filter(|_| matches!(scalar.bits(), 8 | 16 | 32 | 64)) {
                scalars.entry(offset as usize + index * scalar.size()).or_insert(scalar);
            }
        }

        scalars.into_iter().collect()
    }

    /// What is left of a block is zeros. A runtime array ends with the values.
    fn encode(&self, values: &[Datum]) -> Result<Vec<u8>, String> {
        let size = self.size();
        if size > LONGEST_BLOCK {
            return Err(format!(
                "the block has over {} MiB; give its bytes as @FILE",
                LONGEST_BLOCK >> 20
            ));
        }

        let reaches = std::iter::successors(Some(size.max(64)), |reach| Some(reach * 4));
        let mut lists = reaches
            .take_while(|&reach| reach <= 4 * LONGEST_BLOCK)
            .map(|reach| self.scalars(reach));
        let scalars = lists
            .find(|list| list.len() > values.len())
            .unwrap_or_else(|| self.scalars(4 * LONGEST_BLOCK));
        if scalars.len() < values.len() {
            return Err(format!(
                "there are {} values, but the block has room for {}",
                values.len(),
                scalars.len()
            ));
        }

        let end = scalars.get(values.len()).map_or(0, |&(next, _)| next);
        let mut bytes = vec![0; end.max(size as usize)];

        for (place, (&(offset, scalar), &value)) in (1..).zip(scalars.iter().zip(values)) {
            let encoded = encoded(scalar, value)
                .map_err(|problem| format!("value {place}, {value}, {problem}"))?;
            bytes.resize(bytes.len().max(offset + encoded.len()), 0);
            bytes[offset..][..encoded.len()].copy_from_slice(&encoded);
        }

        Ok(bytes)
    }

    fn decode(&self, bytes: &[u8]) -> Vec<Datum> {
        let scalars = self.scalars(bytes.len() as u64);
        let value = |&(offset, scalar): &(usize, Scalar)| decoded(scalar, bytes.get(offset..)?);
        let mut values: Vec<_> = scalars.iter().map_while(value).collect();

        let is_implied = |count: usize| (scalars[count - 1].0 as u64) < self.size();
        while matches!(values[..], [_, .., Datum::Number(Number::Integer(0) | Number::Real(0))])
            && is_implied(values.len())
        {
            values.pop();
        }

        values
    }
}

fn encoded(scalar: Scalar, datum: Datum) -> Result<Vec<u8>, String> {
    let bits = scalar.bits();
    let (scalar, value) = match datum {
        Datum::Number(value) => (scalar, value),
        Datum::Bits(pattern) => (Scalar::Unsigned { bits }, Number::Integer(pattern.into())),
    };

    let bytes = match value {
        _ if scalar == (Scalar::Float { bits: 16 }) => {
            half::f16::from_f64(value.to_f64()).to_le_bytes().into()
        }
        _ if scalar.is_float() => scalar.encode(value),
        Number::Integer(integer) if (-1 << (bits - 1)..1 << bits).contains(&integer) => {
            scalar.encode(value)
        }
        _ => return Err(format!("is no integer of {bits} bits, as the block has there")),
    };

    let is_finite = |number: Number| number.to_f64().is_finite();
    match is_finite(value) && !scalar.decode(&bytes).is_some_and(is_finite) {
        true => Err(format!("is too large for a float of {bits} bits")),
        false => Ok(bytes),
    }
}

/// Only its bits tell one NaN from another.
fn decoded(scalar: Scalar, bytes: &[u8]) -> Option<Datum> {
    let value = scalar.decode(bytes)?;

    match (Scalar::Unsigned { bits: scalar.bits() }).decode(bytes)? {
        Number::Integer(bits) if value.to_f64().is_nan() => Some(Datum::Bits(bits as u64)),
        _ => Some(Datum::Number(value)),
    }
}
