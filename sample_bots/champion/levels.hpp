// The levels that are the champion with less effort. ../levels.py has the lowest ones.
#pragma once

struct Level {
  int nodes;
  float lapses;  // The share of its moves that it makes without a search, and at random.
};

enum Variant { kQuadrex, kTriangle, kAfterLine, kEveryTurn };

constexpr int kLowestLevel = 3, kHighestLevel = 8;

// benchmarks/champion.py measures the steps between them.
constexpr Level kLevels[4][kHighestLevel - kLowestLevel + 1] = {
    {{8, 0.1f}, {16, 0}, {50, 0}, {130, 0}, {350, 0}, {900, 0}},
    {{8, 0.1f}, {16, 0}, {50, 0}, {130, 0}, {350, 0}, {900, 0}},
    {{2, 0.2f}, {8, 0.05f}, {30, 0}, {150, 0}, {800, 0}, {4000, 0}},
    {{2, 0.2f}, {8, 0.05f}, {30, 0}, {150, 0}, {800, 0}, {4000, 0}},
};
