#include "reconciler/store/sqlite/dry_run.h"

#include <SQLiteCpp/Database.h>

namespace jobmeter {

DryRun::DryRun(Database& database) : database_(database) {
  database_.sql().exec("SAVEPOINT dry_run");
}

DryRun::~DryRun() { database_.sql().tryExec("ROLLBACK TO dry_run; RELEASE dry_run"); }

}  // namespace jobmeter
