//! The imports for programs, and for the ports and files that are made for them.

mod guard;
mod process;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::Mutex;
use wasmtime::component::{Accessor, Resource};
use wasmtime::{Result, ensure};

pub use self::guard::{GUARD_COMMAND, guard};
pub use self::process::Program;
use crate::bindings::dsh_wasm::plugin::programs as wit;
use crate::imports::{Host, get, to_text};
use crate::sandbox::Sandbox;
use crate::{Runtime, Services};

const MAX_TEXT_BYTES: u64 = 1 << 20;

/// The `port` resource.
#[derive(Clone)]
pub struct Port(u16);

/// The `connection` resource.
#[derive(Clone)]
pub struct Connection(Arc<(Mutex<OwnedReadHalf>, Mutex<OwnedWriteHalf>)>);

/// The `private-file` resource.
pub struct PrivateFile(tempfile::TempPath);

/// The names that DSH keeps from its own children.
fn is_secret(name: &str) -> bool {
    ["KEY", "PASSWORD", "SECRET", "TOKEN"].iter().any(|word| name.to_uppercase().contains(word))
}

/// A relative path is not found, since it would depend on the folder.
fn find(runtime: &Runtime, program: &str) -> Option<PathBuf> {
    let search = runtime
        .credentials
        .get("PATH")
        .or_else(|| runtime.credentials.get("Path"))
        .unwrap_or_default();
    let named = std::env::split_paths(&search)
        .filter(|_| !program.contains(['/', '\\']))
        .map(|folder| folder.join(program));
    let places =
        [program.into()].into_iter().chain(named).filter(|path: &PathBuf| path.is_absolute());
    places
        .flat_map(|path| {
            [format!("{}{}", path.display(), std::env::consts::EXE_SUFFIX).into(), path]
        })
        .find(|path: &PathBuf| path.is_file())
}

impl Sandbox {
    /// Using programs without having asked for them is a trap.
    fn machine(&self) -> Result<&Runtime> {
        let has_asked =
            self.manifest.as_ref().is_some_and(|it| it.services().contains(Services::PROGRAMS));
        ensure!(has_asked, "its manifest does not ask for programs");
        Ok(&self.code.runtime)
    }

    fn hand_over<T: Send + 'static>(
        &mut self,
        made: anyhow::Result<T>,
    ) -> Result<Result<Resource<T>, String>> {
        Ok(match made {
            Ok(value) => Ok(self.table.push(value)?),
            Err(error) => Err(to_text(error)),
        })
    }

    fn release<T: 'static>(&mut self, handle: Resource<T>) -> Result<()> {
        self.table.delete(handle)?;
        Ok(())
    }
}

impl wit::Host for Sandbox {
    fn find(&mut self, program: String) -> Result<Option<String>> {
        Ok(find(self.machine()?, &program).map(|path| path.display().to_string()))
    }

    fn variable(&mut self, name: String) -> Result<Option<String>> {
        Ok(self.machine()?.credentials.get(&name).filter(|_| !is_secret(&name)))
    }

    fn harness_home(&mut self) -> Result<String> {
        Ok(self.machine()?.home.root().display().to_string())
    }

    fn is_folder(&mut self, path: String) -> Result<bool> {
        self.machine().map(|_| Path::new(&path).is_dir())
    }

    fn real_folder(&mut self, path: String) -> Result<Option<String>> {
        self.machine()?;
        let real = Path::new(&path).is_absolute().then(|| dunce::canonicalize(path).ok()).flatten();
        Ok(real.filter(|it| it.is_dir()).and_then(|it| it.into_os_string().into_string().ok()))
    }

    fn make_folder(&mut self, path: String) -> Result<Result<(), String>> {
        self.machine().map(|_| std::fs::create_dir_all(path).map_err(|error| error.to_string()))
    }

    fn list_folder(&mut self, path: String) -> Result<Vec<String>> {
        self.machine()?;
        let mut names: Vec<_> = std::fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .flat_map(|it| it.file_name().into_string())
            .collect();
        names.sort();
        Ok(names)
    }

    fn read_text(&mut self, path: String) -> Result<Option<String>> {
        self.machine()?;
        let file = Path::new(&path).is_file().then(|| std::fs::File::open(&path).ok()).flatten();
        Ok(file.and_then(|file| std::io::read_to_string(file.take(MAX_TEXT_BYTES)).ok()))
    }
}

impl wit::HostProgram for Sandbox {
    fn start(&mut self, command: wit::Command) -> Result<Result<Resource<Program>, String>> {
        let started = Program::start(self.machine()?, command);
        self.hand_over(started)
    }

    fn write(&mut self, program: Resource<Program>, bytes: Vec<u8>) -> Result<()> {
        let program = self.table.get(&program)?;
        bytes
            .chunks(process::READ_BYTES)
            .for_each(|piece| program.order(piece.len() as u32, piece));
        Ok(())
    }

