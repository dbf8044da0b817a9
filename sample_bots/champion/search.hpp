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
  int first_edge, edge_count;
  int open_count;  // The search tries only so many of the likeliest steps, until it widens.
  int mover;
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
    if (!root_ || edges_.size() > kMaxEdges / 2) plant();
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
  static constexpr size_t kRoomForAWalk = 4096;
  static constexpr float kMaxVisits = 16'000'000;  // A float counts no higher by ones.

  struct Visit {
    int node;
    Edge* edge;
  };

  static float for_seat(int seat, float points) { return seat ? 1 - points : points; }
  static float mean(const Edge& edge) { return (edge.points + 0.5f) / (edge.visits + 1); }
  Edge* first_edge(int index) { return &edges_[nodes_[index].first_edge]; }

  void plant() {
    edges_.clear();
    nodes_.assign(1, Node{});
    path_.clear();
    root_ = expand(game_);
    // A move that ends the game must not be overlooked, however small the budget is.
    for (Edge* edge = first_edge(root_); edge != edges(root_).last; ++edge) {
      walker_ = game_;
      walker_.play(edge->step);
      edge->proved = walker_.result();
      edge->proof_steps = 1;
    }
  }

  bool is_settled(const Budget& budget, int done) const {
    if (done > 16 && done % 8) return false;
    const double left = budget.nodes_left(done);
    if (left <= 0 || nodes_[root_].visits > kMaxVisits) return true;
    const Edge& chosen = best(root_);
    if (chosen.proved == kFirstWins || chosen.proved == kSecondWins) return true;
    if (budget.counts_nodes()) return false;
    // On a clock, time is saved when no other step could catch up, or the game is as good as over.
    if (chosen.visits > 500 && std::abs(mean(chosen) - 0.5f) > 0.497f) return true;
    if (chosen.child && Game::kUsesRave && is_first_of_two(chosen)) return false;
    float rival = -1;
    for (const Edge& edge : edges(root_)) {
      if (&edge != &chosen && !loses(edge, game_.mover())) rival = std::max(rival, edge.visits);
    }
    return rival < 0 ? done > 200 : chosen.visits - rival > left;
  }

  bool is_first_of_two(const Edge& edge) const { return nodes_[edge.child].mover == game_.mover(); }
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
      if (!edge->child && is_ripe(*edge)) edge->child = expand(walker_);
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
    if (edges_.size() + kRoomForAWalk > kMaxEdges) return false;
    return walker_.is_mid_move() || edge.visits >= params_.expand;
  }

  Edge* select(int index) {
    Node& node = nodes_[index];
    if (index == root_ || node.visits >= params_.widen) node.open_count = node.edge_count;
    const float urge = params_.explore * std::sqrt(node.visits + 1);
    const float untried = node.mean() - params_.caution;
    Edge *chosen = first_edge(index), *last = chosen + node.open_count;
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
    if (!loses(*chosen, node.mover) || node.open_count == node.edge_count) return chosen;
    node.open_count = node.edge_count;
    return select(index);
  }

  int expand(const Game& game) {
    choices_.clear();
    game.list(choices_);
    ranked_.clear();
    for (const Choice& choice : choices_) {
      ranked_.emplace_back(-choice.appeal(game.prior_weights()), ranked_.size());
    }
    const int open = std::min<int>(ranked_.size(), params_.width);
    sorted_ = ranked_;
    std::nth_element(sorted_.begin(), sorted_.begin() + open - 1, sorted_.end());
    const auto last_open = sorted_[open - 1];
    const float least = std::min_element(sorted_.begin(), sorted_.begin() + open)->first;

    // The open steps come first. Each part keeps the game's order, which is the same everywhere.
    const int first = edges_.size(), count = Game::kListsEveryMove ? ranked_.size() : open;
    nodes_.push_back({first, count, open, game.mover()});
    edges_.resize(first + count);
    int places[2] = {first + open, first};
    float total = 0;
    for (const auto& rank : ranked_) {
      const bool is_open = rank <= last_open;
      if (!is_open && !Game::kListsEveryMove) continue;
      Edge& edge = edges_[places[is_open]++];
      total += edge.prior = exponential((least - rank.first) * params_.sharpness);
      edge.step = choices_[rank.second].step;
      edge.rave_cell = choices_[rank.second].rave_cell;
    }
    for (int i = first; i < first + count; ++i) edges_[i].prior /= total;
    if constexpr (Game::kUsesRave) inherit_rave(nodes_.size() - 1);
    return nodes_.size() - 1;
  }

  // A cell that was good for this seat a move ago is likely to be good still.
  void inherit_rave(int index) {
    const int mover = nodes_[index].mover;
    float expected = 0.5f;
    std::array<float, Game::kRaveCells> gain{};
    if (!path_.empty()) {
      const Visit& last = path_.back();
      expected = nodes_[last.node].mover == mover ? mean(*last.edge) : 1 - mean(*last.edge);
    }
    for (int i = static_cast<int>(path_.size()) - 1; i >= 0; --i) {
      const Node& earlier = nodes_[path_[i].node];
      if (earlier.mover != mover || earlier.edge_count < nodes_[index].edge_count) continue;
      for (const Edge& edge : edges(path_[i].node)) {
        // A mean of few results says little.
        const float lead = edge.rave_points - edge.rave_visits * earlier.mean();
        gain[edge.rave_cell] = lead / (edge.rave_visits + params_.inherit);
      }
      break;
    }
    for (Edge* edge = first_edge(index); edge != edges(index).last; ++edge) {
      edge->rave_visits = 4 + params_.inherit;
      edge->rave_points = edge->rave_visits * expected + params_.inherit * gain[edge->rave_cell];
    }
  }

  void credit(float first_points) {
    for (const auto& [index, taken] : path_) {
      Node& node = nodes_[index];
      const float points = for_seat(node.mover, first_points);
      node.visits += 1, node.points += points;
      taken->visits += 1, taken->points += points;
      if constexpr (Game::kUsesRave) {
        for (Edge *edge = first_edge(index), *last = edge + node.open_count; edge != last; ++edge) {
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
  std::vector<std::pair<float, int>> ranked_, sorted_;
};
