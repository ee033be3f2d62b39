//! An `agent` step: a turn of one of this runtime's Agents, or a call to an outside one.

use bridle_agent::outcome_is_unknown;
use bridle_crds::workflow::{AgentStep, OnSetback};
use bridle_protocol::agent::{self, Answer, MAX_MESSAGE_BYTES};
use bridle_store::RunWrite;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Attempt, placeholder};
use crate::schedule::{Fault, Outcome, Wait};

impl Attempt {
    pub(super) async fn ask(&self, spec: &AgentStep, message: String) -> Result<Outcome, Fault> {
        if self.run.request.no_llm {
            let answer = placeholder::text(&self.spec().name, "answer");
            return Ok(placeholder::outcome(Value::Object(answered(answer))));
        }
        match &spec.name {
            Some(name) => self.ask_ours(spec, name, message).await,
            None => self.ask_outside(spec, &message).await,
        }
    }

    async fn ask_ours(&self, spec: &AgentStep, name: &str, message: String) -> Result<Outcome, Fault> {
        check_message(&message)?;
        let (agents, store, path) = (&self.run.runs.0.agents, self.run.store(), self.path());
        let known = store.run_turn(&path).await?;
        let served = tokio::select! {
            biased;
            served = self.once_served(format!("Agent {name}"), agents.served(name)) => served,
            () = self.run.runs.0.draining.cancelled() => {
                let message = "the runtime is restarting".to_owned();
                return Ok(Outcome::Waits(Wait { blockers: Vec::new(), until: Some(Timestamp::now()), message }));
            }
        };
        // A new attempt would ask again for what the turn on record may have done.
        let agent = served.map_err(|fault| Fault { is_final: known.is_some(), ..fault })?;
        let turn_id = known.clone().unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
        if known.is_none() {
            store.write_run(&self.run.row.id, vec![RunWrite::Turn { path, turn_id: turn_id.clone() }]).await?;
        }
        let turn = || agents.ask_once(agent.clone(), self.user(), turn_id.clone(), message.clone());
        let answer = match self.in_time(turn()).await {
            Ok(answer) => answer.map_err(broken)?,
            Err(late) => {
                agents.cancel_turn(turn_id.clone()).await.map_err(broken)?;
                let answer = turn().await.map_err(broken)?;
                if answer.outcome == agent::Outcome::Failed && !outcome_is_unknown(&answer) {
                    return Err(late);
                }
                answer
            }
        };
        if answer.outcome == agent::Outcome::AwaitingApproval {
            let summary =
                answer.approvals.first().map(|awaited| format!("on the Agent {}: {}", awaited.agent, awaited.summary));
            return Ok(Outcome::Waits(Wait {
                blockers: vec![turn_id],
                until: None,
                message: summary.unwrap_or(answer.answer),
            }));
        }
        conclude(spec, answer, Some(format!("trace {turn_id}")))
    }

    async fn ask_outside(&self, spec: &AgentStep, message: &str) -> Result<Outcome, Fault> {
        let unanswered = |fault: Fault| if spec.idempotent { fault } else { Fault::outcome_unknown(fault.message) };
        if self.was_interrupted && !spec.idempotent {
            return Err(Fault::outcome_unknown("the runtime stopped while the outside agent was asked"));
        }
        let kit = self.kit().await?;
        let asked = self.in_time(kit.outside[&self.step].ask(message)).await.map_err(unanswered)?;
        let body = asked.map_err(|failure| {
            let fault = Fault::passing("AgentFailed", failure.text);
            if failure.outcome_unknown { unanswered(fault) } else { fault }
        })?;
        let Some(given) = serde_json::from_str::<Map<_, _>>(&body).ok().filter(|given| given.contains_key("answer"))
        else {
            return Err(Fault::passing("AgentFailed", "the reply is not a JSON object with `answer`"));
        };
        let mut reply = answered(String::new());
        reply.extend(given);
        judge(spec, reply, None)
    }
}

fn broken(error: bridle_agent::Error) -> Fault {
    match error {
        bridle_agent::Error::Store(error) if error.is_outage() => error.into(),
        error => Fault::lasting("AgentFailed", error),
    }
}

pub(super) fn check_message(message: &str) -> Result<(), Fault> {
    if message.trim().is_empty() || message.len() > MAX_MESSAGE_BYTES {
        let why = format!("agent.message must not be empty or over {} KiB", MAX_MESSAGE_BYTES >> 10);
        return Err(Fault::lasting("InvalidMessage", why));
    }
    Ok(())
}

/// The step's outcome, from the reply of a turn that has ended.
pub(super) fn conclude(spec: &AgentStep, answer: Answer, note: Option<String>) -> Result<Outcome, Fault> {
    if outcome_is_unknown(&answer) {
        return Err(Fault::lasting(Fault::OUTCOME_UNKNOWN, answer.reason.unwrap_or_default()));
    }
    let Answer { outcome, answer, citations, confidence, reason, .. } = answer;
    let mut reply = answered(answer);
    let rest = [json!(outcome), json!(citations), json!(confidence), json!(reason)];
    reply.extend(["outcome", "citations", "confidence", "reason"].map(String::from).into_iter().zip(rest));
    judge(spec, reply, note)
}

pub(super) fn answered(answer: String) -> Map<String, Value> {
    let values = [json!(agent::Outcome::Answered), json!(answer), json!([]), Value::Null, Value::Null];
    ["outcome", "answer", "citations", "confidence", "reason"].map(String::from).into_iter().zip(values).collect()
}

fn judge(spec: &AgentStep, mut reply: Map<String, Value>, note: Option<String>) -> Result<Outcome, Fault> {
    let is_blank = reply["answer"].is_null() || reply["answer"].as_str().is_some_and(|text| text.trim().is_empty());
    if reply["outcome"] == "Answered" && is_blank {
        reply["outcome"] = json!(agent::Outcome::Abstained);
    }
    let outcome = reply["outcome"].as_str().unwrap_or_default();
    let why = reply["reason"].as_str().or(reply["answer"].as_str()).unwrap_or("it gave no answer");
    match (outcome, spec.on_no_answer) {
        ("Answered", _) => {}
        ("Abstained" | "Refused" | "NeedsClarification", OnSetback::Continue) => reply["answer"] = Value::Null,
        ("Abstained" | "Refused" | "NeedsClarification", OnSetback::Fail) => {
            return Err(Fault::passing("NoAnswer", format!("{outcome}: {why}")));
        }
        ("Failed", _) => return Err(Fault::passing("AgentFailed", why)),
        _ => {
            return Err(Fault::lasting(
                "AgentFailed",
                format!("a step can't go on from the outcome {}", reply["outcome"]),
            ));
        }
    }
    Ok(Outcome::Done { result: Value::Object(reply), note })
}
