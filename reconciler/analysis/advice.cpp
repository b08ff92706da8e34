#include "reconciler/analysis/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "parsers/values.h"
#include "reconciler/analysis/node_use.h"
#include "reconciler/analysis/run_notes.h"
#include "reconciler/analysis/waste.h"
#include "reconciler/model/resources.h"
#include "reconciler/model/threads.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostSentences = 3;
constexpr std::int64_t kShortestJudgedS = 60;
// Polls and samples need time to see what a job does.
constexpr std::int64_t kShortestPolledS = 600;
constexpr double kIdleNodeCpus = kIdleNodePercentOfCpu / 100.0;
constexpr std::int64_t kGib = std::int64_t{1} << 30;

using Sentence = std::optional<std::string>;

std::int64_t rounded_up(double amount, std::int64_t step) {
  return std::max<std::int64_t>(
             static_cast<std::int64_t>(std::ceil(amount / static_cast<double>(step))), 1) *
         step;
}

class Adviser {
 public:
  explicit Adviser(const CorrectedRun& corrected)
      : figures_(corrected),
        run_(corrected.run),
        nodes_(node_uses(corrected)),
        seconds_(covered_s(corrected)) {}

  // Each of these gives a finding, and notes what to ask for.

  Sentence too_little_memory() {
    const std::int64_t given = run_.memory_bytes.value_or(0);
    const std::int64_t peak = figures_.peak_memory_bytes.value_or(0);
    const bool was_told = run_.outcome == Outcome::kOutOfMemory;
    if ((was_told && (given > 0 || peak > 0)) || was_killed_with_memory_full()) {
      wish_memory(2.0 * static_cast<double>(std::max(given, peak)) / node_count(), true);
      return fmt::format(fmt::runtime(was_told ? "The job ran out of memory at {}."
                                               : "The job was killed with its {} of memory full, "
                                                 "so it most likely needed more."),
                         format_bytes(given > 0 ? given : peak));
    }
    // A cgroup's peak has the page cache in it, which fills whatever room there is.
    const bool has_cache = figures_.peak_memory_source != Evidence::kLogged;
    if (given == 0 || has_cache || peak - given < std::max(given / 4, kGib)) return std::nullopt;
    wish_memory(1.25 * static_cast<double>(peak) / node_count(), true);
    return fmt::format(
        "The job used {} of memory but asked for {}, so it may be killed or slow others down.",
        format_bytes(peak), format_bytes(given));
  }

  Sentence too_little_time() {
    if (exceeded() == Exceeded::kCpuTime) {
      const auto limit_s = parse_duration(resource_in(run_.requested, "cput").value_or(""));
      if (limit_s > 0 && limit_s <= kLatestTime) wishes_.cpu_time_s = 2 * *limit_s;
      return fmt::format(
          "The job was stopped at its limit on CPU time{}, which all its cores draw on.",
          wishes_.cpu_time_s ? " of " + format_duration(*limit_s) : "");
    }
    const std::int64_t limit_s = run_.requested_walltime_s.value_or(0);
    if (run_.outcome != Outcome::kTimeout || limit_s == 0 ||
        run_.walltime_s < limit_s - limit_s / 10)
      return std::nullopt;
    wishes_.walltime_s = 2 * limit_s;
    return fmt::format(
        "The job was stopped at its limit of {}; it needs more, unless it saves its state and goes "
        "on.",
        format_duration(limit_s));
  }

  Sentence too_few_cores() {
    if (exceeded() != Exceeded::kCores) return std::nullopt;
    const double busy = static_cast<double>(figures_.cput_s.value_or(0)) /
                        static_cast<double>(std::max<std::int64_t>(seconds_, 1));
    wishes_.cores_per_node =
        std::max(rounded_up(busy / node_count(), 1), first_node_cores(run_).value_or(1) + 1);
    return "The job was stopped for using more cores than it asked for; have it start fewer "
           "threads, or ask for as many cores as it has threads.";
  }

  Sentence idle_gpus() {
    if (!has_idle_gpus()) return some_idle_gpus();
    wishes_.gpus_per_node = 0;
    const char* const them = *run_.gpu_count == 1 ? "it" : "them";
    return fmt::format(
        "The job held {} for {} but samples saw {} busy for {} in all; check that the program "
        "finds {}, or do without.",
        counted(*run_.gpu_count, "GPU"), format_duration(seconds_), them,
        format_duration(*figures_.gpu_busy_s), them);
  }

