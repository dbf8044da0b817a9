// Quitapon, as a game for the search.
#pragma once

#include "choices.hpp"
#include "network.hpp"

namespace quitapon {

// What has been learned about one reading of the removal rule.
struct Knowledge {
  Network value;
  Weights priors;
};

inline Knowledge& knowledge_of(bool removes_every_turn) {
  static Knowledge after_line{{weights_from(
                                  {
#include "../weights/after_line_value.inc"
                                  },
                                  Network::kWeights)},
                              weights_from(
                                  {
#include "../weights/after_line_priors.inc"
                                  },
                                  kFeatures)};
  static Knowledge every_turn{{weights_from(
                                  {
#include "../weights/every_turn_value.inc"
                                  },
                                  Network::kWeights)},
                              weights_from(
                                  {
#include "../weights/every_turn_priors.inc"
                                  },
                                  kFeatures)};
  return removes_every_turn ? every_turn : after_line;
}

class Position : public Board {
 public:
  static constexpr bool kUsesRave = false, kListsEveryMove = false;

  explicit Position(const Options& options)
      : Board(options), knowledge_(&knowledge_of(options.removes_every_turn)) {}

  bool is_mid_move() const { return false; }
  int moves_left() const { return 10 + count_bits(empty()) / 3; }
  const Weights& prior_weights() const { return knowledge_->priors; }

  int read(const std::string& text, int (&steps)[2]) const {
    const int cell = 8 * (text.back() - '1') + text[text.size() - 2] - 'a';
    steps[0] = text == "pass" ? kPass : step_of(text[0] == 'x' ? 0 : text[0] - '0', cell);
    return 1;
  }

  std::string name(int step) const {
    if (step == kPass) return "pass";
    const std::string cell{static_cast<char>('a' + step % 8),
                           static_cast<char>('1' + step / 8 % 8)};
    return (step < 64 ? "x" : std::to_string(step / 64) + "@") + cell;
  }

  void list(std::vector<Choice>& choices) const {
    const Outlook outlook(*this);
    Lister(*this, outlook, choices).list();
  }

  Estimate estimate(Random&) const {
    const Outlook outlook(*this);
    if (Plan plan; outlook.is_lost() || outlook.wins(plan)) {
      const Result result = win_for(outlook.is_lost() ? 1 - mover() : mover());
      return {points_of(result), result};
    }
    const Outlook::Inputs inputs = outlook.inputs();
    const float points = knowledge_->value.points(inputs, knowledge_->value.hidden(inputs));
    return {mover() ? 1 - points : points};
  }

 private:
  Knowledge* knowledge_;
};

}  // namespace quitapon
