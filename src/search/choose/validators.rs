//! The validators that have a say on candidates.

use std::collections::BTreeMap;
use std::rc::Rc;

use reducer_passes::candidate::Candidate;

use crate::case::ShaderId;
use crate::error::AnyError;
use crate::search::candidate::CaseCandidate;
use crate::search::interface::{Validities, first_objection};

/// The modules that their validator rejects, as it did the input, each as it was last asked about.
/// Until it accepts one, it has no say on that shader's candidates.
#[derive(Clone)]
pub struct Rejected(BTreeMap<ShaderId, Rc<Candidate>>);

#[derive(Clone, Copy)]
pub struct Validators<'a> {
    pub validities: &'a Validities<'a>,
    pub rejected: &'a Rejected,
}

impl Rejected {
    pub fn of_input(input: &CaseCandidate, validities: &Validities<'_>) -> Self {
        let mut modules = input.modules.clone();
        modules.retain(|id, _| validities.get(id).is_some_and(|validity| validity.rejects_input));
        Self(modules)
    }

    /// Asks about those that have changed. Returns whether one has been accepted.
    pub fn ask_again(
        &mut self,
        best: &CaseCandidate,
        validities: &Validities<'_>,
    ) -> Result<bool, AnyError> {
        let mut is_any_accepted = false;
        for (id, module) in &best.modules {
            let is_new = self.0.get(id).is_some_and(|asked| !Rc::ptr_eq(asked, module));
            let validator = validities.get(id).and_then(|validity| validity.validator);
            let Some(validator) = validator.filter(|_| is_new) else { continue };

            if validator.objection(&module.snapshot.to_bytes())?.is_some() {
                self.0.insert(*id, module.clone());
            } else {
                self.0.remove(id);
                is_any_accepted = true;
            }
        }
        Ok(is_any_accepted)
    }
}

impl Validators<'_> {
    /// The shaders that have to be validated in what was made of `start`.
    pub fn due(&self, start: &CaseCandidate, next: &CaseCandidate) -> Vec<ShaderId> {
        let has_say = |id: &ShaderId| {
            !self.rejected.0.contains_key(id)
                && self.validities.get(id).is_some_and(|validity| validity.validator.is_some())
        };
        next.changed_since(start).map(|(id, _)| id).filter(has_say).collect()
    }

    pub fn objection(
        &self,
        start: &CaseCandidate,
        next: &CaseCandidate,
    ) -> Result<Option<String>, AnyError> {
        first_objection(self.validities, &next.case, &self.due(start, next))
    }
}
