#include "schema/sql.h"

namespace jobmeter {

std::span<const char* const> migration_scripts() {
  static constexpr const char* kScripts[] = {
#include "migrations.inc"
  };
  return kScripts;
}

std::span<const char* const> view_scripts() {
  static constexpr const char* kScripts[] = {
#include "views.inc"
  };
  return kScripts;
}

}  // namespace jobmeter
