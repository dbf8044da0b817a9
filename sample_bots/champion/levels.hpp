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
    {{1, 0.72f}, {1, 0.5f}, {2, 0.27f}, {8, 0.07f}, {80, 0}, {1000, 0}},
    {{1, 0.69f}, {1, 0.53f}, {1, 0.35f}, {1, 0.12f}, {40, 0}, {1200, 0}},
    {{1, 0.82f}, {1, 0.6f}, {1, 0.33f}, {2, 0.02f}, {70, 0}, {2500, 0}},
    {{1, 0.78f}, {1, 0.52f}, {1, 0.24f}, {2, 0.03f}, {80, 0}, {2000, 0}},
};
