#pragma once

// The report for management: one page of figures and charts.

#include <array>
#include <string>

#include "reconciler/analysis/slow_node_report.h"
#include "reconciler/output/report_tables.h"

namespace jobmeter {

class ReportPage {
 public:
  ReportPage(GroupBy by, const Scope& scope, const Calendar& calendar, Utilisation utilisation);

  void add(const ReportedRun& run);

  // `selection` says which runs were added, if not all. `before` is of the previous period, or
  // null.
  std::string html(const std::string& selection, const Currency& currency,
                   const SlowNodeReport& slow_nodes, const ReportPage* before) const;

 private:
  struct Headline {
    std::string name;
    std::string value;
    std::string remark;
    bool is_known = true;
  };

  std::vector<Headline> headlines(const Currency& currency) const;
  std::string figures(const Currency& currency, const ReportPage* before) const;
  std::string charts(const SlowNodeReport& slow_nodes, const ReportPage* before) const;
  std::vector<std::pair<std::string, Usage>> timeline() const;

  Scope scope_;
  const Calendar& calendar_;
  UsageTable chosen_;
  UsageTable days_;
  UsageTable months_;
  UsageTable users_;
  UsageTable diagnoses_;
  UsageTable outcomes_;
  UsageTable parents_;
  bool has_parents_ = false;
  Utilisation utilisation_;
  Waits waits_;
  WasteFinder waste_;
  // Core hours by tenth of efficiency, and by whether CPU time is measured, logged or estimated.
  std::array<std::array<double, 3>, 10> efficiencies_{};
};

}  // namespace jobmeter
