#include "reconciler/hardware/chassis_map.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/correction/hosts.h"

namespace jobmeter {

ChassisMap read_chassis_map(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  ChassisMap map;
  std::string text;
  for (int number = 1; std::getline(file, text); ++number) {
    const std::string line = boost::trim_copy(std::string(without_byte_order_mark(text)));
    if (line.empty()) continue;
    const std::size_t comma = line.find_first_of(",;\t");
    if (comma == std::string::npos) {
      throw std::runtime_error(fmt::format("{}:{}: expected HOST,CHASSIS", path, number));
    }
    map[short_host_name(unquoted(boost::trim_copy(line.substr(0, comma))))] =
        unquoted(boost::trim_copy(line.substr(comma + 1)));
  }
  return map;
}

}  // namespace jobmeter
