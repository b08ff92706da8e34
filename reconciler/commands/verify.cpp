#include <fmt/format.h>

#include <iostream>

#include "reconciler/charging/verify_billing.h"
#include "reconciler/commands/commands.h"
#include "reconciler/loading/derive.h"
#include "reconciler/reading/scratch_folder.h"
#include "reconciler/store/applications.h"
#include "reconciler/store/audit.h"

namespace jobmeter {
namespace {

Faults derive_again_in_a_copy(const Database& database, const Schedulers& schedulers) {
  const ScratchFolder scratch;
  database.back_up_to(scratch / "copy.db");
  Database copy(scratch / "copy.db", Database::Access::kWrite);
  return audit_derived(copy, [&] {
    name_programs_again(copy);
    derive_figures(copy, schedulers);
  });
}

int verify(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  // Each check relies on those before it.
  Faults faults = audit_file(database);
  if (faults.empty()) faults = audit_references(database);
  if (faults.empty()) {
    for (const Faults& found :
         {audit_runs(database), derive_again_in_a_copy(database, arguments.schedulers),
          verify_billing(database)}) {
      faults.insert(faults.end(), found.begin(), found.end());
    }
  }
  if (faults.empty() && format == Format::kTable) {
    std::cout << "No fault found in the file, its runs, their figures or the invoices.\n";
    return kExitDone;
  }
  Listing listing(std::cout, format, {"fault"});
  for (const std::string& fault : faults) listing.add({fault});
  listing.finish();
  return faults.empty() ? kExitDone : kExitFailed;
}

}  // namespace

Command verify_command() {
  return {"verify",
          "Check the database against itself and its closed invoices",
          "It derives every figure again in a copy under $TMPDIR, and changes nothing.\n"
          "The exit status is 1 if it finds a fault.",
          {},
          {db_option(), format_option()},
          verify};
}

}  // namespace jobmeter
