#pragma once

#include <iostream>
#include <string>
#include <string_view>

namespace jobmeter {

// Asks on stderr, and reads a line of stdin. Anything but a yes is a no.
inline bool user_confirms(std::string_view question) {
  std::cerr << question << " [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  return answer.starts_with('y') || answer.starts_with('Y');
}

}  // namespace jobmeter
