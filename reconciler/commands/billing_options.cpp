#include "reconciler/commands/billing_options.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>
#include <system_error>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/pipeline/prices.h"

namespace jobmeter {
namespace {

constexpr std::size_t kLargestSheetBytes = std::size_t{8} << 20;

std::string read_sheet_file(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string bytes(kLargestSheetBytes + 1, '\0');
  if (!file || file.read(bytes.data(), std::ssize(bytes)).bad()) {
    throw std::system_error(errno, std::generic_category(), "cannot be read");
  }
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  if (bytes.size() > kLargestSheetBytes) throw std::runtime_error("a list may have 8 MB at most");
  return bytes;
}

}  // namespace

Signature current_signature() {
  Signature signature{fmt::format("uid {}", getuid()), std::time(nullptr)};
  if (const passwd* entry = getpwuid(getuid())) signature.name = entry->pw_name;
  if (const char* caller = std::getenv("SUDO_USER"); caller != nullptr && *caller != '\0') {
    signature.name = fmt::format("{} (as {})", valid_utf8(caller), signature.name);
  }
  return signature;
}

int change_policy(Database& database, const std::function<PolicyChange()>& change) {
  PolicyChange made;
  database.transaction([&] {
    made = change();
    reprice(database, made.since);
  });
  std::cout << printable(made.message) << '\n';
  return kExitDone;
}

Validity validity_option(const Arguments& arguments, const Calendar& calendar) {
  try {
    return validity_of(calendar, arguments.get("from").value_or(""),
                       arguments.get("to").value_or(""));
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

std::string month_option(const Arguments& arguments, const Calendar& calendar,
                         std::string_view name) {
  std::string month = arguments.require(name);
  try {
    month_period(calendar, month);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  return month;
}

std::int64_t id_operand(const std::string& text) {
  const auto id = parse_integer(text);
  if (!id) throw UsageError(fmt::format("'{}' is not an id; the list shows them", text));
  return *id;
}

std::vector<Option> import_options() {
  return {db_option(),
          {"encoding", "NAME", "of the file, if it is not UTF-8: windows-1252, utf-16, ..."},
          {"date-order", "ORDER", "dmy or mdy, for dates such as 01/02/2026"}};
}

void with_sheet(const Arguments& arguments, const SheetColumns& columns,
                const std::string& key_column,
                const std::function<void(const Sheet&, DateOrder)>& use) {
  DateOrder order = DateOrder::kUnstated;
  if (const auto stated = arguments.one_of("date-order", {"dmy", "mdy"})) {
    order = *stated == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  const std::string& path = arguments.operands.front();
  try {
    const std::string text =
        to_utf8(read_sheet_file(path), arguments.get("encoding").value_or("UTF-8"));
    const Sheet sheet = read_sheet(text, columns, key_column);
    if (!sheet.ignored_headings.empty()) {
      warn(fmt::format("{}: these columns are ignored: {}", path,
                       fmt::join(sheet.ignored_headings, ", ")));
    }
    use(sheet, order);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}. Nothing was imported", path, error.what()));
  }
}

}  // namespace jobmeter
