#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <iostream>
#include <set>

#include "parsers/formula.h"
#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/imports/usage_sheet.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/charges.h"
#include "reconciler/store/item_charges.h"
#include "reconciler/store/node_sizes.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_names.h"
#include "reconciler/store/usage_facts.h"

namespace jobmeter {
namespace {

constexpr PerMeasure<const char*> kPriceOptions = {"core-hour", "cpu-hour", "gpu-hour", "kwh"};

std::string charged_unit(const std::string& typed, const Currency& currency) {
  try {
    return unit_named(typed, currency);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("{}; --currency chooses that with the first rate", error.what()));
  }
}

Formula formula_option(const std::string& text, Subject subject) {
  try {
    return Formula(text, subject);
  } catch (const FormulaError& error) {
    const std::vector<std::string> lines = error.shown_in(text);
    std::cerr << fmt::format("  {}\n  {}\n", lines[1], lines[2]);
    throw UsageError(lines[0]);
  }
}

std::string rated_item_option(const Arguments& arguments) {
  if (!arguments.has("item")) return "";
  std::string item = valid_utf8(arguments.require("item"));
  const bool is_reservation = item == kReservationItem;
  if (!is_reservation && boost::iequals(item, kReservationItem))
    throw UsageError(fmt::format("write --item {}", kReservationItem));
  if (const std::string fault = fault_in_item_name(item); !is_reservation && !fault.empty())
    throw UsageError(fault);
  for (const std::string name : {"cluster", "queue", "core-hour", "cpu-hour", "gpu-hour", "kwh",
                                 "whole-node", "bill-estimates", "bill-unfinished"}) {
    if (arguments.has(name) && !(is_reservation && name == "cluster"))
      throw UsageError(fmt::format("--{} is for runs; an item's rate takes --charge", name));
  }
  if (!arguments.has("charge"))
    throw UsageError("an item's rate needs a --charge, such as 'EUR = 8 * used_tb * months'");
  return item;
}

// All but the period that its dates stand for, which depends on the database.
Rate rate_option(const Arguments& arguments, const std::optional<Currency>& currency) {
  arguments.require("from");
  Rate rate{.validity = validity_option(arguments, Calendar("UTC")),
            .cluster = arguments.get("cluster").value_or(""),
            .queue = arguments.get("queue").value_or(""),
            .item = rated_item_option(arguments),
            .whole_node = arguments.has("whole-node"),
            .bill_estimates = arguments.has("bill-estimates"),
            .bill_unfinished = arguments.has("bill-unfinished")};
  for (const Measure measure : kMeasures) {
    if (arguments.has(kPriceOptions[measure]))
      rate.add_price(measure, price_option(arguments, kPriceOptions[measure]));
  }
  if (arguments.all("charge").size() > kMostFormulas)
    throw UsageError(fmt::format("a rate may have {} charges at most", kMostFormulas));
  std::set<std::string> units;
  for (const std::string& text : arguments.all("charge")) {
    const Formula typed = formula_option(valid_utf8(text), rate.subject());
    const std::string unit = currency ? charged_unit(typed.unit(), *currency) : typed.unit();
    if (!units.insert(unit).second)
      throw UsageError(fmt::format("{} is charged twice; add the two up in one formula", unit));
    rate.add_formula(unit == typed.unit()
                         ? typed
                         : Formula(fmt::format("{}={}", unit, typed.text()), rate.subject()));
  }
  if (rate.charges.empty()) {
    throw UsageError(
        "a rate needs a --charge or a price; for a queue that is free, give --core-hour 0");
  }
  if (rate.whole_node && !rate.uses(kCoreHour))
    throw UsageError("--whole-node needs --core-hour, or core_hours in a formula");
  return rate;
}

void warn_of_surprises(const Database& database, const Rate& rate) {
  const auto clusters = database.clusters();
  if (!rate.cluster.empty() && std::ranges::count(clusters, rate.cluster, &Cluster::name) == 0) {
    warn(fmt::format("the database has no cluster '{}' so far", rate.cluster));
  }
  if (!rate.queue.empty() && !names_in_runs(database).queues.contains(rate.queue)) {
    warn(fmt::format("no run has been in a queue '{}' so far", rate.queue));
  }
  for (const std::string& item : imported_items(database)) {
    if (item != rate.item && boost::iequals(item, rate.item))
      warn(fmt::format("this is not a rate for '{}', which has readings or amounts", item));
  }
  std::set<std::string> resources;
  for (const RateCharge& part : rate.charges)
    resources.insert(part.formula.resources().begin(), part.formula.resources().end());
  for (const std::string& resource : resources) {
    if (!was_ever_requested(database, resource))
      warn(fmt::format("no stored run has requested the resource '{}'", resource));
  }
  if (rate.uses_node_class &&
      std::ranges::all_of(read_node_sizes(database), &std::string::empty, &NodeSize::node_class)) {
    warn("no node has a class so far; `jobmeter node-size import` reads them");
  }
}

// Shares of a GPU are not counted in `gpus`, and a MIG slice is counted as a whole one.
void warn_of_gpu_parts(const Database& database, const Schedulers& schedulers, const Rate& rate) {
  const auto some_formula = [&](auto test) {
    return std::ranges::any_of(rate.charges, test, &RateCharge::formula);
  };
  const auto names_resource = [&](std::string_view part) {
    return some_formula([&](const Formula& formula) {
      return std::ranges::any_of(formula.resources(), [&](const std::string& name) {
        return name.find(part) != name.npos;
      });
    });
  };
  const auto uses = [&](std::string_view variable) {
    return some_formula([&](const Formula& formula) { return formula.uses(variable); });
  };
  const auto is_requested = [&](const std::string& pattern) {
    return has_run_with_request(database, rate.cluster, rate.queue, pattern);
  };
  if (!rate.uses(kGpuHour) && !uses("gpus")) return;
  constexpr std::string_view kRecipe = "to price such runs, see \"Parts of a GPU\" in the cookbook";
  for (const Scheduler& scheduler : schedulers) {
    for (const std::string_view share : scheduler.words.gpu_shares) {
      if (!names_resource(share) && is_requested(fmt::format("*\"{}[\":]*", share)))
        warn(fmt::format("runs that hold {} pay no GPU hours for it; {}", share, kRecipe));
    }
  }
  // Their types are such as 1g.10gb, or a100_3g.20gb. A formula may go by either the type or the
  // resource.
  if (!uses("gpu_type") && !names_resource("g.") && is_requested("*[0-9]g.[0-9]*gb*"))
    warn(fmt::format("runs that hold MIG slices pay for each as for a whole GPU; {}", kRecipe));
}

void warn_of_unpriced_runs(const Database& database, std::int64_t rate_id) {
  const Policy policy = read_policy(database);
  std::int64_t runs = 0;
  std::set<std::string> reasons;
  for (const auto& [terms, sum] : ChargeTable(database).rate_sums(rate_id)) {
    if (terms.faults.empty() && !is_partly_unpriced(terms, policy)) continue;
    runs += sum.runs;
    reasons.insert(terms.faults.empty() ? "a quantity or a node's size is unknown" : terms.faults);
  }
  if (runs == 0) return;
  warn(fmt::format("this leaves {} unpriced, wholly or in part ({})", counted(runs, "stored run"),
                   first_few(std::vector(reasons.begin(), reasons.end()))));
}

void warn_of_unpriced_items(const Database& database, std::int64_t rate_id) {
  std::set<std::string> payers;
  std::set<std::string> reasons;
  for (const std::string& month : charged_months(database)) {
    for (const ItemCharge& sum : item_sums_of(database, month)) {
      if (sum.charge.terms.rate_id != rate_id || sum.charge.terms.faults.empty()) continue;
      payers.insert(sum.payer());
      reasons.insert(sum.charge.terms.faults);
    }
  }
  if (payers.empty()) return;
  warn(fmt::format("this leaves some use unpriced ({}): {}",
                   first_few(std::vector(reasons.begin(), reasons.end())),
                   first_few(std::vector(payers.begin(), payers.end()))));
}

// What is to be priced again when the rate comes or goes. Only a reservation's bears on runs too.
PolicyChange change_of_rate(Database& database, const Rate& rate, std::string message) {
  if (rate.subject() != Subject::kItem) return {std::move(message), rate.validity.period.begin};
  mark_item_days(database, rate.item, {rate.validity.period.begin, kAllTime.end});
  return {std::move(message)};
}

PolicyChange store_rate(Database& database, const Schedulers& schedulers, Rate rate) {
  const Signature signature = current_signature();
  std::optional<std::int64_t> replaced;
  for (const auto& [id, old, set, removed] : read_rates(database)) {
    if (removed || old.cluster != rate.cluster || old.queue != rate.queue ||
        old.item != rate.item || old.validity.from != rate.validity.from) {
      continue;
    }
    rate.id = id;
    rate.is_since_closing = old.is_since_closing;
    if (rate == old) return {fmt::format("Nothing changed: that is {}.", describe(old))};
    replaced = id;
  }
  warn_of_surprises(database, rate);
  warn_of_gpu_parts(database, schedulers, rate);
  rate.id = add_rate(database, rate, signature);
  if (replaced) remove_rate(database, *replaced, signature, rate.id);
  PolicyChange change =
      change_of_rate(database, rate,
                     fmt::format("Set {}.{}", describe(rate),
                                 replaced ? fmt::format(" It replaces rate {}.", *replaced) : ""));
  change.after_pricing = [&database, id = rate.id, is_of_runs = rate.item.empty()] {
    is_of_runs ? warn_of_unpriced_runs(database, id) : warn_of_unpriced_items(database, id);
  };
  if (rate.subject() == Subject::kReservation) {
    change.notes = {rate.names("idle_core_hours")
                        ? "Jobs in a reservation pay as any others do."
                        : "Jobs in a reservation pay nothing more, unless their own formula names "
                          "`reservation`."};
  }
  return change;
}

int run_rate_set(const Arguments& arguments) {
  // So that a mistake makes no database. A new one's currency is known already.
  check_currency_option(arguments);
  const bool is_new = !Database::exists(arguments.require("db"));
  rate_option(arguments, is_new
                             ? currency_named(arguments.get("currency").value_or(Currency().code))
                             : std::nullopt);
  if (arguments.has("month") && !arguments.has("dry-run"))
    throw UsageError("--month goes only with --dry-run; a rate begins with --from");
  Database database = open_or_make_database(arguments);
  return run_policy_change(database, arguments, [&] {
    const bool new_currency = apply_currency_option(database, arguments);
    Rate rate = rate_option(arguments, stored_currency(database));
    rate.validity = validity_option(arguments, database.calendar());
    PolicyChange change = store_rate(database, arguments.schedulers, rate);
    if (new_currency) change.since = kAllTime.begin;
    if (arguments.has("month")) change.shown_month = month_option(arguments, database.calendar());
    return change;
  });
}

int run_rate_remove(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    const Policy policy = read_policy(database);
    const Rate* rate = policy.rate(id);
    if (rate == nullptr || rate->removed) {
      throw std::runtime_error(fmt::format("there is no rate {}", id));
    }
    const auto restored = remove_rate(database, id, current_signature());
    return change_of_rate(
        database, *rate,
        fmt::format(
            "Removed {}.{}", describe(*rate),
            restored ? fmt::format(" Rate {}, which it replaced, holds again.", *restored) : ""));
  });
}

