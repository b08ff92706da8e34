// Preloaded, this makes a plain file answer the IPMI driver's ioctls. The file holds the reply.

#include <linux/ioctl.h>
#include <linux/ipmi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace {

bool asks_for_system_power(const ipmi_req& request) {
  const auto* address = reinterpret_cast<const ipmi_system_interface_addr*>(request.addr);
  return address->addr_type == IPMI_SYSTEM_INTERFACE_ADDR_TYPE &&
         address->channel == IPMI_BMC_CHANNEL && request.msg.netfn == 0x2c &&
         request.msg.cmd == 0x02 && request.msg.data_len == 4 &&
         std::memcmp(request.msg.data, "\xdc\x01\x00\x00", 4) == 0;
}

}  // namespace

extern "C" long ioctl(int fd, unsigned long command, void* argument) {
  if (command == IPMICTL_SEND_COMMAND) {
    errno = EINVAL;
    return asks_for_system_power(*static_cast<ipmi_req*>(argument)) ? 0 : -1;
  }
  if (command != IPMICTL_RECEIVE_MSG_TRUNC) return syscall(SYS_ioctl, fd, command, argument);
  ipmi_msg& reply = static_cast<ipmi_recv*>(argument)->msg;
  reply.data_len = pread(fd, reply.data, reply.data_len, 0);
  return 0;
}
