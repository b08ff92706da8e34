#include "mom_hook/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "common/table.h"
#include "common/usage_error.h"
#include "mom_hook/runs/run.h"

namespace jobmeter::node {
namespace {

using StatusRow = std::array<std::string, 7>;

StatusRow status_row(const NodeRecord& record) {
  const auto seconds = [](std::int64_t usec) { return static_cast<double>(usec) / 1e6; };
  const std::int64_t open_ms = record.closed_ms - record.opened_ms;
  std::vector<std::string> gaps = record.gaps;
  std::erase(gaps, gap::kStillRunning);
  return {
      record.job_id,
      record.user,
      std::to_string(open_ms / 1000),
      fmt::format("{:.2f}", seconds(record.cpu_usec)),
      open_ms > 0 ? fmt::format("{:.2f}", seconds(record.cpu_usec) / seconds(open_ms * 1000)) : "",
      record.ambiguous_usec ? fmt::format("{:.2f}", seconds(*record.ambiguous_usec)) : "",
      fmt::format("{}", fmt::join(gaps, " "))};
}

std::string as_csv(std::vector<StatusRow> rows) {
  std::string text;
  for (StatusRow& row : rows) {
    std::ranges::transform(row, row.begin(), csv_cell);
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

std::string as_table(const std::vector<StatusRow>& rows) {
  TextTable table(rows.front().size());
  for (const std::size_t column_of_numbers : {2, 3, 4, 5}) table.align_right(column_of_numbers);
  for (const StatusRow& row : rows) {
    for (const std::string& cell : row) table.add_cell(cell.empty() ? "-" : cell);
  }
  std::ostringstream text;
  table.write(text);
  return text.str();
}

}  // namespace

std::string format_status(std::span<const NodeRecord> running, const std::string& format) {
  if (format == "json") {
    std::vector<std::string> lines(running.size());
    std::ranges::transform(running, lines.begin(), to_json_line);
    return fmt::format("[{}]\n", fmt::join(lines, ",\n"));
  }
  std::vector<StatusRow> rows = {
      {"job_id", "user", "open_s", "cput_s", "busy_cores", "ambiguous_s", "gaps"}};
  std::ranges::transform(running, std::back_inserter(rows), status_row);
  if (format == "csv") return as_csv(rows);
  if (format == "table") return running.empty() ? "No job is open on this node.\n" : as_table(rows);
  throw UsageError("--format must be table, csv or json");
}

}  // namespace jobmeter::node
