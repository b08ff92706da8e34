#pragma once

#include "reconciler/store/database.h"

namespace jobmeter {

// Takes back, when it ends, all that was written while it lasted. It may be inside a transaction.
class Rehearsal {
 public:
  explicit Rehearsal(Database& database);
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal();

 private:
  Database& database_;
};

}  // namespace jobmeter
