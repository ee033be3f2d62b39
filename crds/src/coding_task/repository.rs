//! Where a task's code comes from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{FieldError, LocalRef};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    /// Such as `https://host/org/repo.git`, `ssh://git@host/org/repo.git` or `git@host:org/repo.git`.
    #[schemars(length(min = 1, max = 2048))]
    pub url: String,
    /// A branch, a tag or a full commit id. The default is the repository's default branch.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 256))]
    pub git_ref: Option<String>,
    /// A Secret labelled `bridle.dev/usable: "true"`. For HTTPS it has `username` and `password`, or `bearerToken`, and
    /// perhaps `ca.crt`. For SSH it has `identity` and `known_hosts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Transport {
    Http,
    Ssh,
}

impl Repository {
    /// The error is a message for the spec's author.
    fn transport(&self) -> Result<Transport, &'static str> {
        const FORMS: &str = "must be an https, http or ssh URL, or of the form user@host:path";
        if self.url.starts_with('-') || self.url.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(FORMS);
        }
        let url = match self.url.split_once(':') {
            Some((login, path)) if login.contains('@') => Url::parse(&format!("ssh://{login}/{path}")),
            _ => Url::parse(&self.url),
        };
        let url = url.ok().filter(|url| url.host_str().is_some_and(|host| !host.starts_with('-'))).ok_or(FORMS)?;
        match url.scheme() {
            "https" | "http" | "ssh" if url.password().is_some() => Err("must hold no password: use secretRef"),
            "https" | "http" => Ok(Transport::Http),
            "ssh" => Ok(Transport::Ssh),
            _ => Err(FORMS),
        }
    }

    pub(crate) fn check(&self, path: &str) -> Vec<FieldError> {
        let mut errors = Vec::new();
        match self.transport() {
            Err(why) => errors.push(FieldError::new(format!("{path}.url"), why)),
            Ok(Transport::Ssh) if self.secret_ref.is_none() => {
                errors.push(FieldError::new(format!("{path}.secretRef"), "SSH needs identity and known_hosts"));
            }
            Ok(_) => {}
        }
        if self.git_ref.as_deref().is_some_and(|name| !is_ref(name)) {
            errors.push(FieldError::new(format!("{path}.ref"), "must be a branch, a tag or a full commit id"));
        }
        errors
    }
}

/// Git's rules for a name, less what it would read as an option or a refspec.
fn is_ref(name: &str) -> bool {
    !name.starts_with(['-', '+', '/'])
        && !name.contains("..")
        && !name.contains("@{")
        && !name.contains(|c: char| c.is_whitespace() || c.is_control() || "~^:?*[\\".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(url: &str) -> Repository {
        Repository { url: url.to_owned(), git_ref: None, secret_ref: None }
    }

    #[test]
    fn only_http_and_ssh_addresses_without_a_password_are_taken() {
        assert_eq!(at("https://git.example.com/a/b.git").transport(), Ok(Transport::Http));
        assert_eq!(at("ssh://git@example.com:2222/a.git").transport(), Ok(Transport::Ssh));
        assert_eq!(at("git@example.com:a/b.git").transport(), Ok(Transport::Ssh));
        for url in ["file:///etc", "/srv/a.git", "ext::sh", "-u@x:y", "ssh://-oX/a", "https://me:secret@example.com/a"]
        {
            assert!(at(url).transport().is_err(), "{url}");
        }
    }

    #[test]
    fn a_ref_is_never_an_option_or_a_refspec() {
        assert!(["main", "release/1.2", "v1.0+build"].into_iter().all(is_ref));
        assert!(!["--upload-pack=x", "a:b", "+main", "a..b", "a b"].into_iter().any(is_ref));
    }
}
