use std::path::PathBuf;

/// Where the engine runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    Cluster,
    /// Programs may be started, in `base_dir`.
    Local {
        base_dir: PathBuf,
    },
}
