//! Finds a copy of the project among what `setup` installed. Tests would import that, and never see a change.

use std::{
    collections::HashMap,
    io::{self, Read},
};

use bridle_code::is_test_path;
use bytes::Bytes;
use flate2::bufread::GzDecoder;

use crate::{copy::Base, policy::Policy};

const PACKAGE_FOLDERS: [&str; 2] = ["/site-packages/", "/dist-packages/"];

/// By where pip would install each: its path in the repository, and its content.
pub(crate) struct Modules(HashMap<String, (String, Bytes)>);

impl Modules {
    /// The Python files that may change, and that an installed copy would hide from the `test` command.
    pub fn of(base: &Base, policy: &Policy, test: &[String]) -> Self {
        let words: Vec<_> = test.iter().flat_map(|word| word.split_whitespace()).collect();
        // `python -m` looks in the current folder first.
        let finds_local = words.windows(2).any(|pair| pair[0].contains("python") && pair[1] == "-m");
        let sources = base.tree.0.iter().filter(|(path, file)| {
            path.ends_with(".py")
                && !file.content.is_empty()
                && !is_test_path(path)
                && policy.denies(base, path).is_none()
        });
        let modules = sources.filter_map(|(path, file)| {
            let in_src = path.strip_prefix("src/").or_else(|| Some(path.split_once("/src/")?.1));
            let module = in_src.or_else(|| path.strip_prefix(&policy.folder).filter(|_| !finds_local))?;
            Some((module.to_owned(), (path.clone(), file.content.clone())))
        });
        Self(modules.collect())
    }

    /// The path of one that is installed in `environment`, a tar that may be gzipped.
    pub fn find_copy(&self, environment: &[u8]) -> io::Result<Option<String>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let is_gzipped = environment.starts_with(&[0x1f, 0x8b]);
        let plain: Box<dyn Read + '_> =
            if is_gzipped { Box::new(GzDecoder::new(environment)) } else { Box::new(environment) };
        for entry in tar::Archive::new(plain).entries()? {
            let mut entry = entry?;
            let place = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let module = PACKAGE_FOLDERS.iter().find_map(|folder| self.0.get(place.rsplit_once(folder)?.1));
            if let Some((path, content)) = module.filter(|(_, content)| content.len() as u64 == entry.size()) {
                let mut installed = Vec::new();
                entry.read_to_end(&mut installed)?;
                if installed == content[..] {
                    return Ok(Some(path.clone()));
                }
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use bridle_sandboxes::ArchiveBuilder;
    use flate2::{Compression, write::GzEncoder};
    use serde_json::json;

    use super::*;
    use crate::{
        copy::{File, Tree},
        policy::tests::policy,
    };

    fn copy_of(path: &str, installed: &str, test: &str) -> Option<String> {
        let base = Base { tree: Tree([(path.to_owned(), File::plain("x = 1"))].into()), ..Base::default() };
        let mut archive = ArchiveBuilder::default();
        archive.file("home/.local/lib/python3.13/site-packages/shop/cart.py", installed.as_bytes(), false).unwrap();
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(&archive.finish().unwrap()).unwrap();
        let policy = policy(json!({"exclude": ["libs"]})).unwrap();
        Modules::of(&base, &policy, &[test.to_owned()]).find_copy(&gzip.finish().unwrap()).unwrap()
    }

    #[test]
    fn a_copy_counts_only_if_it_would_hide_a_file_that_may_change() {
        for (path, installed, test, hides) in [
            ("src/shop/cart.py", "x = 1", "python -m pytest", true),
            ("shop/cart.py", "x = 1", "pytest -m fast", true),
            ("shop/cart.py", "x = 1", "python -m pytest", false),
            ("src/shop/cart.py", "x = 2", "pytest", false),
            ("libs/shop/src/shop/cart.py", "x = 1", "pytest", false),
        ] {
            assert_eq!(copy_of(path, installed, test).as_deref(), hides.then_some(path), "{path}, {test}");
        }
    }
}
