// A bot for Quarena. Replace choose_move; `arena proto` explains every message.
// Standard output carries the messages, so write your own notes to std::cerr.

#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>
#include <string>

using nlohmann::json;

// Returns one of turn["legal"]. `start` names the game, its options and this bot's seat.
std::string choose_move([[maybe_unused]] const json& start, const json& turn, std::mt19937& rng) {
  const json& legal = turn.at("legal");
  // Not uniform_int_distribution, whose numbers differ between standard libraries.
  return legal.at(rng() % legal.size()).get<std::string>();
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
  send("hello", {{"name", "cpp-starter"}, {"instance", std::to_string(std::random_device{}())}});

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
      const json& turn = message.at("turn");
      send("move", {{"id", turn.at("id")}, {"text", choose_move(start, turn, rng)}});
    }
  }
}
