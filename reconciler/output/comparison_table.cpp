#include "reconciler/output/comparison_table.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <ostream>

#include "parsers/text.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kLeastShownCoreS = 18;  // It rounds to 0.01 hours.

double core_hours_of(std::int64_t core_s) {
  return std::abs(core_s) < kLeastShownCoreS ? 0 : static_cast<double>(core_s) / 3600;
}

std::array<std::int64_t, 9> figures_of(const AccountComparison& one) {
  return {one.counted,      one.reported,       one.reported - one.counted,
          one.month_edges,  one.running_jobs,   one.idle_reservations,
          one.missing_jobs, one.differing_jobs, one.unexplained()};
}

std::string causes_in_words(const AccountComparison& one) {
  std::vector<std::string> causes;
  const auto add = [&](std::int64_t core_s, const std::string& cause) {
    if (core_hours_of(core_s) != 0)
      causes.push_back(fmt::format("{:+.2f} h {}", core_hours_of(core_s), cause));
  };
  add(one.month_edges, "of jobs that cross the month's start or end");
  add(one.running_jobs, "of jobs that Slurm has as still running");
  add(one.idle_reservations, "of reservations that stood idle");
  add(one.missing_jobs,
      fmt::format("of jobs that jobmeter lacks ({})", first_few(one.missing_ids)));
  add(one.differing_jobs, fmt::format("of jobs that sacct gives otherwise, or not at all ({})",
                                      first_few(one.differing_ids)));
  add(one.unexplained(), "that no job or reservation explains");
  return fmt::to_string(fmt::join(causes, "; "));
}

}  // namespace

void write_comparison(std::ostream& out, Format format,
                      const std::vector<AccountComparison>& accounts) {
  Listing listing(out, format,
                  {"account",
                   {"core_hours", "jobmeter h"},
                   {"sreport_core_hours", "sreport h"},
                   "difference",
                   "month_edges",
                   "running_jobs",
                   "idle_reservations",
                   "missing_jobs",
                   "differing_jobs",
                   "unexplained",
                   {"causes", ""}});
  const auto add_row = [&](Cell name, const auto& figures, const std::string& causes) {
    std::vector<Cell> row = {std::move(name)};
    for (const std::int64_t core_s : figures)
      row.push_back(Cell::decimal(core_hours_of(core_s), 2));
    row.push_back(text_cell(causes));
    listing.add(row);
  };
  auto total = figures_of({});
  std::string words;
  for (const AccountComparison& one : accounts) {
    const auto figures = figures_of(one);
    const std::string causes = causes_in_words(one);
    add_row(text_cell(one.account), figures, causes);
    for (std::size_t i = 0; i < total.size(); ++i) total.at(i) += figures.at(i);
    if (!causes.empty())
      words += printable(fmt::format("{}: {}.", one.account.empty() ? "No account" : one.account,
                                     causes)) +
               '\n';
  }
  if (format == Format::kTable) add_row("total", total, "");
  listing.finish();
  if (format == Format::kTable && !words.empty()) out << '\n' << words;
}

}  // namespace jobmeter
