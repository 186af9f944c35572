//! The compiler notices an edit to an embedded file, but not a new file beside it.

fn main() {
    println!("cargo::rerun-if-changed=viewer");
}
