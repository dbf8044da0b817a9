// sample:champion, and with a number as its argument, that level. This file speaks the protocol,
// as JSON on the standard streams. README.md says where the rest is.

#include <unistd.h>

#include <iostream>
#include <memory>
#include <optional>

#include "connection/player.hpp"
#include "json.hpp"
#include "levels.hpp"
#include "quitapon/position.hpp"

// The arena defines it as the hash of these files.
#ifndef VERSION
#define VERSION "unknown"
#endif

namespace {

constexpr int kDefaultNodes = 10'000;  // for a turn with neither a clock nor a budget of nodes

void send_hello(int level) {
  std::cout << R"({"hello":{"name":")" << (level ? "level" + std::to_string(level) : "champion")
            << R"(","version":")" VERSION R"(","instance":")" << getpid() << '-'
            << std::chrono::system_clock::now().time_since_epoch().count()
            << R"(","games":["quadrex","triangle-quadrex","quitapon"],"lean":true,)"
            << R"("score_scale":{"even":0,"win":1},"params":[)";
  const char* comma = "";
  AllParams().each([&](const char* name, float value, float min, float max) {
    if (level) return;  // A level has one strength.
    std::cout << std::exchange(comma, ",") << R"({"name":")" << name << R"(","default_value":")"
              << value << R"(","min":)" << min << R"(,"max":)" << max << '}';
  });
  std::cout << "]}}" << std::endl;
}

void send_move(int id, const Answer& answer) {
  std::cout << R"({"move":{"id":)" << id << R"(,"text":")" << answer.move << '"';
  if (!answer.comment.empty()) std::cout << R"(,"comment":")" << answer.comment << '"';
  if (answer.mate) std::cout << R"(,"mate":)" << answer.mate;
  if (answer.nodes) {
    std::cout << R"(,"score":)" << std::round(1000 * answer.score) / 1000 + 0.0 << R"(,"nodes":)"
              << answer.nodes << R"(,"depth":)" << answer.depth << R"(,"policy":{)";
    const char* comma = "";
    for (const auto& [move, visits] : answer.policy) {
      std::cout << std::exchange(comma, ",") << '"' << move << "\":" << static_cast<int>(visits);
    }
    std::cout << '}';
  }
  std::cout << "}}" << std::endl;
}

// One game, from its `start` message on.
class Sitting {
 public:
  Sitting(const Json& start, int level) : seed_(start["seed"].whole()) {
    AllParams params;
    params.each([&](const char* name, float& value, float, float) {
      const std::string& given = start["params"][name].text;
      if (!level && !given.empty()) value = std::strtof(given.c_str(), nullptr);
    });
    const Json& options = start["options"];
    Variant variant;
    if (start["game"].text == "quitapon") {
      variant = options["removal"].text == "every_turn" ? kEveryTurn : kAfterLine;
      const quitapon::Position position(
          {options["placements"].whole(), variant == kEveryTurn, options["max_moves"].whole()});
      player_ = std::make_unique<SearchingPlayer<quitapon::Position>>(position, params.quitapon);
    } else {
      variant = start["game"].text == "quadrex" ? kQuadrex : kTriangle;
      player_ = std::make_unique<connection::SwappingPlayer>(
          connection::Position(options["size"].whole(), variant == kTriangle),
          variant == kTriangle ? params.triangle : params.quadrex, options["swap"].text == "true");
    }
    if (level) level_ = kLevels[variant][level - kLowestLevel];
  }

  Answer answer(const Json& turn) {
    for (const Json& move : turn["moves"].items) player_->hear(move.text);
    played_ += turn["moves"].items.size();
    // Each move has its own random numbers, so a position can be asked about out of turn.
    Random random(Random(seed_ << 16 | played_).next());
    const TurnClock clock{turn["budget_ms"].whole(), turn["clock_ms"].whole(),
                          turn["increment_ms"].whole(), turn["delay_ms"].whole(),
                          turn["moves_to_go"].whole()};
    if (level_) {
      if (random.fraction() < level_->lapses) return player_->guess(random);
      return player_->think(Budget(level_->nodes, clock.safe_seconds()), random);
    }
    const int nodes = turn["nodes"].whole();
    const double most = nodes ? nodes : clock.budget_ms ? Budget::kUnlimited : kDefaultNodes;
    return player_->think(Budget(most, clock.fair_seconds(player_->moves_left())), random);
  }

 private:
  std::unique_ptr<Player> player_;
  std::optional<Level> level_;
  uint64_t seed_;
  int played_ = 0;
};

}  // namespace

int main(int count, char** arguments) {
  const int level = count > 1 ? std::atoi(arguments[1]) : 0;
  if (count > 1 && (level < kLowestLevel || level > kHighestLevel)) {
    std::cerr << "usage: champion [LEVEL], with a level from " << kLowestLevel << " to "
              << kHighestLevel << '\n';
    return EXIT_FAILURE;
  }
  std::ios::sync_with_stdio(false);
  send_hello(level);
  std::optional<Sitting> sitting;
  for (std::string line; std::getline(std::cin, line);) {
    // An end needs no answer, nor does a kind from a later protocol.
    for (const Json& message : JsonReader(line).value().items) {
      if (message.key == "start") {
        sitting.emplace(message, level);
        std::cout << R"({"ready":{}})" << std::endl;
      } else if (message.key == "turn" && sitting) {
        send_move(message["id"].whole(), sitting->answer(message));
      }
    }
  }
}
