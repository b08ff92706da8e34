#include "reconciler/answers/payer_use.h"

#include <algorithm>

#include "reconciler/answers/chosen_runs.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/runs_by_day.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {

PayerNames known_payers(const Database& database) {
  if (!sees_everything(database)) {
    const CallerScope& scope = database.scoped()->scope();
    PayerNames names = scope.managed_payers;
    names.insert(scope.own_payers.begin(), scope.own_payers.end());
    return names;
  }
  const Policy& policy = policy_of(database);
  PayerNames names = payers_of_runs_and_invoices(database);
  names.merge(policy.payers.all_named());
  for (const Grant& grant : policy.grants) {
    if (!grant.removed) names.insert(grant.payer);
  }
  for (const Limit& limit : policy.limits) {
    if (!limit.removed) names.insert(limit.payer);
  }
  return names;
}

PayerUse use_under(const Database& database, const std::string& payer, const std::string& month,
                   std::int64_t now) {
  const Policy& policy = policy_of(database);
  const Period period = month_period(database.calendar(), month);
  PayerUse use;
  for (const std::int64_t time : {period.begin, std::clamp(now, period.begin, period.end - 1)}) {
    for (const PayerRule& rule : policy.payers.rules_under(payer, time)) {
      if (!sees_all_of(database, rule.payer)) continue;
      if (rule.kind == RuleKind::kUser || rule.kind == RuleKind::kMember) use.by_user[rule.name];
      if (rule.kind == RuleKind::kParent && rule.payer != payer) use.by_payer[rule.payer];
    }
  }
  ChosenRuns runs(database, {{period, true}, policy.currency, {{"under", payer}}});
  use.caveats = runs.caveats();
  runs.for_each(runs.choice().window, {}, [&](const UsePart& part) {
    for (MonthUse* sum : {&use.by_user[std::string(part.user)],
                          &use.by_payer[std::string(part.payer)], &use.total}) {
      sum->usage.add(part.usage);
      for (const UnitAmount& amount : part.amounts) {
        if (amount.unit != policy.currency.code)
          sum->units[std::string(amount.unit)] += amount.charged;
      }
    }
  });
  return use;
}

}  // namespace jobmeter
