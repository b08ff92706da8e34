#pragma once

// Puts one database in the place of another, which may be in use, damaged or of another format.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/store/invoice_numbers.h"

namespace jobmeter {

struct Closing {
  std::string month;
  Signature made;
};

// What could be read of a database file. Nothing is upgraded for it.
struct Survey {
  enum class State : std::uint8_t { kMissing, kDamaged, kSound };

  State state = State::kMissing;
  std::string damage;
  std::int64_t page_bytes = 0;
  std::optional<std::int64_t> runs;
  std::optional<std::vector<Closing>> closings;  // Those that stand.
  std::vector<Signature> erasures;
  std::map<std::string, std::int64_t> sent_notices;  // How many, by kind.
  std::optional<GivenNumbers> numbers;
};

// Throws if it is another program's database, or if something other than damage is in the way.
Survey survey_database(const std::filesystem::path& path);

// These are for the holder of the WriterLock.

// Saves the database as `kept`: a sound one as a backup, a damaged one as its files are.
void keep_database(const std::filesystem::path& path, const Survey& present,
                   const std::filesystem::path& kept);

// Even after a kill, `path` is the old database or the new one. A file must be at `path`, if only
// an empty one. `fresh` must be on the same file system and not open, and is used up.
void replace_database(const std::filesystem::path& path, const Survey& present,
                      const std::filesystem::path& fresh);

}  // namespace jobmeter
