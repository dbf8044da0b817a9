// Lists the moves that are worth searching, and describes them for the learned priors.
//
// A seat that can win in this turn gets only the next move of that win. A seat that is threatened
// gets only the moves that stand in the way of one winning turn of the opponent's; the order of a
// turn's placements does not matter, so any other defence can come second. The tree is therefore
// very narrow along a run of threats, and the search follows such runs to their end.
#pragma once

#include "outlook.hpp"

namespace quitapon {

// Each feature has a range of weights. Most count the mover's lines that want this very tile here,
// and the opponent's lines that run through the cell. A line that lacks one tile is a "three".
enum Feature {
  kFinishes = 0,                 // Own threes, by whether the seat has a line already.
  kMakesThrees = kFinishes + 6,  // Own twos and own ones.
  kMakesBlocked = kMakesThrees + 5 * 8,
  kSpoilsOwn = kMakesBlocked + 4,     // Own threes and twos that want another number here.
  kBlocks = kSpoilsOwn + 3 * 5,       // The opponent's threes and twos.
  kBlocksLittle = kBlocks + 4 * 6,    // The opponent's ones and blocked lines.
  kBothWays = kBlocksLittle + 8 * 3,  // Own twos and the opponent's twos.
  kPile = kBothWays + 3 * 4,          // The number, and how many of it are left.
  kPlace = kPile + 4 * 4,
  kApart = kPlace + 16,  // Whether its new threes lie apart from the old ones.
  kFrees = kApart + 9,   // For a removal: own threes and twos that the tile blocks.
  kInPlan = kFrees + 3 * 4,
  kPerStage = kInPlan + 2,
  // Removals have their own weights, and so do placements: by whether they end the turn, and
  // whether the seat is threatened.
  kFeatures = 5 * kPerStage,
};

class Lister {
 public:
  Lister(const Board& board, const Outlook& outlook, std::vector<Choice>& choices)
      : board_(board),
        outlook_(outlook),
        own_(outlook.own),
        other_(outlook.other),
        choices_(choices) {
    is_threatened_ = outlook.is_threatened(threat_);
    stage_ = board.must_remove() ? 4 : 2 * is_threatened_ + (board.to_place() == 1);
  }

  void list() {
    if (Plan win; outlook_.wins(win) && (win.removed || win.count)) {
      const Cells removal = win.removed ? win.removed : removable();
      choices_.push_back({board_.must_remove() ? lowest_bit(removal) : win.steps[0]});
    } else if (board_.must_remove()) {
      for (Cells cells = removable(); cells; cells &= cells - 1) add_removal(lowest_bit(cells));
    } else if (count_bits(board_.owned(board_.mover())) == 32) {
      choices_.push_back({kPass});
    } else {
      list_placements();
    }
  }

 private:
  // Any removal that leaves a line loses.
  Cells removable() const {
    const int other = 1 - board_.mover();
    return board_.owned(other) & (outlook_.is_lost() ? kEveryCell : board_.weak_cells(other));
  }

  void list_placements() {
    const Cells urgent = is_threatened_ ? threat_.cells() & board_.empty() : 0;
    for (Cells cells = board_.empty(); cells; cells &= cells - 1) {
      const int cell = lowest_bit(cells);
      if (!is_threatened_ || urgent & bit(cell)) {
        add_placements(cell);
      } else if (board_.options().removes_every_turn) {
        // A line defends too, since the opponent must then spend the removal on it.
        for (int number = 1; number <= 8; ++number) {
          const int step = step_of(number, cell);
          if (own_.by_step[0][step] || (board_.to_place() > 1 && own_.by_step[1][step]))
            add_placement(number, cell);
        }
      }
    }
    if (choices_.empty()) add_placements(lowest_bit(board_.empty()));
  }

