//! Draws the dashboard.

use medulla_local::now;
use medulla_model::prompt::PromptKind;
use medulla_model::task::{Exit, Outcome, State, TaskInfo};
use medulla_model::text::printable;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Paragraph, Wrap};
use unicode_width::UnicodeWidthStr;

use super::list::ListedTask;
use super::machines::TaskKey;
use super::pane::{draw_rows, draw_screen};
use super::state::{Mode, Model, Purpose};
use super::watches::Watches;
use crate::describe::{self, clip};

/// Below this width, the list goes above the preview rather than beside it.
const NARROW: u16 = 70;

/// The least room for a screen in the grid.
const TILE_WIDTH: u16 = 38;
const TILE_HEIGHT: u16 = 10;

const HELP: &str = "\
↑ ↓ j k    select a task; so do a click and the wheel
Enter      watch it, read-only; q comes back
i          work in it; the status line says how to come back
t          its transcript, or its screen; PageUp and PageDown scroll
g          several screens at once
/          filter; Esc clears
m          send it a message
n          start a task
s          share it
x          kill it
q          leave; tasks keep running";

/// Draws everything, and gives the tasks whose screens are showing.
pub fn draw(frame: &mut Frame<'_>, state: &mut Model, watches: &Watches) -> Vec<TaskKey> {
    let absences = absences(state, usize::from(frame.area().height / 5).max(1));
    let heights = [Constraint::Fill(1), Constraint::Length(absences.len() as u16), Constraint::Length(1)];
    let [body, notices, footer] = Layout::vertical(heights).areas(frame.area());
    frame.render_widget(Paragraph::new(absences).red(), notices);
    (state.places, state.preview) = (Vec::new(), Rect::ZERO);
    let shown = if state.list.selected().is_none() {
        let text = match (state.is_loaded, state.list.all().is_empty()) {
            (false, _) => "",
            (true, true) => "No tasks yet.\n\nPress n to start one, or in a shell:\nmedulla run -- COMMAND",
            (true, false) => "No task matches the filter. Esc clears it.",
        };
        frame.render_widget(
            Paragraph::new(text).centered().wrap(Wrap { trim: true }),
            body.centered_vertically(Constraint::Length(5)),
        );
        Vec::new()
    } else if state.is_grid {
        draw_grid(frame, body, state, watches)
    } else {
        let [list, preview] = match body.width < NARROW {
            true => Layout::vertical([
                Constraint::Max((body.height * 2 / 5).min(list_height(state) + 2)),
                Constraint::Fill(1),
            ])
            .areas(body),
            false => {
                Layout::horizontal([Constraint::Length((body.width / 3).clamp(30, 48)), Constraint::Fill(1)])
                    .areas(body)
            }
        };
        draw_list(frame, list, state);
        draw_preview(frame, preview, state, watches)
    };
    draw_footer(frame, footer, state);
    match &state.mode {
        Mode::Help => draw_sheet(frame, body, "Keys", HELP),
        Mode::Shared(text) => draw_sheet(frame, body, "Shared", text),
        _ => {}
    }
    shown
}

/// A line for each remote that cannot be reached, or if that would be more than `most`, one for them all.
/// Before those, one for this machine's server if it does not answer.
fn absences(state: &Model, most: usize) -> Vec<Line<'static>> {
    let absent =
        || state.list.unreachable.values().filter_map(|(machine, why)| Some((machine.remote()?, why)));
    let mut lines: Vec<_> = absent().map(|(remote, why)| remote.unreachable_because(why)).collect();
    if lines.len() > most {
        let names: Vec<_> = absent().map(|(remote, _)| remote.name.as_str()).collect();
        lines = vec![format!("{} are unreachable: {}", names.len(), names.join(", "))];
    }
    state.silence.iter().chain(&lines).map(|line| format!(" {}", printable(line)).into()).collect()
}

fn list_height(state: &Model) -> u16 {
    state
        .list
        .rows()
        .map(|(task, _)| 1 + u16::from(remark(&task.info).is_some()))
        .fold(0, u16::saturating_add)
        .min(1000)
}

