//! What expressions can read while a run works.

use serde_json::Value;

use crate::Object;

/// The outputs of a run's steps, by their index in the spec.
pub trait StepOutputs {
    /// `None` for a step that was skipped.
    fn outputs(&self, step: usize) -> Option<&Value>;
}

impl StepOutputs for Vec<Option<Value>> {
    fn outputs(&self, step: usize) -> Option<&Value> {
        self.get(step)?.as_ref()
    }
}

/// Everything is borrowed, so an evaluation costs only what it reads.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub inputs: &'a Object,
    pub steps: &'a dyn StepOutputs,
    /// In a `forEach`, the item's index and the item.
    pub item: Option<(usize, &'a Value)>,
    /// In a loop, the round's number, from 1, and the outputs of the round before.
    pub round: Option<(u32, Option<&'a Value>)>,
}

impl<'a> Scope<'a> {
    pub fn new(inputs: &'a Object, steps: &'a dyn StepOutputs) -> Self {
        Self { inputs, steps, item: None, round: None }
    }

    pub fn with_item(self, index: usize, item: &'a Value) -> Self {
        Self { item: Some((index, item)), ..self }
    }

    pub fn with_round(self, number: u32, previous: Option<&'a Value>) -> Self {
        Self { round: Some((number, previous)), ..self }
    }
}
