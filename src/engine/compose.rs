//! What one node asks of its model: the messages, and the caller's parameters merged with the step's.

use xxhash_rust::xxh64::xxh64;

use super::flow::Flow;
use super::graph::NodeId;
use crate::json::Json;
use crate::model::{Extract, Param};
use crate::number;
use crate::openai::body::{Body, Messages};
use crate::plan::cycled;
use crate::request::{Conversation, Provider, Reach, TOKEN_CAPS, reach_of};
use crate::text::Text;

/// Seeds stay below this, as some providers take only 32-bit signed numbers.
const SEED_RANGE: u64 = 1 << 31;

impl Flow {
    pub fn messages<'a>(&'a self, id: NodeId, conversation: &'a Conversation) -> Option<Messages<'a>> {
        let node = &self.nodes[id];
        let history = self.plan.roles[self.run_of(id).step].history_at(self.frame_of(id).depth);
        Some(Messages { conversation, history, prompt: node.prompt.as_ref()?, correction: node.correction.as_ref() })
    }

    /// The body without what depends on how the reply is fetched, and the key under which that reply is recorded.
    pub fn compose(&self, id: NodeId, provider: &Provider, model: &str) -> Option<(Body, String)> {
        let mut body = Body::new(model, &self.messages(id, self.plan.request.conversation.as_ref()?)?);
        for (name, value) in self.params(id) {
            body.set(provider.token_cap_name.filter(|_| TOKEN_CAPS.contains(&name)).unwrap_or(name), &value);
        }
        let choices = self.choices_to_ask_for(id).unwrap_or_default();
        let hash = choices.iter().chain([&provider.name]).fold(body.hash(), |hash, text| xxh64(text.as_bytes(), hash));
        let mut key = self.id_of(id) + "#";
        key.extend((0..16).rev().filter_map(|place| char::from_digit((hash >> (4 * place)) as u32 & 15, 16)));
        Some((body, key))
    }

    /// The choices that the whole reply is one of, unless the step asks for a format of its own.
    pub fn choices_to_ask_for(&self, id: NodeId) -> Option<&[String]> {
        let step = self.step_of(id);
        let Some(Extract::Choice(choices)) = &step.extract else { return None };
        (step.split.is_none() && step.params.iter().all(|(name, _)| name != "response_format")).then_some(choices)
    }

    fn params(&self, id: NodeId) -> Vec<(&str, Text)> {
        let answers = self.plan.roles[self.run_of(id).step].answers_at(self.frame_of(id).depth);
        let from_caller =
            self.plan.request.params.0.iter().filter(|(name, _)| answers || reach_of(name) == Reach::EveryCall);
        let from_step = self.step_of(id).params.iter().map(|(name, param)| (name, self.param_value(id, param)));
        let mut params: Vec<(&str, Text)> = Vec::new();
        for (name, value) in from_caller.map(|(name, value)| (name, value.clone())).chain(from_step) {
            let value = if name == "seed" { self.vary_seed(id, value) } else { value };
            let is_cap = TOKEN_CAPS.contains(&&**name);
            match params.iter_mut().find(|(earlier, _)| earlier == name || (is_cap && TOKEN_CAPS.contains(earlier))) {
                None => params.push((name, value)),
                // A cap and a stop are promises to the caller, so a step can add to them and not undo them.
                Some((_, cap)) if is_cap && number::parse(cap) < number::parse(&value) => {}
                Some((_, stops)) if name == "stop" => *stops = join_stops(stops, &value),
                Some((_, earlier)) => *earlier = value,
            }
        }
        params
    }

    fn param_value(&self, id: NodeId, param: &Param) -> Text {
        match param {
            Param::Json(value) => value.as_str().into(),
            Param::Knob(knob) => number::print(self.plan.knobs.values[*knob]).into(),
            Param::Cycle(list) => {
                cycled(list, self.nodes[id].asker_number).map(|param| self.param_value(id, param)).unwrap_or_default()
            }
        }
    }

    /// With one seed for all, nodes that have the same prompt would give the same sample.
    fn vary_seed(&self, id: NodeId, seed: Text) -> Text {
        match number::parse(&seed) {
            Some(seed) => (xxh64(self.id_of(id).as_bytes(), seed.to_bits()) % SEED_RANGE).to_string().into(),
            None => seed,
        }
    }
}

fn join_stops(first: &str, second: &str) -> Text {
    let mut stops = Vec::new();
    for given in [first, second].into_iter().filter_map(|stops| Json::parse(stops).ok()) {
        for stop in given.array().unwrap_or(vec![given]) {
            stops.extend(Some(stop.raw()).filter(|stop| !stops.contains(stop)));
        }
    }
    ["[", &stops.join(","), "]"].concat().into()
}
