//! Takes a call from its name to its handler.

use anyhow::Result;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use medulla_model::codec::named;
use medulla_model::protocol::{Refusal, RefusalKind, calls};
use medulla_model::with_calls;

use super::asker::Asker;
use super::handlers::Handler;

/// The making of an answer's bytes. Dropping it ends the call.
pub type Answering = BoxFuture<'static, Result<Vec<u8>>>;

macro_rules! dispatcher {
    ($($right:ident $name:literal $call:ident => $answer:ident;)*) => {
        pub fn dispatch(asker: &Asker, name: &str, arguments: &[u8]) -> Result<Answering, Refusal> {
            match name {
                $($name => begin::<calls::$call>(asker, arguments),)*
                _ => Err(Refusal::new(RefusalKind::Unsupported, format!("there is no call '{name}'"))),
            }
        }
    };
}
with_calls!(dispatcher);

/// The right is checked first, so nobody gets to decode what they may not ask.
fn begin<C: Handler + 'static>(asker: &Asker, arguments: &[u8]) -> Result<Answering, Refusal> {
    if asker.right() < C::RIGHT {
        return Err(Refusal::new(RefusalKind::Forbidden, format!("'{}' is only for the owner", C::NAME)));
    }
    let call: C = named::decode(arguments)
        .map_err(|error| Refusal::new(RefusalKind::Unreadable, format!("'{}': {error}", C::NAME)))?;
    let asker = asker.clone();
    Ok(async move { Ok(named::encode(&call.handle(&asker).await?)) }.boxed())
}
