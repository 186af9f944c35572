//! A command on a pty, read by a terminal emulator that is not medulla's.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{Sandbox, until, until_contains};

/// The end of each paint.
const END_OF_UPDATE: &[u8] = b"\x1b[?2026l";

pub struct Viewer {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    seen: Arc<Mutex<Seen>>,
    reader: Option<JoinHandle<()>>,
}

struct Seen {
    parser: vt100::Parser,
    bytes: Vec<u8>,
    /// The screen after each paint.
    paints: Vec<String>,
    paint_times: Vec<Instant>,
    last_output: Instant,
}

fn contents(screen: &vt100::Screen) -> String {
    screen.rows(0, screen.size().1.get()).map(|row| format!("{}\n", row.trim_end())).collect()
}

impl Viewer {
    pub fn start(sandbox: &Sandbox, arguments: &[&str], cols: u16, rows: u16) -> Self {
        let pty = native_pty_system().openpty(PtySize { cols, rows, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(&sandbox.program);
        command.args(arguments);
        command.cwd(sandbox.path());
        command.env_clear();
        sandbox.env().into_iter().for_each(|(name, value)| command.env(name, value));
        let child = pty.slave.spawn_command(command).unwrap();

        let parser = vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0);
        let seen = Arc::new(Mutex::new(Seen {
            parser,
            bytes: Vec::new(),
            paints: Vec::new(),
            paint_times: Vec::new(),
            last_output: Instant::now(),
        }));
        let (mut output, shared) = (pty.master.try_clone_reader().unwrap(), seen.clone());
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                let seen = &mut *shared.lock().unwrap();
                seen.last_output = Instant::now();
                for &byte in &buffer[..length] {
                    seen.parser.process(&[byte]);
                    seen.bytes.push(byte);
                    if seen.bytes.ends_with(END_OF_UPDATE) {
                        seen.paint_times.push(Instant::now());
                        seen.paints.push(contents(seen.parser.screen()));
                    }
                }
            }
        });
        Self {
            child,
            keyboard: pty.master.take_writer().unwrap(),
            master: pty.master,
            seen,
            reader: Some(reader),
        }
    }

    /// Attaches on a terminal that has room for 80x24 and the status line.
    pub fn attach(sandbox: &Sandbox, task: &str) -> Self {
        let viewer = Self::start(sandbox, &["attach", task], 80, 25);
        viewer.until_shown("read-only");
        viewer
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn screen(&self) -> vt100::Screen {
        self.seen.lock().unwrap().parser.screen().clone()
    }

    pub fn text(&self) -> String {
        contents(&self.screen())
    }

    /// All that the command has written.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().bytes).into()
    }

    pub fn paints(&self) -> Vec<String> {
        self.seen.lock().unwrap().paints.clone()
    }

    #[allow(dead_code, reason = "only the benchmarks ask")]
    pub fn paint_times(&self) -> Vec<Instant> {
        self.seen.lock().unwrap().paint_times.clone()
    }

    #[allow(dead_code, reason = "only the benchmarks ask")]
    pub fn last_output(&self) -> Instant {
        self.seen.lock().unwrap().last_output
    }

    /// Waits until a whole paint shows `text`.
    #[track_caller]
    pub fn until_shown(&self, text: &str) -> String {
        until_contains(text, || self.seen.lock().unwrap().paints.last().cloned().unwrap_or_default())
    }

    /// Waits until the screen shows `text`, whether or not its paint is finished.
    #[track_caller]
    pub fn until_text(&self, text: &str) -> String {
        until_contains(text, || self.text())
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        self.seen
            .lock()
            .unwrap()
            .parser
            .screen_mut()
            .set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.master.resize(PtySize { cols, rows, ..PtySize::default() }).unwrap();
    }

    /// Whether the terminal is as a shell expects to find it.
    pub fn is_restored(&self) -> bool {
        let (screen, settings) =
            (self.screen(), format!("{:?}", self.master.get_termios().unwrap().local_flags));
        !screen.alternate_screen() && !screen.hide_cursor() && settings.contains("ICANON")
    }

    /// Waits for the command to end and for all of its output, and gives its status.
    #[track_caller]
    pub fn exit_status(&mut self) -> u32 {
        let status = until(|| self.child.try_wait().unwrap().ok_or("for the viewer to end"));
        self.reader.take().into_iter().for_each(|reader| reader.join().unwrap());
        status.exit_code()
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            super::signal(self.pid(), nix::sys::signal::Signal::SIGKILL);
            self.child.wait().ok();
        }
    }
}
