// Any bytes, as a log: through the joiner and every parser, to runs and their pairing.

#include <cstdlib>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/history.h"
#include "reconciler/schedulers/pbs/events.h"
#include "reconciler/schedulers/pbs/log_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobmeter;
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  Batch batch;

  RecordJoiner joiner([&](LogEntry& entry) {
    // rewrite relies on this to find a value in the file.
    const std::size_t last = entry.text.size() - 1;
    const auto in_file = static_cast<std::size_t>(entry.position_of(last).offset);
    if (file.at(in_file) != entry.text[last]) std::abort();
  });
  const NextLine next_line = lines_of(file);
  while (const auto line = next_line()) joiner.add(*line);
  joiner.finish();

  PbsLogReader reader(batch);
  reader.read({}, true, lines_of(file));
  reader.flush();

  static const Calendar kCalendar("America/Denver");
  for (const Run& run : apply_events(batch.runs, batch.events, kCalendar).ended) {
    if (run.walltime_s < 0 || run.core_s.value_or(0) < 0) std::abort();
    const auto profile = profile_of(run, 1, figures_of(run, Cluster()));
    if (!profile || profile->role != Role::kToEstimate) continue;
    const std::int64_t estimate_s = History().estimate(*profile).cput_s;
    if (estimate_s < profile->logged_cput_s || estimate_s > profile->core_s) std::abort();
  }
  return 0;
}
