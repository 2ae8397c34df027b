//! A TCP proxy on loopback that spoils some exchanges, at any byte of a request or of its answer.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Fault {
    Cut,
    Slow,
    /// For some seconds, and then it is cut.
    Silent,
    /// Until the client gives up.
    Dead,
    Garbled,
    ErrorPage,
    /// An error page, and the request is delivered some seconds later all the same.
    Late,
}

pub struct Saboteur {
    pub url: String,
    state: Arc<State>,
}

struct State {
    upstream: String,
    random: Mutex<Rng>,
    faults: Vec<Fault>,
    is_calm: AtomicBool,
    /// By the kind of request, whether it was in the answer, and the fault.
    done: Mutex<BTreeMap<(String, bool, Fault), usize>>,
}

/// Of the pieces that pass, one in this many is spoilt. A socket's are many more.
const RARITY: [u32; 2] = [25, 400];

impl Saboteur {
    /// Each of `faults` is equally likely.
    pub async fn start(upstream: &str, seed: u64, faults: Vec<Fault>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (upstream, random) = (upstream.replace("http://", ""), Rng::with_seed(seed).into());
        let state = Arc::new(State {
            upstream,
            random,
            faults,
            is_calm: false.into(),
            done: Mutex::default(),
        });
        let serving = state.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(serving.clone(), client));
            }
        });
        Self { url, state }
    }

    pub fn calm_down(&self) {
        self.state.is_calm.store(true, Ordering::Relaxed);
    }

    pub fn done(&self) -> BTreeMap<(String, bool, Fault), usize> {
        self.state.done.lock().unwrap().clone()
    }
}

async fn relay(state: Arc<State>, mut client: TcpStream) -> io::Result<()> {
    let mut server = TcpStream::connect(&state.upstream).await?;
    let mut random = state.random.lock().unwrap().fork();
    let (mut asked, mut answered, mut kind) = (vec![0; 1 << 16], vec![0; 1 << 16], String::new());
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    loop {
        let (is_answer, piece) = tokio::select! {
            length = client.read(&mut asked) => (false, &mut asked[..length?]),
            length = server.read(&mut answered) => (true, &mut answered[..length?]),
        };
        if piece.is_empty() {
            return Ok(());
        }
        if !is_answer
            && (piece.starts_with(b"GET ")
                || piece.starts_with(b"POST ")
                || piece.starts_with(b"HEAD "))
        {
            kind = String::from_utf8_lossy(piece)
                .split([' ', '/', '?'])
                .take(3)
                .collect::<Vec<_>>()
                .join(" ");
        }
        let is_frame = kind.ends_with("ws") && piece[0] >= 0x80;
        let is_spared = state.is_calm.load(Ordering::Relaxed)
            || random.u32(..RARITY[usize::from(is_frame)]) > 0;
        let fault = random.choice(&state.faults).copied().filter(|_| !is_spared);
        if let Some(fault) = fault {
            *state.done.lock().unwrap().entry((kind.clone(), is_answer, fault)).or_default() += 1;
        }

        let at = [0, piece.len(), random.usize(..piece.len())][random.usize(..3)];
        let pause = sleep(Duration::from_millis(random.u64(50..2500)));
        let target = if is_answer { &mut client } else { &mut server };
        match fault {
            None => target.write_all(piece).await?,
            Some(Fault::Cut) => return target.write_all(&piece[..at]).await,
            Some(Fault::Slow) => {
                target.write_all(&piece[..at]).await?;
                pause.await;
                target.write_all(&piece[at..]).await?;
            }
            Some(Fault::Silent) => {
                target.write_all(&piece[..at]).await?;
                pause.await;
                return Ok(());
            }
            Some(Fault::Dead) => {
                target.write_all(&piece[..at]).await?;
                return tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop);
            }
            // With bytes that no HTTP head and no JSON may hold. No client could notice other ones.
            Some(Fault::Garbled) => {
                let start = at.min(piece.len() - 1);
                piece[start..].iter_mut().take(20).for_each(|byte| *byte = 1);
                target.write_all(piece).await?;
            }
            Some(fault @ (Fault::ErrorPage | Fault::Late)) => {
                // A gateway that has passed a request on no longer blames the client.
                let statuses = [500, 502, 503, 504, 200, 403, 404, 429];
                let status =
                    statuses[random.usize(..if is_answer || fault == Fault::Late { 5 } else { 8 })];
                let page = "<html>Something went wrong</html>";
                let head = format!(
                    "HTTP/1.1 {status} No\r\nconnection: close\r\ncontent-length: {}",
                    page.len()
                );
                client.write_all(format!("{head}\r\n\r\n{page}").as_bytes()).await?;
                if fault == Fault::Late && !is_answer {
                    pause.await;
                    server.write_all(piece).await?;
                    let rest = tokio::io::copy(&mut client, &mut server);
                    let _ = tokio::join!(rest, sleep(Duration::from_millis(500)));
                }
                return Ok(());
            }
        }
    }
}
