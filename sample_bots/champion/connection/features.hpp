// Describes moves, so that learned weights can say which are likely to be best.
#pragma once

#include "playout.hpp"
#include "routes.hpp"
#include "tiles.hpp"

namespace connection {

// Each feature has a range of weights, and a move has one weight from each range. "Along" is
// towards the mover's edges, and "across" is towards the opponent's.
enum Feature {
  kAsAnswer = 0,                    // The playouts' liking for it as an answer, in bands.
  kAsAnyMove = kAsAnswer + 16,      // Their liking for it elsewhere.
  kFromLast = kAsAnyMove + 16,      // How far along and across it is from the last move.
  kFromOwn = kFromLast + 36,        // The same, from the mover's previous move.
  kFromEdges = kFromOwn + 36,       // The same, from the edges.
  kRegion = kFromEdges + 25,        // The same, as a share of the board.
  kDetours = kRegion + 25,          // Each seat's detour through it, and who is ahead.
  kLadderEnds = kDetours + 3 * 25,  // Where its ladders end.
  kFills = kLadderEnds + 2 * 100,   // The fills that it gives each seat, by the detours.
  kBeyondAlong = kFills + 9 * 4,    // The stones two cells away, on each of the four sides.
  kBeyondAcross = kBeyondAlong + 256,
  // The rest describe a whole tile.
  kAsSecond = kBeyondAcross + 256,  // The playouts' liking for its second stone.
  kAsGiven = kAsSecond + 16,        // Their liking for the stone that it gives away.
  kSecondDetours = kAsGiven + 16,
  kGivenDetours = kSecondDetours + 25,
  kSecondLadders = kGivenDetours + 25,
  kTileFills = kSecondLadders + 100,
  kTileShape = kTileFills + 16,
  kFeatures = kTileShape + 8,
};

class Describer {
 public:
  Describer(const Board& board, int mover, const OwnStones (&last)[2], const PlayoutPolicy& policy)
      : board_(board),
        mover_(mover),
        last_(last),
        policy_(policy),
        own_(board, mover),
        other_(board, 1 - mover),
        ladders_(board, mover) {}

  Choice stone(int cell) const {
    Choice choice{cell, cell};
    const int size = board_.size(), pattern = board_.pattern(cell);
    const float anywhere = policy_.weight(mover_, kElsewhere, pattern);
    float answer = kNoAnswer;
    if (pattern % kColumnDigit) {
      for (int d = 0; d < 8; ++d) {
        for (const int stone : last_[1 - mover_]) {
          if (!stone || stone != cell + kOffset[d]) continue;
          answer = std::max(answer, policy_.weight(mover_, kAnswer + d, pattern));
        }
      }
    }
    choice.base = answer == kNoAnswer ? anywhere / 2 : answer / 2 + 1;
    choice.add(kAsAnswer + (answer == kNoAnswer ? 0 : band(answer)));
    choice.add(kAsAnyMove + band(anywhere));
    choice.add(kFromLast + distance(cell, last_[1 - mover_]));
    choice.add(kFromOwn + distance(cell, last_[mover_]));
    const auto [along, across] = oriented(std::min(column_of(cell) - 1, size - column_of(cell)),
                                          std::min(row_of(cell) - 1, size - row_of(cell)));
    choice.add(kFromEdges + 5 * std::min(along, 4) + std::min(across, 4));
    choice.add(kRegion + 5 * (10 * along / size) + 10 * across / size);
    const int race =
        1 + (own_.length() < other_.length() - 1) - (own_.length() > other_.length() + 1);
    choice.add(kDetours + 25 * race + detours(cell));
    choice.add(kLadderEnds + 100 * (answer != kNoAnswer) + ladders_.around(cell, mover_));
    const int fills = board_.around(cell).fills[mover_];
    choice.add(kFills + 9 * (2 * !own_.detour(cell) + !other_.detour(cell)) +
               3 * std::min(count_bits(fills & 255), 2) + std::min(count_bits(fills >> 8), 2));
    for (int d = 0; d < 8; d += 2) {
      choice.add((d / 2 % 2 == mover_ ? kBeyondAcross : kBeyondAlong) + beyond(cell, d));
    }
    return choice;
  }

