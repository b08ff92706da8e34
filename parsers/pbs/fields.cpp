#include "parsers/pbs/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "parsers/values.h"
#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

constexpr std::size_t kKeyCount = static_cast<std::size_t>(Key::kOther);
constexpr std::array<std::string_view, kKeyCount> kKeyNames = {"user",
                                                               "group",
                                                               "account",
                                                               "project",
                                                               "jobname",
                                                               "queue",
                                                               "resvID",
                                                               "ctime",
                                                               "qtime",
                                                               "etime",
                                                               "start",
                                                               "end",
                                                               "start_count",
                                                               "run_count",
                                                               "Exit_status",
                                                               "exec_host",
                                                               "exec_vnode",
                                                               "exec_gpus",
                                                               "Resource_Request_2.0",
                                                               "Resource_List.select",
                                                               "Resource_List.nodes",
                                                               "Resource_List.place",
                                                               "Resource_List.nodect",
                                                               "Resource_List.ncpus",
                                                               "Resource_List.procs",
                                                               "Resource_List.ngpus",
                                                               "Resource_List.gpus",
                                                               "Resource_List.gres",
                                                               "Resource_List.naccelerators",
                                                               "Resource_List.naccesspolicy",
                                                               "x",
                                                               "Resource_List.mppwidth",
                                                               "Resource_List.mppdepth",
                                                               "Resource_List.mppnppn",
                                                               "Resource_List.size",
                                                               "Resource_List.mem",
                                                               "Resource_List.pmem",
                                                               "resource_assigned.ncpus",
                                                               "Resource_List.walltime",
                                                               "resources_used.cput",
                                                               "resources_used.walltime",
                                                               "resources_used.mem",
                                                               "resources_used.energy",
                                                               "resources_used.energy_used"};

Key key_named(std::string_view name) {
  static const auto kKeys = [] {
    std::unordered_map<std::string_view, Key> keys;
    for (std::size_t i = 0; i < kKeyCount; ++i) keys.emplace(kKeyNames[i], static_cast<Key>(i));
    return keys;
  }();
  const auto found = kKeys.find(name);
  return found == kKeys.end() ? Key::kOther : found->second;
}

constexpr bool is_key_byte(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '.' || c == '-';
}

std::size_t key_length(std::string_view rest) {
  return rest.empty() || !is_letter(rest[0]) ? kNoMatch : run_length<is_key_byte>(rest);
}

std::size_t word_length(std::string_view rest) {
  return rest.empty() || rest[0] == ' ' ? kNoMatch : std::min(rest.find(' '), rest.size());
}

// The first key in `text` for which `matters` holds.
template <typename Predicate>
std::optional<std::string_view> find_key(std::string_view text, Predicate matters) {
  for (std::size_t end = text.find('='); end != text.npos; end = text.find('=', end + 1)) {
    std::size_t start = end;
    while (start > 0 && is_key_byte(text[start - 1])) --start;
    const std::string_view key = text.substr(start, end - start);
    if (!key.empty() && matters(key)) return key;
  }
  return std::nullopt;
}

bool bears_on_the_bill(Key key) {
  return key != Key::kOther && key != Key::kMemory && key != Key::kRequestedWalltime &&
         key != Key::kExtension;
}

// The account runs to the last " jobname=" or, in PBS, to the " project=" just before that. PBS
// may put an accounting_id in between.
std::size_t account_length(std::string_view rest) {
  std::size_t job_name = rest.npos;
  for (std::size_t at = 0; (at = rest.find("jobname=", at + 1)) != rest.npos;) {
    if (rest[at - 1] == ' ') job_name = at - 1;
  }
  if (job_name == rest.npos) return kNoMatch;
  std::size_t end = rest.substr(0, job_name).rfind(" project=");
  const bool torque = end != rest.npos && rest.find(" owner=", job_name) != rest.npos;
  if (end == rest.npos || torque) end = job_name;
  const std::string_view account = rest.substr(0, rest.substr(0, end).find_last_not_of(' ') + 1);
  const std::size_t last_word = account.rfind(' ');
  const bool has_id =
      last_word != rest.npos && account.substr(last_word).starts_with(" accounting_id=");
  return has_id ? last_word : account.size();
}

class FieldReader {
 public:
  FieldReader(std::string_view text, bool account_is_free_text, JobFields& fields)
      : text_(text), account_is_free_text_(account_is_free_text), fields_(fields) {}

  void read();

  std::size_t next_key_length(std::string_view rest) {
    const std::size_t length = key_length(rest);
    next_key_ = length == kNoMatch ? Key::kOther : key_named(rest.substr(0, length));
    return length;
  }

  void begin_field(std::string_view key_and_equals) {
    end_field();
    key_name_ = key_and_equals.substr(0, key_and_equals.size() - 1);
    key_ = next_key_;
    value_ = key_and_equals.substr(key_and_equals.size());
  }

  // Words that are no `key=` belong to the value before them.
  void extend_value(std::string_view word) {
    if (value_.data() != nullptr) value_ = {value_.data(), word.data() + word.size()};
  }

