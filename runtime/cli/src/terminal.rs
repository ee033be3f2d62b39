//! Asking the person at the terminal, and showing them how a download goes.

use std::{
    io::{self, IsTerminal, Write},
    sync::{Arc, LazyLock},
    time::Duration,
};

use bridle_crds::{Decision, Verdict};
use bridle_models::Weights;
use bridle_protocol::{audit::ApprovalDetail, models::Progress};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use tokio::sync::{Mutex, mpsc};

use crate::{
    output::{self, note},
    view,
};

/// The bound that the CRDs' schema puts on a decision's reason.
pub const MAX_REASON_CHARS: usize = 256;

/// Read on a thread of their own, so that a prompt can be given up.
static LINES: LazyLock<Mutex<mpsc::Receiver<String>>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel(64);
    std::thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|it| sender.blocking_send(it)));
    Mutex::new(receiver)
});

pub fn is_present() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// The line typed in reply, or `None` once input has ended.
pub async fn prompt(question: &str) -> Option<String> {
    const TYPE_AHEAD_GAP: Duration = Duration::from_millis(100);
    let mut lines = LINES.lock().await;
    // What was typed before the question appeared is not an answer to it.
    while let Ok(line) = tokio::time::timeout(TYPE_AHEAD_GAP, lines.recv()).await {
        line?;
    }
    write!(io::stderr(), "{question} ").ok()?;
    lines.recv().await.map(|line| line.trim().to_owned())
}

pub async fn confirm(question: &str) -> bool {
    let reply = prompt(&format!("{question} [y/N]")).await;
    reply.is_some_and(|reply| matches!(reply.to_lowercase().as_str(), "y" | "yes"))
}

/// For what can't be undone. With no terminal, only `--yes` will do.
pub async fn is_sure(yes: bool, question: &str) -> bool {
    yes || (is_present() && confirm(question).await)
}

/// Shows a request and asks for a decision. Anything short of a yes in time is a rejection.
pub async fn decide(request: &str, expires_at: Timestamp) -> Decision {
    let reject = |reason| Decision { verdict: Verdict::Reject, reason };
    note(request);
    if !is_present() {
        note("Denied: there is no terminal to approve it at.");
        return reject(Some("there is no terminal to approve it at".to_owned()));
    }
    let dialogue = async {
        if confirm("Approve?").await {
            return Decision { verdict: Verdict::Approve, reason: None };
        }
        let reason = prompt("Why not? Whoever asked sees this:").await.filter(|reason| !reason.is_empty());
        reject(reason.map(|reason| output::one_line(&reason, MAX_REASON_CHARS - 1)))
    };
    let time_left = Timestamp::now().duration_until(expires_at).try_into().unwrap_or_default();
    tokio::time::timeout(time_left, dialogue).await.unwrap_or_else(|_| {
        note("\nThe request has expired.");
        reject(Some("nobody decided in time".to_owned()))
    })
}

/// Local mode's approver.
pub async fn decide_locally(agent: String, request: ApprovalDetail) -> Decision {
    decide(&view::question(&agent, &request.summary, &request.action), request.expires_at).await
}

/// The weights that the environment names, with downloads reported on stderr: as a bar, or in a log as a few lines.
pub fn weights_with_progress() -> Weights {
    let shown = std::sync::Mutex::new((String::new(), None::<ProgressBar>));
    let on_progress = move |progress: &Progress| {
        let Ok(mut shown) = shown.lock() else { return };
        let (last_line, bar) = &mut *shown;
        if !io::stderr().is_terminal() {
            if *last_line != progress.to_string() {
                *last_line = progress.to_string();
                note(last_line);
            }
            return;
        }
        bar.get_or_insert_with(|| download_bar(progress)).set_position(progress.done);
        if let Some(finished) = bar.take_if(|_| progress.done >= progress.total) {
            finished.finish();
        }
    };
    Weights { on_progress: Some(Arc::new(on_progress)), ..Weights::from_env() }
}

fn download_bar(progress: &Progress) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}");
    ProgressBar::new(progress.total)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(format!("{} {}", progress.model, progress.file))
}
