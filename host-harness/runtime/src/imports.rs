//! The contract's host imports, each a thin step from a handle to the code that does the work.

use std::time::Duration;

use wasmtime::component::{Accessor, HasSelf, Resource};
use wasmtime::{Result, ensure};

use crate::bindings::dsh_wasm::plugin::log::Level;
use crate::bindings::dsh_wasm::plugin::offload::Payload;
use crate::bindings::dsh_wasm::plugin::websocket::{ConnectError, Message};
use crate::bindings::dsh_wasm::plugin::{
    calls, clock, file_rights, folders, jobs, log, offload, secrets, websocket,
};
use crate::blob::Blob;
use crate::call::OpenCall;
use crate::sandbox::Sandbox;
use crate::websocket::Socket;
use crate::{Busy, Location, Progress, SharedFile};

const MAX_MESSAGE_BYTES: usize = 2000;

pub(crate) type Host = HasSelf<Sandbox>;

/// The `job` resource.
pub struct Job(Busy);

pub(crate) fn get<T, R: Clone + 'static>(
    accessor: &Accessor<T, Host>,
    handle: &Resource<R>,
) -> Result<R> {
    accessor.with(|mut access| Ok(access.get().table.get(handle)?.clone()))
}

fn one_line(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].replace(char::is_control, " ")
}

pub(crate) fn to_text(error: anyhow::Error) -> String {
    format!("{error:#}")
}

impl calls::Host for Sandbox {}

impl calls::HostCall for Sandbox {
    fn progress(
        &mut self,
        call: Resource<OpenCall>,
        done: f64,
        total: Option<f64>,
        message: String,
    ) -> Result<()> {
        if done.is_finite() && total.is_none_or(f64::is_finite) {
            let progress = Progress { done, total, message: one_line(&message) };
            self.table.get(&call)?.call.progress.send_replace(progress);
        }
        Ok(())
    }

    fn drop(&mut self, call: Resource<OpenCall>) -> Result<()> {
        self.table.delete(call)?;
        Ok(())
    }
}

impl<T> calls::HostCallWithStore<T> for Host {
    async fn cancelled(accessor: &Accessor<T, Self>, call: Resource<OpenCall>) -> Result<()> {
        get(accessor, &call)?.call.cancel.cancelled().await;
        Ok(())
    }

    async fn principal(
        accessor: &Accessor<T, Self>,
        call: Resource<OpenCall>,
    ) -> Result<Result<calls::Principal, String>> {
        Ok(get(accessor, &call)?.principal().await.map_err(to_text))
    }

    async fn approve(
        accessor: &Accessor<T, Self>,
        call: Resource<OpenCall>,
        question: String,
    ) -> Result<calls::Decision> {
        Ok(get(accessor, &call)?.approve(&question).await)
    }

    async fn read_file(
        accessor: &Accessor<T, Self>,
        call: Resource<OpenCall>,
        path: String,
        max_bytes: u64,
    ) -> Result<Result<Resource<Blob>, String>> {
        let runtime = accessor.with(|mut access| access.get().code.runtime.clone());
        let max_bytes = max_bytes.min(runtime.limits.memory_bytes as u64);
        match get(accessor, &call)?.read_file(&path, max_bytes, &runtime.home).await {
            Ok(bytes) => accessor.with(|mut access| access.get().add_blob(bytes)),
            Err(error) => Ok(Err(to_text(error))),
        }
    }

    async fn share(
        accessor: &Accessor<T, Self>,
        call: Resource<OpenCall>,
        file: SharedFile,
    ) -> Result<Result<Location, String>> {
        Ok(get(accessor, &call)?.share(file).await.map_err(to_text))
    }

    async fn save_file(
        accessor: &Accessor<T, Self>,
        call: Resource<OpenCall>,
        path: String,
        file: SharedFile,
    ) -> Result<Result<String, String>> {
        let runtime = accessor.with(|mut access| access.get().code.runtime.clone());
        let saved = get(accessor, &call)?.save_file(&path, file, &runtime.home).await;
        Ok(saved.map(|path| path.display().to_string()).map_err(to_text))
    }
}

impl jobs::Host for Sandbox {}

impl jobs::HostJob for Sandbox {
    fn new(&mut self, label: String) -> Result<Resource<Job>> {
        ensure!(self.manifest.is_some(), "only a running plugin can hold a job");
        Ok(self.table.push(Job(self.code.runtime.activity.begin(one_line(&label))))?)
    }

