//! What a suite is run on, made ready: in local mode's engine, or in the cluster.

use anyhow::{Context, Result, bail, ensure};
use bridle_crds::sandbox::NEEDS_CLUSTER;
use bridle_eval::{MAX_VARIANTS, Suite, TargetRef};
use bridle_local::Engine;
use bridle_manifest::Target;

use super::{Eval, locate::Locator, suite::fit_inputs, task::Tasks};
use crate::{
    Global,
    cluster::{Cluster, Tunnel},
    link::Link,
    output::note,
    workflow::chosen::{Chosen, as_name},
};

pub enum Variant {
    Agent(String),
    Workflow(String),
    Route(String),
    Tasks(Box<Tasks>),
    Search(String),
    Verify,
    Locate(Box<Locator>),
}

enum Place {
    Local(Box<Engine>),
    /// With the way to each variant that is an Agent, as one may have a runtime of its own.
    Cluster(Box<Cluster>, Vec<Tunnel>),
}

pub struct Subjects {
    /// Agents come first.
    pub variants: Vec<Variant>,
    place: Place,
}

fn named(options: &Eval, suite: &Suite) -> Result<Vec<Variant>> {
    let of_agent =
        if matches!(suite.target, Some(TargetRef::Search(_))) { TargetRef::Search } else { TargetRef::Agent };
    let agents = options.agent.iter().cloned().map(of_agent);
    let workflows = options.workflow.iter().cloned().map(TargetRef::Workflow);
    let mut targets: Vec<_> =
        agents.chain(workflows).chain(options.route.iter().cloned().map(TargetRef::Route)).collect();
    if targets.is_empty() && !options.measure_judge {
        targets.push(suite.target.clone().context("name what to evaluate, with --agent, --workflow or --route")?);
    }
    ensure!(targets.len() <= MAX_VARIANTS, "an arena has at most {MAX_VARIANTS} variants");
    ensure!((1..targets.len()).all(|at| !targets[..at].contains(&targets[at])), "a variant is named twice");
    let variants = targets.into_iter().filter_map(|target| match target {
        TargetRef::Agent(name) => Some(Variant::Agent(name)),
        TargetRef::Workflow(name) => Some(Variant::Workflow(name)),
        TargetRef::Route(name) => Some(Variant::Route(name)),
        TargetRef::Search(name) => Some(Variant::Search(name)),
        TargetRef::Verify {} => Some(Variant::Verify),
        TargetRef::CodingTask(_) | TargetRef::Locate(_) => None,
    });
    Ok(variants.collect())
}

impl Subjects {
    pub async fn reach(options: &Eval, suite: &mut Suite, global: &Global) -> Result<Self> {
        let variants = named(options, suite)?;
        if let (Some(TargetRef::Locate(locating)), true) = (&suite.target, variants.is_empty()) {
            let variants = vec![Variant::Locate(Locator::new(locating).await?.into())];
            return Self::locally(variants, None, options, suite, global).await;
        }
        let file = variants.iter().find_map(|variant| match variant {
            Variant::Workflow(argument) if as_name(argument).is_none() => Some(argument.clone()),
            _ => None,
        });
        if options.source.is_local() || file.is_some() {
            ensure!(!matches!(suite.target, Some(TargetRef::CodingTask(_))), "a CodingTask {NEEDS_CLUSTER}");
            ensure!(!options.candidate, "--candidate needs a cluster, as local mode rolls nothing out");
            Self::locally(variants, file, options, suite, global).await
        } else {
            Self::in_cluster(variants, options, suite, global).await
        }
    }

    async fn locally(
        mut variants: Vec<Variant>,
        file: Option<String>,
        Eval { source, .. }: &Eval,
        suite: &mut Suite,
        global: &Global,
    ) -> Result<Self> {
        let chosen = file.as_ref().map(|file| Chosen::load(file, &source.files, Target::Local, global)).transpose()?;
        let (manifests, paths, name_in_file) = match chosen {
            Some(Chosen { manifests, paths, name, .. }) => (manifests, paths, name),
            None => {
                let manifests = source.files.load(Target::Local, global.cluster.namespace.clone());
                (crate::source::checked(manifests)?, source.files.paths.clone(), String::new())
            }
        };
        for variant in &mut variants {
            let Variant::Workflow(argument) = variant else { continue };
            *argument = match as_name(argument) {
                Some(name) => name.to_owned(),
                None if file.as_ref() == Some(argument) => name_in_file.clone(),
                None => bail!("only one Workflow can be given as a file: give the files with -f, and name each"),
            };
            fit_inputs(suite, &bridle_local::find_workflow(&manifests, argument)?.spec)?;
        }
        let engine = source.start_with(manifests, &paths, None).await?;
        for variant in &variants {
            let prepared = match variant {
                Variant::Agent(name) | Variant::Search(name) => engine.prepare_with_callees(name).await,
                Variant::Workflow(name) => engine.prepare_to_run(name, false).await,
                Variant::Route(_) | Variant::Tasks(_) | Variant::Verify | Variant::Locate(_) => continue,
            };
            if prepared.is_err() {
                engine.stop().await;
            }
            prepared?.iter().for_each(|warning| note(format_args!("warning: {warning}")));
        }
        Ok(Self { variants, place: Place::Local(Box::new(engine)) })
    }

    async fn in_cluster(
        mut variants: Vec<Variant>,
        options: &Eval,
        suite: &mut Suite,
        global: &Global,
    ) -> Result<Self> {
        let (cluster, mut tunnels) = (Cluster::connect(&global.cluster).await?, Vec::new());
        if let (Some(TargetRef::CodingTask(shared)), false) = (&suite.target, options.measure_judge) {
            ensure!(variants.len() == options.route.len(), "a suite of CodingTasks takes only --route");
            ensure!(!options.candidate, "a CodingTask can't be held to a candidate");
            let routes = options.route.iter().map(Some).chain(options.route.is_empty().then_some(None));
            let tasks = routes.map(|route| Ok(Variant::Tasks(Tasks::new(&cluster, shared, route, suite)?.into())));
            variants = tasks.collect::<Result<_>>()?;
        }
        for variant in &mut variants {
            match variant {
                Variant::Agent(name) | Variant::Search(name) => tunnels.push(cluster.tunnel_to(name).await?),
                Variant::Workflow(name) => {
                    *name = as_name(name).unwrap_or_default().to_owned();
                    fit_inputs(suite, &cluster.ready_workflow(name).await?.spec)?;
                }
                Variant::Route(_) | Variant::Tasks(_) | Variant::Verify | Variant::Locate(_) => {}
            }
        }
        Ok(Self { variants, place: Place::Cluster(Box::new(cluster), tunnels) })
    }

    /// The way to the runtime of the variant at `position`.
    pub fn wire(&self, position: usize) -> Link<'_> {
        match &self.place {
            Place::Local(engine) => Link::Local(engine),
            Place::Cluster(cluster, tunnels) => {
                tunnels.get(position).cloned().map_or_else(|| cluster.runtime(), Link::Cluster)
            }
        }
    }

    /// Leaves nothing of the evaluation behind, however it ended.
    pub async fn leave(&self) {
        for variant in &self.variants {
            if let Variant::Tasks(tasks) = variant {
                tasks.delete_all().await;
            }
        }
        if let Place::Local(engine) = &self.place {
            engine.stop().await;
        }
    }
}
