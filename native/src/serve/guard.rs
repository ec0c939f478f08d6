//! Who may talk to the server. Any web page can send requests to loopback, so binding to it is not enough.

use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::{HeaderMap, HeaderValue};

use crate::Error;

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    /// A guard with a fresh token.
    pub fn new(port: u16) -> Result<Self, Error> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|cause| Error::Stopped(format!("cannot make a token: {cause}")))?;
        Ok(Self { port, token: data_encoding::HEXLOWER.encode(&bytes) })
    }

    /// The app's URL, which brings it the token.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Refuses a name that was only made to resolve to loopback, and a request from another site's page.
    pub fn check_source(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !["127.0.0.1", "localhost"].contains(&name) || port.parse() != Ok(self.port) {
            return Err("this server answers only to 127.0.0.1 and localhost");
        }
        let is_own = |origin: &HeaderValue| *origin == format!("http://{host}");
        if headers.get_all(ORIGIN).iter().all(is_own) {
            Ok(())
        } else {
            Err("only the app itself may call this server")
        }
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let given = headers.get(AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
        // Every byte is compared, so that the time taken tells nothing.
        let difference =
            |given: &[u8]| given.iter().zip(self.token.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        match given.filter(|given| given.len() == self.token.len()).map(difference) {
            Some(0) => Ok(()),
            _ => Err("the token is missing or old; open the address that dragline serve printed"),
        }
    }
}
