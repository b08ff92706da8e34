#pragma once

// An invoice as double-entry bookkeeping.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"

namespace jobmeter {

// The site's codes, by name: "receivable", "revenue", "tax", an item, and so on.
using AccountCodes = std::map<std::string, std::string>;

// Reads "tax=2200; revenue=4000". A code may be empty. Throws std::invalid_argument.
AccountCodes parse_account_codes(std::string_view text);

struct JournalAccount {
  std::string code;  // Without one, the name that it would have to be set under.
  bool is_set = false;
};

// What one cost centre owes for one item. It is debited to the payer's account and credited to the
// site's, or the other way round if it is negative.
struct JournalEntry {
  std::string cost_centre;  // Empty if the payer has none.
  std::string kind;         // usage, prepaid, fee, adjustment, credit or tax.
  std::string item;
  std::int64_t amount_minor = 0;
  JournalAccount payers_account;
  JournalAccount sites_account;
};

// They add up to each item's lines, to the tax, and to each cost centre's share as the invoice has
// it. None is 0.
std::vector<JournalEntry> journal_of(const Invoice& invoice, const AccountCodes& codes,
                                     std::string_view payer_class);

}  // namespace jobmeter
