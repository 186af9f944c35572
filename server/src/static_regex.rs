//! Regular expressions in the code.

/// Declares one that is compiled when it is first needed.
macro_rules! static_regex {
    ($(#[$doc:meta])* $name:ident, $source:expr) => {
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("it is valid"));
    };
}
pub(crate) use static_regex;
