#include "reconciler/commands/remote.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ostream>

#include "reconciler/web/api.h"
#include "reconciler/web/http/client.h"
#include "reconciler/web/munge.h"

namespace jobmeter {
namespace {

constexpr std::chrono::milliseconds kPatience{120'000};
constexpr std::chrono::milliseconds kCheckPatience{900};  // A submit check has one second.

// A caller can name no file of the service's host, and no other service.
bool is_for_callers(const Option& option) {
  return option.value_name != "FILE" && !option.from_config;
}

// What was typed beats the config. Where that has both, whoever can read the database does.
bool should_ask_server(const Arguments& arguments) {
  if (!arguments.has("server")) return false;
  if (!arguments.has("db")) return true;
  if (!arguments.from_config.contains("db")) return false;
  return !arguments.from_config.contains("server") ||
         access(arguments.require("db").c_str(), R_OK) != 0 ||
         !Database::exists(arguments.require("db"));
}

CommandResult ask(const std::string& url, const CommandCall& call, const Arguments& arguments) {
  constexpr std::string_view kScheme = "http://";
  const std::string rest = url.starts_with(kScheme) ? url.substr(kScheme.size()) : "";
  const std::string authority = rest.substr(0, rest.find('/'));
  const auto server = parse_host_and_port(authority, "80");
  if (!server) throw std::runtime_error("that is no address like http://HOST:PORT");
  std::string prefix = rest.substr(authority.size());
  while (prefix.ends_with('/')) prefix.pop_back();
  const HttpRequest request{"GET", prefix + target_of(call), {{"host", authority}}};
  const std::string socket = arguments.get("munge-socket").value_or("");
  return result_in(http_exchange(
      *server, request,
      [&](const std::string& address) {
        return make_credential(socket, binding_of(request, address));
      },
      arguments.has("check") ? kCheckPatience : kPatience));
}

int run_at_server(const Command& command, const Arguments& arguments) {
  CommandCall call{command.name, {}, arguments.operands};
  for (const Option& option : command.options) {
    if (!arguments.has(option.name)) continue;
    if (is_for_callers(option)) {
      call.options[option.name] = arguments.all(option.name);
    } else if (option.name != "server" && option.name != "munge-socket" &&
               !arguments.from_config.contains(option.name)) {
      throw UsageError(
          fmt::format("--{} needs the database itself, which --db names", option.name));
    }
  }
  const std::string url = arguments.require("server");
  std::string trouble;
  try {
    const CommandResult result = ask(url, call, arguments);
    for (const std::string& warning : result.warnings) warn(warning);
    *arguments.out << result.output;
    return result.exit_status;
  } catch (const HttpError& error) {
    if (error.status == 400) throw UsageError(error.what());
    trouble = error.status == 404 || error.status == 422
                  ? error.what()
                  : fmt::format("cannot ask {}: {}", url, error.what());
  } catch (const std::runtime_error& error) {
    trouble = fmt::format("cannot ask {}: {}", url, error.what());
  }
  if (!arguments.has("check")) throw std::runtime_error(trouble);
  return admit_unchecked(trouble);
}

// Collects a command's output, and ends the command when that gets too long or too late.
class AnswerBuffer : public std::streambuf {
 public:
  AnswerBuffer(std::string& text, const ScopedDatabase& store) : text_(text), store_(store) {}

 private:
  std::streamsize xsputn(const char* more, std::streamsize size) override {
    if (text_.size() + static_cast<std::size_t>(size) > kLargestAnswerBytes) {
      throw TooMuchError(
          fmt::format("the answer has over {} MB; ask for less", kLargestAnswerBytes >> 20));
    }
    if (size > 1 && store_.is_out_of_time()) throw std::runtime_error("out of time");
    text_.append(more, static_cast<std::size_t>(size));
    return size;
  }
  int overflow(int c) override {
    const char one = traits_type::to_char_type(c);
    if (c != EOF) xsputn(&one, 1);
    return traits_type::not_eof(c);
  }

  std::string& text_;
  const ScopedDatabase& store_;
};

Arguments arguments_of(const CommandCall& call, const Command& command) {
  Arguments arguments{.operands = call.operands};
  for (const auto& [name, values] : call.options) {
    const auto option = std::ranges::find(command.options, name, &Option::name);
    if (option == command.options.end() || !is_for_callers(*option))
      throw UsageError(fmt::format("the service takes no option '{}' for {}", name, command.name));
    if (!option->value_name.empty()) {
      arguments.options[name] = values;
      continue;
    }
    const std::string value = values.empty() ? "" : values.back();
    if (value == "0" || value == "false") continue;
    if (!value.empty() && value != "1" && value != "true")
      throw UsageError(fmt::format("{} takes no value, or else true or false", name));
    arguments.options[name] = {};
  }
  check_counts(command, arguments);
  return arguments;
}

CommandResult run_for_caller(const Command& command, const CommandCall& call,
                             const ServedSite& site, ScopedDatabase& store) {
  CommandResult result;
  const WarningTrap trap(result.warnings);
  AnswerBuffer buffer(result.output, store);
  std::ostream out(&buffer);
  out.exceptions(std::ios::badbit);
  try {
    Arguments arguments = arguments_of(call, command);
    arguments.schedulers = site.schedulers;
    arguments.out = &out;
    arguments.store = &store;
    arguments.site = &site;
    result.exit_status = command.run(arguments);
  } catch (const UsageError& error) {
    throw HttpError(400, error.what());
  } catch (const NotFoundError& error) {
    throw HttpError(404, error.what());
  }
  return result;
}

}  // namespace

Option munge_socket_option() {
  return {"munge-socket", "FILE", "munged's socket, if it is not the usual one", false, true};
}

Command served(Command command) {
  command.options.push_back(
      {"server", "URL", "ask this `jobmeter serve`, unless --db is given", false, true});
  command.options.push_back(munge_socket_option());
  command.is_served = true;
  command.run = [here = command](const Arguments& arguments) {
    return should_ask_server(arguments) ? run_at_server(here, arguments) : here.run(arguments);
  };
  return command;
}

std::vector<Command> served(std::vector<Command> commands) {
  for (Command& command : commands) command = served(command);
  return commands;
}

CommandRunner runner_of(const std::vector<Command>& commands, const ServedSite& site) {
  return [commands, site](const CommandCall& call, ScopedDatabase& store) {
    const auto command = std::ranges::find(commands, call.name, &Command::name);
    if (command == commands.end() || !command->is_served)
      throw std::logic_error(call.name + " is not served");
    return run_for_caller(*command, call, site, store);
  };
}

}  // namespace jobmeter
