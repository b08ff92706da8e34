#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "reconciler/answers/balances.h"
#include "reconciler/answers/payer_use.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/balance_cards.h"
#include "reconciler/web/pages/forms.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"

namespace jobmeter {
namespace {

constexpr std::size_t kFewPayers = 12;
constexpr std::size_t kMostPayersListed = 300;

Html no_payers(const Request& request, bool is_search) {
  if (is_search) return empty_state("No payer matches.", "Try a shorter part of its name.");
  return request.scope().is_administrator
             ? empty_state("There is no payer yet.",
                           "One appears here when `jobmeter reconcile` has read a job.")
             : empty_state("You have no payer yet.",
                           "One appears here when your first job has ended.");
}

}  // namespace

Response answer_payers(const Request& request) {
  const std::string part = request.parameter("name").value_or("");
  const auto differs = [&](const std::string& name) { return !boost::icontains(name, part); };
  std::vector<Balance> balances =
      balances_of(request.database(), policy_of(request.database()), std::nullopt, request.now)
          .balances;
  std::erase_if(balances, [&](const Balance& one) { return differs(one.payer); });
  PayerNames others = known_payers(request.database());
  std::erase_if(others, differs);
  for (const Balance& one : balances) others.erase(one.payer);

  Html body =
      html_header({}, "Payers", "A payer is the project or group that a job is charged to.") +
      html_caveats(caveats_on_recent_runs(request.database(), request.now));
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
    body += html_section("others", balances.empty() ? "All payers" : "Other payers",
                         html("<ul>{}</ul>\n", links));
  return framed_page(request, "/payers", "Payers", body);
}

}  // namespace jobmeter
