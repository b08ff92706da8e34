#include "reconciler/schedulers/pbs/pbs.h"

#include <fmt/format.h>

#include "reconciler/model/resources.h"
#include "reconciler/schedulers/pbs/events.h"
#include "reconciler/schedulers/pbs/job_submitter.h"
#include "reconciler/schedulers/pbs/log_reader.h"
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

  std::int64_t rewrite(const Source&, const NextLine& next_line, const CorrectedCput& corrected,
                       Patcher& patcher) const override {
    return rewrite_pbs_log(next_line, corrected, patcher);
  }
};

// PBS asks in chunks, and Torque for nodes.
std::string qsub_option_for(const Run& run, Wish wish) {
  const bool has_chunks = resource_in(run.requested, "select").has_value();
  const std::int64_t nodes = run.node_count.value_or(1);
  const auto shape = [&](std::int64_t count, std::int64_t cores) {
    return has_chunks ? fmt::format("use `-l select={}:ncpus={}`", count, cores)
                      : fmt::format("use `-l nodes={}:ppn={}`", count, cores);
  };
  switch (wish.kind) {
    case Wish::Kind::kCoresPerNode:
      return shape(nodes, wish.amount);
    case Wish::Kind::kNodes:
      return shape(wish.amount, first_node_cores(run).value_or(1));
    case Wish::Kind::kNoGpus:
      return has_chunks ? "leave `ngpus` out of `-l select`" : "leave `gpus` out of `-l nodes`";
    case Wish::Kind::kMemoryGibPerNode:
      return has_chunks ? fmt::format("use `-l select={}:ncpus={}:mem={}gb`", nodes,
                                      first_node_cores(run).value_or(1), wish.amount)
                        : fmt::format("use `-l mem={}gb`", wish.amount * nodes);
    default:
      return fmt::format("use `-l walltime={}`", format_duration(wish.amount));
  }
}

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
                .how_to_ask = qsub_option_for},
      .queue = QueueReader{"qstat", read_pbs_queue}};
}

}  // namespace jobmeter
