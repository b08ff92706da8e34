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
#include <sstream>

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

[[noreturn]] void report_channels(const Meter& meter, int pipe) {
  std::string text;
  try {
    close_descriptors_except(pipe);
    for (const Channel& channel : meter.read()) {
      text += fmt::format("{:d} {} {} {} {} {}\n", channel.is_power, channel.value,
                          channel.range_uj, channel.max_watts, channel.window_usec, channel.name);
    }
  } catch (const std::exception&) {
    text.clear();
  }
  _exit(write(pipe, text.data(), text.size()) < 0 ? 1 : 0);
}

std::vector<Channel> parse_channels(const std::string& text) {
  std::vector<Channel> channels;
  std::istringstream lines(text);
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
std::optional<std::vector<Channel>> read_in_child(const Meter& meter, std::int64_t deadline_usec) {
  static LateChildren late_children;
  if (late_children.any_left(meter.name)) return std::nullopt;
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return std::vector<Channel>();
  const pid_t child = fork();
  if (child == 0) report_channels(meter, pipe[1]);
  close(pipe[1]);
  const std::optional<std::string> text = read_until_closed(pipe[0], deadline_usec);
  close(pipe[0]);
  if (child < 0) return std::vector<Channel>();
  if (!text) {
    kill(child, SIGKILL);
    late_children.add(meter.name, child);
    return std::nullopt;
  }
  waitpid(child, nullptr, 0);
  return parse_channels(*text);
}

// Whatever is switched on draws something, so 0 W is a sensor that does not work.
bool is_impossible_power(const Channel& channel) {
  return channel.is_power && (channel.value == 0 || channel.value > channel.max_watts * kMicro);
}

}  // namespace

std::int64_t uptime_usec() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec * kMicro + now.tv_nsec / 1000;
}

MeterReading read_meter(const Meter& meter, std::chrono::milliseconds deadline) {
  MeterReading reading{.meter = meter.name, .scope = meter.scope, .began_usec = uptime_usec()};
  const auto channels =
      read_in_child(meter, reading.began_usec + std::chrono::microseconds(deadline).count());
  reading.ended_usec = uptime_usec();
  if (!channels) {
    reading.failure = kMeterHung;
  } else if (channels->empty()) {
    reading.failure = kMeterUnreadable;
  } else if (std::any_of(channels->begin(), channels->end(), is_impossible_power)) {
    reading.failure = kMeterNonsense;
  } else {
    reading.channels = *channels;
  }
  return reading;
}

}  // namespace jobmeter::node
