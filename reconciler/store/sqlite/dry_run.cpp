#include "reconciler/store/sqlite/dry_run.h"

#include <SQLiteCpp/Database.h>

namespace jobmeter {

DryRun::DryRun(Database& database) : database_(database) {
  database_.sql().exec("SAVEPOINT rollback");
}

DryRun::~DryRun() { database_.sql().tryExec("ROLLBACK TO rollback; RELEASE rollback"); }

}  // namespace jobmeter
