//! CodingTasks in a namespace's runtime. `runs` keeps their records in step with their objects.

mod archives;
mod records;
mod sandbox_runs;
mod worker_api;

pub use self::{
    records::CodingTasks,
    worker_api::{lost_workers_router, worker_router},
};
