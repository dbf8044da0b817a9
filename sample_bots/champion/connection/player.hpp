// Adds the swap rule to a player of the Quadrex games.
#pragma once

#include "../player.hpp"
#include "position.hpp"

namespace connection {

class SwappingPlayer : public SearchingPlayer<Position> {
 public:
  SwappingPlayer(const Position& start, const Params& params, bool may_swap)
      : SearchingPlayer(start, params), may_swap_(may_swap) {}

  void hear(const std::string& move) override {
    ++played_;
    if (move == "swap") return search_.restart(search_.game().swapped());
    SearchingPlayer::hear(move);
  }

  Answer think(const Budget& budget, Random& random) override {
    if (may_swap_ && played_ == 0) return fairest_opening(budget, random);
    Answer answer = SearchingPlayer::think(budget, random);
    // A swap gives each seat exactly the other's prospects.
    if (may_swap_ && played_ == 1 && answer.score < 0) {
      answer = {"swap", "a strong opening", -answer.score, answer.nodes, answer.depth,
                0,      {{"swap", 1}}};
    }
    return answer;
  }

 private:
  // The opponent will take the better side, so the best opening is the most even one. Each round
  // searches the openings that are left, and keeps the more even half.
  Answer fairest_opening(const Budget& budget, Random& random) {
    constexpr int kRounds = 4;
    const Position start = search_.game();
    std::vector<Answer> openings;
    for (int i = 0; i < 1 << kRounds; ++i) openings.push_back(guess(random));
    int nodes = 0;
    for (; openings.size() > 1; openings.resize(openings.size() / 2)) {
      for (Answer& opening : openings) {
        if (nodes && budget.nodes_left(nodes) <= 0) break;
        SearchingPlayer::hear(opening.move);
        nodes += search_.run(budget.part(kRounds * openings.size()), random);
        opening.score = -std::min(std::abs(2 * search_.expected_points() - 1), 0.999f);
        search_.restart(start);
      }
      std::stable_sort(openings.begin(), openings.end(),
                       [](auto& a, auto& b) { return a.score > b.score; });
    }
    const Answer& fairest = openings[0];
    return {fairest.move, "an even opening", fairest.score, nodes, 1, 0, {{fairest.move, 1}}};
  }

  bool may_swap_;
  int played_ = 0;
};

}  // namespace connection
