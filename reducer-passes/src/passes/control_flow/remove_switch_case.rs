//! Removes a case of a switch, or its default.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let mut all = Vec::new();
    for block in
        (0..snapshot.blocks().len()).filter(|&block| snapshot.terminator(block).op == Op::Switch)
    {
        let switch = snapshot.terminator(block);
        let (at, labels): (_, Vec<_>) = (switch.position, switch.targets().collect());
        let set_default = |label| Edit::SetWord { at, word: 2, to: Term::Id(label) };
        let cases = labels.windows(2).map(|pair| (pair[0].0 + 1..pair[1].0 + 1, pair[1].1));
        for (words, _) in cases.clone() {
            let variant = &switch.words[words.start..words.end - 1];
            all.push(Opportunity::new(at, [Edit::DropWords { at, words }]).variant(variant));
        }
        let merge = snapshot.blocks()[block].merge.map(|merge| snapshot.at(merge).word(1));
        if let Some(merge) = merge.filter(|&merge| merge != switch.word(2)) {
            all.push(Opportunity::new(at, [set_default(merge)]).variant("default"));
        }
        if let Some((words, label)) =
            cases.clone().next_back().filter(|&(_, label)| label != switch.word(2))
        {
            all.push(
                Opportunity::new(at, [set_default(label), Edit::DropWords { at, words }])
                    .variant(("last", labels.len())),
            );
        }
    }
    all
}
