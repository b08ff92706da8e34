#include "reconciler/store/refusal_log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "reconciler/model/run.h"
#include "reconciler/store/sqlite/file_access.h"

namespace jobmeter {
namespace {

constexpr off_t kLargestLogBytes = 2 << 20;
constexpr std::size_t kLongestFieldBytes = 500;

// Root writes it too, so it must be a plain file and no link.
Descriptor open_log(const std::filesystem::path& database, int flags) {
  Descriptor file(
      open(path_of_refusal_log(database).c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  const bool is_plain =
      file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
  return is_plain ? std::move(file) : Descriptor();
}

// The whole lines among the file's last `bytes`.
std::string last_lines(const Descriptor& file, off_t bytes) {
  const off_t size = std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0);
  const off_t begin = std::max<off_t>(size - bytes, 0);
  std::string text(static_cast<std::size_t>(size - begin), '\0');
  text.resize(static_cast<std::size_t>(
      std::max<ssize_t>(pread(file.get(), text.data(), text.size(), begin), 0)));
  return begin == 0 ? text : text.substr(text.find('\n') + 1);
}

}  // namespace

std::filesystem::path path_of_refusal_log(const std::filesystem::path& database) {
  return real_path(database).string() + "-refusals";
}

void make_refusal_log(const std::filesystem::path& database) {
  const std::filesystem::path path = path_of_refusal_log(database);
  const Descriptor file = make_private_file(path);
  if (!file) return;
  struct stat status {};
  // In another's hands, the file would be of no use to the database's owner.
  if (!copy_access(file, database, S_IRWXU | S_IRGRP)) {
    unlink(path.c_str());
  } else if (fstat(file.get(), &status) == 0 && (status.st_mode & S_IRGRP) != 0) {
    fchmod(file.get(), (status.st_mode & ACCESSPERMS) | S_IWGRP);
  }
}

void log_refusal(const std::filesystem::path& database, const LoggedRefusal& refusal) {
  make_refusal_log(database);
  const Descriptor file = open_log(database, O_RDWR | O_APPEND);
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
  const Descriptor file = open_log(database, O_RDONLY);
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

}  // namespace jobmeter
