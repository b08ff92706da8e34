// The node's power as its BMC reports it: DCMI's Get Power Reading, over the kernel's IPMI device.

#include <fcntl.h>
#include <linux/ipmi.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "mom_hook/meters/meter.h"
#include "mom_hook/meters/sysfs.h"
#include "schema/node_hardware.h"

namespace jobmeter::node {
namespace {

constexpr unsigned char kGroupExtensionNetFn = 0x2c;
constexpr unsigned char kGetPowerReading = 0x02;
constexpr unsigned char kDcmiGroup = 0xdc;
constexpr std::int64_t kDcmiMaxWatts = 30'000;

// Empty if the exchange fails. The caller's deadline is the only one.
std::vector<unsigned char> ask_bmc_for_power(int device) {
  ipmi_system_interface_addr bmc{.addr_type = IPMI_SYSTEM_INTERFACE_ADDR_TYPE,
                                 .channel = IPMI_BMC_CHANNEL};
  std::array<unsigned char, 4> system_statistics{kDcmiGroup, 0x01, 0x00, 0x00};
  ipmi_req request{.addr = reinterpret_cast<unsigned char*>(&bmc),
                   .addr_len = sizeof bmc,
                   .msgid = 1,
                   .msg = {.netfn = kGroupExtensionNetFn,
                           .cmd = kGetPowerReading,
                           .data_len = system_statistics.size(),
                           .data = system_statistics.data()}};
  pollfd answer{.fd = device, .events = POLLIN};
  if (ioctl(device, IPMICTL_SEND_COMMAND, &request) != 0 || poll(&answer, 1, -1) != 1) return {};

  ipmi_addr sender{};
  std::vector<unsigned char> reply(IPMI_MAX_MSG_LENGTH);
  ipmi_recv received{.addr = reinterpret_cast<unsigned char*>(&sender),
                     .addr_len = sizeof sender,
                     .msg = {.data_len = IPMI_MAX_MSG_LENGTH, .data = reply.data()}};
  if (ioctl(device, IPMICTL_RECEIVE_MSG_TRUNC, &received) != 0) return {};
  reply.resize(received.msg.data_len);
  return reply;
}

// The reply has a completion code, the group, then current, least, most and mean watts in 16 bits
// each, two 32-bit times and the state. The mean is useless: its window may be a month long.
std::vector<Channel> read_dcmi(const std::filesystem::path& device) {
  constexpr std::size_t kStateByte = 18;
  constexpr unsigned char kMeasuring = 0x40;
  const int fd = open(device.c_str(), O_RDWR | O_CLOEXEC);
  if (fd < 0) return {};
  const std::vector<unsigned char> reply = ask_bmc_for_power(fd);
  close(fd);
  if (reply.size() <= kStateByte || reply[0] != 0 || reply[1] != kDcmiGroup ||
      (reply[kStateByte] & kMeasuring) == 0) {
    return {};
  }
  const std::int64_t watts = reply[2] | reply[3] << 8;
  return {{.name = "power", .is_power = true, .value = watts * kMicro, .max_watts = kDcmiMaxWatts}};
}

}  // namespace

std::optional<Meter> find_dcmi_meter(const std::filesystem::path& sysfs,
                                     const std::filesystem::path& device) {
  if (sysfs::list(sysfs / "class/ipmi", "ipmi").empty()) return std::nullopt;
  return Meter{kDcmiMeter, std::string(kScopeNode), [device] { return read_dcmi(device); }};
}

}  // namespace jobmeter::node
