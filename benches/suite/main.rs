//! The benchmarks. `cargo bench` runs them all, and `cargo bench -- NAME…` some.

mod common;
mod history;
mod neighbours;
mod peers;
mod recovery;
mod relay;
mod remote;
mod scale;
mod state;
mod wire;

const ALL: [(&str, fn()); 12] = [
    ("flood", peers::flood),
    ("latency", peers::latency),
    ("fleet", peers::fleet),
    ("read", peers::read),
    ("wire", wire::run),
    ("neighbours", neighbours::run),
    ("scale", scale::run),
    ("history", history::run),
    ("state", state::run),
    ("remote", remote::run),
    ("relay", relay::run),
    ("recovery", recovery::run),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names = ALL.map(|(name, _)| name);
    assert!(
        wanted.iter().all(|name| names.contains(&name.as_str())),
        "the benchmarks are {}",
        names.join(", ")
    );
    for (name, run) in
        ALL.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name))
    {
        println!("\n== {name}");
        run();
    }
}
