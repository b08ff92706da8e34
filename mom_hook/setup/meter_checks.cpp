#include "mom_hook/setup/meter_checks.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "mom_hook/meters/reading.h"
#include "schema/node_hardware.h"

namespace jobmeter::node::setup {
namespace {

// Two witnesses agree within a tenth, and this much more.
constexpr double kSlackWatts = 5;
constexpr double kSlackPercent = 10;
constexpr double kSlackMebibytes = 64;

bool witnesses_agree(double one, double other, double slack = 0) {
  return std::abs(one - other) <= std::max(one, other) / 10 + slack;
}

// A meter covers all that one of a lower rank does. Nothing if it is not known what it covers.
std::optional<int> rank_of_scope(std::string_view scope) {
  constexpr std::array kNested = {kScopeCpu, kScopeCpuMemory, kScopeModule, kScopeNode};
  const auto* const found = std::ranges::find(kNested, scope);
  return found != kNested.end() ? std::optional<int>(found - kNested.begin()) : std::nullopt;
}

struct Comparison {
  std::vector<std::string> remarks;
  bool is_confirmed = false;
  bool is_refuted = false;

  void add(bool holds, std::string remark) {
    (holds ? is_confirmed : is_refuted) = true;
    remarks.push_back(std::move(remark));
  }
};

void compare_meters(const TriedMeter& meter, const TriedMeter& other, Comparison& comparison) {
  const auto rank = rank_of_scope(meter.scope);
  const auto other_rank = rank_of_scope(other.scope);
  if (&meter == &other || !other.failure.empty() || !rank || !other_rank) return;
  const bool is_near = witnesses_agree(meter.watts, other.watts, kSlackWatts);
  if (rank == other_rank) {
    return comparison.add(is_near, (is_near ? "agrees with " : "differs from ") + other.name);
  }
  const bool is_above = meter.watts > other.watts;
  const bool is_wider = rank > other_rank;
  const bool holds = is_near || is_above == is_wider;
  comparison.add(holds,
                 fmt::format("{} {}, {} it covers {}", is_above ? "above" : "below", other.name,
                             is_above == is_wider ? "as" : "though", is_wider ? "more" : "less"));
}

Finding judge_meter(const TriedMeter& meter, const MeterTrial& trial) {
  const std::string title =
      fmt::format("{} ({}{})", meter.name, meter.scope, meter.is_in_use ? ", in use" : "");
  const Severity if_wrong = meter.is_in_use ? Severity::kProblem : Severity::kWarning;
  const char* const remedy = meter.is_in_use ? "set `meter` to one that is right, or to none" : "";
  if (!meter.failure.empty()) {
    const bool needs_root = meter.failure == kMeterUnreadable && geteuid() != 0;
    return {if_wrong, fmt::format("{}: {}", title, meter.failure),
            needs_root ? "run this as root" : remedy};
  }
  Comparison comparison;
  for (const TriedMeter& other : trial.meters) compare_meters(meter, other, comparison);
  if (trial.was_loaded && meter.watts < 1.02 * meter.before_w)
    comparison.add(false, "did not rise with the load");
  if (comparison.remarks.empty()) comparison.remarks = {"no second meter to set it against"};
  const std::string text = fmt::format(
      "{}: {}; {}", title,
      trial.was_loaded
          ? fmt::format("{:.1f} W before, {:.1f} W under load", meter.before_w, meter.watts)
          : fmt::format("{:.1f} W", meter.watts),
      fmt::join(comparison.remarks, "; "));
  if (comparison.is_refuted) return {if_wrong, text, remedy};
  return {comparison.is_confirmed ? Severity::kOk : Severity::kWarning, text};
}

void compare_gpu_figure(std::optional<double> ours, std::optional<double> theirs,
                        std::string_view unit, double slack, Comparison& comparison) {
  if (!ours && !theirs) return;
  const auto number = [&](std::optional<double> value) {
    return value ? fmt::format("{:.{}f}", *value, unit == " W" ? 1 : 0) : "unknown";
  };
  std::string remark = fmt::format("{}{} (nvidia-smi {})", number(ours), unit, number(theirs));
  if (!theirs) return comparison.remarks.push_back(fmt::format("{}{}", number(ours), unit));
  comparison.add(ours && witnesses_agree(*ours, *theirs, slack), std::move(remark));
}

Finding judge_gpu(const TriedGpu& gpu, std::size_t number) {
  const std::string title = fmt::format("{}{}{}", number, gpu.model.empty() ? "" : ", ", gpu.model);
  if (gpu.model.empty() && !gpu.failure.empty()) {
    return {Severity::kWarning, fmt::format("{}: {}", title, gpu.failure),
            "check `nvml_library`, unless MIG has split this card: then it has no figures"};
  }
  Comparison comparison;
  compare_gpu_figure(gpu.ours.watts, gpu.nvidia_smi.watts, " W", kSlackWatts, comparison);
  compare_gpu_figure(gpu.ours.percent, gpu.nvidia_smi.percent, "% busy", kSlackPercent, comparison);
  compare_gpu_figure(gpu.ours.mebibytes, gpu.nvidia_smi.mebibytes, " MiB", kSlackMebibytes,
                     comparison);
  std::string text = fmt::format("{}: {}; {}", title, fmt::join(comparison.remarks, ", "),
                                 !gpu.failure.empty() ? gpu.failure
                                 : gpu.counts_energy  ? "energy from its counter"
                                                      : "energy from samples of its power");
  if (comparison.is_refuted) {
    return {Severity::kProblem, text,
            "try again while the card's load is steady; if they still differ, report it"};
  }
  if (!comparison.is_confirmed)
    return {Severity::kWarning, text + "; no nvidia-smi to set it against"};
  if (gpu.counts_energy && gpu.failure.empty()) return {Severity::kOk, text};
  return {Severity::kWarning, text,
          "turn persistence mode on, unless the card is older than Volta"};
}

}  // namespace

Findings judge_energy_meters(const MeterTrial& trial) {
  if (trial.meters.empty())
    return {{Severity::kWarning, "this node has no meter, so jobs get no energy but their GPUs'"}};
  Findings findings;
  for (const TriedMeter& meter : trial.meters) findings.push_back(judge_meter(meter, trial));
  return findings;
}

Findings judge_frequencies(const MeterTrial& trial) {
  if (!trial.was_loaded) return {{Severity::kWarning, "not tried, as that needs the load"}};
  const std::string timed = trial.timed_mhz
                                ? fmt::format("a timed loop ran at {:.0f} MHz", *trial.timed_mhz)
                                : "no loop can be timed on this kind of CPU";
  if (trial.frequencies.empty())
    return {{Severity::kWarning, "this node has no source, so jobs get no frequency; " + timed}};
  Findings findings;
  for (const TriedFrequency& one : trial.frequencies) {
    const bool is_in_use = findings.empty();
    Finding& finding = findings.emplace_back(
        Finding{Severity::kWarning, fmt::format("{}{}: {:.0f} MHz; {}", one.source,
                                                is_in_use ? " (in use)" : "", one.mhz, timed)});
    if (!trial.timed_mhz) continue;
    if (witnesses_agree(one.mhz, *trial.timed_mhz)) {
      finding.severity = Severity::kOk;
    } else if (is_in_use) {
      finding.severity = Severity::kProblem;
      finding.remedy = "report it, and do not rely on this node's frequencies meanwhile";
    }
  }
  return findings;
}

Findings judge_gpus(const MeterTrial& trial) {
  Findings findings;
  for (const TriedGpu& gpu : trial.gpus) findings.push_back(judge_gpu(gpu, findings.size()));
  if (trial.gpu_orders_agree == false) {
    findings.push_back(
        {Severity::kProblem, "nvidia-smi does not list the cards by PCI address",
         "report it: under Slurm's AutoDetect, jobs may get another card's figures"});
  }
  return findings;
}

}  // namespace jobmeter::node::setup
