#include "reconciler/analysis/usage.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "reconciler/analysis/run_notes.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

double as_real(std::optional<std::int64_t> seconds) {
  return static_cast<double>(seconds.value_or(0));
}

void set_cpu_time(Usage& usage, const ReportedRun& run) {
  const double cpu_s = as_real(run.cput_s);
  usage.cpu_s.add(cpu_s);
  usage.cpu_s_in_log = as_real(run.valid_logged_cput_s);
  const auto beyond_log = [&](std::optional<std::int64_t> seconds) {
    return std::max(as_real(seconds) - usage.cpu_s_in_log, 0.0);
  };
  if (run.cput_source == Evidence::kLogged) {
    usage.logged_cpu_s = cpu_s;
  } else if (run.cput_source == Evidence::kEstimated) {
    usage.estimated_cpu_s = cpu_s;
    usage.missed.estimated_s = beyond_log(run.cput_s);
    usage.missed.estimated_low_s = beyond_log(run.estimate_low_s);
    usage.missed.estimated_high_s = beyond_log(run.estimate_high_s);
  } else {
    usage.measured_cpu_s = cpu_s;
    usage.missed.measured_s = beyond_log(run.cput_s);
  }
  usage.missed.runs = cpu_s > usage.cpu_s_in_log ? 1 : 0;
  if (run.core_s) {
    usage.rated_core_s = as_real(run.usable_s(*run.core_s));
    usage.rated_cpu_s = cpu_s;
  }
}

void add_figure(double& sum, double more, double share) { sum += more * share; }

void add_figure(std::int64_t& sum, std::int64_t more, double share) { sum += share > 0 ? more : 0; }

void add_figure(Sum& sum, const Sum& more, double share) {
  if (more.value) sum.add(*more.value * share);
}

}  // namespace

Usage usage_of(const ReportedRun& run) {
  Usage usage{.runs = 1, .core_s = {run.core_s}, .gpu_s = {run.gpu_s}};
  if (run.wait_s >= 0) {
    usage.wait_s = as_real(run.wait_s);
    usage.waits = 1;
  }
  if (run.cput_s) {
    set_cpu_time(usage, run);
  } else {
    usage.unknown_cpu_core_s = as_real(run.core_s);
  }
  if (run.energy_j) {
    usage.energy_j.add(*run.energy_j);
    if (run.energy_source == Evidence::kLogged) usage.logged_energy_j = *run.energy_j;
    usage.metered_core_s = as_real(run.core_s);
  }
  if (run.co2e_g) {
    usage.co2e_g.add(*run.co2e_g);
    usage.co2e_energy_j.emplace(run.energy_scope, run.energy_j.value_or(0));
  }
  return usage;
}

Cost part_of(Cost cost, double share) {
  if (share == 1) return cost;
  return {static_cast<__int128>(static_cast<long double>(cost.parts) * share)};
}

void Usage::add(const Usage& other, const Share& share) {
  const double at_end = share.ends ? 1 : 0;
  for_each_figure(
      [&](Divided how, auto& sum, const auto& more) {
        add_figure(sum, more,
                   how == Divided::kByTime  ? share.of_time
                   : how == Divided::kByCpu ? share.of_cpu
                                            : at_end);
      },
      *this, other);
  for (const auto& [scope, joules] : other.co2e_energy_j)
    co2e_energy_j[scope] += joules * share.of_time;
  if (other.cost) add_if_known(cost, part_of(*other.cost, share.of_time));
  if (share.ends) add_if_known(waste.idle_cost, other.waste.idle_cost);
}

std::optional<double> Usage::estimated_share() const {
  return ratio(estimated_cpu_s, cpu_s.or_zero());
}

std::optional<double> Usage::metered_share() const {
  return ratio(metered_core_s, core_s.or_zero());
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
                                 fmt::join(parts, "; "), format_share(metered_share().value_or(0)));
  if (without_factor_j / kJoulesPerKwh >= 0.005)
    text += fmt::format(" Another {:.2f} kWh have no factor.", without_factor_j / kJoulesPerKwh);
  return text;
}

std::optional<double> ratio(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

}  // namespace jobmeter
