#include "reconciler/commands/billing_options.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <sstream>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/charging/moves.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/held_back_runs.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/dry_run.h"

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

bool is_charged(const std::string& unit, const Policy& policy) {
  return std::ranges::any_of(policy.rates, [&](const Rate& rate) {
    return !rate.removed && rate.charges_in(unit, policy.currency);
  });
}

bool is_standing_unit(const std::string& unit, const Policy& policy) {
  const auto stands_in_it = [&](const auto& entry) { return !entry.removed && entry.unit == unit; };
  return is_charged(unit, policy) || std::ranges::any_of(policy.grants, stands_in_it) ||
         std::ranges::any_of(policy.prices, stands_in_it);
}

// Whether any price or amount is stated in the currency, which a new rate then cannot change.
bool states_money(const Policy& policy) {
  return is_standing_unit(policy.currency.code, policy) ||
         !std::ranges::all_of(policy.prices, &UnitPrice::removed) ||
         std::ranges::any_of(policy.decisions, [](const auto& entry) {
           return entry.second.amount_minor != 0 || entry.second.kind == DecisionKind::kClose;
         });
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
    std::optional<DryRun> rollback;
    if (dry_run) rollback.emplace(database);
    const MonthTotals before = month_totals(database);
    const PolicyChange made = change();
    reprice(database, made.since, made.reach);
    if (made.after_pricing) made.after_pricing();
    std::vector<Move> moves = moves_since(database, before);
    out << printable(made.message) << '\n';
    for (const std::string& sentence : describe_moves(database, moves)) {
      out << printable(sentence) << '\n';
    }
    std::erase_if(moves, [&](const Move& move) {
      return made.shown_month && move.month != *made.shown_month;
    });
    if (dry_run) list_moves(out, moves, stored_currency(database).value_or(Currency()));
  });
  std::cout << out.str() << (dry_run ? "This was a dry run: nothing was changed.\n" : "");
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
  return {"currency", "CODE", "USD (the default), EUR, ..., or SU for service units"};
}

Currency currency_given(const std::string& code) {
  if (const auto currency = currency_named(code)) return *currency;
  throw UsageError(fmt::format(
      "--currency takes an ISO 4217 code such as EUR, or SU for service units, not '{}'", code));
}

void check_currency_option(const Arguments& arguments) {
  if (const auto code = arguments.get("currency")) currency_given(*code);
}

bool choose_currency(Database& database, const Arguments& arguments) {
  check_currency_option(arguments);
  const auto wanted = currency_named(arguments.get("currency").value_or(""));
  const auto stored = stored_currency(database);
  if (stored && (!wanted || wanted->code == stored->code)) return false;
  if (stored && states_money(read_policy(database))) {
    throw std::runtime_error(
        fmt::format("this database bills in {}, and has only one currency. If that was a slip, "
                    "`jobmeter site set --currency {}` mends it until a month is closed",
                    stored->code, wanted->code));
  }
  if (!wanted) warn(fmt::format("prices are in {}, as --currency is not given", Currency().code));
  store_currency(database, wanted.value_or(Currency()));
  return stored.has_value();
}

void correct_currency(Database& database, const Currency& wanted) {
  const Policy policy = read_policy(database);
  const Currency& old = policy.currency;
  if (old.code != wanted.code) {
    if (const std::string last_closed = closed_through(database); !last_closed.empty()) {
      throw std::runtime_error(
          fmt::format("the invoices up to {} were closed in {}, so the currency cannot change",
                      last_closed, old.code));
    }
    if (is_standing_unit(wanted.code, policy)) {
      throw std::runtime_error(fmt::format(
          "{} is a unit of a rate, a grant or a price, so it cannot be the currency too",
          wanted.code));
    }
    for (const auto& [id, decision] : policy.decisions) {
      const std::string amount = old.format(decision.amount_minor);
      const auto minor = parse_fixed(amount, wanted.decimals);
      if (!minor && !decision.revoked) {
        throw std::runtime_error(
            fmt::format("decision {} is for {}, which is no sum in {}; revoke it first", id, amount,
                        wanted.code));
      }
      restate_decision(
          database, id,
          rounded(cost_of_minor(decision.amount_minor, old.decimals), wanted.decimals));
    }
    rename_unit(database, old.code, wanted.code);
  }
  store_currency(database, wanted);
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

std::string unit_option(const Arguments& arguments, const Currency& currency) {
  try {
    return unit_named(valid_utf8(arguments.require("unit")), currency);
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

void warn_of_unused_unit(const Policy& policy, const std::string& unit) {
  if (unit == policy.currency.code || is_charged(unit, policy)) return;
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

}  // namespace jobmeter
