#include "reconciler/commands/billing_options.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>
#include <sstream>
#include <system_error>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/model/wording.h"
#include "reconciler/pipeline/moves.h"
#include "reconciler/pipeline/prices.h"
#include "reconciler/store/held_runs.h"
#include "reconciler/store/policy_store.h"
#include "reconciler/store/rehearsal.h"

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

void list_moves(std::ostream& out, const std::vector<Move>& moves, const Currency& currency) {
  if (moves.empty()) return;
  Listing listing(out << '\n', Format::kTable, {"month", "payer", "unit", "now", "would be"});
  for (const Move& move : moves) {
    listing.add({move.month, move.payer, move.unit.empty() ? currency.code : move.unit,
                 Cell::number(format_in_unit(move.before, move.unit, currency)),
                 Cell::number(format_in_unit(move.after, move.unit, currency))});
  }
  listing.finish();
  out << '\n';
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

Option dry_run_option() { return {"dry-run", "", "only show what would change"}; }

int change_policy(Database& database, const Arguments& arguments,
                  const std::function<PolicyChange()>& change) {
  const bool dry_run = arguments.has("dry-run");
  std::ostringstream out;
  database.transaction([&] {
    std::optional<Rehearsal> rehearsal;
    if (dry_run) rehearsal.emplace(database);
    const MonthTotals before = month_totals(database);
    const PolicyChange made = change();
    reprice(database, made.since);
    const std::vector<Move> moves = moves_since(database, before);
    out << printable(made.message) << '\n';
    for (const std::string& sentence : describe_moves(database, moves)) {
      out << printable(sentence) << '\n';
    }
    if (dry_run) list_moves(out, moves, stored_currency(database).value_or(Currency()));
  });
  std::cout << out.str() << (dry_run ? "This was a dry run: nothing was changed.\n" : "");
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

std::string reason_option(const Arguments& arguments) {
  return valid_utf8(arguments.has("dry-run") ? arguments.get("reason").value_or("")
                                             : arguments.require("reason"));
}

void warn_of_held_back_changes(const Database& database) {
  const std::vector<std::string> months = held_back_months(database);
  if (months.empty()) return;
  warn(fmt::format(
      "an upgrade's changes to {} are held back; `jobmeter accept --upgrade --dry-run` shows them",
      first_few(months)));
}

std::vector<Option> import_options() {
  return {db_option(),
          {"encoding", "NAME", "of the file, if it is not UTF-8: windows-1252, utf-16, ..."},
          {"date-order", "ORDER", "dmy or mdy, for dates such as 01/02/2026"},
          dry_run_option()};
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
