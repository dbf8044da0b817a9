// A bot for Quarena. Replace choose_move; `arena proto` explains every message.
// Standard output carries the messages, so write your own notes to std::cerr.

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>
#include <string>

using nlohmann::json;
using Clock = std::chrono::steady_clock;

constexpr int kDefaultSamples = 8;

// From -1, a certain loss for this bot, to 1, a certain win.
double evaluate([[maybe_unused]] const json& turn, [[maybe_unused]] const std::string& move) {
  return 0;
}

// Plays the best of a few random moves. `start` names the game, its options and this bot's seat.
// Returns the fields of a move, which may also have a "comment", "depth", "mate" and "policy".
json choose_move(const json& start, const json& turn, std::mt19937& rng) {
  const json params = start.value("params", json::object());  // its values are all text
  const int samples = std::stoi(params.value("samples", std::to_string(kDefaultSamples)));
  const int node_budget = turn.value("nodes", 0);
  // The most that this move may take, and 0 if there is no clock.
  const int budget_ms = turn.value("budget_ms", 0);
  const auto deadline = Clock::now() + std::chrono::milliseconds(budget_ms / 20);

  const json& legal = turn.at("legal");
  std::string best;
  double best_score = -2;
  int nodes = 0;
  while (nodes < (node_budget ? node_budget : samples)) {
    // Not uniform_int_distribution, whose numbers differ between standard libraries.
    const auto move = legal.at(rng() % legal.size()).get<std::string>();
    const double score = evaluate(turn, move);
    ++nodes;
    if (score > best_score) {
      best = move;
      best_score = score;
    }
    if (budget_ms && Clock::now() >= deadline) break;
  }
  return {{"id", turn.at("id")}, {"text", best}, {"score", best_score}, {"nodes", nodes}};
}

void send(const char* kind, const json& fields) {
  std::cout << json{{kind, fields}} << std::endl;  // endl flushes, as each message must
}

int main() {
  const char* transport = std::getenv("ARENA_TRANSPORT");
  if (!transport || std::string(transport) != "json") {
    std::cerr << "ARENA_TRANSPORT is not json; start this bot with `arena run event.toml`, and "
                 "give it transport = \"json\"\n";
    return EXIT_FAILURE;
  }
  std::ios::sync_with_stdio(false);
  // What an event may set in `params`, and `arena tune` may vary.
  const json samples = {{"name", "samples"},
                        {"default_value", std::to_string(kDefaultSamples)},
                        {"min", 1},
                        {"max", 1000},
                        {"whole", true}};
  send("hello", {{"name", "cpp-starter"},
                 {"instance", std::to_string(std::random_device{}())},
                 {"score_scale", {{"even", 0}, {"win", 1}}},
                 {"params", json::array({samples})}});

  json start;
  std::mt19937 rng;
  for (std::string line; std::getline(std::cin, line);) {
    const json message = json::parse(line);
    // An end needs no answer, nor does a kind from a later protocol.
    if (message.contains("start")) {
      start = message.at("start");
      rng.seed(start.at("seed").get<unsigned>());
      send("ready", json::object());
    } else if (message.contains("turn")) {
      send("move", choose_move(start, message.at("turn"), rng));
    }
  }
}
