#include "reconciler/schedulers/pbs/pbs.h"

#include "reconciler/schedulers/pbs/events.h"
#include "reconciler/schedulers/pbs/job_submitter.h"
#include "reconciler/schedulers/pbs/log_reader.h"
#include "reconciler/schedulers/pbs/rewrite.h"

namespace jobmeter {
namespace {

class PbsLogFormat : public LogFormat {
 public:
  std::unique_ptr<LogReader> reader(Batch& batch) const override {
    return std::make_unique<PbsLogReader>(batch);
  }

  LoggedRuns piece_together(std::vector<Run> whole_runs, const std::vector<Event>& events,
                            const Calendar& calendar) const override {
    return apply_events(std::move(whole_runs), events, calendar);
  }

  std::int64_t rewrite(const NextLine& next_line, const CorrectedCput& corrected,
                       Patcher& patcher) const override {
    return rewrite_pbs_log(next_line, corrected, patcher);
  }
};

}  // namespace

Scheduler pbs_scheduler() {
  return {.name = "pbs",
          .log = std::make_shared<PbsLogFormat>(),
          .script_words = {.set_nodefile = "nodefile=$PBS_NODEFILE",
                           .launcher = "pbsdsh",
                           .launcher_options = "--"},
          .submitter = [](const selftest::Submission& submission) {
            return std::make_unique<selftest::QsubSubmitter>(submission);
          }};
}

}  // namespace jobmeter
