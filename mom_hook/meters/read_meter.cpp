#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "mom_hook/meters/reading.h"
#include "mom_hook/meters/sysfs.h"

namespace jobmeter::node {
namespace {

// A child that hangs must not hold its parent's locks, sockets or output.
void close_descriptors_except(int kept) {
  for (const auto& entry : sysfs::list("/proc/self/fd", "")) {
    const auto fd = static_cast<int>(sysfs::parse_number(entry.filename().native()).value_or(kept));
    if (fd != kept) close(fd);
  }
}

nlohmann::json amount_as_json(const GpuAmount& amount) {
  auto object = nlohmann::json::object();
  if (amount.whole) object["whole"] = *amount.whole;
  if (amount.by_process) object["by_process"] = *amount.by_process;
  return object;
}

GpuAmount amount_from_json(const nlohmann::json& object) {
  GpuAmount amount;
  if (object.contains("whole")) object["whole"].get_to(amount.whole.emplace());
  if (object.contains("by_process")) object["by_process"].get_to(amount.by_process.emplace());
  return amount;
}

std::string format_gpu_use(const GpuUseByName& gpus) {
  auto object = nlohmann::json::object();
  for (const auto& [gpu, use] : gpus) {
    object[gpu] = {{"model", use.model},
                   {"percent", amount_as_json(use.percent)},
                   {"bytes", amount_as_json(use.bytes)}};
  }
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

GpuUseByName parse_gpu_use(const std::string& line) {
  GpuUseByName gpus;
  const auto object = nlohmann::json::parse(line, nullptr, false);
  if (!object.is_object()) return gpus;
  for (const auto& item : object.items()) {
    gpus[item.key()] = {.model = item.value().at("model").get<std::string>(),
                        .percent = amount_from_json(item.value().at("percent")),
                        .bytes = amount_from_json(item.value().at("bytes"))};
  }
  return gpus;
}

// A line for the use of GPUs, then one for each channel.
[[noreturn]] void report_reading(const ReadWithUse& read, int pipe) {
  std::string text;
  try {
    close_descriptors_except(pipe);
    GpuUseByName gpus;
    const std::vector<Channel> channels = read(gpus);
    text = format_gpu_use(gpus) + '\n';
    for (const Channel& channel : channels) {
      text += fmt::format("{:d} {} {} {} {} {}\n", channel.is_power, channel.value,
                          channel.range_uj, channel.max_watts, channel.window_usec, channel.name);
    }
  } catch (const std::exception&) {
    text.clear();
  }
  _exit(write(pipe, text.data(), text.size()) < 0 ? 1 : 0);
}

std::vector<Channel> parse_channels(std::istream& lines) {
  std::vector<Channel> channels;
  Channel channel;
  while (lines >> channel.is_power >> channel.value >> channel.range_uj >> channel.max_watts >>
             channel.window_usec &&
         std::getline(lines.ignore(), channel.name)) {
    channels.push_back(channel);
  }
  return channels;
}

std::optional<std::string> read_until_closed(int pipe, std::int64_t deadline_usec) {
  std::string text;
  std::array<char, 4096> block{};
  for (std::int64_t now = uptime_usec(); now < deadline_usec; now = uptime_usec()) {
    pollfd readable{.fd = pipe, .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>((deadline_usec - now) / 1000) + 1) != 1) continue;
    const ssize_t count = read(pipe, block.data(), block.size());
    if (count <= 0) return text;
    text.append(block.data(), count);
  }
  return std::nullopt;
}

// Children that were killed for being late, by meter. One that is stuck in a driver does not die,
// and the service must not start another beside it at every sample.
class LateChildren {
 public:
  void add(const std::string& meter, pid_t child) {
    const std::lock_guard lock(mutex_);
    children_.emplace(meter, child);
  }

  bool any_left(const std::string& meter) {
    const std::lock_guard lock(mutex_);
    std::erase_if(children_,
                  [](const auto& late) { return waitpid(late.second, nullptr, WNOHANG) != 0; });
    return children_.contains(meter);
  }

 private:
  std::mutex mutex_;
  std::multimap<std::string, pid_t> children_;
};

// Nothing if the meter hangs.
std::optional<std::string> read_in_child(const std::string& meter, const ReadWithUse& read,
                                         std::int64_t deadline_usec) {
  static LateChildren late_children;
  if (late_children.any_left(meter)) return std::nullopt;
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return "";
  const pid_t child = fork();
  if (child == 0) report_reading(read, pipe[1]);
  close(pipe[1]);
  std::optional<std::string> text = read_until_closed(pipe[0], deadline_usec);
  close(pipe[0]);
  if (child < 0) return "";
  if (!text) {
    kill(child, SIGKILL);
    late_children.add(meter, child);
    return std::nullopt;
  }
  waitpid(child, nullptr, 0);
  return text;
}

// Whatever is switched on draws something, so 0 W is a sensor that does not work.
bool is_impossible_power(const Channel& channel) {
  return channel.is_power && (channel.value == 0 || channel.value > channel.max_watts * kMicro);
}

}  // namespace

std::optional<std::int64_t> clock_usec(clockid_t clock) {
  timespec now{};
  if (clock_gettime(clock, &now) != 0) return std::nullopt;
  return now.tv_sec * kMicro + now.tv_nsec / 1000;
}

std::int64_t uptime_usec() { return clock_usec(CLOCK_BOOTTIME).value_or(0); }

MeterReading read_meter(const Meter& meter, std::chrono::milliseconds deadline) {
  const auto read = [&](GpuUseByName&) { return meter.read(); };
  return read_meter(meter.name, meter.scope, read, deadline);
}

MeterReading read_meter(const std::string& name, const std::string& scope, const ReadWithUse& read,
                        std::chrono::milliseconds deadline) {
  MeterReading reading{.meter = name, .scope = scope, .began_usec = uptime_usec()};
  const auto text =
      read_in_child(name, read, reading.began_usec + std::chrono::microseconds(deadline).count());
  reading.ended_usec = uptime_usec();
  std::istringstream lines(text.value_or(""));
  if (std::string line; std::getline(lines, line)) reading.gpu_use = parse_gpu_use(line);
  std::vector<Channel> channels = parse_channels(lines);
  if (!text) {
    reading.failure = kMeterHung;
  } else if (channels.empty()) {
    reading.failure = kMeterUnreadable;
  } else if (std::any_of(channels.begin(), channels.end(), is_impossible_power)) {
    reading.failure = kMeterNonsense;
  } else {
    reading.channels = std::move(channels);
  }
  return reading;
}

}  // namespace jobmeter::node
