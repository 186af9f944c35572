//! A connection to a server, on this machine or through a link, that outlasts its breaks.

mod access;
mod linked;
mod local;
mod target;

use anyhow::{Result, bail};
use medulla_link::Link;
use medulla_local::Home;
use medulla_model::control::{Control, Keyboard, OwnerRequest};
use medulla_model::viewer::{Answer, CallId, Query, Refusal, Reply, Request};

pub use access::relay_access;
use linked::Linked;
pub use linked::{Patience, Unreachable};
use local::Local;
pub use local::this_program;
pub use target::{Target, require_own};

/// Takes one kind of [`Answer`] apart.
macro_rules! unpack {
    ($answer:expr, $kind:ident) => {
        unpack!($answer, $kind(value))
    };
    ($answer:expr, $kind:ident($($field:ident),+)) => {
        match $answer {
            medulla_model::viewer::Answer::$kind($($field),+) => ($($field),+),
            _ => anyhow::bail!("the server answered another question"),
        }
    };
}
pub(crate) use unpack;

pub struct Connection {
    transport: Transport,
    pub target: Target,
    last_call: CallId,
    standing: Option<Standing>,
    /// Remembered, as the wait for an answer may be dropped in the middle of reconnecting.
    is_broken: bool,
}

/// A question that waits for news while others are asked.
struct Standing {
    call: CallId,
    query: Query,
    answer: Option<Result<Answer, Refusal>>,
}

enum Transport {
    Local(Box<Local>),
    Linked(Linked),
}

impl Connection {
    /// Connects to this machine's server, starting it if need be.
    pub async fn open() -> Result<Self> {
        Self::to(Target::Local).await
    }

    pub async fn to(target: Target) -> Result<Self> {
        Self::with_patience(target, Patience::Usual).await
    }

    pub async fn with_patience(target: Target, patience: Patience) -> Result<Self> {
        let link = match &target {
            Target::Local => return Ok(Self::over(Transport::Local(Local::open().await?.into()), target)),
            Target::Link(link) => Link::clone(link),
            Target::Remote(remote) => remote.link()?,
        };
        Ok(Self::over(Transport::Linked(Linked::open(link, target.clone(), patience).await?), target))
    }

    /// Connects to this machine's server only if it is running.
    pub async fn open_existing(home: &Home) -> Result<Option<Self>> {
        Ok(Local::open_existing(home)
            .await?
            .map(|local| Self::over(Transport::Local(local.into()), Target::Local)))
    }

    fn over(transport: Transport, target: Target) -> Self {
        Self { transport, target, last_call: 0, standing: None, is_broken: false }
    }

    /// Connects again after [`Self::recv`] has given `None`. Streams must then be subscribed again.
    pub async fn reconnect(&mut self) -> Result<()> {
        match &mut self.transport {
            Transport::Local(local) => local.reconnect().await,
            Transport::Linked(linked) => linked.reconnect().await,
        }
    }

    /// Sets how long a link that breaks from now on is tried.
    pub fn set_patience(&mut self, patience: Patience) {
        if let Transport::Linked(linked) = &mut self.transport {
            linked.patience = patience;
        }
    }

    /// Sends a request. If the connection is broken, [`Self::recv`] finds that out.
    pub async fn send(&mut self, request: Request) {
        match &mut self.transport {
            Transport::Local(local) => local.send(OwnerRequest::Viewer(request)).await,
            Transport::Linked(linked) => linked.send(request).await,
        }
    }

    /// Passes on what an attached terminal does. A link has no way to carry it.
    pub async fn type_in(&mut self, message: Keyboard) {
        if let Transport::Local(local) = &mut self.transport {
            local.send(OwnerRequest::Keyboard(message)).await;
        }
    }

    /// The next reply, or `None` if the connection is broken. Cancel safe.
    pub async fn recv(&mut self) -> Result<Option<Reply>> {
        let reply = match &mut self.transport {
            Transport::Local(local) => local.recv().await?,
            Transport::Linked(linked) => linked.recv().await?,
        };
        match reply {
            Some(Reply::Goodbye(refusal)) => bail!(refusal),
            Some(reply) => Ok(reply.check().map(|()| Some(reply))?),
            None => Ok(None),
        }
    }

    /// Every request may be repeated, so one that is lost with a connection is put again.
    pub async fn ask(&mut self, query: Query) -> Result<Answer> {
        self.last_call += 1;
        loop {
            self.send(Request::Call(self.last_call, query.clone())).await;
            if let Some(answer) = self.answer().await? {
                return Ok(answer);
            }
        }
    }

    pub async fn command(&mut self, control: Control) -> Result<Answer> {
        self.last_call += 1;
        loop {
            let Transport::Local(local) = &mut self.transport else { bail!("links are read-only") };
            local.send(OwnerRequest::Control(self.last_call, control.clone())).await;
            if let Some(answer) = self.answer().await? {
                return Ok(answer);
            }
        }
    }

    /// Puts a question to which the owner gets a fuller answer than a link does.
    pub async fn command_or_ask(&mut self, control: Control, query: Query) -> Result<Answer> {
        if self.target.is_local() { self.command(control).await } else { self.ask(query).await }
    }

    /// Asks a question whose answer [`Self::standing_answer`] gives, unless one is standing already. Says whether it did.
    pub async fn stand(&mut self, query: Query) -> bool {
        let is_free = self.standing.is_none();
        if is_free {
            self.last_call += 1;
            self.standing = Some(Standing { call: self.last_call, query: query.clone(), answer: None });
            self.send(Request::Call(self.last_call, query)).await;
        }
        is_free
    }

    /// Waits for ever if no question is standing. Cancel safe.
    pub async fn standing_answer(&mut self) -> Result<Answer> {
        while self.standing.is_some() {
            if let Some(Standing { answer: Some(answer), .. }) =
                self.standing.take_if(|standing| standing.answer.is_some())
            {
                return Ok(answer?);
            }
            self.next_answer().await?;
        }
        std::future::pending().await
    }

    /// The answer to the last call, or `None` if it must be put to a new connection.
    async fn answer(&mut self) -> Result<Option<Answer>> {
        loop {
            match self.next_answer().await? {
                Step::Answered(call, answer) if call == self.last_call => return Ok(Some(answer?)),
                Step::Reconnected => return Ok(None),
                _ => {}
            }
        }
    }

    async fn next_answer(&mut self) -> Result<Step> {
        if !self.is_broken {
            match (self.recv().await?, &mut self.standing) {
                (Some(Reply::Answer(call, answer)), Some(standing)) if call == standing.call => {
                    standing.answer = Some(answer)
                }
                (Some(Reply::Answer(call, answer)), _) => return Ok(Step::Answered(call, answer)),
                (reply, _) => self.is_broken = reply.is_none(),
            }
            return Ok(Step::Other);
        }
        self.reconnect().await?;
        self.is_broken = false;
        if let Some(standing) = self.standing.as_ref().filter(|standing| standing.answer.is_none()) {
            self.send(Request::Call(standing.call, standing.query.clone())).await;
        }
        Ok(Step::Reconnected)
    }
}

enum Step {
    Answered(CallId, Result<Answer, Refusal>),
    Reconnected,
    Other,
}
