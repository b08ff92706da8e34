#include "reconciler/schedulers/pbs/logged_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/model/resources.h"
#include "reconciler/model/units.h"
#include "reconciler/schedulers/pbs/job_size.h"
#include "reconciler/schedulers/pbs/outcome.h"

namespace jobmeter {
namespace {

std::optional<std::int64_t> parse_time(std::string_view text) {
  const auto time = parse_integer(text);
  return time >= 0 && time <= kLatestTime ? time : std::nullopt;
}

// Nothing if the field is absent; an error if it is there and makes no sense.
template <typename Parser>
std::optional<std::int64_t> needed(const JobFields& fields, Key key, Parser parse,
                                   const char* kind) {
  const std::string_view text = fields[key];
  if (text.empty()) return std::nullopt;
  if (const auto value = parse(text)) return value;
  // Words after the value, such as a syslog trailer, are not part of a number.
  if (const auto value = parse(text.substr(0, text.find(' ')))) return value;
  constexpr std::size_t kExcerptBytes = 40;
  throw BadField(
      text, fmt::format("{} is not {}: '{}'", name_of(key), kind, text.substr(0, kExcerptBytes)));
}

std::optional<std::int64_t> if_positive(std::optional<std::int64_t> number) {
  return number > 0 ? number : std::nullopt;
}

// Both schedulers log 0 when they have no meter.
std::optional<double> logged_energy_j(const JobFields& fields) {
  constexpr double kMostJoules = 1e18;
  double joules = parse_decimal(fields[Key::kEnergyKwh]).value_or(0) * kJoulesPerKwh;
  if (joules <= 0) joules = parse_decimal(fields[Key::kEnergyJ]).value_or(0);
  return joules > 0 && joules < kMostJoules ? std::optional(joules) : std::nullopt;
}

void check_job_id(std::string_view id) {
  const auto out_of_place = [](unsigned char c) { return c <= ' ' || c == '/' || c >= 0x7F; };
  constexpr std::size_t kLongestId = 512;
  if (id.empty() || id.size() > kLongestId || std::ranges::any_of(id, out_of_place)) {
    throw BadField(id, "this is not a job id");
  }
}

void read_names(const JobFields& fields, Run& run) {
  for (const auto& [key, name] : {std::pair(Key::kUser, &run.user),
                                  {Key::kGroup, &run.group},
                                  {Key::kAccount, &run.account},
                                  {Key::kProject, &run.project},
                                  {Key::kQueue, &run.queue},
                                  {Key::kJobName, &run.job_name}}) {
    if (!fields[key].empty()) *name = valid_utf8(fields[key]);
  }
  // A reservation's jobs are those in its queue.
  if (!run.queue.empty() && job_number(fields[Key::kReservation]) == run.queue)
    run.reservation = run.queue;
}

// At the very end of a record, "01" and "01:00" are the start of 01:00:00.
bool is_cut_duration(const Record& record, std::string_view duration) {
  if (duration.empty() || duration.end() != record.text.end()) return false;
  const auto colons = std::ranges::count(duration, ':');
  if (colons == 0) return duration != "0" && duration[0] == '0';
  return colons < 2 || duration.size() - duration.rfind(':') <= 2;
}

void read_usage(const JobFields& fields, Run& run) {
  run.exit_status = needed(fields, Key::kExitStatus, parse_integer, "a number");
  run.logged_cput_s = needed(fields, Key::kCput, parse_duration, "a duration");
  run.logged_walltime_s = needed(fields, Key::kWalltime, parse_duration, "a duration");
  run.logged_memory_bytes = if_positive(parse_size(fields[Key::kMemory]));
  run.logged_energy_j = logged_energy_j(fields);
  run.requested_walltime_s = if_positive(parse_duration(fields[Key::kRequestedWalltime]));
}

// False if the job never started.
bool read_times(const Record& record, const JobFields& fields, Run& run) {
  const auto start =
      needed(fields, Key::kStart, parse_time, "a time from 1970 to 2099 in epoch seconds");
  run.start_time = start.value_or(0);
  run.end_time = needed(fields, Key::kEnd, parse_time, "a time from 1970 to 2099 in epoch seconds")
                     .value_or(0);
  std::int64_t walltime_s = run.logged_walltime_s.value_or(0);
  if (walltime_s < 0 || walltime_s > kLongestWalltimeS) walltime_s = 0;
  if (run.start_time == 0) {
    if (!start && record.type == "S") throw BadField(record.text, "the record has no start time");
    if (walltime_s == 0 || (start && fields[Key::kExecHost].empty())) return false;
    if (run.end_time <= walltime_s) throw BadField(record.text, "the run has no start and no end");
    run.start_time = run.end_time - walltime_s;
    run.flags |= kStartDerived;
  }
  if (run.end_time == 0) {
    run.end_time = std::min(run.start_time + walltime_s, kLatestTime);
    if (ends_a_run(record)) run.flags |= kEndDerived;
  }
  run.submit_time = if_positive(parse_time(fields[Key::kCreated]));
  if (!run.submit_time) run.submit_time = if_positive(parse_time(fields[Key::kQueued]));
  run.eligible_time = if_positive(parse_time(fields[Key::kEligible]));
  return true;
}

}  // namespace

bool read_run(const Record& record, const JobFields& fields, Run& run) {
  if (job_number(record.id).ends_with("[]")) return false;
  check_job_id(record.id);
  run.job_id = record.id;
  run.ended_by = record.type == "E" ? EndedBy::kEnd : EndedBy::kRerun;
  if (fields.suspicion) run.flags |= kSuspect;
  for (const Key key : {Key::kCput, Key::kWalltime}) {
    if (!is_cut_duration(record, fields[key])) continue;
    throw BadField(fields[key], fmt::format("the record is cut short in its {}", name_of(key)));
  }
  read_usage(fields, run);
  if (ends_a_run(record)) run.outcome = outcome_of(run, fields);
  run.launch_failed = run.outcome == Outcome::kLaunchFailed;
  run.finished = run.ended_by == EndedBy::kEnd;
  // PBS Pro 10 repeats some R records without their usage.
  const bool is_whole = run.exit_status || run.logged_walltime_s ||
                        (record.type == "R" && !fields[Key::kEnd].empty());
  if (ends_a_run(record) && !is_whole) {
    if (fields[Key::kStart] == "0") return false;
    throw BadField(record.text.substr(record.text.size()),
                   "the record is cut short: it has no Exit_status");
  }
  if (!read_times(record, fields, run)) return false;
  read_names(fields, run);
  if (run.user.empty()) throw BadField(record.text, "the record names no user");
  run.run_count = if_positive(parse_integer(fields[Key::kStartCount]));
  if (!run.run_count) run.run_count = if_positive(parse_integer(fields[Key::kRunCount]));
  read_job_size(fields, run);
  run.hosts = valid_utf8(run.hosts);
  run.requested = resource_list(fields.requested);
  run.used = resource_list(fields.used);
  run.digest = content_digest(run);
  derive_usage(run, OtherNodes::kMayBeMissed);
  return true;
}

bool ends_a_run(const Record& record) {
  return record.type == "E" || (record.type == "R" && record.text.find('=') != record.text.npos);
}

std::optional<Run> run_if_readable(const Record& record, const JobFields& fields) {
  std::optional<Run> run(std::in_place);  // With one return, it is made in the caller's memory.
  try {
    if (!read_run(record, fields, *run)) run.reset();
  } catch (const BadField&) {
    run.reset();
  }
  return run;
}

bool has_whole_usage(const Record& record, const JobFields& fields) {
  const auto whole = [&](std::string_view duration) {
    return parse_duration(duration) && !is_cut_duration(record, duration);
  };
  return ends_a_run(record) && parse_integer(fields[Key::kExitStatus]) &&
         whole(fields[Key::kCput]) && whole(fields[Key::kWalltime]);
}

}  // namespace jobmeter
