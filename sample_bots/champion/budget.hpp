// How long a search may go on.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

class Budget {
 public:
  static constexpr double kUnlimited = std::numeric_limits<double>::infinity();

  // The time runs from now.
  explicit Budget(double nodes, double seconds = kUnlimited) : nodes_(nodes), seconds_(seconds) {}

  bool counts_nodes() const { return nodes_ != kUnlimited; }

  // About how many more nodes there is room for, after `done` of them. With a budget of nodes the
  // answer depends on the clock only once the time is up, so that the search can be repeated.
  double nodes_left(int done) const {
    if (seconds_ == kUnlimited) return nodes_ - done;
    const double spent = std::chrono::duration<double>(Clock::now() - start_).count();
    if (spent >= seconds_) return 0;
    return counts_nodes() ? nodes_ - done : (done + 1) * (seconds_ - spent) / spent + 1;
  }

  // One of `parts` equal parts of this budget, which starts now.
  Budget part(int parts) const {
    const double spent = std::chrono::duration<double>(Clock::now() - start_).count();
    const double left = seconds_ - spent;
    return Budget(nodes_ / parts, counts_nodes() ? left : std::min(left, seconds_ / parts));
  }

 private:
  using Clock = std::chrono::steady_clock;

  double nodes_;
  double seconds_;
  Clock::time_point start_ = Clock::now();
};

// The fields of a turn that describe the bot's clock.
struct TurnClock {
  int budget_ms, clock_ms, increment_ms, delay_ms, moves_to_go;

  // The longest that a move can safely take. The reply has yet to travel, and the machine may be
  // busy. An increment comes only after the move, so it must not tempt us to empty the clock.
  double safe_seconds() const {
    if (!budget_ms) return Budget::kUnlimited;
    const double most = moves_to_go == 1 ? budget_ms : delay_ms + clock_ms / 2.0;
    return std::max(0.0, 0.8 * std::min<double>(most, budget_ms) - 10) / 1000;
  }

  // This move's share of the clock, if the bot expects to make `moves_left` more.
  double fair_seconds(int moves_left) const {
    if (!budget_ms) return Budget::kUnlimited;
    const int moves = moves_to_go ? std::min(moves_to_go, moves_left) : moves_left;
    return std::min(safe_seconds(), (1.0 * clock_ms / moves + increment_ms + delay_ms) / 1000);
  }
};
