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

struct DifferenceWords {
  const char* column;
  const char* cause;
};
constexpr std::array<DifferenceWords, kDifferenceCount> kDifferenceWords = {
    {{"month_edges", "of jobs that cross the month's start or end"},
     {"running_jobs", "of jobs that Slurm has as still running"},
     {"idle_reservations", "of reservations that stood idle"},
     {"held_jobs", "of jobs that sreport leaves out, as they were put on hold while they ran"},
     {"resized_jobs", "that sreport counts twice, of jobs that were resized"},
     {"missing_jobs", "of jobs that jobmeter lacks"},
     {"differing_jobs", "of jobs that sacct gives otherwise, or not at all"}}};

std::string causes_in_words(const AccountComparison& one) {
  std::vector<std::string> causes;
  const auto add = [&](const AccountComparison::Part& part, const char* cause) {
    if (core_hours_of(part.core_s) == 0) return;
    causes.push_back(fmt::format("{:+.2f} h {}{}", core_hours_of(part.core_s), cause,
                                 part.job_ids.empty() ? "" : " (" + first_few(part.job_ids) + ")"));
  };
  for (std::size_t i = 0; i < kDifferenceCount; ++i)
    add(one.parts.at(i), kDifferenceWords.at(i).cause);
  add({one.unexplained()}, "that no job or reservation explains");
  return fmt::to_string(fmt::join(causes, "; "));
}

std::vector<Cell> comparison_cells(const AccountComparison& one) {
  const auto hours = [](std::int64_t core_s) { return Cell::decimal(core_hours_of(core_s), 2); };
  std::vector<Cell> row = {text_cell(one.account), hours(one.counted), hours(one.reported),
                           hours(one.reported - one.counted)};
  for (const AccountComparison::Part& part : one.parts) row.push_back(hours(part.core_s));
  row.insert(row.end(), {hours(one.unexplained()), text_cell(causes_in_words(one))});
  return row;
}

}  // namespace

void write_comparison(std::ostream& out, Format format,
                      const std::vector<AccountComparison>& accounts) {
  AccountComparison total{"total"};
  std::vector<Column> columns = {
      "account", {"core_hours", "jobmeter h"}, {"sreport_core_hours", "sreport h"}, "difference"};
  for (std::size_t i = 0; i < kDifferenceCount; ++i) {
    bool is_shown = false;
    for (const AccountComparison& one : accounts) {
      total.parts.at(i).core_s += one.parts.at(i).core_s;
      is_shown = is_shown || core_hours_of(one.parts.at(i).core_s) != 0;
    }
    const char* const name = kDifferenceWords.at(i).column;
    columns.emplace_back(name, is_shown ? name : "");
  }
  columns.insert(columns.end(), {"unexplained", {"causes", ""}});
  Listing listing(out, format, columns);
  std::string words;
  for (const AccountComparison& one : accounts) {
    listing.add(comparison_cells(one));
    total.counted += one.counted;
    total.reported += one.reported;
    if (const std::string causes = causes_in_words(one); !causes.empty())
      words += printable(fmt::format("{}: {}.", one.account.empty() ? "No account" : one.account,
                                     causes)) +
               '\n';
  }
  if (format == Format::kTable) listing.add(comparison_cells(total));
  listing.finish();
  if (format == Format::kTable && !words.empty()) out << '\n' << words;
}

}  // namespace jobmeter
