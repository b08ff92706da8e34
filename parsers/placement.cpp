#include "parsers/placement.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

constexpr bool is_host_byte(char c) { return c != '/' && c != '+' && c != '*' && c != ' '; }
constexpr bool is_name_byte(char c) {
  return c != ':' && c != '+' && c != '=' && c != '(' && c != ')' && c != '#' && c != ' ';
}
constexpr bool is_not_double_quote(char c) { return c != '"'; }
constexpr bool is_not_single_quote(char c) { return c != '\''; }
constexpr bool is_bare_value_byte(char c) { return is_name_byte(c) || c == '='; }

const x3::uint_parser<std::uint32_t, 10, 1, 9> kCount;
const RunOf<is_name_byte> kName;
const auto kResourceValue = ('"' >> -RunOf<is_not_double_quote>() >> '"') |
                            ('\'' >> -RunOf<is_not_single_quote>() >> '\'') |
                            (RunOf<is_bare_value_byte>() % +x3::lit(' '));
const auto kOtherResource = kName >> -('=' >> -kResourceValue);

void add_to(std::optional<std::int64_t>& sum, std::int64_t count) { sum = sum.value_or(0) + count; }

}  // namespace

std::optional<std::vector<HostCores>> parse_exec_host(std::string_view text) {
  std::vector<HostCores> hosts;
  std::int64_t first = 0;
  std::int64_t slots = 0;
  const auto new_host = [&](auto& context) {
    hosts.push_back({{x3::_attr(context).begin(), x3::_attr(context).end()}, 1});
    slots = 0;
  };
  const auto new_slot = [&](auto& context) {
    first = x3::_attr(context);
    hosts.back().cores = ++slots;
  };
  const auto range_end = [&](auto& context) {
    x3::_pass(context) = x3::_attr(context) >= first;
    hosts.back().cores = slots += x3::_attr(context) - first;
  };
  const auto cores = [&](auto& context) { hosts.back().cores = x3::_attr(context); };

  const auto range = kCount[new_slot] >> -('-' >> kCount[range_end]);
  const auto entry =
      x3::raw[RunOf<is_host_byte>()][new_host] >> -('/' >> range % ',') >> -('*' >> kCount[cores]);
  if (!parses_whole(text, entry % '+' >> -x3::lit('+'))) return std::nullopt;
  return hosts;
}

std::string format_hosts(const std::vector<HostCores>& hosts) {
  std::string text;
  for (const auto& [host, cores] : hosts) {
    if (!text.empty()) text += '+';
    text.append(host).append(1, '*').append(fmt::format_int(cores).c_str());
  }
  return text;
}

std::optional<std::vector<VnodeChunk>> parse_exec_vnode(std::string_view text) {
  std::vector<VnodeChunk> chunks;
  const auto new_chunk = [&](auto& context) {
    chunks.push_back({{x3::_attr(context).begin(), x3::_attr(context).end()}});
  };
  const auto cores = [&](auto& context) { add_to(chunks.back().cores, x3::_attr(context)); };
  const auto gpus = [&](auto& context) { add_to(chunks.back().gpus, x3::_attr(context)); };

  const auto resources =
      *(':' >> (("ncpus=" >> kCount[cores]) | ("ngpus=" >> kCount[gpus]) | kOtherResource));
  const auto first_vnode = x3::raw[kName][new_chunk] >> resources;
  const auto chunk = ('(' >> first_vnode >> *('+' >> kName >> resources) >> ')') | first_vnode;
  if (!parses_whole(text, chunk % '+')) return std::nullopt;
  return chunks;
}

std::optional<Request> parse_request(std::string_view text) {
  Request sum;
  Request chunk;
  const auto new_chunk = [&](auto&) { chunk = {1, 1, 0}; };
  const auto end_chunk = [&](auto& context) {
    sum = {sum.chunks + chunk.chunks, sum.cores + chunk.chunks * chunk.cores,
           sum.gpus + chunk.chunks * chunk.gpus};
    x3::_pass(context) = std::max({sum.chunks, sum.cores, sum.gpus}) <= kMostCores;
  };

  const auto count = &(kCount >> !kName) >> kCount;  // "16core" is a name.
  const auto item = ((x3::lit("ncpus=") | "ppn=" | "lprocs=") >> count[into(chunk.cores)]) |
                    ((x3::lit("ngpus=") | "gpus=") >> count[into(chunk.gpus)]) | kOtherResource;
  const auto first_item = (-x3::lit("tasks=") >> count[into(chunk.chunks)]) | item;
  const auto one_chunk =
      x3::eps[new_chunk] >> -x3::lit("-L ") >> first_item >> *(':' >> item) >> x3::eps[end_chunk];
  const auto shared_properties = *('#' >> kName);

  // A value may hold spaces, so the requests of a -L list are taken apart first.
  for (std::string_view rest = unquoted(text); !rest.empty();) {
    const std::string_view list = rest.substr(0, rest.find(" -L "));
    if (!parses_whole(list, one_chunk % '+' >> shared_properties)) return std::nullopt;
    rest.remove_prefix(std::min(rest.size(), list.size() + 1));
  }
  return sum.chunks > 0 ? std::optional(sum) : std::nullopt;
}

bool is_exclusive_place(std::string_view text) {
  bool exclusive = false;
  const auto found = [&](auto&) { exclusive = true; };
  const auto sharing = ("excl" >> -x3::lit("host") >> &(':' | x3::eoi))[found];
  return parses_whole(unquoted(text), (sharing | kOtherResource) % ':') && exclusive;
}

bool same_but_for_domain(std::string_view one, std::string_view other) {
  if (one.size() > other.size()) std::swap(one, other);
  const auto same_letter = [](char a, char b) {
    return a == b || (is_letter(a) && (a ^ b) == 0x20);
  };
  return std::ranges::equal(one, other.substr(0, one.size()), same_letter) &&
         (one.size() == other.size() || other[one.size()] == '.');
}

}  // namespace jobmeter
