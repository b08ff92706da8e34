#include "reconciler/answers/selftest_evidence.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "common/run_program.h"
#include "reconciler/reading/scratch_folder.h"
#include "reconciler/store/selftest_runs.h"

namespace jobmeter::selftest {
namespace {

namespace fs = std::filesystem;

struct LineFilter {
  const std::vector<std::string>& job_ids;
  fs::file_time_type since;

  void copy_file(const fs::path& file, std::ostream& out) const {
    std::error_code vanished;
    if (!fs::is_regular_file(file, vanished) || fs::last_write_time(file, vanished) < since) return;
    std::ifstream in(file);
    for (std::string line; std::getline(in, line) && !in.eof();) {
      const auto is_named = [&](const std::string& id) { return line.find(id) != line.npos; };
      if (std::ranges::any_of(job_ids, is_named)) out << line << '\n';
    }
  }

  void copy(const std::vector<std::string>& paths, const fs::path& target) const {
    fs::create_directories(target.parent_path());
    std::ofstream out(target);
    for (const std::string& path : paths) {
      copy_file(path, out);
      if (!fs::is_directory(path)) continue;
      for (const auto& entry : fs::recursive_directory_iterator(path)) copy_file(entry, out);
    }
  }
};

}  // namespace

void require_readable(const EvidencePaths& paths) {
  std::vector<std::string> all = paths.logs;
  all.insert(all.end(), paths.records.begin(), paths.records.end());
  for (const std::string& path : all) {
    if (access(path.c_str(), R_OK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    }
  }
}

std::map<std::string, Accounted> gather_evidence(const EvidencePaths& paths,
                                                 const std::vector<std::string>& job_ids,
                                                 fs::file_time_type since) {
  const ScratchFolder scratch;
  const LineFilter filter{job_ids, since};
  if (paths.export_file) {
    fs::copy_file(*paths.export_file, scratch / "log");
  } else {
    filter.copy(paths.logs, scratch / "log");
  }
  filter.copy(paths.records, scratch / "records/all/selftest.jsonl");
  if (fs::is_empty(scratch / "log")) return {};

  std::vector<std::string> reconcile = {fs::read_symlink("/proc/self/exe"), "reconcile"};
  reconcile.insert(reconcile.end(),
                   {"--config", "/dev/null", "--db", scratch / "db", "--records",
                    scratch / "records", "--scheduler", paths.scheduler, scratch / "log"});
  if (paths.cluster) reconcile.insert(reconcile.end(), {"--cluster", *paths.cluster});
  const ProgramResult result = run_program(reconcile);
  if (result.status != 0) throw std::runtime_error("reconcile failed: " + result.output);
  return load_evidence(Database(scratch / "db", Database::Access::kRead));
}

}  // namespace jobmeter::selftest
