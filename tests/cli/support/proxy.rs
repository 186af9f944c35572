//! A link in front of a relay that records what passes, and can be slow or faulty.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::thread;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Drop,
    Duplicate,
    Reorder,
    Corrupt,
    Stall,
    Cut,
}

#[derive(Default)]
pub struct Conditions {
    /// What befalls about one in so many WebSocket messages, or reads of plain HTTP.
    pub faults: Option<(Vec<Fault>, u64)>,
    pub faults_dealt: usize,
    /// Lets nothing through, and closes nothing.
    pub blackhole: bool,
    pub refuse_websockets: bool,
    pub one_way_delay: Duration,
    pub websockets_opened: usize,
    /// All that has passed, either way, with WebSocket masks taken off.
    pub traffic: Vec<u8>,
    pub bytes_to_clients: usize,
    dice: u64,
}

#[derive(Clone)]
pub struct Proxy {
    pub port: u16,
    target: u16,
    conditions: Arc<Mutex<Conditions>>,
}

impl Proxy {
    pub fn start(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), target, conditions: Arc::default() };
        let shared = proxy.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let proxy = shared.clone();
                thread::spawn(move || proxy.connect(client));
            }
        });
        proxy
    }

    /// A link or URL that leads through this proxy.
    pub fn reroute(&self, link: &str) -> String {
        link.replacen(&format!(":{}", self.target), &format!(":{}", self.port), 1)
    }

    pub fn conditions(&self) -> MutexGuard<'_, Conditions> {
        self.conditions.lock().unwrap()
    }

    fn connect(&self, client: TcpStream) -> io::Result<()> {
        let mut start = [0; 256];
        let length = client.peek(&mut start)?;
        let is_websocket = String::from_utf8_lossy(&start[..length]).contains("/v1/push ");
        if is_websocket && self.conditions().refuse_websockets {
            return (&client).write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
        }
        self.conditions().websockets_opened += usize::from(is_websocket);
        let relay = TcpStream::connect(("127.0.0.1", self.target))?;
        thread::scope(|scope| {
            for (from, to) in [(&client, &relay), (&relay, &client)] {
                let (queue, due) = mpsc::channel();
                scope.spawn(move || self.take(from, is_websocket, &queue));
                scope.spawn(move || deliver(due, to));
            }
        });
        Ok(())
    }

    fn take(
        &self,
        from: &TcpStream,
        is_websocket: bool,
        queue: &mpsc::Sender<(Instant, Vec<u8>)>,
    ) -> io::Result<()> {
        let is_relay = from.peer_addr()?.port() == self.target;
        let (mut from, mut overtaken) = (BufReader::new(from), None);
        let mut head = Vec::new();
        while is_websocket && !head.ends_with(b"\r\n\r\n") && from.read_until(b'\n', &mut head)? > 0 {}
        queue.send((Instant::now(), head)).ok();
        loop {
            let (mut message, payload_start) =
                if is_websocket { read_frame(&mut from)? } else { (read_some(&mut from)?, 0) };
            let mut conditions = self.conditions();
            conditions.traffic.extend(&message);
            conditions.bytes_to_clients += if is_relay { message.len() } else { 0 };
            let mut due = Instant::now() + conditions.one_way_delay;
            let mut copies = usize::from(!conditions.blackhole);
            match conditions.deal_fault() {
                Some(Fault::Drop) => copies = 0,
                Some(Fault::Duplicate) => copies = 2,
                Some(Fault::Reorder) if overtaken.is_none() => {
                    (overtaken, copies) = (Some(message.clone()), 0)
                }
                Some(Fault::Corrupt) if message.len() > payload_start => {
                    let at = payload_start + conditions.roll() as usize % (message.len() - payload_start);
                    message[at] ^= 1 << (conditions.roll() % 8);
                }
                Some(Fault::Stall) => due += Duration::from_millis(300),
                Some(Fault::Cut) => return Ok(()),
                _ => {}
            }
            let late = overtaken.take_if(|_| copies > 0).unwrap_or_default();
            queue.send((due, [message.repeat(copies), late].concat())).ok();
        }
    }
}

impl Conditions {
    /// The next number of a fixed sequence (a linear congruential generator).
    fn roll(&mut self) -> u64 {
        self.dice = self.dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        self.dice >> 33
    }

    fn deal_fault(&mut self) -> Option<Fault> {
        let (faults, one_in) = self.faults.clone()?;
        let fault = self.roll().is_multiple_of(one_in).then(|| faults[self.faults_dealt % faults.len()]);
        self.faults_dealt += usize::from(fault.is_some());
        fault
    }
}

fn deliver(due: mpsc::Receiver<(Instant, Vec<u8>)>, mut to: &TcpStream) {
    to.set_nodelay(true).ok();
    for (time, bytes) in due {
        thread::sleep(time.saturating_duration_since(Instant::now()));
        to.write_all(&bytes).ok();
    }
    to.shutdown(Shutdown::Both).ok();
}

fn read_some(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut buffer = [0; 8192];
    match from.read(&mut buffer)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        length => Ok(buffer[..length].to_vec()),
    }
}

/// One WebSocket frame with any mask made zero, and where its payload starts.
fn read_frame(from: &mut impl Read) -> io::Result<(Vec<u8>, usize)> {
    let mut read = |count: usize| {
        let mut bytes = vec![0; count];
        from.read_exact(&mut bytes).map(|()| bytes)
    };
    let mut frame = read(2)?;
    let mut length = usize::from(frame[1] & 0x7f);
    if length >= 126 {
        let extended = read(if length == 126 { 2 } else { 8 })?;
        length = extended.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
        frame.extend(extended);
    }
    let mask = read(if frame[1] & 0x80 == 0 { 0 } else { 4 })?;
    frame.extend(vec![0; mask.len()]);
    let payload_start = frame.len();
    frame.extend((0..).zip(read(length)?).map(|(index, byte)| byte ^ mask.get(index % 4).unwrap_or(&0)));
    Ok((frame, payload_start))
}
