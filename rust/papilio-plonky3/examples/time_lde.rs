//! Times low-degree extensions through Plonky3's trait, beside each of Plonky3's own DFTs.
//!
//! Usage: `time_lde [ROUNDS [ADDED_BITS]]`, by default 3 and 1. Build it with `--release` and with
//! `RUSTFLAGS=-Ctarget-cpu=native`, which Plonky3 needs for its vectors; `--features parallel` uses all cores.
//!
//! A round stands for one proof: it makes each DFT anew, and then gives it each shape once. The clock covers
//! all that `TwoAdicFriPcs::commit` waits for before it hashes: plans or twiddles, allocation, the extension,
//! putting the rows in bit-reversed order, and freeing the input. A shape's time is its median over the rounds.

use std::time::Instant;

use p3_baby_bear::BabyBear;
use p3_dft::{Radix2Bowers, Radix2DFTSmallBatch, Radix2Dit, Radix2DitParallel, TwoAdicSubgroupDft};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::Matrix;
use p3_matrix::bitrev::BitReversibleMatrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_monty_31::dft::RecursiveDft;
use papilio_plonky3::{PapilioDft, PapilioField};

#[path = "../tests/common/mod.rs"]
mod common;

/// The logarithm of each trace's height, and its width.
const SHAPES: [(usize, usize); 14] = [
    (14, 4),
    (14, 300),
    (15, 11),
    (15, 64),
    (16, 37),
    (16, 300),
    (17, 6),
    (17, 100),
    (18, 8),
    (18, 48),
    (19, 5),
    (19, 20),
    (20, 4),
    (20, 16),
];

type Extend<F> = Box<dyn Fn(RowMajorMatrix<F>, usize) -> RowMajorMatrix<F>>;

/// A DFT's name, and a function that makes a new one.
type Contender<F> = (&'static str, fn() -> Extend<F>);

fn extender<F: PapilioField, Dft: TwoAdicSubgroupDft<F> + 'static>() -> Extend<F> {
    let dft = Dft::default();
    Box::new(move |trace, added_bits| {
        dft.coset_lde_batch(trace, added_bits, F::GENERATOR).bit_reverse_rows().to_row_major_matrix()
    })
}

/// Prints a line for each shape, and returns the time of Plonky3's fastest DFT over Papilio's for each.
fn compare<F: PapilioField + Ord>(
    field: &str,
    recursive: Option<fn() -> Extend<F>>,
    rounds: usize,
    added_bits: usize,
) -> Vec<f64> {
    let mut contenders: Vec<Contender<F>> = vec![
        ("Papilio", extender::<F, PapilioDft<F>>),
        ("Radix2DitParallel", extender::<F, Radix2DitParallel<F>>),
        ("Radix2DFTSmallBatch", extender::<F, Radix2DFTSmallBatch<F>>),
        ("Radix2Bowers", extender::<F, Radix2Bowers>),
        ("Radix2Dit", extender::<F, Radix2Dit<F>>),
    ];
    contenders.extend(recursive.map(|make| ("RecursiveDft", make)));

    let mut times = vec![vec![Vec::new(); contenders.len()]; SHAPES.len()];
    for round in 0..rounds {
        let dfts: Vec<_> = contenders.iter().map(|(_, make)| make()).collect();
        for (&(bits, width), times) in SHAPES.iter().zip(&mut times) {
            let trace = common::random_matrix::<F>(1 << bits, width);
            let mut first = None;
            // The DFTs take turns to go first, as each finds the allocator as the one before has left it.
            for index in (round..round + dfts.len()).map(|turn| turn % dfts.len()) {
                wake_memory((2 * size_of_val(&*trace.values)) << added_bits);
                let input = trace.clone();
                let start = Instant::now();
                let result = dfts[index](input, added_bits);
                times[index].push(start.elapsed().as_secs_f64() * 1e3);
                match &first {
                    None => first = Some(result),
                    Some(first) => assert!(result == *first, "{} disagrees", contenders[index].0),
                }
            }
        }
    }

    let report = |((bits, width), times): ((usize, usize), Vec<Vec<f64>>)| {
        let medians: Vec<_> = times.into_iter().map(median).collect();
        let fastest = (1..medians.len()).min_by(|&a, &b| medians[a].total_cmp(&medians[b])).unwrap();
        let (ours, theirs, name) = (medians[0], medians[fastest], contenders[fastest].0);
        println!(
            "{field:<10} 2^{bits} {width:>5} {ours:>11.2} {theirs:>11.2} {:>6.2}  {name}",
            theirs / ours
        );
        theirs / ours
    };
    SHAPES.into_iter().zip(times).map(report).collect()
}

/// Touches this much memory, and gives it back to the kernel. A virtual machine may return its idle memory to
/// its host, and whichever DFT next met that memory would be charged with the host's page faults. The DFTs
/// still pay for their own: the block is too large for `malloc` to keep.
fn wake_memory(bytes: usize) {
    drop(papilio::Buffer::<u8>::zeroed(bytes.max(64 << 20)).unwrap());
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn summarise(name: &str, ratios: &[f64]) {
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    println!("{name:<10} geometric mean {mean:.2}, worst {worst:.2}");
}

fn main() {
    let arguments: Result<Vec<usize>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let (rounds, added_bits) = match arguments.as_deref() {
        Ok([]) => (3, 1),
        Ok(&[rounds @ (1..)]) => (rounds, 1),
        Ok(&[rounds @ (1..), added_bits @ ..=4]) => (rounds, added_bits),
        _ => {
            eprintln!("Usage: time_lde [ROUNDS [ADDED_BITS]], with at least 1 round and at most 4 bits");
            std::process::exit(2);
        }
    };
    println!("Threads: {}", p3_maybe_rayon::prelude::current_num_threads());
    println!("Field      Rows Width Papilio, ms Plonky3, ms  Ratio  Its fastest");
    let baby = compare::<BabyBear>("BabyBear", Some(extender::<_, RecursiveDft<_>>), rounds, added_bits);
    let koala = compare::<KoalaBear>("KoalaBear", Some(extender::<_, RecursiveDft<_>>), rounds, added_bits);
    let goldilocks = compare::<Goldilocks>("Goldilocks", None, rounds, added_bits);
    summarise("BabyBear", &baby);
    summarise("KoalaBear", &koala);
    summarise("Goldilocks", &goldilocks);
    summarise("All", &[baby, koala, goldilocks].concat());
}
