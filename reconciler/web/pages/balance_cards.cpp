#include "reconciler/web/pages/balance_cards.h"

#include <fmt/format.h>

#include <cmath>

#include "reconciler/billing/allocation.h"
#include "reconciler/output/balance_tables.h"
#include "reconciler/output/charts.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/frame.h"

namespace jobmeter {
namespace {

// "Grant 3: 500 left, until 2027-03-31."
Html grant_line(const GrantLeft& one, const Balance& balance, const Currency& currency) {
  const Grant& grant = *one.grant;
  const Cost left = one.granted - one.used;
  const std::string amount = amount_for_people(left.magnitude(), balance.unit, currency);
  const Html state = one.in_force ? html("{} {}", amount, left < Cost() ? "over" : "left")
                                  : html("{}{} from <time>{}</time>", amount,
                                         how_often(grant.recurrence), one.from);
  // The next period stands for all that are to come.
  const std::string until = !one.in_force && grant.recurs() ? grant.last_day(kLastDate) : one.until;
  return html("<li>Grant {}{}: {}, {}.</li>", std::to_string(grant.id),
              grant.shared ? ", shared by " + grant.payer : "", state,
              until.empty() ? html("without an end") : html("until <time>{}</time>", until));
}

// One date would be true of only a part, if there are several grants.
Html balance_dates(const Balance& balance, const Currency& currency) {
  const auto& grants = balance.grants;
  if (grants.size() > 1 ||
      (!grants.empty() && (!balance.in_force || grants.front().grant->shared))) {
    Html lines;
    for (const GrantLeft& one : grants) lines += grant_line(one, balance, currency);
    return html("<ul>{}</ul>", lines);
  }
  if (!balance.in_force) return {};
  if (balance.next)
    return html_note(html("It starts afresh on <time>{}</time>.", balance.next->date));
  return balance.until.empty() ? Html()
                               : html_note(html("Valid until <time>{}</time>.", balance.until));
}

Html balance_figures(const Balance& balance, const Currency& currency) {
  if (!balance.has_begun && balance.next)
    return html("<p class=\"sum\">Begins <small>on {}</small></p>", balance.next->date);
  if (!balance.in_force)
    return html("<p class=\"sum\">Expired <small>on {}</small></p>", balance.until);
  const auto shown = [&](Cost amount) { return amount_for_people(amount, balance.unit, currency); };
  const Cost left = balance.remaining() - balance.reserved;
  Html sum = html("<p class=\"sum\">{} <small>{} {}</small></p>", shown(left.magnitude()),
                  balance.unit, left < Cost() ? "over" : "left");
  if (balance.hides_use) return sum;
  std::string text = fmt::format("{} of {} used", shown(balance.used), shown(balance.granted));
  if (balance.reserved > Cost())
    text += fmt::format(", and {} reserved by {}", shown(balance.reserved), balance.reservers());
  if (balance.overdraft != Cost()) {
    text += fmt::format(". It may be overdrawn {}",
                        balance.overdraft ? "by " + shown(*balance.overdraft) : "without limit");
  }
  return sum +
         gauge({{"", left < Cost() ? "slow" : "measured"}, {"", "logged"}},
               {balance.used.units(), balance.reserved.units()}, balance.granted.units()) +
         html_note(text + ".");
}

// Empty if there is nothing to warn of.
Html balance_warning(const Balance& balance, const CallerScope& scope) {
  if (!balance.has_begun) return {};
  if (balance.is_spent()) {
    const std::string helpers = balance.managers.empty() || scope.sees_all_of(balance.payer)
                                    ? "your administrator"
                                    : fmt::to_string(fmt::join(balance.managers, " or "));
    return html("Nothing is available for new jobs.{}",
                scope.is_administrator ? "" : fmt::format(" Ask {} for more.", helpers));
  }
  if (!balance.in_force || balance.remaining() <= Cost())
    return balance.limits ? "Jobs now draw on the overdraft." : "Further use is invoiced.";
  if (balance.runs_out.empty()) return {};
  return html("At its present pace it runs out on <time>{}</time>.", balance.runs_out);
}

Html lapse_warnings(const Balance& balance, const Currency& currency, const std::string& today) {
  Html all;
  for (const GrantLeft& one : lapsing_soon(balance, today)) {
    all += html(
        R"(<p class="bad">At its present pace, {} {} of grant {} will lapse unused after <time>{}</time>.</p>)",
        amount_for_people(one.lapses.value_or(Cost()), balance.unit, currency), balance.unit,
        std::to_string(one.grant->id), one.until);
  }
  return all;
}

Html card_title(const Request& request, const Balance& balance, bool with_payer) {
  const Html payer = request.scope().sees_balance_of(balance.payer)
                         ? html_link(payer_url(request, balance.payer), balance.payer)
                         : Html(balance.payer);
  if (balance.limit == nullptr) return with_payer ? payer : Html(balance.unit);
  const std::string& user = balance.limit->user;
  return html("Limit on {}{}", user.empty() ? "" : user + " in ", payer);
}

}  // namespace

Html balance_cards(const Request& request, const std::vector<Balance>& balances, bool with_payers) {
  const Currency& currency = policy_of(request.database()).currency;
  const std::string today = request.database().calendar().day(request.now);
  Html cards;
  for (const Balance& balance : balances) {
    const Html warning = balance_warning(balance, request.scope());
    Html enforced;
    for (const Enforcement& one : balance.enforced)
      enforced += html_note(enforcement_in_words(one));
    cards += html("<div><h3>{}</h3>{}{}{}{}{}</div>\n", card_title(request, balance, with_payers),
                  balance_figures(balance, currency), balance_dates(balance, currency),
                  warning.empty() ? Html() : html(R"(<p class="bad">{}</p>)", warning), enforced,
                  lapse_warnings(balance, currency, today));
  }
  return html("<div class=\"balances\">\n{}</div>\n", cards);
}

}  // namespace jobmeter
