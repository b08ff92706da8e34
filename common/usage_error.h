#pragma once

#include <stdexcept>

namespace jobmeter {

// A mistake on the command line: exit status 2.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace jobmeter
