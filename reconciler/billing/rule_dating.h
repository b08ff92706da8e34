#pragma once

// Sets a new list of payer rules against the old one, so that what differs changes from one day on,
// and earlier runs keep their payers.

#include <set>
#include <string>
#include <vector>

#include "reconciler/billing/payers.h"

namespace jobmeter {

struct DatedRules {
  std::vector<PayerRule> listed;   // The new list, with the dates that its rules are to have.
  std::vector<PayerRule> ended;    // Old ones, with their new last day.
  std::vector<PayerRule> removed;  // Old ones that would end before they began.

  // So that it no longer holds from `date` on.
  void end(const PayerRule& rule, const std::string& date, const Calendar& calendar);
};

// The changes hold from `date`. Of the old rules that `listed` lacks, those of `replaced_kinds`
// end, unless they are synced.
DatedRules date_rules(const std::vector<PayerRule>& old, std::vector<PayerRule> listed,
                      const std::set<RuleKind>& replaced_kinds, const std::string& date,
                      const Calendar& calendar);

}  // namespace jobmeter