  std::size_t free_text_length(std::string_view rest) {
    const bool free = key_ == Key::kAccount && account_is_free_text_;
    const std::size_t length = free ? account_length(rest) : kNoMatch;
    return length == kNoMatch ? quoted_length(rest) : length;
  }

 private:
  // PBS quotes values that hold a space. Any other quote is just text, and may never be closed.
  std::size_t quoted_length(std::string_view rest) {
    if (rest.empty() || (rest[0] != '"' && rest[0] != '\'')) return kNoMatch;
    const bool may_be_quoted = key_ == Key::kProject || key_ == Key::kAccount ||
                               key_name_.find('.') != std::string_view::npos;
    const std::size_t close = may_be_quoted ? rest.find(rest[0], 1) : rest.npos;
    if (close == rest.npos || (close + 1 < rest.size() && rest[close + 1] != ' ')) return kNoMatch;
    const auto posing = find_key(rest.substr(0, close), [](std::string_view key) {
      return bears_on_the_bill(key_named(key));
    });
    if (!posing) return close + 1;
    suspect(*posing, "the value of {} holds the key {}", key_name_, *posing);
    // The record's real end cannot lie inside a value.
    return text_.rfind(" Exit_status=") - offset_of(rest) < close ? kNoMatch : close + 1;
  }

  void keep_if_resource(std::string_view prefix, std::vector<Resource>& list) {
    constexpr std::size_t kUsualCount = 16;
    if (!key_name_.starts_with(prefix)) return;
    list.reserve(kUsualCount);
    list.push_back({key_name_.substr(prefix.size()), unquoted(value_)});
  }

  void end_field() {
    if (key_name_.starts_with('R')) keep_if_resource("Resource_List.", fields_.requested);
    if (key_name_.starts_with('r')) keep_if_resource("resources_used.", fields_.used);
    if (key_ == Key::kOther) return;
    std::string_view value = value_;
    if (key_ == Key::kAccount) check_account(value);
    if (key_ != Key::kJobName) value = unquoted(value);
    std::string_view& slot = fields_.values[static_cast<std::size_t>(key_)];
    if (slot.data() != nullptr && slot != value && bears_on_the_bill(key_)) {
      suspect(key_name_, "{} is given twice", key_name_);
    }
    slot = value;
  }

  void check_account(std::string_view account) {
    if (account.find_first_of("\r\n") != std::string_view::npos) {
      suspect(account, "the account holds a line break");
    } else if (const auto key = find_key(account, is_log_key)) {
      suspect(*key, "the account holds the key {}", *key);
    }
  }

  template <typename... Names>
  void suspect(std::string_view where, fmt::format_string<Names&...> cause, Names... names) {
    if (!fields_.suspicion)
      fields_.suspicion = Flaw{offset_of(where), fmt::format(cause, names...)};
  }

  std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - text_.data());
  }

  std::string_view text_;
  bool account_is_free_text_;
  JobFields& fields_;
  std::string_view key_name_;
  Key key_ = Key::kOther;
  Key next_key_ = Key::kOther;
  std::string_view value_;
};

// Torque's -L requests are logged as typed.
const auto kWord = -(x3::lit('-') >> "L ") >> Measured<&word_length>();
const auto kNewField = x3::raw[Measured<&FieldReader::next_key_length>() >> x3::lit('=')]
                              [kCall<&FieldReader::begin_field>];
const auto kValue = x3::raw[Measured<&FieldReader::free_text_length>() | -kWord];
const auto kFields = *(*x3::lit(' ') >> ((kNewField >> kValue[kCall<&FieldReader::extend_value>]) |
                                         x3::raw[kWord][kCall<&FieldReader::extend_value>]));

void FieldReader::read() {
  parses_start(text_, kFields, *this);
  end_field();
}

}  // namespace

std::string_view name_of(Key key) { return kKeyNames[static_cast<std::size_t>(key)]; }

JobFields parse_job_fields(std::string_view text) {
  JobFields fields;
  FieldReader(text, true, fields).read();
  // A server writes the user first. If that comes after the account, or the account swallowed what
  // every record has, the fields were put in another order.
  const auto swallowed = [&](std::string_view name) {
    const Key key = key_named(name);
    const bool always_there = key == Key::kUser || key == Key::kStart || key == Key::kExitStatus;
    return (always_there && fields[key].empty()) ||
           (!fields[Key::kUser].empty() && fields[Key::kUser].data() > name.data());
  };
  if (fields.suspicion && find_key(fields[Key::kAccount], swallowed)) {
    fields = {};
    FieldReader(text, false, fields).read();
  }
  return fields;
}

std::optional<std::string_view> leading_key(std::string_view text) {
  const std::size_t length = key_length(text);
  if (length >= text.size() || text[length] != '=') return std::nullopt;
  return text.substr(0, length);
}

bool is_log_key(std::string_view key) {
  return (key_named(key) != Key::kOther && key != name_of(Key::kExtension)) || key == "owner" ||
         key == "session" || key.starts_with("Resource_List.") ||
         key.starts_with("resources_used.") || key.starts_with("resource_assigned.");
}

}  // namespace jobmeter