  Choice tile(Tile tile, int anchor) const {
    const int corner = tile.corner(), start = tile.start();
    const int second = anchor == corner ? tile.end() : corner;
    Choice choice{tile.number, board_.at(second) ? anchor : second};
    Board after = board_;
    if (anchor != start) after.put(anchor, mover_);
    if (!after.at(second)) {
      const float liking = liking_for(after, kSecondStone, second, anchor);
      choice.base += liking / 2;
      choice.add(kAsSecond + band(liking));
      choice.add(kSecondDetours + detours(second));
      choice.add(kSecondLadders + ladders_.around(second, mover_));
      after.put(second, mover_);
    }
    if (!after.at(start)) {
      const float liking = liking_for(after, kGivenStone, start, corner);
      choice.base += liking / 2;
      choice.add(kAsGiven + band(liking));
      choice.add(kGivenDetours + detours(start));
      after.put(start, 1 - mover_);
    }
    const int laid = board_.empty_count() - after.empty_count(), unfilled = after.empty_count();
    after.fill(laid, mover_);
    int fills[2] = {0, 0};
    for (int i = after.empty_count(); i < unfilled; ++i) ++fills[after.at(after.empty_cell(i)) - 1];
    choice.add(kTileFills + 4 * std::min(fills[mover_], 3) + std::min(fills[1 - mover_], 3));
    const bool lies_along = (std::abs(corner - tile.end()) == 1) != mover_;
    choice.add(kTileShape + 4 * (laid < 3) + 2 * (anchor == corner) + lies_along);
    if (const Result result = after.result(); result < kDraw) {
      choice.base += result == win_for(mover_) ? 8 : -8;
    }
    return choice;
  }

 private:
  static constexpr float kNoAnswer = -100;

  static int band(float weight) { return std::clamp(static_cast<int>(8 + 1.25f * weight), 1, 15); }

  std::pair<int, int> oriented(int columns, int rows) const {
    return mover_ ? std::pair(rows, columns) : std::pair(columns, rows);
  }

  // To the nearer of a move's stones.
  int distance(int cell, const OwnStones& stones) const {
    int nearest = 35;
    for (const int stone : stones) {
      if (!stone) continue;
      const auto [along, across] = oriented(std::abs(column_of(cell) - column_of(stone)),
                                            std::abs(row_of(cell) - row_of(stone)));
      if (along < 6 && across < 6 && along + across < nearest / 6 + nearest % 6) {
        nearest = 6 * along + across;
      }
    }
    return nearest;
  }

  int detours(int cell) const {
    return 5 * std::min(own_.detour(cell), 4) + std::min(other_.detour(cell), 4);
  }

  // The neighbour in an orthogonal direction, and the three cells behind it.
  int beyond(int cell, int d) const {
    const int near = cell + kOffset[d], far = near + kOffset[d], side = kOffset[(d + 2) % 8];
    if (board_.at(near) == kOutside) return 255;
    const auto seen = [&](int at) {
      const int stone = board_.at(at);
      return mover_ && stone % kOutside ? kOutside - stone : stone;
    };
    const int left = seen(far - side), right = seen(far + side);
    return 64 * seen(near) + 16 * seen(far) + 4 * std::min(left, right) + std::max(left, right);
  }

  // The playouts' weight for a stone of a tile that lies next to `neighbour`.
  float liking_for(const Board& board, int role, int cell, int neighbour) const {
    const int d = std::find(kOffset, kOffset + 8, neighbour - cell) - kOffset;
    return policy_.weight(mover_, role + d, board.pattern(cell));
  }

  const Board& board_;
  int mover_;
  const OwnStones (&last_)[2];
  const PlayoutPolicy& policy_;
  Routes own_, other_;
  Ladders ladders_;
};

}  // namespace connection
