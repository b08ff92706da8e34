#include "reconciler/analysis/run_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "parsers/values.h"
#include "reconciler/analysis/node_use.h"
#include "reconciler/analysis/run_notes.h"
#include "reconciler/model/threads.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

// A shell reports a child that a signal killed as 128 + the signal, and schedulers as 256 +.
std::string describe_status(std::int64_t status, const SchedulerWords& words) {
  const std::string_view own = words.own_status != nullptr ? words.own_status(status) : "";
  if (!own.empty()) return std::string(own);
  constexpr std::int64_t kLastSignal = 31;
  std::string plain = fmt::format("failed with exit status {}", status);
  if (status < 0) return fmt::format("ended by the scheduler, with its own code {}", status);
  if (status == 126) return plain + ": a program could not be executed";
  if (status == 127) return plain + ": a command was not found";
  const std::int64_t signal = status % 128;
  if (status < 128 || status >= 384 || signal == 0 || signal > kLastSignal) return plain;
  return fmt::format("{}: {} by signal {} ({}){}", plain,
                     status < 256 ? "most likely killed" : "killed", signal,
                     strsignal(static_cast<int>(signal)),
                     signal == SIGKILL ? ", as happens when memory runs out" : "");
}

std::string percent_of(double part, double whole) {
  return whole > 0 ? fmt::format(" ({:.0f}%)", 100 * part / whole) : "";
}

std::string how_many(std::optional<std::int64_t> count, std::string_view noun) {
  return count ? counted(*count, noun) : fmt::format("an unknown number of {}s", noun);
}

std::string describe_size(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  const std::string cores =
      corrected.threads_per_core > 1 && run.core_count
          ? fmt::format("{} of {}", counted(*run.core_count, "thread"),
                        counted(cores_of_cpus(*run.core_count, corrected.threads_per_core), "core"))
          : how_many(run.core_count, "core");
  std::string given = fmt::format("{} on {}", cores, how_many(run.node_count, "node"));
  if (run.gpu_count > 0) given += " and " + how_many(run.gpu_count, "GPU");
  return fmt::format("{} for {}", given, format_duration(run.walltime_s));
}

std::string describe_time(const Run& run) {
  if (!run.requested_walltime_s) return format_duration(run.walltime_s);
  return fmt::format("{} of the {} asked for{}", format_duration(run.walltime_s),
                     format_duration(*run.requested_walltime_s),
                     percent_of(static_cast<double>(run.walltime_s),
                                static_cast<double>(*run.requested_walltime_s)));
}

std::string describe_unended(const CorrectedRun& corrected) {
  if (corrected.is_overdue) return "unknown: no end was read, and its time limit has run out";
  return corrected.run.suspension.after_running_s ? "suspended" : "still running";
}

std::string describe_suspension(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  if (!corrected.is_running || run.suspension == Suspension()) return "";
  return fmt::format(
      "{} so far, which counts neither as time nor as cost",
      format_duration(std::max<std::int64_t>(run.end_time - run.start_time - run.walltime_s, 0)));
}

// Such as "measured". A running job's totals are partial only because it has not ended.
std::string_view evidence_in_words(Evidence source, const CorrectedRun& corrected) {
  if (source == Evidence::kLogged) return "as logged";
  if (source != Evidence::kPartial) return name_of(source);
  if (corrected.may_hold_other_work()) return "partial, and perhaps too high";
  const std::vector<NodeUse> nodes =
      corrected.is_running ? node_uses(corrected) : std::vector<NodeUse>();
  return !nodes.empty() && std::ranges::all_of(nodes, &NodeUse::is_complete) ? "measured so far"
                                                                             : "a lower bound";
}

std::string describe_cpu(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  const auto seconds = static_cast<double>(covered_s(corrected));
  if (!corrected.cput_s) return "unknown";
  if (seconds == 0 || !run.core_count)
    return fmt::format("{}, {}", format_duration(*corrected.cput_s),
                       evidence_in_words(corrected.cput_source, corrected));
  const auto cput_s = static_cast<double>(*corrected.cput_s);
  const std::int64_t occupied_s =
      corrected.is_running ? *run.core_count * covered_s(corrected) : run.core_s.value_or(0);
  const auto core_s = static_cast<double>(usable_core_s(occupied_s, corrected.threads_per_core,
                                                        covered_s(corrected), *corrected.cput_s));
  const std::int64_t cores = cores_of_cpus(*run.core_count, corrected.threads_per_core);
  const bool uses_threads =
      cores < *run.core_count && cput_s / seconds > static_cast<double>(cores);
  const bool in_doubt = corrected.cput_source == Evidence::kLogged &&
                        run.diagnosis != Diagnosis::kOk && run.diagnosis != Diagnosis::kIdle;
  return fmt::format("{:.1f} of {} busy on average{}{}, {}{}", cput_s / seconds,
                     uses_threads ? counted(*run.core_count, "thread") : counted(cores, "core"),
                     uses_threads ? ", enough to fill its " + counted(cores, "core") : "",
                     percent_of(cput_s, core_s),
                     evidence_in_words(corrected.cput_source, corrected),
                     in_doubt ? " and in doubt" : "");
}

