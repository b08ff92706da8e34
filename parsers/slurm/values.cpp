#include "parsers/slurm/values.h"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cmath>

#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

struct IdParts : SlurmJobId {
  void set_job(std::string_view text) { job = text; }
  void set_step(std::string_view text) { step = text; }
  void list_tasks() { is_task_list = true; }
};

constexpr bool is_step_byte(char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '_'; }
constexpr bool is_task_list_byte(char c) { return c > ' ' && c <= '~'; }

const x3::uint_parser<std::uint64_t, 10, 1, 18> kIdNumber;
const auto kTaskList = "_[" >> RunOf<is_task_list_byte>() >> x3::eps[kCall<&IdParts::list_tasks>];
const auto kSlurmJobId =
    x3::raw[kIdNumber >> -(((x3::lit('_') | '+') >> kIdNumber) | kTaskList)]
           [kCall<&IdParts::set_job>] >>
    -('.' >> x3::raw[RunOf<is_step_byte>()][kCall<&IdParts::set_step>]) >> x3::eoi;

// The numbers of a value, in the order in which they stand.
struct Numbers {
  void push(std::uint32_t number) { all[count++] = number; }
  void set_days(std::uint32_t number) { days = number; }
  void set_fraction(std::string_view digits) {
    for (std::size_t i = 0; i < 3; ++i)
      thousandths = thousandths * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  }
  void drop_days() { days = 0; }
  // From Z, UTC, +01, +0100 or -03:30.
  bool set_offset(std::string_view text) {
    offset_s = 0;
    if (is_letter(text[0])) return true;
    const auto two_digits = [&](std::size_t at) { return *parse_integer(text.substr(at, 2)); };
    const std::int64_t minutes = text.size() > 3 ? two_digits(text.size() - 2) : 0;
    offset_s = (text[0] == '-' ? -60 : 60) * (two_digits(1) * 60 + minutes);
    return two_digits(1) < 24 && minutes < 60;
  }

  std::array<std::int64_t, 6> all{};
  std::size_t count = 0;
  std::int64_t days = 0;
  std::int64_t thousandths = 0;
  std::optional<std::int64_t> offset_s;
};

template <int Least, int Most>
const auto kDigits = x3::uint_parser<std::uint32_t, 10, Least, Most>()[kCall<&Numbers::push>];

const x3::uint_parser<std::uint32_t, 10, 2, 2> kTwoDigits;
const auto kUtcOffset =
    x3::raw[x3::lit('Z') | "UTC" | "GMT" |
            ((x3::lit('+') | '-') >> kTwoDigits >> -(-x3::lit(':') >> kTwoDigits))]
           [kCall<&Numbers::set_offset>];
const auto kWallClock = kDigits<4, 4> >> '-' >> kDigits<2, 2> >> '-' >> kDigits<2, 2> >>
                        (x3::lit('T') | ' ') >> kDigits<2, 2> >> ':' >> kDigits<2, 2> >>
                        ':' >> kDigits<2, 2> >> -(-x3::lit(' ') >> kUtcOffset) >> x3::eoi;
const auto kDays = (x3::uint_parser<std::uint32_t, 10, 1, 9>()[kCall<&Numbers::set_days>] >> '-') |
                   x3::eps[kCall<&Numbers::drop_days>];
const auto kSlurmDuration =
    kDays >> kDigits<1, 9> >> x3::repeat(1, 2)[':' >> kDigits<2, 2>] >>
    -('.' >> x3::raw[RunOf<is_digit>()][kCall<&Numbers::set_fraction>]) >> x3::eoi;
const auto kExit = kDigits<1, 9> >> ':' >> kDigits<1, 9> >> x3::eoi;

struct SlurmSizeParts {
  void set_count(double number) { bytes = number; }
  bool scale(std::string_view letters) {
    const std::size_t power = std::string_view("KMGTP").find(letters[0]);
    if (power != std::string_view::npos) {
      bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
      letters.remove_prefix(1);
    }
    if (letters == "c" || letters == "n") per = letters[0];
    return letters.empty() || per != 0;
  }

  double bytes = 0;
  char per = 0;
};

const auto kSlurmSize = &RunOf<is_digit>() >> x3::double_[kCall<&SlurmSizeParts::set_count>] >>
                        -x3::raw[RunOf<is_letter>()][kCall<&SlurmSizeParts::scale>] >> x3::eoi;

struct TresList {
  bool add(std::string_view entry) {
    const std::size_t equals = entry.find('=');
    entries.push_back({entry.substr(0, equals), entry.substr(equals + 1)});
    return entries.size() <= kMostTres;
  }

  std::vector<Resource> entries;
};

constexpr bool is_tres_byte(char c) { return c != '=' && c != ','; }

