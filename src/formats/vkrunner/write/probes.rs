//! Expectations as `probe` commands.

use half::f16;

use super::numbers::{self, unspellable, wrapped};
use super::program::Program;
use crate::case::data::linear_to_srgb;
use crate::case::data::{DEFAULT_PERCENT, DEFAULT_PIXEL_TOLERANCE, Layout, describe};
use crate::case::{
    Action, BufferId, Case, DataType, Expectation, Metric, Number, Relation, Scalar, Tolerance,
};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::{BYTE, UINT, scalar_name};
use crate::formats::vkrunner::srgb::{is_srgb, margin, transferred};

/// Values with nothing between them, and with at most one tolerance.
#[derive(Clone)]
pub struct ValueProbe {
    pub buffer: BufferId,
    pub offset: u64,
    pub scalar: Scalar,
    relation: Relation,
    values: Vec<Number>,
}

/// None for an expectation of pixels.
pub fn value_probes(
    case: &Case,
    program: &Program<'_>,
    steps: &[&Action],
    expectation: &Expectation,
) -> Result<Vec<ValueProbe>, String> {
    let find = |id| case.buffers.get(id).ok_or("an expectation without a buffer");

    match expectation {
        Expectation::Pixels { .. } => Ok(Vec::new()),
        Expectation::Values { buffer, offset, read_as, relation, values } => {
            let own = Layout::of(find(buffer)?.element);
            let layout =
                read_as.map(Layout::of_data).or(own).ok_or("values of a compressed format")?;
            let rows = read_as.map_or(layout.fields.len(), |known| known.rows.max(1).into());
            Ok(split(*buffer, *offset, &layout, rows, relation, values))
        }
        Expectation::Buffers { one, other, metric: Metric::Equal } => {
            let is_constant = |id| {
                let writes =
                    |step: &&Action| matches!(step, Action::Write { buffer, .. } if *buffer == id);
                !program.is_storage(id) && !program.is_attachment(id) && !steps.iter().any(writes)
            };
            let (probed, constant) = if is_constant(*other) { (one, other) } else { (other, one) };
            let bytes = &find(constant)?.contents;
            if !is_constant(*constant) || bytes.len() != find(probed)?.contents.len() {
                return Err("a comparison of two buffers".into());
            }

            let scalar = if bytes.len() % 4 == 0 { UINT } else { BYTE };
            let layout = Layout::of_data(DataType::vector(scalar, 1));
            Ok(split(*probed, 0, &layout, 1, &Relation::Equal(Vec::new()), &layout.decode(bytes)))
        }
        Expectation::Buffers { .. } => Err("a comparison of two buffers with a tolerance".into()),
    }
}

fn split(
    buffer: BufferId,
    start: u64,
    layout: &Layout,
    rows: usize,
    relation: &Relation,
    values: &[Number],
) -> Vec<ValueProbe> {
    let mut probes: Vec<ValueProbe> = Vec::new();
    for (index, &value) in values.iter().enumerate() {
        let field = layout.field(index);
        let (offset, scalar) = (start.saturating_add(field.offset as u64), field.scalar);
        let relation = match relation {
            Relation::Equal(all) => {
                Relation::Equal(Vec::from_iter(Tolerance::among(all, index % rows)))
            }
            other => other.clone(),
        };

        let continues = |last: &&mut ValueProbe| {
            let end = last.offset.saturating_add((last.values.len() * scalar.size()) as u64);
            (end, last.scalar, &last.relation) == (offset, scalar, &relation)
        };
        match probes.last_mut().filter(continues) {
            Some(last) => last.values.push(value),
            None => {
                probes.push(ValueProbe { buffer, offset, scalar, relation, values: vec![value] })
            }
        }
    }
    probes
}

pub struct Probes {
    dialect: Dialect,
    /// As the last `tolerance` command left them.
    tolerances: Vec<Tolerance>,
}

