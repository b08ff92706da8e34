#pragma once

// Divides a run among the rows of a report.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/analysis/reported_run.h"
#include "reconciler/model/calendar.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/names.h"

namespace jobmeter {

enum class GroupBy : std::uint8_t {
  kUser,
  kGroup,
  kAccount,
  kPayer,
  kQueue,
  kCluster,
  kNode,
  kDay,
  kMonth,
  kDiagnosis,
  kOutcome,
  kApplication,
  kParent,
  kTopPayer,
};
inline constexpr std::array kGroupByNames = {
    "user", "group", "account",   "payer",   "queue",       "cluster", "node",
    "day",  "month", "diagnosis", "outcome", "application", "parent",  "top_payer"};
template <>
inline constexpr Names kNames<GroupBy> = kGroupByNames;
inline bool is_over_time(GroupBy by) { return by == GroupBy::kDay || by == GroupBy::kMonth; }

// What a report covers.
struct ReportWindow {
  Period period;
  bool at_end = false;  // A run counts wholly when it ends, instead of over the time it lasted.
};

// The period of equal length just before: in months if `period` is whole months, else in days.
Period period_before(Period period, const Calendar& calendar);

// The part of a run that falls to one row.
struct Portion {
  std::string_view key;  // Empty where the run has none.
  double share = 1;
  double cpu_share = 1;  // Differs where nodes measured unequal work.
  bool ends = true;      // A run is counted where it ends.
};

// The part of a run that lies in the window.
Portion portion_in(const ReportWindow& window, const ReportedRun& run);

class Grouping {
 public:
  Grouping(GroupBy by, const ReportWindow& window, const Calendar& calendar)
      : by_(by), window_(window), calendar_(calendar) {}

  // The portions are valid until the next call.
  const std::vector<Portion>& portions_of(const ReportedRun& run);

  // Rows that the last portions_of() gave a longer key, as when n1.rackb turns up beside n1.racka.
  const std::map<std::string, std::string>& new_keys() const { return new_keys_; }

 private:
  struct Day {
    Period period;
    std::string date;
  };

  void divide_by_time(const ReportedRun& run);
  void divide_by_node(const ReportedRun& run, const Portion& whole);
  void meet_host(std::string_view host);
  const Day& day_around(std::int64_t time);

  GroupBy by_;
  ReportWindow window_;
  const Calendar& calendar_;
  std::map<std::int64_t, Day> days_;  // By their end.
  NodeNames node_names_;
  std::map<std::string, std::string, std::less<>> keys_by_host_;
  std::map<std::string, std::string> new_keys_;
  std::vector<Portion> portions_;
};

}  // namespace jobmeter
