#pragma once

// The state folder. Each run is a small file that is replaced whole, so reading takes no lock and
// 200 jobs that start at once do not rewrite one another's state. Each boot has a folder of its
// own, because pids and cgroups mean nothing after a reboot.

#include <functional>

#include "mom_hook/runs/run.h"
#include "mom_hook/system/files.h"
#include "schema/node_record.h"

namespace jobmeter::node {

using Patience = std::optional<std::chrono::milliseconds>;  // A timeout. Empty means none.

enum class Lock {
  kRuns,      // To change any run. Nothing slow happens under it.
  kHardware,  // To update the hardware monitor.
  kSample,    // To tidy up and save running totals.
  kService,   // To keep a second service from starting.
};

class RunStore {
 public:
  explicit RunStore(std::filesystem::path state_dir, const std::string& boot = boot_id());

  // Makes the folders. Throws if anybody but this user could have written in them.
  void prepare() const;
  FileLock lock(Lock which, Patience patience = std::nullopt) const;

  std::vector<std::string> open_keys() const;
  std::optional<Run> find(const std::string& key) const;
  std::vector<Run> open_runs() const;
  std::vector<Run> runs_of_user(const std::string& user) const;
  std::optional<Run> run_of_job(const std::string& job_id) const;  // The latest.
  std::vector<ClosedRun> closed_runs() const;
  std::optional<ClosedRun> find_closed(const std::string& key) const;
  std::vector<std::string> damaged_keys() const;  // Of open and closed runs.

  // These need Lock::kRuns. If a run cannot be saved, it gets the gap state_unwritable when it is
  // next loaded.
  void save(const Run& run) const;
  void save(const ClosedRun& run) const;
  void erase_open(const std::string& key) const;
  void erase_closed(const std::string& key) const;
  void add_gap(Run run, const char* gap) const;

  // Takes the lock, and changes the run if it is still open.
  void update(const std::string& key, const std::function<void(Run&)>& change,
              Patience patience = std::nullopt) const;

  // The last sample's running totals, as node records. Open runs are recovered from it after a
  // crash.
  std::filesystem::path totals_file() const { return boot_dir_ / "running.jsonl"; }
  std::map<std::string, NodeRecord> saved_totals() const;  // By run key.
  std::optional<NodeRecord> saved_total(const Run& run) const;

  // Returns true, and notes the time, unless some process has done so within `interval`.
  bool claim_tidying(std::chrono::seconds interval) const;

  std::vector<RunStore> earlier_boots() const;
  void erase_boot() const;

 private:
  std::filesystem::path open_file(const std::string& key) const;
  std::filesystem::path closed_file(const std::string& key) const;

  std::filesystem::path state_dir_;
  std::filesystem::path boot_dir_;
};

}  // namespace jobmeter::node