    fn id(&mut self, job: Resource<Job>) -> Result<String> {
        Ok(format!("job-{}", self.table.get(&job)?.0.id()))
    }

    fn drop(&mut self, job: Resource<Job>) -> Result<()> {
        self.table.delete(job)?;
        Ok(())
    }
}

impl clock::Host for Sandbox {
    fn now(&mut self) -> Result<clock::LocalTime> {
        let now = jiff::Zoned::now();
        let [month, day, hour, minute, second] =
            [now.month(), now.day(), now.hour(), now.minute(), now.second()]
                .map(|it| it.unsigned_abs().into());
        Ok(clock::LocalTime {
            year: now.year().unsigned_abs().into(),
            month,
            day,
            hour,
            minute,
            second,
        })
    }
}

impl folders::Host for Sandbox {
    fn reveal(&mut self, path: String) -> Result<Result<(), String>> {
        Ok(self.file_manager.reveal(&path).map_err(to_text))
    }
}

impl file_rights::Host for Sandbox {
    fn keep_private(&mut self, path: String) -> Result<Result<(), String>> {
        Ok(self.file_manager.keep_private(&path).map_err(to_text))
    }
}

impl secrets::Host for Sandbox {
    fn get(&mut self, setting: String) -> Result<Option<String>> {
        Ok(self.network.secret(&setting))
    }
}

impl log::Host for Sandbox {
    fn write(&mut self, level: Level, message: String) -> Result<()> {
        let (plugin, message) =
            (self.manifest.as_ref().map(|it| it.name.as_str()), one_line(&message));
        match level {
            Level::Debug => tracing::debug!(plugin, "{message}"),
            Level::Info => tracing::info!(plugin, "{message}"),
            Level::Warn => tracing::warn!(plugin, "{message}"),
            Level::Error => tracing::error!(plugin, "{message}"),
            Level::Fatal => self.last_words = Some(message),
        }
        Ok(())
    }
}

impl offload::Host for Sandbox {}

impl<T> offload::HostWithStore<T> for Host {
    async fn run(
        accessor: &Accessor<T, Self>,
        name: String,
        json: String,
        bytes: Resource<Blob>,
    ) -> Result<Result<(String, Resource<Blob>), String>> {
        let (code, running) =
            accessor.with(|mut it| (it.get().code.clone(), it.get().manifest.is_some()));
        ensure!(running, "only a running plugin can offload");
        let bytes = accessor.with(|mut access| access.get().take_blob(bytes))?;
        match code.offload(name, Payload { json, bytes }).await {
            Ok(Payload { json, bytes }) => {
                Ok(accessor.with(|mut access| access.get().add_blob(bytes))?.map(|it| (json, it)))
            }
            Err(error) => Ok(Err(to_text(error))),
        }
    }
}

impl websocket::Host for Sandbox {}

impl websocket::HostSocket for Sandbox {
    fn drop(&mut self, socket: Resource<Socket>) -> Result<()> {
        self.table.delete(socket)?;
        Ok(())
    }
}

impl<T> websocket::HostSocketWithStore<T> for Host {
    async fn connect(
        accessor: &Accessor<T, Self>,
        url: String,
        timeout_ms: u64,
    ) -> Result<Result<Resource<Socket>, ConnectError>> {
        let network = accessor.with(|mut access| access.get().network.clone());
        Ok(match Socket::connect(network, &url, Duration::from_millis(timeout_ms)).await {
            Ok(socket) => Ok(accessor.with(|mut access| access.get().table.push(socket))?),
            Err(error) => Err(error),
        })
    }

    async fn receive(
        accessor: &Accessor<T, Self>,
        socket: Resource<Socket>,
    ) -> Result<Option<Message>> {
        Ok(get(accessor, &socket)?.receive().await)
    }

    async fn send(
        accessor: &Accessor<T, Self>,
        socket: Resource<Socket>,
        message: Message,
    ) -> Result<Result<(), String>> {
        Ok(get(accessor, &socket)?.send(message).await)
    }

    async fn close(accessor: &Accessor<T, Self>, socket: Resource<Socket>) -> Result<()> {
        get(accessor, &socket)?.close().await;
        Ok(())
    }
}
