// Learns the playouts' weights from playouts alone, by the policy gradient: the winner's choices
// become more likely, and the loser's less. A reward for variety keeps the playouts from always
// taking one line, which would make their mean a poor estimate.
#pragma once

#include <cmath>

#include "../connection/playout.hpp"

class PlayoutLearner {
 public:
  PlayoutLearner(bool has_tiles, float variety)
      : has_tiles_(has_tiles), variety_(variety), index_(has_tiles) {}

  Weights learn(int games) {
    Random random(1);
    std::vector<connection::Board> boards;
    for (const int size : {7, 9, 9, 11, 13}) boards.emplace_back(size + 2 * has_tiles_);
    for (int game = 0; game < games; ++game) {
      connection::Board board = boards[game % boards.size()];
      connection::Played played;
      terms_.clear();
      connection::Playout playout(board, played, *this, random);
      const float lead = 2 * points_of(playout.run(game % 2, {}, has_tiles_)) - 1;
      for (const Term& term : terms_) gradient_[term.slot] += lead * term.for_first + term.variety;
      if (game % kBatch == kBatch - 1) step(1 - 0.9f * game / games);
    }
    return weights_;
  }

  template <int kCount>
  int draw(const connection::Offer<kCount>& offer, int seat, Random& random) {
    int cells[kCount], slots[kCount], count = 0;
    for (int i = 0; i < kCount; ++i) {
      cells[count] = offer.cells[i], slots[count] = index_.slot(offer.keys[i]);
      count += offer.keys[i] != 0;
    }
    float total = 0, mean = 0;
    for (int i = 0; i < count; ++i) {
      total += odds_[slots[i]];
      mean += odds_[slots[i]] * weights_[slots[i]];
    }
    mean /= total;
    int place = 0;
    float ticket = random.fraction() * total;
    while (place < count - 1 && (ticket -= odds_[slots[place]]) >= 0) ++place;
    for (int i = 0; i < count; ++i) {
      const float chance = odds_[slots[i]] / total, surprise = (i == place) - chance;
      terms_.push_back(
          {slots[i], seat ? -surprise : surprise, variety_ * chance * (mean - weights_[slots[i]])});
    }
    return cells[place];
  }

 private:
  static constexpr int kBatch = 256;
  static constexpr float kRate = 0.5f, kLimit = connection::PlayoutPolicy::kLimit;

  // One weight's part in the gradient of one draw.
  struct Term {
    int slot;
    float for_first, variety;
  };

  // AdaGrad, so that rare patterns learn too.
  void step(float pace) {
    for (size_t slot = 0; slot < weights_.size(); ++slot) {
      squares_[slot] = 0.995f * squares_[slot] + gradient_[slot] * gradient_[slot];
      const float change = pace * kRate * gradient_[slot] / std::sqrt(squares_[slot] + 10);
      weights_[slot] = std::clamp(weights_[slot] + change, -kLimit, kLimit);
      odds_[slot] = exponential(weights_[slot]);
      gradient_[slot] = 0;
    }
  }

  bool has_tiles_;
  float variety_;
  connection::PatternIndex index_;
  Weights weights_ = Weights(index_.count()), gradient_ = weights_, squares_ = weights_;
  Weights odds_ = Weights(index_.count(), 1);
  std::vector<Term> terms_;
};
