#include "reconciler/figures/applications.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

namespace jobmeter {
namespace {

// All of a path that ends in a slash.
const char* file_name_in(const std::string& path) {
  return path.ends_with('/') ? path.c_str() : path.c_str() + (path.rfind('/') + 1);
}

}  // namespace

ProgramTimes programs_in(std::span<const NodeRecord* const> records) {
  std::map<std::string_view, std::int64_t> usec_by_path;
  for (const NodeRecord* record : records) {
    for (const auto& [path, usec] : record->programs) {
      std::int64_t& sum = usec_by_path[path];
      sum = std::min(sum, INT64_MAX - usec) + usec;
    }
  }
  return largest_first(usec_by_path);
}

bool ApplicationRule::fits(const std::string& path) const {
  const bool is_anchored = pattern.starts_with('/') || pattern.starts_with('*');
  if (!is_anchored && pattern.find('/') == std::string::npos)
    return fnmatch(pattern.c_str(), file_name_in(path), FNM_CASEFOLD) == 0;
  // "gromacs/bin/" stands for all below such a folder, wherever it is.
  const std::string whole =
      (is_anchored ? "" : "*/") + pattern + (pattern.ends_with('/') ? "*" : "");
  return fnmatch(whole.c_str(), path.c_str(), FNM_CASEFOLD) == 0;
}

const ApplicationRules& built_in_application_rules() {
  static const ApplicationRules rules = {{"gmx", "GROMACS"},
                                         {"gmx_*", "GROMACS"},
                                         {"mdrun", "GROMACS"},
                                         {"mdrun_*", "GROMACS"},
                                         {"lmp", "LAMMPS"},
                                         {"lmp_*", "LAMMPS"},
                                         {"namd[23]", "NAMD"},
                                         {"pmemd*", "Amber"},
                                         {"sander*", "Amber"},
                                         {"vasp", "VASP"},
                                         {"vasp_*", "VASP"},
                                         {"cp2k.*", "CP2K"},
                                         {"pw.x", "Quantum ESPRESSO"},
                                         {"ph.x", "Quantum ESPRESSO"},
                                         {"*/g[01][369]/l*.exe", "Gaussian"},
                                         {"orca", "ORCA"},
                                         {"orca_*", "ORCA"},
                                         {"wrf.exe", "WRF"},
                                         {"*/OpenFOAM*/bin/*", "OpenFOAM"},
                                         {"blast[npx]", "BLAST"},
                                         {"tblast[nx]", "BLAST"},
                                         {"python", "Python"},
                                         {"python[23]*", "Python"},
                                         {"R", "R"},
                                         {"julia", "Julia"},
                                         {"java", "Java"},
                                         {"MATLAB", "MATLAB"}};
  return rules;
}

NamedProgram name_program(const ApplicationRules& site_rules, const std::string& path) {
  for (const ApplicationRules* rules : {&site_rules, &built_in_application_rules()}) {
    const auto rule =
        std::ranges::find_if(*rules, [&](const ApplicationRule& one) { return one.fits(path); });
    if (rule != rules->end()) return {rule->application, &*rule};
  }
  return {file_name_in(path)};
}

}  // namespace jobmeter
