#include "reconciler/commands/billing_options.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdlib>
#include <ctime>
#include <iostream>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/charging/currency.h"
#include "reconciler/charging/grant_changes.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/check_files.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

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

int run_policy_change(Database& database, const Arguments& arguments,
                      const std::function<PolicyChange()>& change, Reach reach) {
  const ChangeSummary summary = change_policy(database, arguments.has("dry-run"), change, reach);
  for (const std::string& sentence : summary.sentences)
    *arguments.out << printable(sentence) << '\n';
  if (arguments.has("dry-run")) {
    list_moves(std::cout, summary.moves, summary.currency);
    std::cout << kDryRunSentence << '\n';
  } else if (can_refuse_jobs(database)) {
    make_check_files(database.path());  // The service and users' checks cannot.
  }
  return kExitDone;
}

Database open_or_make_database(const Arguments& arguments) {
  if (arguments.has("dry-run")) return open_database(arguments, Database::Access::kWrite);
  const std::string path = arguments.require("db");
  const bool is_new = !Database::exists(path);
  Database database = open_database(arguments, Database::Access::kCreate);
  if (is_new)
    warn(fmt::format("made the database {}, which counts days in {}", path,
                     database.calendar().zone_name()));
  return database;
}

Option new_zone_option() {
  return {"timezone", "ZONE", "for a new database (default: the system's)", false, true};
}

Option currency_option() {
  return {"currency", "CODE", "an ISO 4217 code such as EUR (default: USD)"};
}

Currency currency_given(const std::string& code) {
  if (const auto currency = currency_named(code)) return *currency;
  throw UsageError(fmt::format(
      "--currency takes an ISO 4217 code such as EUR, not '{}'{}", code,
      boost::iequals(code, "SU")
          ? ". To charge in service units, give `rate set` --charge 'SU = cores * hours'"
          : ""));
}

void check_currency_option(const Arguments& arguments) {
  if (arguments.has("currency") && !Database::exists(arguments.require("db")))
    currency_given(arguments.require("currency"));
}

bool apply_currency_option(Database& database, const Arguments& arguments) {
  const auto code = arguments.get("currency");
  const auto stored = stored_currency(database);
  if (stored && boost::iequals(code.value_or(stored->code), stored->code)) return false;
  if (!code) warn(fmt::format("prices are in {}, as --currency is not given", Currency().code));
  choose_currency(database, code ? currency_given(*code) : Currency());
  return stored.has_value();
}

Price price_option(const Arguments& arguments, std::string_view name) {
  const std::string text = arguments.require(name);
  if (const auto price = parse_price(text)) return *price;
  throw UsageError(fmt::format(
      "--{} takes a price such as 0.03, below ten million and with nine decimals at most, not '{}'",
      name, text));
}

Cost amount_option(const Arguments& arguments, std::string_view name) {
  const std::string text = arguments.require(name);
  if (const auto amount = parse_amount(text)) return *amount;
  throw UsageError(fmt::format(
      "--{} takes a number such as 50000, below a trillion and with six decimals at most, not '{}'",
      name, text));
}

std::string unit_option(const Arguments& arguments, const Currency& currency,
                        std::string_view name) {
  try {
    return unit_named(valid_utf8(arguments.require(name)), currency);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

std::int64_t time_option(const Arguments& arguments, const Calendar& calendar) {
  const auto text = arguments.get("at");
  if (!text) return std::time(nullptr);
  const auto period = calendar.period(*text);
  const auto time = period ? period->begin : parse_integer(*text);
  if (time >= 0 && time < kLatestTime) return *time;
  throw UsageError(
      fmt::format("--at takes a date or epoch seconds, from 1970 to 2099, not '{}'", *text));
}

void check_unit_is_charged(const Policy& policy, const std::string& unit) {
  if (unit == policy.currency.code || policy.charges_in(unit)) return;
  for (const Rate& rate : policy.rates) {
    for (const RateCharge& part : rate.charges) {
      const std::string& charged = part.unit(policy.currency);
      if (!rate.removed && boost::iequals(charged, unit))
        throw std::runtime_error(fmt::format("no rate charges in '{}'; write '{}', as rate {} does",
                                             unit, charged, rate.id));
    }
  }
  warn(fmt::format("no rate charges in '{}' so far", unit));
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

const Grant& standing_grant(const Policy& policy, std::int64_t id) {
  const Grant* grant = policy.grant(id);
  if (grant == nullptr || grant->removed)
    throw std::runtime_error(fmt::format("no grant {} stands", id));
  return *grant;
}

std::string reason_option(const Arguments& arguments) {
  return valid_utf8(arguments.has("dry-run") ? arguments.get("reason").value_or("")
                                             : arguments.require("reason"));
}

std::vector<Option> recurrence_options(std::string_view verb) {
  std::vector<Option> options;
  options.reserve(kRecurrences.size());
  for (const RecurrenceName& name : kRecurrences)
    options.push_back({name.option, "", fmt::format("{} in each {}", verb, name.period)});
  return options;
}

Recurrence recurrence_option(const Arguments& arguments) {
  Recurrence found = Recurrence::kOnce;
  for (const RecurrenceName& name : kRecurrences) {
    if (!arguments.has(name.option)) continue;
    if (found != Recurrence::kOnce)
      throw UsageError("give only one of --monthly, --quarterly and --yearly");
    found = name.recurrence;
  }
  return found;
}

std::string day_option(const Arguments& arguments, const Calendar& calendar,
                       std::string_view name) {
  const auto text = arguments.get(name);
  if (!text) return calendar.day(std::time(nullptr));
  const auto period = calendar.period(*text);
  if (period && period->begin >= 0 && period->begin < kLatestTime)
    return calendar.day(period->begin);
  throw UsageError(fmt::format("--{} takes a date such as 2027-04-01, from 1970 to 2099, not '{}'",
                               name, *text));
}

Option at_option() { return {"at", "TIME", "a date or epoch seconds that stands for now"}; }

void warn_of_unseen_payers(const Database& database, const Policy& policy,
                           const PayerNames& payers) {
  if (payers.empty()) return;
  const PayerNames seen = invoiced_payers(database);
  std::vector<std::string> strangers;
  for (const std::string& payer : payers) {
    if (!seen.contains(payer) && policy.payers.ever_below(payer).size() == 1)
      strangers.push_back(fmt::format("'{}'", payer));
  }
  if (!strangers.empty()) warn("no run so far is paid by " + first_few(strangers));
}

std::vector<std::string> lifted_limits_since(const Policy& before, const Database& database) {
  return describe_lifted_limits(before, read_policy(database),
                                database.calendar().day(std::time(nullptr)));
}

}  // namespace jobmeter
