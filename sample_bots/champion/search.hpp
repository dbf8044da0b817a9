// Monte Carlo tree search, for any game that game.hpp describes.
//
// Each node of the budget is one walk from the root to a position that has no listed moves yet.
// The game estimates that position, and every step of the walk is credited with the estimate.
// Three things guide the walks:
//
//   priors  Learned weights say which steps are likely to be best.
//   RAVE    A cell that wins when it is played later in a playout is probably good now.
//   proofs  A step that is known to win or lose needs no more visits, and may settle its parent.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "budget.hpp"
#include "game.hpp"
#include "params.hpp"

// A step in the tree. Its points are those of the seat that takes it.
struct Edge {
  float prior = 0;
  float visits = 0, points = 0;
  float rave_visits = 0, rave_points = 0;
  int child = 0;  // The node that it leads to, or 0 if there is none yet.
  int16_t step = 0, rave_cell = 0;
  Result proved = kUndecided;
  uint8_t proof_steps = 0;  // How many steps the proof runs for, this one included.
};

// A position in the tree.
struct Node {
  int mover;
  bool is_mid_move;
  bool has_more = false;  // Whether it has steps that were too unlikely to be listed at first.
  int first_edge = 0, edge_count = 0;
  float visits = 0, points = 0;

  float mean() const { return (points + 0.5f) / (visits + 1); }
};

template <class Game>
class Search {
 public:
  Search(const Game& game, const Params& params) : game_(game), walker_(game), params_(params) {
    edges_.reserve(kMaxEdges);  // so that no pointer to an edge ever goes stale
  }

  const Game& game() const { return game_; }
  int root() const { return root_; }
  int depth() const { return depth_; }
  const Node& node(int index) const { return nodes_[index]; }

  Span<const Edge> edges(int index) const {
    const Edge* first = &edges_[nodes_[index].first_edge];
    return {first, first + nodes_[index].edge_count};
  }

  // Plays a step of the real game, and keeps what the tree knows of the position after it.
  void advance(int step) {
    game_.play(step);
    if (!root_) return;
    const auto all = edges(root_);
    const Edge* edge = std::find_if(all.first, all.last, [&](auto& e) { return e.step == step; });
    root_ = edge == all.last ? 0 : edge->child;
  }

  void forget() { root_ = 0; }

  void restart(const Game& game) {
    game_ = game;
    forget();
  }

  // Returns the number of nodes that it has searched, which is at least 1.
  int run(const Budget& budget, Random& random) {
    if (!root_ || edges_.size() > kMaxEdges / 2) plant(random);
    depth_ = 0;
    int done = 0;
    do walk(random);
    while (!is_settled(budget, ++done));
    return done;
  }

  // The step to play: the fastest proved win, or the most visited step that is not proved to lose,
  // or the slowest loss.
  const Edge& best(int index) const {
    const int mover = nodes_[index].mover;
    const auto rank = [&](const Edge& edge) {
      if (edge.proved == win_for(mover)) return std::pair(1, -1.0f * edge.proof_steps);
      if (edge.proved == win_for(1 - mover)) return std::pair(-1, edge.proof_steps + edge.prior);
      return std::pair(0, edge.visits + mean(edge));
    };
    const auto all = edges(index);
    return *std::max_element(all.first, all.last,
                             [&](auto& a, auto& b) { return rank(a) < rank(b); });
  }

  // What the seat to move at the root can expect, from 0 to 1.
  float expected_points() const {
    const Edge& edge = best(root_);
    if (edge.proved == kUndecided) return mean(edge);
    return for_seat(game_.mover(), points_of(edge.proved));
  }

 private:
  static constexpr size_t kMaxEdges = 6'000'000;  // 192 MB, of which only the part in use is real
  static constexpr size_t kRoomForAWalk = 200'000;
  static constexpr int kAll = 10'000;              // as a width
  static constexpr float kMaxVisits = 16'000'000;  // A float counts no higher by ones.

  struct Visit {
    int node;
    Edge* edge;
  };

  static float for_seat(int seat, float points) { return seat ? 1 - points : points; }
  static float mean(const Edge& edge) { return (edge.points + 0.5f) / (edge.visits + 1); }
  Edge* first_edge(int index) { return edges_.data() + nodes_[index].first_edge; }

