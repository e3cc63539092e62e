//! Runs validators on threads, so that the next candidate can be made meanwhile.
//!
//! Candidates are made in the order of their chances. All at once, the likeliest would be no sooner
//! ready than the rest, so each waits for a core.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::{self, Scope};
use std::time::Duration;

use crate::error::AnyError;

type Objection = Result<Option<String>, AnyError>;

/// What validators will have against a case. Dropping it spares them, if they have not begun.
pub struct Validation {
    answer: Receiver<thread::Result<Objection>>,
    _interest: Arc<()>,
}

impl Validation {
    /// Waits for it, and gives up with none once it is no longer wanted.
    pub fn objection_while(self, is_wanted: impl Fn() -> bool) -> Objection {
        const PATIENCE: Duration = Duration::from_millis(5);

        while is_wanted() {
            match self.answer.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => {}
                answer => return answer?.unwrap_or_else(|payload| resume_unwind(payload)),
            }
        }
        Ok(None)
    }
}

pub struct ValidationQueue {
    cores: usize,
    /// One for each of the latest validations, which closes when that has ended.
    ends: VecDeque<Receiver<()>>,
}

impl ValidationQueue {
    pub fn new(cores: usize) -> Self {
        Self { cores, ends: VecDeque::new() }
    }

    pub fn push<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        ask: impl FnOnce() -> Objection + Send + 'scope,
    ) -> Validation {
        let turn = (self.ends.len() >= self.cores).then(|| self.ends.pop_front()).flatten();
        let ((running, end), (sender, answer)) = (channel(), channel());
        self.ends.push_back(end);

        let interest = Arc::new(());
        let watcher = Arc::downgrade(&interest);
        scope.spawn(move || {
            let _running = running;
            _ = turn.map(|turn| turn.recv());
            if watcher.strong_count() > 0 {
                _ = sender.send(catch_unwind(AssertUnwindSafe(ask)));
            }
        });
        Validation { answer, _interest: interest }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn one_core_validates_in_order_and_skips_what_has_been_dropped() {
        let asked = &Mutex::new(Vec::new());
        let ask = |number: u32| {
            asked.lock().unwrap().push(number);
            Ok(Some(number.to_string()))
        };

        thread::scope(|scope| {
            let (mut queue, (go, wait)) = (ValidationQueue::new(1), channel());
            let _first = queue.push(scope, move || wait.recv().map(|()| ask(1))?);
            drop(queue.push(scope, move || ask(2)));
            let third = queue.push(scope, move || ask(3));

            go.send(()).unwrap();
            assert_eq!(third.objection_while(|| true).unwrap().as_deref(), Some("3"));
        });
        assert_eq!(*asked.lock().unwrap(), [1, 3]);
    }
}
