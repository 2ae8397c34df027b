//! A tab's kernel: choosing and starting it, restarting it, and its death.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::{Error, Job, Result, programs, stamp, task};
use schemars::JsonSchema;
use serde::Serialize;

use super::Tab;
use crate::events::News;
use crate::kernel::Kernel;
use crate::kernel::choice::{self, Candidate, Origin};
use crate::refusal;
use crate::session::Surroundings;

pub const FIX: &str = "Run `pip install ipykernel` for one of your Pythons, or set notebook.python to one that has it.";
/// A second death within this time is not followed by a restart.
const RELAPSE_MS: u64 = 60_000;
const IDLE_CHECK: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum KernelState {
    #[default]
    Off,
    Starting,
    Idle,
    Busy,
    Dead,
    Terminating,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Kernel")]
pub struct KernelView {
    pub state: KernelState,
    pub id: Option<String>,
    name: Option<String>,
    pub python: Option<String>,
    /// Why it is dead, or a warning.
    pub message: Option<String>,
}

#[derive(Default)]
pub struct Slot {
    state: KernelState,
    kernel: Option<Rc<Kernel>>,
    /// Counts among `maxKernels` while it starts or lives.
    place: Option<Rc<()>>,
    notice: Option<Error>,
    /// Counts starts and stops, so that an overtaken one gives up.
    generation: u64,
    died_at: u64,
    used_at: u64,
    /// Its variables when it was last asked.
    variables: serde_json::Value,
}

impl Surroundings {
    pub fn candidates(
        &self,
        owner: &dsh_wasm_sdk::Principal,
        folder: Option<&str>,
    ) -> Vec<Candidate> {
        let lineage = [vec![self.sid.clone()], owner.ancestors.clone()].concat();
        let folders: Vec<_> = folder.into_iter().chain(owner.workspace.as_deref()).collect();
        choice::all(
            self.choice.borrow().as_deref(),
            self.shared.settings().python.trim(),
            &lineage,
            &folders,
        )
    }
}

impl Tab {
    pub fn kernel_view(&self) -> KernelView {
        let slot = self.kernel.borrow();
        let of = |field: fn(&Candidate) -> &String| {
            slot.kernel.as_ref().map(|it| field(&it.candidate).clone())
        };
        KernelView {
            state: slot.state,
            id: of(|it| &it.id),
            name: of(|it| &it.name),
            python: of(|it| &it.python),
            message: slot.notice.as_ref().map(Error::to_string),
        }
    }

    pub fn live_kernel(&self) -> Option<Rc<Kernel>> {
        self.kernel.borrow().kernel.clone()
    }

    pub fn idle_kernel(&self) -> Option<Rc<Kernel>> {
        self.live_kernel().filter(|_| self.kernel.borrow().state == KernelState::Idle)
    }

    pub fn is_trusted(&self) -> bool {
        self.runs.borrow().is_trusted
    }

    /// And whether they are from before the cell that is running.
    pub async fn variables(&self) -> (serde_json::Value, bool) {
        let fresh = match self.idle_kernel() {
            Some(kernel) => kernel.quietly("variables()").await,
            None => None,
        };
        let mut slot = self.kernel.borrow_mut();
        let is_stale = fresh.is_none() && slot.state == KernelState::Busy;
        slot.variables = fresh.unwrap_or_else(|| slot.variables.take());
        (slot.variables.as_array().cloned().unwrap_or_default().into(), is_stale)
    }

    /// Starts none that may be the workspace's before a cell has been run.
    pub fn start_kernel(self: &Rc<Self>) {
        if matches!(self.kernel.borrow().state, KernelState::Off | KernelState::Dead)
            && !self.is_ended.get()
        {
            self.enter(KernelState::Starting);
            task::spawn(self.clone().keep_kernel(self.kernel.borrow().generation));
        }
    }

    pub(super) async fn ready_kernel(self: &Rc<Self>) -> Result<Rc<Kernel>> {
        loop {
            self.start_kernel();
            self.kernel_settled().await;
            match &*self.kernel.borrow() {
                Slot { kernel: Some(kernel), .. } => return Ok(kernel.clone()),
                Slot { state: KernelState::Dead, notice: Some(error), .. } => {
                    return Err(error.clone());
                }
                _ if self.is_ended.get() => {
                    return Err(Error::new("The notebook has been closed."));
                }
                _ => {}
            }
        }
    }

    pub async fn kernel_settled(&self) {
        self.until(|| {
            !matches!(self.kernel.borrow().state, KernelState::Starting | KernelState::Terminating)
        })
        .await;
    }

    pub async fn restart(self: &Rc<Self>) {
        self.cancel_queue();
        self.stop_kernel().await;
        self.start_kernel();
    }

    pub(super) async fn stop_kernel(&self) {
        let (was_busy, kernel) =
            (self.kernel.borrow().state == KernelState::Busy, self.live_kernel());
        self.enter(KernelState::Terminating);
        let generation = self.kernel.borrow().generation;
        if let Some(kernel) = kernel {
            if was_busy {
                kernel.interrupt().await;
            }
            kernel.stop().await;
        }
        if self.kernel.borrow().generation == generation {
            self.kernel.borrow_mut().notice = None;
            self.enter(KernelState::Off);
        }
    }

    pub(super) fn set_busy(&self, is_busy: bool) {
        if self.live_kernel().is_some() {
            self.kernel.borrow_mut().used_at = stamp::now_ms();
            self.show(if is_busy { KernelState::Busy } else { KernelState::Idle });
        }
    }

    /// A state without a kernel.
    fn enter(&self, state: KernelState) {
        let mut slot = self.kernel.borrow_mut();
        (slot.kernel, slot.place, slot.variables) = Default::default();
        slot.generation += 1;
        drop(slot);
        self.show(state);
    }

    fn show(&self, state: KernelState) {
        self.kernel.borrow_mut().state = state;
        self.send(News::Kernel { state, kernel: self.kernel_view() });
        self.changed.send_replace(());
    }

    async fn keep_kernel(self: Rc<Self>, generation: u64) {
        let overtaken = || self.until(|| self.kernel.borrow().generation != generation);
        let Some(launched) = task::until(overtaken(), self.launch()).await else { return };
        let kernel = match launched {
            Ok(Some(kernel)) if self.kernel.borrow().generation != generation => {
                return kernel.kill();
            }
            Ok(Some(kernel)) => kernel,
            Ok(None) => return self.enter(KernelState::Off),
            Err(error) => {
                self.kernel.borrow_mut().notice = Some(error);
                return self.enter(KernelState::Dead);
            }
        };
        self.kernel.borrow_mut().kernel = Some(kernel.clone());
        self.set_busy(false);

        let mut strays = kernel.listen(String::new());
        let updating = async {
            while let Some(message) = strays.messages.recv().await {
                if message.kind() == "update_display_data" {
                    self.update_display(message.content);
                }
            }
            std::future::pending::<()>().await;
        };
        let living = task::until(updating, task::until(self.idled(), kernel.ended()));
        match task::until(overtaken(), living)
            .await
            .flatten()
            .filter(|_| self.kernel.borrow().generation == generation)
        {
            None => {}
            Some(None) => self.stop_kernel().await,
            Some(Some(cause)) => self.mourn(cause),
        }
    }

    fn mourn(self: &Rc<Self>, cause: String) {
        let (now, current) = (stamp::now_ms(), self.runs.borrow_mut().current.take());
        // The running cell has failed, and only the waiting ones are cancelled.
        self.cancel_queue();
        self.runs.borrow_mut().current = current;
        self.kernel.borrow_mut().notice = Some(refusal(503, "KERNEL_DIED", cause));
        self.enter(KernelState::Dead);
        let before = std::mem::replace(&mut self.kernel.borrow_mut().died_at, now);
        if now.saturating_sub(before) > RELAPSE_MS {
            self.start_kernel();
        }
    }

    async fn idled(&self) {
        let mut job = None;
        loop {
            let (now, minutes) =
                (stamp::now_ms(), u64::from(self.around.shared.settings().idle_kernel_minutes));
            job = (now < self.lingers_until.get())
                .then(|| job.take().unwrap_or_else(|| Job::new("a notebook's kernel")));
            if minutes > 0
                && self.idle_kernel().is_some()
                && now.saturating_sub(self.kernel.borrow().used_at) > minutes * 60_000
            {
                return;
            }
            task::timeout(
                IDLE_CHECK,
                self.until(|| job.is_none() && stamp::now_ms() < self.lingers_until.get()),
            )
            .await;
        }
    }

    /// `None` if the next in line may not be run yet.
    async fn launch(&self) -> Result<Option<Rc<Kernel>>> {
        let (shared, cwd, owner) = (&self.around.shared, self.cwd(), self.owner());
        let limit = shared.settings().max_kernels;
        if Rc::strong_count(&shared.kernels) > limit {
            return Err(refusal(
                429,
                "KERNEL_LIMIT",
                format!(
                    "{limit} kernels are running. Close a notebook, or raise notebook.maxKernels."
                ),
            ));
        }
        self.kernel.borrow_mut().place = Some(shared.kernels.clone());
        let (named, is_python) = {
            (self.book.borrow().frame.kernel_name.clone(), self.book.borrow().frame.is_python())
        };
        let fits = |it: &Candidate| {
            it.kind == Origin::Chosen
                || if it.is_plain() { is_python } else { Some(&it.name) == named.as_ref() }
        };
        let mut causes = Vec::from_iter(
            (!programs::is_folder(&cwd))
                .then(|| format!("There is no directory {cwd}. Make it, or use nb_set_cwd.")),
        );
        let candidates = if causes.is_empty() {
            self.around.candidates(&owner, Some(&self.folder()))
        } else {
            Vec::new()
        };
        for candidate in candidates.into_iter().filter(fits) {
            if candidate.needs_trust(&owner) && !self.is_trusted() {
                return Ok(None);
            }
            match Kernel::launch(&candidate, &cwd, &shared.folder).await {
                Ok(kernel) => {
                    causes.extend((candidate.kind == Origin::Path).then(|| {
                        format!("{} is from the PATH, as a last resort.", candidate.python)
                    }));
                    let mut slot = self.kernel.borrow_mut();
                    let death = slot
                        .notice
                        .take()
                        .filter(|it| it.code() == "KERNEL_DIED")
                        .map(|it| format!("It was restarted. {it}"));
                    slot.notice = Some([Vec::from_iter(death), causes].concat())
                        .filter(|it| !it.is_empty())
                        .map(|it| Error::new(it.join("\n")));
                    return Ok(Some(kernel));
                }
                Err(cause) => causes.push(cause),
            }
            if matches!(candidate.kind, Origin::Chosen | Origin::Setting) {
                break;
            }
        }
        let none =
            format!("No interpreter for {} was found. {FIX}", self.book.borrow().frame.language);
        Err(refusal(
            503,
            "KERNEL_UNAVAILABLE",
            format!(
                "kernel unavailable: {}",
                if causes.is_empty() { none } else { causes.join("\n") }
            ),
        ))
    }
}
