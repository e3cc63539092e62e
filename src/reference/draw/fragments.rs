//! Runs the fragment shader on the pixels of a triangle.
//!
//! One invocation may stand for a whole tile, with ranges for its inputs. If it ends with outputs
//! that do not depend on the pixel, the tile is done; most shaders of a fuzzer are like that.

use reducer_passes::interpret::{
    Environment, Fault, Launch, Machine, NoResult, Place, Port, Program, Reason, Value,
};
use reducer_passes::semantics::Precision;
use reducer_passes::spirv::BuiltIn;

use super::targets::{Fragment, Targets};
use super::triangle::{Area, Coverage, Triangle, Viewport};
use crate::reference::run::Ran;

const QUAD: i64 = 2;

pub struct Fragments<'a> {
    shader: Option<(&'a Program, Machine<'a>)>,
    targets: Targets<'a>,
    /// Only one quad in so many is drawn, along each axis.
    spacing: i64,
    /// The inputs of the last invocation that ran on its own, and what came of them.
    last: Option<(Vec<Value>, Fragment)>,
    pub doubt: Option<Box<Fault>>,
}

impl<'a> Fragments<'a> {
    pub fn new(
        program: Option<&'a Program>,
        targets: Targets<'a>,
        viewport: Viewport,
        most_pixels: Option<u32>,
        environment: &mut Environment,
    ) -> Self {
        let Area { start, end } = viewport.pixels;
        let count =
            (0..2).map(|axis| end[axis].saturating_sub(start[axis]).max(0) as f64).product::<f64>();
        let spacing =
            most_pixels.map_or(1, |most| (count / f64::from(most)).sqrt().ceil().max(1.0) as i64);

        let shader = program.map(|program| (program, Machine::new(program, environment)));
        Self { shader, targets, spacing, last: None, doubt: None }
    }

    pub fn fill(&mut self, environment: &mut Environment, triangle: &Triangle<'_>) -> Ran {
        let bounds = triangle.bounds();
        if bounds.is_empty() {
            return Ok(());
        }

        let side = (bounds.end[0].max(bounds.end[1]) as u64).next_power_of_two() as i64;
        self.fill_tile(environment, (triangle, bounds), [0, 0], side.max(QUAD))
    }

