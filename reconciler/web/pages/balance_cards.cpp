#include "reconciler/web/pages/balance_cards.h"

#include <fmt/format.h>

#include <cmath>

#include "reconciler/output/charts.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/frame.h"

namespace jobmeter {
namespace {

Html balance_figures(const Balance& balance, const Currency& currency) {
  if (!balance.in_force)
    return html("<p class=\"sum\">Expired <small>on {}</small></p>", balance.until);
  const auto shown = [&](Cost amount) { return amount_for_people(amount, balance.unit, currency); };
  const Cost left = balance.remaining() - balance.reserved;
  std::string text = fmt::format("{} of {} used", shown(balance.used), shown(balance.granted));
  if (balance.reserved > Cost())
    text += fmt::format(", and {} reserved by running jobs", shown(balance.reserved));
  if (balance.overdraft != Cost()) {
    text += fmt::format(". It may be overdrawn {}",
                        balance.overdraft ? "by " + shown(*balance.overdraft) : "without limit");
  }
  const Html until =
      balance.until.empty() ? Html() : html(" Valid until <time>{}</time>.", balance.until);
  return html("<p class=\"sum\">{} <small>{} {}</small></p>{}{}",
              shown(left < Cost() ? Cost() - left : left), balance.unit,
              left < Cost() ? "over" : "left",
              gauge({{"", left < Cost() ? "slow" : "measured"}, {"", "logged"}},
                    {balance.used.units(), balance.reserved.units()}, balance.granted.units()),
              html_note(Html(text + ".") + until));
}

// Empty if there is nothing to warn of.
Html balance_warning(const Balance& balance, const CallerScope& scope) {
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

}  // namespace

std::string amount_for_people(Cost amount, std::string_view unit, const Currency& currency) {
  if (unit == currency.code) return with_thousands(format_amount(amount, currency.decimals));
  const bool needs_decimals =
      std::abs(amount.units()) < 100 && amount.parts % Cost::kPartsPerUnit != 0;
  return with_thousands(format_amount(amount, needs_decimals ? 2 : 0));
}

Html balance_cards(const Request& request, const std::vector<Balance>& balances, bool with_payers) {
  Html cards;
  for (const Balance& balance : balances) {
    const Html warning = balance_warning(balance, request.scope());
    cards += html("<div><h3>{}</h3>{}{}</div>\n",
                  with_payers ? html_link(payer_url(request, balance.payer), balance.payer)
                              : Html(balance.unit),
                  balance_figures(balance, policy_of(request.database()).currency),
                  warning.empty() ? Html() : html(R"(<p class="bad">{}</p>)", warning));
  }
  return html("<div class=\"balances\">\n{}</div>\n", cards);
}

}  // namespace jobmeter
