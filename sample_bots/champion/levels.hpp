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
    {{1, 0.73f}, {1, 0.57f}, {1, 0.38f}, {1, 0.17f}, {8, 0}, {1000, 0}},
    {{1, 0.75f}, {1, 0.6f}, {1, 0.44f}, {1, 0.22f}, {4, 0}, {1200, 0}},
    {{1, 0.5f}, {1, 0.36f}, {1, 0.18f}, {2, 0.02f}, {25, 0}, {2500, 0}},
    {{1, 0.42f}, {1, 0.2f}, {1, 0.05f}, {12, 0}, {150, 0}, {2000, 0}},
};
