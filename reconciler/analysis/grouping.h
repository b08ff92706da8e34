// Divides use among the rows of a report.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/analysis/report_keys.h"
#include "reconciler/analysis/use_part.h"
#include "reconciler/model/calendar.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {

// What a report covers.
struct ReportWindow {
  Period period;
  bool at_end = false;  // A run counts wholly when it ends, instead of over the time it lasted.
};

// The period of equal length just before: in months if `period` is whole months, else in days.
Period period_before(Period period, const Calendar& calendar);

// How many months `period` has. Nothing unless it is whole months.
std::optional<int> whole_months_in(Period period, const Calendar& calendar);

// The share of a part that lies in the window.
Share share_in(const ReportWindow& window, const UsePart& part);

// The share of a part that falls to one row.
struct Portion : Share {
  std::array<std::string_view, kMostKeys> keys;  // Empty where the part has none.
};

class Grouping {
 public:
  Grouping(ReportKeys keys, const ReportWindow& window, const Calendar& calendar,
           const Payers& payers);

  // The portions are valid until the next call.
  const std::vector<Portion>& portions_of(const UsePart& part);

  // Nodes that the last portions_of() gave a longer name, as when n1.rackb turns up beside
  // n1.racka.
  const std::map<std::string, std::string>& new_names() const { return new_names_; }

 private:
  struct Day {
    Period period;
    std::string date;
  };

  std::string_view value_of(const ReportKey& key, const UsePart& part) const;
  void divide_by_time(const UsePart& part, const Portion& whole);
  void divide_by_node(const ReportedRun& run, std::size_t place);
  void meet_host(std::string_view host);
  const Day& day_around(std::int64_t time);

  ReportKeys keys_;
  ReportWindow window_;
  const Calendar& calendar_;
  const Payers& payers_;
  std::map<std::int64_t, Day> days_;  // By their end.
  NodeNames node_names_;
  std::map<std::string, std::string, std::less<>> names_by_host_;
  std::map<std::string, std::string> new_names_;
  std::vector<Portion> portions_;
};

}  // namespace jobmeter
