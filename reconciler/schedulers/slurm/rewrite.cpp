#include "reconciler/schedulers/slurm/rewrite.h"

#include <algorithm>

#include "parsers/json_start.h"
#include "parsers/slurm/values.h"
#include "reconciler/schedulers/slurm/export_check.h"
#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {
namespace {

std::optional<JobRow> job_if_readable(const SlurmRow& row, const Calendar& calendar) {
  const auto id = parse_slurm_job_id(id_of(row));
  if (!id || !id->step.empty()) return std::nullopt;
  try {
    return read_job_row(row, calendar);
  } catch (const BadRow&) {
    return std::nullopt;
  }
}

}  // namespace

std::int64_t rewrite_export(const Source& source, const NextLine& next_line,
                            const CorrectedCput& corrected, Patcher& patcher) {
  std::int64_t left = 0;
  std::optional<Calendar> calendar;
  RowJoiner joiner(named_layout(source), [&](const ExportEntry& entry) {
    patcher.copy_up_to(entry.start.offset);
    if (!calendar && entry.row) calendar.emplace(calendar_of(*joiner.form(), source));
    const auto job = entry.row ? job_if_readable(*entry.row, *calendar) : std::nullopt;
    const auto cput_s =
        job && job->stage == JobRow::Stage::kEnded ? corrected(job->run) : std::nullopt;
    if (!cput_s) return;
    const std::string_view old = (*entry.row)[Field::kTotalCpu];
    // A resized run's figure is not one row's, and offsets hold only on a row's first line.
    if (old.empty() || job->run.submit_time > job->run.start_time ||
        std::find(entry.text.data(), old.data(), '\n') != old.data()) {
      ++left;
      return;
    }
    const std::int64_t at = entry.start.offset + (old.data() - entry.text.data());
    patcher.replace(at, at + std::ssize(old), format_slurm_duration(*cput_s));
  });
  while (const auto line = next_line()) {
    if (!joiner.form() && may_begin_json_export(line->text)) {
      throw NotALog(
          "sacct's --json cannot be rewritten, as a job's CPU time there is the sum of its steps'. "
          "Rewrite an export of the same jobs that was made with --parsable2");
    }
    joiner.add(*line);
  }
  joiner.finish();
  return left;
}

}  // namespace jobmeter