  void plant(Random& random) {
    edges_.clear();
    nodes_.assign(1, Node{});
    path_.clear();
    walker_ = game_;
    root_ = expand(Game::kListsEveryMove ? kAll : params_.width);
    for (Edge* edge = first_edge(root_); edge != edges(root_).last; ++edge) {
      edge->prior *= 0.8f + 0.4f * random.fraction();  // so that the seed decides among equals
      // A move that ends the game must not be overlooked, however small the budget is.
      walker_ = game_;
      walker_.play(edge->step);
      edge->proved = walker_.result();
      edge->proof_steps = 1;
    }
  }

  bool is_settled(const Budget& budget, int done) const {
    if (done > 16 && done % 8) return false;
    const Edge& chosen = best(root_);
    if (!chosen.visits && chosen.proved == kUndecided) return false;
    const double left = budget.nodes_left(done);
    const bool is_full = edges_.size() + kRoomForAWalk > kMaxEdges;
    if (left <= 0 || is_full || nodes_[root_].visits > kMaxVisits) return true;
    if (chosen.proved == kFirstWins || chosen.proved == kSecondWins) return true;
    if (budget.counts_nodes()) return false;
    // On a clock, time is saved when no other step could catch up, or the game is as good as over.
    if (chosen.visits > 500 && std::abs(mean(chosen) - 0.5f) > 0.497f) return true;
    if (nodes_[chosen.child].is_mid_move) return false;
    float rival = -1;
    for (const Edge& edge : edges(root_)) {
      if (&edge != &chosen && !loses(edge, game_.mover())) rival = std::max(rival, edge.visits);
    }
    return rival < 0 ? done > 200 : chosen.visits - rival > left;
  }

  static bool loses(const Edge& edge, int mover) { return edge.proved == win_for(1 - mover); }

  void walk(Random& random) {
    walker_ = game_;
    path_.clear();
    Edge* edge = nullptr;
    for (int index = root_; index; index = edge->child) {
      edge = select(index);
      path_.push_back({index, edge});
      walker_.play(edge->step);
      if (edge->proved == kUndecided && !edge->child) {
        edge->proved = walker_.result();
        edge->proof_steps = 1;
      }
      if (edge->proved != kUndecided) break;
      if (!edge->child && is_ripe(*edge)) edge->child = expand(params_.width);
    }
    depth_ = std::max<int>(depth_, path_.size());
    float points = points_of(edge->proved);
    if (edge->proved == kUndecided) {
      const Estimate estimate = walker_.estimate(random);
      points = estimate.points;
      edge->proved = estimate.proved;
    }
    credit(points);
    if (edge->proved != kUndecided) pass_proof_up();
  }

  bool is_ripe(const Edge& edge) const {
    if (walker_.is_mid_move()) return true;
    // The last tenth of the room is kept for edges that a walk cannot do without.
    return edge.visits >= params_.expand && edges_.size() < kMaxEdges / 10 * 9;
  }

  // The walker is at this node.
  Edge* select(int index) {
    const Node& node = nodes_[index];
    if (node.has_more && (index == root_ || node.visits >= params_.widen)) list_steps(index, kAll);
    const float urge = params_.explore * std::sqrt(node.visits + 1);
    const float untried = node.mean() - params_.caution;
    Edge *chosen = first_edge(index), *last = chosen + node.edge_count;
    float highest = -9;
    for (Edge* edge = chosen; edge != last; ++edge) {
      if (edge->proved == win_for(node.mover)) return edge;
      if (loses(*edge, node.mover)) continue;
      float value;
      if constexpr (Game::kUsesRave) {
        // RAVE's mean counts for as many visits as it has had, but never for more than `rave`.
        const float share = params_.rave / (params_.rave + edge->rave_visits);
        value =
            (edge->points + share * edge->rave_points) / (edge->visits + share * edge->rave_visits);
      } else {
        value = edge->visits ? edge->points / edge->visits : untried;
      }
      value += urge * edge->prior / (1 + edge->visits);
      if (value > highest) highest = value, chosen = edge;
    }
    if (!node.has_more || !loses(*chosen, node.mover)) return chosen;
    list_steps(index, kAll);
    return select(index);
  }

  // Makes a node of the walker's position.
  int expand(int width) {
    nodes_.push_back({walker_.mover(), walker_.is_mid_move()});
    list_steps(nodes_.size() - 1, width);
    return nodes_.size() - 1;
  }

