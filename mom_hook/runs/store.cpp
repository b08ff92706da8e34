#include "mom_hook/runs/store.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "mom_hook/system/log.h"
#include "parsers/text.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBootPrefix = "boot-";

void make_private_folder(const fs::path& folder) {
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) throw errno_error("cannot make", folder);
}

std::vector<std::string> keys_in(const fs::path& folder) {
  std::vector<std::string> keys;
  for (const fs::path name : names_in(folder)) {
    if (name.extension() == ".json") keys.push_back(name.stem());
  }
  return keys;
}

// Only the lines that hold `needle` are parsed.
std::map<std::string, NodeRecord> totals_in(const fs::path& file, std::string_view needle) {
  std::map<std::string, NodeRecord> totals;
  const std::string text = read_file(file).value_or("");
  for (const std::string_view line : split_lines(text)) {
    if (line.find(needle) == std::string_view::npos) continue;
    attempt([&] {
      const NodeRecord record = parse_node_record(line);
      totals[run_key(record.job_id, record.opened_ms)] = record;
    });
  }
  return totals;
}

}  // namespace

RunStore::RunStore(fs::path state_dir, const std::string& boot)
    : state_dir_(std::move(state_dir)), boot_dir_(state_dir_ / (std::string(kBootPrefix) + boot)) {}

void RunStore::prepare() const {
  fs::create_directories(state_dir_.parent_path());
  make_private_folder(state_dir_);
  struct stat folder {};
  if (stat(state_dir_.c_str(), &folder) != 0) throw errno_error("cannot read", state_dir_);
  if (folder.st_uid != geteuid() || (folder.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw std::runtime_error(fmt::format("{} must belong to user {} and be writable by no other",
                                         state_dir_.string(), geteuid()));
  }
  for (const fs::path& below : {boot_dir_, boot_dir_ / "open", boot_dir_ / "closed"}) {
    make_private_folder(below);
  }
}

FileLock RunStore::lock(Lock which, Patience patience) const {
  constexpr std::array kNames = {"runs.lock", "hardware.lock", "sample.lock", "service.lock"};
  const fs::path file = state_dir_ / kNames.at(static_cast<std::size_t>(which));
  mknod(file.c_str(), S_IFREG | 0600, 0);
  return FileLock(file, patience);
}

std::vector<std::string> RunStore::open_keys() const { return keys_in(boot_dir_ / "open"); }

std::optional<Run> RunStore::find(const std::string& key) const {
  const fs::path file = open_file(key);
  std::optional<Run> run = parse_run(read_file(file).value_or(""));
  if (run && run->key() != key) return std::nullopt;
  struct stat status {};
  if (run && stat(file.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) == 0) {
    run->gaps.insert(gap::kStateUnwritable);
  }
  return run;
}

std::vector<Run> RunStore::open_runs() const {
  std::vector<Run> runs;
  for (const std::string& key : open_keys()) {
    if (auto run = find(key)) runs.push_back(std::move(*run));
  }
  return runs;
}

std::vector<Run> RunStore::runs_of_user(const std::string& user) const {
  std::vector<Run> runs = open_runs();
  std::erase_if(runs, [&](const Run& run) { return run.user != user; });
  return runs;
}

std::optional<Run> RunStore::run_of_job(const std::string& job_id) const {
  const std::string prefix = key_prefix(job_id);
  std::optional<Run> latest;
  for (const std::string& key : open_keys()) {
    auto run = key.starts_with(prefix) ? find(key) : std::nullopt;
    if (run && run->job_id == job_id) latest = std::move(run);
  }
  return latest;
}

std::vector<ClosedRun> RunStore::closed_runs() const {
  std::vector<ClosedRun> runs;
  for (const std::string& key : keys_in(boot_dir_ / "closed")) {
    if (auto run = find_closed(key)) runs.push_back(std::move(*run));
  }
  return runs;
}

std::optional<ClosedRun> RunStore::find_closed(const std::string& key) const {
  const auto run = parse_closed_run(read_file(closed_file(key)).value_or(""));
  return run && run->key == key ? run : std::nullopt;
}

std::vector<std::string> RunStore::damaged_keys() const {
  // A file that cannot be read just now may well be whole.
  const auto is_ours_to_judge = [](const fs::path& file) {
    const auto text = read_file(file);
    return text && !is_of_later_format(*text);
  };
  std::vector<std::string> keys;
  for (const std::string& key : open_keys()) {
    if (!find(key) && is_ours_to_judge(open_file(key))) keys.push_back(key);
  }
  for (const std::string& key : keys_in(boot_dir_ / "closed")) {
    if (!find_closed(key) && is_ours_to_judge(closed_file(key))) keys.push_back(key);
  }
  return keys;
}

void RunStore::save(const Run& run) const {
  const fs::path file = open_file(run.key());
  try {
    replace_file(file, serialize(run), Sync::kNo);
  } catch (const std::system_error&) {
    chmod(file.c_str(), S_IRUSR);  // A mark that needs no room on a full disk.
    throw;
  }
}

void RunStore::save(const ClosedRun& run) const {
  replace_file(closed_file(run.key), serialize(run), Sync::kNo);
}

void RunStore::erase_open(const std::string& key) const { fs::remove(open_file(key)); }

void RunStore::erase_closed(const std::string& key) const { fs::remove(closed_file(key)); }

void RunStore::add_gap(Run run, const char* gap) const {
  if (run.gaps.insert(gap).second) attempt([&] { save(run); });
}

void RunStore::update(const std::string& key, const std::function<void(Run&)>& change,
                      Patience patience) const {
  const FileLock guard = lock(Lock::kRuns, patience);
  const std::optional<Run> before = find(key);
  if (!before) return;
  Run after = *before;
  change(after);
  if (after != *before) save(after);
}

std::map<std::string, NodeRecord> RunStore::saved_totals() const {
  return totals_in(totals_file(), "");
}

std::optional<NodeRecord> RunStore::saved_total(const Run& run) const {
  const auto totals = totals_in(totals_file(), std::to_string(run.opened_ms));
  const auto found = totals.find(run.key());
  return found != totals.end() ? std::optional(found->second) : std::nullopt;
}

bool RunStore::claim_tidying(std::chrono::seconds interval) const {
  const fs::path stamp = boot_dir_ / "tidied";
  std::error_code missing;
  const auto last = fs::last_write_time(stamp, missing);
  const auto now = fs::file_time_type::clock::now();
  if (!missing && last <= now && now - last < interval) return false;
  mknod(stamp.c_str(), S_IFREG | 0600, 0);
  utimensat(AT_FDCWD, stamp.c_str(), nullptr, 0);
  return true;
}

std::vector<RunStore> RunStore::earlier_boots() const {
  std::vector<RunStore> stores;
  for (const std::string& name : names_in(state_dir_)) {
    if (name.starts_with(kBootPrefix) && name != boot_dir_.filename()) {
      stores.emplace_back(state_dir_, name.substr(kBootPrefix.size()));
    }
  }
  return stores;
}

void RunStore::erase_boot() const { fs::remove_all(boot_dir_); }

fs::path RunStore::open_file(const std::string& key) const {
  return boot_dir_ / "open" / (key + ".json");
}

fs::path RunStore::closed_file(const std::string& key) const {
  return boot_dir_ / "closed" / (key + ".json");
}

}  // namespace jobmeter::node
