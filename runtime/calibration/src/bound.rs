//! Finds the lowest threshold at which the cases prove the error rate among released answers to be low enough.
//!
//! At a fixed threshold, the number of wrong answers among the `n` released is binomial, so its exact tail tests
//! whether their error rate is over the goal. Thresholds are tested from strict to lax, and the first failure ends
//! the search. A bad threshold is then chosen only if the first bad one in the sequence passed its test, so the many
//! tests cost no confidence. That needs a sequence that doesn't depend on the tested cases: a few others choose where
//! it starts.

use serde::{Deserialize, Serialize};

/// One case in so many is set aside to choose the first threshold.
const PILOT_EVERY: usize = 16;
/// The first threshold aims to release this share of the cases. A test of only a few answers fails by chance.
const FIRST_SHARE: f64 = 0.15;
const RELIABLE_PILOT: usize = 25;
/// Thresholds after the first are multiples of one over this.
const STEPS: u32 = 100;
/// More confidence means a stricter threshold, and so fewer answers.
pub const DEFAULT_CONFIDENCE: f64 = 0.8;
/// The rate is then kept as often as not, which is about what a bound on the expected rate promises.
const LEAST_CONFIDENCE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub max_error_rate: f64,
    /// The least probability, over draws of the cases, that the threshold keeps to the rate.
    pub confidence: f64,
}

/// An answer that the Agent offered for a case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judged {
    pub confidence: f64,
    pub is_right: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bound {
    /// The least confidence of an answer that is released.
    pub threshold: f64,
    /// How many cases were tested, how many of them the threshold releases, and how many of those are wrong.
    pub tested: usize,
    pub released: usize,
    pub wrong: usize,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NoBound {
    #[error(
        "too few cases for an error rate of {rate}: there are {cases}, and it takes at least {needed} even if the Agent \
         answers every one rightly. Add cases, or ask for a higher rate"
    )]
    TooFewCases { rate: f64, cases: usize, needed: usize },
    #[error(
        "too few cases for an error rate of {rate}: the Agent's surest {released} answers have {wrong} wrong, and at \
         that share it takes about {needed} cases. Add cases, or ask for a higher rate"
    )]
    TooFewAnswers { rate: f64, released: usize, wrong: usize, needed: usize },
    #[error(
        "no threshold gives an error rate of {rate}: {wrong} of the Agent's surest {released} answers are wrong. Either \
         the cases are too few to find one, or the Agent must be improved, or the rate must be higher"
    )]
    TooOftenWrong { rate: f64, released: usize, wrong: usize },
    #[error("the Agent answered too few of the {cases} cases to prove any rate: check that its knowledge covers them")]
    NothingAnswered { cases: usize },
}

impl Goal {
    fn is_proven_by(self, released: usize, wrong: usize) -> bool {
        released > 0 && binomial_cdf(wrong, released, self.max_error_rate) <= 1.0 - self.confidence
    }

    fn shared_by(self, searches: usize) -> Self {
        Self { confidence: 1.0 - (1.0 - self.confidence) / searches as f64, ..self }
    }

    /// The fewest released answers that prove the rate, which is when none is wrong.
    fn fewest_answers(self) -> usize {
        ((1.0 - self.confidence).ln() / (1.0 - self.max_error_rate).ln()).ceil().max(1.0) as usize
    }

    /// Refuses a number of cases that no Agent could pass with.
    pub fn check_size(self, cases: usize) -> Result<(), NoBound> {
        let fewest = self.fewest_answers();
        let needed = fewest.saturating_add(fewest.div_ceil(PILOT_EVERY - 1));
        if cases < needed { Err(NoBound::TooFewCases { rate: self.max_error_rate, cases, needed }) } else { Ok(()) }
    }
}

/// Each case holds what the Agent offered for it, in order: a threshold releases the first offer that reaches it.
pub fn find_threshold(cases: &[Vec<Judged>], goal: Goal) -> Result<Bound, NoBound> {
    search(cases, goal, goal)
}

/// Like [`find_threshold`], but settles for the least confidence if the cases can't prove the goal's, and returns the
/// one that they do prove. Both attempts test the same sequence, so the first costs the second nothing.
pub fn find_threshold_or_settle(cases: &[Vec<Judged>], goal: Goal) -> Result<(Bound, Goal), NoBound> {
    let refusal = match find_threshold(cases, goal) {
        Ok(bound) => return Ok((bound, goal)),
        Err(refusal) => refusal,
    };
    let lower = Goal { confidence: LEAST_CONFIDENCE, ..goal };
    search(cases, goal, lower).map(|bound| (bound, lower)).map_err(|_| refusal)
}

