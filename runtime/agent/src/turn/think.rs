//! The model's half of the loop: one call, which ends in tool calls or in a draft.

use bridle_calibration::Fault;
use bridle_crds::{agent::ToolProtocol, shorten};
use bridle_protocol::{
    agent::{Outcome, StreamEvent},
    trace::{Step, StepKind, Tokens},
};
use bridle_store::{Exchange, Result};
use serde_json::Value;

use super::{
    Next, Turn, spent,
    state::{Call, CallState, Draft, Phase, Role, Round},
    step::Stopwatch,
};
use crate::{
    ModelError,
    model::{
        Caller, ChatRequest, Reply, ToolCall,
        draft::{self, Filter},
        prompt::{self, Material, Prompt},
        text_protocol,
        traits::{self, Lesson, Traits},
    },
};

/// Room for a verdict or a rewritten question, after a little thinking.
pub(super) const BRIEF_REPLY_TOKENS: usize = 400;
const MAX_THOUGHT_BYTES: usize = 4096;

impl Turn {
    pub(super) async fn think(&mut self) -> Result<Next> {
        let agent = self.agent.clone();
        // A turn can outlive the revision that started it.
        let Some(route) = agent.route() else { return Ok(Next::Enter(Phase::Read)) };
        let history = self.history().await?;
        self.refresh_traits(route);
        let known = *self.traits().lock();
        let text_protocol = agent.uses_text_protocol(known);
        let tokens_left = u64::from(agent.spec.max_tokens).saturating_sub(spent(&self.steps).total()) as usize;
        let window = known.window.min(tokens_left);
        let prompt = self.write_prompt(&history, text_protocol, window - traits::reply_room(window));
        if prompt.tokens >= tokens_left {
            return Ok(self.out_of_tokens());
        }
        let request = ChatRequest {
            model: route,
            messages: &prompt.messages,
            tools: if text_protocol { &[] } else { &agent.tools },
            max_tokens: traits::reply_room(known.window).clamp(1, tokens_left - prompt.tokens),
        };
        let (watch, mut filter) = (Stopwatch::start(), Filter::new(text_protocol));
        let lesson = match self.call_model(&request, &mut filter).await {
            Ok(reply) => {
                self.note_model(Role::Chat, route, &reply);
                let Some(window) = traits::window_reached(known.window, &reply) else {
                    self.state.passages[..prompt.passages].iter_mut().for_each(|passage| passage.shown = true);
                    return Ok(self.take_reply(watch, reply, text_protocol, &filter));
                };
                self.record(watch.model_step(StepKind::Model, "the context filled up before the reply ended", &reply));
                Ok(Lesson::Window(window))
            }
            Err(error) => {
                self.record(watch.failed_step(StepKind::Model, &error));
                let may_use_text = agent.spec.tool_protocol == ToolProtocol::Auto && !request.tools.is_empty();
                let least_tokens = self.write_prompt(&history, text_protocol, 0).tokens;
                let lesson = match &error {
                    ModelError::NoNativeTools(_) if may_use_text => Some(Lesson::NoNativeTools),
                    // One huge message says nothing about the window, and must not shrink it for other users.
                    ModelError::ContextLength(complaint) => traits::shrink(known.window, prompt.tokens, complaint)
                        .filter(|smaller| least_tokens < *smaller)
                        .map(Lesson::Window),
                    _ => None,
                };
                lesson.ok_or(error)
            }
        };
        self.take_back(&filter);
        Ok(match lesson {
            // Trying again has an end, as each lesson makes the input smaller or plainer.
            Ok(lesson) => {
                self.traits().lock().learn(lesson);
                Next::Enter(Phase::Think)
            }
            Err(ModelError::PinNotServed(_)) => Next::End(self.uncalibrated(&Fault::OtherModel(route.to_owned()))),
            Err(ModelError::Filtered) => Next::End(Draft::refused("The provider's content filter stopped it.")),
            Err(error) => Next::End(Draft::failed(format!("The model call failed: {error}"))),
        })
    }

    fn out_of_tokens(&self) -> Next {
        let limit = self.agent.spec.max_tokens;
        Next::End(Draft::failed(format!("The turn reached its limit of {limit} tokens (maxTokens).")))
    }

    pub(super) fn write_prompt(&self, history: &[Exchange], text_protocol: bool, budget: usize) -> Prompt {
        let material = Material {
            spec: self.spec(),
            tools: &self.agent.tools,
            text_protocol,
            intent: self.state.intent,
            memory: &self.state.memory,
            history,
            passages: &self.state.passages[..self.state.retrieved],
            message: &self.message,
            rounds: &self.state.rounds,
        };
        prompt::write(material, budget)
    }

    async fn call_model(&self, request: &ChatRequest<'_>, filter: &mut Filter) -> Result<Reply, ModelError> {
        let mut show =
            |text: &str| filter.push(text).into_iter().for_each(|text| self.tell(StreamEvent::Delta { text }));
        let streams = self.listener.is_some() && !self.withholds_drafts();
        let on_text = streams.then_some(&mut show as &mut (dyn FnMut(&str) + Send));
        let reply = self.gateway_for(Role::Chat).chat(self.caller(self.agent.is_high_risk()), request, on_text).await?;
        Ok(with_usage(reply, request))
    }

