#include "reconciler/store/sum_codec.h"

#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <stdexcept>

#include "reconciler/analysis/waits.h"
#include "reconciler/store/varint.h"

namespace jobmeter {
namespace {

[[noreturn]] void refuse_damaged_sums() {
  throw std::runtime_error("a day's stored sums are damaged; `jobmeter verify` tells more");
}

// These two classes have the same calls, so that one function lays out both directions.
struct SumWriter {
  void value(std::int64_t number) const { put_number(bytes, number); }
  void value(double number) const {
    const auto bits = boost::endian::native_to_little(std::bit_cast<std::uint64_t>(number));
    const auto chars = std::bit_cast<std::array<char, sizeof bits>>(bits);
    bytes.append(chars.data(), chars.size());
  }
  void value(const Sum& sum) const { value(sum.or_zero()); }
  void value(Cost cost) const {
    value(static_cast<std::int64_t>(cost.parts >> 64));
    value(static_cast<std::int64_t>(cost.parts));
  }
  void value(std::string_view text) const {
    value(std::ssize(text));
    bytes += text;
  }
  void index(auto place, std::size_t /*count*/) const { value(static_cast<std::int64_t>(place)); }
  void length(const auto& list) const { value(std::ssize(list)); }

  std::string& bytes;
};

struct SumReader {
  void value(std::int64_t& number) const { number = take_number(bytes); }
  void value(double& number) const {
    std::array<char, sizeof number> chars{};
    take(chars.size()).copy(chars.data(), chars.size());
    number =
        std::bit_cast<double>(boost::endian::little_to_native(std::bit_cast<std::uint64_t>(chars)));
  }
  void value(Sum& sum) const { value(sum.value.emplace()); }
  void value(Cost& cost) const {
    cost.parts = __int128{take_number(bytes)} << 64;
    cost.parts |= static_cast<std::uint64_t>(take_number(bytes));
  }
  void value(std::string_view& text) const { text = take(below(bytes.size())); }
  template <typename Index>
  void index(Index& place, std::size_t count) const {
    place = static_cast<Index>(below(count));
  }
  void length(auto& list) const { list.resize(below(bytes.size())); }

  std::size_t below(std::size_t count) const {
    const auto number = static_cast<std::size_t>(take_number(bytes));
    if (number >= count) refuse_damaged_sums();
    return number;
  }
  std::string_view take(std::size_t size) const {
    if (size > bytes.size()) refuse_damaged_sums();
    const std::string_view taken(bytes.data(), size);
    bytes.remove_prefix(size);
    return taken;
  }

  std::string_view& bytes;
};

// `present` has a bit for each figure that is stored.
void lay_out_part(const auto& coder, auto& part, std::int64_t present) {
  coder.value(part.start_time);
  coder.value(part.spread.begin);
  coder.value(part.spread.end);
  coder.value(part.cluster_id);
  coder.value(part.program_id);
  for (auto* text : {&part.group, &part.account, &part.queue, &part.qos, &part.charged_class})
    coder.value(*text);
  coder.index(part.diagnosis, kDiagnosisNames.size());
  coder.index(part.ended_by, kEndedByNames.size());
  for_each_figure(
      [&](Divided, auto& figure) {
        if ((present & 1) != 0) coder.value(figure);
        present >>= 1;
      },
      part.usage);
  if (part.usage.waste.runs > 0) coder.value(part.worst_waste);
  coder.length(part.amounts);
  for (auto& [unit, charged, idle] : part.amounts) {
    coder.value(unit);
    coder.value(charged);
    coder.value(idle);
  }
  coder.length(part.by_efficiency);
  for (auto& [place, core_s] : part.by_efficiency) {
    coder.index(place, kEfficiencySteps * kCpuSources);
    coder.value(core_s);
  }
  coder.length(part.waits);
  for (auto& [size_class, seconds] : part.waits) {
    coder.index(size_class, kSizeNames.size());
    coder.value(seconds);
  }
}

bool is_stored(const Sum& sum) { return sum.value.has_value(); }
bool is_stored(auto number) { return number != 0; }

}  // namespace

void put_part(std::string& bytes, const UsePart& part) {
  std::int64_t present = 0;
  int bit = 0;
  for_each_figure(
      [&](Divided, const auto& figure) { present |= std::int64_t{is_stored(figure)} << bit++; },
      part.usage);
  const SumWriter writer{bytes};
  writer.value(present);
  writer.value(std::int64_t{part.outcome ? static_cast<int>(*part.outcome) + 1 : 0});
  lay_out_part(writer, part, present);
  writer.length(part.usage.co2e_energy_j);
  for (const auto& [scope, joules] : part.usage.co2e_energy_j) {
    writer.value(std::string_view(scope));
    writer.value(joules);
  }
}

void take_part(std::string_view& bytes, UsePart& part) {
  const SumReader reader{bytes};
  part.usage = {};
  part.worst_waste = 0;
  const std::int64_t present = take_number(bytes);
  const std::size_t outcome = reader.below(kOutcomeNames.size() + 1);
  part.outcome = outcome > 0 ? std::optional(static_cast<Outcome>(outcome - 1)) : std::nullopt;
  lay_out_part(reader, part, present);
  for (std::size_t count = reader.below(bytes.size()); count > 0; --count) {
    std::string_view scope;
    reader.value(scope);
    reader.value(part.usage.co2e_energy_j[std::string(scope)]);
  }
}

std::string encode_first_starts(const FirstStarts& starts) {
  std::string bytes;
  const SumWriter writer{bytes};
  for (const auto& [cluster_id, by_host] : starts) {
    for (const auto& [host, time] : std::map(by_host.begin(), by_host.end())) {
      writer.value(cluster_id);
      writer.value(std::string_view(host));
      writer.value(time);
    }
  }
  return bytes;
}

void for_each_first_start(std::string_view bytes,
                          const std::function<void(std::int64_t cluster_id, std::string_view host,
                                                   std::int64_t time)>& visit) {
  for (const SumReader reader{bytes}; !bytes.empty();) {
    const std::int64_t cluster_id = take_number(bytes);
    std::string_view host;
    reader.value(host);
    visit(cluster_id, host, take_number(bytes));
  }
}

}  // namespace jobmeter
