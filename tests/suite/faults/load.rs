//! Clients that race each other through every replica.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use serde_json::json;

use super::{credentials::Credential, history::History, skills::Skill};
use crate::support::{Api, Replicas, Service, eventually};

const CLIENTS: usize = 8;
const SKILLS: usize = 8;
const KINDS_OF_OPERATION: usize = 13;
/// How many of the newest credentials are looked for.
const RECENT: usize = 12;

pub struct Load {
    pub history: History,
    /// For each service, where a client may send a request.
    doors: Vec<(Service, Api)>,
    skills: Vec<Skill>,
    credentials: Mutex<Vec<Credential>>,
    is_over: AtomicBool,
}

impl Load {
    pub fn through_gateway(replicas: &Replicas) -> Self {
        let (history, admin) = (History::default(), replicas.first_admin());
        let project = json!({ "id": "lab" });
        admin.post("/api/v1/projects", project).expect(201);
        // Even replicas whose freshness is broken must have heard of it.
        thread::sleep(Duration::from_millis(600));
        let skills = (0..SKILLS).map(|n| Skill::create(&history, &admin, format!("skill-{n}")));
        Self {
            skills: skills.collect(),
            doors: Service::ALL.map(|it| (it, admin.clone())).into(),
            history,
            credentials: Mutex::default(),
            is_over: AtomicBool::new(false),
        }
    }

    /// Through the gateway, and straight to each replica.
    pub fn everywhere(replicas: &Replicas) -> Self {
        let mut load = Self::through_gateway(replicas);
        let door = |replica| replicas.first_admin().at(&replicas.url_of(replica));
        (load.doors).extend(Replicas::all().map(|replica| (replica.0, door(replica))));
        load
    }

    /// Keeps the clients busy while `trouble` runs.
    pub fn during(&self, seed: u64, trouble: impl FnOnce()) {
        let mut random = fastrand::Rng::with_seed(seed);
        thread::scope(|scope| {
            for random in (0..CLIENTS).map(|_| random.fork()) {
                scope.spawn(|| self.client(random));
            }
            let outcome = catch_unwind(AssertUnwindSafe(trouble));
            self.is_over.store(true, Ordering::Relaxed);
            outcome.unwrap_or_else(|panic| resume_unwind(panic));
        });
    }

    /// Waits until that many operations have been answered in all.
    pub fn reach(&self, count: u64) {
        let what = format!("{count} operations were answered");
        eventually(&what, || self.history.count() >= count);
    }

    pub fn advance(&self, by: u64) {
        self.reach(self.history.count() + by);
    }

    /// With all faults over: reads everything everywhere, checks the history, and then each
    /// version. Gives the number of versions.
    pub fn verify(&self) -> usize {
        let history = &self.history;
        let unanswered = history.unanswered.lock().unwrap().len();
        let credentials = self.credentials.lock().unwrap();
        for (service, api) in &self.doors {
            for skill in self.skills.iter().filter(|_| *service == Service::Registry) {
                skill.read_pointer(history, api);
                skill.read_bytes(history, api);
            }
            let recent = credentials.iter().rev().take(RECENT);
            for credential in recent.filter(|it| it.keeper() == *service) {
                credential.look(history, api, *service);
            }
        }
        let violations = history.violations();
        assert!(violations.is_empty(), "violations: {violations:#?}");
        let since = history.unanswered.lock().unwrap()[unanswered..].to_vec();
        assert!(since.is_empty(), "still failing: {since:#?}");

        // A run in which some kind of operation hardly ever worked would show nothing about it.
        let least = (history.count() / 1000).max(1);
        let answered = history.answered.lock().unwrap().clone();
        let is_varied =
            answered.len() == KINDS_OF_OPERATION && answered.values().all(|&count| count >= least);
        assert!(is_varied, "too little was done: {answered:#?}");

        thread::scope(|scope| {
            let audits = self.skills.iter().map(|skill| {
                let api = self.door(Service::Registry, &mut fastrand::Rng::new());
                scope.spawn(move || skill.audit(api))
            });
            let audits: Vec<_> = audits.collect();
            audits.into_iter().map(|it| it.join().unwrap()).sum()
        })
    }

    fn client(&self, mut random: fastrand::Rng) {
        let (history, random, mut own) = (&self.history, &mut random, None);
        while !self.is_over.load(Ordering::Relaxed) {
            let skill = &self.skills[random.usize(..SKILLS)];
            let registry = self.door(Service::Registry, random);
            match random.u8(..100) {
                0..12 => skill.publish(history, registry, random),
                12..16 => skill.roll_back(history, registry, random),
                16..19 => skill.delete(history, registry),
                19..47 => skill.read_pointer(history, registry),
                47..65 => skill.read_bytes(history, registry),
                65..70 => skill.read_history(history, registry),
                70..78 => own = self.make_or_end(own, random),
                _ => self.look_for_credential(random),
            }
        }
    }

    /// Gives the credential that this client has yet to end.
    fn make_or_end(
        &self,
        own: Option<Credential>,
        random: &mut fastrand::Rng,
    ) -> Option<Credential> {
        if let Some(own) = own {
            let is_gone = own.end(&self.history, self.door(own.keeper(), random));
            return (!is_gone).then_some(own);
        }
        let at = random.choice([Service::Auth, Service::Broker]).unwrap();
        let made = Credential::create(&self.history, self.door(at, random), at, random.u64(..))?;
        self.credentials.lock().unwrap().push(made.clone());
        Some(made)
    }

    fn look_for_credential(&self, random: &mut fastrand::Rng) {
        let all = self.credentials.lock().unwrap();
        let chosen = random.choice(all.iter().rev().take(RECENT)).cloned();
        drop(all);
        if let Some(credential) = chosen {
            let at = match credential {
                Credential::Token { .. } => random.choice(Service::ALL).unwrap(),
                Credential::Secret { .. } => credential.keeper(),
            };
            credential.look(&self.history, self.door(at, random), at);
        }
    }

    fn door(&self, service: Service, random: &mut fastrand::Rng) -> &Api {
        let doors: Vec<_> = self.doors.iter().filter(|it| it.0 == service).collect();
        &random.choice(doors).unwrap().1
    }
}
