#pragma once

// What became of a cluster's capacity: it was used, reserved, down or idle.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/capacity.h"
#include "reconciler/analysis/usage_table.h"

namespace jobmeter {

struct UtilisationRow {
  std::string first_day;
  std::string last_day;
  std::optional<double> capacity_core_s;
  std::optional<double> capacity_gpu_s;
  double occupied_core_s = 0;
  double running_core_s = 0;  // A part of that.
  double gpu_s = 0;
  std::optional<double> cpu_s;  // Of the runs that have ended.
  std::optional<double> down_core_s;
  std::optional<double> reserved_core_s;  // Held for a reservation, and not used.
  std::optional<double> idle_core_s;

  std::optional<double> share_of_capacity(std::optional<double> core_s) const {
    return core_s ? ratio(*core_s, capacity_core_s.value_or(0)) : std::nullopt;
  }
  std::optional<double> share_occupied() const { return share_of_capacity(occupied_core_s); }
  // Of the capacity that was up.
  std::optional<double> net_share_occupied() const;
};

class Utilisation {
 public:
  // `period` is the part of a report's period that the logs cover, and may be empty. Unless all
  // the cluster's runs are added, the rest of its capacity is not known to be idle.
  Utilisation(CapacityFacts facts, Period period, const Calendar& calendar, const Payers& payers,
              bool has_all_runs);

  void add(const UsePart& part) { ended_.add(part); }
  void add_running(const UsePart& job) { running_.add(job); }  // With its use up to now.
  // A run shows that its node was there.
  void note_run_on(std::string_view cluster, std::string_view host, std::int64_t start_time) {
    capacity_.note_run_on(cluster, host, start_time);
  }

  // Of every day, month or year, idle ones too.
  std::vector<UtilisationRow> rows(const ReportKey& by) const;
  UtilisationRow total() const;

  const Capacity& capacity() const { return capacity_; }

 private:
  std::vector<UtilisationRow> days() const;

  Capacity capacity_;
  Period period_;
  const Calendar& calendar_;
  bool has_all_runs_;
  UsageTable ended_;
  UsageTable running_;
};

}  // namespace jobmeter
