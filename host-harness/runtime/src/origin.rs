//! A scheme, a host and a port: the unit of a network grant.

use std::fmt;

use anyhow::{Context, Result, ensure};
use http::Uri;

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    secure: bool,
    host: String,
    port: u16,
}

impl Origin {
    /// The origin of an address that a user gave. The error never repeats a password.
    pub fn parse(address: &str) -> Result<Self> {
        let authority = address.rsplit("://").next().and_then(|rest| rest.split('/').next());
        ensure!(
            !authority.is_some_and(|authority| authority.contains('@')),
            "an address must not hold a user name or password, because plugins can read it; \
             put user:password into the key's variable and send it as Basic"
        );
        let uri = address.parse::<Uri>().ok().filter(|_| !address.contains(['?', '#']));
        uri.as_ref().and_then(Self::of).context(
            "expected an address such as http://127.0.0.1:8080 or https://example.com/path",
        )
    }

    /// The origin that a request for `uri` goes to.
    pub fn of(uri: &Uri) -> Option<Self> {
        let (secure, default_port) = match uri.scheme_str()? {
            "http" => (false, 80),
            "https" => (true, 443),
            _ => return None,
        };
        let host = uri.host().filter(|host| !host.is_empty())?;
        // Anything but `host` or `host:port`, such as a user name or a port out of range, fails.
        let port = match uri.authority()?.as_str().strip_prefix(host)? {
            "" => default_port,
            rest => rest.strip_prefix(':')?.parse().ok()?,
        };
        Some(Self { secure, host: host.to_ascii_lowercase(), port })
    }

    pub fn is_secure(&self) -> bool {
        self.secure
    }

    pub fn host(&self) -> &str {
        &self.host
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (scheme, default_port) = if self.secure { ("https", 443) } else { ("http", 80) };
        write!(formatter, "{scheme}://{}", self.host)?;
        if self.port != default_port {
            write!(formatter, ":{}", self.port)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn spellings_of_one_origin_are_equal() {
        let origin = Origin::parse("https://Example.com/comfy/").unwrap();
        assert_eq!(origin, Origin::parse("HTTPS://example.com:443").unwrap());
        assert_ne!(origin, Origin::parse("http://example.com:443").unwrap());
        assert_ne!(origin, Origin::parse("https://example.com:444").unwrap());
    }

    #[test]
    fn other_forms_are_refused_without_repeating_a_password() {
        let refused = [
            "host:80",
            "ftp://host",
            "http://",
            "http://host:99999",
            "http://u:hunter2@host",
            "http://host?hunter2",
        ];
        for address in refused {
            assert!(!Origin::parse(address).unwrap_err().to_string().contains("hunter2"));
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn what_parses_survives_printing(address in r"https?://(\[::1\]|[a-cA-C.@]{0,6})(:[0-9]{0,6})?(/[a@:]{0,3})?") {
            if let Ok(origin) = Origin::parse(&address) {
                prop_assert_eq!(Origin::parse(&origin.to_string()).unwrap(), origin);
            }
        }
    }
}
