#include "reconciler/store/sqlite/dry_run.h"

#include <SQLiteCpp/Database.h>

namespace jobmeter {

Rehearsal::Rehearsal(Database& database) : database_(database) {
  database_.sql().exec("SAVEPOINT rehearsal");
}

Rehearsal::~Rehearsal() { database_.sql().tryExec("ROLLBACK TO rehearsal; RELEASE rehearsal"); }

}  // namespace jobmeter
