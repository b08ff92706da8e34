#include "reconciler/analysis/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "parsers/values.h"
#include "reconciler/analysis/advice.h"
#include "reconciler/analysis/node_use.h"
#include "reconciler/analysis/run_notes.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kLongestPollS = 60;

std::int64_t measured_node_count(const CorrectedRun& corrected) {
  std::set<std::string> hosts;
  for (const NodeRecord& record : corrected.records) hosts.insert(record.host);
  return std::ssize(hosts);
}

// The all-clear would contradict any advice, and mislead the owner of a job that went wrong.
std::string concluded(std::string_view finding, std::string_view all_clear,
                      const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  if (const auto doubt = what_is_unjudged(corrected))
    return fmt::format("{}.{}{}", finding, doubt->empty() ? "" : " ", *doubt);
  const bool is_well = !went_wrong(run.outcome.value_or(Outcome::kCompleted)) &&
                       ((run.flags | corrected.flags) & kSuspect) == 0 && advise(corrected).empty();
  return fmt::format("{}{}.", finding, is_well ? all_clear : "");
}

std::string explain_absent_figure(const Run& run, const SchedulerWords& words) {
  if (run.ended_by == EndedBy::kNode) return fmt::format("{},", words.why_no_end);
  if (run.ended_by == EndedBy::kDeletion)
    return "The job was deleted, and the log has no end record for it,";
  if (run.diagnosis == Diagnosis::kImpossible) return "The logged figure cannot be true,";
  if (run.ended_by == EndedBy::kRerun)
    return "The scheduler logged no usage for this requeued run,";
  return fmt::format("{},", words.why_no_cput);
}

std::string explain_measured(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  const SchedulerWords& words = corrected.words;
  const std::int64_t logged_s = *run.logged_cput_s;
  const std::int64_t measured_s = *corrected.measured_cput_s;
  const std::int64_t rounding_s = measured_s / 50 + run.node_count.value_or(1);
  if (corrected.cput_source == Evidence::kLogged) {
    return "The scheduler counted more than the nodes' records hold, so its figure stands; ask "
           "your administrator whether jobmeter saw every process of the job.";
  }
  if (auto doubt = explain_doubtful_work(corrected.records, words)) return *doubt;
  if (logged_s > measured_s + rounding_s && corrected.cput_source == Evidence::kMeasured) {
    return "The scheduler counted more than the nodes did; their complete measurement stands.";
  }
  if (measured_s <= logged_s + rounding_s && (logged_s > 0 || measured_s == 0)) {
    if (corrected.cput_source == Evidence::kPartial) {
      return "What the nodes measured agrees with the log, but some work may have been missed by "
             "both; ask your administrator to run `jobmeter coverage`.";
    }
    return measured_s == 0 && run.walltime_s >= 60
               ? "The job really used no CPU time; check that it does not just wait or fail early."
               : concluded(
                     "The log is as close to the nodes' figure as the scheduler's polling and "
                     "rounding allow",
                     ", so there is nothing to change", corrected);
  }
  const std::string_view remedy = run.node_count > 1 ? words.use_launcher : words.stay_in_view;
  // A difference this small fits either cause, and the records cannot tell which it was.
  if (run.outcome > Outcome::kFailed &&
      measured_s - logged_s <= run.core_count.value_or(1) * kLongestPollS) {
    return fmt::format(
        "The run was ended from outside, so the scheduler either lost the CPU time since its last "
        "poll or never saw that work; if the log is too low for runs that finish as well, {}.",
        remedy);
  }
  return fmt::format("{}, and missed {} that ran outside them; to get the log right too, {}.",
                     words.what_it_counts, format_duration(measured_s - logged_s), remedy);
}

// Polls round up, so a busy job may log a little more than its cores could do.
bool logs_far_beyond_its_cores(const Run& run) {
  const std::int64_t core_s = run.core_s.value_or(0);
  const std::int64_t slack_s = core_s / 4 + run.core_count.value_or(0) * kLongestPollS;
  return !run.exclusive && core_s > 0 && run.logged_cput_s > core_s + slack_s;
}

