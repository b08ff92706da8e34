#include "reconciler/actions/notices/kinds.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/model/wording.h"
#include "reconciler/store/priced_days.h"

namespace jobmeter {

void offer_all(Outbox& outbox, const NoticeRules& rules, const Schedulers& schedulers,
               const ChassisMap& chassis_map) {
  const bool is_partial = has_pending_prices(outbox.database());
  const bool needs_balances = !is_partial && (rules.contains(NoticeKind::kLowBalance) ||
                                              rules.contains(NoticeKind::kExpiring));
  const Balances balances =
      needs_balances ? balances_of(outbox.database(), outbox.policy(), std::nullopt, outbox.now())
                     : Balances();
  for (const auto& [kind, rule] : rules) {
    if (kind == NoticeKind::kInvoice) {
      offer_invoices(outbox, rule);
    } else if (kind == NoticeKind::kHealth) {
      offer_health(outbox, rule, chassis_map);
    } else if (is_partial) {
      outbox.due().caveats = {
          "a reconcile is under way or was interrupted, so notices on balances and jobs wait"};
    } else if (kind == NoticeKind::kLowBalance) {
      offer_low_balances(outbox, rule, balances);
    } else if (kind == NoticeKind::kExpiring) {
      offer_expiring_units(outbox, rule, balances);
    } else if (kind == NoticeKind::kWaste) {
      offer_waste(outbox, rule, schedulers);
    } else {
      offer_idle_gpus(outbox, rule, schedulers);
    }
  }
  // If a reconcile hangs, only the first notice gets out before logging waits for it.
  std::vector<Letter>& letters = outbox.due().letters;
  std::stable_partition(letters.begin(), letters.end(), [](const Letter& letter) {
    return letter.head.kind == NoticeKind::kHealth;
  });
}

Findings findings_of(const DueNotices& due) {
  const auto named = [](const std::set<std::string>& names) {
    return first_few(std::vector(names.begin(), names.end()));
  };
  Findings findings;
  for (const auto& [kind, count] : due.held_back) {
    findings.push_back(
        {Severity::kWarning,
         fmt::format("{} of the kind {} must wait, as it has reached its limit for 24 hours",
                     counted(count, "notice"), name_of(kind)),
         fmt::format("if they are right, raise the limit with `jobmeter notice set {} --most N`",
                     name_of(kind))});
  }
  if (!due.users_without_address.empty()) {
    findings.push_back({Severity::kWarning,
                        "no mail address is known for " + named(due.users_without_address),
                        "set mail-domain in the config, or run `jobmeter contact import`"});
  }
  if (!due.payers_without_reader.empty()) {
    findings.push_back(
        {Severity::kWarning, "there is nobody to mail for " + named(due.payers_without_reader),
         "name someone with `jobmeter payer set --manager`, or for invoices --billing-email"});
  }
  return findings;
}

}  // namespace jobmeter
