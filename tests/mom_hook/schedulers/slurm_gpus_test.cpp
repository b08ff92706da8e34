#include <fmt/format.h>
#include <gtest/gtest.h>

#include "mom_hook/schedulers/slurm/gpus.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

class SlurmGpus : public testing::Test {
 protected:
  // In the order of their PCI addresses.
  void plug_in(std::initializer_list<int> minors) const {
    int bus = 10;
    for (const int minor : minors) {
      dir_.write(fmt::format("driver/nvidia/gpus/0000:{}:00.0/information", bus++),
                 fmt::format("Model: \t\t NVIDIA H100\nGPU UUID: \t GPU-{0}\nDevice Minor: \t {0}\n"
                             "GPU Excluded:\t No\n",
                             minor));
    }
  }

  std::string gpus(std::string_view node_lines, std::string_view gres, std::string_view places,
                   std::string_view visible = "") const {
    dir_.write("gres.conf", gres);
    const SlurmConf conf(dir_.write("slurm.conf", node_lines));
    return fmt::to_string(
        fmt::join(identify_gpus({conf, dir_.path(), "n2", dir_.path()}, places, visible), ","));
  }

  TempDir dir_;
};

TEST_F(SlurmGpus, UuidsComeFirst) {
  EXPECT_EQ(gpus("", "Name=gpu File=/dev/nvidia[0-3]", "1,2", "MIG-a,GPU-b"), "GPU-b,MIG-a");
  EXPECT_EQ(gpus("", "AutoDetect=nvml", "0,5", "MIG-a,5"), "?5,MIG-a");
  EXPECT_EQ(gpus("", "", ""), "");
}

TEST_F(SlurmGpus, ListedFilesGiveTheDevice) {
  EXPECT_EQ(gpus("", "Name=gpu File=/dev/nvidia[1-3]", "0,2", "0,2"), "1,3");
  EXPECT_EQ(gpus("",
                 "NodeName=n1 Name=gpu File=/dev/nvidia0\n"
                 "NodeName=n[2-3] Name=gpu File=/dev/nvidia[5]\nName=gpu File=/dev/nvidia2\n"
                 "Name=mps Count=100 File=/dev/nvidia2",
                 "0"),
            "5");
  EXPECT_EQ(gpus("", "AutoDetect=nvml\nNodeName=n2 AutoDetect=off Name=gpu File=/dev/nvidia1", "0"),
            "1");
}

TEST_F(SlurmGpus, TypesGoInTheOrderOfSlurmConf) {
  const char* gres =
      "Name=gpu Type=a100 File=/dev/nvidia[0-1]\nName=gpu Type=v100 File=/dev/nvidia[2-3]";
  EXPECT_EQ(gpus("NodeName=n2 Gres=gpu:v100:2,gpu:a100:2", gres, "0"), "2");
  EXPECT_EQ(gpus("NodeName=DEFAULT Gres=gpu:a100:1,gpu:V100:2\nNodeName=n[1-9]", gres, "1"), "2");
  EXPECT_EQ(gpus("", gres, "0"), "?0");
}

TEST_F(SlurmGpus, DetectedCardsGoByPciAddress) {
  plug_in({2, 3, 0, 1});
  EXPECT_EQ(gpus("NodeName=n2 Gres=gpu:h100:4", "AutoDetect=nvml", "0,3"), "GPU-1,GPU-2");
  EXPECT_EQ(gpus("", "AutoDetect=nvml\nName=gpu File=/dev/nvidia[0-2]", "1"), "GPU-0");
}

TEST_F(SlurmGpus, ADoubtfulPlaceIsNeverTakenForADevice) {
  EXPECT_EQ(gpus("", "", "0"), "?0");
  EXPECT_EQ(gpus("", "Name=gpu File=/dev/nvidia0", "1"), "?1");
  EXPECT_EQ(gpus("", "Name=gpu File=/dev/dri/renderD[128-129]", "0"), "?0");
  EXPECT_EQ(gpus("", "Name=gpu File=/dev/nvidia[0-", "0"), "?0");
  EXPECT_EQ(gpus("", "Name=gpu MultipleFiles=/dev/nvidia0,/dev/nvidia-caps/nvidia-cap12", "0"),
            "?0");
  const char* four = "NodeName=n2 Gres=gpu:4";
  EXPECT_EQ(gpus(four, "AutoDetect=nvml", "0"), "?0");
  plug_in({2, 3, 0, 1});
  EXPECT_EQ(gpus("NodeName=n2 Gres=gpu:3", "AutoDetect=nvml", "0"), "?0");
  EXPECT_EQ(gpus(four, "AutoDetect=nvidia", "0"), "?0");
  EXPECT_EQ(gpus(four, "AutoDetect=rsmi", "0"), "?0");
  dir_.write("driver/nvidia/capabilities/gpu3/mig/gi1/access", "");
  EXPECT_EQ(gpus(four, "AutoDetect=nvml", "0"), "?0");
}

}  // namespace
}  // namespace jobmeter::node
