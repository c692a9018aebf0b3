//! What the clients asked and were told.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use reqwest::blocking::RequestBuilder;

use super::checker::{Operation, State, Step, check};
use crate::support::Response;

#[derive(Default)]
pub struct History {
    /// Only the order of requests and answers matters, and a counter has no ties.
    clock: AtomicU64,
    registers: Mutex<BTreeMap<String, (State, Vec<Operation>)>>,
    /// Of each kind of operation.
    pub answered: Mutex<BTreeMap<&'static str, u64>>,
    /// Why, for each request that got a 502, a 503 or a lost connection.
    pub unanswered: Mutex<Vec<String>>,
    /// Hangs, and answers that no fault excuses.
    wrong: Mutex<Vec<String>>,
}

/// One request and what came of it.
pub struct Call<'a> {
    pub answer: Option<Response>,
    history: &'a History,
    began: u64,
    ended: u64,
}

impl History {
    /// Begins the history of something that has just been made.
    pub fn open(&self, register: &str, live: u64) {
        let first = State {
            generation: 1,
            live: Some(live),
        };
        let mut registers = self.registers.lock().unwrap();
        registers.insert(register.to_owned(), (first, Vec::new()));
    }

    /// An answer has one of `statuses`.
    pub fn call(&self, request: RequestBuilder, statuses: &[u16]) -> Call<'_> {
        let asked = request.try_clone().unwrap().build().unwrap();
        let began = self.clock.fetch_add(1, Ordering::SeqCst);
        let result = Response::try_of(request);
        let ended = self.clock.fetch_add(1, Ordering::SeqCst);
        let mut call = Call {
            answer: None,
            history: self,
            began,
            ended,
        };
        let (is_excused, what) = match result {
            Ok(answer) if statuses.contains(&answer.status) => {
                call.answer = Some(answer);
                return call;
            }
            Ok(other) => (
                matches!(other.status, 502 | 503),
                format!("{} {}", other.status, other.text()),
            ),
            Err(cause) => (!cause.is_timeout(), format!("{cause:?}")),
        };
        let list = if is_excused {
            &self.unanswered
        } else {
            &self.wrong
        };
        let what = format!("{} {}: {what}", asked.method(), asked.url());
        list.lock().unwrap().push(what);
        std::thread::sleep(Duration::from_millis(20));
        call
    }

    pub fn count(&self) -> u64 {
        self.answered.lock().unwrap().values().sum()
    }

    pub fn violations(&self) -> Vec<String> {
        let mut found = self.wrong.lock().unwrap().clone();
        for (name, (first, operations)) in &*self.registers.lock().unwrap() {
            let unexplained = check(*first, operations).err();
            found.extend(unexplained.map(|why| format!("{name} is not linearizable: {why}")));
        }
        found
    }
}

impl Call<'_> {
    pub fn count(&self, kind: &'static str) {
        let mut answered = self.history.answered.lock().unwrap();
        *answered.entry(kind).or_default() += u64::from(self.answer.is_some());
    }

    pub fn record(&self, kind: &'static str, register: &str, step: Step) {
        self.count(kind);
        let mut registers = self.history.registers.lock().unwrap();
        registers.get_mut(register).unwrap().1.push(Operation {
            step,
            began: self.began,
            ended: self.answer.as_ref().map(|_| self.ended),
        });
    }
}
