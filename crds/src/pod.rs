//! How one of Bridle's pods is doing, as the operator and `bridle doctor` both tell it.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodCondition};

pub fn is_ready(pod: &Pod) -> bool {
    pod.metadata.deletion_timestamp.is_none() && condition(pod, "Ready").is_some_and(|ready| ready.status == "True")
}

/// Completes "The pod NAME ...".
pub fn fault(pod: &Pod) -> Option<String> {
    let status = pod.status.as_ref()?;
    if let Some(scheduled) = condition(pod, "PodScheduled").filter(|scheduled| scheduled.status == "False") {
        return Some(format!("can't be scheduled: {}", text(&scheduled.message)));
    }
    if status.phase.as_deref() == Some("Failed") && status.reason.is_some() {
        return Some(format!("failed: {}: {}", text(&status.reason), text(&status.message)));
    }
    let mut starting = status.init_container_statuses.iter().flatten().filter(|container| !container.ready);
    starting.find_map(container_fault).or_else(|| status.container_statuses.iter().flatten().find_map(container_fault))
}

fn container_fault(container: &ContainerStatus) -> Option<String> {
    let ended =
        [&container.state, &container.last_state].into_iter().flatten().find_map(|state| state.terminated.as_ref());
    let waiting = container.state.as_ref().and_then(|state| state.waiting.as_ref());
    let stuck = waiting.filter(|waiting| {
        !matches!(text(&waiting.reason), "ContainerCreating" | "PodInitializing" | "CrashLoopBackOff")
    });
    if let Some(stuck) = stuck {
        return Some(format!("can't start: {}: {}", text(&stuck.reason), text(&stuck.message)));
    }
    let ended = ended.filter(|ended| ended.exit_code != 0)?;
    // The pods fall back to their logs for a termination message, and an error is the last thing that they print.
    let last_words = text(&ended.message).trim_end();
    let last_words = &last_words[last_words.rfind("Error: ").unwrap_or(last_words.len())..];
    Some(format!("exited with code {} ({}). {last_words}", ended.exit_code, text(&ended.reason)).trim_end().to_owned())
}

fn condition<'a>(pod: &'a Pod, kind: &str) -> Option<&'a PodCondition> {
    pod.status.as_ref()?.conditions.iter().flatten().find(|condition| condition.type_ == kind)
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}
