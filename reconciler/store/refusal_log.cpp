#include "reconciler/store/refusal_log.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "reconciler/model/run.h"
#include "reconciler/store/check_files.h"

namespace jobmeter {
namespace {

constexpr off_t kLargestLogBytes = 2 << 20;
constexpr std::size_t kLongestFieldBytes = 500;

}  // namespace

void log_refusal(const std::filesystem::path& database, const LoggedRefusal& refusal) {
  const Descriptor file = open_check_file(database, kRefusalLog, true);
  if (!file) return;
  const auto cut = [](const std::string& text) { return text.substr(0, kLongestFieldBytes); };
  std::string text = nlohmann::ordered_json{{"time", refusal.time},
                                            {"user", cut(refusal.user)},
                                            {"account", cut(refusal.account)},
                                            {"payer", cut(refusal.payer)},
                                            {"queue", cut(refusal.queue)},
                                            {"reason", cut(refusal.reason)}}
                         .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
                     '\n';
  // In place, as the service may write this file and no other.
  if (lseek(file.get(), 0, SEEK_END) >= kLargestLogBytes &&
      flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
    const std::string newer = last_lines(file, kLargestLogBytes / 2);
    if (ftruncate(file.get(), 0) == 0) text = newer + text;
  }
  [[maybe_unused]] const ssize_t written = write(file.get(), text.data(), text.size());
}

std::optional<std::vector<LoggedRefusal>> read_refusal_log(const std::filesystem::path& database) {
  const Descriptor file = open_check_file(database, kRefusalLog, false);
  if (!file) return std::nullopt;
  std::vector<LoggedRefusal> refusals;
  std::istringstream lines(last_lines(file, 2 * kLargestLogBytes));
  for (std::string line; std::getline(lines, line);) {
    const auto row = nlohmann::json::parse(line, nullptr, false);
    if (!row.is_object() || !row.contains("time") || !row["time"].is_number_unsigned() ||
        row["time"] >= kLatestTime)
      continue;
    const auto text = [&](const char* key) {
      return row.contains(key) && row[key].is_string() ? row[key].get<std::string>() : "";
    };
    refusals.push_back({row["time"].get<std::int64_t>(), text("user"), text("account"),
                        text("payer"), text("queue"), text("reason")});
  }
  return refusals;
}

void drop_refusals(const std::filesystem::path& database, const Erasures& erasures) {
  const auto refusals = read_refusal_log(database);
  const Descriptor file = open_check_file(database, kRefusalLog, true);
  if (!refusals || !file || ftruncate(file.get(), 0) != 0) return;
  for (const LoggedRefusal& one : *refusals) {
    if (!erasures.covers(one.user, one.time, one.time)) log_refusal(database, one);
  }
}

}  // namespace jobmeter
