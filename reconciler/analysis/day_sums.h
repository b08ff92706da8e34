// Sums up the runs that ended on one day, so that a report need not read them.
//
// Runs with the same UseKey started on the same day too. Their use is kept in up to three parts: of
// that first day, of the whole days in between, and of the last day. Each part lies evenly over its
// days, so any period of whole days gets what it would get from the runs.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reconciler/analysis/use_part.h"
#include "reconciler/model/calendar.h"

namespace jobmeter {

// The earliest start of a run on each node, by the cluster's id and the node's name.
using FirstStarts = std::map<std::int64_t, std::unordered_map<std::string, std::int64_t>>;

void note_first_start(FirstStarts& starts, std::int64_t cluster_id, std::string_view host,
                      std::int64_t time);

class DaySums {
 public:
  struct Sums {
    std::vector<std::int64_t> run_ids;
    // By their key and the start of their `spread`, which is 0 for the last day's.
    std::map<std::pair<UseKey, std::int64_t>, UsePart> parts;
  };
  using Rows = std::map<std::pair<std::string_view, std::string_view>, Sums>;  // By user and payer.

  // It refers to `policy`.
  DaySums(Period day, const Calendar& calendar, const Policy& policy)
      : day_(day), calendar_(calendar), policy_(policy) {}
  DaySums(const DaySums&) = delete;
  DaySums& operator=(const DaySums&) = delete;
  ~DaySums() = default;

  void add(const ReportedRun& run, const Charge& charge);

  Period day() const { return day_; }
  const Rows& rows() const { return rows_; }
  const FirstStarts& first_starts() const { return first_starts_; }

 private:
  std::string_view kept(std::string_view text);
  UsePart& part_for(Sums& sums, Period spread);

  Period day_;
  const Calendar& calendar_;
  const Policy& policy_;
  std::set<std::string, std::less<>> texts_;
  UsePart one_;  // Of the run that is being added.
  Rows rows_;
  FirstStarts first_starts_;
};

}  // namespace jobmeter
