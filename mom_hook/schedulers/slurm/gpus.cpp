#include "mom_hook/schedulers/slurm/gpus.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <stdexcept>

#include "mom_hook/meters/gpu_names.h"
#include "mom_hook/meters/nvidia_cards.h"
#include "mom_hook/system/words.h"
#include "parsers/hosts.h"

namespace jobmeter::node {
namespace {

// The settings leave the order of Slurm's list in doubt.
class Uncertain : public std::invalid_argument {
 public:
  Uncertain() : std::invalid_argument("uncertain") {}
};

struct DeviceFile {
  std::string type;
  std::int64_t minor = 0;
};

struct GresConf {
  std::string detector = "off";
  std::vector<DeviceFile> files;
  bool has_gpu_without_file = false;
};

struct GpuCount {
  std::string type;  // Empty for any.
  std::int64_t count = 1;
};

std::string setting_in(const SlurmConf::Line& line, const std::string& key) {
  const auto found = line.find(key);
  return found != line.end() ? boost::to_lower_copy(found->second) : "";
}

// Of "/dev/nvidia[0-1,3]". Anything else is a slice, or another maker's GPU.
std::vector<std::int64_t> minors_in(const std::string& files) {
  std::vector<std::int64_t> minors;
  for (std::string name : expand_hosts(boost::replace_all_copy(files, "/dev/nvidia", "n"))) {
    std::erase_if(name, [](char c) { return c == '[' || c == ']'; });
    const auto minor = name.starts_with('n') ? to_integer(name.substr(1)) : std::nullopt;
    if (!minor || *minor < 0) throw Uncertain();
    minors.push_back(*minor);
  }
  return minors;
}

GresConf read_gres_conf(const SlurmNode& node) {
  GresConf gres;
  bool node_names_detector = false;
  for (const SlurmConf::Line& line : SlurmConf(node.home / "gres.conf").lines_for(node.name)) {
    if (line.contains("autodetect") && (line.contains("nodename") || !node_names_detector)) {
      gres.detector = setting_in(line, "autodetect");
      node_names_detector = line.contains("nodename");
    }
    if (setting_in(line, "name") != "gpu") continue;
    if (line.contains("multiplefiles")) throw Uncertain();
    const std::string files = setting_in(line, line.contains("files") ? "files" : "file");
    gres.has_gpu_without_file |= files.empty();
    if (files.empty()) continue;
    for (const std::int64_t minor : minors_in(files))
      gres.files.push_back({setting_in(line, "type"), minor});
  }
  return gres;
}

// Of the node's "Gres=gpu:a100:2,gpu:v100:2". None if slurm.conf has no line for the node.
std::vector<GpuCount> configured_gpus(const SlurmNode& node) {
  const std::string gres = boost::to_lower_copy(node.conf.node_setting(node.name, "gres"));
  std::vector<GpuCount> counts;
  for (const std::string_view entry : split(gres, ",", EmptyParts::kDrop)) {
    std::vector<std::string_view> parts = split(entry, ":");
    if (parts[0] != "gpu") continue;
    GpuCount& gpus = counts.emplace_back();
    if (const auto count = to_integer(parts.back())) {
      gpus.count = *count;
      parts.pop_back();
    }
    if (parts.size() > 1) gpus.type = parts[1];
  }
  return counts;
}

// Slurm takes each type in the order of slurm.conf, and its files in the order of gres.conf.
std::vector<std::int64_t> minors_in_use(std::vector<DeviceFile> files,
                                        std::vector<GpuCount> counts) {
  const auto is_like_first = [&](const DeviceFile& file) { return file.type == files[0].type; };
  if (counts.empty() && std::ranges::all_of(files, is_like_first))
    counts = {{.count = std::ssize(files)}};
  std::vector<std::int64_t> minors;
  for (const GpuCount& gpus : counts) {
    for (std::int64_t taken = 0; taken < gpus.count; ++taken) {
      const auto file = std::ranges::find_if(
          files, [&](const DeviceFile& one) { return gpus.type.empty() || one.type == gpus.type; });
      if (file == files.end()) throw Uncertain();
      minors.push_back(file->minor);
      files.erase(file);
    }
  }
  return minors;
}

// Cards that Slurm detects are listed in their own order, whatever gres.conf says.
std::vector<std::string> detected_list(const SlurmNode& node, const GresConf& gres) {
  std::vector<NvidiaCard> cards = read_nvidia_cards(node.proc_root);
  if (std::ranges::any_of(cards, &NvidiaCard::has_slices)) throw Uncertain();
  const std::vector<GpuCount> counts = configured_gpus(node);
  std::int64_t listed = 0;
  if (gres.files.empty() || gres.has_gpu_without_file) {
    for (const GpuCount& gpus : counts) listed += gpus.count;
  } else {
    const std::vector<std::int64_t> minors = minors_in_use(gres.files, counts);
    std::erase_if(cards,
                  [&](const auto& card) { return std::ranges::count(minors, card.minor) == 0; });
    listed = std::ssize(minors);
  }
  // NVML goes by PCI address. The other detectors may go by the device's number.
  const bool order_is_known =
      gres.detector == "nvml" || ((gres.detector == "nvidia" || gres.detector == "full") &&
                                  std::ranges::is_sorted(cards, {}, &NvidiaCard::minor));
  if (listed != std::ssize(cards) || !order_is_known) throw Uncertain();
  std::vector<std::string> names;
  names.reserve(cards.size());
  for (const NvidiaCard& card : cards) names.push_back(card.name);
  return names;
}

// Empty where it is in doubt.
std::vector<std::string> slurms_gpu_list(const SlurmNode& node) {
  try {
    const GresConf gres = read_gres_conf(node);
    if (gres.detector != "off") return detected_list(node, gres);
    std::vector<std::string> names;
    for (const std::int64_t minor : minors_in_use(gres.files, configured_gpus(node)))
      names.push_back(std::to_string(minor));
    return names;
  } catch (const std::invalid_argument&) {
    return {};
  }
}

}  // namespace

std::set<std::string> identify_gpus(const SlurmNode& node, std::string_view places,
                                    std::string_view visible_devices) {
  const auto numbers = split(places, ",", EmptyParts::kDrop);
  auto uuids = split(visible_devices, ",", EmptyParts::kDrop);
  if (uuids.size() != numbers.size()) uuids.assign(numbers.size(), "");
  const std::vector<std::string> list =
      std::ranges::all_of(uuids, is_gpu_uuid) ? std::vector<std::string>() : slurms_gpu_list(node);
  std::set<std::string> gpus;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::int64_t place = to_integer(numbers[i]).value_or(-1);
    if (is_gpu_uuid(uuids[i])) {
      gpus.emplace(uuids[i]);
    } else if (place >= 0 && place < std::ssize(list)) {
      gpus.insert(list[static_cast<std::size_t>(place)]);
    } else {
      gpus.insert(kUnidentifiedMark + std::string(numbers[i]));
    }
  }
  return gpus;
}

}  // namespace jobmeter::node
