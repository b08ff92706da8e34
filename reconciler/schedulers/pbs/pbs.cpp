#include "reconciler/schedulers/pbs/pbs.h"

#include "reconciler/schedulers/pbs/erasing.h"
#include "reconciler/schedulers/pbs/events.h"
#include "reconciler/schedulers/pbs/job_submitter.h"
#include "reconciler/schedulers/pbs/log_reader.h"
#include "reconciler/schedulers/pbs/next_request.h"
#include "reconciler/schedulers/pbs/queue.h"
#include "reconciler/schedulers/pbs/rewrite.h"

namespace jobmeter {
namespace {

class PbsLogFormat : public LogFormat {
 public:
  std::optional<LogIdentity> recognise(const Source&, const NextLine& next_line) const override {
    while (const auto line = next_line()) {
      if (find_record(line->text)) return LogIdentity{line->number};
    }
    return std::nullopt;
  }

  std::unique_ptr<LogReader> reader(Batch& batch) const override {
    return std::make_unique<PbsLogReader>(batch);
  }

  LoggedRuns piece_together(std::vector<Run> whole_runs, const std::vector<Event>& events,
                            const Calendar& calendar) const override {
    return apply_events(std::move(whole_runs), events, calendar);
  }

  std::string erased_event(const std::string& text, const JobErasure& job) const override {
    return erased_pbs_event(text, job);
  }

  std::int64_t rewrite(const Source&, const NextLine& next_line, const CorrectedCput& corrected,
                       Patcher& patcher) const override {
    return rewrite_pbs_log(next_line, corrected, patcher);
  }
};

}  // namespace

Scheduler pbs_scheduler() {
  return {
      .name = "pbs",
      .log = std::make_shared<PbsLogFormat>(),
      .script_words = {.set_nodefile = "nodefile=$PBS_NODEFILE",
                       .launcher = "pbsdsh",
                       .launcher_options = "--"},
      .submitter =
          [](const selftest::Submission& submission) {
            return std::make_unique<selftest::QsubSubmitter>(submission);
          },
      .words = {.what_it_counts =
                    "The scheduler counts only the processes that it finds in the job's sessions",
                .use_launcher = "start remote processes with pbsdsh or an MPI built with PBS (tm) "
                                "support, not over ssh",
                .stay_in_view = "keep the work in the job script's session, without setsid or "
                                "daemons, and `wait` for it",
                .name_job_in_ssh = "pass PBS_JOBID on to remote commands, or use pbsdsh",
                .why_no_end = "The log has no end for this run, as after `qdel -p`",
                .why_no_cput = "The scheduler logged no CPU time for this run",
                .logged_energy = "as PBS logged it; the log does not name the meter",
                .how_to_ask = qsub_request_for,
                .limit_exceeded = pbs_limit_exceeded},
      .queue = QueueReader{"qstat", read_pbs_queue}};
}

}  // namespace jobmeter
