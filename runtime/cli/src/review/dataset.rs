//! `bridle dataset export`: a folder of training examples, with the holdout that they were checked against.

use std::{
    collections::{BTreeMap, HashMap},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use axum::http::Method;
use bridle_crds::{digest_of, sha256_hex};
use bridle_eval::{Case, Suite};
use bridle_review::{
    Item,
    dataset::{self, LeftOut, MAX_PROMPTS, Prompt, Prompts, PromptsRequest, Selection, Why},
};
use clap::{Args, Subcommand};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{NO_CASES, json_lines, reviewed};
use crate::{
    Global,
    agent_client::AgentClient,
    output::{counted, note, table},
    source::{Source, agent_name},
};

const VERSION: u32 = 1;
const INDEX: &str = "dataset.json";
const HOLDOUT: &str = "holdout.jsonl";
const HOLDOUT_SHARE: f64 = 0.2;

#[derive(Subcommand)]
pub enum Dataset {
    /// Write an Agent's reviewed cases as SFT and DPO examples, without repeats and without the holdout
    Export(Export),
}

#[derive(Args)]
pub struct Export {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    /// The folder to write. An earlier export there is replaced, and its holdout is kept
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// A suite or a file of cases that must never be trained on [default: the folder's, or at first a fifth of the cases]
    #[arg(long, value_name = "FILE")]
    holdout: Option<PathBuf>,
    #[command(flatten)]
    source: Source,
}

/// The content of `dataset.json`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    version: u32,
    agent: String,
    /// Its digest is that of the cases as they read, however their file is saved.
    holdout: Listed,
    files: BTreeMap<String, Listed>,
    /// The item behind each line of `sft.jsonl`.
    items: Vec<String>,
    left_out: Vec<LeftOut>,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    count: usize,
    digest: String,
}

impl Dataset {
    pub async fn run(self, global: &Global) -> Result<()> {
        let Self::Export(export) = self;
        let (name, holdout) = (export.agent.as_str(), export.frozen_holdout()?);
        let index = export.source.with_agent(name, global, async |agent| export.write(agent, holdout).await).await?;
        global.output.print(&index, || view(&export.to, &index))
    }
}

fn holdout_digest(cases: &[Case]) -> String {
    let mut asked: Vec<_> = cases.iter().map(|case| (case.messages(), &case.expect.answers)).collect();
    asked.sort();
    format!("sha256:{}", digest_of(&asked))
}

