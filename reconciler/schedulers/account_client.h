#pragma once

// Reads a scheduler's accounts, and sets limits on them.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/account_sync.h"
#include "reconciler/billing/enforcement.h"
#include "reconciler/billing/job_request.h"
#include "reconciler/schedulers/exporter.h"

namespace jobmeter {

struct LimitRequest {
  std::string cluster;  // As jobmeter calls it.
  bool is_undo = false;
  WhenSpent when_spent;
  std::vector<Budget> budgets;
  std::vector<JobRequest> sample_jobs;
  std::vector<JobRequest> running_jobs;  // Those that the budgets have reserved for.
  OwnSettings own;
  std::int64_t now = 0;
  std::function<std::string(const std::string& account)> payer_of;
  std::function<Cost(const JobRequest&, const std::string& payer, const std::string& unit)> need_of;
};

using CommandLine = std::vector<std::string>;

// The changes to one association or job. Without commands, only the record of them changes.
struct LimitStep {
  std::vector<CommandLine> commands;
  OwnSettings during;                   // To be stored before the commands run.
  std::vector<SettingName> given_back;  // To be forgotten after.
};

struct LimitPlan {
  std::vector<LimitStep> steps;
  std::vector<Enforcement> enforcements;
  std::vector<std::string> notes;  // What is not done, or not exactly, and why.
};

// A job's time as the scheduler's database has it.
struct ReportedJob {
  std::string id;
  std::string account;
  Period time;  // Up to now, if it is running.
  bool is_running = false;
  std::int64_t core_s = 0;
  bool was_held = false;  // While it ran. The report then leaves it out.
  bool was_resized = false;
};

// What the scheduler's own report says, by account and without the accounts below.
struct ReportedUse {
  std::map<std::string, std::int64_t> core_s;
  std::map<std::string, std::int64_t> idle_reserved_core_s;  // A part of that.
};

// Each call throws std::runtime_error with the cause.
class AccountClient {
 public:
  virtual ~AccountClient() = default;

  virtual std::string cluster_name() = 0;
  virtual AccountList list_accounts() = 0;
  // The QOS of each association that may use no other, and has no default.
  virtual std::map<AssociationName, std::string> list_sole_qos() = 0;

  virtual LimitPlan plan_limits(const LimitRequest& request) = 0;
  virtual void take(const LimitStep& step) = 0;
  // The commands that give the site back what it had. It does not ask the scheduler.
  virtual std::vector<CommandLine> commands_to_undo(const OwnSettings& own) = 0;

  // `period` is of whole hours. The jobs are those that ran in it.
  virtual ReportedUse report_use(Period period,
                                 const std::function<void(const ReportedJob&)>& visit) = 0;
};

struct AccountKeeper {
  std::function<std::unique_ptr<AccountClient>(const ExportTarget&)> client;
  // Of a file that the scheduler or a portal has written. Throws std::runtime_error.
  std::function<AccountList(std::string_view text)> read_dump;
};

}  // namespace jobmeter
