//! The constants that were fitted to benchmarks. They change how many tests a search takes, and
//! never what it may accept.
//!
//! `bench/refit.py` rewrites each one that names its objective and its range. The risks of single
//! opportunities belong to the passes: the usual one stands in their table, and finer ones in a pass.

/// The risk that one candidate takes on. Even odds would be ln 2; a little more pays, since a
/// candidate often runs out of moves first.
/// Fit: tests, 0.4 to 1.2.
pub const RISK_BUDGET: f32 = 0.96;

/// Where candidates are interpreted, each risk is this many times the stated one: an edit may keep
/// the bug and still hide the wrong value.
pub const RISK_OF_HIDING: f32 = 2.0;

/// The risk that a full candidate may add, to remove what its other moves have left unused.
/// Fit: tests, 0.05 to 0.5.
pub const LEFTOVER_BUDGET: f32 = 0.2;

/// A pass's stated risks count for this many failures, against those that it has in this run.
/// Fit: tests, 0.3 to 3.
pub const PRIOR_WEIGHT: f32 = 1.0;

/// The same, for a pass that has failed more often than it said. One called safe soon loses that name.
/// Fit: tests, 0.1 to 1.5.
pub const REFUTED_PRIOR_WEIGHT: f32 = 0.5;

/// What is left of a pass's record at each failure, so that early successes fade.
/// Fit: tests, 0.5 to 1.
pub const RECORD_DECAY: f32 = 0.8;

/// After this many recent failures, a pass waits until the others are done.
/// Fit: tests, 2 to 12.
pub const FAILURES_TO_BACK_OFF: f32 = 6.0;

/// How much of a recent failure each successful move cancels.
/// Fit: tests, 0.05 to 1.
pub const SUCCESS_CREDIT: f32 = 0.25;

/// After this many failures, a kind of move is taken to be as risky as this run has shown it.
pub const FAILURES_TO_KNOW_A_KIND: u32 = 3;

/// The weight of the latest gap between two failures of a kind, against the earlier ones.
/// Fit: tests, 0.1 to 0.6.
pub const WEIGHT_OF_LATEST_GAP: f32 = 0.35;

/// Gaps are averaged by their logarithms, which adapts quickly and falls short of their mean.
/// Fit: tests, 1 to 2.
pub const MEAN_GAP_RATIO: f32 = 1.4;

/// How much of the successes since a kind's last failure counts as a gap.
/// Fit: tests, 0.3 to 1.5.
pub const OPEN_GAP_SHARE: f32 = 0.7;

/// A kind of this risk waits until the others are done.
/// Fit: tests, 0.2 to 1.
pub const RISK_TO_BACK_OFF: f32 = 0.5;

/// A candidate this like an earlier failure is put off.
/// Fit: tests, 0.5 to 1.
pub const RESEMBLANCE_TO_DOUBT: f32 = 0.85;

/// Up to this many instructions in each module, the last round tries every move.
pub const LARGEST_THOROUGH_ROUND: usize = 64;

/// On a larger module, a kind's retries end after so many have failed in a row, and so do its second
/// choices.
pub const RETRIES_TO_GIVE_UP: u32 = 4;
pub const SECOND_CHOICES_TO_GIVE_UP: u32 = 8;

/// How many candidates a move that grows the module is given to pay off.
pub const LONGEST_DETOUR: u32 = 40;

/// A larger input is hardly a result, so its first moves are not taken one at a time.
pub const LARGEST_OPENING: usize = 500;

/// With fewer refused moves than this, they are tried again before the costly tiers.
pub const FEW_REFUSALS: usize = 200;

/// Keeps the cost of one candidate linear in the module.
pub const MOST_CHUNKS: usize = 48;

/// A pass may spend this many attempts times instructions on one chunk before the others get a turn.
pub const EFFORT_FOR_A_CHUNK: usize = 200_000;
pub const FEWEST_ATTEMPTS: usize = 24;

// The rest only guide speculation.

/// Over a whole reduction, candidates fail this much more readily than their risks say.
/// Fit: forecast, 1 to 4.
pub const RISK_OVERRUN: f32 = 2.0;

/// The chance that a move which grows the module keeps the bug.
/// Fit: forecast, 0.3 to 0.97.
pub const CHANCE_OF_GROWTH: f32 = 0.8;

/// The intercept of the forecast that goes by risks.
/// Fit: forecast, -1 to 2.
pub const BY_RISKS_BIAS: f32 = 0.15;

/// Its weight for the log-odds that the risks give.
/// Fit: forecast, 0.1 to 1.5.
pub const BY_RISKS_PRIOR: f32 = 0.64;

/// Its weight for the number of moves: many small risks add up to less than they say.
/// Fit: forecast, 0 to 1.
pub const BY_RISKS_MOVES: f32 = 0.47;

/// The intercept of the forecast that goes by opcodes.
/// Fit: forecast, 1 to 4.
pub const BY_OPCODES_BIAS: f32 = 2.5;

/// Its weight for the log-odds that the risks give.
/// Fit: forecast, 0 to 1.
pub const BY_OPCODES_PRIOR: f32 = 0.33;

/// Its weight for the chance that a candidate repeats no earlier failure.
/// Fit: forecast, 0.5 to 2.5.
pub const BY_OPCODES_NOVELTY: f32 = 1.4;

/// How much likelier an opcode is to be needed for each failure that it explains.
/// Fit: forecast, 0 to 20.
pub const WEIGHT_OF_BLAME: f32 = 6.0;

/// In both forecasts, the weight of the number of opcodes that a candidate has no instance of any more.
/// Fit: forecast, 0 to 1.5.
pub const FORECAST_VANISHED: f32 = 0.6;

/// In both, how much more readily the first half of the suspects fails.
/// Fit: forecast, 0 to 1.5.
pub const FORECAST_BISECTING: f32 = 0.6;

/// Divided by the number of jobs, how likely a candidate must be needed for a free slot to take it.
pub const WORTH_A_JOB: f32 = 0.2;

/// How likely a candidate must be needed for it to be made before a slot is free. With several
/// jobs, making it takes processor time from them.
pub const WORTH_PREPARING_ALONE: f32 = 0.25;
pub const WORTH_PREPARING_AMONG_JOBS: f32 = 0.6;
pub const WORTH_PREPARING_WHILE_IDLE: f32 = 0.08;

/// A test that is this many times slower than making a candidate leaves time for unlikely ones.
pub const SLOW_TEST_RATIO: u32 = 16;

/// A test that is this many times quicker than making a candidate is waited for.
pub const QUICK_TEST_RATIO: u32 = 2;
