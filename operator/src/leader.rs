//! Elects one replica by a Lease. Every write names the version that was read, so only one claim can succeed.

use std::{sync::LazyLock, time::Duration};

use anyhow::anyhow;
use bridle_crds::names;
use bridle_process::describe;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{Api, Client, api::PostParams};
use prometheus::{IntGauge, register_int_gauge};
use tokio::time::{sleep, timeout};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

const LEASE_SECONDS: i32 = 15;
const RENEW_EVERY: Duration = Duration::from_secs(5);
/// A standby looks this often, so that a Lease that is handed over is taken long before it would have ended.
const RETRY: Duration = Duration::from_secs(1);
const CALL_TIMEOUT: Duration = Duration::from_secs(5);
const RELEASE_TIMEOUT: Duration = Duration::from_secs(3);

static LEADING: LazyLock<IntGauge> = LazyLock::new(|| {
    register_int_gauge!("bridle_operator_leader", "1 while this replica leads.").expect("the metric's name is unique")
});

/// Runs `work` while this pod holds the lease, and hands the lease over at shutdown.
pub async fn while_leading(
    client: Client,
    namespace: &str,
    pod: &str,
    shutdown: CancellationToken,
    work: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    LEADING.set(0);
    let candidate = Candidate { leases: Api::namespaced(client, namespace), pod: pod.to_owned() };
    let lead = async {
        while candidate.stand(Role::Standby).await != Some(Role::Leader) {
            sleep(RETRY).await;
        }
        tracing::info!("leading");
        LEADING.set(1);
        // A task of its own, so that no burst of work delays a renewal.
        let renewal = AbortOnDropHandle::new(tokio::spawn(candidate.clone().renew_until_deposed()));
        tokio::select! {
            result = work => result,
            _ = renewal => Err(anyhow!("another replica took the lead")),
        }
    };
    let result = shutdown.run_until_cancelled(lead).await.unwrap_or(Ok(()));
    if !matches!(timeout(RELEASE_TIMEOUT, candidate.release()).await, Ok(Ok(()))) {
        tracing::warn!("the Lease was not released, so a standby may have to wait for it to end");
    }
    result
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Standby,
    Leader,
}

#[derive(Clone)]
struct Candidate {
    leases: Api<Lease>,
    pod: String,
}

impl Candidate {
    /// An outage of the API server deposes nobody: no other replica can act meanwhile.
    async fn renew_until_deposed(self) {
        let mut pause = RENEW_EVERY;
        loop {
            sleep(pause).await;
            pause = match self.stand(Role::Leader).await {
                Some(Role::Leader) => RENEW_EVERY,
                Some(Role::Standby) => return,
                None => RETRY,
            };
        }
    }

    /// This pod's role after one try, or `None` if that left it unknown.
    async fn stand(&self, role: Role) -> Option<Role> {
        let cause = match timeout(CALL_TIMEOUT, self.take_or_renew(role)).await {
            Ok(Ok(role)) => return Some(role),
            Ok(Err(error)) => describe(&error),
            Err(_) => "the API server does not answer".to_owned(),
        };
        tracing::warn!(cause, "can't take or renew the leader's Lease, and will try again");
        None
    }

    async fn take_or_renew(&self, role: Role) -> kube::Result<Role> {
        let found = self.leases.get_opt(names::OPERATOR).await?;
        let exists = found.is_some();
        let mut lease = found.unwrap_or_default();
        let role = if exists { role } else { Role::Standby };
        let Some(spec) = claim(lease.spec.take().unwrap_or_default(), &self.pod, role, Timestamp::now()) else {
            return Ok(Role::Standby);
        };
        (lease.metadata.name, lease.spec) = (Some(names::OPERATOR.to_owned()), Some(spec));
        if exists {
            self.leases.replace(names::OPERATOR, &PostParams::default(), &lease).await?;
        } else {
            self.leases.create(&PostParams::default(), &lease).await?;
        }
        Ok(Role::Leader)
    }

    async fn release(&self) -> kube::Result<()> {
        let Some(mut lease) = self.leases.get_opt(names::OPERATOR).await? else { return Ok(()) };
        let Some(held) = lease.spec.take().filter(|spec| spec.holder_identity.as_ref() == Some(&self.pod)) else {
            return Ok(());
        };
        lease.spec = Some(LeaseSpec { lease_transitions: held.lease_transitions, ..LeaseSpec::default() });
        self.leases.replace(names::OPERATOR, &PostParams::default(), &lease).await.map(drop)
    }
}

/// The Lease as `pod` would hold it, if it may. A leader that lost it may not take it back, as what it has in memory
/// is from before another led.
fn claim(mut lease: LeaseSpec, pod: &str, role: Role, now: Timestamp) -> Option<LeaseSpec> {
    if lease.holder_identity.as_deref() != Some(pod) {
        let term = SignedDuration::from_secs(lease.lease_duration_seconds.unwrap_or(LEASE_SECONDS).into());
        let is_running = lease.renew_time.as_ref().is_some_and(|renewed| now.duration_since(renewed.0) < term);
        if role == Role::Leader || lease.holder_identity.is_some() && is_running {
            return None;
        }
        lease.holder_identity = Some(pod.to_owned());
        lease.acquire_time = Some(MicroTime(now));
        lease.lease_transitions = Some(lease.lease_transitions.unwrap_or_default().saturating_add(1));
    }
    Some(LeaseSpec { renew_time: Some(MicroTime(now)), lease_duration_seconds: Some(LEASE_SECONDS), ..lease })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn held_by_a() -> LeaseSpec {
        claim(LeaseSpec::default(), "a", Role::Standby, at(0)).unwrap()
    }

    #[test]
    fn a_standby_takes_the_lease_only_once_it_has_ended() {
        let renewed = claim(held_by_a(), "a", Role::Leader, at(5)).unwrap();
        assert_eq!(claim(renewed.clone(), "b", Role::Standby, at(19)), None);
        let taken = claim(renewed, "b", Role::Standby, at(20)).unwrap();
        assert_eq!((taken.holder_identity.as_deref(), taken.lease_transitions), (Some("b"), Some(2)));
    }

    #[test]
    fn a_restarted_leader_need_not_wait_for_its_own_lease() {
        assert_eq!(claim(held_by_a(), "a", Role::Standby, at(1)).unwrap().renew_time, Some(MicroTime(at(1))));
    }

    #[test]
    fn a_leader_that_lost_the_lease_does_not_take_it_back() {
        for lease in [held_by_a(), LeaseSpec::default()] {
            assert_eq!(claim(lease, "b", Role::Leader, at(1000)), None);
        }
    }
}