  Sentence idle_nodes() {
    if (seconds_ < kShortestJudgedS || (run_.flags & kNodesReleased) != 0) return std::nullopt;
    std::vector<std::string> idle;
    std::size_t complete = 0;
    for (const NodeUse& node : nodes_) {
      complete += node.is_complete ? 1 : 0;
      const bool used_gpus = std::ranges::any_of(node.records, [&](const NodeRecord* record) {
        return record->hardware.gpu_busy_usec > seconds_ * 10'000;
      });
      if (node.is_complete && node.busy_cpus < kIdleNodeCpus && !used_gpus)
        idle.push_back(node.host);
    }
    if (idle.empty() || idle.size() == complete) return std::nullopt;
    wishes_.nodes = std::ssize(nodes_) - std::ssize(idle);
    return fmt::format(
        "The job held {} nodes but did next to nothing on {} of them ({}); check that the launcher "
        "starts processes on all of them, or ask for fewer.",
        nodes_.size(), idle.size(), first_few(idle));
  }

  // Call after idle_nodes(), as it judges only the nodes that are to stay.
  Sentence idle_cores() {
    const auto use = sure_cpu_use();
    if (!use || wishes_.cores_per_node || !leaves_most_cores_idle(*use) || may_fill_its_cores(*use))
      return std::nullopt;
    const double busy = use->in_all;
    const bool is_serial = busy > 0.8 && busy < 1.05;
    // It asks in the scheduler's CPUs.
    const std::int64_t enough =
        is_serial ? 1
                  : rounded_up(std::max(use->on_busiest_node, busy / nodes_to_stay()), 1) *
                        figures_.threads_per_core.value_or(1);
    if (enough >= first_node_cores(run_)) return std::nullopt;
    wishes_.cores_per_node = enough;
    return fmt::format("The job held {} cores but kept {:.1f} busy on average{}.", core_count(),
                       busy, is_serial ? ", as a serial program does" : "");
  }

  Sentence slow_nodes() {
    std::vector<std::string> slow;
    std::int64_t slowest_mhz = INT64_MAX;
    for (const NodeRecord& record : figures_.records) {
      if (!ran_slowly(record)) continue;
      slow.push_back(record.host);
      slowest_mhz = std::min(slowest_mhz, *record.hardware.cpu_mhz);
    }
    if (slow.empty()) return std::nullopt;
    const std::string_view option = figures_.words.avoid_nodes;
    return fmt::format(
        "The CPUs of {} ran far below their proper speed, at {} MHz; tell your administrator{}.",
        first_few(slow), slowest_mhz,
        option.empty() || slow.size() > 10
            ? ""
            : fmt::format(", and meanwhile use `{}{}`", option, fmt::join(slow, ",")));
  }

  Sentence too_much_memory() {
    const std::int64_t given = run_.memory_bytes.value_or(0);
    const auto needed = figures_.needed_memory_bytes;
    if (!needed || !ran_long_enough_for_peak() || !is_little_memory(*needed)) return std::nullopt;
    wish_memory(1.5 * static_cast<double>(*needed) / node_count(), false);
    return fmt::format(
        "The job held {} of memory but used {} at most; with less, it can start sooner.",
        format_bytes(given), format_bytes(*figures_.peak_memory_bytes));
  }

  Sentence too_much_time() {
    constexpr std::int64_t kLeastSpareS = std::int64_t{8} * 3600;
    constexpr std::int64_t kQuarterS = 900;
    const std::int64_t limit_s = run_.requested_walltime_s.value_or(0);
    if (run_.outcome != Outcome::kCompleted || run_.walltime_s < kShortestJudgedS ||
        run_.walltime_s > limit_s / 10 || limit_s - run_.walltime_s < kLeastSpareS)
      return std::nullopt;
    wishes_.walltime_s = rounded_up(2.0 * static_cast<double>(run_.walltime_s), kQuarterS);
    return fmt::format("The job asked for {} but needed {}; with less, it can start sooner.",
                       format_duration(limit_s), format_duration(run_.walltime_s));
  }

  Sentence request() const {
    const std::string options = figures_.words.how_to_ask(run_, wishes_);
    if (options.empty()) return std::nullopt;
    return fmt::format("Next time, in place of its options for the same, give {}.", options);
  }

