//! Chooses the code to show a model, within a budget of tokens, and accounts for each piece.

use std::collections::HashSet;

use bridle_dossier::Origin;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{CodeIndex, Located, rank::Candidate, terms};

/// Code has more tokens to the byte than prose. This errs towards too many.
const BYTES_PER_TOKEN: usize = 3;
/// A passage is cut short to fit only if this many lines are left of it.
const MIN_LINES: usize = 5;
/// What a related test is worth beside the best passage, which is 1.
const TEST_PRIORITY: f32 = 0.5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// File by file, the best file first, and by line within a file.
    pub pieces: Vec<Piece>,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Piece {
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
    pub symbol: Option<String>,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub budget: usize,
    /// An estimate for the rendered context, never over the budget.
    pub tokens: usize,
    /// One for each piece, in the same order.
    pub pieces: Vec<Origin>,
    /// Passages left out because they repeat one that is in.
    pub duplicates: usize,
    /// Passages left out for lack of room.
    pub over_budget: usize,
}

impl Context {
    /// The pieces as Markdown, for a prompt.
    pub fn render(&self) -> String {
        self.pieces.iter().map(Piece::render).collect()
    }
}

impl Piece {
    fn render(&self) -> String {
        let Self { path, start_line, end_line, text, .. } = self;
        // Longer than any run of backticks inside, so that the code can't close it.
        let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let symbol = self.symbol.as_ref().map(|symbol| format!(" ({symbol})")).unwrap_or_default();
        let heading = format!("{path}:{start_line}-{end_line}{symbol}").replace(char::is_control, " ");
        format!("{heading}\n{fence}\n{}\n{fence}\n\n", text.trim_end_matches('\n'))
    }

    fn tokens(&self) -> usize {
        self.render().len().div_ceil(BYTES_PER_TOKEN)
    }

    /// Drops lines from the end until it fits.
    fn fit(mut self, tokens: usize) -> Option<Self> {
        while self.tokens() > tokens {
            if self.end_line - self.start_line < MIN_LINES {
                return None;
            }
            self.text.truncate(self.text[..self.text.floor_char_boundary(self.text.len() - 1)].rfind('\n')? + 1);
            self.end_line -= 1;
        }
        Some(self)
    }
}

/// A passage that could go in.
struct Offer<'a> {
    passage: &'a Candidate,
    priority: f32,
    /// The place of its file in the result, from 0. Related tests come after all.
    rank: usize,
}

impl CodeIndex {
    /// The best passages of what this index located, and a few related tests.
    pub fn context(&self, located: &Located, budget: usize) -> Context {
        let mut receipt = Receipt { budget, ..Receipt::default() };
        let (mut chosen, mut seen) = (Vec::new(), HashSet::new());
        for Offer { passage, rank, .. } in offers(located) {
            let Some(place) = self.passages.get(passage.id) else { continue };
            let text = self.text_of(passage.id);
            let digest = terms::hash(text.split_whitespace().collect::<Vec<_>>());
            if seen.contains(&digest) {
                receipt.duplicates += 1;
                continue;
            }
            let whole = Piece {
                path: self.files[place.file].path.clone(),
                start_line: *place.lines.start(),
                end_line: *place.lines.end(),
                symbol: self.symbol_of(passage.id).map(|symbol| symbol.qualified.clone()),
                text: text.to_owned(),
            };
            let Some(piece) = whole.fit(budget - receipt.tokens) else {
                receipt.over_budget += 1;
                continue;
            };
            let why = if rank < located.files.len() {
                format!("in the file ranked {}", rank + 1)
            } else {
                "a related test".into()
            };
            let reason = if piece.text.len() < text.len() { format!("{why}, cut to fit") } else { why };
            seen.insert(digest);
            receipt.tokens += piece.tokens();
            chosen.push(((rank, passage.id), origin(&piece, reason, passage), piece));
        }
        chosen.sort_by_key(|(order, ..)| *order);
        let pieces;
        (receipt.pieces, pieces) = chosen.into_iter().map(|(_, origin, piece)| (origin, piece)).unzip();
        Context { pieces, receipt }
    }
}

/// Best first. Squaring favours the likeliest files over a little of each.
fn offers(located: &Located) -> Vec<Offer<'_>> {
    let mut offers = Vec::new();
    for (rank, file) in located.files.iter().enumerate() {
        let share = (file.score / located.files[0].score).powi(2);
        let priority = |passage: &Candidate| share * passage.score / file.passages[0].score;
        offers.extend(file.passages.iter().map(|passage| Offer { passage, priority: priority(passage), rank }));
    }
    for passage in &located.tests {
        match offers.iter_mut().find(|offer| offer.passage.id == passage.id) {
            Some(offer) => offer.priority = offer.priority.max(TEST_PRIORITY),
            None => offers.push(Offer { passage, priority: TEST_PRIORITY, rank: located.files.len() }),
        }
    }
    offers.sort_by(|a, b| b.priority.total_cmp(&a.priority));
    offers
}

fn origin(piece: &Piece, reason: String, passage: &Candidate) -> Origin {
    Origin {
        path: piece.path.clone(),
        start_line: piece.start_line,
        end_line: piece.end_line,
        symbol: piece.symbol.clone(),
        tokens: piece.tokens(),
        sha256: hex::encode(Sha256::digest(&piece.text)),
        reason,
        signals: passage.signals.iter().map(|(signal, share)| (signal.to_string(), *share)).collect(),
    }
}
