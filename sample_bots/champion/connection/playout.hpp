// Plays a game to its end very fast, mostly by answering each move next to where it was played.
//
// Every stone is drawn from a few cells, by a learned weight for the pattern around each. The
// weights have learned to keep connections, to block, and to run along ladders.
#pragma once

#include "board.hpp"

namespace connection {

// Why a cell is on offer. Most roles add the direction from the cell to a certain stone.
enum Role {
  kAnswer = 0,       // It is next to the opponent's last move.
  kSecondStone = 8,  // It is next to the first stone of this tile.
  kGivenStone = 16,  // It takes the opponent's stone, next to this tile's corner.
  kElsewhere = 24,   // It was picked at random.
  kRoles = 25,
};

// Numbers the weights. Mirror images share a weight, and so do the two seats.
class PatternIndex {
 public:
  static constexpr int kKeys = 2 * kRoles * kPatterns;

  explicit PatternIndex(bool has_tiles) : slots_(kKeys) {
    for (int role = 0; role < kRoles; ++role) {
      const bool is_of_tile = role >= kSecondStone && role < kElsewhere;
      if (is_of_tile && (!has_tiles || role % 2)) continue;
      for (const Ring& ring : all_rings()) {
        if (!slots_[key(0, role, pattern_of(ring))] && can_occur(role, ring)) add(role, ring);
      }
    }
  }

  static int key(int seat, int role, int pattern) {
    return (seat * kRoles + role) * kPatterns + pattern;
  }

  int slot(int key) const { return slots_[key]; }
  int count() const { return count_; }

 private:
  // For the first seat.
  static bool can_occur(int role, const Ring& ring) {
    if (role != kElsewhere && ring[role % 8] != (role < kSecondStone ? kSecond : kFirst)) {
      return false;
    }
    const auto& deadlocks = kSurroundings[pattern_of(ring)].deadlocks;
    if (role >= kSecondStone && role < kElsewhere) return !deadlocks[role >= kGivenStone];
    // Between moves no fill is due.
    return !deadlocks[0] && !deadlocks[1];
  }

  void add(int role, const Ring& ring) {
    for (int image = 0; image < 8; ++image) {
      const int seat = image / 4;
      const auto turned = [&](int d) {
        if (image & 1) d = (8 - d) % 8;
        if (image & 2) d = opposite(d);
        return seat ? (14 - d) % 8 : d;
      };
      Ring seen;
      for (int d = 0; d < 8; ++d) seen[turned(d)] = seat && ring[d] % 3 ? 3 - ring[d] : ring[d];
      const int seen_role = role == kElsewhere ? role : role / 8 * 8 + turned(role % 8);
      slots_[key(seat, seen_role, pattern_of(seen))] = count_;
    }
    ++count_;
  }

  std::vector<uint16_t> slots_;
  int count_ = 1;  // Slot 0 is for patterns that never occur.
};

// The cells from which one stone is drawn. Whether a cell is open is hard for the processor to
// predict, so a closed cell is not left out, but has the key 0 and is never drawn.
template <int kCount>
struct Offer {
  int cells[kCount], keys[kCount];

  bool is_empty() const {
    return std::all_of(keys, keys + kCount, [](int key) { return !key; });
  }
};

class PlayoutPolicy {
 public:
  static constexpr float kLimit = 7;  // No weight is further from 0, so that its odds fit.

  PlayoutPolicy(bool has_tiles, std::initializer_list<int16_t> stored)
      : index_(has_tiles), weights_(weights_from(stored, index_.count())) {
    for (int key = 1; key < PatternIndex::kKeys; ++key) {
      if (const int slot = index_.slot(key)) odds_[key] = 1 + 56 * exponential(weights_[slot]);
    }
  }

  float weight(int seat, int role, int pattern) const {
    return weights_[index_.slot(PatternIndex::key(seat, role, pattern))];
  }

  template <int kCount>
  int draw(const Offer<kCount>& offer, int /*seat*/, Random& random) const {
    uint32_t sums[kCount], total = 0;
#pragma GCC unroll 18
    for (int i = 0; i < kCount; ++i) sums[i] = total += odds_[offer.keys[i]];
    const uint32_t ticket = random.below(total);
    int place = 0;
#pragma GCC unroll 18
    for (int i = 0; i < kCount; ++i) place += sums[i] <= ticket;
    return offer.cells[place];
  }