  Sentence unjudged() const {
    std::vector<std::string> sentences;
    bool is_all_judged = true;
    const auto note = [&](bool is_worth_saying, std::string sentence) {
      is_all_judged = false;
      if (is_worth_saying && seconds_ >= kShortestJudgedS) sentences.push_back(std::move(sentence));
    };
    // Work that went uncounted can only add to a figure.
    const bool has_figure = figures_.cput_s && figures_.cput_source != Evidence::kEstimated;
    const CpuUse seen{static_cast<double>(figures_.cput_s.value_or(0)) /
                      static_cast<double>(std::max<std::int64_t>(seconds_, 1))};
    if (const auto use = sure_cpu_use(); use && may_fill_its_cores(*use)) {
      note(true,
           fmt::format("The job kept about half of its {} cores busy. That is full use if they are "
                       "hardware threads, two to a core, which is not known of these nodes.",
                       *run_.core_count));
    } else if (!has_figure || !run_.core_count) {
      note(true, "How well it used its cores cannot be judged.");
    } else if (!use && leaves_most_cores_idle(seen) &&
               !(run_.gpu_count > 0 && figures_.gpu_busy_s)) {
      note(true, fmt::format("By that figure it kept only {:.1f} of its {} cores busy, but that "
                             "cannot be judged, as {}; if it is true, ask for fewer.",
                             seen.in_all, core_count(), why_cores_are_unsure()));
    }
    if (run_.gpu_count > 0 && !figures_.gpu_busy_s)
      note(true, "Its use of GPUs was not measured, and cannot be judged.");
    if (!run_.exclusive && is_little_memory(figures_.peak_memory_bytes.value_or(0)))
      note(figures_.peak_memory_bytes.has_value(),
           "It seems to have used little of its memory, but its true need is not known.");
    return is_all_judged ? std::nullopt : Sentence(fmt::to_string(fmt::join(sentences, " ")));
  }

 private:
  // In busy CPUs, on average.
  struct CpuUse {
    double in_all = 0;
    double on_busiest_node = 0;
  };

  std::optional<CpuUse> sure_cpu_use() const {
    if (seconds_ < kShortestJudgedS || (run_.flags & kNodesReleased) != 0) return std::nullopt;
    // Cores that feed GPUs are rightly idle.
    if (run_.gpu_count > 0 && !has_idle_gpus()) return std::nullopt;
    const bool is_measured = !nodes_.empty() && std::ranges::all_of(nodes_, &NodeUse::is_complete);
    if (!is_measured && !has_sure_log()) return std::nullopt;
    CpuUse use;
    for (const NodeUse& node : nodes_) {
      use.in_all += node.busy_cpus.value_or(0);
      use.on_busiest_node = std::max(use.on_busiest_node, node.busy_cpus.value_or(0));
    }
    const std::int64_t logged_s =
        figures_.cput_source == Evidence::kLogged ? figures_.cput_s.value_or(0) : 0;
    use.in_all =
        std::max(use.in_all, static_cast<double>(logged_s) / static_cast<double>(seconds_));
    return use;
  }

  std::int64_t core_count() const {
    return cores_of_cpus(run_.core_count.value_or(0), figures_.threads_per_core);
  }

  double cores_to_stay() const {
    return static_cast<double>(core_count()) * nodes_to_stay() / node_count();
  }

  bool leaves_most_cores_idle(CpuUse use) const {
    const double cores = cores_to_stay();
    return use.in_all < cores / 2 && cores - use.in_all >= 1.5;
  }

  bool may_fill_its_cores(CpuUse use) const {
    constexpr double kNearOneHalf = 0.4;
    return !figures_.threads_per_core && leaves_most_cores_idle(use) &&
           use.in_all >= kNearOneHalf * cores_to_stay();
  }

  const char* why_cores_are_unsure() const {
    if (run_.gpu_count > 0) return "cores that feed GPUs are rightly idle";
    if ((run_.flags & kNodesReleased) != 0) return "it gave nodes back";
    return run_.node_count > 1 ? "work on its other nodes may have gone uncounted"
                               : "the scheduler's polls may have missed work";
  }

