#include "reconciler/output/report_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "reconciler/billing/dates.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

Cell units_cell(Measure measure, std::optional<double> count) {
  if (!count) return {};
  const double units = *count / static_cast<double>(kCountsPerUnit[measure]);
  return Cell::decimal(units, 6).shown_as(fmt::format("{:.2f}", units));
}

std::string as_shown(const Cell& cell) {
  return cell.shown.value_or(cell.kind == Cell::Kind::kUnknown ? "-" : cell.value);
}

std::vector<Cell> paired_cells(std::vector<Cell> now, const std::vector<Cell>& before,
                               std::size_t key_count) {
  for (std::size_t i = key_count; i < before.size(); ++i) {
    if (now[i].kind != Cell::Kind::kUnknown || before[i].kind != Cell::Kind::kUnknown)
      now[i].shown = fmt::format("{} ({})", as_shown(now[i]), as_shown(before[i]));
    now.push_back(before[i]);
  }
  return now;
}

void move_times_on(ReportTable& table, int months) {
  for (std::size_t i = 0; i < table.key_count; ++i) {
    const std::string& key = table.columns[i].name;
    if (key != name_of(GroupBy::kMonth) && key != name_of(GroupBy::kYear)) continue;
    for (std::vector<Cell>& row : table.rows) {
      std::string& time = row[i].value;
      time = months_later(month_of(fmt::format("{}-01", time)), months).substr(0, time.size());
    }
  }
}

}  // namespace

std::vector<std::vector<Cell>> ReportTable::rows_and_total() const {
  auto all = rows;
  if (total) all.push_back(*total);
  return all;
}

void ReportTable::write(std::ostream& out, Format format) const {
  Listing listing(out, format, columns);
  for (const auto& row : format == Format::kTable ? rows_and_total() : rows) listing.add(row);
  listing.finish();
}

Column key_column(const ReportKey& key) {
  if (key.by == GroupBy::kQos) return {key.name(), "QOS"};
  std::string heading = key.by == GroupBy::kLabel ? key.label : key.name();
  heading[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(heading[0])));
  return {key.name(), in_words(heading)};
}

Cell hours_cell(std::optional<double> seconds) { return units_cell(kCoreHour, seconds); }

Cell kwh_cell(std::optional<double> joules) { return units_cell(kKwh, joules); }

// A half cent must not be rounded down for the few parts that its days have lost.
Cell cost_cell(std::optional<Cost> cost, const Currency& currency) {
  if (!cost) return {};
  return Cell::number(currency.format(rounded(*cost + kNextToNothing, currency.decimals)));
}

ReportTable beside_previous(const ReportTable& now, ReportTable before, int months_between) {
  move_times_on(before, months_between);
  const std::size_t keys = now.key_count;
  ReportTable table{.columns = now.columns, .key_count = keys};
  for (std::size_t i = keys; i < now.columns.size(); ++i)
    table.columns.emplace_back("previous_" + now.columns[i].name, "");
  const auto name_of_row = [&](const std::vector<Cell>& row) {
    std::vector<std::string> name(keys);
    for (std::size_t i = 0; i < keys; ++i) name[i] = row[i].value;
    return name;
  };
  const auto blank = [&](std::vector<Cell> row) {
    row.resize(keys);
    row.resize(now.columns.size());
    return row;
  };
  std::map<std::vector<std::string>, std::vector<Cell>> unpaired;
  for (const auto& row : before.rows) unpaired[name_of_row(row)] = row;
  for (const auto& row : now.rows) {
    const auto earlier = unpaired.extract(name_of_row(row));
    table.rows.push_back(paired_cells(row, earlier ? earlier.mapped() : blank(row), keys));
  }
  for (const auto& left : unpaired)
    table.rows.push_back(paired_cells(blank(left.second), left.second, keys));
  if (now.total)
    table.total = paired_cells(*now.total, before.total.value_or(blank(*now.total)), keys);
  return table;
}

}  // namespace jobmeter