/// The sequences are those for `asked`, and the tests are for `goal`.
fn search(cases: &[Vec<Judged>], asked: Goal, goal: Goal) -> Result<Bound, NoBound> {
    asked.check_size(cases.len())?;
    let part = |is_pilot: bool| -> Vec<&[Judged]> {
        let chosen = cases.iter().enumerate().filter(|(index, _)| (index % PILOT_EVERY == 0) == is_pilot);
        chosen.map(|(_, offers)| offers.as_slice()).collect()
    };
    let (pilot, tested) = (part(true), part(false));
    let starts = starts(&pilot, tested.len(), asked);
    let each = goal.shared_by(starts.len());
    let search = |first: &f64| {
        let grid = (0..STEPS).rev().map(|step| f64::from(step) / f64::from(STEPS)).filter(|next| next < first);
        let outcomes = std::iter::once(*first).chain(grid).map(|threshold| count(&tested, threshold));
        outcomes.take_while(|bound| each.is_proven_by(bound.released, bound.wrong)).last()
    };
    starts.iter().rev().find_map(search).ok_or_else(|| explain(count(&tested, starts[0]), cases.len(), each))
}

/// Where sequences start, strictest first. A small pilot may choose badly, so then a test of releasing everything
/// shares the confidence with it. With very few cases, that is the only test.
fn starts(pilot: &[&[Judged]], tested: usize, goal: Goal) -> Vec<f64> {
    let best = |offers: &&[Judged]| offers.iter().map(|offer| offer.confidence).reduce(f64::max);
    let mut scores: Vec<f64> = pilot.iter().filter_map(best).collect();
    scores.sort_by(|a, b| b.total_cmp(a));
    let wanted = (FIRST_SHARE * tested as f64).max(1.5 * goal.shared_by(2).fewest_answers() as f64);
    let rank = (wanted / tested as f64 * (pilot.len() + 1) as f64).round().max(2.0) as usize;
    match scores.get(rank - 1) {
        None => vec![0.0],
        Some(first) if pilot.len() < RELIABLE_PILOT => vec![*first, 0.0],
        Some(first) => vec![*first],
    }
}

fn count(cases: &[&[Judged]], threshold: f64) -> Bound {
    let released = cases.iter().filter_map(|offers| offers.iter().find(|offer| offer.confidence >= threshold));
    let (released, wrong) =
        released.fold((0, 0), |(all, wrong), offer| (all + 1, wrong + usize::from(!offer.is_right)));
    Bound { threshold, tested: cases.len(), released, wrong }
}

fn explain(Bound { released, wrong, .. }: Bound, cases: usize, goal: Goal) -> NoBound {
    let rate = goal.max_error_rate;
    if released == 0 {
        return NoBound::NothingAnswered { cases };
    }
    let would_prove =
        |times: &f64| goal.is_proven_by((released as f64 * times) as usize, (wrong as f64 * times) as usize);
    let mut multiples = (1..=30).map(|step| 1.2_f64.powi(step));
    match multiples.find(would_prove) {
        Some(times) => NoBound::TooFewAnswers { rate, released, wrong, needed: (cases as f64 * times).ceil() as usize },
        None => NoBound::TooOftenWrong { rate, released, wrong },
    }
}

