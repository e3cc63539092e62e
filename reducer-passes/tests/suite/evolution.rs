//! Scalar evolution, trip counts and liveness, on glslang's output and on its phi form.

use reducer_passes::analysis::Snapshot;
use reducer_passes::analysis::cfg::LoopIndex;
use reducer_passes::analysis::loops::evolution::{Atom, Polynomial, Product, Recurrence};
use reducer_passes::collections::Idx;
use reducer_passes::ir::Id;
use reducer_passes::ir::views::OpStore;
use reducer_passes::policy::Policy;
use reducer_passes::spirv::Op;

use crate::tools;

/// `B`, `C`, `X` and `Y` are specialisation constants, and so unknowns.
fn both_forms(body: &str) -> [Snapshot; 2] {
    let source = format!(
        "#version 450
        layout(binding = 0) buffer Data {{ int result; int data[]; }};
        layout(constant_id = 0) const int B = 1; layout(constant_id = 1) const int C = 1;
        layout(constant_id = 2) const int X = 1; layout(constant_id = 3) const int Y = 1;
        void main() {{ int b = B, c = C, x = X, y = Y; {body} }}"
    );

    let plain = tools::compile_glsl(&source, "comp", &[]);
    let with_phis = tools::in_phi_form(&plain);
    [plain, with_phis].map(|form| Snapshot::new(form, Policy::default()))
}

fn name_of(snapshot: &Snapshot, id: Id) -> String {
    let name = snapshot.mentions(id).find(|mention| mention.op == Op::Name);
    name.map_or("?".into(), |name| name.text_lossy())
}

/// Such as `2B + C + 27`.
fn spell(snapshot: &Snapshot, value: &Polynomial) -> String {
    if value.is_zero() {
        return "0".into();
    }

    let name = |atom| match atom {
        Atom::Value(id) => name_of(snapshot, id),
        Atom::BackEdges(_) => "trips".into(),
        _ => "?".into(),
    };
    let names = |term: &Product| term.atoms().map(name).collect::<String>();
    let spell_term = |term: &Product| match term.coefficient {
        1 if !term.is_constant() => names(term),
        coefficient => format!("{coefficient}{}", names(term)),
    };

    let mut terms = value.terms().to_vec();
    terms.sort_by_key(|term| (term.is_constant(), names(term)));

    let terms: Vec<_> = terms.iter().map(spell_term).collect();
    terms.join(" + ").replace("+ -", "- ")
}

fn last_store_to_the_buffer(snapshot: &Snapshot) -> OpStore<'_> {
    let is_to_buffer = |store: &OpStore<'_>| snapshot.op_of(store.pointer()) == Op::AccessChain;
    snapshot.every().rfind(is_to_buffer).unwrap()
}

/// What is stored in `result`: an expression, or in a loop `START, step STEP`.
#[track_caller]
fn stores(body: &str, expected: &str) {
    for snapshot in &both_forms(body) {
        let evolution = snapshot.scalar_evolution();
        let store = last_store_to_the_buffer(snapshot);
        let value = evolution.value_at(store.object(), store.position).unwrap();

        let around = snapshot.loop_around(store.position);
        let found = match around.and_then(|index| evolution.recurrence(&value, index)) {
            Some(Recurrence { start, step }) => {
                format!("{}, step {}", spell(snapshot, &start), spell(snapshot, &step))
            }
            None => spell(snapshot, &value),
        };
        assert_eq!(found, expected);
    }
}

#[test]
fn like_terms_are_gathered() {
    stores("result = x + x * 2 + y - y * 3 + 4 - 1;", "3X - 2Y + 3");
    stores("result = (x + y) * (x - y) + y * y;", "XX");
    stores("result = (x << 2) + ~x + -x;", "2X - 1");
}

#[test]
fn arithmetic_wraps_at_the_width_of_the_type() {
    stores("result = x * 65536 * 65536 + y;", "Y");
    stores("result = x + 2147483647 + 2;", "X - 2147483647");
}

#[test]
fn a_recurrence_absorbs_what_is_added_to_it() {
    let body = "for (int i = 0; i < x; i++) result = i + b + 23 + 4 + b + c;";
    stores(body, "2B + C + 27, step 1");
}

