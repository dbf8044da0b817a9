// Writes the files in weights/.
#pragma once

#include <cmath>
#include <fstream>
#include <string>

#include "../game.hpp"

inline void write_weights(const std::string& name, const Weights& weights) {
  std::ofstream file("weights/" + name + ".inc");
  file.exceptions(std::ios::failbit);
  file << "// Written by tools/train.cpp.";
  for (size_t i = 0; i < weights.size(); ++i) {
    file << (i % 24 ? "" : "\n") << std::lround(weights[i] / kWeightUnit) << ',';
  }
  file << '\n';
}
