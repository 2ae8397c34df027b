//! Many jobs from several clients, while the network, ComfyUI, the harness and the plugin all fail.

mod clients;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::saboteur::{Fault, Saboteur};
use dsh_wasm_tests::studio::{Studio, column};
use dsh_wasm_tests::{Home, assert_contains, prompts};
use fastrand::Rng;
use serde_json::{Value, json};
use tokio::sync::RwLock;

use self::clients::{Client, Kind};

const CLIENTS: usize = 12;

struct Job {
    tag: String,
    fails: bool,
    is_cancelled: bool,
    started: Instant,
    /// What its client was last told: a result, or else only a message.
    told: Result<Value, String>,
    ended: Instant,
}

struct Run {
    home: Home,
    /// Held for writing to kill the harness, so that a client connects in peace.
    peace: RwLock<()>,
    waiting: Mutex<Vec<(String, Rng)>>,
    done: Mutex<Vec<Job>>,
}

/// `FAULT_SEED` and `FAULT_JOBS` make a longer run.
#[tokio::test(flavor = "multi_thread")]
async fn every_job_ends_once_and_truly_whatever_fails() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (seed, count) = (setting("FAULT_SEED", 1), setting("FAULT_JOBS", 120) as usize);
    let (mut comfy, mut random) = (Comfy::take().await, Rng::with_seed(seed));
    let mut faults =
        [Fault::Cut, Fault::Slow, Fault::Silent, Fault::Garbled, Fault::ErrorPage, Fault::Late]
            .repeat(10);
    // Each costs a minute.
    faults.extend((count >= 500).then_some(Fault::Dead));
    let saboteur = Saboteur::start(&comfy.url, seed, faults).await;
    let home = Home::at(&saboteur.url).await;
    home.set("harness.memoryMiB", "64").await;
    home.until_no_process().await;
    let waiting =
        (0..count).map(|number| (format!("job-{seed}-{number}"), random.fork())).collect();
    let run = Run {
        home,
        peace: RwLock::default(),
        waiting: Mutex::new(waiting),
        done: Mutex::default(),
    };

    let kinds = [Kind::Mcp, Kind::Terminal, Kind::Routes].into_iter().cycle().take(CLIENTS);
    let working = futures::future::join_all(kinds.map(|kind| work(&run, Client::new(kind))));
    let (_, restarts) = tokio::join!(working, disrupt(&run, &mut comfy, count, &mut random));
    saboteur.calm_down();

    let mut arrivals = HashMap::<String, Vec<String>>::new();
    for line in std::fs::read_to_string(comfy.path("ledger")).unwrap().lines() {
        let (tag, prompt_id) = line.split_once(' ').unwrap();
        arrivals.entry(tag.into()).or_default().push(prompt_id.into());
    }
    // The owner stays for as long as any job is open.
    run.home.until_no_process().await;
    let (jobs, studio) = (run.done.into_inner().unwrap(), Studio::on(run.home).await);
    let (mut outcomes, mut completed) = (BTreeMap::<String, usize>::new(), Vec::new());
    for job in &jobs {
        let arrived = arrivals.remove(&job.tag).unwrap_or_default();
        assert!(arrived.len() <= 1, "{} was queued as {arrived:?}", job.tag);
        let status = match arrived.first() {
            Some(id) => check_arrived(job, id, &studio, &comfy, &restarts).await,
            None => check_absent(job, &saboteur.url),
        };
        completed.extend(arrived.into_iter().filter(|_| status == "completed"));
        *outcomes.entry(status).or_default() += 1;
    }
    studio.post("config", json!({"patch": {"maxAssets": 10_000}})).await;
    let mut indexed: Vec<String> =
        serde_json::from_value(column(&studio.get("assets").await["assets"], "promptId")).unwrap();
    [&mut indexed, &mut completed].into_iter().for_each(|ids| ids.sort());
    assert_eq!(indexed, completed);

    let done = saboteur.done();
    let traps = studio.home.log().matches("stopped:").count();
    println!(
        "{outcomes:?}; {} faults of {} sorts; {traps} traps",
        done.values().sum::<usize>(),
        done.len()
    );
    assert!(completed.len() > count / 3 && done.len() > 20 && traps > 0);
}

