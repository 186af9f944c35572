//! Zeroes the stale copies of rows that SQLite leaves inside pages that are in use.
//!
//! `secure_delete` clears a row where it is when it is deleted. But when SQLite balances a tree it packs
//! a page's rows anew, and their old bytes stay in the page's unallocated middle. Only `VACUUM` clears
//! those, and it needs the database's size in free disk and stops all writing. So they are zeroed in the
//! file itself, by the layout in <https://sqlite.org/fileformat2.html>.
//!
//! That is safe because no reader looks at those bytes, and because the file holds still: the log has just
//! been emptied into it, and this thread is the only one that writes.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::store::Writer;
use crate::store::schema::PAGE_BYTES;

/// A pointer map is a page with an entry for each of the pages up to the next map. Pages count from 1.
const FIRST_MAP: usize = 2;
const MAP_ENTRY_BYTES: usize = 5;
const PAGES_PER_MAP: usize = 1 + PAGE_BYTES / MAP_ENTRY_BYTES;

/// The kinds of entry that stand for the pages of a tree.
const ROOT_ENTRY: u8 = 1;
const NON_ROOT_ENTRY: u8 = 5;

/// One step covers this many maps, which is 26 MB of the file.
const MAPS_PER_STRETCH: usize = 8;

type Page = [u8; PAGE_BYTES];

/// The database file. Closing it would drop SQLite's locks on it, so it stays open with the connection.
pub struct Pages(File);

impl Writer {
    /// Scrubs the trees in one stretch of the file, and gives the next stretch if there is one.
    pub(super) fn scrub(&mut self, stretch: usize) -> Result<Option<usize>> {
        let last_page = self.settle_file()?;
        let maps = (FIRST_MAP..=last_page).step_by(PAGES_PER_MAP);
        for map in maps.clone().skip(stretch * MAPS_PER_STRETCH).take(MAPS_PER_STRETCH) {
            self.pages.scrub_trees(map, last_page)?;
        }
        let next = stretch + 1;
        if next * MAPS_PER_STRETCH < maps.count() {
            return Ok(Some(next));
        }
        self.pages.0.sync_data()?;
        Ok(None)
    }

    /// Schema 1 was written without zeroing freed pages, so the last page of a large row may end in
    /// what that page held before. Finding those takes a pass over the whole file, which is made once.
    pub(super) fn scrub_old_overflow(&mut self) -> Result<()> {
        if !self.db.prepare("SELECT 1 FROM unscrubbed_overflow")?.exists([])? {
            return Ok(());
        }
        self.settle_file()?;
        let mut select = self
            .db
            .prepare("SELECT pageno, unused FROM dbstat WHERE pagetype = 'overflow' AND unused > 0")?;
        for tail in select.query_map([], |row| <(usize, usize)>::try_from(row))? {
            let (number, unused) = tail?;
            self.pages.zero(number, &self.pages.read(number)?, PAGE_BYTES - unused..PAGE_BYTES)?;
        }
        self.pages.0.sync_data()?;
        self.forget_cached_pages()?;
        self.db.execute("DELETE FROM unscrubbed_overflow", [])?;
        Ok(())
    }

    /// Makes the file the only copy of every page, and gives the number of the last.
    fn settle_file(&self) -> Result<usize> {
        let setting = |name| self.db.pragma_query_value(None, name, |row| row.get::<_, usize>(0));
        ensure!(
            setting("page_size")? == PAGE_BYTES && setting("auto_vacuum")? != 0,
            "another program has changed the layout of medulla.db, so deleted text may still be in it"
        );
        self.empty_log()?;
        self.forget_cached_pages()?;
        Ok(setting("page_count")?)
    }

    /// A cached page would bring its stale bytes back when it is next written.
    fn forget_cached_pages(&self) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA shrink_memory")?)
    }
}

impl Pages {
    pub fn open(path: &Path) -> io::Result<Self> {
        File::options().read(true).write(true).open(path).map(Self)
    }

    fn scrub_trees(&self, map: usize, last_page: usize) -> io::Result<()> {
        let entries = self.read(map)?;
        for (number, entry) in (map + 1..=last_page).zip(entries.as_chunks::<MAP_ENTRY_BYTES>().0) {
            if matches!(entry[0], ROOT_ENTRY | NON_ROOT_ENTRY) {
                let page = self.read(number)?;
                self.zero(number, &page, unallocated(&page))?;
            }
        }
        Ok(())
    }

    fn read(&self, number: usize) -> io::Result<Page> {
        let mut page = [0; PAGE_BYTES];
        self.0.read_exact_at(&mut page, position(number))?;
        Ok(page)
    }

    /// Zeroes a part of a page, unless it is zero already or is not within the page.
    fn zero(&self, number: usize, page: &Page, part: Range<usize>) -> io::Result<()> {
        const BLANK: &Page = &[0; PAGE_BYTES];
        match (page.get(part.clone()), BLANK.get(part.clone())) {
            (Some(bytes), Some(zeros)) if bytes != zeros => {
                self.0.write_all_at(zeros, position(number) + part.start as u64)
            }
            _ => Ok(()),
        }
    }
}

fn position(page_number: usize) -> u64 {
    (page_number as u64 - 1) * PAGE_BYTES as u64
}

/// The part of a tree's page between its cell pointers and its cells.
fn unallocated(page: &Page) -> Range<usize> {
    const INTERIOR_KINDS: [u8; 2] = [2, 5];
    const LEAF_KINDS: [u8; 2] = [10, 13];
    let header_bytes = match page[0] {
        kind if INTERIOR_KINDS.contains(&kind) => 12,
        kind if LEAF_KINDS.contains(&kind) => 8,
        _ => return 0..0,
    };
    let field = |at: usize| usize::from(u16::from_be_bytes([page[at], page[at + 1]]));
    let (cell_count, cells_start) = (field(3), field(5));
    header_bytes + 2 * cell_count..cells_start
}
