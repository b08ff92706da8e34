#pragma once

// Copies records to the shared folder, which may be slow, hung or closed to root's privileges.
// Nothing there is ever overwritten but the running totals: a diskless node begins each boot with
// empty files of the same names.

#include "mom_hook/runs/node.h"
#include "mom_hook/runs/spool.h"

namespace jobmeter::node {

class Copier {
 public:
  explicit Copier(const Node& node) : node_(node) {}

  // Appends the lines that the shared folder lacks. Deletes copied local files after `keep_days`.
  void copy();

 private:
  void copy_day(const DayFile& file, const std::filesystem::path& folder);
  void copy_totals(const std::string& totals, const std::filesystem::path& folder);

  const Node& node_;
  std::map<std::filesystem::path, std::uintmax_t> copied_bytes_;
  std::optional<std::string> copied_totals_;
};

}  // namespace jobmeter::node
