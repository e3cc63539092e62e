//! The planner on a made-up module, pass and oracle: a list of numbered items, of which the bug needs some.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use reducer_passes::analysis::Snapshot;
use reducer_passes::edit::{Opportunity, Template, Term};
use reducer_passes::ir::Module;
use reducer_passes::passes::{Guidance, Opportunities, Pass};
use reducer_passes::spirv::{MAGIC_NUMBER, Op};

use super::strategy::Phase;
use super::{Notice, Planner};
use crate::case::{Case, ShaderId};
use crate::error::AnyError;
use crate::search::candidate::CaseCandidate;
use crate::search::context::{AnyPass, Context, PassList};
use crate::search::interface::{Settings, Validator, Validities, Validity, first_objection};

type Items = BTreeSet<u32>;

static REMOVE_ITEM: Pass =
    Pass { name: "remove-item", summary: "", risk: 0.05, properties: &[], find: remove_item };
static BROKEN: Pass =
    Pass { name: "broken", summary: "", risk: 0.1, properties: &[], find: |_, _| panic!("oops") };

fn remove_item<'a>(snapshot: &'a Snapshot, _: Guidance<'_>) -> Opportunities<'a> {
    Box::new(snapshot.all(Op::SourceExtension).map(|item| Opportunity::remove(item.position)))
}

/// An item is a string of up to three bytes.
fn module_of(items: &Items) -> Module {
    let header = [MAGIC_NUMBER, 0x1_0000, 0, 1, 0];
    let instructions = items.iter().flat_map(|&item| [2 << 16 | Op::SourceExtension as u32, item]);
    let bytes: Vec<_> = header.into_iter().chain(instructions).flat_map(u32::to_le_bytes).collect();
    Module::parse(&bytes).unwrap()
}

fn items_of(module: &Module) -> Items {
    module.words().chunks(2).map(|instruction| instruction[1]).collect()
}

struct Search {
    result: Items,
    /// Each tested candidate, and the phase that its verdict led to.
    steps: Vec<(Items, Phase)>,
    notices: Vec<Notice>,
}

