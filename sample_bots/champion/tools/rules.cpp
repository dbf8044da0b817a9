// Shows what the champion's own rules make of a position, so that tests can compare them with the
// referee's. Each line of input is {"game", "options", "moves", "depth"}. Each line of output has
// the result, the seat to move, the legal moves, and the number of sequences of `depth` moves.
// Swaps are read, but never listed or counted, since the search knows nothing of them.

#include <iostream>
#include <set>

#include "../connection/position.hpp"
#include "../json.hpp"
#include "../quitapon/position.hpp"

namespace {

template <class Game>
Game after(Game game, const std::string& move) {
  if constexpr (Game::kUsesRave) {
    if (move == "swap") return game.swapped();
  }
  int steps[2];
  for (int i = 0, count = game.read(move, steps); i < count; ++i) game.play(steps[i]);
  return game;
}

std::set<std::string> legal_moves(const connection::Position& position) {
  std::set<std::string> moves;
  std::vector<Choice> choices;
  position.list(choices);
  for (const Choice& choice : choices) {
    if (position.has_tiles() && !position.is_mid_move()) {
      connection::Position anchored = position;
      anchored.play(choice.step);
      moves.merge(legal_moves(anchored));
    } else {
      moves.insert(position.name(choice.step));
    }
  }
  return moves;
}

// The search lists only some of these.
std::set<std::string> legal_moves(const quitapon::Position& position) {
  std::set<std::string> moves;
  const int mover = position.mover();
  for (int step = 0; step < quitapon::kPass; ++step) {
    const quitapon::Cells cells = step < 64 ? position.owned(1 - mover) : position.empty();
    const bool has_tile = step < 64 || position.reserve(mover, step / 64);
    if (position.must_remove() == (step < 64) && has_tile && cells & quitapon::bit(step % 64)) {
      moves.insert(position.name(step));
    }
  }
  if (moves.empty()) moves.insert("pass");
  return moves;
}

template <class Game>
long count_sequences(const Game& game, int depth) {
  if (!depth || game.result() != kUndecided) return !depth;
  long count = 0;
  for (const std::string& move : legal_moves(game)) {
    count += depth == 1 ? 1 : count_sequences(after(game, move), depth - 1);
  }
  return count;
}

template <class Game>
void show(Game game, const Json& question) {
  for (const Json& move : question["moves"].items) game = after(game, move.text);
  constexpr const char* kResults[] = {R"("first")", R"("second")", R"("draw")", "null"};
  std::cout << R"({"result":)" << kResults[game.result()] << R"(,"to_move":)" << game.mover()
            << R"(,"sequences":)" << count_sequences(game, question["depth"].whole())
            << R"(,"legal":")";
  if (game.result() == kUndecided) {
    for (const std::string& move : legal_moves(game)) std::cout << move << ' ';
  }
  std::cout << "\"}\n";
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const Json question = JsonReader(line).value();
    const Json& options = question["options"];
    if (question["game"].text == "quitapon") {
      show(quitapon::Position({options["placements"].whole(),
                               options["removal"].text == "every_turn",
                               options["max_moves"].whole()}),
           question);
    } else {
      show(connection::Position(options["size"].whole(), question["game"].text != "quadrex"),
           question);
    }
  }
}
