//! Implements the contract's exports for a [`Plugin`]. Only [`crate::export!`] uses this.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;

pub use wasip3;
use wasip3::http::types::{ErrorCode, Request, Response};

use crate::bindings::exports::dsh_wasm::plugin::{lifecycle, manifest, settings, tasks, tools};
use crate::http::convert;
use crate::{Call, Definition, Directory, Error, Finding, Level, Output, Plugin};

pub struct Exports<P>(PhantomData<P>);

struct Running<P> {
    plugin: Rc<P>,
    definition: Definition<P>,
}

thread_local! {
    static RUNNING: RefCell<Option<Rc<dyn Any>>> = const { RefCell::new(None) };
}

fn running<P: Plugin>() -> Rc<Running<P>> {
    let running = RUNNING.with_borrow(Clone::clone).and_then(|it| it.downcast().ok());
    running.expect("the host calls a plugin only between start and stop")
}

/// Every instance begins here, so that a panic reaches the caller with its message.
fn define<P: Plugin>() -> Definition<P> {
    std::panic::set_hook(Box::new(|panic| {
        crate::log(Level::Fatal, &panic.to_string().replace('\n', " "));
    }));
    P::define()
}

impl<P: Plugin> manifest::Guest for Exports<P> {
    fn describe() -> manifest::Description {
        define::<P>().described
    }
}

impl<P: Plugin> lifecycle::Guest for Exports<P> {
    async fn start(settings: String, directories: Vec<Directory>) -> Result<(), String> {
        let definition = define::<P>();
        let settings = serde_json::from_str(&settings).map_err(|error| error.to_string())?;
        let plugin = P::start(settings, directories).await.map_err(|error| error.to_string())?;
        RUNNING.set(Some(Rc::new(Running { plugin: Rc::new(plugin), definition })));
        Ok(())
    }

    async fn conversation_ended(conversation: String) {
        running::<P>().plugin.conversation_ended(&conversation).await;
    }

    async fn check() -> Vec<Finding> {
        running::<P>().plugin.check().await
    }

    async fn stop() {
        running::<P>().plugin.stop().await;
        RUNNING.take();
    }
}

impl<P: Plugin> settings::Guest for Exports<P> {
    async fn changed(settings: String) -> Result<(), String> {
        let settings = serde_json::from_str(&settings).map_err(|error| error.to_string())?;
        running::<P>().plugin.settings_changed(settings).await.map_err(|error| error.to_string())
    }
}

impl<P: Plugin> tools::Guest for Exports<P> {
    async fn invoke(
        name: String,
        arguments: String,
        context: tools::Context,
        call: tools::Call,
    ) -> tools::Output {
        let running = running::<P>();
        let Some((_, handler)) = running.definition.tools.iter().find(|tool| tool.0 == name) else {
            return Output::from(Error::new(format!("There is no tool named {name}."))).0;
        };
        let output = handler(running.plugin.clone(), arguments, Call::new(context, call)).await;
        output.unwrap_or_else(Output::from).0
    }
}

impl<P: Plugin> tasks::Guest for Exports<P> {
    fn perform(name: String, input: tasks::Payload) -> Result<tasks::Payload, String> {
        let definition = define::<P>();
        let task = definition.tasks.iter().find(|task| task.0 == name);
        let (_, perform) =
            task.ok_or(format!("{name} is not listed in the plugin's definition"))?;
        perform(input).map_err(|error| error.to_string())
    }
}

impl<P: Plugin> wasip3::exports::http::handler::Guest for Exports<P> {
    async fn handle(request: Request) -> Result<Response, ErrorCode> {
        let running = running::<P>();
        let request = convert::request_from_wasi(request)?;
        let response = running.definition.router.answer(running.plugin.clone(), request).await;
        convert::response_to_wasi(response)
    }
}
