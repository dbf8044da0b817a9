// A network with one hidden layer, which turns an outlook into the mover's expected points.
#pragma once

#include "outlook.hpp"

namespace quitapon {

struct Network {
  static constexpr int kHidden = 32;
  // Where each part begins among the weights. The first is a row of kHidden for each input.
  static constexpr int kBiases = Outlook::kInputs * kHidden, kOutputs = kBiases + kHidden;
  static constexpr int kWeights = kOutputs + kHidden;
  using Hidden = std::array<float, kHidden>;

  Weights weights;

  Hidden hidden(const Outlook::Inputs& inputs) const {
    Hidden sums;
    std::copy_n(&weights[kBiases], kHidden, sums.begin());
    for (int i = 0; i < Outlook::kInputs; ++i) {
      if (inputs[i] == 0) continue;
      const float* const row = &weights[i * kHidden];
      for (int h = 0; h < kHidden; ++h) sums[h] += inputs[i] * row[h];
    }
    for (float& sum : sums) sum = std::max(sum, 0.0f);
    return sums;
  }

  float points(const Outlook::Inputs& inputs, const Hidden& hidden) const {
    // The first inputs count lines. Their plain difference lets an untrained network play at all.
    float sum = 0;
    for (int i = 0; i < 5; ++i) sum += (inputs[i] - inputs[Outlook::kPerSeat + i]) / 4;
    for (int h = 0; h < kHidden; ++h) sum += hidden[h] * weights[kOutputs + h];
    return logistic(sum);
  }
};

}  // namespace quitapon
