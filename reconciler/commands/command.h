#pragma once

// A command is data: its name, its options and the function that runs it. Help, the config file
// and usage errors are derived from that in one place.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/messages.h"
#include "common/usage_error.h"
#include "reconciler/commands/config.h"
#include "reconciler/output/listing.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/database.h"

namespace jobmeter {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;  // Also the result of any exception but UsageError.
inline constexpr int kExitUsage = 2;

inline constexpr const char* kDryRunSentence = "This was a dry run: nothing was changed.";

// What was asked for is not there, or is not for this caller of the service to see.
class NotFoundError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct ServedSite;

struct Option {
  std::string name;
  std::string value_name;  // Empty for a switch.
  std::string help;
  bool repeatable = false;
  bool from_config = false;  // The config key of the same name supplies the default.
};

Option db_option();
Option format_option();
Option page_format_option();  // With html among the choices.
Option scheduler_option();
Option sacct_format_option();

struct Operands {
  static constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();
  std::string usage;  // Such as "PATH...".
  std::size_t least = 0;
  std::size_t most = 0;
  std::string config_key;  // Supplies them when none is given.
};

struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  std::vector<std::string> operands;
  Schedulers schedulers;
  Config config;
  std::string config_error;           // Only for a command that takes a bad config.
  std::set<std::string> from_config;  // The keys that supplied options or operands.
  std::ostream* out = &std::cout;
  // These two are set when the service runs the command for a caller.
  ScopedDatabase* store = nullptr;
  const ServedSite* site = nullptr;

  bool has(std::string_view name) const { return options.contains(name); }
  std::optional<std::string> get(std::string_view name) const;
  std::vector<std::string> all(std::string_view name) const;

  // These throw UsageError.
  std::string require(std::string_view name) const;
  std::optional<std::int64_t> count(std::string_view name) const;
  std::optional<std::string> one_of(std::string_view name,
                                    const std::vector<std::string_view>& choices) const;
  Format format() const;
  std::string page_format() const;
  const Scheduler& scheduler() const;  // The first, unless --scheduler names another.
};

// The database that --db names, upgraded if need be. A writer first finishes any interrupted work.
// In the service, the request's snapshot: see store/scoped_database.h for what that filters.
Database open_database(const Arguments& arguments, Database::Access access);

struct Command {
  std::string name;     // One word, or two as in "rate set".
  std::string summary;  // One line, for the list of commands.
  std::string details;  // Further paragraphs for --help; may be empty.
  Operands operands;
  std::vector<Option> options;
  std::function<int(const Arguments&)> run;
  bool takes_bad_config = false;
  bool is_served = false;  // See remote.h.
  std::string task;        // The heading that `jobmeter help` lists it under.
};

// Checks how many options and operands were given. Throws UsageError.
void check_counts(const Command& command, const Arguments& arguments);

// Admits the job when a submit check cannot decide. Returns the check's exit status.
int admit_unchecked(std::string_view cause);

// Picks the command that `words` name, runs it, and returns the exit status.
int run_command_line(const std::vector<Command>& commands, const Schedulers& schedulers,
                     std::vector<std::string> words);

}  // namespace jobmeter
