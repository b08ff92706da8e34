#include "reconciler/schedulers/pbs/log_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "parsers/hosts.h"
#include "parsers/pbs/fields.h"
#include "parsers/values.h"
#include "reconciler/schedulers/pbs/log_check.h"
#include "reconciler/schedulers/pbs/logged_run.h"

namespace jobmeter {
namespace {

using Verdict = OddLine::Verdict;

constexpr std::size_t kMostStartBytes = std::size_t{24} << 20;
constexpr std::size_t kBytesBesideEachStart = 200;

bool is_phase(const Record& record) {
  return record.type == "u" || record.type == "c" || record.type == "e";
}

// Quicker than parsing the record. If a user's text misleads it, the S is merely parsed after all.
std::optional<std::int64_t> number_after(std::string_view text, std::string_view key) {
  const void* const found = memmem(text.data(), text.size(), key.data(), key.size());
  if (found == nullptr) return std::nullopt;
  const std::string_view rest(static_cast<const char*>(found) + key.size(),
                              text.data() + text.size());
  return parse_integer(rest.substr(0, rest.find(' ')));
}

std::size_t offset_in(const LogEntry& entry, const char* where) {
  return static_cast<std::size_t>(where - entry.text.data());
}

}  // namespace

std::optional<Position> PbsLogReader::read(const Source& source, bool resumes,
                                           const NextLine& next_line) {
  std::optional<Position> open_end;
  bool known_to_be_a_log = resumes;
  LogCheck check;
  std::vector<LogEntry> preamble;
  const auto take = [&](LogEntry& entry) {
    if (entry.may_grow) open_end = entry.start;
    if (read_entry(entry, source.id)) return;
    batch_.notices.push_back(
        {source.path, false,
         fmt::format("line {} is not finished; it waits for the next reconcile",
                     entry.start.line)});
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
    if (!line->terminated) open_end = Position{line->number, 1, line->offset};
  }
  joiner.finish();
  check.finish();
  std::ranges::for_each(preamble, take);
  return open_end;
}

bool PbsLogReader::read_entry(LogEntry& entry, std::int64_t source_id) {
  if (entry.too_long) {
    note(Verdict::kRejected, entry, source_id, 0,
         fmt::format("the record is longer than {} MiB", kLongestRecordBytes >> 20));
    return true;
  }
  if (entry.may_grow) return read_unfinished(entry, source_id);
  if (!entry.is_record) {
    Flaw flaw = explain_non_record(entry.text);
    note(Verdict::kRejected, entry, source_id, flaw.offset, std::move(flaw.cause));
    return true;
  }
  const Record record = parse_record(entry.text).value();
  if (record.type == "S") {
    hold_start(entry, std::string(record.id), source_id);
  } else if (ends_a_run(record) || is_phase(record)) {
    read_job_record(entry, record, source_id);
  } else if (record.type == "R" || is_deletion(record)) {
    batch_.events.push_back({entry.text, {source_id, entry.start.line}, std::string(record.id)});
  } else {
    reject_if_run_together(entry, record, {}, source_id);
  }
  return true;
}

void PbsLogReader::flush() {
  for (const auto& [job_id, start] : starts_) store_start(start);
  starts_.clear();
  start_bytes_ = 0;
}

bool PbsLogReader::read_unfinished(const LogEntry& entry, std::int64_t source_id) {
  if (!entry.is_record) return false;
  const Record record = parse_record(entry.text).value();
  if (!has_whole_usage(record, parse_job_fields(record.text))) return false;
  read_job_record(entry, record, source_id);
  return true;
}

void PbsLogReader::read_job_record(const LogEntry& entry, const Record& record,
                                   std::int64_t source_id) {
  const JobFields fields = parse_job_fields(record.text);
  if (reject_if_run_together(entry, record, fields[Key::kAccount], source_id)) return;
  std::optional<Run> run;
  try {
    run = read_run(record, fields);
  } catch (const BadField& error) {
    return note(Verdict::kRejected, entry, source_id, offset_in(entry, error.where()),
                error.what());
  }
  if (!run) return;
  run->location = {source_id, entry.start.line};
  if (!ends_a_run(record) || entry.may_grow) {
    return batch_.events.push_back({entry.text, run->location, run->job_id});
  }
  if (fields.suspicion) {
    note(Verdict::kSuspect, entry, source_id,
         offset_in(entry, record.text.data()) + fields.suspicion->offset, fields.suspicion->cause);
  }
  forget_start_of(*run);
  batch_.runs.push_back(std::move(*run));
}

// What a crash in mid-line leaves. A user's text can look the same, so the second is not read.
bool PbsLogReader::reject_if_run_together(const LogEntry& entry, const Record& record,
                                          std::string_view account, std::int64_t source_id) {
  const auto second = find_record(record.text);
  if (!second) return false;
  const std::string_view before = record.text.substr(0, *second);
  const bool in_quotes =
      std::ranges::count(before, '"') % 2 + std::ranges::count(before, '\'') % 2 > 0;
  if (in_quotes || find_record(account)) return false;
  note(Verdict::kRejected, entry, source_id, offset_in(entry, before.data()) + *second,
       "a second record begins inside this one");
  return true;
}

void PbsLogReader::hold_start(LogEntry& entry, std::string job_id, std::int64_t source_id) {
  if (start_bytes_ > kMostStartBytes) flush();
  const auto [place, is_first] = starts_.try_emplace(std::move(job_id));
  if (!is_first) store_start(place->second);
  start_bytes_ += entry.text.size() + kBytesBesideEachStart;
  place->second = {entry, source_id};
}

void PbsLogReader::store_start(const OpenStart& start) {
  read_job_record(start.entry, parse_record(start.entry.text).value(), start.source_id);
}

void PbsLogReader::forget_start_of(Run& run) {
  const auto found = starts_.find(run.job_id);
  if (found == starts_.end()) return;
  const std::string& text = found->second.entry.text;
  if (number_after(text, " start=") != run.start_time) return;
  const auto count = run.run_count ? number_after(text, " start_count=") : std::nullopt;
  if (count && count != run.run_count) return;
  if (run.exclusive) {  // What the server assigned comes after all that a user wrote.
    const auto cores =
        number_after(std::string_view(text).substr(text.rfind(" Resource_List.") + 1),
                     " resource_assigned.ncpus=");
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
}

}  // namespace jobmeter
