#include "reconciler/schedulers/pbs/log_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "parsers/hosts.h"
#include "parsers/pbs/fields.h"
#include "parsers/values.h"
#include "reconciler/schedulers/pbs/log_check.h"
#include "reconciler/schedulers/pbs/logged_run.h"
#include "reconciler/schedulers/pbs/reservations.h"

namespace jobmeter {
namespace {

using Verdict = OddLine::Verdict;

constexpr std::size_t kMostStartBytes = std::size_t{24} << 20;
constexpr std::size_t kBytesBesideEachStart = 200;
constexpr const char* kSharedLine = "the record shares its line with another";

bool is_phase(const Record& record) {
  return record.type == "u" || record.type == "c" || record.type == "e";
}

// A third of all records.
bool says_only_queued(std::string_view record) {
  return record.substr(std::string_view("MM/DD/YYYY HH:MM:SS").size()).starts_with(";Q;");
}

// The number of the first `key`, such as " start=", in `text`. Quicker than parsing the record. If
// a user's text misleads it, the S is merely parsed after all.
std::optional<std::int64_t> number_after(std::string_view text, std::string_view key) {
  for (std::size_t at = 0; (at = text.find('=', at)) != text.npos;) {
    if (!text.substr(0, ++at).ends_with(key)) continue;
    text.remove_prefix(at);
    return parse_integer(text.substr(0, text.find(' ')));
  }
  return std::nullopt;
}

std::size_t offset_in(const LogEntry& entry, const char* where) {
  return static_cast<std::size_t>(where - entry.text.data());
}

}  // namespace

std::optional<OpenEnd> PbsLogReader::read(const Source& source, bool resumes,
                                          const NextLine& next_line) {
  std::optional<OpenEnd> open_end;
  bool known_to_be_a_log = resumes;
  LogCheck check;
  std::vector<LogEntry> preamble;
  const auto take = [&](LogEntry& entry) {
    if (!entry.may_grow) return read_entry(entry, source.id);
    open_end = read_last_entry(entry, source);
  };
  RecordJoiner joiner([&](LogEntry& entry) {
    if (!known_to_be_a_log) {
      check.see(entry);
      if (!check.passed()) return preamble.push_back(entry);
      known_to_be_a_log = true;
      std::ranges::for_each(preamble, take);
      preamble.clear();
    }
    take(entry);
  });
  while (const auto line = next_line()) {
    joiner.add(*line);
    // Blanks without a newline may be the start of the next line.
    if (!line->terminated) open_end = OpenEnd{{line->number, 1, line->offset}};
  }
  joiner.finish();
  check.finish();
  std::ranges::for_each(preamble, take);
  return open_end;
}

void PbsLogReader::read_entry(LogEntry& entry, std::int64_t source_id) {
  if (entry.too_long) {
    return note(Verdict::kRejected, entry, source_id, 0,
                fmt::format("the record is longer than {} MiB", kLongestRecordBytes >> 20));
  }
  if (!entry.is_record) {
    Flaw why = explain_non_record(entry.text);
    return note(Verdict::kRejected, entry, source_id, why.offset, std::move(why.cause));
  }
  if (says_only_queued(entry.text)) return;
  const Record record = parse_record(entry.text).value();
  const bool is_event = record.type == "R" || is_deletion(record) || changes_time_left(record) ||
                        is_reservation_record(record);
  const std::string_view flaw = is_reservation_record(record) ? flaw_in_reservation(record) : "";
  if (entry.may_be_forged && !ends_a_run(record)) {  // Only a whole run can be held as suspect.
    if (is_event || is_phase(record) || record.type == "S")
      note(Verdict::kRejected, entry, source_id, 0, kSharedLine);
  } else if (!flaw.empty()) {
    note(Verdict::kRejected, entry, source_id, 0, std::string(flaw));
  } else if (record.type == "S") {
    keep_start(entry, record.id, source_id);
  } else if (ends_a_run(record) || is_phase(record)) {
    read_job_record(entry, record, source_id);
  } else if (is_event) {
    batch_.events.push_back({entry.text, {source_id, entry.start.line}, std::string(record.id)});
  }
}

void PbsLogReader::flush() {
  for (const auto& [job_id, start] : starts_) store_start(start);
  starts_.clear();
  start_bytes_ = 0;
}

OpenEnd PbsLogReader::read_last_entry(LogEntry& entry, const Source& source) {
  const Position start = entry.start;
  const std::size_t odd_lines = batch_.odd_lines.size();
  const auto record = entry.is_record ? parse_record(entry.text) : std::nullopt;
  const JobFields fields = record ? parse_job_fields(record->text) : JobFields();
  const bool is_cut = !entry.too_long && !(record && has_whole_usage(*record, fields));
  if (is_cut && !source.is_complete) {
    batch_.remarks.push_back(
        {source.id, FileRemark::Kind::kWarning,
         fmt::format("line {} is not finished; it waits for the next reconcile", start.line)});
  } else if (is_cut && record && ends_a_run(*record) && run_if_readable(*record, fields)) {
    note(Verdict::kRejected, entry, source.id, entry.text.size(),
         "the record is cut short: the file ends before its usage does");
  } else {
    read_entry(entry, source.id);
  }
  return {start, batch_.odd_lines.size() > odd_lines &&
                     batch_.odd_lines.back().verdict == Verdict::kRejected};
}

void PbsLogReader::read_job_record(const LogEntry& entry, const Record& record,
                                   std::int64_t source_id) {
  const JobFields fields = parse_job_fields(record.text);
  Run& run = batch_.runs.emplace_back();  // Most stay there, and a run is large to move.
  bool is_run = false;
  try {
    is_run = read_run(record, fields, run);
  } catch (const BadField& error) {
    note(Verdict::kRejected, entry, source_id, offset_in(entry, error.where()), error.what());
  }
  run.location = {source_id, entry.start.line};
  if (!is_run || !ends_a_run(record) || (entry.may_grow && !entry.may_be_forged)) {
    if (is_run) batch_.events.push_back({entry.text, run.location, run.job_id});
    return batch_.runs.pop_back();
  }
  if (fields.suspicion) {
    note(Verdict::kSuspect, entry, source_id,
         offset_in(entry, record.text.data()) + fields.suspicion->offset, fields.suspicion->cause);
  } else if (entry.may_be_forged) {
    note(Verdict::kSuspect, entry, source_id, 0, kSharedLine);
    run.flags |= kSuspect;
    run.digest = content_digest(run);
  }
  if (clock_readings_wanted_-- > 0) batch_.clock_readings.push_back({record.stamp, run.end_time});
  forget_start_of(run);
}

void PbsLogReader::keep_start(const LogEntry& entry, std::string_view job_id,
                              std::int64_t source_id) {
  if (start_bytes_ > kMostStartBytes) flush();
  const auto [place, is_first] = starts_.try_emplace(std::string(job_id));
  OpenStart& start = place->second;
  if (!is_first) store_start(start);
  start_bytes_ += entry.text.size() + kBytesBesideEachStart;
  start.entry = entry;
  start.source_id = source_id;
}

void PbsLogReader::store_start(const OpenStart& start) {
  read_job_record(start.entry, parse_record(start.entry.text).value(), start.source_id);
}

void PbsLogReader::forget_start_of(Run& run) {
  const auto found = starts_.find(run.job_id);
  if (found == starts_.end()) return;
  const std::string_view text = found->second.entry.text;
  if (number_after(text, " start=") != run.start_time) return;
  const auto count = number_after(text, " start_count=");
  if (count && run.run_count && count != run.run_count) return;
  if (run.exclusive) {  // What the server assigned comes after all that a user wrote.
    const auto cores =
        number_after(text.substr(text.rfind(" Resource_List.") + 1), " resource_assigned.ncpus=");
    if (cores >= 0 && cores <= kMostCores) run.whole_node_cores = cores;
  }
  start_bytes_ -= text.size() + kBytesBesideEachStart;
  starts_.erase(found);
}

void PbsLogReader::note(Verdict verdict, const LogEntry& entry, std::int64_t source_id,
                        std::size_t offset, std::string reason) {
  const Position position = entry.position_of(offset);
  batch_.odd_lines.push_back({verdict,
                              {source_id, position.line},
                              position.column,
                              std::move(reason),
                              excerpt_of(entry.text)});
  if (const auto record = parse_record(entry.text); record && record->type == "E") {
    batch_.odd_lines.back().job_id = record->id;
    batch_.odd_lines.back().about_time = record->stamp;
  }
}

}  // namespace jobmeter
