//! Where untrusted commands run: what a CodingTask, a `sandbox` step and a `sandbox` tool all say about their Jobs.

use std::{borrow::Cow, collections::BTreeMap, fmt, str::FromStr};

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Duration, FieldError, LocalRef, References, reference::OBJECT_NAME};

const MAX_TIMEOUT: Duration = Duration::from_secs(6 * 3600);
const MAX_ENV_BYTES: usize = 64 * 1024;
const MAX_PATH_BYTES: usize = 1024;
const DEFAULT_TREE: &str = "/sandbox/work";
/// The pod's own mounts, which the work tree must neither hide nor lie in.
const RESERVED_FOLDERS: [&str; 7] = [".bridle", "dev", "etc", "proc", "sandbox", "sys", "tmp"];

/// Why local mode refuses a field.
pub const NEEDS_CLUSTER: &str = "needs a sandbox, which is a Job on a cluster: local mode has none";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SandboxSpec {
    /// The container image. It needs nothing of Bridle's, and runs as a user other than root.
    #[schemars(length(min = 1, max = 512), regex(pattern = r"^[A-Za-z0-9][A-Za-z0-9._:/@-]*$"))]
    pub image: String,
    /// The Secret with which the image is pulled. It must be labelled `bridle.dev/usable: "true"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_pull_secret: Option<LocalRef>,
    /// `None` allows Unix sockets only. `Loopback` allows local ports too, and needs a cluster that enforces
    /// NetworkPolicy.
    #[serde(default)]
    pub network: Network,
    /// How long the commands of one run may take together, up to 6h. The default is 10m.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Where commands run. A relative path is a folder of the work tree. An absolute one is where the tree is mounted,
    /// which by default is `/sandbox/work`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 1024))]
    pub workdir: Option<String>,
    /// Environment variables, beside the image's own. The code that runs can read them, so put no secret here.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64))]
    pub env: BTreeMap<String, String>,
    /// What one run may use. A run that needs more memory, processes, disk or output ends with that reason.
    #[serde(default, skip_serializing_if = "Limits::is_default")]
    pub limits: Limits,
    /// A RuntimeClass, such as gVisor's or Kata's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253), regex(pattern = OBJECT_NAME))]
    pub runtime_class_name: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Network {
    #[default]
    None,
    Loopback,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Limits {
    /// Cores, such as 2 or `500m`. The default is 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<IntOrString>,
    /// The default is 2Gi.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Size>,
    /// Processes and threads at one time. The default is 512.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 32768))]
    pub processes: Option<u32>,
    /// The work tree, HOME and `/tmp` together. The default is 2Gi.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disk: Option<Size>,
    /// What one command may print. The default is 16Mi.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Size>,
}

impl Limits {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// `None` if `cpu` is not a positive number of cores.
    pub fn millicores(&self) -> Option<u32> {
        let millicores = match &self.cpu {
            None => 2000.0,
            Some(IntOrString::Int(cores)) => f64::from(*cores) * 1000.0,
            Some(IntOrString::String(text)) => match text.strip_suffix('m') {
                Some(millicores) => millicores.parse().ok()?,
                None => text.parse::<f64>().ok()? * 1000.0,
            },
        };
        (1.0..=1e6).contains(&millicores).then_some(millicores as u32)
    }

    pub fn memory(&self) -> Size {
        self.memory.unwrap_or(Size(2 << 30))
    }

    pub fn processes(&self) -> u32 {
        self.processes.unwrap_or(512)
    }

    pub fn disk(&self) -> Size {
        self.disk.unwrap_or(Size(2 << 30))
    }

    pub fn output(&self) -> Size {
        self.output.unwrap_or(Size(16 << 20))
    }
}

impl SandboxSpec {
    pub fn run_timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(600))
    }

    /// Where the work tree is in the container.
    pub fn tree(&self) -> &str {
        let absolute = self.workdir.as_deref().filter(|path| path.starts_with('/'));
        absolute.map_or(DEFAULT_TREE, |path| path.trim_end_matches('/'))
    }

    /// The folder of the work tree in which commands run. It is empty for the tree's root.
    pub fn subfolder(&self) -> &str {
        let relative = self.workdir.as_deref().filter(|path| !path.starts_with('/') && *path != ".");
        relative.map_or("", |path| path.trim_start_matches("./").trim_end_matches('/'))
    }

    pub(crate) fn references(&self, path: &str, into: &mut References) {
        if let Some(secret) = &self.image_pull_secret {
            into.pod_secret(format!("{path}.imagePullSecret"), &secret.name);
        }
    }

    /// The faults that the schema can't see. `path` is this spec's, such as `spec.sandbox`.
    pub fn check(&self, path: &str) -> Vec<FieldError> {
        let (limits, timeout) = (&self.limits, self.run_timeout());
        let faults = [
            (self.image.is_empty(), "image", "must name an image"),
            (timeout.0.is_zero() || timeout > MAX_TIMEOUT, "timeout", "must be more than zero and at most 6h"),
            (limits.millicores().is_none(), "limits.cpu", "must be a number of cores, such as 2 or 500m"),
            (limits.memory() < Size(32 << 20), "limits.memory", "must be at least 32Mi"),
            (!(1..=32768).contains(&limits.processes()), "limits.processes", "must be between 1 and 32768"),
            (limits.disk() < Size(1 << 20), "limits.disk", "must be at least 1Mi"),
            (limits.output() < Size(1 << 10), "limits.output", "must be at least 1Ki"),
        ];
        let faults = faults.into_iter().filter(|(found, ..)| *found).map(|(_, field, why)| (field, why.to_owned()));
        let others = [("workdir", self.check_workdir()), ("env", check_env(&self.env))];
        let others = others.into_iter().filter_map(|(field, result)| Some((field, result.err()?)));
        faults.chain(others).map(|(field, why)| FieldError::new(format!("{path}.{field}"), why)).collect()
    }

    fn check_workdir(&self) -> Result<(), String> {
        if !self.subfolder().is_empty() {
            return check_path(self.subfolder());
        }
        if self.tree() == DEFAULT_TREE {
            return Ok(());
        }
        let below_root = self.tree().strip_prefix('/').ok_or("can't be the root folder")?;
        check_path(below_root)?;
        match below_root.split('/').find(|part| *part != ".").filter(|first| !RESERVED_FOLDERS.contains(first)) {
            Some(_) if !below_root.contains(':') => Ok(()),
            _ => Err(format!("can't have a colon, or be in /{}", RESERVED_FOLDERS.join(", /"))),
        }
    }
}

