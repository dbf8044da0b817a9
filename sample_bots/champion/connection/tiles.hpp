// The tiles of Triangle Quadrex, and where they may lie.
#pragma once

#include "board.hpp"

namespace connection {

// A tile is numbered `8 * start + shape`.
struct Tile {
  static constexpr const char* kShapes[8] = {"ne", "nw", "se", "sw", "en", "es", "wn", "ws"};
  static constexpr int kFirstStep[8] = {0, 0, 4, 4, 2, 2, 6, 6};
  static constexpr int kSecondStep[8] = {2, 6, 2, 6, 0, 4, 0, 4};

  int number;

  int shape() const { return number % 8; }
  int start() const { return number / 8; }  // It takes the opponent's stone.
  int corner() const { return start() + kOffset[kFirstStep[shape()]]; }
  int end() const { return corner() + kOffset[kSecondStep[shape()]]; }
  std::string name() const { return cell_name(start()) + kShapes[shape()]; }
};

inline bool is_legal(const Board& board, Tile tile, int mover) {
  const int start = tile.start(), corner = tile.corner(), end = tile.end();
  const int own = mover + 1, other = 2 - mover;
  if (board.at(start) & own || board.at(corner) & other || board.at(end) & other) return false;
  if (board.at(start) || board.at(corner) || board.at(end)) {
    const auto needs_it = [&](int cell) {
      return !board.at(cell) && board.around(cell).is_cramped;
    };
    if (!needs_it(start) && !needs_it(corner) && !needs_it(end)) return false;
  }
  // A square that lacks only one stone of a deadlock has been filled. So a new deadlock takes two
  // new stones, which differ in colour, and one of them is on the start cell.
  if (board.at(start)) return true;
  int pattern = board.pattern(start);
  for (int d = 0; d < 8; ++d) {
    const int cell = start + kOffset[d];
    if ((cell == corner || cell == end) && !board.at(cell)) pattern += own * kDigit[d];
  }
  return !kSurroundings[pattern].deadlocks[1 - mover];
}

// The search chooses a tile in two steps, and the first is an empty cell called its anchor. That is
// either cell on which the tile puts a new stone of the mover's, or its start if there is none.
// Calls visit(tile) for each legal tile with this anchor until it returns true, and says if it did.
template <class Visit>
bool any_tile_at(const Board& board, int anchor, int mover, Visit visit) {
  for (int shape = 0; shape < 8; ++shape) {
    const int first = kOffset[Tile::kFirstStep[shape]], second = kOffset[Tile::kSecondStep[shape]];
    for (const int start : {anchor - first, anchor - first - second, anchor}) {
      const Tile tile{8 * start + shape};
      if (start == anchor && !(board.at(tile.corner()) && board.at(tile.end()))) continue;
      if (is_legal(board, tile, mover) && visit(tile)) return true;
    }
  }
  return false;
}

}  // namespace connection
