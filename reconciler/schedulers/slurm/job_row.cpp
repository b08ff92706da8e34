#include "reconciler/schedulers/slurm/job_row.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "parsers/slurm/alignment.h"
#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "reconciler/model/resources.h"
#include "reconciler/schedulers/slurm/job_size.h"

namespace jobmeter {
namespace {

using Stage = JobRow::Stage;

bool is_unset(std::string_view text) {
  return text.empty() || text == "Unknown" || text == "unknown" || text == "None" ||
         text == "(null)" || text == "None assigned";
}

template <typename Parser>
auto field_as(const SlurmRow& row, Field field, Parser parse, const char* kind)
    -> decltype(parse("")) {
  constexpr std::size_t kExcerptBytes = 40;
  const std::string_view text = row[field];
  if (is_unset(text)) return std::nullopt;
  if (auto value = parse(text)) return value;
  throw BadRow(
      text, fmt::format("{} is not {}: '{}'", name_of(field), kind, text.substr(0, kExcerptBytes)));
}

std::optional<std::int64_t> seconds_in(const SlurmRow& row, Field field) {
  const auto milliseconds = field_as(row, field, parse_slurm_duration_ms, "a duration");
  return milliseconds ? std::optional(nearest_second(*milliseconds)) : std::nullopt;
}

// A local time in the hour that repeats stands for two moments.
struct Moments {
  std::int64_t first = 0;
  std::int64_t second = 0;
  bool is_local = false;
};

auto time_in_range(std::string_view text) {
  const auto time = parse_slurm_time(text);
  return time && time->seconds >= 0 && time->seconds < kLatestTime - kDayS ? time : std::nullopt;
}

std::optional<Moments> moments_in(const SlurmRow& row, Field field, const Calendar& calendar) {
  const auto time =
      field_as(row, field, time_in_range,
               "a time from 1970 to 2099, in epoch seconds or as YYYY-MM-DDTHH:MM:SS");
  if (!time || time->seconds == 0) return std::nullopt;
  if (!time->is_wall_clock) return Moments{time->seconds, time->seconds};
  const std::int64_t first = calendar.time_at_wall_clock(time->seconds, INT64_MIN);
  return Moments{first, first + calendar.repeat_s(time->seconds), true};
}

// Of the moments that the times may stand for, the earliest that fit the run's length and each
// other.
void set_times(Moments start, Moments end, std::optional<std::int64_t> length_s,
               std::optional<Moments> submit, Run& run) {
  const auto misfit = [&](std::pair<std::int64_t, std::int64_t> times) {
    const std::int64_t between_s = times.second - times.first;
    return std::tuple(between_s < 0, std::abs(between_s - length_s.value_or(between_s)),
                      submit && times.first < submit->first);
  };
  std::tie(run.start_time, run.end_time) = std::min(
      {std::pair(start.first, end.first), {start.first, end.second}, {start.second, end.second}},
      [&](auto one, auto other) { return misfit(one) < misfit(other); });
}

// False if it never started.
bool read_row_times(const SlurmRow& row, const Calendar& calendar, JobRow& job) {
  Run& run = job.run;
  run.logged_walltime_s = elapsed_s_of(row);
  std::optional<std::int64_t> length_s = run.logged_walltime_s;
  if (length_s) *length_s += seconds_in(row, Field::kSuspended).value_or(0);
  auto start = moments_in(row, Field::kStart, calendar);
  auto end = moments_in(row, Field::kEnd, calendar);
  if ((start && start->is_local) || (end && end->is_local))
    run.provenance = Provenance::kFileInLocalTime;
  if (!row.has(Field::kStart) && end && length_s && *length_s < end->first) {
    start = Moments{end->first - *length_s, end->first - *length_s};
    run.flags |= kStartDerived;
  }
  if (!start) return false;
  if (row.has(Field::kEnd) && !end) job.stage = Stage::kRunning;
  if (job.stage == Stage::kRunning && end && end->second > start->first)
    job.stage = Stage::kCutWhileRunning;
  if (job.stage == Stage::kRunning) {
    run.suspension.past_s = seconds_in(row, Field::kSuspended).value_or(0);
    if (row[Field::kState].starts_with("SUSPENDED"))
      run.suspension.after_running_s = run.logged_walltime_s;
    end = start;
    length_s.reset();
  } else if (!end) {
    if (!length_s || *length_s > kLatestTime - start->first)
      throw BadRow(row[Field::kStart], "the run has no end and no length");
    end = Moments{start->first + *length_s, start->first + *length_s};
    run.flags |= kEndDerived;
  }
  const auto submit = moments_in(row, Field::kSubmit, calendar);
  set_times(*start, *end, length_s, submit, run);
  if (submit) run.submit_time = submit->first;
  if (const auto eligible = moments_in(row, Field::kEligible, calendar)) {
    run.eligible_time = eligible->first < run.submit_time ? eligible->second : eligible->first;
  }
  return true;
}

// False for a state in which a job has no run of its own.
bool read_state(const SlurmRow& row, JobRow& job) {
  using Named = std::pair<std::string_view, Outcome>;
  // jobcomp shows a run that was requeued as PENDING.
  constexpr auto kOutcomes = std::to_array<Named>({{"COMPLETED", Outcome::kCompleted},
                                                   {"FAILED", Outcome::kFailed},
                                                   {"CANCELLED", Outcome::kCancelled},
                                                   {"TIMEOUT", Outcome::kTimeout},
                                                   {"DEADLINE", Outcome::kTimeout},
                                                   {"OUT_OF_MEMORY", Outcome::kOutOfMemory},
                                                   {"NODE_FAIL", Outcome::kNodeFailure},
                                                   {"BOOT_FAIL", Outcome::kLaunchFailed},
                                                   {"PREEMPTED", Outcome::kPreempted},
                                                   {"REQUEUED", Outcome::kRequeued},
                                                   {"PENDING", Outcome::kRequeued}});
  const std::string_view text = row[Field::kState];
  const std::string_view state = text.substr(0, text.find_first_of(" +", 1));
  // Later releases may have more states, but `node_fail` must not be billed as one of those.
  if (!fits_column(Field::kState, state))
    throw BadRow(text, fmt::format("State is not as Slurm writes it: '{}'", text.substr(0, 40)));
  Run& run = job.run;
  const auto* const known = std::ranges::find(kOutcomes, state, &Named::first);
  if (known != kOutcomes.end()) run.outcome = known->second;
  if (state == "RUNNING" || state == "SUSPENDED") job.stage = Stage::kRunning;
  if (state == "RESIZING") job.stage = Stage::kResizing;
  // Signals are told as by Torque and PBS. A number beyond them is Slurm's own mark.
  constexpr std::int64_t kBySignal = 256;
  constexpr std::int64_t kLastSignal = 64;
  const auto exit = field_as(row, Field::kExitCode, parse_slurm_exit, "status:signal");
  if (exit && exit->signal <= kLastSignal)
    run.exit_status = exit->signal == 0 ? exit->status : kBySignal + exit->signal;
  run.launch_failed = run.outcome == Outcome::kLaunchFailed;
  follow_outcome(run);
  return state != "REVOKED" && (state != "PENDING" || !is_unset(row[Field::kEnd]));
}

void read_ids(const SlurmRow& row, Run& run) {
  run.job_id = id_of(row);
  if (row.has(Field::kArrayJobId)) {
    run.job_id = fmt::format("{}_{}", row[Field::kArrayJobId], row[Field::kArrayTaskId]);
  } else if (row.has(Field::kHetJobId)) {
    run.job_id = fmt::format("{}+{}", row[Field::kHetJobId], row[Field::kHetJobOffset]);
  }
  if (row[Field::kJobIdRaw] != run.job_id) run.job_id_raw = row[Field::kJobIdRaw];
  for (const std::string* text : {&std::as_const(run).job_id, &id_on_nodes(run)}) {
    const auto id = parse_slurm_job_id(*text);
    if (!id || !id->step.empty() || id->is_task_list)
      throw BadRow(id_of(row), "this is not a job id");
  }
}

void read_row_usage(const SlurmRow& row, JobRow& job) {
  Run& run = job.run;
  job.cpu_ms = cpu_ms_of(row);
  if (job.cpu_ms) run.logged_cput_s = nearest_second(*job.cpu_ms);
  // 0 is what it gives without a meter, and 2^32 - 2 is its own "no value".
  constexpr std::int64_t kNoValue = 4'294'967'294;
  const auto joules = parse_integer(row[Field::kEnergy]);
  if (joules > 0 && joules != kNoValue) run.logged_energy_j = static_cast<double>(*joules);
  std::vector<Resource> used;
  for (const Field field : {Field::kEnergy, Field::kSystemCpu, Field::kTotalCpu, Field::kUserCpu}) {
    if (field == Field::kEnergy ? run.logged_energy_j.has_value() : !row[field].empty())
      used.push_back({name_of(field), row[field]});
  }
  if (!used.empty()) run.used = resource_list(used);
}

// UNLIMITED and Partition_Limit are no figure.
std::optional<std::int64_t> time_limit_s(const SlurmRow& row) {
  const auto minutes = parse_integer(row[Field::kTimelimitRaw]);
  const std::int64_t seconds =
      minutes > 0 && minutes < INT32_MAX
          ? *minutes * 60
          : parse_slurm_duration_ms(row[Field::kTimelimit]).value_or(0) / 1000;
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> rough_end_time(const SlurmRow& row, const Calendar& calendar) {
  if (row.has(Field::kEnd) && is_unset(row[Field::kEnd])) return std::nullopt;
  for (const Field field : {Field::kEnd, Field::kStart}) {
    if (!time_in_range(row[field])) continue;
    if (const auto moments = moments_in(row, field, calendar)) return moments->first;
  }
  return std::nullopt;
}

std::optional<std::int64_t> cpu_ms_of(const SlurmRow& row) {
  const auto milliseconds = [&](Field field) {
    return field_as(row, field, parse_slurm_duration_ms, "a duration");
  };
  if (const auto total_ms = milliseconds(Field::kTotalCpu)) return total_ms;
  const auto user_ms = milliseconds(Field::kUserCpu);
  const auto system_ms = milliseconds(Field::kSystemCpu);
  return user_ms && system_ms ? std::optional(*user_ms + *system_ms) : std::nullopt;
}

std::optional<std::int64_t> elapsed_s_of(const SlurmRow& row) {
  const auto count = [](std::string_view text) {
    const auto number = parse_integer(text);
    return number >= 0 && number <= kLatestTime ? number : std::nullopt;
  };
  return row.has(Field::kElapsedRaw) ? field_as(row, Field::kElapsedRaw, count, "a number")
                                     : seconds_in(row, Field::kElapsed);
}

void follow_outcome(Run& run) {
  run.ended_by = run.outcome == Outcome::kRequeued ? EndedBy::kRerun : EndedBy::kEnd;
  // Users can requeue their own jobs, so only a fault of the cluster's leaves a run unbilled.
  run.finished = run.outcome != Outcome::kNodeFailure && run.outcome != Outcome::kLaunchFailed;
}

std::optional<JobRow> read_job_row(const SlurmRow& row, const Calendar& calendar) {
  if (row.has(Field::kNodeList) && is_unset(row[Field::kNodeList])) return std::nullopt;
  std::optional<JobRow> job(std::in_place);
  Run& run = job->run;
  if (!read_state(row, *job) || !read_row_times(row, calendar, *job)) return std::nullopt;
  if (!row.has(Field::kNodeList) && run.outcome == Outcome::kCancelled &&
      run.start_time == run.end_time)
    return std::nullopt;
  read_ids(row, run);
  run.user = valid_utf8(row[Field::kUser]);
  if (run.user.empty()) throw BadRow(row[Field::kUser], "the row names no user");
  const auto name_in = [&](Field field) {
    return row[field] == "(null)" ? "" : valid_utf8(row[field]);
  };
  run.group = name_in(Field::kGroup);
  run.account = name_in(Field::kAccount);
  run.queue = name_in(Field::kPartition);
  run.qos = name_in(Field::kQos);
  run.reservation = name_in(Field::kReservation);
  run.job_name = name_in(Field::kJobName);
  run.requested_walltime_s = time_limit_s(row);
  if (row.is_ambiguous) run.flags |= kSuspect;
  read_slurm_job_size(row, run);
  read_row_usage(row, *job);
  return job;
}

std::vector<std::string_view> missing_columns(const Layout& layout) {
  const bool has_length = layout.has(Field::kElapsed) || layout.has(Field::kElapsedRaw);
  const bool has_start = layout.has(Field::kStart);
  const bool has_end = layout.has(Field::kEnd);
  std::vector<std::string_view> names;
  if (!layout.has(Field::kUser)) names.push_back(name_of(Field::kUser));
  if (!has_start && !(has_end && has_length)) names.push_back(name_of(Field::kStart));
  // Without either, a job that is still running would pass for one that has ended.
  if (!has_end && !(has_start && has_length && layout.has(Field::kState)))
    names.push_back(name_of(Field::kEnd));
  if (!layout.has(Field::kAllocCpus) && !layout.has(Field::kAllocTres))
    names.push_back(name_of(Field::kAllocCpus));
  return names;
}

}  // namespace jobmeter
