use std::{
    cell::Cell,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use axum::http::Method;
use bridle_calibration::{
    Artifact, Bound, DEFAULT_CONFIDENCE, Entry, FILE_NAME, Goal, Judged, Profile, PublicKey, SigningKey,
    find_threshold, find_threshold_or_settle,
};
use bridle_crds::digest_of;
use bridle_eval::{Case, distinct_questions, read_cases, read_file};
use bridle_protocol::gate::{CalibrationState, Models, RouteModel, Trial, TrialRequest};
use clap::Args;
use futures::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use serde_json::json;

use crate::{
    Global,
    agent_client::AgentClient,
    output::{note, one_line},
    source::{Source, agent_name},
};

const DEFAULT_RATE: f64 = 0.1;
const PAUSES: [Duration; 3] = [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(4)];
/// With more failed turns than one in so many, the cases measure an outage and not the Agent.
const FAILURES_ONE_IN: usize = 50;
const PROGRESS_LINES: usize = 20;

#[derive(Args)]
pub struct Calibrate {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    /// Questions with their right answers, as JSON lines or CSV; - reads standard input
    #[arg(long, value_name = "FILE")]
    cases: PathBuf,
    /// The largest share of wrong answers among those released [default: the Agent's maxErrorRate, or 0.1]
    #[arg(long, value_name = "RATE", value_parser = share)]
    max_error_rate: Option<f64>,
    /// How sure the guarantee is: the share of all samples of cases whose threshold keeps to the rate [default: 0.8,
    /// or 0.5 with a warning if the cases prove no more]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    confidence: Option<f64>,
    /// Calibrate for the model that the Agent's route is rolling out, and keep the calibration in force beside it
    #[arg(long)]
    candidate: bool,
    /// Sign with this Ed25519 private key, in PEM
    #[arg(long, value_name = "FILE")]
    signing_key: Option<PathBuf>,
    /// How many cases to ask at once
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    concurrency: u8,
    /// Write what the Agent answered for each case to this file, as JSON lines
    #[arg(long, value_name = "FILE")]
    details: Option<PathBuf>,
    #[command(flatten)]
    source: Source,
}

fn share(text: &str) -> Result<f64, String> {
    // Rounded, so that the artifact's digest survives being written and read.
    let value = text.parse::<f64>().ok().map(|value| (value * 1e6).round() / 1e6);
    value.filter(|value| 0.0 < *value && *value < 1.0).ok_or_else(|| "must be above 0 and below 1, such as 0.1".into())
}

impl Calibrate {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        let name = self.agent.as_str();
        let cannot_read = |path: &Path| format!("cannot read {}", path.display());
        let cases = read_file(&self.cases)
            .map_err(anyhow::Error::from)
            .and_then(|bytes| Ok(distinct_questions(&read_cases(&bytes)?.cases)?));
        let cases = cases.with_context(|| cannot_read(&self.cases))?;
        let read_key =
            |path: &Path| Ok::<_, anyhow::Error>(SigningKey::from_pem(&bridle_text::decode(&read_file(path)?)?)?);
        let key =
            self.signing_key.as_deref().map(|path| read_key(path).with_context(|| cannot_read(path))).transpose()?;

        let work = async |agent: &AgentClient<'_>| self.calibrate(agent, &cases, key.as_ref()).await;
        let (config_map, artifact) = self.source.with_agent(name, global, work).await?;
        let mut metadata = json!({"name": config_map.unwrap_or_else(|| format!("{name}-calibration"))});
        if let Some(namespace) = &global.cluster.namespace {
            metadata["namespace"] = namespace.as_str().into();
        }
        let data = json!({FILE_NAME: serde_json::to_string_pretty(&artifact)? + "\n"});
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
        let yaml = serde_saphyr::to_string(&object)?;
        global.output.print(&object, || yaml)?;
        Ok(ExitCode::SUCCESS)
    }

    /// The artifact, and the ConfigMap that the Agent expects it in.
    async fn calibrate(
        &self,
        agent: &AgentClient<'_>,
        cases: &[Case],
        key: Option<&SigningKey>,
    ) -> Result<(Option<String>, Artifact)> {
        let state: CalibrationState = agent.get("calibration").await?;
        let goal = self.goal(&state, key)?;
        goal.check_size(cases.len())?;
        self.write_details(&[], &[])?;

        let trials = self.ask_all(agent, cases).await?;
        self.write_details(cases, &trials)?;
        ensure!(
            trials.iter().all(|trial| trial.fingerprint == state.fingerprint),
            "the Agent's settings changed while it was being calibrated; run this again"
        );
        let of = |model: fn(&Models) -> &Option<RouteModel>| {
            the_one(trials.iter().filter_map(|trial| model(&trial.models).as_ref()))
        };
        let models = Models { chat: of(|models| &models.chat)?, judge: of(|models| &models.judge)? };
        let judged: Vec<_> = cases.iter().zip(&trials).map(|(case, trial)| judge(case, trial)).collect();
        let asked = goal.confidence;
        let (bound, goal) = match self.confidence {
            Some(_) => (find_threshold(&judged, goal)?, goal),
            None => find_threshold_or_settle(&judged, goal)?,
        };
        report(bound, goal, &models);
        if goal.confidence < asked {
            note(format_args!(
                "warning: the cases do not prove the rate with confidence {asked}. For that, add cases or improve the \
                 Agent. With --confidence {asked}, this command accepts no less."
            ));
        }

        let entry = Entry {
            profile: Profile::of(judged.iter().map(|offers| offers.first().map(|offer| offer.confidence))),
            cases_digest: digest_of(&cases),
            max_error_rate: goal.max_error_rate,
            confidence: goal.confidence,
            models,
            bound,
        };
        let earlier = state.current.map(serde_json::from_value::<Artifact>).transpose()?.map(|current| current.entries);
        Ok((state.config_map, Artifact::new(state.fingerprint, earlier.unwrap_or_default(), entry, key)))
    }

    /// Refuses at once what the Agent would refuse in the end.
    fn goal(&self, state: &CalibrationState, key: Option<&SigningKey>) -> Result<Goal> {
        let max_error_rate = self.max_error_rate.or(state.max_error_rate).unwrap_or(DEFAULT_RATE);
        if let Some(asked) = state.max_error_rate.filter(|asked| *asked < max_error_rate) {
            bail!("--max-error-rate is above the Agent's spec.release.maxErrorRate of {asked}");
        }
        if let Some(public) = state.public_key.as_deref().map(PublicKey::from_pem).transpose()? {
            let is_its_key = key.is_some_and(|key| key.public() == public);
            ensure!(is_its_key, "give --signing-key the private key of the Agent's spec.release.calibrationKey");
        }
        ensure!(!self.candidate || state.has_candidate, "--candidate: no route of the Agent's is rolling out a model");
        Ok(Goal { max_error_rate, confidence: self.confidence.unwrap_or(DEFAULT_CONFIDENCE) })
    }

    async fn ask_all(&self, agent: &AgentClient<'_>, cases: &[Case]) -> Result<Vec<Trial>> {
        let (bar, done, failed) = (ProgressBar::new(cases.len() as u64), &Cell::new(0_usize), &Cell::new(0));
        let ask = async |(position, case): (usize, &Case)| {
            let trial = self.ask(agent, case).await?;
            if let Some(failure) = &trial.failure {
                failed.set(failed.get() + 1);
                let message = format!("{:?} failed: {failure}", one_line(&case.messages().concat(), 80));
                ensure!(
                    failed.get() <= cases.len() / FAILURES_ONE_IN,
                    "too many turns fail to calibrate on them; {message}"
                );
                bar.suspend(|| note(format_args!("warning: {message}")));
            }
            done.set(done.get() + 1);
            bar.inc(1);
            if !io::stderr().is_terminal() && done.get().is_multiple_of(cases.len().div_ceil(PROGRESS_LINES)) {
                note(format_args!("asked {} of {} cases", done.get(), cases.len()));
            }
            Ok((position, trial))
        };
        let trials = stream::iter(cases.iter().enumerate()).map(ask).buffer_unordered(self.concurrency.into());
        let trials: Result<Vec<_>> = trials.try_collect().await;
        bar.finish_and_clear();
        let mut trials = trials?;
        trials.sort_by_key(|(position, _)| *position);
        Ok(trials.into_iter().map(|(_, trial)| trial).collect())
    }

    async fn ask(&self, agent: &AgentClient<'_>, case: &Case) -> Result<Trial> {
        let request = TrialRequest { question: case.messages().concat(), candidate: self.candidate };
        for pause in PAUSES {
            match agent.send::<Trial>(Method::POST, "trials", &request).await {
                Ok(trial) if trial.failure.is_none() => return Ok(trial),
                _ => tokio::time::sleep(pause).await,
            }
        }
        agent.send(Method::POST, "trials", &request).await
    }

    fn write_details(&self, cases: &[Case], trials: &[Trial]) -> Result<()> {
        let Some(path) = &self.details else { return Ok(()) };
        let line = |(case, trial): (&Case, &Trial)| {
            let offer = |offer: &bridle_protocol::gate::Offer| json!({"answer": offer.answer, "confidence": offer.confidence, "right": case.accepts(&offer.answer)});
            let offers: Vec<_> = trial.offers.iter().map(offer).collect();
            format!(
                "{}\n",
                json!({"question": case.question, "answers": case.expect.answers, "offers": offers, "traceId": trial.trace_id})
            )
        };
        let lines: String = cases.iter().zip(trials).map(line).collect();
        std::fs::write(path, lines).with_context(|| format!("cannot write {}", path.display()))
    }
}

fn judge(case: &Case, trial: &Trial) -> Vec<Judged> {
    trial
        .offers
        .iter()
        .map(|offer| Judged { confidence: offer.confidence, is_right: case.accepts(&offer.answer) })
        .collect()
}

fn the_one<'a>(mut models: impl Iterator<Item = &'a RouteModel>) -> Result<Option<RouteModel>> {
    let Some(first) = models.next() else { return Ok(None) };
    let is_alone = models.all(|model| model.identity == first.identity);
    ensure!(
        is_alone,
        "ModelRoute {} changed its model while the Agent was being calibrated; run this again",
        first.route
    );
    Ok(Some(first.clone()))
}

fn report(Bound { threshold, tested, released, wrong }: Bound, goal: Goal, models: &Models) {
    for RouteModel { route, revision, model, .. } in models.chat.iter().chain(&models.judge) {
        note(format_args!("Calibrated for {model}, in revision {revision} of ModelRoute {route}."));
    }
    note(format_args!(
        "A threshold of {threshold} releases {released} of {tested} tested cases, and {wrong} of those are wrong. With \
         confidence {}, the share of wrong answers among those released is at most {}.",
        goal.confidence, goal.max_error_rate
    ));
}