fn frame_of<'a>(title: impl Into<Line<'a>>, is_lit: bool) -> Block<'a> {
    let (kind, style) = if is_lit {
        (BorderType::Thick, Style::new().cyan())
    } else {
        (BorderType::Rounded, Style::new().dim())
    };
    Block::bordered().border_type(kind).border_style(style).title(title.into().not_dim())
}

fn state_label(task: &TaskInfo) -> Span<'static> {
    let colour = match task.state {
        State::Waiting => Color::Yellow,
        _ if task.outcome == Some(Outcome::Killed) => Color::Reset,
        _ if task.outcome.is_some_and(Outcome::is_failure) => Color::Red,
        State::Idle | State::Parked => Color::Green,
        State::Starting | State::Working => Color::Blue,
        State::Exited(Exit::Code(0)) | State::Unknown => Color::Reset,
        State::Exited(_) | State::Lost => Color::Red,
    };
    let mark = if task.unseen { "● " } else { "" };
    format!("{mark}{} · {}", describe::standing(task), describe::age(now().since(task.state_since)))
        .fg(colour)
}

/// What goes under a task's name: its question, or the summary of an outcome that has not been seen.
fn remark(task: &TaskInfo) -> Option<(&String, Style)> {
    let summary = task.summary.as_ref().filter(|_| task.unseen).map(|summary| (summary, Style::new().dim()));
    task.question.as_ref().map(|question| (question, Style::new().yellow())).or(summary)
}

fn draw_list(frame: &mut Frame<'_>, area: Rect, state: &mut Model) {
    let waiting = state.list.all().iter().filter(|task| task.info.state == State::Waiting).count();
    let mut title = Line::from(" medulla ".bold());
    title.extend((waiting > 0).then(|| format!("{waiting} waiting ").yellow().bold()));
    title.extend(
        (!state.list.filter().is_empty())
            .then(|| Span::from(format!("/{} ", printable(state.list.filter())))),
    );
    let block = frame_of(title, false);
    let inner = block.inner(area);
    frame.render_widget(block, area);

    let (width, selected, mut lines) = (usize::from(inner.width), state.list.position(), Vec::new());
    for (index, (ListedTask { key, name, info: task, .. }, depth)) in state.list.rows().enumerate() {
        let indent = format!(
            "{}{}",
            if Some(index) == selected { '›' } else { ' ' },
            if depth > 0 { format!("{}└ ", "  ".repeat((depth - 1).min(4))) } else { String::new() }
        );
        let (state_label, shared) = (state_label(task), if task.watchers.is_some() { " ⇡" } else { "" });
        let name = clip(&format!("{indent}{name}{shared}"), width.saturating_sub(state_label.width() + 2));
        let gap = " ".repeat(width.saturating_sub(name.width() + state_label.width() + 1));
        let style = if Some(index) == selected { Style::new().bold().reversed() } else { Style::new() };
        lines.push((*key, Line::from_iter([Span::from(name + &gap).style(style), " ".into(), state_label])));
        let indented =
            |text: &String| clip(&format!("{:1$}{2}", "", indent.width() + 1, printable(text)), width);
        lines.extend(remark(task).map(|(text, style)| (*key, Line::styled(indented(text), style))));
    }
    let last = lines
        .iter()
        .rposition(|(task, _)| Some(*task) == state.list.selected().map(|task| task.key))
        .unwrap_or(0);
    for ((task, line), row) in
        lines.into_iter().skip((last + 1).saturating_sub(inner.height.into())).zip(inner.rows())
    {
        frame.render_widget(line, row);
        state.places.push((row, task));
    }
}

fn heading(task: &ListedTask, what: &str) -> Line<'static> {
    Line::from_iter([format!(" {} ", task.name).bold(), state_label(&task.info), format!(" {what}").into()])
}

