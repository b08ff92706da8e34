#include "reconciler/schedulers/slurm/slurm.h"

#include <array>

#include "parsers/values.h"
#include "reconciler/schedulers/slurm/account_list.h"
#include "reconciler/schedulers/slurm/accounts.h"
#include "reconciler/schedulers/slurm/events.h"
#include "reconciler/schedulers/slurm/export_check.h"
#include "reconciler/schedulers/slurm/export_reader.h"
#include "reconciler/schedulers/slurm/job_submitter.h"
#include "reconciler/schedulers/slurm/next_request.h"
#include "reconciler/schedulers/slurm/rewrite.h"
#include "reconciler/schedulers/slurm/sacct.h"
#include "reconciler/schedulers/slurm/versions.h"

namespace jobmeter {
namespace {

class SlurmLogFormat : public LogFormat {
 public:
  LogTraits traits() const override {
    return {.names_clusters = true,
            .only_grows = false,
            .rules = {.cput_may_be_too_high = true,
                      .estimates_need_evidence = true,
                      .energy_is_of_whole_nodes = true,
                      .memory_is_of_one_task = true}};
  }

  std::optional<LogIdentity> recognise(const Source& source,
                                       const NextLine& next_line) const override {
    return recognise_export(source, next_line);
  }

  std::unique_ptr<LogReader> reader(Batch& batch) const override {
    return std::make_unique<SlurmExportReader>(batch);
  }

  MergedRun merge(const Run& stored, const Run& read) const override {
    return merged_exports(stored, read);
  }

  LoggedRuns piece_together(std::vector<Run> whole_runs, const std::vector<Event>& events,
                            const Calendar& calendar) const override {
    return apply_slurm_events(std::move(whole_runs), events, calendar);
  }

  std::string erased_event(const std::string& text, const JobErasure& job) const override {
    return erased_slurm_event(text, job);
  }

  std::int64_t rewrite(const Source& source, const NextLine& next_line,
                       const CorrectedCput& corrected, Patcher& patcher) const override {
    return rewrite_export(source, next_line, corrected, patcher);
  }
};

// Slurm takes its own error 4021, ESLURMD_IO_ERROR, for a wait status, whose low seven bits are 53.
std::string_view slurms_own_status(std::int64_t status) {
  constexpr std::int64_t kCouldNotOpenOutput = 256 + 53;
  return status != kCouldNotOpenOutput
             ? ""
             : "failed with Slurm's code 0:53: most likely its output file could not be opened";
}

constexpr auto kGpuShares = std::to_array<std::string_view>({"gres/shard", "gres/mps"});

}  // namespace

Scheduler slurm_scheduler() {
  return {
      .name = "slurm",
      .log = std::make_shared<SlurmLogFormat>(),
      .script_words = selftest::slurm_script_words(),
      .submitter =
          [](const selftest::Submission& submission) {
            return std::make_unique<selftest::SbatchSubmitter>(submission);
          },
      .words =
          {.cput = "CPU",
           .queue = "partition",
           .cancel = "scancel",
           .what_it_counts =
               "Slurm's TotalCPU counts only the processes that it waited for or polled",
           .use_launcher =
               "start remote processes with srun or an MPI built with Slurm support, not over ssh",
           .stay_in_view = "keep the work in the batch script or its srun steps, without daemons, "
                           "and `wait` for it",
           .name_job_in_ssh = "pass SLURM_JOB_ID on to remote commands, or use srun",
           .why_no_end = "sacct has not reported this run's end yet",
           .why_no_cput = "Slurm gave no TotalCPU for this run",
           .logged_energy = "as Slurm logged it for the whole nodes, which the job had to itself, "
                            "by a meter that Slurm does not name",
           .how_to_ask = sbatch_request_for,
           .avoid_nodes = "--exclude=",
           .own_status = slurms_own_status,
           .gpu_shares = kGpuShares},
      .exporter = Exporter{"sacct", sacct_client},
      .accounts = AccountKeeper{slurm_account_client, accounts_in_dump}};
}

}  // namespace jobmeter
