#include "reconciler/output/reconcile_summary.h"

#include <fmt/format.h>

#include <iostream>

#include "reconciler/model/units.h"

namespace jobmeter {
namespace {

Cell summary_hours(double seconds, Format format) {
  return Cell::decimal(seconds / kSecondsPerHour, format == Format::kTable ? 2 : 4);
}

void print_summary_for_people(const IngestResult& read, std::int64_t runs_added,
                              const Tally& tally) {
  const auto in_hours = [](double seconds) { return summary_hours(seconds, Format::kTable); };
  std::cout << fmt::format("Files read: {}{}\n", read.files_read,
                           read.files_unchanged == 0
                               ? ""
                               : fmt::format(" ({} more unchanged)", read.files_unchanged))
            << fmt::format("Runs added: {}\nNode records added: {}\n", runs_added,
                           read.node_records_added)
            << fmt::format("Lines rejected: {}{}\n", read.lines_rejected,
                           read.lines_rejected == 0 ? "" : " (see `jobmeter rejects`)");
  if (read.lines_suspect > 0) {
    std::cout << fmt::format("Lines used but suspect: {} (see `jobmeter rejects --suspect`)\n",
                             read.lines_suspect);
  }
  std::cout << '\n';
  Listing table(std::cout, Format::kTable, {"In the database", "runs", "CPU hours", " "});
  table.add({"measured", tally.measured_runs, in_hours(tally.measured_cput_s), "on every node"});
  table.add({"logged", tally.logged_runs, in_hours(tally.logged_cput_s), "and plausible"});
  table.add({"estimated", tally.estimated_runs, in_hours(tally.estimated_cput_s),
             fmt::format("likely {} to {}", in_hours(tally.estimated_low_s).value,
                         in_hours(tally.estimated_high_s).value)});
  table.add({"in doubt", tally.doubtful_runs, in_hours(tally.doubtful_cput_s),
             fmt::format("at least; their cores had room for {} more",
                         in_hours(tally.doubtful_missing_s).value)});
  table.finish();
}

}  // namespace

void print_reconcile_summary(Format format, const IngestResult& read, std::int64_t runs_added,
                             const Tally& tally) {
  if (format == Format::kTable) return print_summary_for_people(read, runs_added, tally);
  Listing listing(std::cout, format,
                  {"files_read", "files_unchanged", "runs_added", "node_records_added",
                   "lines_rejected", "lines_suspect", "measured_runs", "measured_cpu_hours",
                   "logged_runs", "logged_cpu_hours", "estimated_runs", "estimated_cpu_hours",
                   "estimated_low_cpu_hours", "estimated_high_cpu_hours", "doubtful_runs",
                   "doubtful_cpu_hours", "doubtful_room_cpu_hours"});
  listing.add({read.files_read, read.files_unchanged, runs_added, read.node_records_added,
               read.lines_rejected, read.lines_suspect, tally.measured_runs,
               summary_hours(tally.measured_cput_s, format), tally.logged_runs,
               summary_hours(tally.logged_cput_s, format), tally.estimated_runs,
               summary_hours(tally.estimated_cput_s, format),
               summary_hours(tally.estimated_low_s, format),
               summary_hours(tally.estimated_high_s, format), tally.doubtful_runs,
               summary_hours(tally.doubtful_cput_s, format),
               summary_hours(tally.doubtful_missing_s, format)});
  listing.finish();
}

}  // namespace jobmeter
