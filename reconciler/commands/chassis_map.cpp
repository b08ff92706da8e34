#include "reconciler/commands/chassis_map.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "reconciler/imports/sheet.h"
#include "reconciler/imports/sheet_hosts.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {
namespace {

constexpr std::size_t kLargestMapBytes = 8 << 20;

void map_host(ChassisMap& map, const std::string& host, const std::string& chassis) {
  const auto [first, last] = map.equal_range(short_host_name(host));
  for (auto known = first; known != last; ++known) {
    if (!same_but_for_domain(known->second.host, host)) continue;
    if (known->second.chassis == chassis) return;
    throw std::invalid_argument(
        fmt::format("{} is already in chassis {}", known->first, known->second.chassis));
  }
  if (map.size() == kMostNodes)
    throw std::invalid_argument(fmt::format("there are more than {} hosts", kMostNodes));
  map.emplace(short_host_name(host), MappedHost{host, chassis});
}

ChassisMap parse_chassis_map(const std::string& text) {
  if (text.size() > kLargestMapBytes)
    throw std::runtime_error("a chassis map may have 8 MiB at most");
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error("this is not UTF-8 text; save it as \"CSV UTF-8\"");
  }
  const SheetColumns columns = {{"host", {"node", "hostname"}}, {"chassis", {"enclosure"}}};
  ChassisMap map;
  for (const SheetRow& row : read_sheet(text, columns, {"chassis"}).rows) {
    const std::string chassis = row.cell("chassis");
    if (chassis.empty() || is_total(row.cell("host")) || is_total(chassis)) continue;
    try {
      for (const std::string& host : hosts_in_cell(row.cell("host"))) map_host(map, host, chassis);
    } catch (const std::invalid_argument& error) {
      throw row.error(error.what());
    }
  }
  if (map.empty()) throw std::runtime_error("no row names a host and its chassis");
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