std::string describe_memory(const CorrectedRun& corrected) {
  const std::int64_t given = corrected.run.memory_bytes.value_or(0);
  if (!corrected.peak_memory_bytes)
    return given > 0 ? fmt::format("{} held; its use is unknown", format_bytes(given)) : "";
  const std::int64_t peak = *corrected.peak_memory_bytes;
  const bool is_logged = corrected.peak_memory_source == Evidence::kLogged;
  if (is_logged && corrected.rules.memory_is_of_one_task && corrected.run.core_count != 1) {
    return fmt::format("{} in its largest task, as logged{}", format_bytes(peak),
                       given > 0 ? fmt::format("; {} held in all", format_bytes(given)) : "");
  }
  const bool is_sampled =
      !is_logged && std::ranges::any_of(corrected.records, [](const NodeRecord& record) {
        return record.hardware.peak_memory_source == "sampled";
      });
  const char* const in_samples =
      corrected.peak_memory_source == Evidence::kMeasured ? " in samples" : ", from samples";
  return fmt::format(
      "peak of {}{}, {}{}", format_bytes(peak),
      given > 0 ? fmt::format(" of the {} held{}", format_bytes(given),
                              percent_of(static_cast<double>(peak), static_cast<double>(given)))
                : "",
      evidence_in_words(corrected.peak_memory_source, corrected), is_sampled ? in_samples : "");
}

std::string describe_gpus(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  if (run.gpu_count.value_or(0) == 0) return "";
  const std::string type = run.gpu_type.empty() ? corrected.gpu_model.value_or("") : run.gpu_type;
  const std::string given =
      counted(*run.gpu_count, "GPU") + (type.empty() ? "" : fmt::format(" ({})", type));
  const auto seconds = static_cast<double>(covered_s(corrected));
  const auto bytes = corrected.peak_gpu_memory_bytes;
  const std::string peak = bytes ? ", peak of " + format_bytes(*bytes) : "";
  if (!corrected.gpu_busy_s || seconds == 0)
    return fmt::format("{} held{}; {} unknown", given, peak, bytes ? "busy time" : "use");
  const double busy = static_cast<double>(*corrected.gpu_busy_s) / seconds;
  return fmt::format("{:.1f} of {} busy on average{}{}, measured in samples", busy, given,
                     percent_of(busy, static_cast<double>(*run.gpu_count)), peak);
}

std::string describe_idle_gpus(const CorrectedRun& corrected) {
  const GpuCounts gpus = count_gpus(corrected);
  if (gpus.idle == 0 || gpus.held == 1) return "";
  return fmt::format("{} of {} GPUs idle {}{}", gpus.idle, gpus.held,
                     corrected.is_running ? "so far" : "throughout",
                     gpus.watched < gpus.held
                         ? fmt::format("; the use of {} is unknown", gpus.held - gpus.watched)
                         : "");
}

std::string describe_idle_times(const CorrectedRun& corrected) {
  if (corrected.is_overdue || corrected.run.suspension.after_running_s) return "";
  std::vector<std::string> parts;
  if (corrected.cpu_idle_s > 0)
    parts.push_back("its cores for " + format_duration(*corrected.cpu_idle_s));
  if (corrected.gpu_idle_s > 0) {
    parts.push_back(fmt::format("its {}GPU for {}", corrected.run.gpu_count == 1 ? "" : "idlest ",
                                format_duration(*corrected.gpu_idle_s)));
  }
  return parts.empty() ? "" : fmt::format("{}, up to the last sample", fmt::join(parts, " and "));
}

// A running job's energy always has the gap that it is unfinished.
bool has_energy_gaps_so_far(const CorrectedRun& corrected) {
  return std::ranges::any_of(corrected.records, [](const NodeRecord& record) {
    const std::vector<std::string>& gaps = record.hardware.energy_gaps;
    return std::ranges::count(gaps, kUnfinishedGap) < std::ssize(gaps);
  });
}

