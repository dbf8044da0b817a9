// Quadrex and Triangle Quadrex, as games for the search.
#pragma once

#include <cstdlib>
#include <utility>

#include "features.hpp"

namespace connection {

// What has been learned about one of the two games.
struct Knowledge {
  PlayoutPolicy playouts;
  Weights priors;
};

inline Knowledge& knowledge_of(bool has_tiles) {
  if (has_tiles) {
    static Knowledge triangle{PlayoutPolicy(true,
                                            {
#include "../weights/triangle_playouts.inc"
                                            }),
                              weights_from(
                                  {
#include "../weights/triangle_priors.inc"
                                  },
                                  kFeatures)};
    return triangle;
  }
  static Knowledge quadrex{PlayoutPolicy(false,
                                         {
#include "../weights/quadrex_playouts.inc"
                                         }),
                           weights_from(
                               {
#include "../weights/quadrex_priors.inc"
                               },
                               kFeatures)};
  return quadrex;
}

// In Quadrex a step is a cell. In Triangle Quadrex a move is an anchor and then a tile, so that
// the tiles around one cell share what the search learns about it. A pass is kPass twice.
class Position {
 public:
  static constexpr bool kUsesRave = true, kListsEveryMove = true;
  static constexpr int kRaveCells = kCells, kPass = 0;

  Position(int size, bool has_tiles)
      : board_(size), has_tiles_(has_tiles), knowledge_(&knowledge_of(has_tiles)) {}

  const Board& board() const { return board_; }
  bool has_tiles() const { return has_tiles_; }
  int mover() const { return mover_; }
  bool is_mid_move() const { return anchor_ >= 0; }
  const Weights& prior_weights() const { return knowledge_->priors; }
  bool was_played(int seat, int cell) const { return played_[cell] == seat + 1; }

  // Most games are decided long before the board is full.
  int moves_left() const { return 6 + board_.empty_count() / (has_tiles_ ? 16 : 10); }

  Result result() const {
    if (is_mid_move()) return kUndecided;
    return passes_ == 2 ? kDraw : board_.result();
  }

  void play(int step) {
    if (has_tiles_ && !is_mid_move()) {
      anchor_ = step;
      return;
    }
    const int before = board_.empty_count();
    OwnStones& own = last_[mover_] = {};
    if (!has_tiles_) {
      put_own(own[0] = step);
    } else if (step != kPass) {
      const Tile tile{step};
      put_own(own[0] = tile.corner());
      put_own(own[1] = tile.end());
      if (!board_.at(tile.start())) board_.put(tile.start(), 1 - mover_);
    }
    board_.fill(before - board_.empty_count(), mover_);
    passes_ = step == kPass ? passes_ + 1 : 0;
    anchor_ = -1;
    mover_ = 1 - mover_;
  }

  Position swapped() const {
    Position after(board_.size(), has_tiles_);
    after.board_ = board_.mirrored();
    for (int i = 0; i < 2; ++i)
      after.last_[1][i] = cell_at(row_of(last_[0][i]), column_of(last_[0][i]));
    return after;
  }

  int read(const std::string& text, int (&steps)[2]) const {
    steps[0] = steps[1] = kPass;
    if (text == "pass") return 2;
    steps[0] = cell_at(text[0] - 'a' + 1, std::atoi(text.c_str() + 1));
    if (!has_tiles_) return 1;
    Tile tile{8 * steps[0]};
    while (tile.shape() < 7 && tile.name() != text) ++tile.number;
    for (const int cell : {tile.end(), tile.corner()}) {
      if (!board_.at(cell)) steps[0] = cell;
    }
    steps[1] = tile.number;
    return 2;
  }

  std::string name(int step) const {
    return !has_tiles_ ? cell_name(step) : step == kPass ? "pass" : Tile{step}.name();
  }

  void list(std::vector<Choice>& choices) const {
    if (anchor_ != kPass) {
      const Describer describe(board_, mover_, last_, knowledge_->playouts);
      if (is_mid_move()) {
        any_tile_at(board_, anchor_, mover_, [&](Tile tile) {
          choices.push_back(describe.tile(tile, anchor_));
          return false;
        });
      } else {
        board_.each_cell([&](int cell) {
          if (!board_.at(cell) && is_playable(cell)) choices.push_back(describe.stone(cell));
        });
      }
    }
    if (!is_mid_move() && board_.has_path<true>(mover_)) favour_finishing(choices);
    if (!has_tiles_ && board_.empty_count() == board_.size() * board_.size())
      favour_centre(choices);
    if (choices.empty()) choices.push_back({kPass});
  }

  Estimate estimate(Random& random) {
    Playout playout(board_, played_, std::as_const(knowledge_->playouts), random);
    if (const Result result = board_.result<true>(); result != kUndecided)
      return {points_of(result)};
    return {points_of(playout.run(mover_, last_[1 - mover_], has_tiles_))};
  }

 private:
  bool is_playable(int cell) const {
    return !has_tiles_ || any_tile_at(board_, cell, mover_, [](Tile) { return true; });
  }

  // The playouts take this game as won whatever is played, so the priors must lead to its end.
  void favour_finishing(std::vector<Choice>& choices) const {
    const Routes routes(board_, mover_, false);
    for (Choice& choice : choices) choice.base += 8 * !routes.detour(choice.step);
  }

  // On an empty board the playouts differ too little to show that the centre is best.
  void favour_centre(std::vector<Choice>& choices) const {
    for (Choice& choice : choices)
      choice.base -= 2.0f * board_.off_centre(choice.step) / board_.size();
  }

  void put_own(int cell) {
    if (board_.at(cell)) return;
    board_.put(cell, mover_);
    played_[cell] = mover_ + 1;
  }

  Board board_;
  bool has_tiles_;
  Knowledge* knowledge_;
  int mover_ = 0;
  int anchor_ = -1;
  int passes_ = 0;
  OwnStones last_[2] = {};
  Played played_{};
};

}  // namespace connection
