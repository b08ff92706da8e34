#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "reconciler/billing/accounts.h"
#include "reconciler/billing/job_request.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// A running job reserves its charge until this long after its requested walltime.
inline constexpr std::int64_t kReservationGraceS = 3600;

// Payers' accounts at one moment, read as they are needed. It is not filtered by caller.
class Books {
 public:
  // It may be asked only about `payers`. `database` and `policy` must outlive it.
  Books(const Database& database, const Policy& policy, const PayerNames& payers, std::int64_t now);

  // All that can hold back the user's jobs for the payer: its grants' balances, the limits on it
  // and above it, and those on the user. Without a user, it has the limits on every user.
  std::vector<Balance> balances_for(const std::string& payer,
                                    const std::optional<std::string>& user) const;
  // By the payer's own jobs, without the money that other units come to.
  Cost reserved_by(const std::string& payer, const std::string& unit) const;
  // Fills in the money that a new job's use comes to. That use is all one payer's.
  void price(std::span<DayUse> use) const;
  // The least that the job would take from the payer's balance in that unit, if it started now.
  Cost need_of(JobRequest job, const std::string& payer, const std::string& unit) const;

 private:
  const Accounts& accounts_of(const std::string& payer, const std::string& first_month) const;
  std::vector<ReservedCharge> reserved_charges_of(const PayerNames& payers) const;
  Balance work_out(const Limit& limit) const;

  const Database& database_;
  const Policy& policy_;
  const std::int64_t now_;
  const std::string today_;
  const std::string first_month_of_pace_;
  std::multimap<std::string, ReservedCharge> reserved_;  // By payer.
  bool has_queued_jobs_ = false;
  // By payer and first month. A family shares one.
  mutable std::map<std::pair<std::string, std::string>, std::shared_ptr<const Accounts>> accounts_;
  mutable std::map<const Limit*, Balance> limits_;
};

}  // namespace jobmeter