const auto kTres =
    -(x3::raw[RunOf<is_tres_byte>() >> '=' >> RunOf<is_tres_byte>()][kCall<&TresList::add>] %
      ',') >>
    x3::eoi;

struct GresList {
  void set_per(std::string_view word) {
    per = word == "JOB"    ? Gres::Per::kJob
          : word == "NODE" ? Gres::Per::kNode
                           : Gres::Per::kTaskOrSocket;
  }
  // A name's number is its bytes, lowest first.
  bool add(std::string_view name) {
    entries.push_back({.name = name == "7696487"   ? "gpu"
                               : name == "7565421" ? "mps"
                                                   : name,
                       .per = per});
    return entries.size() <= kMostTres;
  }
  // A type may begin with a digit too, as in 2080ti.
  void add_type_or_count(std::string_view text) {
    const auto count = parse_slurm_size(text);
    if (count && count->per == 0) {
      entries.back().count = count->bytes;
    } else {
      entries.back().type = text;
    }
  }

  std::vector<Gres> entries;
  Gres::Per per = Gres::Per::kJob;
};

constexpr bool is_gres_byte(char c) { return is_tres_byte(c) && c != ':' && c != ' '; }

const auto kGresPer = "PER_" >> x3::raw[RunOf<is_letter>()][kCall<&GresList::set_per>] >> ':';
const auto kGresEntry =
    -kGresPer >> x3::raw[RunOf<is_gres_byte>()][kCall<&GresList::add>] >>
    x3::repeat(0, 2)[':' >> x3::raw[RunOf<is_gres_byte>()][kCall<&GresList::add_type_or_count>]];
const auto kGres = -(kGresEntry % (x3::lit(',') | ' ')) >> x3::eoi;

}  // namespace

std::optional<SlurmJobId> parse_slurm_job_id(std::string_view text) {
  IdParts parts;
  return parses_start(text, kSlurmJobId, parts) ? std::optional<SlurmJobId>(parts) : std::nullopt;
}

std::optional<SlurmTime> parse_slurm_time(std::string_view text) {
  if (const auto seconds = parse_integer(text)) return SlurmTime{*seconds};
  Numbers numbers;
  if (!parses_start(text, kWallClock, numbers)) return std::nullopt;
  const auto [year, month, day, hour, minute, second] = numbers.all;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok() || hour > 23 || minute > 59 || second > 60) return std::nullopt;
  const std::chrono::sys_seconds midnight = std::chrono::sys_days(date);
  const std::int64_t on_clock_s =
      midnight.time_since_epoch().count() + hour * 3600 + minute * 60 + second;
  return SlurmTime{on_clock_s - numbers.offset_s.value_or(0), !numbers.offset_s};
}

std::optional<std::int64_t> parse_slurm_duration_ms(std::string_view text) {
  Numbers numbers;
  if (!parses_start(text, kSlurmDuration, numbers)) return std::nullopt;
  std::int64_t seconds = 0;
  for (std::size_t i = 0; i < numbers.count; ++i) seconds = seconds * 60 + numbers.all[i];
  return (numbers.days * 86'400 + seconds) * 1000 + numbers.thousandths;
}

std::string format_slurm_duration(std::int64_t seconds, std::int64_t milliseconds) {
  if (seconds < 3600 && milliseconds > 0)
    return fmt::format("{:02}:{:02}.{:03}", seconds / 60, seconds % 60, milliseconds);
  const std::string days = seconds >= 86'400 ? fmt::format("{}-", seconds / 86'400) : "";
  return days + format_duration(seconds % 86'400);
}

std::optional<SlurmSize> parse_slurm_size(std::string_view text) {
  constexpr double kMostBytes = 1e18;
  SlurmSizeParts size;
  if (!parses_start(text, kSlurmSize, size) || size.bytes > kMostBytes) return std::nullopt;
  return SlurmSize{std::llround(size.bytes), size.per};
}

std::optional<SlurmExit> parse_slurm_exit(std::string_view text) {
  Numbers numbers;
  if (!parses_start(text, kExit, numbers)) return std::nullopt;
  return SlurmExit{numbers.all[0], numbers.all[1]};
}

std::optional<std::vector<Resource>> parse_tres(std::string_view text) {
  constexpr std::size_t kUsualCount = 8;
  TresList list;
  list.entries.reserve(kUsualCount);
  if (!parses_start(text, kTres, list)) return std::nullopt;
  return std::move(list.entries);
}

std::optional<std::vector<Gres>> parse_gres(std::string_view text) {
  GresList list;
  if (!parses_start(text, kGres, list)) return std::nullopt;
  return std::move(list.entries);
}

}  // namespace jobmeter
