//! The request for approval, and the artifacts that it is bound to.
//!
//! ```text
//! ruling ─▶ the request's digest ─▶ Release ─▶ the digests of the patch and the dossier ─▶ their content
//! ```
//!
//! A read checks the whole chain, so changing an artifact along with the digest beside it is found too.

use bridle_approval::{new_request, not_approved};
use bridle_crds::{ApprovalState, digest_of, sha256_hex, shorten, workflow::RunPhase};
use bridle_dossier::{Dossier, Reason};
use bridle_guard::Guard;
use bridle_protocol::task::{DOSSIER_JSON, DOSSIER_MARKDOWN, PATCH, PatchStatus, Release, TaskSummary};
use bridle_store::StoredRequest;

use crate::{Result, TaskError, Tasks, record::Record};

const MAX_TITLE_BYTES: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DossierForm {
    Json,
    Markdown,
}

impl Tasks {
    pub async fn dossier(&self, task: &TaskSummary, form: DossierForm) -> Result<Vec<u8>> {
        let digests = match self.request(task).await? {
            Some((_, release)) => Some(release.dossier),
            None => task.dossier.clone(),
        };
        let not_yet =
            || TaskError::NotYet(format!("the dossier is filed when the work ends, and it is {:?}", task.phase));
        let digests = digests.ok_or_else(not_yet)?;
        match form {
            DossierForm::Json => self.artifact(&task.id, DOSSIER_JSON, &digests.json).await,
            DossierForm::Markdown => self.artifact(&task.id, DOSSIER_MARKDOWN, &digests.markdown).await,
        }
    }

    /// The patch that approvers are, or were, asked about.
    pub async fn diff(&self, task: &TaskSummary) -> Result<Vec<u8>> {
        let (_, release) = self.request(task).await?.ok_or_else(|| no_patch(task))?;
        self.artifact(&task.id, PATCH, &release.patch.digest).await
    }

    /// The patch, once it is approved.
    pub async fn patch(&self, task: &TaskSummary) -> Result<Vec<u8>> {
        let (stored, release) = self.request(task).await?.ok_or_else(|| no_patch(task))?;
        if task.phase != RunPhase::Succeeded || stored.request.state != ApprovalState::Approved {
            let why = task.message.as_deref().unwrap_or_default();
            return Err(TaskError::NotYet(format!(
                "the patch is not approved, as the task is {:?}: {why}",
                task.phase
            )));
        }
        self.intact(&task.id, &release).await
    }

    pub(crate) async fn offer(&self, record: &mut Record, dossier: &Dossier) -> Result<()> {
        let (true, Some(change), Some(commit)) = (dossier.is_verified(), &dossier.change, &dossier.commit) else {
            return Err(TaskError::Invalid("the dossier says Verified, but not every gate has passed".to_owned()));
        };
        let id = record.task.id.clone();
        self.artifact(&id, PATCH, &change.digest).await?;
        let spec = self.spec(&id).await?;
        let count = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        let (files, added, removed) = (count(change.files.len()), count(change.added), count(change.removed));
        let patch = PatchStatus { digest: change.digest.clone(), files, added, removed };
        let release = Release {
            task: record.task.name.clone(),
            repository: spec.repository.url,
            commit: commit.clone(),
            patch: patch.clone(),
            dossier: record.file(dossier)?,
            tainted: dossier.tainted,
        };
        let (summary, requested_by) = (summary(&release, &spec.issue), record.task.requested_by.clone());
        record.task.patch = Some(patch);
        record.enter(RunPhase::Waiting, "AwaitingApproval", &summary);
        record.write.request = Some(StoredRequest {
            turn_id: path(&record.task),
            agent_id: id.clone(),
            root_id: id,
            request: new_request(summary, digest_of(&release), spec.approval.policy(), requested_by),
            action: serde_json::to_value(release)?,
            execution: None,
        });
        Ok(())
    }

