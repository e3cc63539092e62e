use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;

use super::{Contents, Layout, mismatch};
use crate::case::{
    Buffer, BufferId, Case, DataType, Element, Expectation, Float, Metric, Number, Relation,
    Scalar, Tolerance,
};

const FLOAT: Scalar = Scalar::Float { bits: 32 };
const BGRA: Element = Element::Texel(vk::Format::B8G8R8A8_UNORM);

/// The buffers are called `b0` and `b1`, and are two texels wide.
fn judge(element: Element, buffers: &[&[u8]], expectation: &Expectation) -> Option<String> {
    let mut case = Case::default();
    for id in 0..buffers.len() as u32 {
        let buffer = Buffer {
            name: format!("b{id}"),
            element,
            contents: Arc::default(),
            image: None,
            mip_levels: 1,
            samples: vk::SampleCountFlags::TYPE_1,
            addresses: BTreeMap::new(),
        };
        case.buffers.insert(BufferId(id), Arc::new(buffer));
    }

    let contents =
        |id: BufferId| Contents { bytes: buffers[id.0 as usize], extent: Some([2, 1, 1]) };
    mismatch(&case, expectation, &contents)
}

fn values(offset: u64, relation: Relation, values: &[f64]) -> Expectation {
    let values = values.iter().copied().map(Number::real).collect();
    Expectation::Values { buffer: BufferId(0), offset, read_as: None, relation, values }
}

fn floats(rows: u8, actual: &[f64], expectation: &Expectation) -> Option<String> {
    let data_type = DataType::vector(FLOAT, rows);
    let actual: Vec<_> = actual.iter().copied().map(Number::real).collect();
    judge(Element::Data(data_type), &[&Layout::of_data(data_type).encode(&actual)], expectation)
}

#[test]
fn a_mismatch_names_the_buffer_the_place_and_both_values() {
    let expectation = values(0, Relation::Equal(Vec::new()), &[0.1, 2.0, 3.0, 4.0]);
    assert_eq!(floats(3, &[0.1, 2.0, 3.0, 4.0], &expectation), None);
    assert_eq!(
        floats(3, &[0.1, 2.0, 3.0, 4.5], &expectation).unwrap(),
        "b0 at byte 16: expected 4.0, got 4.5"
    );
}

#[test]
fn reals_are_compared_as_amber_compares_them() {
    let holds = |actual, relation, expected| {
        floats(1, &[actual], &values(0, relation, &[expected])).is_none()
    };
    let exactly = || Relation::Equal(Vec::new());
    let percent = || Relation::Equal(vec![Tolerance::Percent(Number::Integer(10))]);

    assert!(!holds(1f32.next_up().into(), exactly(), 1.0));
    assert!(holds(f64::NAN, exactly(), f64::NAN) && !holds(f64::NAN, percent(), 1.0));
    assert!(holds(90.5, percent(), 100.0) && !holds(100.0, percent(), 90.5));
    assert!(holds(f64::NAN, Relation::Less, 0.0) && !holds(0.0, Relation::Less, 0.0));
    assert!(holds(1.0, Relation::NotEqual, 2.0) && !holds(2.0, Relation::NotEqual, 2.0));
}

#[test]
fn what_lies_outside_a_buffer_is_a_mismatch() {
    for offset in [2, 4, u64::MAX] {
        let verdict = floats(1, &[0.0], &values(offset, Relation::Equal(Vec::new()), &[0.0]));
        assert!(verdict.unwrap().starts_with("b0 has 4 bytes"));
    }

    for rect in [[1, 0, 2, 1], [u32::MAX; 4]] {
        let pixels =
            Expectation::Pixels { buffer: BufferId(0), rect, channels: vec![], tolerances: vec![] };
        assert!(judge(BGRA, &[&[0; 8]], &pixels).unwrap().starts_with("b0 is 2x1"));
    }
}

#[test]
fn pixels_may_differ_by_half_a_level_and_in_a_channel_that_is_not_given() {
    let red = Expectation::Pixels {
        buffer: BufferId(0),
        rect: [0, 0, 2, 1],
        channels: [0.999, 0.0, 0.0].map(Number::real).to_vec(),
        tolerances: Vec::new(),
    };
    assert_eq!(judge(BGRA, &[&[0, 0, 255, 7, 0, 0, 255, 9]], &red), None);
    assert_eq!(
        judge(BGRA, &[&[0, 0, 255, 7, 51, 0, 255, 9]], &red).unwrap(),
        "b0 at pixel (1, 0): expected (0.999, 0, 0), got (1, 0, 0.2)"
    );
}

#[test]
fn buffers_are_compared_by_each_metric() {
    let compare = |other: &[u8], metric| {
        let expectation = Expectation::Buffers { one: BufferId(0), other: BufferId(1), metric };
        judge(BGRA, &[&[0, 0, 0, 0, 128, 0, 0, 0], other], &expectation)
    };
    let (swapped, black) = ([128, 0, 0, 0, 0, 0, 0, 0], [0; 8]);
    let error = |limit| Metric::RootMeanSquare { tolerance: Float(limit) };
    let distance = |limit| Metric::HistogramDistance { tolerance: Float(limit) };

    assert_eq!(compare(&swapped, Metric::Equal).unwrap(), "b0 and b1 differ at byte 0: 0 and 128");
    assert_eq!(compare(&swapped, error(64.0)), None);
    assert!(compare(&swapped, error(63.9)).unwrap().ends_with("got 64"));
    assert_eq!(compare(&swapped, distance(0.0)), None);
    assert!(compare(&black, distance(0.2)).unwrap().ends_with("got 0.25"));
    assert!(compare(&[0; 4], Metric::Equal).unwrap().contains("differ in size"));
}
