//! Looking a name up, and guessing which name a misspelt one stands for.

use std::collections::HashMap;

/// Up to this many names, a scan beats hashing.
const FEW: usize = 12;

/// Names in the order in which they were added. Of equal names, the first is found.
#[derive(Default)]
pub struct Names<'a> {
    list: Vec<&'a str>,
    beyond_few: Option<HashMap<&'a str, usize>>,
}

impl<'a> Names<'a> {
    pub fn find(&self, name: &str) -> Option<usize> {
        let among_few = self.list.iter().take(FEW).position(|known| *known == name);
        among_few.or_else(|| self.beyond_few.as_ref()?.get(name).copied())
    }

    /// Adds `name`, and tells whether it is the first of its kind.
    pub fn add(&mut self, name: &'a str) -> bool {
        let is_new = self.find(name).is_none();
        if is_new && self.list.len() >= FEW {
            self.beyond_few.get_or_insert_default().insert(name, self.list.len());
        }
        self.list.push(name);
        is_new
    }

    pub fn all(&self) -> &[&'a str] {
        &self.list
    }
}

/// Finds the nearest name. It gives up after a fixed amount of work, so that many mistakes among many names stay cheap.
pub struct Speller {
    work_left: usize,
}

impl Default for Speller {
    fn default() -> Self {
        Self { work_left: 4_000_000 }
    }
}

impl Speller {
    /// The place in `known` of the name that is a slip away from `name`, case and punctuation aside.
    pub fn nearest(&mut self, name: &str, known: &[&str]) -> Option<usize> {
        let name = letters(name);
        let length = name.chars().count();
        let mut best = None;
        let mut allowed = (length + 1) / 4 + usize::from(length == 6);
        for (index, candidate) in known.iter().enumerate() {
            self.work_left = self.work_left.saturating_sub(64 + (name.len() + 1).saturating_mul(candidate.len()));
            if self.work_left == 0 || name.is_empty() {
                return None;
            }
            let distance = strsim::osa_distance(&name, &letters(candidate));
            if distance == 0 || (length == 2 && name.chars().rev().eq(candidate.chars())) {
                return Some(index);
            }
            if distance <= allowed {
                (best, allowed) = (Some(index), distance - 1);
            }
        }
        best
    }
}

pub fn letters(name: &str) -> String {
    let is_decoration = |c: char| c <= ' ' || c.is_ascii_punctuation() || matches!(c, '\u{a0}' | '‘'..='„');
    name.chars().filter(|c| !is_decoration(*c)).map(|c| c.to_ascii_lowercase()).collect()
}
