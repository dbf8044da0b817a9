// Learns the priors, and Quitapon's network, from games that the search plays against itself. The
// priors learn to foresee the search's visits, and the network to foresee its scores.
#pragma once

#include <deque>

#include "../connection/position.hpp"
#include "../quitapon/position.hpp"
#include "../search.hpp"

// Gradient descent in which each weight's steps shrink as its gradients add up.
class AdaGrad {
 public:
  AdaGrad(Weights& weights, float rate) : weights_(weights), rate_(rate) {}

  void add(int index, float gradient) { gradient_[index] += gradient; }

  void step() {
    for (size_t i = 0; i < weights_.size(); ++i) {
      squares_[i] += gradient_[i] * gradient_[i];
      weights_[i] += rate_ * gradient_[i] / std::sqrt(squares_[i] + 1);
      gradient_[i] = 0;
    }
  }

 private:
  Weights& weights_;
  float rate_;
  Weights gradient_ = Weights(weights_.size()), squares_ = gradient_;
};

struct PriorLesson {
  std::vector<Choice> choices;
  std::vector<float> shares;  // Each choice's share of the visits.
};

struct ValueLesson {
  quitapon::Outlook::Inputs inputs;
  int mover;
  float points;
};

// What one game teaches.
template <class Game>
class Recorder {
 public:
  std::deque<PriorLesson> priors;
  std::deque<ValueLesson> values;

  Recorder(const Params& params, int nodes) : params_(params), nodes_(nodes) {}

  // Returns the first seat's points. The first steps are random, so that games differ.
  float play(const Game& start, int random_steps, Random& random) {
    Search<Game> search(start, params_);
    const Game& game = search.game();
    const size_t first_value = values.size();
    for (int played = 0; game.result() == kUndecided; ++played) {
      if (played < random_steps) {
        std::vector<Choice> choices;
        game.list(choices);
        search.advance(choices[random.below(choices.size())].step);
        continue;
      }
      if (!game.is_mid_move()) search.run(Budget(nodes_), random);
      const float points = search.expected_points();
      const float certainty = std::abs(2 * points - 1);
      if (certainty > (Game::kUsesRave ? 0.9f : 0.999f)) {
        return look_back(first_value, game.mover() ? 1 - points : points);
      }
      note_priors(search);
      if constexpr (!Game::kUsesRave) {
        values.push_back({quitapon::Outlook(game).inputs(), game.mover(), points});
      }
      search.advance(random.below(8) ? search.best(search.root()).step : sampled(search, random));
    }
    return look_back(first_value, points_of(game.result()));
  }

 private:
  static int sampled(const Search<Game>& search, Random& random) {
    float ticket = random.fraction() * search.node(search.root()).visits;
    for (const Edge& edge : search.edges(search.root())) {
      if ((ticket -= edge.visits) < 0 && edge.proved == kUndecided) return edge.step;
    }
    return search.best(search.root()).step;
  }

  void note_priors(const Search<Game>& search) {
    PriorLesson lesson;
    search.game().list(lesson.choices);
    lesson.shares.resize(lesson.choices.size());
    float total = 0;
    for (const Edge& edge : search.edges(search.root())) {
      if (!edge.visits || edge.proved == win_for(1 - search.game().mover())) continue;
      size_t place = 0;
      while (lesson.choices[place].step != edge.step) ++place;
      total += lesson.shares[place] = edge.visits;
    }
    for (float& share : lesson.shares) share /= total;
    if (total && lesson.choices.size() > 1) priors.push_back(std::move(lesson));
  }

  // Blends each score with those that followed it, and at last with the result.
  float look_back(size_t first_value, float first_points) {
    constexpr float kLater = 0.8f;
    float later = first_points;
    for (size_t i = values.size(); i-- > first_value;) {
      ValueLesson& lesson = values[i];
      later = kLater * later + (1 - kLater) * (lesson.mover ? 1 - lesson.points : lesson.points);
      lesson.points = lesson.mover ? 1 - later : later;
    }
    return first_points;
  }

  Params params_;
  int nodes_;
};

constexpr int kLessonsInABatch = 32;

// Returns the mean cross-entropy.
inline float fit_priors(Weights& weights, const std::deque<PriorLesson>& lessons, int count,
                        Random& random) {
  AdaGrad descent(weights, 0.1f);
  std::vector<float> odds;
  double loss = 0;
  for (int i = 1; i <= count; ++i) {
    const PriorLesson& lesson = lessons[random.below(lessons.size())];
    float total = 0;
    odds.clear();
    for (const Choice& choice : lesson.choices) {
      total += odds.emplace_back(exponential(choice.appeal(weights)));
    }
    for (size_t c = 0; c < odds.size(); ++c) {
      const Choice& choice = lesson.choices[c];
      const float error = lesson.shares[c] - odds[c] / total;
      for (int f = 0; f < choice.count; ++f) descent.add(choice.features[f], error);
      if (lesson.shares[c]) loss -= lesson.shares[c] * std::log(odds[c] / total);
    }
    if (i % kLessonsInABatch == 0) descent.step();
  }
  for (float& weight : weights) weight *= 0.97f;  // so that rare features stay modest
  return loss / count;
}

// Returns the mean squared error.
inline float fit_value(quitapon::Network& network, const std::deque<ValueLesson>& lessons,
                       int count, Random& random) {
  using quitapon::Network;
  AdaGrad descent(network.weights, 0.04f);
  double loss = 0;
  for (int i = 1; i <= count; ++i) {
    const ValueLesson& lesson = lessons[random.below(lessons.size())];
    const Network::Hidden hidden = network.hidden(lesson.inputs);
    const float error = lesson.points - network.points(lesson.inputs, hidden);
    loss += error * error;
    for (int h = 0; h < Network::kHidden; ++h) {
      if (hidden[h] <= 0) continue;
      const float back = error * network.weights[Network::kOutputs + h];
      descent.add(Network::kOutputs + h, error * hidden[h]);
      descent.add(Network::kBiases + h, back);
      for (size_t input = 0; input < lesson.inputs.size(); ++input) {
        descent.add(input * Network::kHidden + h, back * lesson.inputs[input]);
      }
    }
    if (i % kLessonsInABatch == 0) descent.step();
  }
  return loss / count;
}
