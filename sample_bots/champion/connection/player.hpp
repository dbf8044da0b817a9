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
    // On a large board even the best first tile gains little, so only a first stone is held back.
    if (may_swap_ && played_ == 0 && !search_.game().has_tiles())
      return fairest_opening(budget, random);
    Answer answer = SearchingPlayer::think(budget, random);
    // A swap gives each seat exactly the other's prospects.
    if (may_swap_ && played_ == 0) {
      answer.score = -std::min(std::abs(answer.score), 0.999f);
      answer.mate = 0;
      answer.comment = "";
    }
    if (may_swap_ && played_ == 1 && answer.score < 0) {
      answer = {"swap", "a strong opening", -answer.score, answer.nodes, answer.depth,
                0,      {{"swap", 1}}};
    }
    return answer;
  }

 private:
  // The opponent will take the better side, so the best opening is the most even one. Openings get
  // weaker with their distance from the centre, so a few searches can find it by bisection.
  Answer fairest_opening(const Budget& budget, Random& random) {
    constexpr int kSearches = 4;
    const Position start = search_.game();
    std::vector<std::pair<int, std::string>> openings;
    for (int i = 1; i < 1 << kSearches; ++i) {
      const std::string move = guess(random).move;
      int steps[2];
      start.read(move, steps);
      openings.emplace_back(start.board().off_centre(steps[0]), move);
    }
    std::sort(openings.begin(), openings.end());
    Answer answer{"", "an even opening"};
    int place = openings.size() / 2;
    for (int stride = 1 << kSearches >> 2, left = kSearches; left; --left, stride /= 2) {
      answer.move = openings[place].second;
      SearchingPlayer::hear(answer.move);
      answer.nodes += search_.run(budget.part(kSearches), random);
      // The mean of all the replies flatters the opening, and the best reply's does the opposite.
      const float lead = 1 - search_.node(search_.root()).mean() - search_.expected_points();
      search_.restart(start);
      place += lead > 0 ? stride : -stride;
      answer.score = -std::abs(lead);
      if (budget.nodes_left(answer.nodes) <= 0) break;
    }
    answer.depth = 1;
    answer.policy = {{answer.move, 1}};
    return answer;
  }

  bool may_swap_;
  int played_ = 0;
};

}  // namespace connection