std::string describe_energy(const CorrectedRun& corrected) {
  const std::optional<double> logged_j = corrected.run.logged_energy_j;
  const bool log_is_not_its_own =
      logged_j && corrected.rules.energy_is_of_whole_nodes &&
      (!corrected.energy || corrected.energy->source != Evidence::kLogged);
  const std::string of_nodes =
      log_is_not_its_own
          ? fmt::format("; the log has {} for its whole nodes, with any other jobs there",
                        format_joules(*logged_j))
          : "";
  if (!corrected.energy) return log_is_not_its_own ? "unknown" + of_nodes : "";
  const RunEnergy& energy = *corrected.energy;
  const bool is_only_a_bound = corrected.is_running && !corrected.may_hold_other_work() &&
                               (energy.sharing == "shared" || has_energy_gaps_so_far(corrected));
  return fmt::format(
      "{}{}, {}{}", format_joules(energy.joules),
      energy.source == Evidence::kLogged ? "" : " for " + meter_scope_in_words(energy.scope),
      energy.sharing == "shared" && energy.source == Evidence::kMeasured
          ? "an estimated share of what was measured"
      : is_only_a_bound ? "a lower bound"
                        : evidence_in_words(energy.source, corrected),
      of_nodes);
}

}  // namespace

std::string describe_outcome(const Run& run, const SchedulerWords& words) {
  if (const Exceeded limit = words.limit_exceeded(run); limit != Exceeded::kNone)
    return limit == Exceeded::kCores ? "stopped for using more cores than it asked for"
                                     : "stopped at its limit on CPU time";
  if (!run.outcome)
    return run.exit_status.value_or(0) != 0 ? describe_status(*run.exit_status, words)
                                            : "unknown, as the log does not say";
  switch (*run.outcome) {
    case Outcome::kCompleted:
      return "completed";
    case Outcome::kFailed:
      return run.exit_status.value_or(0) != 0 ? describe_status(*run.exit_status, words) : "failed";
    case Outcome::kCancelled:
      return "cancelled, or killed from outside";
    case Outcome::kRequeued:
      return "requeued, to run again";
    case Outcome::kTimeout:
      return "stopped at its time limit";
    case Outcome::kOutOfMemory:
      return "killed, as it ran out of memory";
    case Outcome::kPreempted:
      return "preempted by a job of higher priority";
    case Outcome::kLaunchFailed:
      return "the scheduler could not launch it";
    default:
      return "lost to a failure of a node";
  }
}

std::string describe_ending(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  if (corrected.is_overdue) return "no end read";
  if (corrected.is_running) return run.suspension.after_running_s ? "suspended" : "running";
  if (run.ended_by == EndedBy::kRerun) return "requeued";
  if (run.ended_by == EndedBy::kDeletion) return "deleted";
  if (run.ended_by == EndedBy::kNode) return "ended on its nodes";
  std::string status = run.exit_status ? fmt::format("exit status {}", *run.exit_status) : "ended";
  if (run.outcome.value_or(Outcome::kCompleted) <= Outcome::kFailed) return status;
  const std::string outcome = in_words(name_of(*run.outcome));
  return run.exit_status.value_or(0) == 0 ? outcome : fmt::format("{} ({})", status, outcome);
}

std::vector<SummaryLine> summarise(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  const auto ready = run.eligible_time ? run.eligible_time : run.submit_time;
  std::vector<SummaryLine> lines = {
      {"Outcome",
       corrected.is_running ? describe_unended(corrected) : describe_outcome(run, corrected.words)},
      {"Waited", ready ? format_duration(std::max<std::int64_t>(run.start_time - *ready, 0)) : ""},
      {"Time", describe_time(run)},
      {"Suspended", describe_suspension(corrected)},
      {"Held", describe_size(corrected)},
      {"Application", corrected.application.value_or("")},
      {"CPU", describe_cpu(corrected)},
      {"Memory", describe_memory(corrected)},
      {"GPU", describe_gpus(corrected)},
      {"Idle GPUs", describe_idle_gpus(corrected)},
      {"Idle now", describe_idle_times(corrected)},
      {"Energy", describe_energy(corrected)}};
  std::erase_if(lines, [](const SummaryLine& line) { return line.text.empty(); });
  return lines;
}

}  // namespace jobmeter