 private:
  PatternIndex index_;
  Weights weights_;
  std::vector<uint16_t> odds_ = std::vector<uint16_t>(PatternIndex::kKeys);
};

// The mover's own stones of one move. A second is there only for a tile; 0 stands for none.
using OwnStones = std::array<int, 2>;

// For each cell, the seat that chose to put its own stone there, plus 1.
using Played = std::array<uint8_t, kCells>;

// `Policy` is PlayoutPolicy, or the learner that trains it.
template <class Policy>
class Playout {
 public:
  Playout(Board& board, Played& played, Policy& policy, Random& random)
      : board_(board), played_(played), policy_(policy), random_(random) {}

  // A path stays once it is made, so it is enough to look for one now and then.
  Result run(int mover, OwnStones last, bool has_tiles) {
    const int size = board_.size();
    int look_at = size * size / 2;
    for (mover_ = mover;; mover_ = 1 - mover_) {
      const int before = board_.empty_count();
      if (before <= look_at) {
        if (const Result result = board_.result<true>(); result != kUndecided) return result;
        look_at = std::max(0, before - size * size / 12 - 2);
      }
      last = {has_tiles ? first_stone<2>(last) : first_stone<1>(last), 0};
      if (has_tiles) last[1] = finish_tile(last[0]);
      board_.fill(before - board_.empty_count(), mover_);
    }
  }

 private:
  template <int kCount>
  void set(Offer<kCount>& offer, int place, int cell, int role, bool is_open) const {
    offer.cells[place] = cell;
    offer.keys[place] = PatternIndex::key(mover_, role, board_.pattern(cell)) & -is_open;
  }

  int put_own(int cell) {
    board_.put(cell, mover_);
    played_[cell] = mover_ + 1;
    return cell;
  }

  // It is next to one of the last move's stones, or is one of two cells picked at random.
  template <int kStones>
  int first_stone(const OwnStones& last) {
    Offer<8 * kStones + 2> offer;
    for (int i = 0; i < kStones; ++i) {
      const bool is_there = last[i];
      const int stone = is_there ? last[i] : cell_at(1, 1);
#pragma GCC unroll 8
      for (int d = 0; d < 8; ++d) {
        const int cell = stone + kOffset[d];
        set(offer, 8 * i + d, cell, kAnswer + opposite(d), is_there & !board_.at(cell));
      }
    }
    for (int place = 8 * kStones; place < 8 * kStones + 2; ++place) {
      set(offer, place, board_.empty_cell(random_.below(board_.empty_count())), kElsewhere, true);
    }
    return put_own(policy_.draw(offer, mover_, random_));
  }

  // Where a whole tile does not fit, the stones that do fit stand for an overlapping tile.
  int finish_tile(int first) {
    Offer<4> seconds, given;
    for (int d = 0; d < 8; d += 2) {
      const int cell = first + kOffset[d], side = kOffset[(d + 2) % 8];
      const bool is_hemmed_in = board_.at(first + side) && board_.at(first - side) &&
                                board_.at(cell + side) && board_.at(cell - side);
      set(seconds, d / 2, cell, kSecondStone + opposite(d), !board_.at(cell) && !is_hemmed_in);
    }
    if (seconds.is_empty()) return 0;
    const int second = put_own(policy_.draw(seconds, mover_, random_));
    const int side = std::abs(second - first) == 1 ? 0 : 2;
    for (int place = 0; place < 4; ++place) {
      const int d = side + place % 2 * 4, cell = (place < 2 ? first : second) + kOffset[d];
      const bool is_open = !board_.at(cell) && !board_.around(cell).deadlocks[1 - mover_];
      set(given, place, cell, kGivenStone + opposite(d), is_open);
    }
    if (!given.is_empty()) board_.put(policy_.draw(given, mover_, random_), 1 - mover_);
    return second;
  }

  Board& board_;
  Played& played_;
  Policy& policy_;
  Random& random_;
  int mover_ = 0;
};

}  // namespace connection
