//! The words of a request.

pub struct Wording {
    pub text: String,
    /// The lines that its one-line form is made of, and whether those leave some of the request out.
    pub gist: String,
    pub is_gist_partial: bool,
    pub is_whole: bool,
    pub call: Option<String>,
}

impl Wording {
    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), gist: text.into(), is_gist_partial: false, is_whole: true, call: None }
    }
}
