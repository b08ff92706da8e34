#include <fmt/format.h>

#include <filesystem>

#include "reconciler/commands/commands.h"
#include "reconciler/store/database.h"
#include "reconciler/store/last_backup.h"

namespace jobmeter {
namespace {

int back_up(const Arguments& arguments) {
  const std::string& target = arguments.operands[0];
  const Database database = open_database(arguments, Database::Access::kRead);
  // SQLite would apply a -wal file that lies beside the copy to it.
  for (const std::string& path : {target, target + "-wal"}) {
    if (std::filesystem::exists(std::filesystem::symlink_status(path))) {
      throw std::runtime_error(fmt::format("{} exists, and a backup replaces nothing", path));
    }
  }
  database.back_up_to(target);
  note_backup(database.path(), target);
  return kExitDone;
}

}  // namespace

Command backup_command() {
  return {
      "backup",
      "Copy the database safely, even while reconcile is writing",
      "COPY must not exist. It appears whole or not at all, and can be used as it is with --db.\n"
      "Only the database's owner and group can read it. `jobmeter restore` puts it back.",
      {"COPY", 1, 1},
      {db_option()},
      back_up};
}

}  // namespace jobmeter