  Sentence some_idle_gpus() {
    const GpuCounts gpus = count_gpus(figures_);
    if (gpus.idle == 0 || seconds_ < kShortestJudgedS) return std::nullopt;
    wishes_.gpus_per_node =
        rounded_up(static_cast<double>(gpus.held - gpus.idle) / nodes_to_stay(), 1);
    return fmt::format(
        "The job held {} but samples saw next to no work on {} of them; check that the program "
        "uses all that it is given, or ask for fewer.",
        counted(gpus.held, "GPU"), gpus.idle);
  }

  Exceeded exceeded() const { return figures_.words.limit_exceeded(run_); }

  // The kernel ends a process with SIGKILL when its cgroup is full, and the scheduler may not
  // notice.
  bool was_killed_with_memory_full() const {
    constexpr double kFull = 0.95;
    const std::int64_t status = run_.exit_status.value_or(0);
    const auto given = static_cast<double>(run_.memory_bytes.value_or(0));
    if ((status != 128 + SIGKILL && status != 256 + SIGKILL) || given <= 0 ||
        run_.outcome > Outcome::kCancelled)
      return false;
    const auto is_full = [&](const NodeRecord& record) {
      return static_cast<double>(record.hardware.peak_memory_bytes.value_or(0)) >=
             kFull * given / node_count();
    };
    return static_cast<double>(figures_.peak_memory_bytes.value_or(0)) >= kFull * given ||
           std::ranges::any_of(figures_.records, is_full);
  }

  bool is_little_memory(std::int64_t bytes) const {
    const std::int64_t given = run_.memory_bytes.value_or(0);
    return bytes <= given / 4 && has_memory_to_spare(given, bytes, run_.node_count);
  }

  bool has_idle_gpus() const {
    return run_.gpu_count > 0 && figures_.gpu_busy_s && seconds_ >= kShortestJudgedS &&
           *figures_.gpu_busy_s <= seconds_ * kIdleGpuPercent / 100;
  }

  // On several nodes, the scheduler may have missed whole ranks and still have a plausible figure.
  bool has_sure_log() const {
    return figures_.cput_source == Evidence::kLogged && run_.diagnosis == Diagnosis::kOk &&
           run_.node_count == 1 && run_.walltime_s >= kShortestPolledS;
  }

  // A peak that is polled may be missed in a short run.
  bool ran_long_enough_for_peak() const {
    if (figures_.peak_memory_source == Evidence::kLogged)
      return run_.walltime_s >= kShortestPolledS;
    const auto is_exact = [](const NodeRecord& record) {
      return record.hardware.peak_memory_source != "sampled";
    };
    return seconds_ >=
           (std::ranges::all_of(figures_.records, is_exact) ? kShortestJudgedS : kShortestPolledS);
  }

  double node_count() const {
    return static_cast<double>(std::max<std::int64_t>(run_.node_count.value_or(1), 1));
  }
  double nodes_to_stay() const {
    return wishes_.nodes ? static_cast<double>(*wishes_.nodes) : node_count();
  }

  void wish_memory(double bytes_on_a_node, bool is_more) {
    wishes_.memory_gib_per_node = rounded_up(bytes_on_a_node / kGib, 1);
    wishes_.needs_more_memory = is_more;
  }

  const CorrectedRun& figures_;
  const Run& run_;
  std::vector<NodeUse> nodes_;
  std::int64_t seconds_;
  Wishes wishes_;
};

}  // namespace

std::vector<std::string> advise(const CorrectedRun& corrected) {
  std::vector<std::string> sentences;
  if (corrected.run.launch_failed || ((corrected.run.flags | corrected.flags) & kSuspect) != 0)
    return sentences;
  Adviser adviser(corrected);
  for (const auto finding :
       {&Adviser::too_little_memory, &Adviser::too_little_time, &Adviser::too_few_cores,
        &Adviser::idle_nodes, &Adviser::idle_gpus, &Adviser::idle_cores, &Adviser::slow_nodes,
        &Adviser::too_much_memory, &Adviser::too_much_time}) {
    if (sentences.size() == kMostSentences) break;
    if (const Sentence sentence = (adviser.*finding)()) sentences.push_back(*sentence);
  }
  if (const Sentence request = adviser.request()) sentences.push_back(*request);
  return sentences;
}

std::optional<std::string> what_is_unjudged(const CorrectedRun& corrected) {
  return Adviser(corrected).unjudged();
}

}  // namespace jobmeter
