#include "reconciler/imports/usage_sheet.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "reconciler/billing/dates.h"
#include "reconciler/imports/quota_text.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

std::string cell_or_default(const SheetRow& row, const std::string& column, std::string cell,
                            const std::optional<std::string>& given, std::string_view option) {
  if (cell.empty() && !given)
    throw row.error(fmt::format("there is no {}; fill it in, or give --{}", column, option));
  if (cell.empty()) return *given;
  if (given && cell != *given)
    throw row.error(
        fmt::format("the {} is '{}', but --{} says '{}'", column, cell, option, *given));
  return cell;
}

std::string date_of_use(const SheetRow& row, const UsageDefaults& defaults, DateOrder order) {
  std::string cell = row.cell("date");
  auto moment = moment_of_serial(cell);
  if (!moment) moment = moment_in_cell(cell, order);
  std::string date = cell_or_default(row, "date", moment ? moment->day : cell, defaults.date, "on");
  if (!is_day_of_use(date))
    throw row.error(fmt::format("'{}' is not a day from 1970 to 2099, such as 2027-03-04", cell));
  return date;
}

Owner owner_of_use(const SheetRow& row) {
  std::vector<Owner> owners;
  for (const char* kind : kOwnerKindNames) {
    if (row.cells.contains(kind))
      owners.push_back({value_named<OwnerKind>(kind), owner_on_line(row.line, row.cell(kind))});
  }
  if (owners.size() == 1) return owners.front();
  throw row.error(fmt::format("a row needs just one of payer, account, group and user{}",
                              owners.empty() ? "" : "; leave the others out with --ignore-column"));
}

// "1,5 T" is a number and then its unit.
std::optional<std::int64_t> size_in_cell(const SheetRow& row, const std::string& column,
                                         DecimalMark mark) {
  const std::string text = row.cell(column);
  if (text.empty()) return std::nullopt;
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::string plain = plain_number(text.substr(0, end), mark) + text.substr(end);
  if (const auto bytes = parse_bytes(plain)) return bytes;
  throw row.error(fmt::format(
      "'{}' is not a size below an exbibyte, such as 1.5T or a whole number of bytes", text));
}

Reading reading_in_row(const SheetRow& row, Reading reading, DecimalMark mark) {
  reading.used_bytes = size_in_cell(row, "used_bytes", mark);
  const std::string quota = row.cell("quota_bytes");
  if (quota != "unlimited" && quota != "none")
    reading.quota_bytes = quota_of(0, size_in_cell(row, "quota_bytes", mark).value_or(0));
  const std::string files = row.cell("files");
  const auto count = parse_fraction(plain_number(files, mark));
  if (count && count->numerator % count->denominator == 0 && floor_of(*count) >= 0 &&
      floor_of(*count) < kMostBytes)
    reading.files = static_cast<std::int64_t>(floor_of(*count));
  if (!files.empty() && !reading.files)
    throw row.error(fmt::format("'{}' is not a number of files", files));
  return reading;
}

Cost quantity_in_row(const SheetRow& row, DecimalMark mark) {
  if (row.cells.contains("used_bytes") || row.cells.contains("quota_bytes"))
    throw row.error("a row has either used_bytes or a quantity");
  if (const auto quantity = parse_amount(plain_number(row.cell("quantity"), mark)))
    return *quantity;
  throw row.error(fmt::format(
      "'{}' is not a quantity: that is 0 or more, below a trillion, with six decimals at most",
      row.cell("quantity")));
}

bool adds_up_the_others(const SheetRow& row) {
  const auto is_label = [](const auto& cell) { return is_total(cell.second); };
  const auto owners = std::ranges::count_if(
      kOwnerKindNames, [&](const char* kind) { return row.cells.contains(kind); });
  return std::ranges::any_of(row.cells, is_label) &&
         (owners == 0 || !row.cells.contains("date") || !row.cells.contains("item"));
}

}  // namespace

SheetColumns usage_columns() {
  return {{"date", {"day"}},
          {"item", {}},
          {"payer", {"payername"}},
          {"account", {"project", "fileset"}},
          {"group", {"groupname"}},
          {"user", {"username", "login"}},
          {"used_bytes", {}},
          {"quota_bytes", {}},
          {"files", {}},
          {"quantity", {}}};
}

std::string fault_in_item_name(std::string_view item) {
  constexpr std::size_t kLongestItemBytes = 100;
  if (item == kReservationItem) return "reservations are read from the scheduler, and not imported";
  if (!item.empty() && item.size() <= kLongestItemBytes) return "";
  return fmt::format("an item's name has 1 to {} bytes", kLongestItemBytes);
}

bool is_day_of_use(std::string_view date) {
  static const Calendar kUtc("UTC");
  return date.size() == kLastDate.size() && date >= "1970" && date < "2100" && kUtc.period(date);
}

SheetUsage usage_in(const Sheet& sheet, const UsageDefaults& defaults, const SheetStyle& style) {
  SheetUsage found;
  std::vector<Reading>& readings = found.rows.readings;
  std::map<std::tuple<std::string, std::string, OwnerKind, std::string>, std::size_t> places;
  std::vector<std::string> repeated;
  for (const SheetRow& row : sheet.rows) try {
      if (adds_up_the_others(row)) continue;
      const std::string item =
          cell_or_default(row, "item", row.cell("item"), defaults.item, "item");
      if (const std::string fault = fault_in_item_name(item); !fault.empty())
        throw row.error(fault);
      const std::string date = date_of_use(row, defaults, style.date_order);
      const Owner owner = owner_of_use(row);
      if (row.cells.contains("quantity")) {
        found.rows.amounts.push_back({item, date, owner, quantity_in_row(row, style.decimal_mark)});
        continue;
      }
      if (!row.cells.contains("used_bytes"))
        throw row.error("there is neither used_bytes nor a quantity");
      const Reading reading = reading_in_row(row, {item, date, owner}, style.decimal_mark);
      const auto [place, is_new] =
          places.try_emplace({item, date, owner.kind, owner.name}, readings.size());
      if (is_new) readings.push_back(reading);
      if (readings[place->second].used_bytes != reading.used_bytes)
        repeated.push_back(std::to_string(row.line));
      readings[place->second] = reading;
    } catch (const std::invalid_argument& error) {
      throw row.error(error.what());
    }
  if (readings.empty() && found.rows.amounts.empty())
    throw std::runtime_error("there are headings but no rows");
  if (!repeated.empty()) {
    found.warnings.push_back(fmt::format(
        "a later row replaces an earlier one of the same item, day and owner, and is not added to "
        "it: line {}",
        first_few(repeated)));
  }
  return found;
}

}  // namespace jobmeter
