//! Generated output of the kinds that tasks print. `MEDULLA_SEED` chooses another.

use fastrand::Rng;

const WORDS: [&str; 24] = [
    "building",
    "checked",
    "download",
    "done",
    "error:",
    "note:",
    "ok",
    "test",
    "from",
    "into",
    "on",
    "as",
    "lib/parse.c",
    "app/routes.ts",
    "target",
    "v1.14.2",
    "503",
    "38ms",
    "pid=7741",
    "connection",
    "closed",
    "migration",
    "applied",
    "[worker-3]",
];
const WIDE_WORDS: [&str; 10] = ["完了", "接続中", "테스트", "ошибка", "Größe", "✓", "🔧", "📦", "ok", "路径"];

/// Makes one line, or one whole screen.
pub type Workload = fn(&mut Rng) -> String;

pub const WORKLOADS: [(&str, Workload); 4] =
    [("plain", plain), ("coloured", coloured), ("wide", wide), ("repaint", repaint)];

pub fn seeded() -> Rng {
    Rng::with_seed(std::env::var("MEDULLA_SEED").map_or(1, |seed| seed.parse().expect("a seed is a number")))
}

fn words(rng: &mut Rng, pool: &[&str], count: usize) -> String {
    (0..count).map(|_| pool[rng.usize(..pool.len())]).collect::<Vec<_>>().join(" ")
}

pub fn log_line(rng: &mut Rng) -> String {
    let count = rng.usize(3..13);
    format!("{:07}.{:03} {}", rng.u32(..10_000_000), rng.u32(..1000), words(rng, &WORDS, count))
}

pub fn plain(rng: &mut Rng) -> String {
    log_line(rng) + "\n"
}

fn coloured(rng: &mut Rng) -> String {
    let piece = |_| format!("\x1b[38;5;{}m{}\x1b[m ", rng.u8(..), words(rng, &WORDS, 2));
    (0..4).map(piece).chain(["\n".into()]).collect()
}

fn wide(rng: &mut Rng) -> String {
    let count = rng.usize(5..20);
    words(rng, &WIDE_WORDS, count) + "\n"
}

fn repaint(rng: &mut Rng) -> String {
    let row = |row| format!("\x1b[{row}H\x1b[9{}m{}\x1b[K", rng.u8(1..7), words(rng, &WORDS, 9));
    ["\x1b[?1049h".into()].into_iter().chain((1..=28).map(row)).collect()
}

/// At least `bytes` of a workload.
pub fn generate(workload: Workload, bytes: usize) -> String {
    let (mut rng, mut text) = (seeded(), String::new());
    while text.len() < bytes {
        text += &workload(&mut rng);
    }
    text
}
