// A bot for Quarena. Replace chooseMove; proto/referee.proto explains every message.

import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";

import { credentials, loadPackageDefinition, Metadata } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { mersenne } from "pure-rand/generator/mersenne";
import type { RandomGenerator } from "pure-rand/types/RandomGenerator";

import type { ProtoGrpcType } from "./generated/referee.js";
import type { Move } from "./generated/referee/v1/Move.js";
import type { RefereeMessage__Output as RefereeMessage } from "./generated/referee/v1/RefereeMessage.js";
import type { Start__Output as Start } from "./generated/referee/v1/Start.js";
import type { Turn__Output as Turn } from "./generated/referee/v1/Turn.js";

const DEFAULT_SAMPLES = "8";

/** From -1, a certain loss for this bot, to 1, a certain win. */
function evaluate(turn: Turn, move: string): number {
  return 0;
}

/** Plays the best of a few random moves. `start` names the game, its options and this bot's seat. */
function chooseMove(start: Start, turn: Turn, rng: RandomGenerator): Move {
  const samples = Number(start.params.samples ?? DEFAULT_SAMPLES);
  // budgetMs is the most that this move may take, and 0 if there is no clock.
  const deadline = performance.now() + turn.budgetMs / 20;

  let best = { text: "", score: -2 };
  let nodes = 0;
  while (nodes < (turn.nodes || samples)) {
    const text = turn.legal[uniformInt(rng, 0, turn.legal.length - 1)];
    const score = evaluate(turn, text);
    nodes++;
    if (score > best.score) best = { text, score };
    if (turn.budgetMs && performance.now() >= deadline) break;
  }
  return { id: turn.id, ...best, nodes };
}

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

const address =
  process.env.ARENA_ADDRESS ??
  fail("ARENA_ADDRESS is not set; start this bot with `arena run event.toml`");

// These options must agree with those of the `generate` script in package.json.
const definition = loadSync(
  fileURLToPath(new URL("../proto/referee.proto", import.meta.url)),
  { defaults: true, oneofs: true },
);
const proto = loadPackageDefinition(definition) as unknown as ProtoGrpcType;
const client = new proto.referee.v1.Referee(
  address,
  credentials.createInsecure(),
);
const metadata = new Metadata();
metadata.set("authorization", `Bearer ${process.env.ARENA_TOKEN}`);
const stream = client.play(metadata);

let start: Start;
let rng: RandomGenerator;
stream.on("data", (message: RefereeMessage) => {
  // An end needs no answer, nor does a kind from a later protocol.
  if (message.start) {
    start = message.start;
    rng = mersenne(start.seed);
    stream.write({ ready: {} });
  } else if (message.turn) {
    stream.write({ move: chooseMove(start, message.turn, rng) });
  }
});
stream.on("error", (error) => fail(error.message));
stream.on("end", () => client.close());
stream.write({
  hello: {
    name: "typescript-starter",
    instance: randomUUID(),
    scoreScale: { even: 0, win: 1 },
    // What an event may set in `params`, and `arena tune` may vary.
    params: [
      {
        name: "samples",
        defaultValue: DEFAULT_SAMPLES,
        min: 1,
        max: 1000,
        whole: true,
      },
    ],
  },
});
