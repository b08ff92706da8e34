#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/policy_store.h"

namespace jobmeter {
namespace {

constexpr PerItem<const char*> kPriceOptions = {"core-hour", "cpu-hour", "gpu-hour", "kwh"};

// All but the period that its dates stand for, which depends on the database.
Rate rate_option(const Arguments& arguments) {
  arguments.require("from");
  Rate rate{.validity = validity_option(arguments, Calendar("UTC")),
            .cluster = arguments.get("cluster").value_or(""),
            .queue = arguments.get("queue").value_or(""),
            .whole_node = arguments.has("whole-node"),
            .bill_estimates = arguments.has("bill-estimates"),
            .bill_unfinished = arguments.has("bill-unfinished")};
  for (const Item item : kItems) {
    const auto text = arguments.get(kPriceOptions[item]);
    if (!text) continue;
    rate.prices[item] = parse_price(*text);
    if (rate.prices[item]) continue;
    throw UsageError(
        fmt::format("--{} takes a price such as 0.03, below ten million and with nine decimals at "
                    "most, not '{}'",
                    kPriceOptions[item], *text));
  }
  if (rate.prices == Rate().prices) {
    throw UsageError("a rate needs a price; for a queue that is free, give --core-hour 0");
  }
  if (rate.whole_node && !rate.prices[kCoreHour])
    throw UsageError("--whole-node needs --core-hour");
  return rate;
}

std::optional<Currency> currency_option(const Arguments& arguments) {
  const auto code = arguments.get("currency");
  if (!code) return std::nullopt;
  if (auto currency = currency_named(*code)) return currency;
  throw UsageError(
      fmt::format("--currency takes a code such as EUR, or SU for service units, not '{}'", *code));
}

// The currency is free to change only while no price or amount is stated in it.
void settle_currency(Database& database, const std::optional<Currency>& wanted) {
  const auto stored = stored_currency(database);
  if (stored && (!wanted || wanted->code == stored->code)) return;
  const Policy policy = read_policy(database);
  const bool in_use = !std::ranges::all_of(policy.rates, &Rate::removed) ||
                      std::ranges::any_of(policy.decisions, [](const auto& entry) {
                        return entry.second.kind >= DecisionKind::kWaiveAdjustment;
                      });
  if (stored && in_use) {
    throw std::runtime_error(fmt::format(
        "this database bills in {}. That can change only when all rates are removed, and before "
        "any credit or closing",
        stored->code));
  }
  if (!wanted) warn(fmt::format("prices are in {}, as --currency is not given", Currency().code));
  store_currency(database, wanted.value_or(Currency()));
}

void warn_of_surprises(const Database& database, const Rate& rate) {
  const auto clusters = database.clusters();
  if (!rate.cluster.empty() && std::ranges::count(clusters, rate.cluster, &Cluster::name) == 0) {
    warn(fmt::format("the database has no cluster '{}' so far", rate.cluster));
  }
  if (!rate.queue.empty() && !names_in_runs(database).queues.contains(rate.queue)) {
    warn(fmt::format("no run has been in a queue '{}' so far", rate.queue));
  }
}

PolicyChange store_rate(Database& database, Rate rate) {
  const Signature signature = current_signature();
  std::optional<std::int64_t> replaced;
  for (const auto& [id, old, set, removed] : read_rates(database)) {
    if (removed || old.cluster != rate.cluster || old.queue != rate.queue ||
        old.validity.from != rate.validity.from) {
      continue;
    }
    rate.id = id;
    if (rate == old) return {fmt::format("Nothing changed: that is {}.", describe(old))};
    replaced = id;
  }
  warn_of_surprises(database, rate);
  rate.id = add_rate(database, rate, signature);
  if (replaced) remove_rate(database, *replaced, signature, rate.id);
  return {fmt::format("Set {}.{}", describe(rate),
                      replaced ? fmt::format(" It replaces rate {}.", *replaced) : ""),
          rate.validity.period.begin};
}

int run_rate_set(const Arguments& arguments) {
  Rate rate = rate_option(arguments);
  const auto currency = currency_option(arguments);
  const std::string path = arguments.require("db");
  const bool is_new = !std::filesystem::exists(path);
  Database database = open_database(
      arguments, arguments.has("dry-run") ? Database::Access::kWrite : Database::Access::kCreate);
  if (is_new) {
    warn(fmt::format("made the database {}, which counts days in {}", path,
                     database.calendar().zone_name()));
  }
  rate.validity = validity_option(arguments, database.calendar());
  return change_policy(database, arguments, [&] {
    settle_currency(database, currency);
    return store_rate(database, rate);
  });
}

int run_rate_remove(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  return change_policy(database, arguments, [&]() -> PolicyChange {
    const Policy policy = read_policy(database);
    const Rate* rate = policy.rate(id);
    if (rate == nullptr || rate->removed) {
      throw std::runtime_error(fmt::format("there is no rate {}", id));
    }
    const auto restored = remove_rate(database, id, current_signature());
    return {
        fmt::format(
            "Removed {}.{}", describe(*rate),
            restored ? fmt::format(" Rate {}, which it replaced, holds again.", *restored) : ""),
        rate->validity.period.begin};
  });
}

Cell switches_cell(const Rate& rate) {
  std::vector<const char*> switches;
  if (rate.whole_node) switches.push_back("whole_node");
  if (rate.bill_estimates) switches.push_back("bill_estimates");
  if (rate.bill_unfinished) switches.push_back("bill_unfinished");
  return text_cell(fmt::format("{}", fmt::join(switches, ",")));
}

int run_rate_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const bool all = arguments.has("all");
  const std::string currency = stored_currency(database).value_or(Currency()).code;
  Listing listing(std::cout, format,
                  {"id",
                   "from",
                   "to",
                   "cluster",
                   "queue",
                   "core_hour",
                   "cpu_hour",
                   "gpu_hour",
                   "kwh",
                   "currency",
                   "options",
                   "set_by",
                   "set_at",
                   {"removed_by", all ? "removed_by" : ""},
                   {"removed_at", all ? "removed_at" : ""}});
  for (const auto& [id, rate, set, removed] : read_rates(database)) {
    if (removed && !all) continue;
    std::vector<Cell> row = {id, rate.validity.from, text_cell(rate.validity.until),
                             text_cell(rate.cluster), text_cell(rate.queue)};
    for (const auto& price : rate.prices) {
      row.push_back(price ? Cell::number(format_price(*price)) : Cell());
    }
    row.insert(row.end(), {currency, switches_cell(rate)});
    add_signature_cells(row, set, database.calendar());
    add_signature_cells(row, removed, database.calendar());
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> rate_commands() {
  return {
      {.name = "rate set",
       .summary = "Set prices from a date on",
       .details = "A run is priced by the latest rate in force at its start. A queue's rate beats "
                  "a cluster's, which beats the general one, and none inherits a price from "
                  "another. A rate of the same date, cluster and queue is replaced.\n\n"
                  "Bill core hours until the hook covers every node: the logged CPU time is too "
                  "low for many jobs, and most of all for the largest.",
       .options = {db_option(),
                   {"from", "DATE", "the first day on which it holds"},
                   {"to", "DATE", "the last day, for a rate that holds only for a while"},
                   {"cluster", "NAME", "only for this cluster"},
                   {"queue", "NAME", "only for this queue"},
                   {"core-hour", "PRICE", "per core held for an hour"},
                   {"cpu-hour", "PRICE", "per hour of CPU time used"},
                   {"gpu-hour", "PRICE", "per GPU held for an hour"},
                   {"kwh", "PRICE", "per kilowatt hour"},
                   {"currency", "CODE", "USD (the default), EUR, ..., or SU for service units"},
                   {"whole-node", "", "every run pays for all the cores of its nodes"},
                   {"bill-estimates", "", "bill estimated CPU time, and not just the logged part"},
                   {"bill-unfinished", "", "bill runs that were requeued or have no end record"},
                   {"timezone", "ZONE", "for a new database (default: the system's)", false, true},
                   dry_run_option()},
       .run = run_rate_set},
      {.name = "rate list",
       .summary = "List the rates",
       .options = {db_option(), {"all", "", "removed and replaced ones too"}, format_option()},
       .run = run_rate_list},
      {.name = "rate remove",
       .summary = "Take back a rate, as if it had never been set",
       .operands = {"ID", 1, 1},
       .options = {db_option(), dry_run_option()},
       .run = run_rate_remove}};
}

}  // namespace jobmeter
