#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <iostream>
#include <map>

#include "parsers/text.h"
#include "reconciler/answers/caveats.h"
#include "reconciler/charging/grant_changes.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/charging/settlements.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/close.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/commands/run_choice.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/held_back_runs.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/item_charges.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/priced_days.h"

namespace jobmeter {
namespace {

Decision new_decision(DecisionKind kind, const Arguments& arguments) {
  return {.kind = kind,
          .payer = valid_utf8(arguments.get("payer").value_or("")),
          .reason = reason_option(arguments),
          .made = current_signature()};
}

std::vector<Column> chosen_run_columns() {
  return {"run_key", "user", "payer", "status", "end_time", "core_hours"};
}

std::vector<Cell> chosen_run_cells(const ChosenRun& run, const Calendar& calendar) {
  const Terms& terms = run.charge.terms;
  const bool in_part = terms.status == ChargeStatus::kBilled && terms.awaits_acceptance();
  const std::int64_t core_s = run.charge.quantities.counts[kCoreHour];
  return {run.decided.run_key,
          run.user,
          terms.payer,
          in_part ? "billed_in_part" : terms.status_name(),
          time_cell(run.end_time, calendar),
          terms.knows(kCoreHour) ? Cell::number(format_quantity(kCoreHour, core_s, 3)) : Cell()};
}

void list_runs(const std::vector<ChosenRun>& runs, const Arguments& arguments,
               const Calendar& calendar) {
  Listing listing(std::cout, arguments.format(), chosen_run_columns());
  for (const ChosenRun& run : runs) listing.add(chosen_run_cells(run, calendar));
  listing.finish();
}

int list_held_runs(const Arguments& arguments) {
  const Database database = open_database(arguments, Database::Access::kRead);
  std::ranges::for_each(caveats_on_upgrade(database), warn);
  std::vector<Column> columns = chosen_run_columns();
  columns.insert(columns.end(), {"why", "doubtful_cpu_hours"});
  Listing listing(std::cout, arguments.format(), columns);
  for (const ChosenRun& run : held_runs(database)) {
    std::vector<Cell> row = chosen_run_cells(run, database.calendar());
    const std::int64_t doubtful_s = run.charge.quantities.unbilled_estimate_s;
    row.insert(row.end(), {text_cell(why_held(run)),
                           run.charge.terms.has(kCpuAwaitsAcceptance)
                               ? Cell::number(format_quantity(kCpuHour, doubtful_s, 3))
                               : Cell()});
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

std::string what_was_done(const Decision& decision) {
  if (decision.kind == DecisionKind::kAccept) return "accepted";
  if (decision.kind == DecisionKind::kReassign) return "reassigned to " + decision.payer;
  return decision.percent ? fmt::format("waived by {}%", format_percent(*decision.percent))
                          : "waived";
}

PolicyChange decide_on(Database& database, const Decision& decision,
                       const std::vector<ChosenRun>& runs) {
  std::vector<DecidedRun> decided;
  for (const ChosenRun& run : runs) {
    decided.push_back(run.decided);
    mark_price_days_of_job(database, job_number(job_id_in(run.decided.run_key)));
    stop_holding_back(database, run.decided.run_key);
  }
  const std::int64_t id = add_decision(database, decision, decided);
  return {.message = fmt::format("Decision {}: {} {}.", id, counted(std::ssize(runs), "run"),
                                 what_was_done(decision))};
}

int accept_upgrade(const Arguments& arguments) {
  if (!arguments.operands.empty() || arguments.has("payer")) {
    throw UsageError("--upgrade goes with neither a job nor --payer");
  }
  Decision decision = new_decision(DecisionKind::kAcceptUpgrade, arguments);
  Database database = open_database(arguments, Database::Access::kWrite);
  if (arguments.has("month")) decision.month = month_option(arguments, database.calendar());
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    std::vector<std::string> months = held_back_months(database);
    std::erase_if(months, [&](const std::string& month) {
      return month != arguments.get("month").value_or(month);
    });
    if (months.empty()) throw std::runtime_error("no such change is held back");
    const std::int64_t id = add_decision(database, decision, {});
    release_held_back(database, arguments.get("month"), id);
    return {fmt::format("Decision {}: the upgrade's changes to {} are accepted.", id,
                        fmt::join(months, ", ")),
            kAllTime.begin};
  });
}

int run_accept(const Arguments& arguments) {
  if (arguments.has("upgrade")) return accept_upgrade(arguments);
  if (arguments.has("month")) throw UsageError("--month goes only with --upgrade");
  if (arguments.has("list")) return list_held_runs(arguments);
  if (arguments.operands.empty()) throw UsageError("name a job, or give --list");
  const Decision decision = new_decision(DecisionKind::kAccept, arguments);
  Database database = open_database(arguments, Database::Access::kWrite);
  const auto accept = [&] {
    const std::vector<ChosenRun> runs = named_runs(database, arguments);
    for (const ChosenRun& run : runs) {
      if (run.suspect || run.unsettled || run.charge.terms.has(kMayBeTooHigh)) continue;
      throw std::runtime_error(
          run.decided.run_key +
          " is not suspect, unsettled or flagged other_work, so there is nothing to accept");
    }
    return decide_on(database, decision, runs);
  };
  return run_policy_change(database, arguments, accept, Reach::kThoseOfItsRuns);
}

PolicyChange waive_adjustment(Database& database, Decision decision) {
  const Policy policy = read_policy(database);
  for (const ClosedAccount& account : closed_accounts(database, settle(database, policy), policy)) {
    if (account.month != decision.month || account.payer != decision.payer) continue;
    const Adjustment adjustment = adjustment_of(account, policy);
    const std::int64_t standing = adjustment.amount_minor - adjustment.waived_minor;
    if (standing == 0) break;
    decision.amount_minor = adjustment.amount_minor + account.waived_minor;
    return {fmt::format("Decision {}: the adjustment of {} {} is waived.",
                        add_decision(database, decision, {}), policy.currency.format(standing),
                        policy.currency.code)};
  }
  throw std::runtime_error(
      fmt::format("'{}' has no open adjustment for {}", decision.payer, decision.month));
}

std::vector<ChosenRun> runs_to_waive(const Database& database, const Arguments& arguments) {
  std::vector<ChosenRun> runs = arguments.operands.empty() ? runs_on_nodes(database, arguments)
                                                           : named_runs(database, arguments);
  std::erase_if(
      runs, [](const ChosenRun& run) { return run.charge.terms.status == ChargeStatus::kWaived; });
  return runs;
}

// Empty for the whole.
std::optional<Percent> waived_percent_option(const Arguments& arguments) {
  const auto text = arguments.get("percent");
  if (!text) return std::nullopt;
  if (arguments.has("adjustment"))
    throw UsageError("an adjustment is waived whole; `jobmeter credit` takes off a part");
  const auto percent = parse_percent(*text);
  if (!percent || percent->thousandths == 0)
    throw UsageError(
        fmt::format("--percent takes a number above 0 and up to 100, not '{}'", *text));
  return percent->thousandths < Percent::kWhole ? percent : std::nullopt;
}

// "reservation course from 2027-03-04 to 2027-03-05"
std::string waived_use_in_words(const Decision& decision) {
  return fmt::format("{}{}{} from {} to {}", decision.item, decision.reservation.empty() ? "" : " ",
                     decision.reservation, decision.days.from, decision.days.until);
}

int waive_item(const Arguments& arguments, std::optional<Percent> percent) {
  if (!arguments.operands.empty() || arguments.has("node") || arguments.has("slowed") ||
      arguments.has("adjustment") || arguments.has("cluster"))
    throw UsageError("--item goes only with a period, --payer, --reservation and --percent");
  Decision decision = new_decision(DecisionKind::kWaive, arguments);
  decision.percent = percent;
  decision.reservation = valid_utf8(arguments.get("reservation").value_or(""));
  decision.item = valid_utf8(arguments.get("item").value_or(std::string(kReservationItem)));
  if (!decision.reservation.empty() && decision.item != kReservationItem)
    throw UsageError("--reservation does not go with another item");
  if (!arguments.has("month") && !(arguments.has("from") && arguments.has("to")))
    throw UsageError("an item is waived for --month, or for the days --from and --to");
  Database database = open_database(arguments, Database::Access::kWrite);
  const Calendar& calendar = database.calendar();
  const Period period = chosen_period(arguments, calendar).value_or(Period());
  decision.days = validity_of(calendar, calendar.day(period.begin), calendar.day(period.end - 1));
  const auto waive = [&]() -> PolicyChange {
    bool has_match = false;
    for_each_item_charge(database, decision.item, decision.days.from, decision.days.until,
                         [&](const ItemCharge& one) {
                           if (one.charge.terms.status != ChargeStatus::kWaived &&
                               (decision.payer.empty() || one.payer() == decision.payer) &&
                               (decision.reservation.empty() || one.name == decision.reservation))
                             has_match = true;
                         });
    if (!has_match) throw std::runtime_error("no use matches that is not waived already");
    mark_item_days(database, decision.item, decision.days.period);
    return {fmt::format("Decision {}: {} is {} for {}.", add_decision(database, decision, {}),
                        waived_use_in_words(decision), what_was_done(decision),
                        decision.payer.empty() ? "all payers" : decision.payer)};
  };
  return run_policy_change(database, arguments, waive, Reach::kThoseOfItsRuns);
}

int run_waive(const Arguments& arguments) {
  const auto percent = waived_percent_option(arguments);
  if (arguments.has("item") || arguments.has("reservation")) return waive_item(arguments, percent);
  const std::array ways = {!arguments.operands.empty(),
                           arguments.has("node") || arguments.has("slowed"),
                           arguments.has("adjustment")};
  if (std::ranges::count(ways, true) != 1) {
    throw UsageError("name jobs, or give --node or --slowed, or give --item or --adjustment");
  }
  if (arguments.has("payer") != arguments.has("adjustment")) {
    throw UsageError("--adjustment and --payer go together");
  }
  if (!ways[1] && (arguments.has("from") || arguments.has("to") || arguments.has("month"))) {
    throw UsageError("a period goes only with --node or --slowed");
  }
  if (arguments.has("dry-run") && !arguments.has("adjustment")) {
    const Database database = open_database(arguments, Database::Access::kRead);
    const std::vector<ChosenRun> runs = runs_to_waive(database, arguments);
    list_runs(runs, arguments, database.calendar());
    if (runs.empty() || arguments.format() != Format::kTable) return kExitDone;
    std::cout << '\n';
  }
  Decision decision = new_decision(DecisionKind::kWaive, arguments);
  decision.percent = percent;
  Database database = open_database(arguments, Database::Access::kWrite);
  if (arguments.has("adjustment")) {
    decision.kind = DecisionKind::kWaiveAdjustment;
    decision.month = month_option(arguments, database.calendar(), "adjustment");
    return run_policy_change(database, arguments,
                             [&] { return waive_adjustment(database, decision); });
  }
  const auto waive = [&] {
    const std::vector<ChosenRun> runs = runs_to_waive(database, arguments);
    if (runs.empty()) throw std::runtime_error("no run matches that is not waived already");
    return decide_on(database, decision, runs);
  };
  return run_policy_change(database, arguments, waive, Reach::kThoseOfItsRuns);
}

// A command that is run twice, by a slip or by a script that tries again, would count twice.
void refuse_repeated_amount(const Database& database, const Decision& decision) {
  for (const DecisionHistory& entry : read_decisions(database)) {
    const Decision& old = entry.decision;
    if (old.revoked || old.kind != decision.kind || old.payer != decision.payer ||
        old.month != decision.month || old.amount_minor != decision.amount_minor ||
        !boost::iequals(old.item, decision.item)) {
      continue;
    }
    throw std::runtime_error(fmt::format(
        "{} already has this {} in {}, as decision {} ({}); give --again to add a second one",
        old.payer, name_of(old.kind), old.month, old.id, old.reason));
  }
}

// Puts a credit or a fee on an open invoice.
int decide_on_amount(const Arguments& arguments, Decision decision, std::string_view verb) {
  arguments.require("payer");
  const std::string amount = arguments.require("amount");
  Database database = open_database(arguments, Database::Access::kWrite);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    const auto currency = stored_currency(database);
    if (!currency) throw std::runtime_error("set a rate first, which fixes the currency");
    decision.amount_minor = parse_fixed(amount, currency->decimals).value_or(0);
    if (decision.amount_minor == 0 ||
        (decision.amount_minor < 0 && decision.kind == DecisionKind::kFee)) {
      throw UsageError(
          fmt::format("--amount takes a sum such as {}, not '{}'", currency->format(1250), amount));
    }
    const std::string last_closed = closed_through(database);
    decision.month = arguments.has("month") || last_closed.empty()
                         ? month_option(arguments, database.calendar())
                         : month_after(last_closed);
    if (decision.month <= last_closed) {
      throw std::runtime_error(fmt::format("{} is closed; the first open month is {}",
                                           decision.month, month_after(last_closed)));
    }
    if (!arguments.has("again")) refuse_repeated_amount(database, decision);
    if (!has_invoice_to(database, decision.payer)) {
      warn(fmt::format("'{}' has had no invoice so far", decision.payer));
    }
    return {fmt::format("Decision {}: {} {} {} to {} in {}.", add_decision(database, decision, {}),
                        currency->format(decision.amount_minor), currency->code, verb,
                        decision.payer, decision.month)};
  });
}

