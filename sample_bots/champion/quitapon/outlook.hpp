// What both seats threaten in a position, and the numbers by which it is judged.
#pragma once

#include <cmath>

#include "lines.hpp"

namespace quitapon {

// What each placement would do for one seat, and what each cell means to it.
struct Gains {
  // By the tiles that a line lacks, less 1: how many such lines want each step, or run through
  // each cell. Blocked lines are counted apart, whatever they lack.
  static constexpr int kBlocked = 3;
  uint8_t by_step[4][kPass] = {};
  uint8_t by_cell[4][64] = {};
  uint8_t freed[2][64] = {};  // The lines that each of the opponent's tiles blocks.

  explicit Gains(const Lines& lines) {
    for (int tiles = 1; tiles <= 3; ++tiles) {
      for (const Line& line : lines.lacking(tiles)) {
        const int kind = line.blocker ? kBlocked : tiles - 1;
        if (line.blocker) ++freed[tiles - 1][lowest_bit(line.blocker)];
        for (int i = 0; i < tiles; ++i) ++by_step[kind][line.steps[i]];
        for (Cells cells = line.cells; cells; cells &= cells - 1)
          ++by_cell[kind][lowest_bit(cells)];
      }
    }
  }
};

class Outlook {
 public:
  static constexpr int kPerSeat = 22, kInputs = 2 * kPerSeat + 6;
  using Inputs = std::array<float, kInputs>;

  explicit Outlook(const Board& board)
      : own(board, board.mover(), board.must_remove() || board.options().removes_every_turn),
        other(board, 1 - board.mover(), board.options().removes_every_turn),
        board_(board) {}

  const Lines own, other;

  // Whether the mover wins in this turn. The opponent's removal must fit within the move limit.
  bool wins(Plan& plan) const {
    const int mover = board_.mover();
    if (is_lost() || board_.moves_to_limit() <= board_.to_place() + board_.must_remove())
      return false;
    return own.can_win(board_.to_place(), board_.must_remove() ? board_.weak_cells(1 - mover) : 0,
                       0, plan);
  }

  // Whether a line of the opponent's survives any removal.
  bool is_lost() const { return !board_.weak_cells(1 - board_.mover()); }

  // Whether the opponent would win in the next turn, if the mover did nothing about it.
  bool is_threatened(Plan& plan) const {
    return !board_.has_line(1 - board_.mover()) && next_turn_wins(other, board_.mover(), 0, plan);
  }

  // The mover's first, and then the opponent's.
  Inputs inputs() const {
    Inputs inputs{};
    const int mover = board_.mover();
    describe(own, mover, &inputs[0]);
    describe(other, 1 - mover, &inputs[kPerSeat]);
    float* const turn = &inputs[2 * kPerSeat];
    turn[0] = board_.must_remove();
    turn[1] = board_.to_place() == 1;
    turn[2] = board_.to_place() == 3;
    turn[3] = board_.options().placements - 2;
    turn[4] = count_bits(board_.empty()) / 32.0f - 1;
    turn[5] = turn[4] * turn[4];
    return inputs;
  }

 private:
  bool next_turn_wins(const Lines& lines, int defender, Cells barred, Plan& plan) const {
    const Options& options = board_.options();
    const Cells removable = options.removes_every_turn ? board_.weak_cells(defender) : 0;
    return lines.can_win(options.placements, removable, barred, plan);
  }

  // The fewest cells that the defender must take so that the lines cannot win, up to `limit`.
  int blocks_needed(const Lines& lines, int defender, Cells barred, int limit) const {
    Plan plan;
    if (!limit || !next_turn_wins(lines, defender, barred, plan)) return 0;
    int fewest = limit;
    for (Cells cells = plan.cells(); cells && fewest > 1; cells &= cells - 1) {
      const Cells more = barred | bit(lowest_bit(cells));
      fewest = 1 + blocks_needed(lines, defender, more, fewest - 1);
    }
    return fewest;
  }

  void describe(const Lines& lines, int seat, float* inputs) const {
    int open[3] = {}, blocked[3] = {}, apart[3] = {}, forks[3] = {};
    uint8_t wanted[kPass] = {};
    Cells gaps = 0, reach = 0, held_by_all = kEveryCell;
    for (int tiles = 1; tiles <= 3; ++tiles) {
      for (const Line& line : lines.lacking(tiles)) ++(line.blocker ? blocked : open)[tiles - 1];
    }
    for (const Line& three : lines.lacking(1)) {
      gaps |= bit(three.steps[0] % 64);
      held_by_all &= three.cells;
      for (const Line& second : lines.lacking(1)) apart[0] += !(three.cells & second.cells);
      for (const Line& two : lines.lacking(2)) apart[1] += !(three.cells & two.cells);
    }
    for (const Line& two : lines.lacking(2)) {
      for (const Line& earlier : Span<const Line>{lines.lacking(2).first, &two}) {
        apart[2] += 2 * !(two.cells & earlier.cells);
      }
      if (two.blocker) continue;
      reach |= two.cells;
      for (int i = 0; i < 2; ++i) ++forks[std::min<int>(wanted[two.steps[i]]++, 2)];
    }
    const int blocks = blocks_needed(lines, 1 - seat, 0, 4);
    int scarce = 0;
    for (int number = 3; number <= 6; ++number) scarce += board_.reserve(seat, number) < 2;
    const auto damped = [](int count) { return std::sqrt(static_cast<float>(count)); };
    const float described[kPerSeat] = {
        damped(open[0]),         open[0] / 4.0f,
        damped(open[1]) / 2,     open[1] / 12.0f,
        damped(open[2]) / 6,     damped(blocked[0]),
        damped(blocked[1]) / 2,  damped(apart[0]) / 2,
        damped(apart[1]) / 3,    damped(apart[2]) / 8,
        damped(forks[1]) / 2,    damped(forks[2]),
        count_bits(gaps) / 3.0f, count_bits(reach & board_.empty()) / 16.0f,
        1.0f * !held_by_all,     1.0f * (blocks > 0),
        1.0f * (blocks > 1),     1.0f * (blocks > 2),
        1.0f * (blocks > 3),     1.0f * board_.has_line(seat),
        scarce / 2.0f,           count_bits(board_.owned(seat)) / 16.0f};
    std::copy(described, described + kPerSeat, inputs);
  }

  const Board& board_;
};

}  // namespace quitapon
