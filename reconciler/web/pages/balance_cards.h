#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/balance.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/output/html.h"
#include "reconciler/web/route.h"

namespace jobmeter {

// A card for each balance, with its payer's name unless the page is that payer's.
Html balance_cards(const Request& request, const std::vector<Balance>& balances, bool with_payers);

// Each with its unit.
template <typename Amounts>
Html amounts_in_lines(const Amounts& amounts, const Currency& currency) {
  Html lines;
  for (const auto& [unit, amount] : amounts) {
    lines += html("{}{} {}", lines.empty() ? Html() : html("<br>"),
                  amount_for_people(amount, unit, currency), unit);
  }
  return lines;
}

}  // namespace jobmeter
