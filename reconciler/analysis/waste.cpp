#include "reconciler/analysis/waste.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kShortestWastefulS = 600;

bool wastes_more(const WastefulRun& one, const WastefulRun& other) {
  if (one.idle_core_s() != other.idle_core_s()) return one.idle_core_s() > other.idle_core_s();
  return one.run_key < other.run_key;
}

bool has_sure_cput(const ReportedRun& run) {
  return run.cput_source == Evidence::kMeasured ||
         (run.cput_source == Evidence::kLogged &&
          (run.diagnosis == Diagnosis::kOk || run.diagnosis == Diagnosis::kIdle));
}

}  // namespace

void WasteFinder::add(const ReportedRun& run) {
  if (run.walltime_s < kShortestWastefulS) return;
  if (run.launch_failed) return;  // Not the user's doing.
  if (!run.core_s || !run.cput_s || !has_sure_cput(run)) {
    ++unjudged_;
    return;
  }
  if (__int128{*run.cput_s} * 100 >= __int128{*run.core_s} * below_percent_) return;
  heap_.push_back({std::string(run.run_key), std::string(run.user), std::string(run.job_name),
                   run.core_count, run.walltime_s, *run.core_s, *run.cput_s, run.cput_source,
                   run.cost});
  ++found_;
  idle_core_s_ += static_cast<double>(heap_.back().idle_core_s());
  std::ranges::push_heap(heap_, wastes_more);
  if (heap_.size() <= limit_) return;
  std::ranges::pop_heap(heap_, wastes_more);
  heap_.pop_back();
}

std::vector<WastefulRun> WasteFinder::worst() const {
  std::vector<WastefulRun> runs = heap_;
  std::ranges::sort(runs, wastes_more);
  return runs;
}

std::string WasteFinder::summary() const {
  std::string text =
      found_ == 0 ? fmt::format("No run of ten minutes or more used under {}% of the cores held.",
                                below_percent_)
                  : fmt::format(
                        "{} of ten minutes or more used under {}% of the cores held, which left "
                        "{:.1f} core hours idle.",
                        counted(found_, "run"), below_percent_, idle_core_s_ / kSecondsPerHour);
  if (unjudged_ > 0) {
    text += fmt::format(" Not judged, as the CPU time is estimated or in doubt: {}.",
                        counted(unjudged_, "run"));
  }
  return text;
}

}  // namespace jobmeter
