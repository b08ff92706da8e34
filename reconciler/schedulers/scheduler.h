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
#include "reconciler/schedulers/account_client.h"
#include "reconciler/schedulers/exporter.h"
#include "reconciler/schedulers/job_submitter.h"
#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

struct QueueTarget {
  std::string server;  // Empty for the usual one.
  std::string folder;  // Of the program. Empty to look for it.
};

// For a scheduler whose queued jobs have to reserve their charge.
struct QueueReader {
  std::string name;  // Of the program, and of the config key.
  // Nothing if the program is not there. Throws std::runtime_error unless the answer is whole.
  std::function<std::optional<std::vector<QueuedJob>>(const QueueTarget&)> read;
};

struct Scheduler {
  std::string name;  // Stored with each of its clusters.
  std::shared_ptr<const LogFormat> log;
  selftest::ScriptWords script_words;
  std::function<std::unique_ptr<selftest::JobSubmitter>(const selftest::Submission&)> submitter;
  SchedulerWords words;
  std::optional<Exporter> exporter;
  std::optional<AccountKeeper> accounts;  // Its programs are found as the exporter's are.
  std::optional<QueueReader> queue;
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