    fn close_input(&mut self, program: Resource<Program>) -> Result<()> {
        self.table.get(&program)?.order(guard::CLOSE_INPUT, &[]);
        Ok(())
    }

    fn interrupt(&mut self, program: Resource<Program>) -> Result<()> {
        self.table.get(&program)?.order(guard::INTERRUPT, &[]);
        Ok(())
    }

    fn kill(&mut self, program: Resource<Program>) -> Result<()> {
        self.table.get(&program)?.ending.token().cancel();
        Ok(())
    }

    fn drop(&mut self, program: Resource<Program>) -> Result<()> {
        self.table.delete(program)?.ending.token().cancel();
        Ok(())
    }
}

impl<T> wit::HostProgramWithStore<T> for Host {
    async fn read(
        accessor: &Accessor<T, Self>,
        program: Resource<Program>,
    ) -> Result<Option<wit::Piece>> {
        Ok(get(accessor, &program)?.pieces.lock().await.recv().await)
    }

    async fn wait(accessor: &Accessor<T, Self>, program: Resource<Program>) -> Result<i32> {
        Ok(get(accessor, &program)?.exit.wait_for(Option::is_some).await?.unwrap_or(1))
    }
}

impl wit::HostPort for Sandbox {
    fn reserve(&mut self, count: u8) -> Result<Result<Vec<Resource<Port>>, String>> {
        self.machine()?;
        // All are held at once, so that they differ.
        match (0..count)
            .map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))
            .collect::<std::io::Result<Vec<_>>>()
        {
            Ok(held) => held
                .iter()
                .map(|it| Ok(self.table.push(Port(it.local_addr()?.port()))?))
                .collect::<Result<_>>()
                .map(Ok),
            Err(error) => Ok(Err(format!("There is no free port: {error}."))),
        }
    }

    fn number(&mut self, port: Resource<Port>) -> Result<u16> {
        Ok(self.table.get(&port)?.0)
    }

    fn drop(&mut self, port: Resource<Port>) -> Result<()> {
        self.release(port)
    }
}

impl<T> wit::HostPortWithStore<T> for Host {
    async fn connect(
        accessor: &Accessor<T, Self>,
        port: Resource<Port>,
    ) -> Result<Option<Resource<Connection>>> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, get(accessor, &port)?.0)).await;
        // Trying a port that nothing listens on can connect a socket to itself.
        let Some(stream) = stream.ok().filter(|it| it.local_addr().ok() != it.peer_addr().ok())
        else {
            return Ok(None);
        };
        stream.set_nodelay(true).unwrap_or_default();
        let (reader, writer) = stream.into_split();
        Ok(Some(accessor.with(|mut it| {
            it.get().table.push(Connection(Arc::new((reader.into(), writer.into()))))
        })?))
    }
}

impl wit::HostConnection for Sandbox {
    fn drop(&mut self, connection: Resource<Connection>) -> Result<()> {
        self.release(connection)
    }
}

impl<T> wit::HostConnectionWithStore<T> for Host {
    async fn send(
        accessor: &Accessor<T, Self>,
        connection: Resource<Connection>,
        bytes: Vec<u8>,
    ) -> Result<bool> {
        // Half a message would spoil the connection, so giving up on this does not stop it.
        let Connection(halves) = get(accessor, &connection)?;
        Ok(tokio::spawn(async move { halves.1.lock().await.write_all(&bytes).await.is_ok() })
            .await?)
    }

    async fn receive(
        accessor: &Accessor<T, Self>,
        connection: Resource<Connection>,
    ) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::with_capacity(process::READ_BYTES);
        let count = get(accessor, &connection)?.0.0.lock().await.read_buf(&mut bytes).await;
        Ok(count.is_ok_and(|count| count > 0).then_some(bytes))
    }
}

impl wit::HostPrivateFile for Sandbox {
    fn create(
        &mut self,
        extension: String,
        content: Vec<u8>,
    ) -> Result<Result<Resource<PrivateFile>, String>> {
        let (folder, extension) =
            (self.machine()?.home.passing(), extension.replace(['/', '\\'], ""));
        let create = || {
            std::fs::create_dir_all(&folder)?;
            let mut file = tempfile::Builder::new().suffix(&extension).tempfile_in(&folder)?;
            file.write_all(&content)?;
            Ok(PrivateFile(file.into_temp_path()))
        };
        self.hand_over(create())
    }

    fn path(&mut self, file: Resource<PrivateFile>) -> Result<String> {
        Ok(self.table.get(&file)?.0.display().to_string())
    }

    fn drop(&mut self, file: Resource<PrivateFile>) -> Result<()> {
        self.release(file)
    }
}
