#pragma once

// What a page or an API route is given, and how it is declared.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/answers/slow_nodes.h"
#include "reconciler/billing/caller_scope.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/scoped_database.h"
#include "reconciler/web/message.h"

namespace jobmeter {

struct CommandCall {
  std::string name;  // Such as "report waste".
  QueryParameters options;
  std::vector<std::string> operands;
};

struct CommandResult {
  int exit_status = 0;
  std::string output;
  std::vector<std::string> warnings;
};

// Throws HttpError: 400 for wrong usage, and 404 for what is not there or not the caller's.
using CommandRunner = std::function<CommandResult(const CommandCall&, ScopedDatabase&)>;

struct ServedSite {
  std::string prefix;  // Empty, or like "/jobmeter".
  Schedulers schedulers;
  ChassisMap chassis_map;
};

// One request of a known caller.
struct Request {
  const ServedSite& site;
  std::string path;                // As it was sent, without the prefix and the query.
  std::vector<std::string> names;  // What stands in the path for the pattern's capitals.
  QueryParameters query;
  std::int64_t now = 0;
  ScopedDatabase& store;
  const CommandRunner& runner;

  // Only some of its tables are filtered by caller: see store/scoped_database.h.
  const Database& database() const { return store.database(); }
  const CallerScope& scope() const { return store.scope(); }

  // The last value without the spaces around it, unless that is empty.
  std::optional<std::string> parameter(std::string_view name) const;
  // Runs one of the commands that are served, within the caller's scope.
  CommandResult run(const CommandCall& call) const { return runner(call, store); }
};

struct Route {
  std::string pattern;  // "/jobs/ID": a last part in capitals stands for the rest.
  std::function<Response(const Request&)> answer;
  bool is_lengthy = false;  // It may take seconds, and so gets threads apart from the quick ones.
  std::vector<std::string> parameters;  // Of a page. It refuses all others.
  std::optional<Response> fixed;        // In place of `answer`: it has no data, and is for anyone.

  // The names for a Request, if this is the route of `path`.
  std::optional<std::vector<std::string>> match(const std::vector<std::string>& path) const;
};

}  // namespace jobmeter
