#include "reconciler/loading/upgrade.h"

#include <unistd.h>

#include "common/messages.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/store/applications.h"
#include "reconciler/store/events.h"
#include "reconciler/store/sources.h"

namespace jobmeter {
namespace {

// Throws if a newer jobmeter made the contents, as this one would undo its corrections.
bool is_outdated(const Database& database) {
  const std::int64_t reader = database.number_setting(kReaderSetting);
  const std::int64_t derivation = database.number_setting(kDerivationSetting);
  if (reader > kReaderVersion || derivation > kDerivationVersion) {
    throw std::runtime_error(database.path().string() + " was written by a newer jobmeter");
  }
  return reader < kReaderVersion || derivation < kDerivationVersion;
}

void upgrade(Database& database, const Schedulers& schedulers) {
  if (database.number_setting(kDerivationSetting) < kDerivationVersion) {
    warn("deriving every figure again, for this version of jobmeter");
    database.transaction([&] {
      for (const Cluster& cluster : database.clusters())
        EventTable(database, cluster.id).mark_all();
      name_programs_again(database);
      database.set_setting(kDerivationSetting, std::to_string(kDerivationVersion));
      database.set_setting(kUpgradeSetting, "1");
    });
  }
  if (database.number_setting(kReaderSetting) < kReaderVersion) {
    warn("reading again the files that are still there, for this version of jobmeter");
    database.set_setting(kUpgradeSetting, "1");
    for (const Cluster& cluster : database.clusters()) {
      ingest_again(database, cluster, schedulers, SourceTable(database, cluster.id).outdated());
    }
    database.set_setting(kReaderSetting, std::to_string(kReaderVersion));
  }
}

}  // namespace

Database open_up_to_date(const std::filesystem::path& path, Database::Access access,
                         const Schedulers& schedulers, const std::optional<std::string>& zone) {
  if (access != Database::Access::kRead) {
    Database database(path, access, zone);
    if (is_outdated(database)) upgrade(database, schedulers);
    bring_up_to_date(database, schedulers);
    return database;
  }
  if (Database database(path, access); !is_outdated(database)) return database;
  if (::access(path.c_str(), W_OK) == 0) {
    open_up_to_date(path, Database::Access::kWrite, schedulers, zone);
  } else {
    warn("these are an older jobmeter's figures, until the next reconcile");
  }
  return {path, access};
}

}  // namespace jobmeter