  // The numbers that add most to the seat's lines, and the one that it can best spare.
  void add_placements(int cell) {
    const int mover = board_.mover();
    int spare = 0, most_ones = 1;
    for (int number = 1; number <= 8; ++number) {
      most_ones = std::max<int>(most_ones, own_.by_step[2][step_of(number, cell)]);
    }
    for (const int number : {4, 5, 3, 6, 2, 7, 1, 8}) {
      const int step = step_of(number, cell);
      if (own_.by_step[0][step] || own_.by_step[1][step] || own_.by_step[Gains::kBlocked][step] ||
          own_.by_step[2][step] == most_ones) {
        add_placement(number, cell);
      } else if (board_.reserve(mover, number) > board_.reserve(mover, spare)) {
        spare = number;
      }
    }
    if (spare) add_placement(spare, cell);
  }

  void add_placement(int number, int cell) {
    const int step = step_of(number, cell), mover = board_.mover();
    const int threes = own_.by_step[0][step], twos = own_.by_step[1][step],
              ones = own_.by_step[2][step];
    Choice& choice = begin_choice(step);
    choice.base += 0.8f * twos + 0.3f * ones;
    add(choice, kFinishes + 3 * board_.has_line(mover) + std::min(threes, 2));
    add(choice, kMakesThrees + 8 * std::min(twos, 4) + std::min(ones, 7));
    add(choice, kMakesBlocked + std::min<int>(own_.by_step[Gains::kBlocked][step], 3));
    add(choice, kSpoilsOwn + 5 * std::min(own_.by_cell[0][cell] - threes, 2) +
                    std::min(own_.by_cell[1][cell] - twos, 4));
    add(choice, kBothWays + 4 * std::min(twos, 2) + std::min<int>(other_.by_cell[1][cell], 3));
    add(choice, kPile + 4 * std::min(number - 1, 8 - number) + board_.reserve(mover, number) - 1);
    if (twos) add(choice, kApart + apartness(step));
  }

  void add_removal(int cell) {
    Choice& choice = begin_choice(cell);
    add(choice,
        kFrees + 4 * std::min<int>(own_.freed[0][cell], 2) + std::min<int>(own_.freed[1][cell], 3));
    const int number = board_.number(cell);
    add(choice,
        kPile + 4 * std::min(number - 1, 8 - number) + board_.reserve(1 - board_.mover(), number));
  }

  // With the features that removals and placements share.
  Choice& begin_choice(int step) {
    const int cell = step % 64, threes = other_.by_cell[0][cell], twos = other_.by_cell[1][cell];
    const int column = std::min(cell % 8, 7 - cell % 8), row = std::min(cell / 8, 7 - cell / 8);
    Choice& choice = choices_.emplace_back(Choice{step});
    choice.base = 0.8f * threes + 0.4f * twos + 0.2f * (column + row);
    add(choice, kBlocks + 6 * std::min(threes, 3) + std::min(twos, 5));
    add(choice, kBlocksLittle + 3 * std::min(other_.by_cell[2][cell] / 2, 7) +
                    std::min<int>(other_.by_cell[Gains::kBlocked][cell], 2));
    add(choice, kPlace + 4 * std::min(column, row) + std::max(column, row));
    if (is_threatened_) add(choice, kInPlan + (threat_.cells() >> cell & 1));
    return choice;
  }

  // How many old threes, and how many twos, lie apart from the best three that the step makes.
  int apartness(int step) const {
    int best = 0;
    for (const Line& made : outlook_.own.lacking(2)) {
      if (made.steps[0] != step && made.steps[1] != step) continue;
      int threes = 0, twos = 0;
      for (const Line& line : outlook_.own.lacking(1)) threes += !(line.cells & made.cells);
      for (const Line& line : outlook_.own.lacking(2)) twos += !(line.cells & made.cells);
      best = std::max(best, 3 * std::min(threes, 2) + std::min((twos + 2) / 3, 2));
    }
    return best;
  }

  void add(Choice& choice, int feature) const { choice.add(stage_ * kPerStage + feature); }

  const Board& board_;
  const Outlook& outlook_;
  const Gains own_, other_;
  std::vector<Choice>& choices_;
  Plan threat_;
  bool is_threatened_;
  int stage_;
};

}  // namespace quitapon
