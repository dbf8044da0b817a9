// Random numbers and the exponential function. Those of the standard library differ from one
// machine to the next, and these use only operations that every machine rounds alike.
#pragma once

#include <algorithm>
#include <cstdint>

// The SplitMix64 generator.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  uint32_t below(uint32_t limit) { return (next() >> 32) * limit >> 32; }

  // At least 0 and less than 1.
  float fraction() { return static_cast<float>(next() >> 40) / (1 << 24); }

 private:
  uint64_t state_;
};

// Close to e to the power x, for x from -16 to 16.
inline float exponential(float x) {
  x = std::clamp(x, -16.0f, 16.0f) / 64;
  float power = 1 + x * (1 + x * (0.5f + x * (1.0f / 6)));
  for (int squarings = 0; squarings < 6; ++squarings) power *= power;
  return power;
}

inline float logistic(float x) { return 1 / (1 + exponential(-x)); }

inline int count_bits(uint64_t bits) { return __builtin_popcountll(bits); }
inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }
