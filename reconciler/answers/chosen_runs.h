#pragma once

// The runs that a report is about, with their payers and costs.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/usage_table.h"
#include "reconciler/analysis/waste_finder.h"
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

inline constexpr const char* kNoRunMatches = "no run matches";

using PartVisitor = std::function<void(const UsePart&)>;

// What a report needs beyond the usual. The sums by day have neither of the first two, which
// therefore make it read every run.
struct Detail {
  bool of_each_run = false;  // With its nodes' CPU time.
  WasteRule waste_rule;
  PartVisitor before_choosing;  // It gets every part, without its costs.
};

class ChosenRuns {
 public:
  // `database` must have been opened to read.
  ChosenRuns(const Database& database, RunChoice choice);

  const Database& database() const { return database_; }
  const RunChoice& choice() const { return choice_; }

  // `window` is the choice's window or the one before. Some parts may have no share in it.
  void for_each(const ReportWindow& window, const Detail& detail, const PartVisitor& visit);
  UsageTable usage_by(const ReportKeys& keys, const ReportWindow& window,
                      const WasteRule& rule = {});
  // Call after for_each() has given `finder` the parts that end in the window.
  void add_worst_runs(WasteFinder& finder) const;

  // The jobs that are running and not due before `due_after`, each with full use up to `time`.
  void for_each_running(std::int64_t time, std::int64_t due_after, const Detail& detail,
                        const PartVisitor& visit) const;
  // The same with what their nodes have measured so far.
  void for_each_running_as_measured(std::int64_t now, const WasteRule& rule,
                                    const PartVisitor& visit) const;

  std::string selection() const;  // "Only user lark. "
  // Call after for_each(), which notices if no run matches.
  const Caveats& caveats() const { return caveats_; }

 private:
  const Database& database_;
  RunChoice choice_;
  Caveats caveats_;
};

}  // namespace jobmeter
