#include "reconciler/analysis/usage.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "reconciler/analysis/run_notes.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

double part_of(std::optional<std::int64_t> seconds, double share) {
  return static_cast<double>(seconds.value_or(0)) * share;
}

void add_cpu_time(Usage& usage, const ReportedRun& run, const Portion& portion) {
  const double cpu_s = part_of(run.cput_s, portion.cpu_share);
  const double in_log_s = part_of(run.valid_logged_cput_s, portion.cpu_share);
  const auto beyond_log = [&](std::optional<std::int64_t> seconds) {
    return std::max(part_of(seconds, portion.cpu_share) - in_log_s, 0.0);
  };
  usage.cpu_s.add(cpu_s);
  usage.cpu_s_in_log += in_log_s;
  if (run.cput_source == Evidence::kLogged) {
    usage.logged_cpu_s += cpu_s;
  } else if (run.cput_source == Evidence::kEstimated) {
    usage.estimated_cpu_s += cpu_s;
    usage.missed.estimated_s += beyond_log(run.cput_s);
    usage.missed.estimated_low_s += beyond_log(run.estimate_low_s);
    usage.missed.estimated_high_s += beyond_log(run.estimate_high_s);
  } else {
    usage.measured_cpu_s += cpu_s;
    usage.missed.measured_s += beyond_log(run.cput_s);
  }
  if (portion.ends && run.cput_s > run.valid_logged_cput_s.value_or(0)) ++usage.missed.runs;
  if (run.core_s) {
    usage.rated_core_s += part_of(run.usable_s(*run.core_s), portion.share);
    usage.rated_cpu_s += cpu_s;
  }
}

// A whole run's cost stays exact.
Cost part_of(Cost cost, double share) {
  if (share == 1) return cost;
  return {static_cast<__int128>(static_cast<long double>(cost.parts) * share)};
}

}  // namespace

void Usage::add(const ReportedRun& run, const Portion& portion) {
  if (portion.ends) {
    ++runs;
    if (!run.billed) ++unbilled_runs;
    if (run.wait_s && *run.wait_s >= 0) {
      wait_s += static_cast<double>(*run.wait_s);
      ++waits;
    }
  }
  if (run.core_s) core_s.add(part_of(run.core_s, portion.share));
  occupied_core_s += part_of(run.occupied_core_s, portion.share);
  if (run.gpu_s) gpu_s.add(part_of(run.gpu_s, portion.share));
  if (run.cput_s) add_cpu_time(*this, run, portion);
  if (run.energy_j) {
    energy_j.add(*run.energy_j * portion.share);
    if (run.energy_source == Evidence::kLogged) logged_energy_j += *run.energy_j * portion.share;
    metered_core_s += part_of(run.core_s, portion.share);
  }
  if (run.co2e_g) {
    co2e_g.add(*run.co2e_g * portion.share);
    co2e_energy_j[std::string(run.energy_scope)] += run.energy_j.value_or(0) * portion.share;
  }
  if (run.cost) cost = cost.value_or(Cost()) += part_of(*run.cost, portion.share);
}

std::optional<double> Usage::efficiency() const { return ratio(rated_cpu_s, rated_core_s); }

std::optional<double> Usage::mean_wait_s() const {
  return ratio(wait_s, static_cast<double>(waits));
}

std::string Usage::explain_co2e() const {
  if (!co2e_g.value) return "";
  std::vector<std::string> parts;
  parts.reserve(co2e_energy_j.size());
  double without_factor_j = energy_j.or_zero();
  for (const auto& [scope, joules] : co2e_energy_j) {
    parts.push_back(
        fmt::format("{:.2f} kWh for {}", joules / kJoulesPerKwh, meter_scope_in_words(scope)));
    without_factor_j -= joules;
  }
  std::string text = fmt::format("CO2e is of {}. Runs with {} of the core hours were metered.",
                                 fmt::join(parts, "; "),
                                 format_share(ratio(metered_core_s, core_s.or_zero()).value_or(0)));
  if (without_factor_j / kJoulesPerKwh >= 0.005)
    text += fmt::format(" Another {:.2f} kWh have no factor.", without_factor_j / kJoulesPerKwh);
  return text;
}

void UsageTable::add(const ReportedRun& run) {
  const std::vector<Portion>& portions = grouping_.portions_of(run);
  for (const auto& [before, key] : grouping_.new_keys()) {
    auto row = rows_.extract(before);
    if (!row) continue;
    row.key() = key;
    rows_.insert(std::move(row));
  }
  for (const Portion& portion : portions) {
    auto row = rows_.find(portion.key);
    if (row == rows_.end()) row = rows_.emplace(portion.key, Usage()).first;
    row->second.add(run, portion);
  }
  if (!portions.empty()) total_.add(run, portion_in(window_, run));
}

std::optional<double> ratio(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

}  // namespace jobmeter
