//! A snapshot of a repository, ready to be searched.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    path::Path,
};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    bm25::{Bm25, Counts},
    files::{self, IndexError, LIMITS, Skip},
    graph::Graph,
    modules::Modules,
    passage::{self, Passage},
    role::Role,
    syntax::{self, Outline, Symbol, SymbolKind},
    terms::Analyzer,
};

/// A name says more about a passage than a word in its body.
const NAME_REPEATS: usize = 2;

pub(crate) struct File {
    pub path: String,
    pub role: Role,
    pub text: String,
    pub outline: Outline,
    pub passages: Range<usize>,
}

/// For each name, the files that define it and its place among their symbols.
pub(crate) type Definitions = HashMap<String, Vec<(usize, usize)>>;

pub struct CodeIndex {
    pub(crate) files: Vec<File>,
    pub(crate) passages: Vec<Passage>,
    pub(crate) bm25: Bm25,
    pub(crate) definitions: Definitions,
    pub(crate) modules: Modules,
    pub(crate) graph: Graph,
    skipped: BTreeMap<Skip, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexSummary {
    pub files: usize,
    pub symbols: usize,
    pub skipped: BTreeMap<Skip, usize>,
}

impl CodeIndex {
    /// Reads and parses the files under `root`, on all cores. It blocks for seconds.
    pub fn build(root: &Path) -> Result<Self, IndexError> {
        let read: Vec<_> = files::list(root, LIMITS)?
            .into_par_iter()
            .map_init(Analyzer::default, |analyzer, path| {
                let path = path?;
                let text = files::read(root, &path)?;
                Ok(analyse(path, text, analyzer))
            })
            .collect();

        let (mut files, mut passages, mut counts) = (Vec::new(), Vec::new(), Vec::new());
        let mut skipped = BTreeMap::new();
        for outcome in read {
            match outcome {
                Ok((file, own, own_counts)) => {
                    let start = passages.len();
                    passages.extend(own.into_iter().map(|passage| Passage { file: files.len(), ..passage }));
                    files.push(File { passages: start..passages.len(), ..file });
                    counts.push(own_counts);
                }
                Err(reason) => *skipped.entry(reason).or_default() += 1,
            }
        }
        let (definitions, modules) = (definitions(&files), Modules::new(&files));
        let graph = Graph::new(&files, &modules);
        Ok(Self { files, passages, bm25: Bm25::new(counts), definitions, modules, graph, skipped })
    }

    pub fn summary(&self) -> IndexSummary {
        let symbols = self.files.iter().map(|file| file.outline.symbols.len()).sum();
        IndexSummary { files: self.files.len(), symbols, skipped: self.skipped.clone() }
    }

    pub(crate) fn text_of(&self, passage: usize) -> &str {
        let passage = &self.passages[passage];
        &self.files[passage.file].text[passage.bytes.clone()]
    }

    pub(crate) fn symbol_of(&self, passage: usize) -> Option<&Symbol> {
        let passage = &self.passages[passage];
        Some(&self.files[passage.file].outline.symbols[passage.symbol?])
    }

    /// The passage that holds a line, or the next one.
    pub(crate) fn passage_at(&self, file: usize, line: usize) -> Option<usize> {
        let range = self.files[file].passages.clone();
        let at = range.start + self.passages[range.clone()].partition_point(|passage| *passage.lines.end() < line);
        range.contains(&at).then_some(at)
    }
}

fn analyse(path: String, text: String, analyzer: &mut Analyzer) -> (File, Vec<Passage>, Vec<Counts>) {
    let outline = syntax::outline(&path, &text).unwrap_or_default();
    let passages = passage::cut(&text, &outline.symbols);
    let count = |passage: &Passage| {
        let mut terms = analyzer.terms(&text[passage.bytes.clone()]);
        let name = passage.symbol.map_or(path.as_str(), |symbol| &outline.symbols[symbol].qualified);
        (0..NAME_REPEATS).for_each(|_| analyzer.append(name, &mut terms));
        // A file that opens with a definition may have no other passage to carry its path.
        if passage.symbol.is_some() && passage.bytes == passages[0].bytes {
            analyzer.append(&path, &mut terms);
        }
        Counts::of(terms)
    };
    let counts = passages.iter().map(count).collect();
    (File { role: Role::of(&path, &text), path, text, outline, passages: 0..0 }, passages, counts)
}

fn definitions(files: &[File]) -> Definitions {
    let mut definitions = Definitions::new();
    for (id, file) in files.iter().enumerate() {
        for (at, symbol) in file.outline.symbols.iter().enumerate().filter(|(_, it)| it.kind != SymbolKind::Scope) {
            definitions.entry(symbol.name.clone()).or_default().push((id, at));
        }
    }
    definitions
}
