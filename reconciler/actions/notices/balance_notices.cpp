#include <fmt/format.h>

#include <algorithm>

#include "reconciler/actions/notices/kinds.h"
#include "reconciler/billing/allocation.h"
#include "reconciler/billing/ledger.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

// It changes whenever the balance gets new units, and not when some expire.
std::string latest_units_of(const Balance& balance, const std::string& today,
                            const Policy& policy) {
  if (const Limit* limit = balance.limit) {
    return fmt::format("limit {} from {}", limit->id,
                       period_around(today, limit->recurrence, limit->validity, policy.site).from);
  }
  std::int64_t grant_id = 0;
  std::int64_t decision_id = 0;
  std::string from;
  for (const Grant* grant : policy.grants_open_to(balance.payer, today)) {
    if (grant->unit != balance.unit || grant->validity.from > today) continue;
    grant_id = std::max(grant_id, grant->id);
    const std::string day = is_by(today, grant->validity.until) ? today : grant->validity.until;
    from = std::max(from, period_around(day, grant->recurrence, grant->validity, policy.site).from);
    for (const GrantEntry& entry : grant->entries) {
      if (!entry.revoked && entry.date <= today && entry.amount > Cost())
        decision_id = std::max(decision_id, entry.decision_id);
    }
  }
  return fmt::format("grant {} from {} with decision {}", grant_id, from, decision_id);
}

// Otherwise the managers above would hear of their shared grant once for each payer below.
bool has_its_own_say(const Balance& balance) {
  return balance.limit != nullptr || !balance.managers.empty() ||
         std::ranges::any_of(balance.grants, [&](const GrantLeft& one) {
           return one.in_force && one.grant->payer == balance.payer;
         });
}

std::string what_follows_at_nothing(const Balance& balance, const std::string& today,
                                    const Policy& policy) {
  const bool is_gone = balance.remaining() < kNextToNothing;
  const char* const when = is_gone ? "Now" : "Once nothing is left,";
  if (balance.can_refuse()) {
    if (*balance.overdraft == Cost() || balance.remaining() + *balance.overdraft <= Cost())
      return fmt::format("{} new jobs can be refused or held back. Running jobs go on.", when);
    return fmt::format("It may overdraw by {}. Beyond that, new jobs can be refused or held back.",
                       amount_in_words(*balance.overdraft, balance.unit, policy.currency));
  }
  const std::string_view payer_class = policy.payers.class_on(balance.payer, today);
  if (!is_invoiced(balance.unit, payer_class, month_of(today), policy))
    return fmt::format("{} jobs still run, and the balance goes below zero.", when);
  const auto price = list_price(balance.unit, payer_class, month_of(today), policy);
  return fmt::format("{} jobs still run, but further use is invoiced{}.", when,
                     price ? fmt::format(", at a list price of {} {} for each {}",
                                         format_price(*price), policy.currency.code, balance.unit)
                           : "");
}

NoticeBody balance_body(const Outbox& outbox, const Balance& balance) {
  return {.page = "/payers/" + url_encoded(balance.payer),
          .command = "jobmeter balance --payer " + shell_word(balance.payer),
          .facts = {{"payer", balance.payer},
                    {"unit", balance.unit},
                    {"granted", balance.granted.units()},
                    {"remaining", balance.remaining().units()},
                    {"currency", outbox.policy().currency.code}}};
}

void add_doubt(NoticeBody& body, const Outbox& outbox) {
  if (!caveats_on_recent_runs(outbox.database(), outbox.now()).empty())
    body.text.paragraph("Some recent jobs could not be read yet, so less may be left than this.");
}

