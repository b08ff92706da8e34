#include "reconciler/billing/caller_scope.h"

#include <utility>

namespace jobmeter {

CallerScope scope_of(const Caller& caller, const Payers& payers, PayerNames billed_to,
                     std::int64_t now) {
  CallerScope scope{caller.user, caller.is_administrator, {}, std::move(billed_to)};
  for (const std::string_view payer : payers.managed_by(caller.user, now))
    scope.managed_payers.emplace(payer);
  for (const std::string_view payer : payers.tied_to(caller.user, caller.groups, now))
    scope.own_payers.emplace(payer);
  return scope;
}

}  // namespace jobmeter
