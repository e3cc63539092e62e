//! The `probe` and `tolerance` commands.

use super::require::Required;
use super::values::ValueType;
use super::words::Words;
use crate::case::data::{Layout, srgb_to_linear};
use crate::case::{BufferId, DataType, Expectation, Number, Relation, Tolerance};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::srgb::{is_srgb, margin, transferred};

pub struct Probes {
    dialect: Dialect,
    /// Of the last `tolerance` command: none, one or four.
    tolerances: Vec<Tolerance>,
}

impl Probes {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, tolerances: dialect.initial_tolerances() }
    }

    pub fn read_tolerances(&mut self, words: &mut Words<'_>) -> Result<(), String> {
        self.tolerances.clear();
        while !words.is_empty() {
            let amount = words.double("a tolerance")?;
            if amount < 0.0 || amount.is_nan() {
                return Err(format!("{amount} is no tolerance"));
            }

            let kind = if words.accept("%") { Tolerance::Percent } else { Tolerance::Absolute };
            self.tolerances.push(kind(Number::real(amount)));
            words.accept(",");
        }

        match self.tolerances.len() {
            1 | 4 => Ok(()),
            count => Err(format!("expected one tolerance or four, found {count}")),
        }
    }

    /// After `probe`. `None` for a rectangle without pixels.
    pub fn read_pixels(
        &self,
        words: &mut Words<'_>,
        is_relative: bool,
        required: &Required,
        framebuffer: impl FnOnce() -> BufferId,
    ) -> Result<Option<Expectation>, String> {
        let is_whole = words.accept("all");
        let is_rect = !is_whole && words.accept("rect");
        let count = words
            .parse("rgb or rgba", |word| matches!(word, "rgb" | "rgba").then_some(word.len()))?;

        let [width, height] = required.size;
        let mut rect = if is_whole { [0, 0, width, height] } else { [0, 0, 1, 1] };
        if !is_whole {
            let numbers =
                words.list(if is_rect { 4 } else { 2 }, |words| words.float("a place"))?;
            for (index, number) in numbers.into_iter().enumerate() {
                if number.0 < 0.0 {
                    return Err(format!("{} lies outside the framebuffer", number.0));
                }
                let scale = if is_relative { required.size[index % 2] as f32 } else { 1.0 };
                rect[index] = (number.0 * scale) as u32;
            }
        }

        let channels = words.list(count, |words| match self.dialect {
            Dialect::VkRunner => words.double("a colour").map(Number::real),
            Dialect::VkScript => words.float("a colour").map(|real| Number::real(real.0.into())),
        })?;
        if rect[2] == 0 || rect[3] == 0 {
            return Ok(None);
        }

        let (channels, tolerances) = match self.dialect {
            Dialect::VkScript => (channels, self.tolerances.clone()),
            Dialect::VkRunner if is_srgb(required.color_format) => {
                transferred(&channels, &self.tolerances, srgb_to_linear)
            }
            Dialect::VkRunner => {
                let tolerances = self.absolute_tolerances(&channels);
                (channels, tolerances)
            }
        };
        Ok(Some(Expectation::Pixels { buffer: framebuffer(), rect, channels, tolerances }))
    }

    /// After `probe ssbo TYPE BINDING`.
    pub fn read_values(
        &self,
        words: &mut Words<'_>,
        value_type: &ValueType,
        buffer: BufferId,
    ) -> Result<Vec<Expectation>, String> {
        let ValueType { data_type, layout, .. } = value_type;
        let offset = u64::from(words.unsigned("an offset")?);
        let is_float = data_type.scalar.is_float();
        let relation =
            words.parse("a comparison, such as ==", |word| self.relation(word, is_float))?;

        let values = value_type.read_values(words)?;
        let values: Vec<_> =
            values.into_iter().map(|bits| data_type.scalar.value_of(bits)).collect();

        let own = Layout::of_data(*data_type);
        if (0..values.len()).all(|index| own.field(index) == layout.field(index)) {
            let read_as = Some(*data_type);
            return Ok(vec![Expectation::Values { buffer, offset, read_as, relation, values }]);
        }

        // A case has no type with this layout, so each value is expected by itself.
        let single = |(index, value)| Expectation::Values {
            buffer,
            offset: offset + layout.field(index).offset as u64,
            read_as: Some(DataType::vector(data_type.scalar, 1)),
            relation: match &relation {
                Relation::Equal(four) if four.len() == 4 => {
                    Relation::Equal(vec![four[index % usize::from(data_type.rows)]])
                }
                other => other.clone(),
            },
            values: vec![value],
        };
        Ok(values.into_iter().enumerate().map(single).collect())
    }

    fn relation(&self, word: &str, is_float: bool) -> Option<Relation> {
        let exactly = Tolerance::Absolute(Number::real(0.0));
        Some(match (word, self.dialect) {
            ("==", Dialect::VkRunner) if is_float => Relation::Equal(vec![exactly]),
            ("~=", Dialect::VkRunner) if is_float => Relation::Equal(self.tolerances.clone()),
            ("~=", Dialect::VkScript) => {
                Relation::Equal(self.tolerances.iter().take(1).copied().collect())
            }
            ("==" | "~=", _) => Relation::Equal(Vec::new()),
            ("!=", _) => Relation::NotEqual,
            ("<", _) => Relation::Less,
            ("<=", _) => Relation::LessOrEqual,
            (">", _) => Relation::Greater,
            (">=", _) => Relation::GreaterOrEqual,
            _ => return None,
        })
    }

    /// VkRunner takes a percentage of the expected colour, and a case of the actual one.
    fn absolute_tolerances(&self, channels: &[Number]) -> Vec<Tolerance> {
        if self.tolerances.iter().all(|tolerance| matches!(tolerance, Tolerance::Absolute(_))) {
            return self.tolerances.clone();
        }

        let absolute = |index: usize| {
            let tolerance = self.tolerances.get(index).unwrap_or(&self.tolerances[0]);
            let expected = channels.get(index).map_or(0.0, |channel| channel.to_f64());
            Tolerance::Absolute(Number::real(margin(tolerance, expected)))
        };
        (0..4).map(absolute).collect()
    }
}
