#pragma once

// Whether PAM reaches jobmeter's line when a session opens.

#include <filesystem>
#include <optional>
#include <string>

namespace jobmeter::node {

struct PamStack {
  bool has_our_line = false;
  std::optional<std::string> skipping_line;  // An earlier line that can make PAM skip ours.
};

// Follows includes, which name files of the same folder.
PamStack read_pam_stack(const std::filesystem::path& file);

}  // namespace jobmeter::node
