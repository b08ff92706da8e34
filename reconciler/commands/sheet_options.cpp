#include "reconciler/commands/sheet_options.h"

#include <fmt/format.h>

#include <fstream>
#include <system_error>

#include "reconciler/commands/billing_options.h"

namespace jobmeter {
namespace {

std::string read_sheet_file(const std::string& path, std::size_t most_mb) {
  const std::size_t most_bytes = most_mb << 20;
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string bytes(most_bytes + 1, '\0');
  if (!file || file.read(bytes.data(), std::ssize(bytes)).bad()) {
    throw std::system_error(errno, std::generic_category(), "cannot be read");
  }
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  if (bytes.size() > most_bytes)
    throw std::runtime_error(fmt::format("a list may have {} MB at most", most_mb));
  return bytes;
}

SheetStyle stated_sheet_style(const Arguments& arguments) {
  SheetStyle style;
  if (const auto stated = arguments.one_of("date-order", {"dmy", "mdy"})) {
    style.date_order = *stated == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  if (const auto stated = arguments.one_of("decimal-mark", {"point", "comma"})) {
    style.decimal_mark = *stated == "point" ? DecimalMark::kPoint : DecimalMark::kComma;
  }
  if (const auto stated = arguments.one_of("midnight-day", {"included", "excluded"})) {
    style.midnight_day = *stated == "included" ? MidnightDay::kIncluded : MidnightDay::kExcluded;
  }
  return style;
}

// A workbook can be set to count from 1904, and its CSV does not tell.
void show_a_date_serial(const std::string& path, const Sheet& sheet) {
  for (const SheetRow& row : sheet.rows) {
    for (const char* column : {"from", "to", "time", "date"}) {
      if (const auto moment = moment_of_serial(row.cell(column))) {
        warn(fmt::format("{}: date serials are counted from 1900, so {} on line {} is {}", path,
                         row.cell(column), row.line, moment->day));
        return;
      }
    }
  }
}

}  // namespace

std::vector<Option> import_options() {
  return {db_option(),
          encoding_option(),
          {"date-order", "ORDER", "dmy or mdy, for dates such as 01/02/2026"},
          {"decimal-mark", "MARK", "point or comma, for numbers such as 1.500"},
          {"ignore-column", "HEADING", "a column of your own, which is not to be read", true},
          dry_run_option()};
}

Option midnight_day_option() {
  return {"midnight-day", "WHICH", "included or excluded, for ends such as 2027-01-01 00:00"};
}

Option allow_empty_option() {
  return {"allow-empty", "", "let a file without rows replace the list, and so clear it"};
}

Option encoding_option() {
  return {"encoding", "NAME", "of the file, if it is not UTF-8: windows-1252, utf-16, ..."};
}

std::string text_of_file(const Arguments& arguments, const std::string& path, std::size_t most_mb) {
  return to_utf8(read_sheet_file(path, most_mb), arguments.get("encoding").value_or("UTF-8"));
}

std::string text_of_operand(const Arguments& arguments) {
  return text_of_file(arguments, arguments.operands.front(), kLargestSheetMb);
}

void importing_operand(const Arguments& arguments, const std::function<void()>& read) {
  const std::string& path = arguments.operands.front();
  try {
    read();
  } catch (const UsageError&) {
    throw;
  } catch (const UnknownHeadingError& error) {
    throw std::runtime_error(fmt::format(
        "{}: {}, or name it with --ignore-column. Nothing was imported", path, error.what()));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}. Nothing was imported", path, error.what()));
  }
}

void with_sheet_in(std::string_view text, const Arguments& arguments, const SheetColumns& columns,
                   const KeyColumns& key_columns, const SheetUse& use) {
  const SheetStyle style = stated_sheet_style(arguments);
  const Sheet sheet = read_sheet(text, columns, key_columns, arguments.all("ignore-column"));
  use(sheet, style);
  show_a_date_serial(arguments.operands.front(), sheet);
}

void with_sheet(const Arguments& arguments, const SheetColumns& columns,
                const std::string& key_column, const SheetUse& use) {
  importing_operand(arguments, [&] {
    with_sheet_in(text_of_operand(arguments), arguments, columns, {key_column}, use);
  });
}

void refuse_empty_list(const Arguments& arguments, std::size_t entries) {
  if (entries > 0 || arguments.has("allow-empty")) return;
  throw std::runtime_error("there are headings but no rows; to clear the list, give --allow-empty");
}

}  // namespace jobmeter
