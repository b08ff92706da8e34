#include "mom_hook/system/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/syslog_sink.h>

#include <utility>
#include <vector>

#include "parsers/text.h"

namespace jobmeter::node {
namespace {

constexpr const char* kLogName = "jobmeter-node";

struct Log {
  std::vector<std::pair<spdlog::level::level_enum, std::string>> waiting;
  std::optional<std::filesystem::path> file;
  bool to_stderr = false;
};

Log& the_log() {
  static Log log;
  return log;
}

// Opened for each flush, so a rotated file needs no signal.
spdlog::sink_ptr open_sink(Log& log) {
  if (log.to_stderr) {
    auto sink = std::make_shared<spdlog::sinks::stderr_sink_st>();
    sink->set_pattern("%n: %v");
    return sink;
  }
  try {
    if (log.file) return std::make_shared<spdlog::sinks::basic_file_sink_st>(log.file->string());
  } catch (const spdlog::spdlog_ex& error) {
    log.waiting.emplace_back(spdlog::level::warn, error.what());
  }
  return std::make_shared<spdlog::sinks::syslog_sink_st>(kLogName, LOG_PID, LOG_DAEMON, false);
}

}  // namespace

void log_info(std::string message) {
  the_log().waiting.emplace_back(spdlog::level::info, std::move(message));
}

void log_warning(std::string message) {
  the_log().waiting.emplace_back(spdlog::level::warn, std::move(message));
}

void flush_log() {
  Log& log = the_log();
  if (log.waiting.empty()) return;
  spdlog::logger logger(kLogName, open_sink(log));
  for (const auto& [level, message] : std::exchange(log.waiting, {})) {
    logger.log(level, spdlog::string_view_t(printable(message)));
  }
}

void set_log_file(const std::optional<std::filesystem::path>& file) { the_log().file = file; }

void log_to_stderr() { the_log().to_stderr = true; }

}  // namespace jobmeter::node
