#include "reconciler/output/balance_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ostream>
#include <set>
#include <utility>

#include "parsers/text.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

Cell limit_cell(std::optional<Cost> amount, int decimals) {
  return amount ? amount_cell(amount, decimals) : Cell().shown_as("unlimited");
}

void add_dated_cells(std::vector<Cell>& row, const std::optional<DatedAmount>& dated,
                     int decimals) {
  row.push_back(dated ? amount_cell(dated->amount, decimals) : Cell());
  row.push_back(dated ? Cell(dated->date) : Cell());
}

std::vector<Cell> balance_cells(const Balance& balance, const Currency& currency) {
  const int decimals = decimals_shown(balance.unit, currency);
  const auto use_cell = [&](Cost amount) {
    return balance.hides_use ? Cell() : amount_cell(amount, decimals);
  };
  const Limit* limit = balance.limit;
  std::vector<Cell> row = {balance.payer,
                           balance.unit,
                           use_cell(balance.granted),
                           use_cell(balance.used),
                           amount_cell(balance.remaining(), decimals),
                           amount_cell(balance.reserved, decimals),
                           limit_cell(balance.overdraft, decimals),
                           limit_cell(balance.available(), decimals),
                           yes_no_cell(balance.limits),
                           text_cell(balance.until),
                           text_cell(balance.runs_out),
                           text_cell(fmt::to_string(fmt::join(balance.managers, ","))),
                           limit != nullptr ? Cell(limit->id) : Cell(),
                           limit != nullptr ? text_cell(limit->user) : Cell()};
  add_dated_cells(row, balance.lapses, decimals);
  add_dated_cells(row, balance.hides_use ? std::nullopt : balance.next, decimals);
  std::set<std::string> reasons;
  std::vector<std::string> sentences;
  std::optional<std::int64_t> waiting;
  for (const Enforcement& one : balance.enforced) {
    if (!one.waits_as.empty()) reasons.insert(one.waits_as);
    sentences.push_back(one.sentence);
    if (one.waiting_jobs) waiting = waiting.value_or(0) + *one.waiting_jobs;
  }
  row.insert(row.end(), {text_cell(fmt::to_string(fmt::join(reasons, ","))), waiting,
                         text_cell(fmt::to_string(fmt::join(sentences, " ")))});
  return row;
}

// Whether its own row leaves something to be told.
bool needs_grants_shown(const Balance& balance) {
  return balance.grants.size() > 1 || std::ranges::any_of(balance.grants, [](const GrantLeft& one) {
           return !one.in_force || one.grant->shared;
         });
}

void write_why_jobs_wait(std::ostream& out, const std::vector<Balance>& balances) {
  const char* gap = "\n";
  for (const Balance& balance : balances) {
    for (const Enforcement& one : balance.enforced) {
      if (!balance.is_spent() && one.waiting_jobs.value_or(0) == 0) continue;
      const std::string name =
          balance.limit != nullptr ? name_of_limit(*balance.limit) : balance.payer;
      out << std::exchange(gap, "")
          << printable(fmt::format("{} of {}: {}", balance.unit, name, enforcement_in_words(one)))
          << '\n';
    }
  }
}

}  // namespace

std::string enforcement_in_words(const Enforcement& enforcement) {
  const std::int64_t waiting = enforcement.waiting_jobs.value_or(0);
  if (waiting == 0) return enforcement.sentence;
  return fmt::format("{} That holds back {} now.", enforcement.sentence, counted(waiting, "job"));
}

void write_balances(std::ostream& out, Format format, const std::vector<Balance>& balances,
                    const Currency& currency) {
  Listing listing(out, format,
                  {"payer",
                   "unit",
                   "granted",
                   "used",
                   {"remaining", ""},
                   "reserved",
                   "overdraft",
                   "available",
                   "limits",
                   "expires",
                   "runs_out",
                   "managers",
                   "limit_id",
                   "user",
                   {"lapses", ""},
                   {"lapses_after", ""},
                   {"next_amount", ""},
                   "next_on",
                   "waits_as",
                   {"waiting_jobs", ""},
                   {"enforcement", ""}});
  for (const Balance& balance : balances) listing.add(balance_cells(balance, currency));
  if (std::ranges::none_of(balances, [](const Balance& one) { return one.limit != nullptr; }))
    listing.leave_out_of_table({"limit_id", "user"});
  if (std::ranges::none_of(balances, [](const Balance& one) { return one.next.has_value(); }))
    listing.leave_out_of_table({"next_on"});
  if (std::ranges::all_of(balances, [](const Balance& one) { return one.enforced.empty(); }))
    listing.leave_out_of_table({"waits_as"});
  listing.finish();
  if (format != Format::kTable) return;
  write_why_jobs_wait(out, balances);
  std::vector<Balance> of_several;
  std::ranges::copy_if(balances, std::back_inserter(of_several), needs_grants_shown);
  if (!of_several.empty()) write_grants_left(out << '\n', format, of_several, currency);
}