/// The probability of at most `successes` in `trials`. Terms are kept as logarithms, as the first can be tiny.
fn binomial_cdf(successes: usize, trials: usize, probability: f64) -> f64 {
    let log_odds = (probability / (1.0 - probability)).ln();
    let mut log_term = trials as f64 * (1.0 - probability).ln();
    let mut sum = log_term.exp();
    for count in 0..successes.min(trials) {
        log_term += ((trials - count) as f64 / (count + 1) as f64).ln() + log_odds;
        sum += log_term.exp();
    }
    sum
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    const GOAL: Goal = Goal { max_error_rate: 0.1, confidence: 0.9 };

    fn sure(is_right: bool) -> Vec<Judged> {
        vec![Judged { confidence: 0.9, is_right }]
    }

    /// Half of the cases get a draft, and a fifth a consensus after it. `error` maps confidence to the chance of
    /// being wrong.
    fn population(error: impl Fn(f64) -> f64, random: &mut StdRng) -> Vec<Vec<Judged>> {
        let mut offer = |share: f64| {
            let confidence = (random.random_range(0.5..1.0_f64) * 1000.0).round() / 1000.0;
            random.random_bool(share).then(|| Judged { confidence, is_right: !random.random_bool(error(confidence)) })
        };
        (0..20_000).map(|_| offer(0.5).into_iter().chain(offer(0.2)).collect()).collect()
    }

    /// Over many samples: the share whose threshold misses the goal in the population, and the share that found one.
    fn simulate(error: impl Fn(f64) -> f64) -> (f64, f64) {
        const SPLITS: u32 = 300;
        let mut random = StdRng::seed_from_u64(7);
        let population = population(error, &mut random);
        let everyone: Vec<&[Judged]> = population.iter().map(Vec::as_slice).collect();
        let (mut missed, mut found) = (0, 0);
        for _ in 0..SPLITS {
            let sample: Vec<_> =
                (0..1000).map(|_| population[random.random_range(0..population.len())].clone()).collect();
            let Ok(bound) = find_threshold(&sample, GOAL) else { continue };
            let truth = count(&everyone, bound.threshold);
            found += 1;
            missed += u32::from(truth.wrong as f64 > GOAL.max_error_rate * truth.released as f64);
        }
        (f64::from(missed) / f64::from(SPLITS), f64::from(found) / f64::from(SPLITS))
    }

    #[test]
    fn over_many_splits_the_rate_among_released_answers_is_kept() {
        let (missed, found) = simulate(|confidence| 1.6 * (1.0 - confidence).powi(2));
        assert!(missed <= 0.12 && found > 0.95, "missed {missed}, found {found}");
    }

    #[test]
    fn the_guarantee_holds_when_confidence_says_nothing_or_misleads() {
        assert!(simulate(|_| 0.115).0 <= 0.1);
        assert!(simulate(|confidence| if confidence > 0.9 { 0.2 } else { 0.01 }).0 <= 0.1);
    }

    #[test]
    fn settling_finds_more_thresholds_and_keeps_each_confidence_that_it_names() {
        let mut random = StdRng::seed_from_u64(7);
        let mut named = |error: f64| -> Vec<f64> {
            let sample = |_| {
                let cases: Vec<_> = (0..400).map(|_| sure(!random.random_bool(error))).collect();
                find_threshold_or_settle(&cases, GOAL).map_or(0.0, |(_, goal)| goal.confidence)
            };
            (0..400).map(sample).collect()
        };
        let share = |named: &[f64], least| named.iter().filter(|it| **it >= least).count() as f64 / 400.0;
        let (too_often_wrong, just_good_enough) = (named(0.101), named(0.085));
        for confidence in [0.9, 0.5] {
            assert!(share(&too_often_wrong, confidence) <= 1.0 - confidence, "{confidence}");
        }
        assert!(share(&just_good_enough, 0.9) < 0.45 && share(&just_good_enough, 0.5) > 0.7);
        assert!(matches!(find_threshold_or_settle(&vec![sure(true); 23], GOAL), Err(NoBound::TooFewCases { .. })));
    }

    #[test]
    fn abstentions_do_not_count_towards_the_rate() {
        // Wrong in 5% of all cases, but in half of those released.
        let cases: Vec<_> =
            (0..2000).map(|index| if index % 10 == 1 { sure(index % 20 == 1) } else { vec![] }).collect();
        assert!(matches!(find_threshold(&cases, GOAL), Err(NoBound::TooOftenWrong { .. })));
    }

    #[test]
    fn the_fewest_cases_that_it_names_are_enough() {
        let too_few = find_threshold(&vec![sure(true); 23], GOAL);
        assert_eq!(too_few, Err(NoBound::TooFewCases { rate: 0.1, cases: 23, needed: 24 }));
        assert_eq!(find_threshold(&vec![sure(true); 24], GOAL).unwrap().released, 22);
    }

    #[test]
    fn a_small_sample_finds_a_clear_divide() {
        let cases: Vec<_> = (0..60)
            .map(|index| vec![Judged { confidence: if index < 50 { 0.95 } else { 0.6 }, is_right: index < 50 }])
            .collect();
        assert_eq!(find_threshold(&cases, GOAL).map(|bound| (bound.threshold, bound.wrong)), Ok((0.61, 0)));
    }

    #[test]
    fn a_good_share_in_a_small_sample_asks_for_more_cases() {
        let cases: Vec<_> = (0..40).map(|index| sure(index % 20 != 3)).collect();
        assert!(matches!(find_threshold(&cases, GOAL), Err(NoBound::TooFewAnswers { wrong: 2, needed: 48.., .. })));
    }

    #[test]
    fn the_binomial_tail_is_exact_and_survives_large_counts() {
        assert!((binomial_cdf(1, 4, 0.5) - 5.0 / 16.0).abs() < 1e-12);
        assert!((binomial_cdf(10_000, 20_000, 0.5) - 0.502_82).abs() < 1e-4);
    }
}