  // Gives the walker's node edges for its `width` likeliest steps, and keeps those that it had.
  void list_steps(int index, int width) {
    choices_.clear();
    walker_.list(choices_);
    ranks_.clear();
    for (const Choice& choice : choices_) {
      ranks_.emplace_back(choice.appeal(walker_.prior_weights()), ranks_.size());
    }
    const int count = std::min<int>(ranks_.size(), width);
    // No two ranks are equal, so every standard library puts them in the same order.
    std::nth_element(ranks_.begin(), ranks_.begin() + count - 1, ranks_.end(), std::greater());
    std::sort(ranks_.begin(), ranks_.begin() + count, std::greater());
    const auto odds = [&](auto& rank) {
      return exponential((rank.first - ranks_[0].first) * params_.sharpness);
    };
    float total = 0;
    for (int i = 0; i < count; ++i) total += odds(ranks_[i]);

    Node& node = nodes_[index];
    const int first = edges_.size(), kept = node.edge_count;
    edges_.resize(first + count);
    std::copy_n(first_edge(index), kept, &edges_[first]);
    node.first_edge = first, node.edge_count = count;
    node.has_more = Game::kListsEveryMove && count < static_cast<int>(ranks_.size());
    for (int i = 0; i < count; ++i) {
      Edge& edge = edges_[first + i];
      edge.prior = odds(ranks_[i]) / total;
      edge.step = choices_[ranks_[i].second].step;
      edge.rave_cell = choices_[ranks_[i].second].rave_cell;
    }
    if constexpr (Game::kUsesRave) inherit_rave(node, kept);
  }

  // A cell that was good for this seat earlier in the walk is likely to be good still.
  void inherit_rave(const Node& node, int first_new) {
    float expected = node.mean();
    if (!node.visits && !path_.empty()) {
      const auto& [parent, edge] = path_.back();
      expected = nodes_[parent].mover == node.mover ? mean(*edge) : 1 - mean(*edge);
    }
    std::array<float, Game::kRaveCells> gain{};
    for (const Visit& visit : path_) {
      const Node& earlier = nodes_[visit.node];
      if (earlier.mover != node.mover || earlier.is_mid_move) continue;
      const float usual = earlier.mean();
      for (const Edge& edge : edges(visit.node)) {
        // A mean of few results says little.
        const float lead = edge.rave_points - edge.rave_visits * usual;
        gain[edge.rave_cell] = lead / (edge.rave_visits + params_.inherit);
      }
    }
    for (int i = first_new; i < node.edge_count; ++i) {
      Edge& edge = edges_[node.first_edge + i];
      edge.rave_visits = 4 + params_.inherit;
      edge.rave_points = edge.rave_visits * expected + params_.inherit * gain[edge.rave_cell];
    }
  }

  void credit(float first_points) {
    for (const auto& [index, taken] : path_) {
      Node& node = nodes_[index];
      const float points = for_seat(node.mover, first_points);
      node.visits += 1, node.points += points;
      taken->visits += 1, taken->points += points;
      if constexpr (Game::kUsesRave) {
        for (Edge *edge = first_edge(index), *last = edge + node.edge_count; edge != last; ++edge) {
          const float played = walker_.was_played(node.mover, edge->rave_cell);
          edge->rave_visits += played, edge->rave_points += played * points;
        }
      }
    }
  }

  // A position is won if one of its steps wins, and is otherwise settled once all of them are.
  void pass_proof_up() {
    for (size_t i = path_.size() - 1; i > 0; --i) {
      const int index = path_[i].node, mover = nodes_[index].mover;
      Result result = path_[i].edge->proved;
      int steps = path_[i].edge->proof_steps;
      if (result != win_for(mover)) {
        if (nodes_[index].has_more) return;
        for (const Edge& edge : edges(index)) {
          if (edge.proved == kUndecided) return;
          if (edge.proved == kDraw) result = kDraw;
          steps = std::max<int>(steps, edge.proof_steps);
        }
      }
      path_[i - 1].edge->proved = result;
      path_[i - 1].edge->proof_steps = std::min(steps + 1, 255);
    }
  }

  Game game_;
  Game walker_;  // The position that the present walk has reached.
  Params params_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  int root_ = 0;  // 0 if there is no tree.
  int depth_ = 0;
  std::vector<Visit> path_;
  std::vector<Choice> choices_;
  std::vector<std::pair<float, int>> ranks_;  // Each choice's appeal, and its place.
};
