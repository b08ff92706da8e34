#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <tuple>

#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

// A day will do if it is the first of its month.
std::string first_month_option(const Arguments& arguments) {
  const std::string typed = arguments.require("from");
  const std::string day = validity_option(arguments, Calendar("UTC")).from;
  if (!day.ends_with("-01"))
    throw UsageError(
        fmt::format("a price holds for whole months, so --from takes YYYY-MM, not '{}'", typed));
  return day.substr(0, day.size() - 3);
}

std::string price_in_words(const UnitPrice& price, const Currency& currency) {
  return fmt::format("{}, {} {} per {}", describe(price), format_price(price.price), currency.code,
                     price.unit);
}

PolicyChange store_price(Database& database, UnitPrice price, const Policy& policy) {
  const auto subject = [](const UnitPrice& one) {
    return std::tie(one.from_month, one.unit, one.payer_class, one.above);
  };
  const UnitPrice* replaced = nullptr;
  for (const UnitPrice& old : policy.prices) {
    if (!old.removed && subject(old) == subject(price)) replaced = &old;
  }
  if (replaced != nullptr && replaced->price == price.price)
    return {fmt::format("Nothing changed: that is {}.", describe(*replaced))};
  check_unit_is_charged(policy, price.unit);
  const auto rules = read_payer_rules(database);
  const bool class_known = std::ranges::any_of(rules, [&](const Signed<PayerRule>& rule) {
    return !rule.removed && rule.value.kind == RuleKind::kClass &&
           rule.value.name == price.payer_class;
  });
  if (!price.payer_class.empty() && !class_known)
    warn(fmt::format("no payer has the class '{}' so far", price.payer_class));
  const Signature signature = current_signature();
  price.id = add_unit_price(database, price, signature);
  if (replaced != nullptr) remove_unit_price(database, replaced->id, signature, price.id);
  return {
      fmt::format("Set {}.{}", price_in_words(price, policy.currency),
                  replaced != nullptr ? fmt::format(" It replaces price {}.", replaced->id) : "")};
}

int run_price_set(const Arguments& arguments) {
  UnitPrice price{.from_month = first_month_option(arguments),
                  .unit = arguments.require("unit"),
                  .payer_class = valid_utf8(arguments.get("class").value_or("")),
                  .above = arguments.has("above") ? amount_option(arguments, "above") : Cost(),
                  .price = price_option(arguments, "price")};
  check_currency_option(arguments);
  Database database = open_or_make_database(arguments);
  return run_policy_change(database, arguments, [&] {
    const bool new_currency = apply_currency_option(database, arguments);
    const Policy policy = read_policy(database);
    price.unit = unit_option(arguments, policy.currency);
    if (price.unit == policy.currency.code)
      throw UsageError(price.unit + " is this database's currency, and so takes no price");
    PolicyChange change = store_price(database, price, policy);
    if (new_currency) change.since = kAllTime.begin;
    return change;
  });
}

int run_price_remove(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    const Policy policy = read_policy(database);
    const UnitPrice* price = policy.price(id);
    if (price == nullptr || price->removed)
      throw std::runtime_error(fmt::format("there is no price {}", id));
    const auto restored = remove_unit_price(database, id, current_signature());
    return {fmt::format(
        "Removed {}.{}", price_in_words(*price, policy.currency),
        restored ? fmt::format(" Price {}, which it replaced, holds again.", *restored) : "")};
  });
}

int run_price_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const bool all = arguments.has("all");
  const std::string currency = stored_currency(database).value_or(Currency()).code;
  Listing listing(std::cout, format,
                  {"id",
                   "from",
                   "unit",
                   "class",
                   "above",
                   "price",
                   "currency",
                   "set_by",
                   "set_at",
                   {"removed_by", all ? "removed_by" : ""},
                   {"removed_at", all ? "removed_at" : ""}});
  for (const auto& [id, price, set, removed] : read_unit_prices(database)) {
    if (removed && !all) continue;
    std::vector<Cell> row = {id,
                             price.from_month,
                             price.unit,
                             text_cell(price.payer_class),
                             Cell::number(format_amount(price.above)),
                             Cell::number(format_price(price.price)),
                             currency};
    add_signature_cells(row, set, database.calendar());
    add_signature_cells(row, removed, database.calendar());
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> price_commands() {
  return {{.name = "price set",
           .summary = "Put a price on the units that no grant covers",
           .details = "A price for the payer's class beats the general one. A price of the same "
                      "month, unit, class and tier is replaced.",
           .options = {db_option(),
                       {"from", "YYYY-MM", "the first month in which it holds"},
                       {"unit", "NAME", "as a rate charges it, such as SU"},
                       {"price", "PRICE", "per unit, in the database's currency"},
                       {"class", "NAME", "only for payers of this class"},
                       {"above", "N",
                        "only for what a payer is invoiced beyond N units in the site's year"},
                       currency_option(),
                       new_zone_option(),
                       dry_run_option()},
           .run = run_price_set},
          {.name = "price list",
           .summary = "List the prices of units",
           .options = {db_option(), {"all", "", "removed and replaced ones too"}, format_option()},
           .run = run_price_list},
          {.name = "price remove",
           .summary = "Take back a price, as if it had never been set",
           .operands = {"ID", 1, 1},
           .options = {db_option(), dry_run_option()},
           .run = run_price_remove}};
}

}  // namespace jobmeter