#[test]
fn recurrences_of_one_loop_fold_into_one() {
    stores("for (int i = 1, j = b; i < x; i++, j += c) result = 2 * i + j;", "B + 2, step C + 2");
}

#[test]
fn a_zero_step_disappears() {
    stores("for (int i = 1, j = b; i < x; i++, j--) result = i + j;", "B + 1, step 0");
}

#[test]
fn a_value_after_a_loop_has_a_closed_form() {
    stores("for (int i = 0; i < 10; i++) x += i + y; result = x;", "X + 10Y + 45");
    stores("for (int i = 0; i < 5; i++) x += i * i; result = x;", "X + 30");
    stores("for (int i = 0; i < y; i++) x += 3; result = x;", "X + 3trips");

    let nest = "for (int i = 0; i < 3; i++) for (int j = 0; j < 4; j++) x += y; result = x;";
    stores(nest, "X + 12Y");
}

#[test]
fn a_value_that_a_loop_changes_only_sometimes_is_unknown() {
    stores("for (int i = 0; i < 10; i++) if (data[i] > 3) x++; result = x;", "?");
    stores("for (int i = 0; i < 10; i++) { if (data[i] > 3) break; x++; } result = x;", "?");
}

#[test]
fn trip_counts() {
    let loops = [
        ("for (int i = 0; i < 10; i++) result++;", Some(10)),
        ("for (int i = 3; i <= 10; i += 4) result++;", Some(2)),
        ("for (int i = 9; i >= 0; i -= 2) result++;", Some(5)),
        ("for (int i = 5; i < 5; i++) result++;", Some(0)),
        ("for (int i = 0, j = 9; i < j; i++, j--) result++;", Some(5)),
        ("for (int i = x; i != x + 12; i += 3) result++;", Some(4)),
        ("for (uint i = 3u; i < 10u; i--) result++;", Some(4)),
        ("for (uint i = 0u; i != 1u; i += 3u) result++;", Some(2_863_311_531)),
        ("int i = 0; do result++; while (++i < 4);", Some(4)),
        ("for (int i = 0; i != 7; i += 2) result++;", None),
        ("for (int i = 0; i < x; i++) result++;", None),
        ("for (int i = 0; i < 10; i++) if (result++ > 3) break;", None),
        ("for (int i = 0; i < 10; i++) if (result++ > 3) i++;", None),
    ];
    let body: String = loops.iter().map(|(code, _)| format!("{{ {code} }}\n")).collect();

    for snapshot in both_forms(&body) {
        assert_eq!(snapshot.loops().all.len(), loops.len());

        for (index, (code, count)) in snapshot.loops().all.indices().zip(loops) {
            assert_eq!(snapshot.scalar_evolution().trip_count(index), count, "{code}");
        }
    }
}

#[test]
fn a_variable_is_live_from_its_store_to_its_last_load() {
    let [snapshot, _] = both_forms(
        "result = b; for (int i = 0; i < 10; i++) { int t = x; data[i] = t; } result = y;",
    );
    let live_into = |block| {
        let ids = snapshot.liveness().live_into(&snapshot, block).into_iter();
        ids.map(|id| name_of(&snapshot, id)).collect::<Vec<_>>()
    };

    let found = &snapshot.loops()[LoopIndex::new(0)];
    assert_eq!(live_into(found.header), ["x", "y", "i"]);
    assert_eq!(live_into(found.latch.unwrap()), ["x", "y", "i"]);
    assert_eq!(live_into(found.merge.unwrap()), ["y"]);
}

#[test]
fn each_value_that_a_loop_carries_or_passes_by_adds_to_its_pressure() {
    let body = "
        for (int i = 0; i < 4; i++) data[i] = 0;
        x = data[0];
        for (int i = 0; i < 4; i++) data[i] = 0;
        y = data[1];
        for (int j = 0; j < 4; j++) for (int i = 0; i < 4; i++) data[i] = 0;
        result = x + y;";

    for snapshot in both_forms(body) {
        let loops = snapshot.loops().all.indices();
        let pressures: Vec<_> = loops
            .map(|index| snapshot.liveness().register_pressure(index))
            .collect();

        // The counter, and the pointer or the comparison that is made from it.
        assert_eq!(pressures, [2, 3, 5, 5]);
    }
}
