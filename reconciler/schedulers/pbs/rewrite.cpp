#include "reconciler/schedulers/pbs/rewrite.h"

#include "parsers/values.h"
#include "reconciler/schedulers/pbs/log_check.h"
#include "reconciler/schedulers/pbs/logged_run.h"

namespace jobmeter {
namespace {

// False if the record has a corrected figure, and no field to put it in.
bool correct_entry(const LogEntry& entry, const CorrectedCput& corrected, Patcher& patcher) {
  if (!entry.is_record || entry.too_long) return true;
  const Record record = parse_record(entry.text).value();
  if (!ends_a_run(record)) return true;
  const JobFields fields = parse_job_fields(record.text);
  if (entry.may_grow && !has_whole_usage(record, fields)) return true;
  const std::optional<Run> run = run_if_readable(record, fields);
  const std::optional<std::int64_t> cput_s = run ? corrected(*run) : std::nullopt;
  if (!cput_s) return true;
  const std::string_view old = fields[Key::kCput].substr(0, fields[Key::kCput].find(' '));
  if (old.empty()) return false;
  const auto at = static_cast<std::size_t>(old.data() - entry.text.data());
  const bool on_a_clock = old.find(':') != old.npos;
  patcher.replace(entry.position_of(at).offset, entry.position_of(at + old.size() - 1).offset + 1,
                  on_a_clock ? format_duration(*cput_s) : std::to_string(*cput_s));
  return true;
}

}  // namespace

std::int64_t rewrite_pbs_log(const NextLine& next_line, const CorrectedCput& corrected,
                             Patcher& patcher) {
  std::int64_t without_field = 0;
  LogCheck check;
  RecordJoiner joiner([&](const LogEntry& entry) {
    check.see(entry);
    if (!check.passed()) return;
    patcher.copy_up_to(entry.start.offset);
    if (!correct_entry(entry, corrected, patcher)) ++without_field;
  });
  while (const auto line = next_line()) joiner.add(*line);
  joiner.finish();
  check.finish();
  return without_field;
}

}  // namespace jobmeter
