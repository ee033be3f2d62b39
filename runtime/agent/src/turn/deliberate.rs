//! The gate's fifth stage: more candidates for an answer that is uncertain but recoverable.

use bridle_crds::agent::release::DeliberationSpec;
use bridle_gate::Report;
use bridle_protocol::{agent::Outcome, trace::StepKind};
use bridle_store::Result;
use serde_json::Value;

use super::{
    Turn,
    ground::{Bench, released},
    spent,
    state::{Draft, Role},
    step::Stopwatch,
    think::with_usage,
};
use crate::model::{ChatRequest, draft, prompt, text_protocol, traits};

/// Each candidate is asked in other words, so that they differ even from a model that doesn't sample.
const APPROACHES: [&str; 4] = [
    "Find the sentence of your sources that answers this, and reply with what it says, briefly.",
    "Reply in one short sentence, keeping to the wording and figures of your sources.",
    "Check each figure and name against your sources, and then reply briefly.",
    "Reply only with what your sources state outright, and leave out everything else.",
];
/// A call that has room for fewer tokens of reply is not made.
const MIN_REPLY_TOKENS: usize = 48;

impl Turn {
    /// The consensus, if there is one and it passes, or an abstention that overrules the first draft's.
    pub(super) async fn deliberate(&mut self, bench: &mut Bench<'_>, first: Report) -> Result<Option<Draft>> {
        let Some(budget) = self.spec().release.as_ref().and_then(|release| release.deliberation) else {
            return Ok(None);
        };
        let (watch, mut reports) = (Stopwatch::start(), vec![first]);
        let sampling = tokio::time::timeout(budget.timeout.into(), self.sample(bench, budget, &mut reports)).await;
        self.record_judge(bench);
        let ending = match sampling {
            Ok(sampled) => match sampled? {
                Some(abstention) => return Ok(Some(abstention)),
                None => "",
            },
            Err(_) => "; the time ran out",
        };
        let consensus = bridle_gate::consensus(&reports);
        let decision = match consensus {
            Some((_, votes)) => format!("{votes} of {} drafts are grounded and agree{ending}", reports.len()),
            None => format!("no consensus among {} drafts{ending}", reports.len()),
        };
        self.record(watch.step(StepKind::Deliberation, decision));
        let Some((report, _)) = consensus else { return Ok(None) };
        Ok(Some(self.admit(released(report)).await).filter(|draft| draft.outcome == Outcome::Answered))
    }

    async fn sample(
        &mut self,
        bench: &mut Bench<'_>,
        budget: DeliberationSpec,
        reports: &mut Vec<Report>,
    ) -> Result<Option<Draft>> {
        let before = spent(&self.steps).total();
        for (approach, number) in APPROACHES.iter().cycle().zip(1..=budget.candidates) {
            let left = u64::from(budget.max_tokens).saturating_sub(spent(&self.steps).total() - before);
            let follow_up = [prompt::message("user", &format!("{}\n\n{approach}", self.message))];
            let Some(text) = self.draft_again(StepKind::Deliberation, &follow_up, left as usize).await? else {
                continue;
            };
            match self.test(bench, &text).await {
                Ok(report) => reports.push(report),
                Err(abstention) => return Ok(Some(abstention)),
            }
            // The candidates that are left could no longer outvote it.
            let unasked = (budget.candidates - number) as usize;
            if bridle_gate::consensus(reports).is_some_and(|(_, votes)| votes > unasked + 1) {
                break;
            }
        }
        Ok(None)
    }

    /// Another draft from the same evidence, within `tokens`. It calls no tools, so nothing is done twice.
    pub(super) async fn draft_again(
        &mut self,
        kind: StepKind,
        follow_up: &[Value],
        tokens: usize,
    ) -> Result<Option<String>> {
        let (watch, agent, history) = (Stopwatch::start(), self.agent.clone(), self.history().await?);
        let Some(route) = agent.route() else { return Ok(None) };
        let known = *self.traits().lock();
        let by_text = agent.uses_text_protocol(known);
        let tokens = tokens.min(u64::from(agent.spec.max_tokens).saturating_sub(spent(&self.steps).total()) as usize);
        let added: usize = follow_up.iter().map(|message| prompt::estimate(&message.to_string())).sum();
        let window = known.window.min(tokens);
        let mut prompt =
            self.write_prompt(&history, by_text, window.saturating_sub(traits::reply_room(window) + added));
        let room = tokens.saturating_sub(prompt.tokens + added);
        if room < MIN_REPLY_TOKENS || self.engine.0.meter.check_budget(&agent, &self.state.user).is_err() {
            self.record(watch.step(kind, "there are too few tokens left for another draft"));
            return Ok(None);
        }
        // Some chat templates refuse two messages of the user's in a row.
        let last_asked = prompt.messages.pop_if(|last| last["role"] == "user" && follow_up[0]["role"] == "user");
        prompt.messages.extend_from_slice(follow_up);
        if let Some((asked, last)) =
            last_asked.filter(|_| !self.state.rounds.is_empty()).zip(prompt.messages.last_mut())
        {
            let [asked, more] = [&asked, &*last].map(|message| message["content"].as_str().unwrap_or_default());
            *last = prompt::message("user", &format!("{asked}\n\n{more}"));
        }
        // Some providers refuse a history of tool calls without the tools' definitions.
        let tools = if by_text || self.state.rounds.is_empty() { &[][..] } else { &agent.tools };
        let max_tokens = traits::reply_room(known.window).min(room);
        let request = ChatRequest { model: route, messages: &prompt.messages, tools, max_tokens };
        let reply =
            match self.gateway_for(Role::Chat).uncached().chat(self.caller(agent.is_high_risk()), &request, None).await
            {
                Ok(reply) => with_usage(reply, &request),
                Err(error) => {
                    self.record(watch.failed_step(kind, error));
                    return Ok(None);
                }
            };
        self.note_model(Role::Chat, route, &reply);
        let text = if by_text { text_protocol::parse(&reply.text).answer } else { reply.text.trim() };
        self.record(watch.model_step(kind, text, &reply));
        let (outcome, text) = draft::read(text);
        let is_draft = outcome == Outcome::Answered && reply.calls.is_empty() && !draft::admits_ignorance(text);
        Ok((is_draft && !text.is_empty()).then(|| text.to_owned()))
    }
}