impl Probes {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, tolerances: dialect.initial_tolerances() }
    }

    /// `binding` is as a script spells it.
    pub fn values(&mut self, probe: &ValueProbe, binding: &str) -> Result<String, String> {
        let ValueProbe { scalar, offset, .. } = *probe;
        let is_vkrunner = self.dialect == Dialect::VkRunner;

        let tolerance = match &probe.relation {
            Relation::Equal(given) if is_vkrunner && scalar == (Scalar::Float { bits: 64 }) => {
                Some(
                    given
                        .first()
                        .copied()
                        .unwrap_or(Tolerance::Percent(Number::real(DEFAULT_PERCENT))),
                )
            }
            Relation::Equal(given) => given.first().copied(),
            _ => None,
        };
        let tolerance = tolerance.filter(|one| !is_vkrunner || margin(one, 1.0) != 0.0);

        let comparison = match (&probe.relation, tolerance) {
            (_, Some(tolerance)) if is_vkrunner && !scalar.is_float() => {
                return probe
                    .bounds(tolerance)
                    .iter()
                    .map(|bound| self.values(bound, binding))
                    .collect();
            }
            (_, Some(_)) => "~=",
            (Relation::Equal(_), None) => "==",
            (Relation::NotEqual, _) => "!=",
            (Relation::Less, _) => "<",
            (Relation::LessOrEqual, _) => "<=",
            (Relation::Greater, _) => ">",
            (Relation::GreaterOrEqual, _) => ">=",
        };

        let name =
            scalar_name(scalar).ok_or_else(|| format!("values of {} bits", scalar.bits()))?;
        let spell = |&value: &Number| {
            let bits = match scalar {
                Scalar::Float { bits: 16 } => f16::from_f64(value.to_f64()).to_bits().into(),
                _ => scalar.bits_of(value),
            };
            numbers::value(scalar, bits, self.dialect)
                .ok_or_else(|| format!("an expected {name} of {value}"))
        };
        let values = probe.values.iter().map(spell).collect::<Result<Vec<_>, _>>()?;

        let setting = tolerance.map(|one| self.set_tolerances(vec![one])).transpose()?;
        let command = format!("probe ssbo {name} {binding} {offset} {comparison}");
        Ok(setting.unwrap_or_default() + &wrapped(&command, &values))
    }

    pub fn pixels(
        &mut self,
        program: &Program<'_>,
        buffer: BufferId,
        rect: [u32; 4],
        channels: &[Number],
        tolerances: &[Tolerance],
    ) -> Result<String, String> {
        let target = program.target.filter(|_| program.color_buffer() == Some(buffer));
        let target = target.ok_or("pixels of anything but the colour attachment")?;
        let format = target.colors[&0].image.format;
        let texel = describe(format).ok_or("pixels of a compressed format")?;

        let [x, y, width, height] = rect;
        let fits =
            |start: u32, length, axis: usize| start.saturating_add(length) <= target.size[axis];
        if !fits(x, width, 0) || !fits(y, height, 1) {
            return Err("pixels outside the framebuffer".into());
        } else if self.dialect == Dialect::VkScript && texel.is_packed {
            return Err("pixels of a packed format".into());
        }

        let default = Tolerance::Absolute(Number::real(DEFAULT_PIXEL_TOLERANCE));
        let each = (0..4).map(|index| Tolerance::among(tolerances, index).unwrap_or(default));
        let (mut channels, mut tolerances) = (channels.to_vec(), each.collect::<Vec<_>>());
        if self.dialect == Dialect::VkRunner {
            // VkRunner has 0, 0, 0 and 1 for the channels that the format lacks.
            let present = texel.color(&vec![0; texel.size]);
            for (index, channel) in channels.iter_mut().take(4).enumerate() {
                if present[index].is_none() {
                    *channel = Number::Integer((index == 3).into());
                }
            }

            let is_percent = |one: &Tolerance| matches!(one, Tolerance::Percent(_));
            if is_srgb(format) {
                (channels, tolerances) = transferred(&channels, &tolerances, linear_to_srgb);
            } else if tolerances.iter().any(is_percent) && !tolerances.iter().all(is_percent) {
                (channels, tolerances) = transferred(&channels, &tolerances, |same| same);
            }
        }

        // VkRunner reads a double, so the digits of a float will do only within a tolerance.
        let is_lenient = tolerances.iter().all(|one| margin(one, 0.0) >= 1e-4);
        let spell = |channel: &Number| {
            let value = channel.to_f64();
            let is_float = is_lenient && value.abs() <= 1.0 || self.dialect == Dialect::VkScript;
            let spelled = match is_float {
                true => numbers::single(value as f32, self.dialect),
                false => numbers::double(value, self.dialect),
            };
            spelled.ok_or_else(|| unspellable(value))
        };
        let color = channels.iter().map(spell).collect::<Result<Vec<_>, _>>()?;
        let kind = "rgba".get(..color.len()).filter(|kind| kind.len() >= 3);
        let kind = kind.ok_or_else(|| format!("pixels of {} channels", color.len()))?;

        let probe = match [width, height] {
            size if size == target.size => format!("all {kind} {}", color.join(" ")),
            [1, 1] => format!("{kind} ({x}, {y}) ({})", color.join(", ")),
            _ => format!("rect {kind} ({x}, {y}, {width}, {height}) ({})", color.join(", ")),
        };
        let is_initial = self.tolerances.is_empty() && tolerances == [default; 4];
        let setting = if is_initial { String::new() } else { self.set_tolerances(tolerances)? };
        Ok(format!("{setting}probe {probe}\n"))
    }

    fn set_tolerances(&mut self, mut tolerances: Vec<Tolerance>) -> Result<String, String> {
        if tolerances.iter().all(|one| *one == tolerances[0]) {
            tolerances.truncate(1);
        }
        if tolerances == self.tolerances {
            return Ok(String::new());
        }

        let mut line = String::from("tolerance");
        for tolerance in &tolerances {
            let (amount, unit) = match tolerance {
                Tolerance::Absolute(amount) => (amount.to_f64(), ""),
                Tolerance::Percent(amount) => (amount.to_f64(), "%"),
            };
            let spelled = numbers::double(amount, self.dialect).filter(|_| amount >= 0.0);
            line +=
                &format!(" {}{unit}", spelled.ok_or_else(|| format!("the tolerance {amount}"))?);
        }

        self.tolerances = tolerances;
        Ok(line + "\n")
    }
}

impl ValueProbe {
    /// VkRunner compares integers without a tolerance, so it gets the least and the greatest.
    fn bounds(&self, tolerance: Tolerance) -> [Self; 2] {
        let bits = self.scalar.bits();
        let least =
            if matches!(self.scalar, Scalar::Signed { .. }) { -(1 << (bits - 1)) } else { 0 };
        let greatest: i128 = least + (1 << bits) - 1;

        [(Relation::GreaterOrEqual, -1.0), (Relation::LessOrEqual, 1.0)].map(|(relation, sign)| {
            let bound = |&value: &Number| {
                let value = self.scalar.value_of(self.scalar.bits_of(value));
                let step = (sign * margin(&tolerance, value.to_f64())) as i128;
                Number::Integer(value.to_i128().saturating_add(step).clamp(least, greatest))
            };
            Self { relation, values: self.values.iter().map(bound).collect(), ..*self }
        })
    }
}