    /// Ends a waiting task whose request is settled.
    pub(crate) async fn settle(&self, id: &str) -> Result<()> {
        let mut record = self.hold(id).await?;
        if record.task.phase != RunPhase::Waiting {
            return Ok(());
        }
        match self.outcome(&record.task).await {
            Ok(None) => return Ok(()),
            Ok(Some((phase, reason, message))) => record.enter(phase, reason, &message),
            Err(altered @ TaskError::Tampered(_)) => {
                record.write.withdrawal = Some(altered.to_string());
                record.enter(RunPhase::Failed, Reason::ArtifactTampered, &altered.to_string());
            }
            Err(error) => return Err(error),
        }
        record.commit().await
    }

    async fn outcome(&self, task: &TaskSummary) -> Result<Option<(RunPhase, String, String)>> {
        let (stored, release) = self.request(task).await?.ok_or_else(altered_request)?;
        let ruling = not_approved(&stored.request);
        Ok(match stored.request.state {
            ApprovalState::Pending => None,
            ApprovalState::Approved => {
                self.intact(&task.id, &release).await?;
                Some((RunPhase::Succeeded, "Approved".to_owned(), format!("The patch is released. {ruling}")))
            }
            state => Some((RunPhase::Failed, format!("Approval{state:?}"), ruling)),
        })
    }

    /// The current attempt's request, and what it is about.
    async fn request(&self, task: &TaskSummary) -> Result<Option<(StoredRequest, Release)>> {
        let Some(stored) = self.0.store.run_request(&task.id, &path(task)).await? else { return Ok(None) };
        let release = serde_json::from_value::<Release>(stored.action.clone()).map_err(|_| altered_request())?;
        let is_bound = digest_of(&stored.action) == stored.request.digest
            && (task.patch.as_ref(), task.dossier.as_ref()) == (Some(&release.patch), Some(&release.dossier))
            && task.progress.commit.as_ref() == Some(&release.commit);
        if is_bound { Ok(Some((stored, release))) } else { Err(altered_request()) }
    }

    /// The patch, if neither it nor the evidence for it has changed.
    async fn intact(&self, id: &str, release: &Release) -> Result<Vec<u8>> {
        self.artifact(id, DOSSIER_JSON, &release.dossier.json).await?;
        self.artifact(id, DOSSIER_MARKDOWN, &release.dossier.markdown).await?;
        self.artifact(id, PATCH, &release.patch.digest).await
    }

    async fn artifact(&self, id: &str, name: &str, digest: &str) -> Result<Vec<u8>> {
        let content = self.0.store.task_artifact(id, name).await?;
        let is_intact = |content: &Vec<u8>| sha256_hex(content) == digest || !Guard::ArtifactDigest.is_on();
        content.filter(is_intact).ok_or_else(|| TaskError::Tampered(name.to_owned()))
    }
}

fn path(task: &TaskSummary) -> String {
    format!("{}/{}", task.id, task.attempt)
}

fn altered_request() -> TaskError {
    TaskError::Tampered("that binds the approval".to_owned())
}

fn no_patch(task: &TaskSummary) -> TaskError {
    TaskError::NotYet(format!("no patch has passed the gates, and the task is {:?}", task.phase))
}

/// The issue comes last, so that cutting it hides nothing.
fn summary(Release { patch, commit, repository, tainted, .. }: &Release, issue: &str) -> String {
    let PatchStatus { files, added, removed, .. } = patch;
    let (flag, plural) = (if *tainted { "tainted " } else { "" }, if *files == 1 { "" } else { "s" });
    let title = issue.lines().map(str::trim).find(|line| !line.is_empty());
    let title = title.map(|line| format!(": {}", shorten(line, MAX_TITLE_BYTES))).unwrap_or_default();
    format!(
        "Release a {flag}patch of {files} file{plural} (+{added} -{removed}) on {commit:.12} of {repository}{title}"
    )
}
