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

/// They are built with the release's headers, and call its symbols at their old version.
#[test]
fn each_releases_examples_run_on_todays_library() {
    xtask::release::RELEASES
        .into_iter()
        .for_each(|release| run_examples_of(&release.source().unwrap()));
}

fn run_examples_of(release: &std::path::Path) {
    let package = Package::standard();
    let dir = outside("released");
    let text: String = (0..30_000_u64).map(|at| format!("word{} ", at * at % 97)).collect();
    fs::write(dir.path().join("text"), text).unwrap();
    for (name, prints) in
        [("hello", HELLO), ("next_byte", "held out:"), ("word_vectors", "49 of them distinct")]
    {
        let mut cc = Command::new("cc");
        cc.current_dir(release.join("examples-c")).args([
            "-O2",
            "-I../include",
            "-DREPOSITORY=\"..\"",
        ]);
        cc.args([&format!("{name}.c"), "support.c", "-lm", "-pthread"]).arg(package.library());
        cc.arg("-o").arg(dir.path().join(name)).read().unwrap();
        let mut program = Command::new(dir.path().join(name));
        let report = program
            .env("LD_LIBRARY_PATH", package.lib_dir())
            .arg(dir.path().join("text"))
            .read()
            .unwrap();
        assert!(report.contains(prints), "{report}");
    }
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

#[test]
fn word_vectors_read_utf8_and_refuse_anything_else() {
    let dir = outside("encodings");
    let line: String = (0..20).map(|k| format!("“Élan{k}\u{303}s”—élan{k}\u{303}s… ")).collect();
    let text = format!("\u{feff}{}", line.repeat(50));
    let run = |bytes: &[u8]| {
        fs::write(dir.path().join("text"), bytes).unwrap();
        let mut command = example("word_vectors");
        command.current_dir(&dir).env("LC_ALL", "C").args(["text", "ÉLAN3\u{303}S"]);
        command
    };
    let report = run(text.as_bytes()).read().unwrap();
    assert!(report.starts_with("2000 words, 20 of them distinct"), "{report}");
    assert!(report.contains("ÉLAN3\u{303}S: élan"), "{report}");

    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (bytes, cause) in [
        (utf16(&text), "byte 1 is 0xff"),
        (utf16("plain words"), "byte 2 is 0x00"),
        (b"caf\xe9 au lait".to_vec(), "byte 4 is 0xe9"),
        (b"cut \xe2\x80".to_vec(), "byte 5 is 0xe2"),
    ] {
        let message = failure(&mut run(&bytes));
        assert!(message.starts_with(&format!("text is not UTF-8 text: {cause}")), "{message}");
    }
    assert!(failure(&mut run(&[0x1f, 0x8b, 8, 0])).starts_with("text is compressed with gzip"));
}

/// An IDX file of bytes.
fn idx(extents: &[u32], cells: &[u8]) -> Vec<u8> {
    let header = extents.iter().flat_map(|extent| extent.to_be_bytes());
    [0, 0, 8, extents.len() as u8].into_iter().chain(header).chain(cells.iter().copied()).collect()
}

#[test]
fn the_cnn_learns_the_direction_of_a_stroke_and_refuses_other_files() {
    let (dir, mut rng) = (outside("idx"), fastrand::Rng::with_seed(1));
    let write = |name: &str, bytes: &[u8]| fs::write(dir.path().join(name), bytes).unwrap();
    for (set, count) in [("train", 3001), ("test", 499)] {
        let labels: Vec<_> = (0..count).map(|_| rng.u8(..4)).collect();
        let mut draw = |&label: &u8| {
            let mut image: Vec<_> = (0..12 * 14).map(|_| rng.u8(..80)).collect();
            let start = rng.usize(..7) * 14 + rng.usize(4..10);
            (0..5).for_each(|k| image[start + k * [1, 13, 14, 15][usize::from(label)]] = 255);
            image
        };
        let images: Vec<_> = labels.iter().flat_map(&mut draw).collect();
        write(&format!("{set}-images"), &idx(&[count, 12, 14], &images));
        write(&format!("{set}-labels"), &idx(&[count], &labels));
    }
    let cnn = |images: &str, labels: &str| {
        let mut command = example("cnn");
        command.current_dir(&dir).args([images, labels, "test-images", "test-labels"]);
        command
    };
    let report = cnn("train-images", "train-labels").read().unwrap();
    let last = report.lines().last().and_then(|line| line.rsplit_once(' ')).unwrap().1;
    assert!(last.trim_end_matches('%').parse::<f64>().unwrap() > 95.0, "{report}");

    write("zipped", &[0x1f, 0x8b, 8, 8, 0, 0, 0, 0]);
    write("text", b"label,pixel");
    write("short", &idx(&[2, 12, 14], &[])[..9]);
    write("cut", &idx(&[2, 12, 14], &[0; 100]));
    write("square", &idx(&[499, 2, 2], &[0; 499 * 4]));
    for (images, labels, message) in [
        ("zipped", "train-labels", "zipped is compressed with gzip"),
        ("text", "train-labels", "text is not an IDX file of bytes"),
        ("train-labels", "train-images", "train-labels has rank 1; expected images, of rank 3"),
        ("train-images", "train-images", "train-images has rank 3; expected labels, of rank 1"),
        ("short", "train-labels", "short ends inside its header, after 9 bytes"),
        ("cut", "train-labels", "cut has 100 cells; its header promises 336"),
        ("train-images", "test-labels", "train-images has 3001 images, but test-labels has 499"),
        ("square", "test-labels", "the test images are 12 x 14; expected 2 x 2"),
    ] {
        let found = failure(&mut cnn(images, labels));
        assert!(found.starts_with(message), "{found}");
    }
}
