#include <algorithm>

#include "reconciler/answers/balances.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/balance_cards.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"

namespace jobmeter {
namespace {

constexpr std::size_t kFewPayers = 12;
constexpr std::size_t kMostPayersListed = 300;

PayerNames payers_in_sight(const Request& request) {
  const CallerScope& scope = request.scope();
  PayerNames names = scope.managed_payers;
  if (scope.is_administrator) {
    for (std::string& payer : payers_with_use(request.database())) names.insert(std::move(payer));
  } else {
    names.insert(scope.own_payers.begin(), scope.own_payers.end());
  }
  return names;
}

Html no_payers(const Request& request, bool is_search) {
  if (is_search) return empty_state("No payer matches.", "Try a shorter part of its name.");
  return request.scope().is_administrator
             ? empty_state("Nothing has been charged yet.", "`jobmeter rate set` starts billing.")
             : empty_state("You have no payer yet.",
                           "One appears here when your first job has ended.");
}

}  // namespace

Response answer_payers(const Request& request) {
  const std::string part = request.parameter("name").value_or("");
  const auto differs = [&](const std::string& name) {
    return name.find(part) == std::string::npos;
  };
  std::vector<Balance> balances =
      balances_of(request.database(), policy_of(request.database()), std::nullopt, request.now)
          .balances;
  std::erase_if(balances, [&](const Balance& one) { return differs(one.payer); });
  PayerNames others = payers_in_sight(request);
  std::erase_if(others, differs);
  for (const Balance& one : balances) others.erase(one.payer);

  Html body =
      html_header({}, "Payers", "A payer is the project or group that a job is charged to.");
  if (balances.size() + others.size() > kFewPayers || !part.empty()) {
    body += filter_form(page_url(request, "/payers"),
                        text_field({{"name", {part}}}, "name", "Name contains"));
  }
  if (balances.empty() && others.empty()) body += no_payers(request, !part.empty());
  if (std::max(balances.size(), others.size()) > kMostPayersListed)
    body += html_note("These are only the first. Search for a part of the name.");
  balances.resize(std::min(balances.size(), kMostPayersListed));
  if (!balances.empty()) body += balance_cards(request, balances, true);
  Html links;
  auto payer = others.begin();
  for (std::size_t i = 0; i < std::min(others.size(), kMostPayersListed); ++i, ++payer)
    links += html("<li>{}</li>", html_link(payer_url(request, *payer), *payer));
  if (!links.empty())
    body += html_section("others", "Without a grant", html("<ul>{}</ul>\n", links));
  return framed_page(request, "/payers", "Payers", body);
}

}  // namespace jobmeter
