#pragma once

// Changes a rate, rule, grant, price or decision, together with the prices that follow from it.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/charging/moves.h"
#include "reconciler/charging/prices.h"

namespace jobmeter {

struct PolicyChange {
  std::string message;
  std::optional<std::int64_t> since;       // Runs that ended from then on are to be priced again.
  std::optional<std::string> shown_month;  // The only month that a dry run lists.
  std::function<void()> after_pricing;
  std::vector<std::string> notes;  // Sentences that follow the message.
};

struct ChangeSummary {
  std::vector<std::string> sentences;  // The change's message, then one for each month that moved.
  std::vector<Move> moves;             // Payer by payer, in `shown_month` if there is one.
  Currency currency;
};

// All in one transaction. A dry run gives the same summary, and keeps nothing. A change that
// reaches only the invoices of its runs must mark their days as pending.
ChangeSummary change_policy(Database& database, bool is_dry_run,
                            const std::function<PolicyChange()>& change, Reach reach);

}  // namespace jobmeter
