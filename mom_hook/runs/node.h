#pragma once

#include "mom_hook/config/config.h"
#include "mom_hook/runs/store.h"

namespace jobmeter::node {

// What every step in a run's life works with.
struct Node {
  explicit Node(Config settings) : config(std::move(settings)), store(config.state_dir) {}

  Config config;
  RunStore store;
};

}  // namespace jobmeter::node
