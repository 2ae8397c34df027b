//! The private local socket between a home's owner and its front ends.

pub use platform::{Listener, connect};
use tokio::io::{AsyncRead, AsyncWrite, BufReader};

use crate::protocol::Receiver;

pub type Reader = BufReader<Box<dyn AsyncRead + Send + Unpin>>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

pub struct Connection {
    pub receiver: Receiver<Reader>,
    pub writer: Writer,
}

impl Connection {
    fn new(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        Self { receiver: Receiver::new(BufReader::new(Box::new(reader))), writer: Box::new(writer) }
    }
}

/// A socket file in the home's private folder, which only its user can enter.
#[cfg(unix)]
mod platform {
    use std::{env, fs, io};

    use dsh_wasm_runtime::Home;
    use tokio::net::{UnixListener, UnixStream};

    use super::Connection;

    /// A socket's path may have about 100 bytes, so both sides name it from inside its folder.
    const NAME: &str = "owner.sock";

    pub struct Listener(UnixListener);

    impl Listener {
        /// The caller holds the home's lock. It stays in the private folder from here on.
        pub fn bind(home: &Home) -> io::Result<Self> {
            env::set_current_dir(home.private())?;
            if fs::exists(NAME)? {
                fs::remove_file(NAME)?;
            }
            UnixListener::bind(NAME).map(Self)
        }

        pub async fn accept(&mut self) -> io::Result<Connection> {
            Ok(Connection::new(self.0.accept().await?.0))
        }
    }

    pub async fn connect(home: &Home) -> io::Result<Connection> {
        let before = env::current_dir();
        env::set_current_dir(home.private())?;
        let stream = UnixStream::connect(NAME).await;
        if let Ok(before) = before {
            env::set_current_dir(before)?;
        }
        stream.map(Connection::new)
    }
}

/// A named pipe with a random name, which the owner writes into the home's private folder.
#[cfg(windows)]
mod platform {
    use std::{fs, io, mem};

    use dsh_wasm_runtime::Home;
    use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};

    use super::Connection;

    const NAME_FILE: &str = "owner.pipe";

    pub struct Listener(String, NamedPipeServer);

    impl Listener {
        /// The caller holds the home's lock.
        pub fn bind(home: &Home) -> io::Result<Self> {
            let name = format!(r"\\.\pipe\dsh-wasm-{}", crate::owner::random_token());
            let server = ServerOptions::new().first_pipe_instance(true).create(&name)?;
            fs::write(home.private().join(NAME_FILE), &name)?;
            Ok(Self(name, server))
        }

        pub async fn accept(&mut self) -> io::Result<Connection> {
            self.1.connect().await?;
            Ok(Connection::new(mem::replace(&mut self.1, ServerOptions::new().create(&self.0)?)))
        }
    }

    pub async fn connect(home: &Home) -> io::Result<Connection> {
        let name = fs::read_to_string(home.private().join(NAME_FILE))?;
        ClientOptions::new().open(name).map(Connection::new)
    }
}