NoticeBody write_low_balance(const Outbox& outbox, const Balance& balance,
                             const std::string& today) {
  const Policy& policy = outbox.policy();
  const auto shown = [&](Cost amount) {
    return amount_in_words(amount, balance.unit, policy.currency);
  };
  const Limit* limit = balance.limit;
  const std::string who = limit != nullptr && !limit->user.empty()
                              ? fmt::format("{} in {}", limit->user, balance.payer)
                              : balance.payer;
  const char* const source = limit != nullptr ? "that the limit allows" : "that it was granted";
  const Cost left = balance.remaining();
  NoticeBody body = balance_body(outbox, balance);
  body.facts["limit_id"] = limit != nullptr ? nlohmann::json(limit->id) : nullptr;
  body.facts["user"] = who != balance.payer ? nlohmann::json(limit->user) : nullptr;
  std::string state;
  if (left < kNextToNothing) {
    body.subject = fmt::format("{} has no {} left{}", who, balance.unit,
                               limit != nullptr ? " under its limit" : "");
    state =
        balance.granted < kNextToNothing
            ? body.subject + "."
            : fmt::format("{} has used all of the {} {}{}.", who, shown(balance.granted), source,
                          left <= -kNextToNothing ? ", and " + shown(-left) + " more" : "");
  } else {
    const std::string share = format_share(left.units() / balance.granted.units());
    body.subject = fmt::format("{} has {} of its {} left{}", who, share, balance.unit,
                               limit != nullptr ? " under its limit" : "");
    state = fmt::format("{} has {} left, of the {} {}.", who, shown(left), shown(balance.granted),
                        source);
    if (balance.reserved >= kNextToNothing)
      state +=
          fmt::format(" Its {} may take another {}.", balance.reservers(), shown(balance.reserved));
    if (!balance.runs_out.empty()) {
      state += fmt::format(" At the pace of the last {}, the rest would run out on about {}.",
                           counted(balance.pace_days, "day"), balance.runs_out);
    }
  }
  body.text.paragraph(state);
  add_doubt(body, outbox);
  body.text.paragraph(what_follows_at_nothing(balance, today, policy));
  body.text.paragraph(
      balance.next ? fmt::format("Another {} come on {}. If you need more before then, ask your "
                                 "computing centre.",
                                 shown(balance.next->amount), balance.next->date)
                   : "If you need more, ask your computing centre.");
  return body;
}

NoticeBody write_expiring(const Outbox& outbox, const Balance& balance, const GrantLeft& one,
                          const std::string& today) {
  const Policy& policy = outbox.policy();
  const auto shown = [&](Cost amount) {
    return amount_in_words(amount, balance.unit, policy.currency);
  };
  const Cost left = one.granted - one.used;
  NoticeBody body = balance_body(outbox, balance);
  body.facts.update({{"grant_id", one.grant->id},
                     {"expires", one.until},
                     {"granted", one.granted.units()},
                     {"remaining", left.units()}});
  body.subject = fmt::format("{} of {} expire after {}", shown(left), balance.payer, one.until);
  const std::int64_t days = day_number(one.until) - day_number(today);
  const auto price = list_price(balance.unit, policy.payers.class_on(balance.payer, today),
                                month_of(today), policy);
  body.text.paragraph(fmt::format(
      "Grant {} of {} has {} left{}. Its last day is {}, which is {}.", one.grant->id,
      balance.payer, shown(left),
      price ? fmt::format(
                  ", worth {} at the list price",
                  amount_in_words(cost_of(left, *price), policy.currency.code, policy.currency))
            : "",
      one.until, days == 0 ? "today" : "in " + counted(days, "day")));
  add_doubt(body, outbox);
  body.text.paragraph(
      fmt::format("At the pace of the last {}, about {} would be lost unused. That is a forecast.",
                  counted(balance.pace_days, "day"), shown(one.lapses.value_or(Cost()))));
  body.text.paragraph(
      "To use the rest, run jobs that end by that day. Or ask your computing centre to extend the "
      "grant.");
  return body;
}

}  // namespace

// What running jobs reserve is a forecast, and so makes no notice.
void offer_low_balances(Outbox& outbox, const NoticeRule& rule, const Balances& all) {
  const Policy& policy = outbox.policy();
  const std::string today = outbox.database().calendar().day(outbox.now());
  for (const Balance& balance : all.balances) {
    const bool is_gone = balance.remaining() < kNextToNothing;
    if (!balance.in_force || !has_its_own_say(balance) ||
        (!is_gone && balance.remaining() >= rule.below.of(balance.granted)))
      continue;
    // A limit of 0 shuts someone out, and has not run low.
    if (balance.limit != nullptr && balance.granted == Cost()) continue;
    const std::string units = balance.unit + " of " + latest_units_of(balance, today, policy);
    if (outbox.was_told(rule, "no " + units, balance.payer)) continue;
    NoticeHead head{{.payer = balance.payer},
                    {(is_gone ? "no " : "few ") + units},
                    nearest_managers(policy.payers, balance.payer, outbox.now())};
    outbox.offer(rule, head, [&] { return write_low_balance(outbox, balance, today); });
  }
}

void offer_expiring_units(Outbox& outbox, const NoticeRule& rule, const Balances& all) {
  const Policy& policy = outbox.policy();
  const std::string today = outbox.database().calendar().day(outbox.now());
  for (const Balance& balance : all.balances) {
    for (const GrantLeft& one : lapsing_soon(balance, today, rule.days)) {
      if (one.grant->payer != balance.payer) continue;
      outbox.offer(rule,
                   {{.payer = balance.payer},
                    {fmt::format("grant {} from {} until {}", one.grant->id, one.from, one.until)},
                    nearest_managers(policy.payers, balance.payer, outbox.now())},
                   [&] { return write_expiring(outbox, balance, one, today); });
    }
  }
}

}  // namespace jobmeter
