//! Relay URLs and share links, as people write them.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::keys::{Address, Secret, ShareKeys};

/// Where a relay is, with any path prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelayUrl(Url);

impl RelayUrl {
    /// Whether only this machine can reach it.
    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    /// Whether it is reached over TLS.
    pub fn is_secure(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.0.port_or_known_default().expect("HTTP has a default port")
    }
}

impl FromStr for RelayUrl {
    type Err = Error;

    /// A bare host name means HTTPS.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let url =
            if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
        let url = url.map_err(|error| anyhow!("a relay's URL looks like https://relay.example ({error})"))?;
        ensure!(matches!(url.scheme(), "http" | "https"), "a relay's URL starts with https:// or http://");
        ensure!(
            url.username().is_empty()
                && url.password().is_none()
                && url.query().is_none()
                && url.fragment().is_none(),
            "a relay's URL has no user, password, '?' or '#'; every link would repeat them"
        );
        Ok(Self(url))
    }
}

impl fmt::Display for RelayUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

/// `RELAY/s/ADDRESS#SECRET`, to which a viewer may add `/TASK`. Browsers never send what follows the `#`.
#[derive(Clone)]
pub struct Link {
    /// The relay.
    pub relay: RelayUrl,
    /// The name or id of one of the share's tasks.
    pub task: Option<String>,
    pub(crate) address: Address,
    pub(crate) secret: Secret,
}

impl Link {
    /// The link to a share.
    pub fn new(relay: RelayUrl, keys: &ShareKeys) -> Self {
        Self { relay, task: None, address: keys.mailbox.address(), secret: keys.secret }
    }

    /// Whether `text` is meant as a link. No task's name has a slash.
    pub fn resembles(text: &str) -> bool {
        text.contains("://") || text.contains("/s/")
    }
}

impl FromStr for Link {
    type Err = Error;

    /// No error repeats the text, which may hold the secret.
    fn from_str(text: &str) -> Result<Self> {
        // Mail and chat programs wrap links in these, and editors put the last before them.
        let text = text.trim_matches(|c: char| c.is_whitespace() || "<>\"'\u{feff}".contains(c));
        let (public, fragment) =
            text.split_once('#').context("the link lacks its #secret; copy all of it, in quotes")?;
        let public = public.split_once('?').map_or(public, |(path, _)| path);
        let (relay, address) =
            public.rsplit_once("/s/").context("that is not a link from `medulla share`")?;
        let (secret, task) = fragment.split_once('/').unwrap_or((fragment, ""));
        let damaged = "the link is damaged or cut short; copy all of it";
        Ok(Self {
            relay: relay.parse()?,
            task: (!task.is_empty()).then(|| percent_decode_str(task).decode_utf8_lossy().into()),
            address: Address::parse(address).context(damaged)?,
            secret: URL_SAFE_NO_PAD
                .decode(secret)
                .ok()
                .and_then(|bytes| Secret::from_bytes(&bytes))
                .context(damaged)?,
        })
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/s/{}#{}", self.relay, self.address, URL_SAFE_NO_PAD.encode(self.secret.to_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relay_urls_are_read_as_people_type_them() {
        for text in ["https://relay.example/m", " HTTPS://Relay.Example:443/m/\r\n", "relay.example/m"] {
            assert_eq!(text.parse::<RelayUrl>().unwrap().to_string(), "https://relay.example/m");
        }
        for text in ["", "ftp://relay.example", "https://me:token@relay.example", "https://relay.example/?a"]
        {
            assert!(text.parse::<RelayUrl>().is_err(), "{text}");
        }
    }

    #[test]
    fn links_are_read_as_people_paste_them() {
        let link =
            Link::new("http://[::1]:80/s/x".parse().unwrap(), &ShareKeys::generate().unwrap()).to_string();
        for text in [format!("{link}\r\n"), format!("<{link}>"), link.replace('#', "?utm=chat#")] {
            assert_eq!(text.parse::<Link>().unwrap().to_string(), link);
        }
        assert_eq!(format!("{link}/my%20build").parse::<Link>().unwrap().task.unwrap(), "my build");
        let (public, secret) = link.split_once('#').unwrap();
        for text in [public, &link[..link.len() - 4], &link.replace("/s/", "/")] {
            assert!(!text.parse::<Link>().err().unwrap().to_string().contains(&secret[..8]));
        }
    }
}
