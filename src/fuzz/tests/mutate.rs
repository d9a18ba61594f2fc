//! Small changes to a valid text, most of which leave it nearly valid.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

const NUMBERS: &str = "0 0 1 1 2 3 -1 7 16 17 33 64 255 256 4096 65535 65536 2147483647 -2147483648 4294967295 \
    4294967296 9223372036854775807 -9223372036854775808 18446744073709551615 0x7ff 1e308 0.5";
const MARKS: &str = "()[]{}<>\"'\\!%@$#&*:;,.=|-+/?~ \t\r\n\0é\u{feff}";

/// Makes one to three changes.
pub fn mutate(text: &str, random: &mut ChaCha8Rng) -> String {
    (0..*[1, 1, 1, 2, 2, 3].choose(random).unwrap()).fold(text.to_owned(), |text, _| change(&text, random))
}

fn change(text: &str, random: &mut ChaCha8Rng) -> String {
    let is_word = |piece: &str| piece.starts_with(char::is_alphabetic);
    let is_number = |piece: &str| piece.starts_with(|first: char| first.is_ascii_digit());
    let lines = || text.split_inclusive('\n').collect();
    let letters = |text: &'static str| text.split_inclusive(|_| true).collect();
    let (words, numbers) = (tokens(text), NUMBERS.split_whitespace().collect());
    match random.random_range(0..12) {
        0..=2 => replace(words, is_number, numbers, random),
        3 => replace(words.clone(), is_number, words.into_iter().filter(|word| is_number(word)).collect(), random),
        4..=5 => replace_in_context(words, random),
        6 => replace(words.clone(), is_word, words.into_iter().filter(|word| is_word(word)).collect(), random),
        7 => replace(words, |piece| !piece.trim().is_empty(), letters(MARKS), random),
        8 => rearrange(words, random),
        _ => rearrange(lines(), random),
    }
}

/// Words, numbers, and each other character.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = text.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(text.len());
        let token;
        (token, text) = text.split_at(run.max(first.len_utf8()));
        tokens.push(token);
    }
    tokens
}

fn replace<'a>(mut pieces: Vec<&'a str>, fits: fn(&str) -> bool, by: Vec<&'a str>, random: &mut ChaCha8Rng) -> String {
    let places: Vec<usize> = (0..pieces.len()).filter(|&place| fits(pieces[place])).collect();
    if let (Some(&place), Some(other)) = (places.choose(random), by.choose(random)) {
        pieces[place] = other;
    }
    pieces.concat()
}

/// Replaces a token by one that follows the same two tokens elsewhere, and so is likely to be of its kind.
fn replace_in_context(mut tokens: Vec<&str>, random: &mut ChaCha8Rng) -> String {
    let runs: Vec<(usize, &[&str])> = tokens.windows(3).enumerate().collect();
    let words: Vec<_> = runs.into_iter().filter(|(_, run)| run[2].starts_with(char::is_alphanumeric)).collect();
    let Some(&(place, run)) = words.choose(random) else { return tokens.concat() };
    let others = words.iter().filter(|(_, other)| other[..2] == run[..2] && other[2] != run[2]);
    let others: Vec<&str> = others.map(|(_, other)| other[2]).collect();
    tokens[place + 2] = others.choose(random).unwrap_or(&"0");
    tokens.concat()
}

fn rearrange(mut pieces: Vec<&str>, random: &mut ChaCha8Rng) -> String {
    if pieces.is_empty() {
        return String::new();
    }
    let [one, other] = [(); 2].map(|()| random.random_range(0..pieces.len()));
    match random.random_range(0..10) {
        0..=2 => drop(pieces.remove(one)),
        3..=5 => pieces.insert(one, pieces[other]),
        6..=7 => pieces.swap(one, other),
        8 => drop(pieces.splice(one..one, vec![pieces[one]; 100])),
        _ => pieces.truncate(one),
    }
    pieces.concat()
}
