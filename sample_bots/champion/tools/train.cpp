// Trains the files in weights/. README.md has the commands that made them.

#include <iostream>

#include "files.hpp"
#include "learn_playouts.hpp"
#include "self_play.hpp"

namespace {

// A round plays `games` games, and then learns from the last few rounds.
struct Schedule {
  int rounds, games, nodes;
};

constexpr int kRoundsKept = 4, kPasses = 3;

template <class Lessons>
void keep_latest(Lessons& lessons, size_t before) {
  const size_t kept = kRoundsKept * (lessons.size() - before);
  while (lessons.size() > kept) lessons.pop_front();
}

void train_connection(const std::string& name, const Schedule& schedule) {
  const bool has_tiles = name == "triangle";
  Weights& priors = connection::knowledge_of(has_tiles).priors;
  Recorder<connection::Position> recorder(has_tiles ? AllParams().triangle : AllParams().quadrex,
                                          schedule.nodes);
  Random random(schedule.nodes);
  for (int round = 1; round <= schedule.rounds; ++round) {
    const size_t before = recorder.priors.size();
    for (int game = 0; game < schedule.games; ++game) {
      const int size = 9 + 2 * (game % (has_tiles ? 4 : 6));
      recorder.play({size, has_tiles}, (1 + random.below(3)) * (1 + has_tiles), random);
    }
    keep_latest(recorder.priors, before);
    const int count = recorder.priors.size();
    const float loss = fit_priors(priors, recorder.priors, kPasses * count, random);
    std::cout << "round " << round << ": " << count << " positions, loss " << loss << std::endl;
    write_weights(name + "_priors", priors);
  }
}

void train_quitapon(const std::string& name, const Schedule& schedule) {
  const bool every_turn = name == "every_turn";
  auto& [network, priors] = quitapon::knowledge_of(every_turn);
  Recorder<quitapon::Position> recorder(AllParams().quitapon, schedule.nodes);
  Random random(schedule.nodes);
  if (std::all_of(network.weights.begin(), network.weights.end(), [](float w) { return !w; })) {
    for (float& weight : network.weights) weight = (random.fraction() - 0.5f) / 4;
  }
  for (int round = 1; round <= schedule.rounds; ++round) {
    const size_t priors_before = recorder.priors.size(), values_before = recorder.values.size();
    int results[3] = {};
    for (int game = 0; game < schedule.games; ++game) {
      const quitapon::Position start({game % 10 ? 2 : 3, every_turn, 120});
      ++results[std::lround(2 * recorder.play(start, random.below(7), random))];
    }
    keep_latest(recorder.priors, priors_before);
    keep_latest(recorder.values, values_before);
    const int count = recorder.values.size();
    const float loss = fit_priors(priors, recorder.priors, count, random);
    const float error = fit_value(network, recorder.values, kPasses * count, random);
    std::cout << "round " << round << ": " << count << " positions, loss " << loss << ", error "
              << error << "; first " << results[2] << ", second " << results[0] << ", drawn "
              << results[1] << std::endl;
    write_weights(name + "_priors", priors);
    write_weights(name + "_value", network.weights);
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments, arguments + count);
  const std::string name = count == 5 ? words[1] : "";
  const bool is_connection = name == "quadrex" || name == "triangle";
  if (is_connection && words[2] == "playouts") {
    PlayoutLearner learner(name == "triangle", std::stof(words[4]));
    write_weights(name + "_playouts", learner.learn(std::stoi(words[3])));
  } else if (is_connection || name == "after_line" || name == "every_turn") {
    const Schedule schedule{std::stoi(words[2]), std::stoi(words[3]), std::stoi(words[4])};
    (is_connection ? train_connection : train_quitapon)(name, schedule);
  } else {
    std::cerr << "usage: train quadrex|triangle playouts GAMES VARIETY\n"
                 "       train quadrex|triangle|after_line|every_turn ROUNDS GAMES NODES\n";
    return EXIT_FAILURE;
  }
}
