// Any bytes, as sacct's output or a jobcomp file: to rows and runs, and back through `rewrite`.

#include <cstdlib>
#include <sstream>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/schedulers/slurm/slurm.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobmeter;
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  static const Scheduler kSlurm = slurm_scheduler();
  static const Calendar kCalendar("America/Denver");
  const Source source{.is_complete = true, .zone = kCalendar.zone_name()};
  const auto identity = kSlurm.log->recognise(source, lines_of(file));
  if (!identity || !identity->refusal.empty()) return 0;

  Batch batch;
  try {
    kSlurm.log->reader(batch)->read(source, false, lines_of(file));
  } catch (const NotALog&) {
    return 0;
  }
  for (const Run& run : batch.runs) {
    if (kSlurm.log->merge(run, run).verdict != MergedRun::Verdict::kAgree) std::abort();
  }
  for (const Run& run : kSlurm.log->piece_together(batch.runs, batch.events, kCalendar).ended) {
    if (run.walltime_s < 0 || run.core_s.value_or(0) < 0) std::abort();
    if (figures_of(run, with_rules({}, *kSlurm.log)).cput_s.value_or(0) < 0) std::abort();
  }

  std::ostringstream copy;
  Patcher patcher(copy);
  patcher.take(file);
  try {
    kSlurm.log->rewrite(
        source, lines_of(file), [](const Run&) { return 1; }, patcher);
  } catch (const NotALog&) {
    return 0;  // It is JSON.
  }
  patcher.copy_the_rest();
  if (std::ranges::count(copy.str(), '\n') > std::ranges::count(file, '\n')) std::abort();
  return 0;
}
