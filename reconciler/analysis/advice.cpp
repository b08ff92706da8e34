#include "reconciler/analysis/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "parsers/values.h"
#include "reconciler/analysis/node_use.h"
#include "reconciler/analysis/run_notes.h"
#include "reconciler/analysis/waste.h"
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

  Sentence too_little_memory() const {
    const std::int64_t given = run_.memory_bytes.value_or(0);
    const std::int64_t peak = figures_.peak_memory_bytes.value_or(0);
    if (run_.outcome == Outcome::kOutOfMemory) {
      if (given == 0 && peak == 0) return std::nullopt;
      return fmt::format(
          "The job ran out of memory at {}; to give it more, {}.",
          format_bytes(given > 0 ? given : peak),
          ask_for_memory(2.0 * static_cast<double>(std::max(given, peak)) / node_count()));
    }
    // A cgroup's peak has the page cache in it, which fills whatever room there is.
    const bool has_cache = figures_.peak_memory_source != Evidence::kLogged;
    if (given == 0 || has_cache || peak - given < std::max(given / 4, kGib)) return std::nullopt;
    return fmt::format(
        "The job used {} of memory but asked for {}, so it may be killed or slow others down; {}.",
        format_bytes(peak), format_bytes(given),
        ask_for_memory(1.25 * static_cast<double>(peak) / node_count()));
  }

  Sentence too_little_time() const {
    const std::int64_t limit_s = run_.requested_walltime_s.value_or(0);
    if (run_.outcome != Outcome::kTimeout || limit_s == 0 ||
        run_.walltime_s < limit_s - limit_s / 10)
      return std::nullopt;
    return fmt::format(
        "The job was stopped at its limit of {}; unless it saves its state and goes on, {}.",
        format_duration(limit_s), ask({Wish::Kind::kWalltimeS, 2 * limit_s}));
  }

  Sentence idle_gpus() const {
    if (!has_idle_gpus()) return some_idle_gpus();
    return fmt::format(
        "The job held {} for {} but samples saw {} busy for {} in all; check that the program "
        "finds {}, or {}.",
        counted(*run_.gpu_count, "GPU"), format_duration(seconds_),
        *run_.gpu_count == 1 ? "it" : "them", format_duration(*figures_.gpu_busy_s),
        *run_.gpu_count == 1 ? "it" : "them", ask({Wish::Kind::kNoGpus}));
  }

  Sentence idle_nodes_or_cores() const {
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
    if (idle.empty() || idle.size() == complete) return idle_cores();
    return fmt::format(
        "The job held {} nodes but did next to nothing on {} of them ({}); check that the launcher "
        "starts processes on all of them, or {}.",
        nodes_.size(), idle.size(), first_few(idle),
        ask({Wish::Kind::kNodes, std::ssize(nodes_) - std::ssize(idle)}));
  }

  Sentence slow_nodes() const {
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

  Sentence too_much_memory() const {
    const std::int64_t given = run_.memory_bytes.value_or(0);
    const auto needed = figures_.needed_memory_bytes;
    if (!needed || !ran_long_enough_for_peak() || *needed > given / 4 ||
        !has_memory_to_spare(given, *needed, run_.node_count))
      return std::nullopt;
    return fmt::format("The job held {} of memory but used {} at most; to start sooner, {}.",
                       format_bytes(given), format_bytes(*figures_.peak_memory_bytes),
                       ask_for_memory(1.5 * static_cast<double>(*needed) / node_count()));
  }

  Sentence too_much_time() const {
    constexpr std::int64_t kLeastSpareS = std::int64_t{8} * 3600;
    constexpr std::int64_t kQuarterS = 900;
    const std::int64_t limit_s = run_.requested_walltime_s.value_or(0);
    if (run_.outcome != Outcome::kCompleted || run_.walltime_s < kShortestJudgedS ||
        run_.walltime_s > limit_s / 10 || limit_s - run_.walltime_s < kLeastSpareS)
      return std::nullopt;
    return fmt::format("The job asked for {} but needed {}; to start sooner, {}.",
                       format_duration(limit_s), format_duration(run_.walltime_s),
                       ask({Wish::Kind::kWalltimeS,
                            rounded_up(2.0 * static_cast<double>(run_.walltime_s), kQuarterS)}));
  }

  Sentence doubt_about_threads() const {
    const auto use = sure_cpu_use();
    if (!use || !may_fill_its_cores(*use)) return std::nullopt;
    return fmt::format(
        "The job kept about half of its {} cores busy. That is full use if they are hardware "
        "threads, two to a core, which is not known of these nodes.",
        *run_.core_count);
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

  bool leaves_most_cores_idle(CpuUse use) const {
    const auto cores = static_cast<double>(core_count());
    return use.in_all < cores / 2 && cores - use.in_all >= 1.5;
  }

  bool may_fill_its_cores(CpuUse use) const {
    constexpr double kNearOneHalf = 0.4;
    return !figures_.threads_per_core && leaves_most_cores_idle(use) &&
           use.in_all >= kNearOneHalf * static_cast<double>(core_count());
  }

  Sentence idle_cores() const {
    const auto use = sure_cpu_use();
    if (!use || !leaves_most_cores_idle(*use) || may_fill_its_cores(*use)) return std::nullopt;
    const double busy = use->in_all;
    const bool is_serial = busy > 0.8 && busy < 1.05;
    // It asks in the scheduler's CPUs.
    const std::int64_t enough =
        is_serial ? 1
                  : rounded_up(std::max(use->on_busiest_node, busy / node_count()), 1) *
                        figures_.threads_per_core.value_or(1);
    if (enough >= first_node_cores(run_)) return std::nullopt;
    return fmt::format(
        "The job held {} cores but kept {:.1f} busy on average{}; unless it needs them for their "
        "memory, {}.",
        core_count(), busy, is_serial ? ", as a serial program does" : "",
        ask({Wish::Kind::kCoresPerNode, enough}));
  }

  Sentence some_idle_gpus() const {
    const GpuCounts gpus = count_gpus(figures_);
    if (gpus.idle == 0 || seconds_ < kShortestJudgedS) return std::nullopt;
    return fmt::format(
        "The job held {} but samples saw next to no work on {} of them; check that the program "
        "uses all that it is given, or ask for fewer.",
        counted(gpus.held, "GPU"), gpus.idle);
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
  std::string ask(Wish wish) const { return figures_.words.how_to_ask(run_, wish); }
  std::string ask_for_memory(double bytes_on_a_node) const {
    return ask({Wish::Kind::kMemoryGibPerNode, rounded_up(bytes_on_a_node / kGib, 1)});
  }

  const CorrectedRun& figures_;
  const Run& run_;
  std::vector<NodeUse> nodes_;
  std::int64_t seconds_;
};

}  // namespace

std::vector<std::string> advise(const CorrectedRun& corrected) {
  std::vector<std::string> sentences;
  if (corrected.run.launch_failed || ((corrected.run.flags | corrected.flags) & kSuspect) != 0)
    return sentences;
  const Adviser adviser(corrected);
  for (const Sentence& sentence :
       {adviser.too_little_memory(), adviser.too_little_time(), adviser.idle_gpus(),
        adviser.idle_nodes_or_cores(), adviser.slow_nodes(), adviser.too_much_memory(),
        adviser.too_much_time()}) {
    if (sentence && sentences.size() < kMostSentences) sentences.push_back(*sentence);
  }
  return sentences;
}

std::optional<std::string> doubt_about_threads(const CorrectedRun& corrected) {
  return Adviser(corrected).doubt_about_threads();
}

}  // namespace jobmeter
