#pragma once

#include "reconciler/store/database.h"

namespace jobmeter {

// On destruction, rolls back all that was written since construction. It may be used inside a
// transaction.
class DryRun {
 public:
  explicit DryRun(Database& database);
  DryRun(const DryRun&) = delete;
  DryRun& operator=(const DryRun&) = delete;
  ~DryRun();

 private:
  Database& database_;
};

}  // namespace jobmeter