void write_grants_left(std::ostream& out, Format format, const std::vector<Balance>& balances,
                       const Currency& currency) {
  Listing listing(out, format,
                  {"payer",
                   "unit",
                   {"grant_id", "grant"},
                   "shared_by",
                   "from",
                   "to",
                   "in_force",
                   "granted",
                   "used",
                   "remaining",
                   "lapses"});
  for (const Balance& balance : balances) {
    const int decimals = decimals_shown(balance.unit, currency);
    for (const GrantLeft& one : balance.grants) {
      listing.add({balance.payer, balance.unit, one.grant->id,
                   one.grant->shared ? Cell(one.grant->payer) : Cell(), one.from,
                   text_cell(one.until), yes_no_cell(one.in_force),
                   amount_cell(one.granted, decimals), amount_cell(one.used, decimals),
                   amount_cell(one.granted - one.used, decimals),
                   amount_cell(one.lapses, decimals)});
    }
  }
  listing.finish();
}

void write_history(std::ostream& out, Format format, const std::string& payer,
                   const std::vector<BalanceChange>& changes, const Currency& currency) {
  Listing listing(out, format,
                  {{"payer", ""},
                   "date",
                   "kind",
                   "amount",
                   "balance",
                   "unit",
                   {"grant_id", ""},
                   {"decision_id", "decision"},
                   "description"});
  for (const BalanceChange& change : changes) {
    const int decimals = decimals_shown(change.unit, currency);
    listing.add({payer, change.date, name_of(change.kind), amount_cell(change.amount, decimals),
                 amount_cell(change.balance, decimals), change.unit, change.grant_id,
                 change.decision_id, change.description});
  }
  listing.finish();
}

void write_refused_jobs(std::ostream& out, Format format, const std::vector<LoggedRefusal>& jobs,
                        const Calendar& calendar) {
  Listing listing(out, format, {"time", "user", "account", "payer", "queue", "reason"});
  for (const LoggedRefusal& job : jobs) {
    listing.add({time_cell(job.time, calendar), job.user, text_cell(job.account), job.payer,
                 text_cell(job.queue), job.reason});
  }
  listing.finish();
}

void write_quote(std::ostream& out, Format format, const Quote& quote, const Currency& currency) {
  Listing listing(out, format,
                  {"payer",
                   "unit",
                   "quantity",
                   "available",
                   {"cost", "cost " + currency.code},
                   {"currency", ""},
                   {"rate_id", "rate"},
                   "formula"});
  for (const QuotedUnit& one : quote.units) {
    const int decimals = decimals_shown(one.unit, currency);
    const Balance* balance = quote.balance_in(one.unit);
    listing.add({quote.payer, one.unit, amount_cell(one.quantity, decimals),
                 balance != nullptr ? limit_cell(balance->available(), decimals) : Cell(),
                 amount_cell(one.cost, currency.decimals), currency.code, quote.rate_id,
                 fmt::to_string(fmt::join(one.workings, "; "))});
  }
  listing.finish();
}

void write_refusals(std::ostream& out, const std::vector<Refusal>& refusals,
                    const std::map<AssociationName, std::string>& sole_qos, bool admits_reserved,
                    std::int64_t expires) {
  out << "expires\t" << expires << "\t\n";
  if (admits_reserved) out << "admit\treserved\t\n";
  for (const auto& [name, qos] : sole_qos)
    out << "qos\t" << printable(fmt::format("{} {} {}", name.user, name.account, name.partition))
        << '\t' << printable(qos) << "\t\n";
  for (const Refusal& refusal : refusals) {
    if (refusal.user.empty()) {
      out << "account\t" << printable(refusal.account) << '\t';
    } else if (refusal.account.empty()) {
      out << "user\t" << printable(refusal.user) << '\t';
    } else {
      out << "member\t" << printable(refusal.user) << ' ' << printable(refusal.account) << '\t';
    }
    out << printable(refusal.sentence) << '\t';
    for (const auto& [kind, sizes] : refusal.free_sizes) {
      out << printable(kind);
      for (const auto& [cores, minutes] : sizes) out << ' ' << cores << 'x' << minutes;
      out << '\t';
    }
    out << '\n';
  }
}

}  // namespace jobmeter
