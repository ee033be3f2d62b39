//! A ConfigMap in the install namespace that holds one JSON value for a route, and goes with it.

use bridle_crds::{ModelRoute, names};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Resource, ResourceExt,
    api::{ObjectMeta, Patch, PatchParams},
};
use serde::de::DeserializeOwned;

use crate::{
    context::Context,
    error::{self, Error, Result},
};

const CATEGORY: &str = "CheckpointFailed";

pub struct Shelf {
    pub prefix: &'static str,
    pub key: &'static str,
}

impl Shelf {
    /// What an earlier leader left: the cache may lag behind our own writes. `None` too for a value that this version
    /// can't read.
    pub fn read<T: DeserializeOwned>(&self, context: &Context, route: &ModelRoute) -> Option<T> {
        let saved = context.shelves.get_in(&context.settings.namespace, &self.name(route))?;
        serde_json::from_str(saved.data.as_ref()?.get(self.key)?).ok()
    }

    pub async fn write(&self, context: &Context, route: &ModelRoute, json: String) -> Result<()> {
        let metadata = ObjectMeta {
            name: Some(self.name(route)),
            labels: Some([(names::MANAGED_BY.to_owned(), names::OPERATOR.to_owned())].into()),
            owner_references: Some(route.owner_ref(&()).into_iter().collect()),
            ..ObjectMeta::default()
        };
        let saved = ConfigMap { metadata, data: Some([(self.key.to_owned(), json)].into()), ..ConfigMap::default() };
        let params = PatchParams::apply(names::OPERATOR).force();
        let applied = api(context).patch(&self.name(route), &params, &Patch::Apply(saved)).await;
        applied.map(drop).map_err(|error| Error::api(CATEGORY, format!("save {}", self.key), &error))
    }

    pub async fn delete(&self, context: &Context, route: &ModelRoute) -> Result<()> {
        error::delete(&api(context), &self.name(route), CATEGORY, &format!("saved {}", self.key)).await
    }

    fn name(&self, route: &ModelRoute) -> String {
        format!("{}-{}", self.prefix, route.uid().unwrap_or_default())
    }
}

fn api(context: &Context) -> Api<ConfigMap> {
    Api::namespaced(context.client.clone(), &context.settings.namespace)
}
