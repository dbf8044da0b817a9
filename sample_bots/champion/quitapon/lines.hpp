// The lines that a seat has begun, and whether it can finish enough of them in one turn to win.
//
// One line is only removed. A win takes lines that have no cell in common.
#pragma once

#include "board.hpp"

namespace quitapon {

// A line that could still be made.
struct Line {
  Cells cells;
  Cells blocker;     // The opponent's tile in it, if there is one. A removal could clear the way.
  int lacking;       // How many tiles it lacks.
  int16_t steps[3];  // The placements that would finish it.
};

// For each way to fill a window with one seat's numbers, as four digits in base 9 with 0 for a
// gap: the runs that agree with it, each as its first number and its rise.
struct Runs {
  uint8_t count = 0, first[3];
  int8_t rise[3];
};

inline const std::vector<Runs> kRuns = [] {
  std::vector<Runs> table(9 * 9 * 9 * 9);
  for (int first = 1; first <= 8; ++first) {
    for (int rise = -1; rise <= 1; ++rise) {
      if (first + 3 * rise < 1 || first + 3 * rise > 8) continue;
      for (int present = 1; present < 15; ++present) {
        int code = 0;
        for (int i = 0; i < 4; ++i) code = 9 * code + (present >> i & 1) * (first + i * rise);
        Runs& runs = table[code];
        runs.first[runs.count] = first;
        runs.rise[runs.count++] = rise;
      }
    }
  }
  return table;
}();

// The removal and placements of a winning turn.
struct Plan {
  Cells removed = 0;
  int count = 0;
  int steps[3] = {};

  Cells cells() const {
    Cells cells = 0;
    for (int i = 0; i < count; ++i) cells |= bit(steps[i] % 64);
    return cells;
  }
};

class Lines {
 public:
  // Blocked lines are of use only to a seat that `may_remove`.
  Lines(const Board& board, int seat, bool may_remove) : board_(board), seat_(seat) {
    const Cells own = board.owned(seat), other = board.owned(1 - seat);
    uint8_t numbers[64];
    for (int cell = 0; cell < 64; ++cell) numbers[cell] = own >> cell & 1 ? board.number(cell) : 0;
    for (const Window& window : kWindows) {
      const Cells blocker = window.cells & other, held = window.cells & own;
      if (!held) continue;
      if (blocker && (!may_remove || blocker & (blocker - 1) || !(held & (held - 1)))) continue;
      int code = 0;
      for (int i = 0; i < 4; ++i) code = 9 * code + numbers[window.cell(i)];
      const Runs& runs = kRuns[code];
      for (int r = 0; r < runs.count; ++r) {
        Line line{window.cells, blocker, 0, {}};
        bool has_tiles = true;
        for (int i = 0; i < 4; ++i) {
          if (numbers[window.cell(i)]) continue;
          const int number = runs.first[r] + i * runs.rise[r];
          has_tiles &= board.reserve(seat, number) > (runs.rise[r] ? 0 : line.lacking);
          line.steps[line.lacking++] = step_of(number, window.cell(i));
        }
        if (has_tiles) lines_[line.lacking - 1][counts_[line.lacking - 1]++] = line;
      }
    }
  }

  Span<const Line> lacking(int tiles) const {
    return {lines_[tiles - 1], lines_[tiles - 1] + counts_[tiles - 1]};
  }

  // Looks for a win with so many placements, after the removal of at most one of `removable`, and
  // with none on `barred`.
  bool can_win(int placements, Cells removable, Cells barred, Plan& plan) const {
    plan = {};
    return extend({placements, removable, barred}, board_.weak_cells(seat_), plan);
  }

 private:
  struct Means {
    int placements;
    Cells removable, barred;
  };

  // Adds lines to the plan, until they share no cell.
  bool extend(const Means& means, Cells shared, Plan& plan) const {
    if (!shared) return true;
    const Cells planned = plan.cells(), own = board_.owned(seat_);
    // Some line must do without the last tile, or removing that tile would defend.
    const int longest = means.placements - (shared == kEveryCell);
    for (int tiles = 1; tiles <= longest; ++tiles) {
      for (const Line& line : lacking(tiles)) {
        if (!(shared & ~line.cells) || line.cells & means.barred) continue;
        if (count_bits(planned | (line.cells & ~own)) > means.placements) continue;
        Plan longer = plan;
        if (include(means, line, longer) && extend(means, shared & line.cells, longer)) {
          plan = longer;
          return true;
        }
      }
    }
    return false;
  }

  bool include(const Means& means, const Line& line, Plan& plan) const {
    if (line.blocker & ~(plan.removed ? plan.removed : means.removable)) return false;
    plan.removed |= line.blocker;
    for (const int step : Span<const int16_t>{line.steps, line.steps + line.lacking}) {
      int* const end = plan.steps + plan.count;
      if (std::find(plan.steps, end, step) != end) continue;
      if (plan.count == means.placements || plan.cells() & bit(step % 64)) return false;
      const int used = std::count_if(plan.steps, end, [&](int s) { return s / 64 == step / 64; });
      if (used == board_.reserve(seat_, step / 64)) return false;
      plan.steps[plan.count++] = step;
    }
    return true;
  }

  const Board& board_;
  int seat_;
  int counts_[3] = {0, 0, 0};
  Line lines_[3][3 * 130];  // By the tiles that they lack. A window agrees with up to three runs.
};

}  // namespace quitapon
