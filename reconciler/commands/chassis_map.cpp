#include "reconciler/commands/chassis_map.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "reconciler/billing/sheet.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {
namespace {

constexpr std::size_t kLargestMapBytes = 8 << 20;

ChassisMap parse_chassis_map(const std::string& text) {
  if (text.size() > kLargestMapBytes)
    throw std::runtime_error("a chassis map may have 8 MiB at most");
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error("this is not UTF-8 text; save it as \"CSV UTF-8\"");
  }
  const SheetColumns columns = {{"host", {"node", "hostname"}}, {"chassis", {"enclosure"}}};
  ChassisMap map;
  for (const SheetRow& row : read_sheet(text, columns, "chassis").rows) {
    const std::string chassis = row.cell("chassis");
    if (chassis.empty()) continue;
    if (row.cell("host").empty()) throw row.error("the host is missing");
    const auto& [host, first] = *map.emplace(short_host_name(row.cell("host")), chassis).first;
    if (first != chassis) throw row.error(fmt::format("{} is already in chassis {}", host, first));
  }
  return map;
}

}  // namespace

ChassisMap read_chassis_map(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestMapBytes + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file && !file.eof()) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  }
  text.resize(file.gcount());
  try {
    return parse_chassis_map(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace jobmeter
