//! Argon2id, off the async threads. Each hash takes 19 MiB, so few run at once and few may wait.

use std::sync::Arc;

use argon2::{Argon2, PasswordHasher, PasswordVerifier, password_hash::phc::PasswordHash};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

const MIN_CHARACTERS: usize = 10;
const MAX_BYTES: usize = 1024;
pub(crate) const PLACES: usize = 32;
const AT_ONCE: usize = 2;

/// For the whole process. They are given out in the order of asking.
static WORKERS: Semaphore = Semaphore::const_new(AT_ONCE);

/// One Agent's hashes. Only those at its front wait for a worker, so a flood delays another Agent by little.
pub(crate) struct Queue {
    places: Arc<Semaphore>,
    front: Arc<Semaphore>,
}

impl Default for Queue {
    fn default() -> Self {
        Self { places: Arc::new(Semaphore::new(PLACES)), front: Arc::new(Semaphore::new(AT_ONCE)) }
    }
}

impl Queue {
    pub fn enter(&self) -> Result<Place> {
        let permit = self.places.clone().try_acquire_owned().map_err(|_| Error::Busy)?;
        Ok(Place { permit, front: self.front.clone() })
    }
}

/// A place in the queue for one hash.
pub(crate) struct Place {
    permit: OwnedSemaphorePermit,
    front: Arc<Semaphore>,
}

impl Place {
    pub async fn hash(self, password: &str) -> Result<String> {
        if password.chars().count() < MIN_CHARACTERS || password.len() > MAX_BYTES {
            return Err(Error::Invalid(format!(
                "a password has from {MIN_CHARACTERS} characters to {MAX_BYTES} bytes"
            )));
        }
        let hash = self.run(password, |password| Argon2::default().hash_password(password).map(|it| it.to_string()));
        hash.await?.map_err(|error| Error::Hash(error.to_string()))
    }

    /// It takes as long without a hash, so that its time doesn't tell which addresses have accounts.
    pub async fn verify(self, password: &str, hash: Option<String>) -> Result<bool> {
        let verify = move |password: &[u8]| match hash.as_deref().map(PasswordHash::new) {
            Some(Ok(hash)) => Argon2::default().verify_password(password, &hash).is_ok(),
            _ => {
                let _ = std::hint::black_box(Argon2::default().hash_password(password));
                false
            }
        };
        self.run(password, verify).await
    }

    async fn run<T: Send + 'static>(self, password: &str, work: impl FnOnce(&[u8]) -> T + Send + 'static) -> Result<T> {
        // Keyboards differ in how they compose accents.
        let password: String = password.nfkc().collect();
        let Self { permit, front } = self;
        let at_front = front.acquire_owned().await.map_err(|_| Error::Busy)?;
        let worker = WORKERS.acquire().await.map_err(|_| Error::Busy)?;
        // The permits go with the work, which goes on when the caller hangs up.
        let work = tokio::task::spawn_blocking(move || {
            let _held = (permit, at_front, worker);
            work(password.as_bytes())
        });
        work.await.map_err(|error| Error::Hash(error.to_string()))
    }
}
