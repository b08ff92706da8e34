#include "reconciler/analysis/utilisation.h"

#include <algorithm>
#include <utility>

namespace jobmeter {
namespace {

// A day's parts never add up to more than its capacity. What runs held was not down, though an
// outage may be given in whole days, and reservations may overlap.
void split_capacity(UtilisationRow& row, const CapacityOfDay& capacity, bool has_all_runs) {
  row.capacity_core_s = capacity.all;
  row.down_core_s = capacity.down;
  row.reserved_core_s = capacity.reserved;
  if (!capacity.all) return;
  double rest = std::max(*capacity.all - row.occupied_core_s, 0.0);
  for (std::optional<double>* part : {&row.down_core_s, &row.reserved_core_s}) {
    if (*part) *part = std::min(**part, rest);
    rest -= part->value_or(0);
  }
  if (has_all_runs && row.down_core_s && row.reserved_core_s) row.idle_core_s = rest;
}

void add_day(UtilisationRow& row, const UtilisationRow& day) {
  if (row.first_day.empty()) {
    row = day;
    return;
  }
  row.last_day = day.last_day;
  for (const auto part : {&UtilisationRow::capacity_core_s, &UtilisationRow::capacity_gpu_s,
                          &UtilisationRow::down_core_s, &UtilisationRow::reserved_core_s,
                          &UtilisationRow::idle_core_s})
    row.*part = row.*part && day.*part ? std::optional(*(row.*part) + *(day.*part)) : std::nullopt;
  row.occupied_core_s += day.occupied_core_s;
  row.running_core_s += day.running_core_s;
  row.gpu_s += day.gpu_s;
  if (day.cpu_s) row.cpu_s = row.cpu_s.value_or(0) + *day.cpu_s;
}

// Where nothing ran, no CPU time was used.
UtilisationRow finished_row(UtilisationRow row) {
  if (row.occupied_core_s == 0) row.cpu_s = row.cpu_s.value_or(0);
  return row;
}

}  // namespace

std::optional<double> UtilisationRow::net_share_occupied() const {
  constexpr double kErrorOfSumsS = 0.5;
  if (!capacity_core_s || !down_core_s || *capacity_core_s - *down_core_s < kErrorOfSumsS)
    return std::nullopt;
  return occupied_core_s / (*capacity_core_s - *down_core_s);
}

// The period may end at this very moment. The sums of runs are of whole days.
Utilisation::Utilisation(CapacityFacts facts, Period period, const Calendar& calendar,
                         const Payers& payers, bool has_all_runs)
    : capacity_(std::move(facts)),
      period_(period),
      calendar_(calendar),
      has_all_runs_(has_all_runs),
      ended_({{GroupBy::kDay}},
             {{period.begin, period.length_s() > 0 ? calendar.day_around(period.end - 1).end : 0}},
             calendar, payers),
      running_({{GroupBy::kDay}}, {period}, calendar, payers) {}

std::vector<UtilisationRow> Utilisation::days() const {
  const std::vector<Period> times = calendar_.days_in(period_);
  const std::vector<CapacityOfDay> capacities = capacity_.of_days(times);
  std::vector<UtilisationRow> rows;
  rows.reserve(times.size());
  for (const Period time : times) {
    const std::string date = calendar_.day(time.begin);
    UtilisationRow row{date, date};
    if (const auto gpus = capacity_.stated().gpus)
      row.capacity_gpu_s = static_cast<double>(*gpus) * static_cast<double>(time.length_s());
    for (const UsageTable* table : {&ended_, &running_}) {
      const Usage* found = table->row(date);
      if (found == nullptr) continue;
      row.occupied_core_s += found->occupied_core_s;
      row.gpu_s += found->gpu_s.or_zero();
      if (table == &ended_) row.cpu_s = found->cpu_s.value;
      if (table == &running_) row.running_core_s = found->occupied_core_s;
    }
    split_capacity(row, capacities[rows.size()], has_all_runs_);
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<UtilisationRow> Utilisation::rows(const ReportKey& by) const {
  std::vector<UtilisationRow> found;
  for (const UtilisationRow& day : days()) {
    if (found.empty() || by.of_date(found.back().first_day) != by.of_date(day.first_day))
      found.emplace_back();
    add_day(found.back(), day);
  }
  std::ranges::transform(found, found.begin(), finished_row);
  return found;
}

UtilisationRow Utilisation::total() const {
  UtilisationRow row;
  for (const UtilisationRow& day : days()) add_day(row, day);
  return finished_row(row);
}

}  // namespace jobmeter
