//! Keeps requests on the public internet: `guard` judges addresses, and `relay` does so before a proxy.

mod guard;
mod relay;

pub use guard::{check_literal, public_only};