Cell switches_cell(const Rate& rate) {
  std::vector<const char*> switches;
  if (rate.whole_node) switches.push_back("whole_node");
  if (rate.bill_estimates) switches.push_back("bill_estimates");
  if (rate.bill_unfinished) switches.push_back("bill_unfinished");
  return text_cell(fmt::format("{}", fmt::join(switches, ",")));
}

Cell formulas_cell(const Rate& rate, const Currency& currency) {
  std::vector<std::string> texts;
  for (const RateCharge& part : rate.charges) {
    if (!part.measure) texts.push_back(part.text(currency));
  }
  return text_cell(fmt::to_string(fmt::join(texts, "; ")));
}

int run_rate_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const bool all = arguments.has("all");
  const Currency currency = stored_currency(database).value_or(Currency());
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
                   {"removed_at", all ? "removed_at" : ""},
                   "charges",
                   "item"});
  const auto rates = read_rates(database);
  if (std::ranges::all_of(rates, [](const auto& one) { return one.value.item.empty(); }))
    listing.leave_out_of_table({"item"});
  for (const auto& [id, rate, set, removed] : rates) {
    if (removed && !all) continue;
    std::vector<Cell> row = {id, rate.validity.from, text_cell(rate.validity.until),
                             text_cell(rate.cluster), text_cell(rate.queue)};
    for (const Measure measure : kMeasures) {
      const auto price = rate.price(measure);
      row.push_back(price ? Cell::number(format_price(*price)) : Cell());
    }
    row.insert(row.end(), {currency.code, switches_cell(rate)});
    add_signature_cells(row, set, database.calendar());
    add_signature_cells(row, removed, database.calendar());
    row.insert(row.end(), {formulas_cell(rate, currency), text_cell(rate.item)});
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

std::string names_of_subject(Subject subject) {
  std::vector<std::string_view> numbers;
  std::vector<std::string_view> texts;
  for (const Variable& variable : formula_variables(subject))
    (variable.number != nullptr ? numbers : texts).push_back(variable.name);
  return fmt::format("the numbers {}; the texts {}", fmt::join(numbers, ", "),
                     fmt::join(texts, ", "));
}

std::string formula_help() {
  return fmt::format(
      "A formula has {}; and resource.NAME for what the job requested. "
      "It may use + - * /, comparisons, and, or, not, "
      "min, max, ceil, floor, if(test, a, b), case(x, key, value, ..., otherwise), default(x, "
      "if_unknown) and matches(text, \"R*\").\n\n"
      "With --item, it prices a payer's readings of one day, or an amount, and has {}. With --item "
      "reservation, it prices a reservation's part of one day, and has {}.",
      names_of_subject(Subject::kRun), names_of_subject(Subject::kItem),
      names_of_subject(Subject::kReservation));
}

}  // namespace

