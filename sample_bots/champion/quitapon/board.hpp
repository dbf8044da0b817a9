// The rules of Quitapon.
#pragma once

#include <string>

#include "../game.hpp"

namespace quitapon {

// A set of cells, with bit `8 * row + column` for each.
using Cells = uint64_t;
constexpr Cells kEveryCell = ~Cells{0};
constexpr Cells bit(int cell) { return Cells{1} << cell; }

// A step is `64 * number + cell`. The number 0 stands for a removal.
constexpr int kPass = 64 * 9;
constexpr int step_of(int number, int cell) { return 64 * number + cell; }

// Four cells that could hold a line.
struct Window {
  Cells cells;
  int first, stride;

  int cell(int place) const { return first + place * stride; }
};

inline const std::vector<Window> kWindows = [] {
  std::vector<Window> windows;
  for (int cell = 0; cell < 64; ++cell) {
    for (const auto& [across, down] : {std::pair(1, 0), {0, 1}, {1, 1}, {-1, 1}}) {
      const int column = cell % 8 + 3 * across, row = cell / 8 + 3 * down;
      if (column < 0 || column > 7 || row > 7) continue;
      Window& window = windows.emplace_back(Window{0, cell, 8 * down + across});
      for (int place = 0; place < 4; ++place) window.cells |= bit(window.cell(place));
    }
  }
  return windows;
}();

inline const std::array<std::vector<Window>, 64> kWindowsThrough = [] {
  std::array<std::vector<Window>, 64> through;
  for (const Window& window : kWindows) {
    for (int place = 0; place < 4; ++place) through[window.cell(place)].push_back(window);
  }
  return through;
}();

struct Options {
  int placements = 2;
  bool removes_every_turn = false;
  int max_moves = 1000;
};

class Board {
 public:
  explicit Board(const Options& options) : options_(options), moves_left_(options.max_moves) {
    for (auto& pile : reserve_) pile = {0, 4, 4, 4, 4, 4, 4, 4, 4};
    start_turn(0);
  }

  const Options& options() const { return options_; }
  int mover() const { return mover_; }
  Result result() const { return result_; }
  int number(int cell) const { return numbers_[cell]; }
  int reserve(int seat, int number) const { return reserve_[seat][number]; }
  Cells owned(int seat) const { return owned_[seat]; }
  Cells empty() const { return ~(owned_[0] | owned_[1]); }
  bool must_remove() const { return must_remove_; }
  int to_place() const { return to_place_; }
  int moves_to_limit() const { return moves_left_; }

  // The cells that all of the seat's lines share, and so every cell if it has no line.
  Cells weak_cells(int seat) const { return weak_cells_[seat]; }
  bool has_line(int seat) const { return weak_cells_[seat] != kEveryCell; }

  void play(int step) {
    if (step == kPass) {
      start_turn(1 - mover_);
    } else if (step < 64) {
      remove(step);
    } else {
      place(step / 64, step % 64);
    }
    if (--moves_left_ == 0 && result_ == kUndecided) result_ = kDraw;
  }

 private:
  static uint64_t key(int seat, int number, int cell) {
    return Random(1024 * seat + step_of(number, cell)).next();
  }

  void remove(int cell) {
    const int owner = 1 - mover_;
    hash_ ^= key(owner, numbers_[cell], cell);
    ++reserve_[owner][numbers_[cell]];
    numbers_[cell] = 0;
    owned_[owner] ^= bit(cell);
    must_remove_ = false;
    if (!(weak_cells_[owner] & bit(cell))) result_ = win_for(owner);
    weak_cells_[owner] = kEveryCell;
  }

  void place(int number, int cell) {
    hash_ ^= key(mover_, number, cell);
    --reserve_[mover_][number];
    numbers_[cell] = number;
    owned_[mover_] |= bit(cell);
    for (const Window& window : kWindowsThrough[cell]) {
      if (!(window.cells & ~owned_[mover_]) && is_run(window)) weak_cells_[mover_] &= window.cells;
    }
    if (--to_place_ == 0 || count_bits(owned_[mover_]) == 32) start_turn(1 - mover_);
  }

  bool is_run(const Window& window) const {
    const auto rise = [&](int i) {
      return numbers_[window.cell(i + 1)] - numbers_[window.cell(i)];
    };
    return std::abs(rise(0)) <= 1 && rise(1) == rise(0) && rise(2) == rise(0);
  }

  void start_turn(int seat) {
    mover_ = seat;
    to_place_ = options_.placements;
    must_remove_ = has_line(1 - seat) || (options_.removes_every_turn && owned_[1 - seat]);
    seen_.push_back(hash_ + seat);
    const bool is_full = !empty() && !has_line(1 - seat);
    if (is_full || std::count(seen_.begin(), seen_.end(), seen_.back()) == 3) result_ = kDraw;
  }

  Options options_;
  int moves_left_;
  int mover_ = 0, to_place_ = 0;
  bool must_remove_ = false;
  Result result_ = kUndecided;
  std::array<uint8_t, 64> numbers_{};
  std::array<uint8_t, 9> reserve_[2];
  Cells owned_[2] = {0, 0};
  Cells weak_cells_[2] = {kEveryCell, kEveryCell};
  uint64_t hash_ = 0;
  std::vector<uint64_t> seen_;  // The position at the start of each turn.
};

}  // namespace quitapon