fn draw_preview(frame: &mut Frame<'_>, area: Rect, state: &mut Model, watches: &Watches) -> Vec<TaskKey> {
    let Some(task) = state.list.selected() else { return Vec::new() };
    let inner = Block::bordered().inner(area);
    state.preview = inner;
    let Some(history) = &mut state.history else {
        frame.render_widget(frame_of(heading(task, ""), false), area);
        draw_screen(frame.buffer_mut(), inner, watches.screen(task.key));
        return vec![task.key];
    };
    let page = history.page((inner.width.into(), usize::from(inner.height).max(1))).unwrap_or_default();
    frame.render_widget(
        frame_of(heading(task, &format!("transcript {}", printable(&page.note))), false),
        area,
    );
    draw_rows(frame.buffer_mut(), inner, &page.rows);
    Vec::new()
}

fn draw_grid(frame: &mut Frame<'_>, area: Rect, state: &mut Model, watches: &Watches) -> Vec<TaskKey> {
    let (count, selected) = (state.list.rows().len(), state.list.position().unwrap_or(0));
    let most = (usize::from(area.width / TILE_WIDTH).max(1), usize::from(area.height / TILE_HEIGHT).max(1));
    let columns = (1..most.0).find(|columns| columns * columns >= count).unwrap_or(most.0);
    let rows = count.div_ceil(columns).min(most.1);
    let first = selected / (columns * rows) * (columns * rows);
    let even = |count| vec![Constraint::Fill(1); count];
    let tiles: Vec<_> = Layout::vertical(even(rows))
        .split(area)
        .iter()
        .flat_map(|&row| Layout::horizontal(even(columns)).split(row).to_vec())
        .collect();
    for ((index, (task, _)), tile) in state.list.rows().enumerate().skip(first).zip(tiles) {
        let block = frame_of(heading(task, ""), index == selected);
        draw_screen(frame.buffer_mut(), block.inner(tile), watches.screen(task.key));
        frame.render_widget(block, tile);
        state.places.push((tile, task.key));
    }
    state.grid_columns = columns;
    state.places.iter().map(|&(_, task)| task).collect()
}

fn draw_footer(frame: &mut Frame<'_>, area: Rect, state: &Model) {
    let line = match &state.mode {
        Mode::Typing(purpose, prompt) => {
            let label = match purpose {
                Purpose::Filter => "filter".into(),
                Purpose::Message(task) => format!("to {}", task.name),
                Purpose::Command => "run".into(),
            };
            // The end of a long line is what is being typed.
            let room = usize::from(area.width).saturating_sub(label.width() + 4);
            let typed = match purpose {
                Purpose::Message(task) if asks_for_secret(&task.info) => {
                    "•".repeat(prompt.text().chars().count()).into()
                }
                _ => printable(prompt.text()),
            };
            let reversed = clip(&typed.chars().rev().collect::<String>(), room);
            let line = Line::from_iter([
                format!(" {label}: ").bold(),
                reversed.chars().rev().collect::<String>().into(),
            ]);
            frame.set_cursor_position((area.x + line.width() as u16, area.y));
            line
        }
        Mode::Confirming(question, _) => format!(" {question} y/N").red().bold().into(),
        _ if !state.note.is_empty() => format!(" {}", printable(&state.note)).bold().into(),
        _ if area.width < NARROW => " ? keys  enter watch  q quit".dim().into(),
        _ => " ? keys  enter watch  i work in it  m message  t transcript  g grid  q quit".dim().into(),
    };
    frame.render_widget(line, area);
}

fn asks_for_secret(task: &TaskInfo) -> bool {
    task.prompt.as_ref().is_some_and(|prompt| prompt.kind == PromptKind::Secret)
}

/// Text over everything else. It has no sides, which would get into a selection.
fn draw_sheet(frame: &mut Frame<'_>, area: Rect, title: &str, text: &str) {
    let block = frame_of(format!(" {title}; any key closes this "), true)
        .borders(ratatui::widgets::Borders::TOP | ratatui::widgets::Borders::BOTTOM);
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: false }).block(block), area);
}