impl Export {
    /// `None` if there is none yet.
    fn frozen_holdout(&self) -> Result<Option<Vec<Case>>> {
        let cannot_read = |path: &Path| format!("cannot read {}", path.display());
        let path = self.to.join(INDEX);
        let earlier = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(
                bytes.and_then(|it| Ok(serde_json::from_slice::<Index>(&it)?)).with_context(|| cannot_read(&path))?,
            ),
        };
        let own = self.to.join(HOLDOUT);
        let Some(path) = self.holdout.as_ref().or((earlier.is_some() || own.exists()).then_some(&own)) else {
            return Ok(None);
        };
        let read = |path: &Path| Suite::open(path).with_context(|| cannot_read(path));
        let Suite { cases, warnings, .. } = read(path)?;
        warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
        let frozen = match earlier {
            Some(earlier) if earlier.version != VERSION => {
                bail!("{} has a dataset of another version", self.to.display())
            }
            Some(earlier) => Some(earlier.holdout.digest),
            None if own.exists() => Some(holdout_digest(&read(&own)?.cases)),
            None => None,
        };
        ensure!(
            frozen.is_none_or(|frozen| frozen == holdout_digest(&cases)),
            "the holdout of {} is frozen, and {} has other cases; a new holdout needs a new folder",
            self.to.display(),
            path.display()
        );
        Ok(Some(cases))
    }

    async fn write(&self, agent: &AgentClient<'_>, holdout: Option<Vec<Case>>) -> Result<Index> {
        let items = reviewed(agent).await?;
        ensure!(!items.is_empty(), NO_CASES);
        let holdout = match holdout {
            Some(holdout) => holdout,
            None => bridle_eval::read_cases(&json_lines(&dataset::carve(&items, HOLDOUT_SHARE))?)?.cases,
        };
        let asked: Vec<_> = holdout.iter().map(|case| (case.id.as_str(), case.messages())).collect();
        let asked: Vec<_> =
            asked.iter().flat_map(|(id, all)| all.iter().map(|message| (*id, message.as_str()))).collect();
        let Selection { training, left_out } = dataset::select(&items, &asked);
        ensure!(!training.is_empty(), "every reviewed case is in the holdout or near it: review some more");

        let by_id: HashMap<_, _> = items.iter().map(|item| (&item.id, item)).collect();
        let scored = holdout.iter().filter(|case| case.turns.is_empty() && case.expect.answers.is_some());
        let scored: Vec<_> = scored.filter_map(|case| Some((case, case.question.as_deref()?))).collect();
        let trained = training.iter().filter_map(|item| Some((item.case()?.question.as_str(), Some(*item))));
        let sources: Vec<(&str, Option<&Item>)> =
            trained.chain(scored.iter().map(|(case, question)| (*question, by_id.get(&case.id).copied()))).collect();

        let Prompts { system, tools } = prompts(agent, sources.iter().map(|(question, _)| *question)).await?;
        let prompt = |((question, item), system): (_, _)| Prompt { system, tools: &tools, question, item };
        let prompts: Vec<_> = sources.into_iter().zip(system.iter().map(String::as_str)).map(prompt).collect();
        let (trained, held) = prompts.split_at(training.len());
        let held = held
            .iter()
            .zip(&scored)
            .map(|(prompt, (case, _))| prompt.row([("id", json!(case.id)), ("answers", json!(case.expect.answers))]));

        std::fs::create_dir_all(&self.to).with_context(|| format!("cannot make {}", self.to.display()))?;
        if !self.to.join(HOLDOUT).exists() {
            self.save(HOLDOUT, &json_lines(&holdout)?)?;
        }
        let mut files = BTreeMap::new();
        for (name, rows) in [
            ("sft.jsonl", trained.iter().filter_map(|prompt| prompt.sft()).collect::<Vec<_>>()),
            ("dpo.jsonl", trained.iter().filter_map(|prompt| prompt.dpo()).collect()),
            ("holdout-prompts.jsonl", held.collect()),
        ] {
            let bytes = json_lines(&rows)?;
            self.save(name, &bytes)?;
            files
                .insert(name.to_owned(), Listed { count: rows.len(), digest: format!("sha256:{}", sha256_hex(bytes)) });
        }
        let index = Index {
            version: VERSION,
            agent: agent.name.clone(),
            holdout: Listed { count: holdout.len(), digest: holdout_digest(&holdout) },
            files,
            items: training.iter().map(|item| item.id.clone()).collect(),
            left_out,
        };
        self.save(INDEX, &serde_json::to_vec_pretty(&index)?)?;
        Ok(index)
    }

    /// Whole or not at all, and for its owner alone to read.
    fn save(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.to.join(name);
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.to)?;
            file.write_all(bytes)?;
            file.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}

async fn prompts<'a>(agent: &AgentClient<'_>, questions: impl Iterator<Item = &'a str>) -> Result<Prompts> {
    let (mut all, questions) = (Prompts::default(), questions.map(str::to_owned).collect::<Vec<_>>());
    for batch in questions.chunks(MAX_PROMPTS) {
        let request = PromptsRequest { questions: batch.to_vec() };
        let Prompts { system, tools } = agent.send(Method::POST, "review/prompts", &request).await?;
        ensure!(system.len() == batch.len(), "the runtime wrote too few prompts");
        all.system.extend(system);
        all.tools = tools;
    }
    Ok(all)
}

fn view(folder: &Path, index: &Index) -> String {
    let files = index.files.iter().map(|(name, file)| (name.as_str(), file)).chain([(HOLDOUT, &index.holdout)]);
    let rows = files.map(|(name, file)| [folder.join(name).display().to_string(), file.count.to_string()]);
    let [duplicate, near_duplicate, held, near_held] =
        [Why::Duplicate, Why::NearDuplicate, Why::InHoldout, Why::NearHoldout]
            .map(|why| index.left_out.iter().filter(|left| left.why == why).count());
    format!(
        "{}\nLeft out: {}, {}, {held} in the holdout and {near_held} near it. {INDEX} lists them.",
        table(["FILE", "LINES"], rows),
        counted(duplicate, "duplicate"),
        counted(near_duplicate, "near duplicate"),
    )
}
