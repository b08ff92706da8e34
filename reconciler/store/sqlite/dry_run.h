#pragma once

#include "reconciler/store/database.h"

namespace jobmeter {

// Takes back, when it ends, all that was written while it lasted. It may be inside a transaction.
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
