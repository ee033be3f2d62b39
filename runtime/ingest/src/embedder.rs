//! Gets embeddings from the database, or else from the local model or a ModelRoute.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use bridle_chat::Caller;
use bridle_crds::agent::RoutingSpec;
use bridle_knowledge::{Chunk, Vector};
use bridle_models_client::{Model, ModelsClient};
use bridle_process::Mode;
use parking_lot::Mutex;

use crate::{Error, Services};

/// Within every provider's limit, and within the size of a reply that the gateway's client reads.
const TEXTS_IN_A_CALL: usize = 32;
/// How many are embedded between two commits. An interruption loses no more.
const TEXTS_IN_A_COMMIT: usize = 128;
/// How often the model may turn out to be another one during one piece of work.
const MAX_MODEL_CHANGES: usize = 2;
pub(crate) const MODELS_ALTERNATE: &str = "different models answer in turn, and their embeddings can't be compared";

pub(crate) struct Embedder {
    pub services: Arc<Services>,
    pub agent_id: String,
    pub agent_name: String,
    /// `None` is the local model.
    pub route: Option<String>,
    pub routing: Option<RoutingSpec>,
    /// The model that last answered.
    pub model: Mutex<Option<String>>,
}

pub(crate) struct Embedded {
    /// Vectors can be compared only if this is the same.
    pub model: String,
    pub vectors: Vec<Vector>,
}

/// Embeddings by the digests of their chunks.
pub(crate) struct Found {
    pub model: Option<String>,
    pub vectors: HashMap<String, Vector>,
}

/// The shelf whose version is the model that an embedder's index was last built with.
pub(crate) fn embedder_shelf(route: Option<&str>) -> String {
    format!("/embedder/{}", route.unwrap_or_default())
}

pub(crate) fn model_shelf(model: &str) -> String {
    format!("/model/{model}")
}

/// Nobody tries again in local mode, so there it waits through a download.
pub(crate) async fn await_model(services: &Services, model: Model) -> Result<(), Error> {
    match services.mode {
        Mode::Cluster => services.models.check(model).await?,
        Mode::Local { .. } => services.models.ready(model).await?,
    };
    Ok(())
}

impl Embedder {
    pub async fn check(&self) -> Result<(), Error> {
        match &self.route {
            Some(route) => {
                self.services.gateway.look_up(route).await.map(drop).map_err(|it| Error::Embedder(it.to_string()))
            }
            None => await_model(&self.services, Model::Embedder).await,
        }
    }

    /// An embedding of each chunk, all by one model. New ones are stored.
    pub async fn vectors_of<'a>(&self, chunks: impl Iterator<Item = &'a Chunk>) -> Result<Found, Error> {
        let mut seen = HashSet::new();
        let (digests, chunks): (Vec<String>, Vec<&Chunk>) =
            chunks.map(|chunk| (chunk.digest(), chunk)).filter(|(digest, _)| seen.insert(digest.clone())).unzip();
        for _ in 0..=MAX_MODEL_CHANGES {
            if let Some(found) = self.with_known_model(&digests, &chunks).await? {
                return Ok(found);
            }
        }
        Err(Error::Embedder(MODELS_ALTERNATE.into()))
    }

    /// `None` if another model answers than the one whose embeddings were gathered.
    async fn with_known_model(&self, digests: &[String], chunks: &[&Chunk]) -> Result<Option<Found>, Error> {
        let store = &self.services.store;
        let mut found = Found { model: self.model.lock().clone(), vectors: HashMap::new() };
        if let Some(model) = &found.model {
            let stored = store.shelf(&self.agent_id, &model_shelf(model)).vectors(digests).await?.into_iter();
            found.vectors.extend(stored.filter_map(|(digest, bytes)| Some((digest, Vector::from_bytes(&bytes)?))));
        }
        let mut missing: Vec<_> =
            digests.iter().zip(chunks).filter(|(it, _)| !found.vectors.contains_key(*it)).collect();
        // Texts of one length waste no padding.
        missing.sort_by_key(|(_, chunk)| chunk.text.len());
        let bulk = self.services.models.bulk();
        for group in missing.chunks(TEXTS_IN_A_COMMIT) {
            let mut new = Vec::new();
            for call in group.chunks(TEXTS_IN_A_CALL) {
                let texts: Vec<String> = call.iter().map(|(_, chunk)| chunk.in_context()).collect();
                let Embedded { model, vectors } = self.embed(&bulk, &texts).await?;
                let rows = call.iter().zip(vectors).map(|((digest, _), vector)| (digest.as_str(), vector));
                if found.model.as_ref() != Some(&model) {
                    return self.keep(&model, &rows.collect::<Vec<_>>()).await.map(|()| None);
                }
                new.extend(rows);
            }
            self.keep(found.model.as_deref().unwrap_or_default(), &new).await?;
            found.vectors.extend(new.into_iter().map(|(digest, vector)| (digest.to_owned(), vector)));
        }
        Ok(Some(found))
    }

    async fn keep(&self, model: &str, vectors: &[(&str, Vector)]) -> Result<(), Error> {
        let rows: Vec<_> = vectors.iter().map(|(digest, vector)| (*digest, vector.to_bytes())).collect();
        Ok(self.services.store.shelf(&self.agent_id, &model_shelf(model)).put_vectors(&rows).await?)
    }

    pub async fn embed(&self, local: &ModelsClient, texts: &[String]) -> Result<Embedded, Error> {
        let (model, vectors) = match &self.route {
            None => local.embed(texts).await.map(|reply| (reply.fingerprint, reply.vectors))?,
            Some(route) => {
                // A model on trial would make embeddings that the others can't be compared with.
                let routing = RoutingSpec {
                    refuse_canary: true,
                    refuse_shadow: true,
                    ..self.routing.clone().unwrap_or_default()
                };
                let caller = Caller {
                    agent: &self.agent_name,
                    thread_id: &self.agent_id,
                    routing: Some(&routing),
                    high_risk: false,
                };
                let reply = self.services.gateway.embed(caller, route, texts).await;
                let (model, vectors) = reply.map_err(|error| Error::Embedder(error.to_string()))?;
                (format!("{route}/{model}/{}", vectors.first().map_or(0, Vec::len)), vectors)
            }
        };
        let vectors: Vec<Vector> = vectors.iter().filter_map(|values| Vector::new(values)).collect();
        if vectors.len() != texts.len() || vectors.iter().any(|vector| vector.dimensions() != vectors[0].dimensions()) {
            return Err(Error::Embedder("it didn't return one usable vector for each text".into()));
        }
        *self.model.lock() = Some(model.clone());
        Ok(Embedded { model, vectors })
    }
}
