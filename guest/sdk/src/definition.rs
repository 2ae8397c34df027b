//! The builder in which a plugin lists its tools, routes and needs.

use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bindings::exports::dsh_wasm::plugin::manifest as wit;
use crate::http::{Method, Request, Response};
use crate::offload::Performer;
use crate::routes::Router;
use crate::{Call, Credential, Effects, Offload, Output, Plugin, Result, Services, schema};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

type ToolHandler<P> = Box<dyn Fn(Rc<P>, String, Call) -> LocalBoxFuture<'static, Result<Output>>>;

/// A typed async function that an agent or a person can call.
pub struct Tool<P> {
    pub(crate) described: wit::Tool,
    pub(crate) handler: ToolHandler<P>,
}

impl<P: 'static> Tool<P> {
    /// The schema comes from `A`, and the doc comments of its fields describe the arguments.
    pub fn new<A, R>(
        name: &str,
        title: &str,
        handler: impl AsyncFn(&P, A, &Call) -> Result<R> + Copy + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Into<Output>,
    {
        Self {
            described: wit::Tool {
                name: name.into(),
                title: title.into(),
                description: title.into(),
                input_schema: schema::of::<A>(),
                effects: Effects::empty(),
                time_limit_ms: DEFAULT_TIME_LIMIT.as_millis() as u64,
            },
            handler: Box::new(move |plugin, json, call| {
                async move {
                    let arguments = serde_json::from_str(&json)?;
                    drop(json);
                    handler(&plugin, arguments, &call).await.map(Into::into)
                }
                .boxed_local()
            }),
        }
    }

    /// Tells the model when and how to use the tool. Without it the title stands in.
    pub fn description(mut self, description: &str) -> Self {
        self.described.description = description.into();
        self
    }

    pub fn effects(mut self, effects: Effects) -> Self {
        self.described.effects = effects;
        self
    }

    /// Replaces the limit of one minute.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.described.time_limit_ms = limit.as_millis() as u64;
        self
    }
}

/// Everything that a plugin offers and asks for.
pub struct Definition<P> {
    pub(crate) described: wit::Description,
    pub(crate) tools: Vec<(String, ToolHandler<P>)>,
    pub(crate) router: Router<P>,
    pub(crate) tasks: Vec<(&'static str, Performer)>,
}

impl<P: Plugin> Definition<P> {
    pub fn new(name: &str, version: &str, summary: &str) -> Self {
        let described = wit::Description {
            name: name.into(),
            version: version.into(),
            summary: summary.into(),
            instructions: None,
            tools: Vec::new(),
            tools_setting: None,
            skills: Vec::new(),
            route_prefix: None,
            page: None,
            settings_schema: schema::of::<P::Settings>(),
            capabilities: wit::Capabilities {
                origins: Vec::new(),
                directories: Vec::new(),
                secrets: Vec::new(),
                data_directory_setting: None,
                reveals_folders: false,
                services: Services::empty(),
            },
        };
        Self { described, tools: Vec::new(), router: Router::default(), tasks: Vec::new() }
    }

    pub fn tool(mut self, tool: Tool<P>) -> Self {
        self.tools.push((tool.described.name.clone(), tool.handler));
        self.described.tools.push(tool.described);
        self
    }

    /// Offers the tools only while this boolean setting is true.
    pub fn tools_while(mut self, setting: &str) -> Self {
        self.described.tools_setting = Some(setting.into());
        self
    }

    /// Serves `path` under `/<plugin name>`. A GET route answers HEAD too. A part such as `{id}` stands
    /// for any one part, and a final `*` for any rest that no other route has.
    pub fn route(
        mut self,
        method: Method,
        path: &'static str,
        handler: impl AsyncFn(&P, Request) -> Result<Response> + Copy + 'static,
    ) -> Self {
        self.described.route_prefix.get_or_insert(format!("/{}", self.described.name));
        self.router.add(method, path, handler);
        self
    }

    /// In place of `/<plugin name>`.
    pub fn route_prefix(mut self, prefix: &str) -> Self {
        self.described.route_prefix = Some(prefix.into());
        self
    }

    /// One HTML document with all its scripts and styles. Its `fetch` leads to the plugin's routes.
    pub fn page(mut self, html: &str) -> Self {
        self.described.page = Some(html.into());
        self
    }

    /// Registers a function so that [`Offload::run`] can call it.
    pub fn offload<A, R>(mut self, offload: Offload<A, R>) -> Self
    where
        A: Serialize + DeserializeOwned + 'static,
        R: Serialize + DeserializeOwned + 'static,
    {
        self.tasks.push(offload.performer());
        self
    }

    /// Text that stands in every conversation. Keep it to a few lines.
    pub fn instructions(mut self, text: &str) -> Self {
        self.described.instructions = Some(text.into());
        self
    }

    /// Guidance in Markdown that an agent loads when `description` fits its task.
    pub fn skill(mut self, name: &str, description: &str, body: &str) -> Self {
        let (name, description, body) = (name.into(), description.into(), body.into());
        self.described.skills.push(wit::Skill { name, description, body });
        self
    }

    /// Asks to reach the origin of the address in a setting. A number is a port of 127.0.0.1.
    pub fn origin(mut self, setting: &str, credential: Option<Credential>) -> Self {
        let grant = wit::OriginGrant { setting: setting.into(), credential };
        self.described.capabilities.origins.push(grant);
        self
    }

    /// Asks for the directory in a setting. It appears at `/granted/<setting>`.
    pub fn directory(mut self, setting: &str, writable: bool) -> Self {
        let grant = wit::DirectoryGrant { setting: setting.into(), writable, fallback: None };
        self.described.capabilities.directories.push(grant);
        self
    }

    /// Asks for a writable directory that takes the place of the folder `name` in the plugin's own.
    /// The `/config` route reports the one in use under `config_key`.
    pub fn movable_folder(mut self, setting: &str, name: &str, config_key: &str) -> Self {
        let fallback =
            Some(wit::FallbackFolder { name: name.into(), config_key: config_key.into() });
        let grant = wit::DirectoryGrant { setting: setting.into(), writable: true, fallback };
        self.described.capabilities.directories.push(grant);
        self
    }

    /// Asks to show its folders in the file manager, with [`crate::files::reveal`].
    pub fn reveals_folders(mut self) -> Self {
        self.described.capabilities.reveals_folders = true;
        self
    }

    /// Asks for what the host does on a [`crate::Principal`]'s behalf.
    pub fn services(mut self, services: Services) -> Self {
        self.described.capabilities.services |= services;
        self
    }

    /// Asks to read, with [`crate::secret`], the environment variable that a setting names.
    pub fn secret(mut self, setting: &str) -> Self {
        self.described.capabilities.secrets.push(setting.into());
        self
    }

    /// Lets the user move the plugin's own directory with a setting.
    pub fn data_directory(mut self, setting: &str) -> Self {
        self.described.capabilities.data_directory_setting = Some(setting.into());
        self
    }
}
