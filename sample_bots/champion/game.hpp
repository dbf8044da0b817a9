// What the search needs from a game.
//
// A game is a class that is cheap to copy, and is played in steps. A step is a whole move, except
// in Triangle Quadrex, where a tile takes two. The class has these members:
//
//   int mover()                      The seat that takes the next step.
//   Result result()                  How the game has ended, if it has.
//   void play(int step)
//   bool is_mid_move()               Whether the last step left a move unfinished.
//   int read(text, int steps[2])     Finds the steps of a legal move, and returns their number.
//   std::string name(int step)       The move that this step finishes.
//   void list(std::vector<Choice>&)  The steps that are worth searching. There is at least one.
//   const Weights& prior_weights()   What the features of those steps are worth.
//   Estimate estimate(Random&)       How good the position is. It may play the game on.
//   int moves_left()                 A guess at how many more moves each seat will make.
//   kUsesRave                        If true, it also has was_played(seat, int rave_cell).
//   kListsEveryMove                  If true, the search drops no step for good, so its proofs are
//   certain.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "numbers.hpp"

enum Result : int8_t { kFirstWins, kSecondWins, kDraw, kUndecided };

inline Result win_for(int seat) { return seat ? kSecondWins : kFirstWins; }

// The first seat's points.
inline float points_of(Result result) { return result == kDraw ? 0.5f : result == kFirstWins; }

struct Estimate {
  float points;                // What the first seat can expect, from 0 to 1.
  Result proved = kUndecided;  // The result of best play, if it is plain to see.
};

template <class Item>
struct Span {
  Item *first, *last;
  Item* begin() const { return first; }
  Item* end() const { return last; }
};

using Weights = std::vector<float>;

// The files in weights/ hold whole numbers, in this unit.
constexpr float kWeightUnit = 1.0f / 64;

inline Weights weights_from(std::initializer_list<int16_t> stored, size_t count) {
  Weights weights;
  for (const int16_t each : stored) weights.push_back(each * kWeightUnit);
  weights.resize(count);
  return weights;
}

// A step, with what is known about it before any search.
struct Choice {
  int step = 0;
  int rave_cell = 0;  // The cell whose results in the playouts stand for this step's.
  float base = 0;     // The part of its appeal that does not come from the features.
  int count = 0;
  std::array<uint16_t, 14> features{};  // Indexes of weights.

  void add(int feature) { features[count++] = feature; }

  // The logarithm of its prior, but for a constant.
  float appeal(const Weights& weights) const {
    float sum = base;
    for (int i = 0; i < count; ++i) sum += weights[features[i]];
    return sum;
  }
};