std::vector<Command> rate_commands() {
  return {
      {.name = "rate set",
       .summary = "Say what runs or an item are charged, from a date on",
       .details =
           "A run is priced by the latest rate in force at its start. A queue's rate beats "
           "a cluster's, which beats the general one, and none inherits a price from "
           "another. A rate of the same date, cluster and queue is replaced.\n\n" +
           formula_help() +
           "\n\n"
           "Bill core hours until every node measures: the logged CPU time is too "
           "low for many jobs, and most of all for the largest. Shards and MPS shares of a GPU "
           "count as no GPU, and a MIG slice as a whole one; the cookbook shows how to price them.",
       .options = {db_option(),
                   {"from", "DATE", "the first day on which it holds"},
                   {"to", "DATE", "the last day, for a rate that holds only for a while"},
                   {"cluster", "NAME", "only for this cluster"},
                   {"queue", "NAME", "only for this queue"},
                   {"item", "NAME", "for storage, reservations or other use, and not for runs"},
                   {"charge", "'UNIT = FORMULA'",
                    "such as 'SU = 2 * cores * hours'; one for each unit", true},
                   {"core-hour", "PRICE", "per core held for an hour"},
                   {"cpu-hour", "PRICE", "per hour of CPU time used"},
                   {"gpu-hour", "PRICE", "per GPU held for an hour"},
                   {"kwh", "PRICE", "per kilowatt hour"},
                   currency_option(),
                   {"whole-node", "", "every run pays for all the cores of its nodes"},
                   {"bill-estimates", "",
                    "bill estimated CPU time, and what may be another job's work"},
                   {"bill-unfinished", "", "bill runs that the invoice would list as unfinished"},
                   new_zone_option(),
                   {"month", "YYYY-MM", "with --dry-run: list only this month's payers"},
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