int run_credit(const Arguments& arguments) {
  return decide_on_amount(arguments, new_decision(DecisionKind::kCredit, arguments), "credited");
}

int run_fee(const Arguments& arguments) {
  Decision fee = new_decision(DecisionKind::kFee, arguments);
  fee.item = valid_utf8(arguments.require("item"));
  return decide_on_amount(arguments, fee, "charged");
}

int run_reassign(const Arguments& arguments) {
  arguments.require("payer");
  const Decision decision = new_decision(DecisionKind::kReassign, arguments);
  Database database = open_database(arguments, Database::Access::kWrite);
  const auto reassign = [&] {
    if (!has_invoice_to(database, decision.payer))
      warn(fmt::format("'{}' has had no invoice so far", decision.payer));
    return decide_on(database, decision, named_runs(database, arguments));
  };
  return run_policy_change(database, arguments, reassign, Reach::kThoseOfItsRuns);
}

int run_revoke(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  const std::string reason = reason_option(arguments);
  Database database = open_database(arguments, Database::Access::kWrite);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    const Policy policy = read_policy(database);
    const auto found = policy.decisions.find(id);
    if (found == policy.decisions.end() || found->second.revoked) {
      throw std::runtime_error(fmt::format("no decision {} stands", id));
    }
    const Decision& decision = found->second;
    if (decision.kind == DecisionKind::kClose) return reopen(database, decision.month, arguments);
    if (decision.kind == DecisionKind::kCredit && decision.month <= closed_through(database)) {
      throw std::runtime_error("that credit is on a closed invoice; a negative one takes it back");
    }
    revoke_decision(database, id, reason, current_signature());
    PolicyChange change{fmt::format("Decision {} is revoked.", id)};
    if (const std::string last_closed = closed_through(database);
        decision.kind == DecisionKind::kFee && decision.month <= last_closed) {
      refund_fee(database, id, month_after(last_closed));
    }
    if (decision.is_entry()) {
      undo_entry(database, decision, reason, current_signature());
      change.notes = lifted_limits_since(policy, database);
    }
    if (decision.kind == DecisionKind::kAcceptUpgrade) {
      hold_back_again(database, id);
      change.since = kAllTime.begin;
    }
    if (decision.waives_item()) mark_item_days(database, decision.item, decision.days.period);
    for (const auto& [job, run] : policy.decided_runs) {
      if (run.decision_id == id) mark_price_days_of_job(database, job);
    }
    return change;
  });
}