/// Accepts the path of something inside the work tree.
pub fn check_path(path: &str) -> Result<(), String> {
    let is_inside = path.split('/').all(|part| !matches!(part, "" | "..")) && path.split('/').any(|part| part != ".");
    if is_inside && path.len() <= MAX_PATH_BYTES && !path.contains(char::is_control) {
        return Ok(());
    }
    Err(format!("{:?} is not a relative path inside the work tree", crate::shorten(path, 100)))
}

pub fn check_env(env: &BTreeMap<String, String>) -> Result<(), String> {
    for (name, value) in env {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(format!("{:?} is not a variable's name, or its value has a NUL", crate::shorten(name, 100)));
        }
    }
    let bytes: usize = env.iter().map(|(name, value)| name.len() + value.len()).sum();
    if bytes > MAX_ENV_BYTES { Err("is over 64 KiB".to_owned()) } else { Ok(()) }
}

/// A number of bytes written as Kubernetes does, such as `512Mi`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

const UNITS: [(&str, u64); 6] =
    [("Gi", 1 << 30), ("G", 1_000_000_000), ("Mi", 1 << 20), ("M", 1_000_000), ("Ki", 1 << 10), ("k", 1000)];

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let with_unit = UNITS.iter().find_map(|(unit, bytes)| Some((text.strip_suffix(unit)?, *bytes)));
        let (number, bytes) = with_unit.unwrap_or((text, 1));
        match number.parse::<f64>() {
            Ok(number) if (0.0..1e16).contains(&(number * bytes as f64)) => Ok(Self((number * bytes as f64) as u64)),
            _ => Err(format!("{text:?} is not a size such as 512Mi or 2Gi")),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, bytes) = UNITS.into_iter().find(|(_, bytes)| self.0.is_multiple_of(*bytes)).unwrap_or(("", 1));
        write!(f, "{}{unit}", self.0 / bytes)
    }
}

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Size {
    fn schema_name() -> Cow<'static, str> {
        "Size".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let pattern = r"^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$";
        json_schema!({"type": "string", "maxLength": 20, "pattern": pattern})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn spec(mut fields: Value) -> SandboxSpec {
        fields["image"] = "python:3.13".into();
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_workdir_is_a_folder_of_the_tree_or_the_place_of_the_tree() {
        for (workdir, tree, subfolder) in
            [("./api/", DEFAULT_TREE, "api"), (".", DEFAULT_TREE, ""), ("/testbed/", "/testbed", "")]
        {
            let spec = spec(json!({"workdir": workdir}));
            assert_eq!((spec.tree(), spec.subfolder(), spec.check("s")), (tree, subfolder, vec![]));
        }
    }

    #[test]
    fn each_fault_names_its_field() {
        for (fields, field) in [
            (json!({"workdir": "../up"}), "s.workdir"),
            (json!({"workdir": "/"}), "s.workdir"),
            (json!({"workdir": "/./.bridle"}), "s.workdir"),
            (json!({"env": {"A=B": "c"}}), "s.env"),
            (json!({"timeout": "7h"}), "s.timeout"),
            (json!({"limits": {"cpu": "many"}}), "s.limits.cpu"),
            (json!({"limits": {"memory": "1Mi"}}), "s.limits.memory"),
        ] {
            assert_eq!(spec(fields).check("s")[0].path, field);
        }
    }

    #[test]
    fn sizes_are_written_in_their_largest_whole_unit() {
        for (text, written) in [("1.5Gi", "1536Mi"), ("2048Mi", "2Gi"), ("500M", "500M"), ("1001", "1001")] {
            assert_eq!(text.parse::<Size>().unwrap().to_string(), written);
        }
    }
}
