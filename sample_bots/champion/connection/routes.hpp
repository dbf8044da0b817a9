// What lies beyond a cell's neighbours: shortest paths, and where its ladders end.
#pragma once

#include "board.hpp"

namespace connection {

// One seat's shortest paths. A diagonal step counts as a connection unless the opponent holds both
// cells beside it, since a fill completes it.
class Routes {
 public:
  Routes(const Board& board, int seat, bool with_diagonals = true)
      : board_(board), seat_(seat), with_diagonals_(with_diagonals) {
    measure(1, from_near_);
    measure(board.size(), from_far_);
    for (int along = 1; along <= board.size(); ++along) {
      length_ = std::min<int>(length_, from_far_[edge_cell(1, along)]);
    }
  }

  // The stones that the seat still needs.
  int length() const { return length_; }

  // How many more than that it needs for a path through this empty cell.
  int detour(int cell) const {
    return length_ == kFar ? kFar : from_near_[cell] + from_far_[cell] - 1 - length_;
  }

 private:
  static constexpr int kFar = 1000;
  using Distances = std::array<int16_t, kCells>;

  int edge_cell(int line, int along) const {
    return seat_ ? cell_at(along, line) : cell_at(line, along);
  }

  // A breadth-first search, in which the seat's own stones cost nothing and go to the front.
  void measure(int line, Distances& distances) const {
    const int other = 2 - seat_;
    int16_t queue[2 * kCells];
    int front = kCells, back = kCells;
    const auto reach = [&](int cell, int so_far) {
      const bool is_empty = !board_.at(cell);
      distances[cell] = so_far + is_empty;
      queue[is_empty ? back++ : --front] = cell;
    };
    distances.fill(kFar);
    for (int along = 1; along <= board_.size(); ++along) {
      if (board_.at(edge_cell(line, along)) != other) reach(edge_cell(line, along), 0);
    }
    while (front < back) {
      const int cell = queue[front++];
#pragma GCC unroll 8
      for (int d = 0; d < 8; ++d) {
        const int next = cell + kOffset[d];
        if (distances[next] != kFar || board_.at(next) & other) continue;
        const bool is_cut = d % 2 && board_.at(cell + kOffset[(d + 7) % 8]) == other &&
                            board_.at(cell + kOffset[(d + 1) % 8]) == other;
        if (!is_cut && (with_diagonals_ || d % 2 == 0)) reach(next, distances[cell]);
      }
    }
  }

  const Board& board_;
  int seat_;
  bool with_diagonals_;
  int length_ = kFar;
  Distances from_near_, from_far_;
};

// A stone that is blocked head on steps diagonally past the block, and a fill joins the two.
// Blocked again, it steps again. What such a ladder runs into decides whom it serves.
class Ladders {
 public:
  enum End : uint8_t { kOwnStone, kOtherStone, kOwnEdge, kOtherEdge };

  Ladders(const Board& board, int mover) {
    const int size = board.size();
    for (int d = 1; d < 8; d += 2) {
      auto& ends = ends_[d / 2];
      // Start from the corner that the ladders run to, so that each extends a shorter one.
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j) {
          const int cell =
              cell_at(kAcross[d] > 0 ? size - j : j + 1, kDown[d] > 0 ? size - i : i + 1);
          const int next = cell + kOffset[d], stone = board.at(next);
          if (stone == kOutside) {
            ends[cell] = (mover ? i : j) == 0 ? kOwnEdge : kOtherEdge;
            continue;
          }
          // The stones beside the next step count too, since the ladder would touch them.
          const int beside = board.at(next + kAcross[d]) % kOutside |
                             board.at(next + kStride * kDown[d]) % kOutside;
          const int met = stone ? stone : beside;
          ends[cell] = !met ? ends[next] : met == mover + 1 ? kOwnStone : kOtherStone;
        }
      }
    }
  }

  // The ends of the four ladders from a cell, as a number below 100 that mirror images share.
  int around(int cell, int mover) const {
    const int ne = ends_[0][cell], se = ends_[1][cell], sw = ends_[2][cell], nw = ends_[3][cell];
    const int one_way = pair_index(mover ? nw : se, ne),
              other_way = pair_index(mover ? se : nw, sw);
    return 10 * std::min(one_way, other_way) + std::max(one_way, other_way);
  }

 private:
  static int pair_index(int a, int b) {
    const int high = std::max(a, b);
    return high * (high + 1) / 2 + std::min(a, b);
  }

  std::array<End, kCells> ends_[4];
};

}  // namespace connection
