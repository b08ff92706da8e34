#pragma once

#include "reconciler/billing/rule_dating.h"
#include "reconciler/charging/policy_change.h"

namespace jobmeter {

// Each listed rule takes the place of any other of its subject.
PolicyChange store_rules(Database& database, const DatedRules& rules, const Signature& signature);

}  // namespace jobmeter
