//! Finds a small patch between two screens.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use super::{Glyph, Layout, Patch, Row, RowPatch, Run, Screen, Scroll, Span};

/// A span costs about this many bytes beyond its text, so shorter gaps are cheaper to resend.
const SPAN_OVERHEAD: usize = 8;

/// The patch that makes `new` of `old`; with no `old`, or one of another size, a full one.
pub fn diff(old: Option<&Screen>, new: &Screen) -> Patch {
    let Some(old) = old.filter(|old| old.size == new.size) else {
        return Patch { size: Some(new.size), ..diff(Some(&Screen::blank(new.size)), new) };
    };
    let mut rows = old.rows.clone();
    let scroll = find_scroll(&old.rows, &new.rows);
    if let Some(scroll) = scroll {
        scroll.apply(&mut rows);
    }
    let changed = (0..).zip(rows.iter().zip(&new.rows)).filter(|(_, (old, new))| old != new);
    Patch {
        size: None,
        scroll,
        rows: changed.map(|(index, (old, new))| diff_row(index, old, new)).collect(),
        cursor: (old.cursor != new.cursor).then_some(new.cursor),
        title: (old.title != new.title).then(|| new.title.clone()),
        modes: (old.modes != new.modes).then_some(new.modes),
    }
}

/// The copy of neighbouring rows that saves the most text, if any saves some.
fn find_scroll(old: &[Arc<Row>], new: &[Arc<Row>]) -> Option<Scroll> {
    old.iter().zip(new).filter(|(old, new)| old != new).nth(1)?;
    old.iter().find(|row| row.width() > 0)?;
    // A collision only picks a worse scroll: rows are compared in full afterwards.
    let hashes = |rows: &[Arc<Row>]| -> Vec<u64> {
        rows.iter().map(|row| BuildHasherDefault::<DefaultHasher>::default().hash_one(row)).collect()
    };
    let (had, wanted) = (hashes(old), hashes(new));
    let height = new.len();
    let (mut best, mut best_saving) = (None, SPAN_OVERHEAD as isize);
    for (from, to) in (1..height).flat_map(|distance| [(distance, 0), (0, distance)]) {
        let (mut start, mut saving) = (0, 0);
        for step in 0..height - from - to {
            let target = to + step;
            let right_if_copied = isize::from(had[from + step] == wanted[target]);
            let right_already = isize::from(had[target] == wanted[target]);
            saving += (right_if_copied - right_already) * (new[target].width() + 3) as isize;
            if saving <= 0 {
                (start, saving) = (step + 1, 0);
            } else if saving > best_saving {
                let (from, to, count) =
                    ((from + start) as u16, (to + start) as u16, (step + 1 - start) as u16);
                (best, best_saving) = (Some(Scroll { from, to, count }), saving);
            }
        }
    }
    best
}

fn diff_row(row: u16, old: &Row, new: &Row) -> RowPatch {
    let width = new.width() as u16;
    if old.width() == 0 {
        return RowPatch { row, width, spans: vec![Span { skip: 0, runs: new.runs().into() }] };
    }
    let wanted: Vec<_> = cells(new.glyphs()).collect();
    let had = cells(old.glyphs()).chain(std::iter::repeat(Some(Glyph::BLANK)));
    let mut spans: Vec<Span> = Vec::new();
    let mut end = 0;
    for (col, (had, cell)) in had.zip(&wanted).enumerate() {
        let Some(glyph) = cell.filter(|_| had != *cell) else { continue };
        if spans.is_empty() || col - end > SPAN_OVERHEAD {
            spans.push(Span { skip: (col - end) as u16, runs: Vec::new() });
            end = col;
        }
        let runs = &mut spans.last_mut().expect("one was just pushed").runs;
        wanted[end..=col]
            .iter()
            .flatten()
            .for_each(|&glyph| Run::append(runs, glyph.style, Layout::of(glyph), glyph.text));
        end = col + glyph.width();
    }
    RowPatch { row, width, spans }
}

/// One entry per cell: a glyph, or `None` for the right half of a wide one.
fn cells<'a>(glyphs: impl Iterator<Item = Glyph<'a>>) -> impl Iterator<Item = Option<Glyph<'a>>> {
    glyphs.flat_map(|glyph| [Some(glyph), None].into_iter().take(glyph.width()))
}
