#include "mom_hook/runs/spool.h"

#include <fmt/format.h>

#include "mom_hook/system/files.h"
#include "mom_hook/system/log.h"
#include "mom_hook/system/processes.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {

namespace fs = std::filesystem;
namespace chrono = std::chrono;

std::string day_file_name(std::int64_t epoch_ms) {
  const chrono::year_month_day date(chrono::floor<chrono::days>(
      chrono::sys_time<chrono::milliseconds>(chrono::milliseconds(epoch_ms))));
  return fmt::format("{:04}{:02}{:02}.jsonl", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::vector<DayFile> day_files(const fs::path& folder) {
  std::vector<DayFile> files;
  for (const std::string& name : names_in(folder)) {
    const auto number = static_cast<int>(to_integer(name.substr(0, 8)).value_or(0));
    const auto date = chrono::year(number / 10000) / (number / 100 % 100) / (number % 100);
    if (!date.ok() || name.size() < 8 || name.substr(8) != ".jsonl") continue;
    std::error_code gone;
    const std::uintmax_t bytes = fs::file_size(folder / name, gone);
    if (!gone) files.push_back({folder / name, date, bytes});
  }
  return files;
}

void spool(const Config& config, const std::string& record_line) {
  fs::create_directories(config.host_records_dir());
  append_lines(config.host_records_dir() / day_file_name(now_ms()), record_line + '\n');
}

void cap_spool(const Config& config) {
  const std::vector<DayFile> files = day_files(config.host_records_dir());
  std::uintmax_t bytes = 0;
  for (const DayFile& file : files) bytes += file.bytes;
  const std::uintmax_t limit = static_cast<std::uintmax_t>(config.spool_limit_mb) << 20;
  for (std::size_t i = 0; i + 1 < files.size() && bytes > limit; ++i) {
    fs::remove(files[i].path);
    bytes -= files[i].bytes;
    log_warning(fmt::format("deleted {}, copied or not: the records exceed spool_limit_mb",
                            files[i].path.string()));
  }
}

}  // namespace jobmeter::node
