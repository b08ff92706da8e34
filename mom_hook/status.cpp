#include "mom_hook/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "mom_hook/runs/run.h"
#include "mom_hook/system/usage_error.h"
#include "parsers/text.h"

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

std::string csv_cell(const std::string& text) {
  std::string cell = text.find_first_of("=+-@") == 0 ? "'" : "";  // Else it would be a formula.
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string as_csv(std::vector<StatusRow> rows) {
  std::string text;
  for (StatusRow& row : rows) {
    std::ranges::transform(row, row.begin(), csv_cell);
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

std::string as_table(std::vector<StatusRow> rows) {
  std::array<std::size_t, std::tuple_size_v<StatusRow>> widths{};
  for (StatusRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = row[i].empty() ? "-" : printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const StatusRow& row : rows) {
    text += fmt::format("{:{}}  {:{}}  ", row[0], widths[0], row[1], widths[1]);
    for (std::size_t i = 2; i + 1 < row.size(); ++i)
      text += fmt::format("{:>{}}  ", row[i], widths[i]);
    text += row.back() + '\n';
  }
  return text;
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
