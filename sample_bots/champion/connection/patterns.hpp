// The eight cells around a cell, as one number that indexes tables.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace connection {

// A stone is its seat plus 1.
enum Stone : uint8_t { kEmpty, kFirst, kSecond, kOutside };

// Cell `kStride * row + column`, with both counted from 1, so that kOutside surrounds the board.
constexpr int kStride = 28, kCells = kStride * kStride;

// Directions run clockwise from north, so the even ones are orthogonal.
constexpr int kAcross[8] = {0, 1, 1, 1, 0, -1, -1, -1};
constexpr int kDown[8] = {-1, -1, 0, 1, 1, 1, 0, -1};
constexpr int kOffset[8] = {-kStride, 1 - kStride, 1,  1 + kStride,
                            kStride,  kStride - 1, -1, -1 - kStride};
constexpr int opposite(int direction) { return direction ^ 4; }

// A pattern has a digit in base 3 for each direction, and above those a digit for the column and
// one for the row: 0 inside the board, 1 on the west or north edge, and 2 on the east or south.
constexpr int kDigit[8] = {1, 3, 9, 27, 81, 243, 729, 2187};
constexpr int kColumnDigit = 6561, kRowDigit = 3 * kColumnDigit, kPatterns = 3 * kRowDigit;

using Ring = std::array<uint8_t, 8>;

inline int pattern_of(const Ring& ring) {
  const auto edge = [&](int low, int high) {
    return (ring[low] == kOutside) + 2 * (ring[high] == kOutside);
  };
  int pattern = edge(6, 2) * kColumnDigit + edge(0, 4) * kRowDigit;
  for (int d = 0; d < 8; ++d) pattern += ring[d] % kOutside * kDigit[d];
  return pattern;
}

// Every ring that a board can have, in the order of their patterns.
inline const std::vector<Ring>& all_rings() {
  static const std::vector<Ring> rings = [] {
    std::vector<Ring> found;
    constexpr int kBeyond[3] = {2, -1, 1};  // the step that leaves the board; 2 is no step
    for (int pattern = 0; pattern < kPatterns; ++pattern) {
      Ring ring;
      for (int d = 0, digits = pattern; d < 8; ++d, digits /= 3) {
        const bool is_outside = kAcross[d] == kBeyond[pattern / kColumnDigit % 3] ||
                                kDown[d] == kBeyond[pattern / kRowDigit];
        ring[d] = is_outside ? kOutside : digits % 3;
      }
      if (pattern_of(ring) == pattern) found.push_back(ring);
    }
    return found;
  }();
  return rings;
}

// What the rules say about a cell, given its pattern.
struct Surroundings {
  // With a stone of each seat here, the directions of the cells that are due: to that seat in the
  // low byte, and to the other seat in the high byte.
  uint16_t fills[2];
  bool deadlocks[2];  // Whether a stone of each seat here would complete a deadlock.
  bool is_cramped;    // Whether no regular tile could cover the cell.
};

inline Surroundings surroundings_of(const Ring& ring) {
  Surroundings found{{0, 0}, {false, false}, true};
  for (int diagonal = 1; diagonal < 8; diagonal += 2) {
    const int left = diagonal - 1, right = (diagonal + 1) % 8;
    const int a = ring[left], across = ring[diagonal], b = ring[right];
    if (!a + !across + !b >= 2 && across != kOutside) found.is_cramped = false;
    for (int seat = 0; seat < 2; ++seat) {
      const int own = seat + 1, other = 2 - seat;
      if (across == own && a == other && !b) found.fills[seat] |= 1 << right;
      if (across == own && b == other && !a) found.fills[seat] |= 1 << left;
      if (a == other && b == other && !across) found.fills[seat] |= 256 << diagonal;
      if (a == other && b == other && across == own) found.deadlocks[seat] = true;
    }
  }
  return found;
}

inline const std::vector<Surroundings> kSurroundings = [] {
  std::vector<Surroundings> table(kPatterns);
  for (const Ring& ring : all_rings()) table[pattern_of(ring)] = surroundings_of(ring);
  return table;
}();

}  // namespace connection
