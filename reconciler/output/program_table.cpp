#include "reconciler/output/program_table.h"

#include <cmath>

#include "reconciler/analysis/run_notes.h"
#include "reconciler/figures/applications.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {

std::optional<PageTable> program_table(const CorrectedRun& corrected) {
  std::vector<const NodeRecord*> records;
  double all_usec = 0;
  for (const NodeRecord& record : corrected.records) {
    records.push_back(&record);
    all_usec += static_cast<double>(record.cpu_usec);
  }
  ProgramTimes programs = programs_in(records);
  if (programs.empty()) return std::nullopt;
  keep_largest_programs(programs);

  PageTable table{
      .columns = {"program", "CPU time", "share"},
      .footnote = "Programs are seen in samples, which miss the last seconds of each process."};
  if (corrected.energy) {
    table.columns.emplace_back("energy");
    table.footnote += " Their energy is an estimate, by their share of the CPU time.";
  }
  const auto add_row = [&](const std::string& name, double usec) {
    const double share = usec / all_usec;
    table.rows.push_back({name, Cell::duration(std::llround(usec / 1e6)), fraction_cell(share)});
    if (corrected.energy)
      table.rows.back().emplace_back("~" + format_joules(share * corrected.energy->joules));
  };
  double rest_usec = all_usec;
  for (const ProgramTime& program : programs) {
    add_row(program.path, static_cast<double>(program.cpu_usec));
    rest_usec -= static_cast<double>(program.cpu_usec);
  }
  if (rest_usec > 0) add_row("other or short-lived processes", rest_usec);
  return table;
}

}  // namespace jobmeter
