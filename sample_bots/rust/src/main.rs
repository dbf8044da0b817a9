//! A bot for Quarena. Replace `choose_move`; proto/referee.proto explains every message.

use std::{
    env,
    error::Error,
    process::ExitCode,
    time::{Duration, Instant},
};

use fastrand::Rng;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, transport::Endpoint};

use referee::{
    BotMessage, Hello, Move, Param, Ready, ScoreScale, Start, Turn, bot_message::Kind as Said,
    referee_client::RefereeClient, referee_message::Kind as Heard,
};

#[allow(clippy::all)] // generated code
mod referee {
    tonic::include_proto!("referee.v1");
}

const DEFAULT_SAMPLES: i32 = 8;

/// From -1, a certain loss for this bot, to 1, a certain win.
fn evaluate(_turn: &Turn, _move: &str) -> f64 {
    0.0
}

/// Plays the best of a few random moves. `start` names the game, its options and this bot's seat.
fn choose_move(start: &Start, turn: &Turn, rng: &mut Rng) -> Move {
    let samples = start
        .params
        .get("samples")
        .and_then(|text| text.parse().ok())
        .unwrap_or(DEFAULT_SAMPLES);
    let most_nodes = if turn.nodes > 0 { turn.nodes } else { samples };
    // `budget_ms` is the most that this move may take, and 0 if there is no clock.
    let deadline = Instant::now() + Duration::from_millis(turn.budget_ms as u64) / 20;

    let (mut best, mut best_score, mut nodes) = ("", -2.0, 0);
    while nodes < most_nodes {
        let candidate = &turn.legal[rng.usize(..turn.legal.len())];
        let score = evaluate(turn, candidate);
        nodes += 1;
        if score > best_score {
            (best, best_score) = (candidate, score);
        }
        if turn.budget_ms > 0 && Instant::now() >= deadline {
            break;
        }
    }
    Move {
        id: turn.id,
        text: best.into(),
        score: Some(best_score),
        nodes: Some(nodes.into()),
        ..Default::default()
    }
}

/// Plays games until the referee closes the stream.
async fn play() -> Result<(), Box<dyn Error>> {
    let address = env::var("ARENA_ADDRESS")
        .map_err(|_| "ARENA_ADDRESS is not set; start this bot with `arena run event.toml`")?;
    let token = env::var("ARENA_TOKEN").unwrap_or_default();
    let uri = if address.starts_with("unix:") {
        address
    } else {
        format!("http://{address}")
    };
    let channel = Endpoint::from_shared(uri)?.connect().await?;

    let (outbox, queued) = mpsc::unbounded_channel();
    let send = |kind| outbox.send(BotMessage { kind: Some(kind) });
    send(Said::Hello(Hello {
        name: "rust-starter".into(),
        instance: fastrand::u64(..).to_string(),
        score_scale: Some(ScoreScale {
            even: 0.0,
            win: Some(1.0),
        }),
        // What an event may set in `params`, and `arena tune` may vary.
        params: vec![Param {
            name: "samples".into(),
            default_value: DEFAULT_SAMPLES.to_string(),
            min: Some(1.0),
            max: Some(1000.0),
            whole: true,
        }],
        ..Default::default()
    }))?;
    let mut request = Request::new(UnboundedReceiverStream::new(queued));
    request
        .metadata_mut()
        .insert("authorization", format!("Bearer {token}").parse()?);
    let mut stream = RefereeClient::new(channel)
        .play(request)
        .await?
        .into_inner();

    let mut start = Start::default();
    let mut rng = Rng::new();
    while let Some(message) = stream.message().await? {
        let reply = match message.kind {
            Some(Heard::Start(new)) => {
                start = new;
                rng.seed(start.seed as u64);
                Said::Ready(Ready {})
            }
            Some(Heard::Turn(turn)) => Said::Move(choose_move(&start, &turn, &mut rng)),
            _ => continue, // `end` needs no answer, nor does a kind from a later protocol
        };
        if send(reply).is_err() {
            break; // the stream closed while this bot was thinking
        }
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match play().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
