// One seat in one game: it follows the moves, and turns a search into an answer.
#pragma once

#include <map>
#include <string>

#include "search.hpp"

struct Answer {
  std::string move, comment;
  float score = 0;  // The expected result, from -1 to 1. Only a proof gives either end.
  int nodes = 0, depth = 0, mate = 0;
  std::map<std::string, float> policy;
};

class Player {
 public:
  virtual ~Player() = default;
  virtual void hear(const std::string& move) = 0;
  virtual int moves_left() const = 0;
  virtual Answer think(const Budget& budget, Random& random) = 0;
  // Any of the moves that a search would begin with.
  virtual Answer guess(Random& random) const = 0;
};

template <class Game>
class SearchingPlayer : public Player {
 public:
  SearchingPlayer(const Game& game, const Params& params) : search_(game, params) {}

  void hear(const std::string& move) override {
    int steps[2];
    const int count = search_.game().read(move, steps);
    for (int i = 0; i < count; ++i) search_.advance(steps[i]);
  }

  int moves_left() const override { return search_.game().moves_left(); }

  Answer think(const Budget& budget, Random& random) override {
    // With a budget of nodes, the move must not depend on which turns came before it.
    if (budget.counts_nodes()) search_.forget();
    Answer answer;
    answer.nodes = search_.run(budget, random);
    const Edge& best = search_.best(search_.root());
    const int steps = describe_moves(best, answer);
    answer.depth = (search_.depth() + steps - 1) / steps;
    answer.score = 2 * search_.expected_points() - 1;
    if (best.proved < kDraw && Game::kListsEveryMove) {
      const int moves = best.proof_steps / steps;
      answer.mate = answer.score > 0 ? (moves + 1) / 2 : -std::max(moves / 2, 1);
    } else {
      answer.score = std::clamp(answer.score, -0.999f, 0.999f);
    }
    if (best.proved < kDraw) answer.comment = answer.score > 0 ? "sees a win" : "sees a loss";
    return answer;
  }

  Answer guess(Random& random) const override {
    Game game = search_.game();
    Answer answer;
    do {
      std::vector<Choice> choices;
      game.list(choices);
      const int step = choices[random.below(choices.size())].step;
      answer.move = game.name(step);
      game.play(step);
    } while (game.is_mid_move());
    return answer;
  }

 protected:
  Search<Game> search_;

 private:
  // Fills in the move and the policy, and returns the number of steps in a move.
  int describe_moves(const Edge& best, Answer& answer) const {
    const Game& game = search_.game();
    Game after = game;
    after.play(best.step);
    const bool takes_two = after.is_mid_move();
    answer.move = game.name(takes_two ? search_.best(best.child).step : best.step);
    for (const Edge& first : search_.edges(search_.root())) {
      if (!first.visits) continue;
      for (const Edge& last :
           takes_two ? search_.edges(first.child) : Span<const Edge>{&first, &first + 1}) {
        if (last.visits) answer.policy[game.name(last.step)] += last.visits;
      }
    }
    // A proof ends the search, and then the visits do not show which move is best.
    if (best.proved < kDraw || !answer.policy.count(answer.move))
      answer.policy = {{answer.move, 1}};
    return takes_two ? 2 : 1;
  }
};