    fn fill_tile(
        &mut self,
        environment: &mut Environment,
        (triangle, bounds): (&Triangle<'_>, Area),
        start: [i64; 2],
        side: i64,
    ) -> Ran {
        let tile = Area::square(start, side);
        let drawn = tile.within(bounds);
        let has_chosen_quad = |axis: usize| {
            let period = QUAD * self.spacing;
            (start[axis] as u64).next_multiple_of(period as u64) < tile.end[axis] as u64
        };

        environment.spend(1)?;
        if drawn.is_empty() || !(0..2).all(has_chosen_quad) || triangle.misses(drawn) {
            return Ok(());
        } else if side == QUAD {
            return self.fill_quad(environment, (triangle, bounds), tile);
        }

        if let Some(fragment) = self.shade_tile(environment, triangle, tile) {
            environment.spend((side * side) as u64)?;
            return drawn.pixels().try_for_each(|pixel| {
                self.targets.merge(
                    environment,
                    (triangle, pixel),
                    triangle.coverage(pixel),
                    &fragment,
                )
            });
        }

        let half = side / 2;
        [[0, 0], [half, 0], [0, half], [half, half]].into_iter().try_for_each(|[right, down]| {
            self.fill_tile(
                environment,
                (triangle, bounds),
                [start[0] + right, start[1] + down],
                half,
            )
        })
    }

    /// `None` unless every pixel of the tile is sure to give this.
    fn shade_tile(
        &mut self,
        environment: &mut Environment,
        triangle: &Triangle<'_>,
        tile: Area,
    ) -> Option<Fragment> {
        let Some((program, machine)) = &mut self.shader else { return Some(Fragment::default()) };
        let (last_inputs, last) = self.last.as_ref().filter(|_| {
            !program.has_side_effects && tile.end[0] - tile.start[0] > QUAD * self.spacing
        })?;

        let inputs = inputs(program, triangle, tile, false);
        if inputs == *last_inputs && inputs.iter().all(is_single) {
            return Some(last.clone());
        }

        let lanes = [(false, &inputs[..])];
        let fragment =
            invoke(program, machine, environment, &lanes, &|_| String::new()).ok()?.pop()?;
        let is_sure = |(index, value): (usize, &Value)| match value {
            Value::Flawed(_) | Value::Real(_) if last.outputs[index] == *value => {
                !is_doubtful(value)
            }
            _ => is_single(value),
        };

        (fragment.is_discarded || fragment.outputs.iter().enumerate().all(is_sure))
            .then_some(fragment)
    }

    fn fill_quad(
        &mut self,
        environment: &mut Environment,
        (triangle, bounds): (&Triangle<'_>, Area),
        quad: Area,
    ) -> Ran {
        let coverage = |pixel| {
            if bounds.contains(pixel) { triangle.coverage(pixel) } else { Coverage::Outside }
        };
        let pixels: Vec<_> = quad.pixels().map(|pixel| (pixel, coverage(pixel))).collect();
        let needs_quads = self.shader.as_ref().is_some_and(|(program, _)| program.needs_quads);

        for together in pixels.chunks(if needs_quads { pixels.len() } else { 1 }) {
            let covered = || together.iter().filter(|(_, coverage)| *coverage != Coverage::Outside);
            if covered().next().is_none() {
                continue;
            }

            let fault = match self.shade(environment, triangle, together) {
                Ok(fragments) => {
                    for (&(pixel, coverage), fragment) in together.iter().zip(&fragments) {
                        self.targets.merge(environment, (triangle, pixel), coverage, fragment)?;
                    }
                    continue;
                }
                Err(fault) => {
                    self.as_doubt(fault, covered().all(|&(_, one)| one == Coverage::Inside))?
                }
            };

            covered().for_each(|&(pixel, _)| self.targets.spoil(environment, pixel, fault.reason));
            self.doubt.get_or_insert(fault);
        }
        Ok(())
    }

    /// A fault that leaves the other pixels as they are, unless it ends the run.
    fn as_doubt(&self, fault: Box<Fault>, is_surely_run: bool) -> Ran<Box<Fault>> {
        let has_side_effects =
            self.shader.as_ref().is_some_and(|(program, _)| program.has_side_effects);

        match fault.reason {
            Reason::Rounding | Reason::NotFinite if !has_side_effects => Ok(fault),
            reason if reason.is_undefined() && !is_surely_run => {
                let what = format!("whether a pixel on an edge, which has {reason}, is drawn");
                Ok(Box::new(Fault {
                    at: fault.at,
                    invocation: fault.invocation,
                    ..*Fault::not_modelled(what)
                }))
            }
            _ => Err(fault),
        }
    }

    fn shade(
        &mut self,
        environment: &mut Environment,
        triangle: &Triangle<'_>,
        pixels: &[([i64; 2], Coverage)],
    ) -> Ran<Vec<Fragment>> {
        let Some((program, machine)) = &mut self.shader else {
            return Ok(vec![Fragment::default()]);
        };
        let name = |lane: usize| format!("pixel ({}, {})", pixels[lane].0[0], pixels[lane].0[1]);

        let mut lanes = Vec::new();
        for (lane, &(pixel, mut coverage)) in pixels.iter().enumerate() {
            if program.has_early_tests && coverage != Coverage::Outside {
                coverage = coverage.min(self.targets.depth_test(
                    environment,
                    pixel,
                    triangle.depth(Area::square(pixel, 1)),
                ));
            }
            if coverage == Coverage::Unsure && program.has_side_effects {
                let what = "whether a fragment that writes memory is run";
                return Err(Fault::not_modelled(what).in_invocation(|| name(lane)));
            }

            let is_helper = coverage == Coverage::Outside;
            lanes.push((is_helper, inputs(program, triangle, Area::square(pixel, 1), is_helper)));
        }

        let is_repeat = |(last, _): &&(Vec<Value>, Fragment)| {
            !program.has_side_effects
                && lanes.iter().all(|(_, inputs)| inputs == last && inputs.iter().all(is_single))
        };
        if let Some((_, fragment)) = self.last.as_ref().filter(is_repeat) {
            return Ok(vec![fragment.clone(); lanes.len()]);
        } else if lanes.iter().all(|&(is_helper, _)| is_helper) {
            return Ok(vec![Fragment { is_discarded: true, ..Fragment::default() }; lanes.len()]);
        }

        let borrowed: Vec<_> =
            lanes.iter().map(|(is_helper, inputs)| (*is_helper, &inputs[..])).collect();
        let fragments = invoke(program, machine, environment, &borrowed, &name)?;

        let live = lanes.into_iter().zip(&fragments).find(|((is_helper, _), _)| !is_helper);
        self.last = live.map(|((_, inputs), fragment)| (inputs, fragment.clone()));
        Ok(fragments)
    }
}

/// Each lane says whether it is a helper, and has a value for each input.
fn invoke(
    program: &Program,
    machine: &mut Machine<'_>,
    environment: &mut Environment,
    lanes: &[(bool, &[Value])],
    name: &dyn Fn(usize) -> String,
) -> Ran<Vec<Fragment>> {
    let input = |lane: usize, index: usize| lanes[lane].1[index];
    let launch =
        Launch { count: lanes.len(), is_helper: &|lane| lanes[lane].0, input: &input, name };
    machine.invoke(environment, &launch)?;

    let fragment = |lane| Fragment {
        outputs: program.outputs.iter().map(|port| machine.output(lane, port)).collect(),
        is_discarded: machine.is_discarded(lane),
    };
    Ok((0..lanes.len()).map(fragment).collect())
}

fn inputs(program: &Program, triangle: &Triangle<'_>, area: Area, is_helper: bool) -> Vec<Value> {
    let input = |index: usize, port: &Port| -> Result<Value, NoResult> {
        let Place::BuiltIn(built_in, part) = port.place else {
            return match port.place {
                Place::NotModelled => Err(Reason::NotModelled.into()),
                _ => triangle.varying(index, port, area),
            };
        };

        Ok(match (built_in, part) {
            (BuiltIn::FragCoord, 0 | 1) => Value::Real(area.extent_along(part as usize)),
            (BuiltIn::FragCoord, 2) => Value::Real(Precision::SINGLE.round(triangle.depth(area)?)?),
            (BuiltIn::FragCoord, _) => {
                Value::Real(Precision::SINGLE.round(triangle.inverse_w(area)?)?)
            }
            (BuiltIn::FrontFacing, _) => Value::Bits(triangle.is_front.into()),
            (BuiltIn::PrimitiveId, _) => Value::Bits(triangle.primitive.into()),
            (BuiltIn::HelperInvocation, _) => Value::Bits(is_helper.into()),
            (BuiltIn::SampleMask, _) => Value::Bits((!is_helper && part == 0).into()),
            (BuiltIn::SamplePosition, _) => Value::real(0.5),
            (BuiltIn::SampleId | BuiltIn::Layer | BuiltIn::ViewportIndex, _) => Value::Bits(0),
            (BuiltIn::ViewIndex | BuiltIn::DeviceIndex, _) => Value::Bits(0),
            _ => return Err(Reason::NotModelled.into()),
        })
    };

    program
        .inputs
        .iter()
        .enumerate()
        .map(|(index, port)| Value::or_flaw(input(index, port), None))
        .collect()
}

/// It stands for just one value.
fn is_single(value: &Value) -> bool {
    match value {
        Value::Bits(_) => true,
        Value::Real(range) => range.is_point(),
        _ => false,
    }
}

fn is_doubtful(value: &Value) -> bool {
    matches!(value, Value::Flawed(flaw) if !flaw.reason.is_undefined())
}
