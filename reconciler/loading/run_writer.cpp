#include "reconciler/loading/run_writer.h"

#include <utility>

#include "reconciler/figures/corrected_figures.h"

namespace jobmeter {

std::vector<std::int64_t> RunWriter::add(std::span<const Run> runs,
                                         std::span<const Figures> figures) {
  std::vector<std::int64_t> ids = runs_.insert(runs, figures);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (ids[i] != 0) added_by_day_[day_of(runs[i].end_time)].add(runs[i], ids[i], figures[i]);
  }
  return ids;
}

void RunWriter::replace(const StoredRun& stored, const Run& run, Figures figures) {
  keep_estimate(stored, run, figures);
  if (run == stored.run && figures == stored.figures) return;
  if (run != stored.run) runs_.replace_facts(stored.id, run);
  runs_.replace_figures(stored.id, run, figures);
  mark_day_of(stored.run);
  mark_day_of(run);
}

void RunWriter::remove(const StoredRun& stored) {
  runs_.remove(stored.id);
  mark_day_of(stored.run);
}

void RunWriter::mark_day_of(const Run& run) {
  if (day_of(run.end_time) != marked_day_) days_.mark_day(marked_day_ = day_of(run.end_time));
}

void RunWriter::save_days() {
  for (auto& [day, added] : std::exchange(added_by_day_, {}))
    days_.add_to_day(day, std::move(added));
}

}  // namespace jobmeter
