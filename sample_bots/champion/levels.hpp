// The levels that are the champion with less effort. ../levels.py has the lowest ones.
#pragma once

struct Level {
  int nodes;
  float lapses;  // The share of its moves that it makes without a search, and at random.
};

enum Variant { kQuadrex, kTriangle, kAfterLine, kEveryTurn };

constexpr int kLowestLevel = 3, kHighestLevel = 8;

// A row for each variant. benchmarks/champion.py measures the steps between the levels.
constexpr Level kLevels[4][kHighestLevel - kLowestLevel + 1] = {
    {{1, 0.66f}, {1, 0.45f}, {2, 0.2f}, {8, 0.02f}, {100, 0}, {1000, 0}},
    {{1, 0.69f}, {1, 0.53f}, {1, 0.35f}, {1, 0.12f}, {40, 0}, {1200, 0}},
    {{1, 0.82f}, {1, 0.6f}, {1, 0.33f}, {2, 0.02f}, {70, 0}, {2500, 0}},
    {{1, 0.56f}, {1, 0.33f}, {1, 0.16f}, {3, 0.01f}, {140, 0}, {2000, 0}},
};