async fn work(run: &Run, mut client: Client) {
    while let Some((tag, mut random)) = { run.waiting.lock().unwrap().pop() } {
        let (fails, is_cancelled, started) =
            (random.u8(..8) == 0, random.u8(..8) == 0, Instant::now());
        let mut workflow =
            prompts::slow(if random.u8(..4) == 0 { random.f64() * 0.2 } else { 0.0 });
        workflow["4"] =
            prompts::node("TestLedger", json!({"image": ["3", 0], "tag": tag, "fail": fails}));
        workflow["2"]["inputs"] =
            json!({"images": ["4", 0], "filename_prefix": format!("faults/{tag}")});
        let mut told = client.submit(run, workflow, is_cancelled || random.bool()).await;
        if let Some(id) =
            told.as_ref().ok().and_then(|it| it["promptId"].as_str().map(String::from))
        {
            if is_cancelled {
                client.cancel(run, &id).await;
            }
            while told.as_ref().map_or_else(|message| is_crash(message), |it| !has_ended(it)) {
                assert!(
                    started.elapsed() < Duration::from_secs(400),
                    "{tag} is left waiting: {told:?}"
                );
                told = client.wait(run, &id).await;
            }
        } else {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        run.done.lock().unwrap().push(Job {
            tag,
            fails,
            is_cancelled,
            started,
            told,
            ended: Instant::now(),
        });
    }
}

fn has_ended(result: &Value) -> bool {
    result["status"].as_str().is_some_and(|status| !["queued", "running"].contains(&status))
}

/// Gives the times at which ComfyUI was down.
async fn disrupt(
    run: &Run,
    comfy: &mut Comfy,
    count: usize,
    random: &mut Rng,
) -> Vec<(Instant, Instant)> {
    let mut mishaps = ["restart", "kill", "trap", "kill", "trap"].repeat(count.div_ceil(400));
    random.shuffle(&mut mishaps);
    let mut restarts = Vec::new();
    for (mishap, number) in mishaps.iter().zip(1..) {
        while run.done.lock().unwrap().len() < number * count / (mishaps.len() + 2) {
            tokio::time::sleep(Duration::from_millis(random.u64(1..50))).await;
        }
        let (peace, started) = (run.peace.write().await, Instant::now());
        match *mishap {
            "kill" => run.home.signal_owner("KILL"),
            "trap" => {
                let too_much = format!("[{}0]", "0,".repeat(35 << 20));
                let answer = run.home.serve().await.convert(&too_much).await.text().await.unwrap();
                assert_contains!(answer, "was stopped");
            }
            _ => {
                drop(peace);
                comfy.restart().await;
                restarts.push((started, Instant::now()));
            }
        }
    }
    restarts
}

/// Gives the job's status.
async fn check_arrived(
    job: &Job,
    id: &str,
    studio: &Studio,
    comfy: &Comfy,
    restarts: &[(Instant, Instant)],
) -> String {
    let (Job { tag, told, .. }, answer) = (job, studio.mcp.job("wait", id).await);
    let (status, text) = (answer.status(), &answer.text);
    match told {
        Ok(result) => assert_eq!(
            (&result["promptId"], &result["status"]),
            (&json!(id), &json!(status)),
            "{tag}"
        ),
        Err(message) => {
            assert!(is_crash(message), "{tag} arrived, and its client was told: {message}")
        }
    }
    let is_saved = comfy.path(&format!("output/faults/{tag}_00001_.png")).exists();
    // One that nobody waited for may have been open for longer than its client knew.
    let ended = job.ended + Duration::from_secs(if told.is_ok() { 0 } else { 70 });
    let met_restart = restarts.iter().any(|(down, up)| job.started < *up && *down < ended);
    let is_true = match status {
        "completed" => is_saved && !job.fails && text.contains(&format!("{tag}_00001_")),
        "failed" => job.fails && text.contains(&format!("{tag} was meant to fail")),
        "interrupted" => job.is_cancelled && (!is_saved || met_restart),
        "lost" => met_restart,
        _ => false,
    };
    assert!(is_true, "{tag}, saved: {is_saved}, cancelled: {}: {text}", job.is_cancelled);
    status.into()
}

fn check_absent(Job { tag, told, is_cancelled, .. }: &Job, address: &str) -> String {
    let is_true = match told {
        Ok(result) => {
            result["status"] == "lost" || result["status"] == "interrupted" && *is_cancelled
        }
        Err(message) => message.contains(address) || is_crash(message),
    };
    assert!(is_true, "{tag} never arrived, and its client was told: {told:?}");
    "never arrived".into()
}

fn is_crash(message: &str) -> bool {
    ["The harness has ended", "plugin was stopped: it"].iter().any(|cause| message.contains(cause))
}