std::string explain_unmeasured(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  const bool stands = corrected.cput_source == Evidence::kLogged;
  if (stands &&
      (run.diagnosis == Diagnosis::kLauncherOnly || run.diagnosis == Diagnosis::kFirstNodeOnly)) {
    return fmt::format(
        "The logged figure is {}, and no node measured the run. It stands, since the {} may have "
        "been idle; if they were not, {}.",
        run.diagnosis == Diagnosis::kLauncherOnly ? "next to nothing"
                                                  : "about what the first node alone could do",
        run.diagnosis == Diagnosis::kLauncherOnly ? "nodes" : "others",
        corrected.words.use_launcher);
  }
  if (logs_far_beyond_its_cores(run)) {
    return fmt::format(
        "The logged figure is {:.1f} times what the job's {} could do, so either it ran on more "
        "cores or threads than it asked for, or the figure is wrong. No node measured the run, so "
        "the figure stands; ask for as many cores as the program uses.",
        static_cast<double>(*run.logged_cput_s) / static_cast<double>(*run.core_s),
        counted(run.core_count.value_or(0), "core"));
  }
  switch (run.diagnosis) {
    case Diagnosis::kIdle:
      return "The job failed without using CPU time, so the zero is most likely true; see its "
             "error output for the cause.";
    case Diagnosis::kLauncherOnly:
      return fmt::format(
          "The scheduler most likely saw only the launcher and not the ranks that it started, and "
          "no node measured the run; {}.",
          corrected.words.use_launcher);
    case Diagnosis::kFirstNodeOnly:
      return fmt::format(
          "The logged figure is about what the first node alone could do, so the other nodes' work "
          "most likely went uncounted; {}.",
          corrected.words.use_launcher);
    case Diagnosis::kZero:
    case Diagnosis::kNearZero:
      return fmt::format(
          "The scheduler saw next to no CPU time and no node measured the run, so either it was "
          "idle or its work left the job's session; {}.",
          corrected.words.stay_in_view);
    default:
      return concluded("No node measured this run and the logged figure is plausible, so it stands",
                       " and there is nothing to change", corrected);
  }
}

std::string describe_basis(const Estimate& estimate) {
  if (estimate.basis == "first_node") return "the first node's figure";
  if (estimate.basis_runs == 0) return "walltime x cores, for want of comparable runs";
  const std::string group = in_words(estimate.basis.substr(std::string_view("same_").size()));
  return fmt::format("{} of the same {}", counted(estimate.basis_runs, "run"), group);
}

}  // namespace

std::string explain(const CorrectedRun& corrected) {
  if (corrected.is_overdue) {
    return "No end of this run has been read, and its time limit has run out. Either the "
           "scheduler's record was lost, or the job was suspended or given more time without one. "
           "It is not billed.";
  }
  if (corrected.is_running) {
    const char* const state =
        corrected.run.suspension.after_running_s ? "suspended" : "still running";
    return corrected.records.empty()
               ? fmt::format("The job is {}, and no node has sent its totals yet.", state)
               : fmt::format("The job is {}; its figures cover the first {}.", state,
                             format_duration(covered_s(corrected)));
  }
  if (valid_logged_cput_s(corrected.run)) {
    return corrected.measured_cput_s ? explain_measured(corrected) : explain_unmeasured(corrected);
  }
  const char* const remedy = corrected.measured_cput_s ? "so the figure is what its nodes measured"
                             : corrected.cput_s        ? "so the figure is an estimate"
                                                       : "so its CPU time is unknown";
  return concluded(
      fmt::format("{} {}", explain_absent_figure(corrected.run, corrected.words), remedy),
      "; there is nothing to change in the job", corrected);
}

std::string describe_source(const CorrectedRun& corrected) {
  const Evidence source = corrected.cput_source;
  if (source == Evidence::kMeasured) return "measured on every node";
  if (source == Evidence::kLogged) return "as logged";
  if (corrected.estimate) {
    return fmt::format("estimated from {}; likely {} to {}", describe_basis(*corrected.estimate),
                       format_duration(corrected.estimate->low_s),
                       format_duration(corrected.estimate->high_s));
  }
  if (source != Evidence::kPartial) return "unknown";
  if (corrected.may_hold_other_work()) return "partial: it may include another job's work";
  const std::int64_t measured = measured_node_count(corrected);
  return corrected.run.node_count > measured
             ? fmt::format("partial: a lower bound, measured on {} of {} nodes", measured,
                           *corrected.run.node_count)
             : "partial: a lower bound, as some work may have been missed";
}

std::vector<std::string> describe_flags(const CorrectedRun& corrected) {
  constexpr std::array<std::string_view, kRunFlagNames.size()> kMeanings = {
      "the record holds text that poses as fields, or a node names another user; the run is not "
      "billed until it is accepted",
      "the logs hold versions of this record that differ",
      "the log has no usable walltime, so it is the time from start to end",
      "the log has no start, so it is the end less the walltime",
      "the log has no end time, so it is the start plus the walltime",
      "the job gave nodes back; each phase counts with its own cores",
      "the logged figure is well above what the nodes measured",
      "a host that the log does not list has a record of this job, not counted",
      "the logged walltime is longer than the time from start to end, as after a checkpoint or "
      "where the site scales walltimes",
      "what the nodes measured may be too high",
      "it may be part of a longer run, or another run over again; the run is not billed until it "
      "is accepted",
  };
  std::vector<std::string> notes;
  for (std::size_t bit = 0; bit < kMeanings.size(); ++bit) {
    if (((corrected.run.flags | corrected.flags) >> bit & 1) == 0) continue;
    notes.push_back(fmt::format("{}: {}.", kRunFlagNames[bit], kMeanings[bit]));
  }
  return notes;
}

}  // namespace jobmeter
