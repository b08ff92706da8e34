#pragma once

// The runs that a report is about, each with its payer and cost.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/grouping.h"
#include "reconciler/answers/caveats.h"
#include "reconciler/billing/money.h"

namespace jobmeter {

// What runs can be chosen by: "user", "queue" and so on.
std::vector<std::string> run_filter_names();

struct RunChoice {
  ReportWindow window;
  Currency unit;                               // Of the costs.
  std::map<std::string, std::string> filters;  // The value wanted, by the filter's name.

  std::optional<std::string> filter(const std::string& name) const;
};

class ChosenRuns {
 public:
  // `database` must have been opened to read.
  ChosenRuns(const Database& database, RunChoice choice);

  const Database& database() const { return database_; }
  const RunChoice& choice() const { return choice_; }

  // `window` is the choice's window or the one before. With `by_node`, each node's CPU time is
  // read.
  void for_each(const ReportWindow& window, bool by_node,
                const std::function<void(const ReportedRun&)>& visit);

  // The jobs that are still running at `time` and not overdue, each with its use up to then.
  void for_each_running(std::int64_t time,
                        const std::function<void(const ReportedRun&)>& visit) const;

  std::string selection() const;  // "Only user lark. "
  // Call after for_each(), which notices if no run matches.
  const Caveats& caveats() const { return caveats_; }

 private:
  const Database& database_;
  RunChoice choice_;
  Caveats caveats_;
};

}  // namespace jobmeter
