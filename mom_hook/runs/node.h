#pragma once

#include <memory>

#include "mom_hook/config/config.h"
#include "mom_hook/runs/scheduler.h"
#include "mom_hook/runs/store.h"

namespace jobmeter::node {

// What every step in a run's life works with.
struct Node {
  Node(Config settings, std::unique_ptr<const Scheduler> its_scheduler)
      : config(std::move(settings)), store(config.state_dir), scheduler(std::move(its_scheduler)) {}

  Config config;
  RunStore store;
  std::unique_ptr<const Scheduler> scheduler;
};

}  // namespace jobmeter::node