// By decision: "grant 3 from 2027-04-01: -20000 SU", or the use that is waived.
std::map<std::int64_t, std::string> entries_in_words(const Policy& policy) {
  std::map<std::int64_t, std::string> words;
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.waives_item()) words[id] = waived_use_in_words(decision);
  }
  for (const Grant& grant : policy.grants) {
    for (const GrantEntry& entry : grant.entries) {
      words[entry.decision_id] =
          fmt::format("grant {} from {}: {}", grant.id, entry.date,
                      entry.until.empty() ? format_amount(entry.amount) + " " + grant.unit
                                          : "until " + entry.until);
    }
  }
  return words;
}

int run_decisions(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const Currency currency = stored_currency(database).value_or(Currency());
  Listing listing(std::cout, format,
                  {"id",
                   "kind",
                   "runs",
                   "payer",
                   "month",
                   "amount",
                   "reason",
                   "made_by",
                   "made_at",
                   {"revoked_by", ""},
                   "revoked_at",
                   {"revoked_reason", ""},
                   "percent",
                   "item",
                   "entry"});
  auto entries = entries_in_words(policy_of(database));
  if (entries.empty()) listing.leave_out_of_table({"entry"});
  for (const auto& [decision, runs, revoked, revoked_reason] : read_decisions(database)) {
    std::vector<Cell> row = {
        decision.id,
        name_of(decision.kind),
        runs > 0 ? Cell(runs) : Cell(),
        text_cell(decision.payer),
        text_cell(decision.month),
        decision.amount_minor != 0 ? Cell::number(currency.format(decision.amount_minor)) : Cell(),
        text_cell(decision.reason)};
    add_signature_cells(row, decision.made, database.calendar());
    add_signature_cells(row, revoked, database.calendar());
    row.insert(row.end(), {text_cell(revoked_reason), percent_cell(decision.percent),
                           text_cell(decision.item), text_cell(entries[decision.id])});
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> decision_commands() {
  const Option reason = {"reason", "TEXT", "why; it is kept with who decided, and when"};
  const Option all_runs = {"all-runs", "", "every run of a job that has several"};
  const Option again = {"again", "", "add it even if that invoice already has one like it"};
  const Operands jobs = {"[JOB...]", 0, Operands::kAny};
  std::vector<Option> waive_options = {
      db_option(),
      reason,
      all_runs,
      {"percent", "N", "waive only this part of each run's charges"},
      {"node", "HOSTS", "the runs that were on this node, or on n[1-4], during the period", true},
      {"slowed", "", "the runs that ended in the period and that a slow node slowed"},
      {"cluster", "NAME", "only this cluster's runs"},
      {"adjustment", "YYYY-MM", "the open adjustment for this closed month"},
      {"item", "NAME", "this item's use in the period"},
      {"reservation", "NAME", "this reservation, in the period"},
      {"payer", "NAME", "whose adjustment, or whose use of the item (default there: everyone's)"},
      dry_run_option(),
      format_option()};
  std::ranges::copy(period_options(), std::back_inserter(waive_options));
  return {
      {.name = "accept",
       .summary = "Bill a run that is in doubt, and held until then",
       .details = "JOB is a job id, with or without its server, or a run key.\n\nA suspect run's "
                  "record may be forged. An unsettled one may be part of a longer run, or another "
                  "run over again: accept it only if it is neither, and else waive it. A run "
                  "flagged other_work pays for its logged CPU time, and for no energy that is in "
                  "doubt, until it is accepted.",
       .operands = jobs,
       .options = {db_option(),
                   reason,
                   {"payer", "NAME", "who pays, instead of what the record says"},
                   all_runs,
                   {"list", "", "only list the runs that wait for this, and why"},
                   {"upgrade", "", "instead, bill what an upgrade changed in closed months"},
                   {"month", "YYYY-MM", "with --upgrade: only this month's changes"},
                   dry_run_option(),
                   format_option()},
       .run = run_accept},
      {.name = "waive",
       .summary = "Leave runs, an item's use or an adjustment off the bill",
       .details = "JOB is a job id, with or without its server, or a run key. 35[] stands for "
                  "all the tasks of an array. The reason is shown on the invoice.",
       .operands = jobs,
       .options = waive_options,
       .run = run_waive},
      {.name = "reassign",
       .summary = "Bill runs to another payer",
       .details = "JOB is as for `jobmeter waive`. The runs draw on the new payer's grants.",
       .operands = {"JOB...", 1, Operands::kAny},
       .options = {db_option(),
                   {"payer", "NAME", "who pays instead"},
                   reason,
                   all_runs,
                   {"cluster", "NAME", "only this cluster's runs"},
                   dry_run_option()},
       .run = run_reassign},
      {.name = "fee",
       .summary = "Put a sum of money, such as a membership fee, on a payer's invoice",
       .options = {db_option(),
                   {"payer", "NAME", "who is charged"},
                   {"item", "NAME", "what for"},
                   {"amount", "SUM", "in the database's currency"},
                   {"month", "YYYY-MM", "of the invoice (default: the one after the last closed)"},
                   reason,
                   again,
                   dry_run_option()},
       .run = run_fee},
      {.name = "credit",
       .summary = "Take an amount off a payer's invoice",
       .options = {db_option(),
                   {"payer", "NAME", "who is credited"},
                   {"amount", "SUM", "in the database's currency; a negative one is a charge"},
                   {"month", "YYYY-MM", "of the invoice (default: the one after the last closed)"},
                   reason,
                   again,
                   dry_run_option()},
       .run = run_credit},
      {.name = "decisions",
       .summary = "List every acceptance, waiver, reassignment, fee, credit, entry and closing",
       .options = {db_option(), format_option()},
       .run = run_decisions},
      {.name = "revoke",
       .summary = "Take back a decision",
       .operands = {"ID", 1, 1},
       .options = {db_option(), reason, dry_run_option()},
       .run = run_revoke}};
}

}  // namespace jobmeter
