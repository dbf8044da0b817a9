// The board of both Quadrex games: stones, fills and paths.
#pragma once

#include <string>

#include "../game.hpp"
#include "patterns.hpp"

namespace connection {

constexpr int cell_at(int column, int row) { return kStride * row + column; }
constexpr int column_of(int cell) { return cell % kStride; }
constexpr int row_of(int cell) { return cell / kStride; }

inline std::string cell_name(int cell) {
  return static_cast<char>('a' + column_of(cell) - 1) + std::to_string(row_of(cell));
}

class Board {
 public:
  explicit Board(int size) : size_(size) {
    stones_.fill(kOutside);
    each_cell([&](int cell) {
      stones_[cell] = kEmpty;
      place_in_empties_[cell] = empty_count_;
      empties_[empty_count_++] = cell;
    });
    each_cell([&](int cell) {
      Ring ring;
      for (int d = 0; d < 8; ++d) ring[d] = stones_[cell + kOffset[d]];
      patterns_[cell] = pattern_of(ring);
    });
  }

  int size() const { return size_; }
  int at(int cell) const { return stones_[cell]; }
  int pattern(int cell) const { return patterns_[cell]; }
  const Surroundings& around(int cell) const { return kSurroundings[patterns_[cell]]; }
  int empty_count() const { return empty_count_; }
  int empty_cell(int index) const { return empties_[index]; }

  // The square of a cell's distance from the centre, in half cells.
  int off_centre(int cell) const {
    const int across = 2 * column_of(cell) - size_ - 1, down = 2 * row_of(cell) - size_ - 1;
    return across * across + down * down;
  }

  template <class Visit>
  void each_cell(Visit visit) const {
    for (int row = 1; row <= size_; ++row) {
      for (int column = 1; column <= size_; ++column) visit(cell_at(column, row));
    }
  }

  // Puts a stone on an empty cell. The move's fills wait for `fill`.
  void put(int cell, int seat) {
    const int stone = seat + 1;
    stones_[cell] = stone;
    rows_[seat][row_of(cell)] |= 1u << column_of(cell);
#pragma GCC unroll 8
    for (int d = 0; d < 8; ++d) patterns_[cell + kOffset[d]] += stone * kDigit[opposite(d)];
    const int moved = empties_[--empty_count_], place = place_in_empties_[cell];
    empties_[place] = moved;
    place_in_empties_[moved] = place;
    empties_[empty_count_] = cell;  // so the stones lie beyond the empty cells, the newest first
  }

  // Makes the fills that follow from the last `fresh` stones, in waves.
  void fill(int fresh, int mover) {
    while (fresh) {
      int16_t due[2][4 * kCells];
      int counts[2] = {0, 0};
      for (int i = 0; i < fresh; ++i) {
        const int cell = empties_[empty_count_ + i], seat = stones_[cell] - 1;
        for (unsigned fills = around(cell).fills[seat]; fills; fills &= fills - 1) {
          const int bit = lowest_bit(fills), owner = seat ^ (bit >> 3);
          due[owner][counts[owner]++] = cell + kOffset[bit & 7];
        }
      }
      if (!(counts[0] | counts[1])) return;
      const int before = empty_count_;
      for (const int seat : {mover, 1 - mover}) {  // A cell that is due to both is the mover's.
        for (int i = 0; i < counts[seat]; ++i) {
          if (!stones_[due[seat][i]]) put(due[seat][i], seat);
        }
      }
      fresh = before - empty_count_;
    }
  }

  // Whether the seat's stones join its edges. It floods a row at a time, down and up in turn.
  // A diagonal step that is not a deadlock is as good as a join, since a fill answers any cut.
  template <bool kWithDiagonals = false>
  bool has_path(int seat) const {
    const auto &own = rows_[seat], &other = rows_[1 - seat];
    std::array<uint32_t, kStride> reached{};
    if (seat) reached[0] = ~0u;
    const uint32_t west = seat ? 0 : 2, east = seat ? 0 : 1u << size_;
    for (int row = 1, way = 1;; way = -way, row += 2 * way) {
      bool has_grown = false;
      for (; row >= 1 && row <= size_; row += way) {
        uint32_t cells = west;
        for (const int from : {row - 1, row + 1}) {
          cells |= reached[from];
          if (!kWithDiagonals) continue;
          cells |= reached[from] << 1 & ~(other[from] & other[row] << 1);
          cells |= reached[from] >> 1 & ~(other[from] & other[row] >> 1);
        }
        cells &= own[row] & ~reached[row];
        if (!cells) continue;
        for (uint32_t was = 0; cells != was; cells |= (cells << 1 | cells >> 1) & own[row]) {
          was = cells;
        }
        if (cells & east || (seat && row == size_)) return true;
        reached[row] |= cells;
        has_grown = true;
      }
      if (!has_grown) return false;
    }
  }

  template <bool kWithDiagonals = false>
  Result result() const {
    if (has_path<kWithDiagonals>(0)) return kFirstWins;
    if (has_path<kWithDiagonals>(1)) return kSecondWins;
    return empty_count_ ? kUndecided : kDraw;
  }

  // The board after a swap.
  Board mirrored() const {
    Board mirror(size_);
    each_cell([&](int cell) {
      if (at(cell)) mirror.put(cell_at(row_of(cell), column_of(cell)), 2 - at(cell));
    });
    return mirror;
  }

 private:
  int size_;
  int empty_count_ = 0;
  std::array<uint8_t, kCells> stones_;
  std::array<uint16_t, kCells> patterns_{};
  std::array<int16_t, kCells> empties_{}, place_in_empties_{};
  std::array<uint32_t, kStride> rows_[2] = {};  // Each seat's stones, with a bit for each column.
};

}  // namespace connection
