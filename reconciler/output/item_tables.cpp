#include "reconciler/output/item_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

Cell if_any(bool is_there, Cell cell) { return is_there ? std::move(cell) : Cell(); }

std::vector<Cell> item_use_cells(const ItemUse& use, const Currency& unit) {
  const ItemSums& sums = use.sums;
  const bool has_days = sums.sized_days() + sums.unread_days > 0;
  const auto hours = [&](std::int64_t core_s) {
    return if_any(sums.core_s > 0, core_hours_cell(core_s));
  };
  std::vector<std::string> others;
  for (const auto& [name, amount] : use.amounts) {
    if (name != unit.code) others.push_back(fmt::format("{} {}", format_amount(amount, 2), name));
  }
  return {if_any(has_days, sums.read_days),
          if_any(has_days, sums.carried_days),
          if_any(has_days, sums.unread_days),
          sums.sized_days() == 0
              ? Cell()
              : amount_cell(
                    cost_of_run({sums.used_bytes, __int128{kBytesPerTb} * sums.sized_days()}), 3),
          if_any(sums.uses > 0, Cell::number(format_amount(sums.quantity))),
          hours(sums.core_s),
          hours(sums.idle_core_s),
          cost_cell(use.cost, unit),
          text_cell(fmt::to_string(fmt::join(others, "; "))),
          yes_no_cell(use.is_partly_unpriced)};
}

}  // namespace

Cell core_hours_cell(std::optional<std::int64_t> core_s) {
  return core_s ? amount_cell(cost_of_run({*core_s, kCountsPerUnit[kCoreHour]}), 2) : Cell();
}

Cell storage_cell(std::optional<std::int64_t> bytes) {
  if (!bytes) return {};
  auto number = static_cast<double>(*bytes);
  for (const char* unit : {"B", "kB", "MB", "GB"}) {
    if (number < 999.5) return Cell(*bytes).shown_as(fmt::format("{:.3g} {}", number, unit));
    number /= 1000;
  }
  return Cell(*bytes).shown_as(fmt::format("{:.2f} TB", number));
}

std::vector<Column> listed_use_columns() {
  return {"date",
          "item",
          "owner_kind",
          "owner",
          "payer",
          {"used_bytes", "used"},
          {"quota_bytes", "quota"},
          "files",
          "quantity",
          "part_of"};
}

std::vector<Cell> listed_use_cells(const ListedUse& use) {
  const Reading& reading = use.reading;
  return {reading.date,
          reading.item,
          name_of(reading.owner.kind),
          reading.owner.name,
          use.payer,
          reading.used_bytes || use.quantity ? storage_cell(reading.used_bytes)
                                             : Cell().shown_as("unreliable"),
          storage_cell(reading.quota_bytes),
          reading.files,
          use.quantity ? Cell::number(format_amount(*use.quantity)) : Cell(),
          text_cell(use.part_of)};
}

ReportTable items_table(const ItemReport& items, const Currency& unit) {
  ReportTable table{.columns = {{"payer", "Payer"},
                                {"item", "Item"},
                                {"read_days", "Days read"},
                                {"carried_days", "Carried"},
                                {"unread_days", "Unread"},
                                {"mean_tb", "Mean TB"},
                                {"quantity", "Quantity"},
                                {"core_hours", "Core h"},
                                {"idle_core_hours", "Idle h"},
                                {"cost", "Cost " + unit.code},
                                {"other_units", "Other units"},
                                {"partly_unpriced", "Partly unpriced"}},
                    .key_count = 2};
  const bool has_time = items.time_key() != nullptr;
  if (has_time) {
    table.columns.insert(table.columns.begin(), key_column(*items.time_key()));
    ++table.key_count;
  }
  for (const auto& [key, use] : items.rows()) {
    const auto& [time, payer, item] = key;
    std::vector<Cell>& row = table.rows.emplace_back(item_use_cells(use, unit));
    row.insert(row.begin(), {payer, item});
    if (has_time) row.emplace(row.begin(), time);
  }
  table.total.emplace(table.columns.size(), Cell(""));
  for (std::size_t i = table.key_count; i < table.columns.size(); ++i) {
    if (table.columns[i].name == "cost") (*table.total)[i] = cost_cell(items.cost(), unit);
    const auto says_nothing = [&](const std::vector<Cell>& row) {
      return row[i].kind == Cell::Kind::kUnknown || row[i].value == "0";
    };
    if (std::ranges::all_of(table.rows, says_nothing)) table.columns[i].heading.clear();
  }
  table.total->front() = "Total";
  return table;
}

std::string explain_item_costs(const ItemReport& items) {
  std::set<std::string> names;
  for (const auto& [key, use] : items.rows()) names.insert(std::get<2>(key));
  if (names.empty()) return "";
  return fmt::format(
      "Items ({}) are not part of the runs' cost; `jobmeter report items` lists them. ",
      first_few(std::vector(names.begin(), names.end())));
}

}  // namespace jobmeter
