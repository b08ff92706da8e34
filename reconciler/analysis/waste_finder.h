// The most wasteful runs of a report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/use_part.h"

namespace jobmeter {

struct WastefulRun {
  std::string run_key;
  std::string cluster;
  std::string user;
  std::string payer;
  std::string job_name;
  std::optional<std::int64_t> core_count;
  std::int64_t walltime_s = 0;
  std::optional<std::int64_t> cput_s;
  Evidence cput_source = Evidence::kUnknown;
  std::optional<Cost> cost;
  std::optional<Cost> idle_cost;
  Waste waste;
  double weight = 0;
  std::int64_t start_time = 0;

  std::string wasted() const;  // Such as "cores,memory".
};

class WasteFinder {
 public:
  explicit WasteFinder(std::size_t limit) : limit_(limit) {}

  // A run is kept if it is among the `limit` worst. A sum is only noted for sums_to_open().
  void add(const UsePart& part);
  // The sums whose runs may be among the worst, and so have to be added one by one.
  std::vector<std::int64_t> sums_to_open() const;

  // The largest waste first.
  std::vector<WastefulRun> worst() const;

 private:
  struct WorstOfSum {
    double weight = 0;
    std::int64_t sum_id = 0;
  };

  std::size_t limit_;
  std::vector<WastefulRun> heap_;  // The least waste on top.
  std::vector<WorstOfSum> sums_;
};

}  // namespace jobmeter
