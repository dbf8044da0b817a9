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
  explicit PatternIndex(bool has_tiles) : slots_(2 * kRoles * kPatterns) {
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

// The cells from which one stone is drawn.
struct Offer {
  int count = 0;
  int cells[20], keys[20];

  // It is kept only if `is_open`. That is hard to predict, so it is not a branch.
  void add(int cell, int key, bool is_open = true) {
    cells[count] = cell, keys[count] = key;
    count += is_open;
  }
};

class PlayoutPolicy {
 public:
  PlayoutPolicy(bool has_tiles, std::initializer_list<int16_t> stored)
      : index_(has_tiles), weights_(weights_from(stored, index_.count())) {
    for (const float weight : weights_) odds_.push_back(1 + 1024 * exponential(weight));
  }

  float weight(int seat, int role, int pattern) const {
    return weights_[index_.slot(PatternIndex::key(seat, role, pattern))];
  }

  // Returns a place in the offer.
  int draw(const Offer& offer, int /*seat*/, Random& random) const {
    uint32_t sums[20], total = 0;
    for (int i = 0; i < offer.count; ++i) sums[i] = total += odds_[index_.slot(offer.keys[i])];
    const uint32_t ticket = random.below(total);
    int place = 0;
    for (int i = 0; i < offer.count; ++i) place += sums[i] <= ticket;
    return place;
  }

 private:
  PatternIndex index_;
  Weights weights_;
  std::vector<uint32_t> odds_;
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

  // A path stays once it is made, so one look at the full board is enough.
  Result run(int mover, OwnStones last, bool has_tiles) {
    for (mover_ = mover; board_.empty_count(); mover_ = 1 - mover_) {
      const int before = board_.empty_count();
      last = {first_stone(last), 0};
      if (has_tiles) last[1] = finish_tile(last[0]);
      board_.fill(before - board_.empty_count(), mover_);
    }
    return board_.result();
  }

 private:
  void add(Offer& offer, int cell, int role, bool is_open) const {
    offer.add(cell, PatternIndex::key(mover_, role, board_.pattern(cell)), is_open);
  }

  int put_own(const Offer& offer) {
    const int cell = offer.cells[policy_.draw(offer, mover_, random_)];
    board_.put(cell, mover_);
    played_[cell] = mover_ + 1;
    return cell;
  }

  int first_stone(const OwnStones& last) {
    Offer offer;
    for (const int stone : last) {
      if (!stone) continue;
#pragma GCC unroll 8
      for (int d = 0; d < 8; ++d) {
        add(offer, stone + kOffset[d], kAnswer + opposite(d), !board_.at(stone + kOffset[d]));
      }
    }
    const uint64_t bits = random_.next();
    for (const uint64_t half : {bits >> 32, bits & 0xffffffff}) {
      add(offer, board_.empty_cell(half * board_.empty_count() >> 32), kElsewhere, true);
    }
    return put_own(offer);
  }

  // Where a whole tile does not fit, the stones that do fit stand for an overlapping tile.
  int finish_tile(int first) {
    Offer seconds;
    for (int d = 0; d < 8; d += 2) {
      const int cell = first + kOffset[d], side = kOffset[(d + 2) % 8];
      if (board_.at(cell)) continue;
      const bool has_room = !board_.at(first + side) || !board_.at(first - side) ||
                            !board_.at(cell + side) || !board_.at(cell - side);
      add(seconds, cell, kSecondStone + opposite(d), has_room);
    }
    if (!seconds.count) return 0;
    const int second = put_own(seconds);
    const int side = std::abs(second - first) == 1 ? 0 : 2;
    Offer given;
    for (const int corner : {first, second}) {
      for (const int d : {side, opposite(side)}) {
        const int cell = corner + kOffset[d];
        if (board_.at(cell)) continue;
        add(given, cell, kGivenStone + opposite(d), !board_.around(cell).deadlocks[1 - mover_]);
      }
    }
    if (given.count) board_.put(given.cells[policy_.draw(given, mover_, random_)], 1 - mover_);
    return second;
  }

  Board& board_;
  Played& played_;
  Policy& policy_;
  Random& random_;
  int mover_ = 0;
};

}  // namespace connection
