//! Looking for the ships and guns of each rule on the wall, on other threads.
//!
//! Every rule gets a glance first, so that the wall fills quickly, and then a longer look.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use glidefield_engine::Cancel;
use glidefield_model::Rule;
use glidefield_search::{Scouted, scout};

/// The time that each rule is given in each round.
const ROUNDS: [Duration; 2] = [Duration::from_millis(25), Duration::from_millis(250)];

/// How well worth breeding from a rule is: first by its guns and the different speeds of its ships, and then by its
/// kinds of ship. It is 0 if it has neither.
pub(crate) fn promise(found: &Scouted) -> usize {
    let mut speeds: Vec<String> = found.ships.iter().filter_map(|ship| ship.speed).map(|it| it.to_string()).collect();
    speeds.sort();
    speeds.dedup();
    100 * (speeds.len() + found.guns.len()) + found.ships.len().min(99)
}

/// What has been found under each rule so far. Dropping this ends the looking.
pub(crate) struct Scouts {
    pub found: Vec<Scouted>,
    /// How many looks have yet to be reported.
    left: usize,
    reports: Receiver<(usize, Scouted)>,
    cancel: Cancel,
}

impl Drop for Scouts {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Scouts {
    /// Starts to look at `rules`, in order, on all cores but one.
    pub(crate) fn start(rules: &[Rule]) -> Self {
        let (sender, reports) = mpsc::channel();
        let cancel = Cancel::default();
        let threads = (glidefield_process::machine::threads(None) - 1).clamp(1, rules.len().max(1));
        for thread in 0..threads {
            let share: Vec<(usize, Rule)> = rules.iter().cloned().enumerate().skip(thread).step_by(threads).collect();
            let sender = sender.clone();
            let cancel = cancel.clone();
            std::thread::spawn(move || {
                for time in ROUNDS {
                    for (board, rule) in &share {
                        if sender.send((*board, scout(rule, time, &cancel))).is_err() {
                            return;
                        }
                    }
                }
            });
        }
        Self { found: vec![Scouted::default(); rules.len()], left: ROUNDS.len() * rules.len(), reports, cancel }
    }

    /// Takes in the reports that have come.
    pub(crate) fn update(&mut self) {
        for (board, found) in self.reports.try_iter() {
            self.left -= 1;
            // Both rounds begin with the same soups, so the one that has got further has seen all that the other has.
            if promise(&found) >= promise(&self.found[board]) {
                self.found[board] = found;
            }
        }
    }

    pub(crate) fn is_looking(&self) -> bool {
        self.left > 0
    }
}