fn search_with(
    passes: &[&'static Pass],
    validator: Option<&dyn Validator>,
    input: &Items,
    oracle: impl Fn(&Items) -> bool,
) -> Search {
    let stop = AtomicBool::new(false);
    let settings = Settings::default();
    let validities =
        Validities::from([(ShaderId(0), Validity { validator, ..Validity::default() })]);
    let context = Context {
        settings: &settings,
        passes: PassList(passes.iter().copied().map(AnyPass::OnModule).collect()),
        validities: &validities,
        stop: &stop,
        deadline: None,
    };
    let input =
        CaseCandidate::input(Case::of_module(module_of(input)).into(), &settings, &validities);
    let mut planner = Planner::new(Rc::new(input), &context);

    let mut steps = Vec::new();
    let mut notices = Vec::new();
    let mut next = planner.plan(&context, &mut notices);
    while let Ok(Some(trial)) = next {
        let objection =
            first_objection(&validities, &trial.proposal.candidate.case, &trial.to_validate_first);
        if let Some(reason) = objection.unwrap() {
            next = planner.plan_around(&context, &trial, reason, &mut notices);
            continue;
        }

        let candidate = items_of(trial.proposal.candidate.case.lone_module().unwrap());
        planner.learn(&context, &trial, oracle(&candidate));
        steps.push((candidate, planner.strategy.phase().clone()));
        next = planner.plan(&context, &mut notices);
    }

    assert!(matches!(planner.strategy.phase(), Phase::Finished));
    Search { result: items_of(planner.best().case.lone_module().unwrap()), steps, notices }
}

fn search(count: u32, oracle: impl Fn(&Items) -> bool) -> Search {
    search_with(&[&REMOVE_ITEM], None, &(1..=count).collect(), oracle)
}

#[test]
fn a_few_needed_items_are_found_in_few_tests_and_none_is_repeated() {
    let needed = Items::from([7, 300, 301, 950]);
    let search = search(1000, |items| items.is_superset(&needed));
    assert_eq!(search.result, needed);
    assert!(search.steps.len() < 70, "{}", search.steps.len());

    let distinct: BTreeSet<_> = search.steps.iter().map(|(candidate, _)| candidate).collect();
    assert_eq!(distinct.len(), search.steps.len());
}

#[test]
fn a_failed_chunk_is_halved_until_one_move_is_to_blame() {
    let search = search(1000, |items| items.contains(&500));
    let suspects = |phase: &Phase| match phase {
        Phase::Bisecting(suspects) => Some(suspects.len()),
        _ => None,
    };
    let counts = search.steps.iter().map(|(_, phase)| suspects(phase));
    let first_bisection: Vec<_> =
        counts.skip_while(Option::is_none).map_while(|count| count).collect();

    assert!(first_bisection.len() > 3, "{first_bisection:?}");
    assert!(
        first_bisection.windows(2).all(|pair| pair[1] <= pair[0].div_ceil(2)),
        "{first_bisection:?}"
    );
}

#[test]
fn a_move_that_failed_is_tried_again_in_the_next_round() {
    // Each of the first five can go only once the next has gone.
    let is_blocked =
        |items: &Items, item: u32| !items.contains(&item) && items.contains(&(item + 1));
    let search =
        search(20, |items| items.contains(&10) && !(1..5).any(|item| is_blocked(items, item)));
    assert_eq!(search.result, Items::from([10]));
}

#[test]
fn a_result_is_final() {
    // Two items that go only together, which a chunk might find by luck.
    let oracle = |items: &Items| items.contains(&9) && items.contains(&3) == items.contains(&4);
    for count in 9..40 {
        let first = search(count, oracle).result;
        assert_eq!(search_with(&[&REMOVE_ITEM], None, &first, oracle).result, first);
    }
}

#[test]
fn what_the_validator_rejects_is_never_tested() {
    struct Needs17;

    impl Validator for Needs17 {
        fn objection(&self, module: &[u8]) -> Result<Option<String>, AnyError> {
            Ok((!items_of(&Module::parse(module)?).contains(&17)).then(|| "17 is missing".into()))
        }
    }

    let search = search_with(&[&REMOVE_ITEM], Some(&Needs17), &(1..=50).collect(), |_| true);
    assert_eq!(search.result, Items::from([17]));
    assert!(search.steps.iter().all(|(candidate, _)| candidate.contains(&17)));
}

#[test]
fn a_pass_that_panics_is_reported_once_and_the_others_go_on() {
    let search =
        search_with(&[&BROKEN, &REMOVE_ITEM], None, &(1..=9).collect(), |items| items.contains(&2));
    assert_eq!(search.result, Items::from([2]));
    assert!(
        matches!(&search.notices[..], [Notice::PassPanicked { message, .. }] if message == "oops")
    );
}

#[test]
fn many_needed_items_cost_little_more_than_the_limit() {
    for (count, every) in [(2000, 20), (400, 2)] {
        let needed: Items = (1..=count).filter(|item| item * 7919 % 2003 % every == 0).collect();
        let search = search(count, |items| items.is_superset(&needed));
        assert_eq!(search.result, needed);

        let found = needed.len() as f64;
        let limit = found * (f64::from(count) / found).log2() + found;
        assert!((search.steps.len() as f64) < 1.3 * limit, "{} for {limit}", search.steps.len());
    }
}

#[test]
fn a_move_is_tried_although_it_clashes_with_one_that_is_refused() {
    fn rivals<'a>(snapshot: &'a Snapshot, _: Guidance<'_>) -> Opportunities<'a> {
        let Some(item) = snapshot.all(Op::SourceExtension).next() else {
            return Box::new([].into_iter());
        };
        let to = |text| {
            Opportunity::rewrite(item.position, Template::new(item.op, [Term::Literal(text)]))
        };

        // The first is no simpler.
        Box::new([to(9).variant(1), Opportunity::remove(item.position)].into_iter())
    }
    static RIVALS: Pass =
        Pass { name: "rivals", summary: "", risk: 0.01, properties: &[], find: rivals };

    assert_eq!(search_with(&[&RIVALS], None, &(1..=3).collect(), |_| true).result, Items::new());
}
