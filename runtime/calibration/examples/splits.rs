//! Calibrates on one half of real cases and tests on the other, over many random splits.
//!
//! ```sh
//! bridle calibrate AGENT --cases cases.jsonl --details details.jsonl
//! cargo run -p bridle-calibration --example splits [CONFIDENCE] < details.jsonl
//! ```

use std::{collections::BTreeMap, env, error::Error, io};

use bridle_calibration::{DEFAULT_CONFIDENCE, Goal, Judged, find_threshold_or_settle};
use rand::{SeedableRng, rngs::StdRng, seq::SliceRandom};
use serde::Deserialize;

const MAX_ERROR_RATE: f64 = 0.1;
const SPLITS: usize = 1000;

#[derive(Deserialize)]
struct Detail {
    answers: Vec<String>,
    offers: Vec<Offer>,
}

#[derive(Deserialize)]
struct Offer {
    confidence: f64,
    right: bool,
}

/// The share of released answers that is wrong, and the share of the answerable that is right.
fn test(cases: &[Detail], threshold: f64) -> (f64, f64) {
    let released = cases.iter().filter_map(|case| case.offers.iter().find(|offer| offer.confidence >= threshold));
    let (right, wrong): (Vec<_>, Vec<_>) = released.partition(|offer| offer.right);
    let answerable = cases.iter().filter(|case| !case.answers.is_empty()).count();
    (wrong.len() as f64 / (right.len() + wrong.len()).max(1) as f64, right.len() as f64 / answerable as f64)
}

fn main() -> Result<(), Box<dyn Error>> {
    let confidence = env::args().nth(1).map_or(Ok(DEFAULT_CONFIDENCE), |given| given.parse())?;
    let asked = Goal { max_error_rate: MAX_ERROR_RATE, confidence };
    let lines = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter();
    let mut cases: Vec<Detail> = lines.collect::<Result<_, _>>()?;
    let mut random = StdRng::seed_from_u64(0);
    let mut by_confidence: BTreeMap<String, Vec<(f64, f64)>> = BTreeMap::new();
    for _ in 0..SPLITS {
        cases.shuffle(&mut random);
        let (known, unseen) = cases.split_at(cases.len() / 2);
        let judge = |offer: &Offer| Judged { confidence: offer.confidence, is_right: offer.right };
        let judged: Vec<Vec<_>> = known.iter().map(|case| case.offers.iter().map(judge).collect()).collect();
        if let Ok((bound, goal)) = find_threshold_or_settle(&judged, asked) {
            by_confidence.entry(goal.confidence.to_string()).or_default().push(test(unseen, bound.threshold));
        }
    }
    println!("confidence  splits of {SPLITS}  over the rate  mean wrong  mean right  within the rate, 35% right");
    for (confidence, tests) in by_confidence.iter().rev() {
        let mean = |of: fn(&(f64, f64)) -> f64| 100.0 * tests.iter().map(of).sum::<f64>() / tests.len() as f64;
        let over = tests.iter().filter(|(wrong, _)| *wrong > MAX_ERROR_RATE).count();
        let good = tests.iter().filter(|(wrong, right)| *wrong <= MAX_ERROR_RATE && *right >= 0.35).count();
        let (wrong, right) = (mean(|test| test.0), mean(|test| test.1));
        println!("{confidence:<10}  {:>14}  {over:>13}  {wrong:>9.1}%  {right:>9.1}%  {good:>26}", tests.len());
    }
    Ok(())
}
