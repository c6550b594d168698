//! `examples-c/`, built against the installed package.

mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use support::{HELLO, failure, outside};
use xtask::package::Package;
use xtask::{Run, root};

fn example(name: &str) -> Command {
    static BUILD: OnceLock<PathBuf> = OnceLock::new();
    let build = || {
        Package::standard().build_consumer(&root().join("examples-c"), "tested-examples").unwrap()
    };
    Command::new(BUILD.get_or_init(build).join(name))
}

#[test]
fn the_readme_shows_hello_as_it_is() {
    assert_eq!(example("hello").read().unwrap(), HELLO);
    let [readme, hello] = ["README.md", "examples-c/hello.c"]
        .map(|file| fs::read_to_string(root().join(file)).unwrap());
    assert!(readme.contains(&hello));
}

#[test]
fn the_demo_beats_the_unigram_baseline() {
    let report = example("next_byte").read().unwrap();
    let result = report.lines().find(|line| line.starts_with("held out:")).unwrap();
    let bits: Vec<f64> = result.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(bits[0] > 1.0 && bits[0] < 0.8 * bits[1], "{report}");
}

#[test]
fn a_missing_empty_or_tiny_file_gets_a_clear_message() {
    let dir = outside("texts");
    fs::write(dir.path().join("empty"), "").unwrap();
    fs::write(dir.path().join("tiny"), "a few words").unwrap();
    for trainer in ["next_byte", "word_vectors"] {
        for (file, message) in [
            ("missing", "cannot open missing: No such file"),
            (".", "cannot read .: Is a directory"),
            ("empty", "empty is empty"),
            ("tiny", "tiny has only "),
        ] {
            assert!(
                failure(example(trainer).current_dir(&dir).arg(file)).starts_with(message),
                "{trainer} {file}"
            );
        }
    }
}

#[test]
fn word_vectors_find_the_words_of_a_topic() {
    let (dir, mut rng, mut text) = (outside("topics"), fastrand::Rng::with_seed(1), String::new());
    for _ in 0..4000 {
        let topic = rng.usize(..8);
        text.extend((0..25).map(|_| format!("Topic{topic}word{}, ", rng.usize(..12))));
        text.push_str("\r\n");
    }
    fs::write(dir.path().join("text"), text).unwrap();
    let report = example("word_vectors")
        .current_dir(&dir)
        .args(["text", "topic3word0", "absent"])
        .read()
        .unwrap();
    let neighbours = report.lines().find_map(|line| line.strip_prefix("topic3word0:")).unwrap();
    assert_eq!(neighbours.matches(" topic3word").count(), 8, "{report}");
    assert!(report.contains("absent: too rare"), "{report}");
}
