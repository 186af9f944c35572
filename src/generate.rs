//! Man pages and shell completions, made from the definitions of the commands.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::Cli;

/// The date on the man pages.
const RELEASE_DATE: &str = "2027-01-02";

/// Write man pages or shell completions
#[derive(Debug, clap::Subcommand)]
#[command(after_help = "Example:\n  medulla generate completions bash")]
pub enum Generate {
    /// Write the man pages into a directory
    #[command(after_help = "Example:\n  medulla generate man ~/.local/share/man/man1")]
    Man {
        /// The directory, which is created if need be
        #[arg(value_hint = clap::ValueHint::DirPath)]
        directory: PathBuf,
    },

    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  medulla generate completions zsh")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

impl Generate {
    pub fn execute(self) -> Result<()> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        match self {
            Self::Man { directory } => {
                let written = fs::create_dir_all(&directory).and_then(|()| write_pages(&command, &directory));
                written.with_context(|| format!("cannot write into {}", directory.display()))
            }
            Self::Completions { shell } => {
                // The generators would offer hidden commands too.
                let shown = command.get_subcommands().filter(|verb| !verb.is_hide_set()).cloned();
                let mut shown =
                    clap::Command::new("medulla").version(clap::crate_version!()).subcommands(shown);
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut shown, "medulla", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    }
}

fn write_pages(command: &clap::Command, directory: &Path) -> io::Result<()> {
    let name = command.get_display_name().unwrap_or(command.get_name());
    let source = concat!("medulla ", clap::crate_version!());
    let man = Man::new(command.clone()).title(name.to_uppercase()).date(RELEASE_DATE).source(source);
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    let footer = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    fs::write(
        directory.join(format!("{name}.1")),
        tidy(&String::from_utf8_lossy(&page)) + &sections(&footer),
    )?;
    command
        .get_subcommands()
        .filter(|verb| !verb.is_hide_set())
        .try_for_each(|verb| write_pages(verb, directory))
}

/// Each `Heading:` paragraph of a help footer as a section, with its lines kept as they are.
fn sections(footer: &str) -> String {
    let section = |(heading, body): (&str, &str)| {
        let body = body.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
        let lines: String = body.lines().map(|line| format!("{}\n", line.trim_start())).collect();
        format!(".SH \"{}\"\n.nf\n{lines}.fi\n", heading.to_uppercase())
    };
    footer.split("\n\n").filter_map(|paragraph| paragraph.split_once(":\n")).map(section).collect()
}

/// Drops the preamble that each section repeats, and all else that mandoc objects to.
fn tidy(page: &str) -> String {
    let is_preamble = |line: &str| line.starts_with(".ie ") || line.starts_with(".el ");
    let lines = page.lines().enumerate().filter(|&(index, line)| index < 2 || !is_preamble(line));
    let page: String = lines.map(|(_, line)| wrap(line.trim_end())).collect();
    page.replace(".br\n\n.br\n", ".sp\n")
}

/// Breaks a line of text at spaces, so that none is over the 80 bytes that mandoc asks for.
fn wrap(line: &str) -> String {
    let mut rest = line;
    let mut out = String::new();
    while rest.len() > 79 && !line.starts_with('.') {
        // A line that starts with a dot or a quote would be taken for a request.
        let breaks = rest.match_indices(' ').filter(|(at, _)| !rest[at + 1..].starts_with(['.', '\'', ' ']));
        let Some((at, _)) = breaks.take_while(|&(at, _)| at <= 79).last() else { break };
        out += &format!("{}\n", rest[..at].trim_end());
        rest = &rest[at + 1..];
    }
    out + rest + "\n"
}
