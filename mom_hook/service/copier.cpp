#include "mom_hook/service/copier.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <unordered_set>

#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

// A last line without its newline is still being written, or was torn.
void for_each_whole_line(const fs::path& file, const std::function<void(const std::string&)>& use) {
  if (!fs::is_regular_file(file)) return;
  std::ifstream stream(file, std::ios::binary);
  for (std::string line; std::getline(stream, line) && !stream.eof();) use(line);
  if (!stream.eof()) throw errno_error("cannot read", file);
}

void append_missing_lines(const fs::path& from, const fs::path& to) {
  constexpr std::size_t kBatchBytes = 256 << 10;
  const std::hash<std::string> hash;
  std::unordered_set<std::size_t> present;
  for_each_whole_line(to, [&](const std::string& line) { present.insert(hash(line)); });
  std::string batch;
  for_each_whole_line(from, [&](const std::string& line) {
    if (!present.contains(hash(line))) batch += line + '\n';
    if (batch.size() >= kBatchBytes) append_lines(to, std::exchange(batch, {}));
  });
  if (!batch.empty()) append_lines(to, batch);
}

}  // namespace

void Copier::copy() {
  // shared_dir itself is never made: if it is missing, so is the mount.
  const fs::path folder = node_.config.shared_dir.value() / node_.config.host;
  if (mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST) throw errno_error("cannot make", folder);

  // Totals are read first and written last, so a run leaves them only when its record is there.
  const std::string totals = read_file(node_.store.totals_file()).value_or("");
  for (const DayFile& file : day_files(node_.config.host_records_dir())) copy_day(file, folder);
  copy_totals(totals, folder);
}

void Copier::copy_day(const DayFile& file, const fs::path& folder) {
  const fs::path target = folder / file.path.filename();
  const auto ended = file.day + std::chrono::days(1);
  const bool is_old = std::chrono::system_clock::now() - ended > node_.config.keep_days;
  if (copied_bytes_[file.path] != file.bytes || is_old) append_missing_lines(file.path, target);
  copied_bytes_[file.path] = file.bytes;
  // records_dir may be the shared folder itself.
  if (is_old && fs::exists(target) && !fs::equivalent(file.path, target)) {
    fs::remove(file.path);
    copied_bytes_.erase(file.path);
  }
}

void Copier::copy_totals(const std::string& totals, const fs::path& folder) {
  const fs::path target = folder / "running.jsonl";
  if (!copied_totals_) {
    // After a reboot without a disk, these lines are all that is left of their runs.
    const std::vector<std::string> open = node_.store.open_keys();
    std::string orphans;
    for_each_whole_line(target, [&](const std::string& line) {
      attempt([&] {
        const NodeRecord record = parse_node_record(line);
        const std::string key = run_key(record.job_id, record.opened_ms);
        if (std::ranges::count(open, key) == 0) orphans += line + '\n';
      });
    });
    if (!orphans.empty()) append_lines(folder / day_file_name(now_ms()), orphans);
  }
  if (totals != copied_totals_) replace_file(target, totals, Sync::kYes);
  copied_totals_ = totals;
}

}  // namespace jobmeter::node
