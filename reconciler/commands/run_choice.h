#pragma once

// The runs that a decision is about.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/commands/command.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct ChosenRun {
  DecidedRun decided;
  std::string user;
  std::int64_t end_time = 0;
  bool suspect = false;
  bool unsettled = false;
  Charge charge;
};

// The runs that the operands name. Throws if an operand names no run, or several without
// --all-runs.
std::vector<ChosenRun> named_runs(const Database& database, const Arguments& arguments);

// The runs that --node and --slowed choose in the period.
std::vector<ChosenRun> runs_on_nodes(const Database& database, const Arguments& arguments);

// The runs that are held, wholly or in part, until they are accepted.
std::vector<ChosenRun> held_runs(const Database& database);

// Which of the flags suspect, unsettled and other_work cause the run to be held, with commas
// between.
std::string why_held(const ChosenRun& run);

}  // namespace jobmeter
