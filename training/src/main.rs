//! Trains the networks of `expert` by self-play. See docs/developers/expert.md.

mod board;
mod hops;
mod inputs;
mod layer;
mod learner;
mod network;
mod plays;
mod random;
mod self_play;
mod variant;

use std::error::Error;
use std::{env, fs, io, process};

use board::{Board, Next, CELLS, EMPTY};
use network::{Evaluator, Network};
use random::Random;
use variant::Variant;

const USAGE: &str = "usage:
  train weights VARIANT GAMES SEED FILE   train a network, and write it to FILE
  train starts VARIANT GAMES              the cells that so many games start from
  train nexts VARIANT                     for each line of cells and two dice: where they can lead
  train chances VARIANT FILE              for each line of cells: the network's outputs";

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let Err(error) = run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        eprintln!("{error}");
        process::exit(2);
    }
}

fn run(arguments: &[&str]) -> Fallible {
    let [command, name, rest @ ..] = arguments else {
        return Err(USAGE.into());
    };
    let variant = Variant::named(name).ok_or(format!("there is no variant {name}"))?;
    match (*command, rest) {
        ("weights", [games, seed, file]) => {
            write_weights(variant, games.parse()?, seed.parse()?, file)
        }
        ("starts", [games]) => print_starts(variant, games),
        ("nexts", []) => print_nexts(variant),
        ("chances", [file]) => print_chances(&read_network(variant, file)?),
        _ => Err(USAGE.into()),
    }
}

/// The file is written at each report, so that a network can be tried while it learns.
fn write_weights(variant: Variant, games: usize, seed: u64, file: &str) -> Fallible {
    fs::write(file, [])?; // a wrong path fails now, and not after an hour
    let mut written = Ok(());
    self_play::train(variant, games, seed, |played, turns, learner| {
        let error = learner.squared_error.sqrt();
        println!("{file}: {played} of {games} games, {turns} turns each, error {error:.4}");
        let numbers = learner.network.numbers().flatten();
        written = fs::write(file, numbers.flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>());
    });
    Ok(written?)
}

fn read_network(variant: Variant, file: &str) -> Fallible<Network> {
    let (mut network, bytes) = (Network::zero(variant.most_points()), fs::read(file)?);
    for (number, four) in network.numbers().flatten().zip(bytes.chunks_exact(4)) {
        *number = f32::from_le_bytes(four.try_into()?);
    }
    Ok(network)
}

fn print_starts(variant: Variant, games: &str) -> Fallible {
    let random = &mut Random(1);
    for _ in 0..games.parse::<usize>()? {
        println!("{:?}", &variant.start(random)[..CELLS]);
    }
    Ok(())
}

fn print_nexts(variant: Variant) -> Fallible {
    let mut nexts = Vec::new();
    for line in io::stdin().lines() {
        let (board, dice) = read_board(&line?)?;
        let [first, second] = dice[..] else {
            return Err(USAGE.into());
        };
        variant.list_nexts(&board, (first.into(), second.into()), &mut nexts);
        let texts = nexts.iter().map(|next| match next {
            Next::Over(points) => format!(r#"["over", [{points}]]"#),
            Next::Again(board) => format!(r#"["again", {:?}]"#, &board[..CELLS]),
            Next::Turn(board) => format!(r#"["turn", {:?}]"#, &board[..CELLS]),
        });
        println!("[{}]", texts.collect::<Vec<_>>().join(", "));
    }
    Ok(())
}

fn print_chances(network: &Network) -> Fallible {
    let mut evaluator = Evaluator::new(network);
    for line in io::stdin().lines() {
        let chances = evaluator.chances(&read_board(&line?)?.0);
        println!("{:?}", &chances[..=2 * network.most_points]);
    }
    Ok(())
}

/// The board at the start of a line of numbers, and the numbers after it.
fn read_board(line: &str) -> Fallible<(Board, Vec<u8>)> {
    let numbers = line.split_whitespace().map(str::parse).collect::<Result<Vec<u8>, _>>()?;
    let (cells, rest) = numbers.split_at_checked(CELLS).ok_or(USAGE)?;
    let mut board = EMPTY;
    board[..CELLS].copy_from_slice(cells);
    Ok((board, rest.to_vec()))
}