    /// A call outside the loop, for a short reply that is not shown to the user.
    pub(super) async fn ask_briefly(
        &self,
        route: &str,
        messages: &[Value],
        high_risk: bool,
    ) -> Result<Reply, ModelError> {
        let request = ChatRequest { model: route, messages, tools: &[], max_tokens: BRIEF_REPLY_TOKENS };
        let caller = self.caller(high_risk || self.agent.is_high_risk());
        let gateway = self.staged_gateway(Some(route)).unwrap_or_else(|| self.engine.0.gateway.clone());
        Ok(with_usage(gateway.chat(caller, &request, None).await?, &request))
    }

    pub(super) fn caller(&self, high_risk: bool) -> Caller<'_> {
        // A rehearsal meets a model that is on trial only by asking for it.
        self.agent.caller(&self.thread_id, high_risk || !self.is_real())
    }

    fn take_reply(&mut self, watch: Stopwatch, mut reply: Reply, text_protocol: bool, filter: &Filter) -> Next {
        self.state.request_id = reply.request_id.clone();
        let native_calls = std::mem::take(&mut reply.calls);
        let (thought, calls, answer) = if !native_calls.is_empty() {
            (reply.text.trim(), native_calls, "")
        } else if text_protocol {
            let parsed = text_protocol::parse(&reply.text);
            (parsed.thought, parsed.calls, parsed.answer)
        } else {
            ("", native_calls, reply.text.trim())
        };
        let names: Vec<_> = calls.iter().map(|call| call.name.as_str()).collect();
        let observation = if calls.is_empty() { answer.to_owned() } else { format!("calls {}", names.join(", ")) };
        let noted = [thought, reply.reasoning.trim()].into_iter().find(|text| !text.is_empty());
        let noted = noted.map(|text| shorten(text, MAX_THOUGHT_BYTES));
        self.record(Step { thought: noted, ..watch.model_step(StepKind::Model, observation, &reply) });

        self.state.gate.ended_by_model = true;
        if calls.is_empty() {
            return Next::Enter(Phase::Release(draft_of(answer, reply.is_cut_short())));
        }
        self.take_back(filter);
        // No tool runs unless the model will get to see its result.
        let (max_steps, max_tokens) = (self.agent.spec.max_steps, self.agent.spec.max_tokens);
        if self.state.rounds.len() + 1 >= max_steps as usize {
            return Next::End(Draft::failed(format!("The turn reached its limit of {max_steps} steps (maxSteps).")));
        }
        if spent(&self.steps).total() >= u64::from(max_tokens) {
            return self.out_of_tokens();
        }
        self.state.gate.ended_by_model = false;
        let calls = propose(calls, self.state.rounds.len());
        self.state.rounds.push(Round { thought: shorten(thought, MAX_THOUGHT_BYTES), calls });
        Next::Enter(Phase::Act)
    }

    /// Has a stream's client drop the text that it was shown.
    fn take_back(&self, filter: &Filter) {
        if filter.has_shown_text() {
            self.tell(StreamEvent::Reset);
        }
    }

    fn refresh_traits(&self, route: &str) {
        if self.agent.traits.lock().claim_refresh() {
            let (agent, gateway, route) = (self.agent.clone(), self.engine.0.gateway.clone(), route.to_owned());
            tokio::spawn(async move {
                if let Ok(window) = gateway.look_up(&route).await {
                    *agent.traits.lock() = Traits::new(window);
                }
            });
        }
    }
}

/// The cap on tokens must hold for a server that reports none.
pub(super) fn with_usage(mut reply: Reply, request: &ChatRequest<'_>) -> Reply {
    if reply.tokens.is_none() {
        let input: usize =
            request.messages.iter().chain(request.tools).map(|part| prompt::estimate(&part.to_string())).sum();
        let calls: usize = reply.calls.iter().map(|call| prompt::estimate(&call.arguments)).sum();
        reply.tokens = Some(Tokens { input: input as u64, output: (prompt::estimate(&reply.text) + calls) as u64 });
    }
    reply
}

/// Gives each call an id of its own, as some servers send none.
fn propose(proposals: Vec<ToolCall>, round: usize) -> Vec<Call> {
    let mut calls: Vec<Call> = Vec::new();
    for mut proposal in proposals {
        if proposal.id.is_empty() || calls.iter().any(|call| call.proposal.id == proposal.id) {
            proposal.id = format!("call{round:03}{:02}", calls.len());
        }
        calls.push(Call { proposal, state: CallState::Proposed });
    }
    calls
}

fn draft_of(text: &str, cut_short: bool) -> Draft {
    match draft::read(text) {
        (Outcome::Abstained, "") => Draft::abstained("The model found no answer."),
        (Outcome::Abstained, why) => Draft::abstained(why),
        (_, "") if cut_short => Draft::failed("The model ran out of tokens before it wrote a reply."),
        (_, "") => Draft::failed("The model's reply is empty."),
        (Outcome::NeedsClarification, question) => {
            Draft::new(Outcome::NeedsClarification, question).because("The request is ambiguous.")
        }
        (outcome, text) if cut_short => {
            Draft::new(outcome, text).because("The reply was cut short at its token limit.")
        }
        (outcome, text) => Draft::new(outcome, text),
    }
}
