#pragma once

// All that the reconciler knows of one scheduler. main.cpp lists them.

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "reconciler/analysis/selftest_scenario.h"
#include "reconciler/model/scheduler_words.h"
#include "reconciler/schedulers/exporter.h"
#include "reconciler/schedulers/job_submitter.h"
#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

struct Scheduler {
  std::string name;  // Stored with each of its clusters.
  std::shared_ptr<const LogFormat> log;
  selftest::ScriptWords script_words;
  std::function<std::unique_ptr<selftest::JobSubmitter>(const selftest::Submission&)> submitter;
  SchedulerWords words;
  std::optional<Exporter> exporter;
};

using Schedulers = std::vector<Scheduler>;

inline const Scheduler& scheduler_named(const Schedulers& schedulers, const std::string& name) {
  const auto found = std::ranges::find(schedulers, name, &Scheduler::name);
  if (found == schedulers.end()) throw std::runtime_error("there is no scheduler '" + name + "'");
  return *found;
}

// The stored cluster, with its scheduler's LogRules filled in.
inline Cluster with_rules(Cluster cluster, const LogFormat& format) {
  cluster.rules = format.traits().rules;
  return cluster;
}

}  // namespace jobmeter
