//! A bot for Quarena. Replace `choose_move`; proto/referee.proto explains every message.

use std::{env, error::Error, process::ExitCode};

use fastrand::Rng;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, transport::Endpoint};

use referee::{
    BotMessage, Hello, Move, Ready, Start, Turn, bot_message::Kind as Said,
    referee_client::RefereeClient, referee_message::Kind as Heard,
};

#[allow(clippy::all)] // generated code
mod referee {
    tonic::include_proto!("referee.v1");
}

/// Returns one of `turn.legal`. `_start` names the game, its options and this bot's seat.
fn choose_move(_start: &Start, turn: &Turn, rng: &mut Rng) -> String {
    turn.legal[rng.usize(..turn.legal.len())].clone()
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
            Some(Heard::Turn(turn)) => Said::Move(Move {
                id: turn.id,
                text: choose_move(&start, &turn, &mut rng),
                ..Default::default()
            }),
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
