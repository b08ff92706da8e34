#include "reconciler/model/work_sizes.h"

#include <cstdlib>
#include <stdexcept>

#include "parsers/values.h"

namespace jobmeter {

const WorkSizes& work_sizes() {
  static const WorkSizes kSizes = [] {
    const char* const text = std::getenv("JOBMETER_ITEMS_PER_TRANSACTION");
    if (text == nullptr) return WorkSizes();
    const std::int64_t count = parse_integer(text).value_or(0);
    if (count < 1 || count > 100'000'000)
      throw std::runtime_error("JOBMETER_ITEMS_PER_TRANSACTION takes a number from 1 to 100000000");
    return WorkSizes{static_cast<std::size_t>(count)};
  }();
  return kSizes;
}

}  // namespace jobmeter
