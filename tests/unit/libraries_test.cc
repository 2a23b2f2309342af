#include <gtest/gtest.h>

#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"
#include "support/fixtures.h"
#include "support/installs.h"
#include "support/snapshot.h"

namespace gpuready::test {
namespace {

const std::string kCufft = LinuxMachine::wheel_library("libcufft.so.11");

Paths preloads(LinuxMachine& machine) { return machine.diagnosis().hook.effect().preloads; }

TEST(Libraries, AbsenceHasFourCauses) {
  LinuxMachine machine;
  machine.remove(kCufft);
  EXPECT_EQ(machine.cause(), "library-missing");
  machine.add_library("/other-venv/lib/libcufft.so.11");
  EXPECT_EQ(machine.cause(), "library-missing");
  machine.add_library("/usr/local/cuda-11.8/lib64/libcufft.so.10");
  EXPECT_EQ(machine.cause(), "library-wrong-major");
  machine.add_link(kCufft, "gone");
  EXPECT_EQ(machine.cause(), "library-unreadable");
  machine.remove(kCufft);
  machine.add_library("/usr/local/cuda-12.5/lib64/libcufft.so.11");
  EXPECT_EQ(machine.cause(), "library-off-path");
  EXPECT_EQ(machine.report().gpus_listed, 0);
}

TEST(Libraries, OnlyWhatWouldNotLoadIsPreloaded) {
  LinuxMachine machine;
  machine.drop_from_runpath("cufft");
  machine.apply_fix();
  EXPECT_EQ(machine.cause(), "");
  EXPECT_EQ(preloads(machine), Paths{Path(kCufft)});
}

TEST(Libraries, ADependencyIsPreloadedFirst) {
  LinuxMachine machine;
  machine.remove(kSite + "/nvidia/cublas");
  machine.add_library("/opt/cuda/lib64/libcublas.so.12", {.needed = {"libcublasLt.so.12"}});
  machine.add_library("/opt/cuda/lib64/libcublasLt.so.12");
  machine.apply_fix();
  EXPECT_EQ(preloads(machine), (Paths{Path("/opt/cuda/lib64/libcublasLt.so.12"),
                                      Path("/opt/cuda/lib64/libcublas.so.12")}));
}

TEST(Libraries, AnOldCudnnOnThePathIsDisplacedWithAllItsParts) {
  LinuxMachine machine;
  machine.add_cudnn("/opt/old", 1);
  machine.variables["LD_LIBRARY_PATH"] = "/opt/old";
  EXPECT_EQ(machine.cause(), "cudnn-too-old");
  EXPECT_EQ(machine.report().gpus_listed, 1);
  EXPECT_TRUE(has(machine.finding("cudnn-too-old").subjects, "LD_LIBRARY_PATH"));
  machine.apply_fix();
  EXPECT_EQ(machine.cause(), "");
  EXPECT_EQ(preloads(machine).size(), 8U);
}

TEST(Libraries, ACudnnThat221AcceptsAndCannotConvolveWithGetsAWarning) {
  for (const auto& [release, minor, is_warned] :
       {std::tuple("2.21.0", 5, true), {"2.21.0", 10, false}, {"2.20.0", 5, false}}) {
    LinuxMachine machine(release);
    machine.add_cudnn("/opt/old", minor);
    machine.variables["LD_LIBRARY_PATH"] = "/opt/old";
    const Finding finding = machine.finding("cudnn-too-old");
    EXPECT_EQ(!finding.code.empty() && finding.severity == Severity::Warning, is_warned) << release;
  }
}

TEST(Libraries, CudnnsPartsLoadInAnyOrderAfterARepair) {
  const std::string folder = kSite + "/nvidia/cudnn/lib/";
  const Path main(folder + "libcudnn.so.9");
  const Path ops(folder + "libcudnn_ops.so.9");
  for (const auto& [runpath, expected] :
       {std::pair("$ORIGIN", Paths{main}), std::pair("/nowhere", Paths{main, ops})}) {
    LinuxMachine machine;
    machine.drop_from_runpath("cudnn");
    machine.add_library(folder + "libcudnn_cnn.so.9", {.needed = {ops.name()}, .runpath = runpath});
    machine.apply_fix();
    Paths cudnn = preloads(machine);
    std::erase_if(cudnn, [](const Path& each) { return !is_of_cudnn(each.name()); });
    EXPECT_EQ(cudnn, expected);
  }
}

TEST(Libraries, PartsOfTwoCudnnsAreMixed) {
  LinuxMachine machine;
  machine.file(kSite + "/nvidia/cudnn/lib/libcudnn_ops.so.9").symbols["cudnn_ops_version"] = {0, 4,
                                                                                              9, 0};
  EXPECT_EQ(machine.cause(), "library-mixed");
}

TEST(Libraries, CudnnTakesAPartByItsWholeVersionFirst) {
  LinuxMachine machine;
  machine.add_cudnn("/other", 4);
  machine.remove("/other/libcudnn.so.9");
  machine.variables["LD_LIBRARY_PATH"] = "/other";
  machine.remove("/other/libcudnn_graph.so.9");
  EXPECT_EQ(machine.cause(), "library-mixed");
  for (const std::string& part : cudnn_parts(catalog(), 9))
    machine.add_link(format_text("{}/nvidia/cudnn/lib/{}.10.0", kSite, part), part);
  EXPECT_EQ(machine.cause(), "");
}

TEST(Libraries, CudnnFallsBackOnAPartsLinkTimeName) {
  LinuxMachine machine;
  machine.write("/damaged/libcudnn_graph.so.9", "cut short");
  machine.variables["LD_LIBRARY_PATH"] = "/damaged";
  EXPECT_EQ(machine.cause(), "library-unreadable");
  machine.add_link(kSite + "/nvidia/cudnn/lib/libcudnn_graph.so", "libcudnn_graph.so.9");
  EXPECT_EQ(machine.cause(), "");
}

TEST(Libraries, AMissingSymbolBlamesItsProvider) {
  LinuxMachine machine;
  machine.file(LinuxMachine::wheel_library("libnvJitLink.so.12")).missing_symbol =
      "__nvJitLinkComplete_12_4";
  EXPECT_EQ(machine.finding("library-mixed").subjects,
            (Strings{"libnvJitLink.so.12", "__nvJitLinkComplete_12_4", "libcusparse.so.12"}));
}

TEST(Libraries, CudnnsFirstPartStopsTheListingOnlyFrom221) {
  for (const auto& [version, listed] : {std::pair("2.19.0", 1), std::pair("2.21.0", 0)}) {
    LinuxMachine machine(version);
    machine.remove("/usr/lib/libz.so.1");
    EXPECT_TRUE(contains(machine.finding("zlib-missing").remedy.text(), "sudo apt install zlib1g"));
    EXPECT_EQ(machine.report().gpus_listed, listed);
  }
}

TEST(Libraries, OldRuntimesStopTheImport) {
  LinuxMachine machine;
  machine.add_library("/usr/lib/libc.so.6", {.versions_defined = {"GLIBC_2.12"}});
  EXPECT_EQ(machine.cause(), "glibc-too-old");
  LinuxMachine other;
  other.add_library("/conda/lib/libstdc++.so.6", {.versions_defined = {"GLIBCXX_3.4"}});
  other.variables["LD_LIBRARY_PATH"] = "/conda/lib";
  EXPECT_TRUE(contains(other.finding("libstdcxx-too-old").remedy.text(), "unset LD_LIBRARY_PATH"));
}

TEST(Libraries, AnOlderMinorVersionOnlyWarns) {
  LinuxMachine machine;
  machine.add_package("nvidia-cublas-cu12", "12.1.3.1");
  EXPECT_EQ(machine.finding("library-too-old").severity, Severity::Warning);
}

TEST(Libraries, APascalCardGetsACudnnThatStillHasIt) {
  LinuxMachine machine;
  machine.set_gpu("GTX 1080", 61);
  EXPECT_EQ(machine.cause(), "");
  machine.add_cudnn(kSite + "/nvidia/cudnn/lib", 12);
  EXPECT_TRUE(contains(machine.finding("gpu-too-old").remedy.text(), "<9.11"));
}

TEST(Libraries, AnArmMachinePassesOverX86Files) {
  LinuxMachine machine;
  machine.add_library(kCufft, {.architecture = "aarch64"});
  EXPECT_EQ(machine.cause(), "library-unreadable");
  machine.facts.architecture = "aarch64";
  EXPECT_TRUE(matches_snapshot(machine.finding("library-unreadable").evidence.front()));
}

TEST(Compiler, IsAnErrorFrom211AndAWarningBefore) {
  for (const auto& [version, severity] :
       {std::pair("2.19.0", Severity::Error), std::pair("2.3.0", Severity::Warning)}) {
    LinuxMachine machine(version);
    machine.add_library("/usr/lib/libcurand.so.10");
    machine.remove(kSite + "/nvidia/cuda_nvcc");
    EXPECT_EQ(machine.finding("libdevice-missing").severity, severity);
    EXPECT_EQ(machine.finding("ptxas-missing").severity, severity);
  }
}

TEST(Compiler, AnOldPtxasOnThePathIsSkippedFrom217) {
  for (const auto& [version, code] :
       {std::pair("2.16.1", "ptxas-too-old"), std::pair("2.17.0", "")}) {
    LinuxMachine machine(version);
    machine.add_ptxas("/usr/bin/ptxas", "11.5.119");
    EXPECT_EQ(machine.finding("ptxas-too-old").code, code);
  }
}

TEST(Compiler, PtxasIsRepairedBesideTheUsersFlagAndAheadOfAnOldOne) {
  LinuxMachine machine("2.12.0");
  machine.add_package("numpy", "1.24.3");
  machine.add_library("/usr/lib/libcurand.so.10");
  machine.write("/conda/nvvm/libdevice/libdevice.10.bc", "BC");
  machine.variables["XLA_FLAGS"] = "--xla_gpu_cuda_data_dir=/conda";
  machine.add_ptxas("/usr/bin/ptxas", "10.1.243");
  EXPECT_EQ(machine.finding("ptxas-too-old").severity, Severity::Warning);
  machine.apply_fix(true);
  EXPECT_TRUE(machine.report().findings.empty());
}

TEST(Libraries, ARepairHoldsWithoutThisTerminalsVariable) {
  LinuxMachine machine;
  machine.drop_from_runpath("cudnn");
  machine.remove(kCufft);
  machine.add_library("/opt/mine/libcufft.so.11");
  machine.variables["LD_LIBRARY_PATH"] = "/opt/mine";
  machine.apply_fix();
  machine.variables.erase("LD_LIBRARY_PATH");
  EXPECT_EQ(machine.cause(), "");
}

TEST(Compiler, IsRepairedWithLinksButTheUsersFlagIsKept) {
  LinuxMachine machine("2.12.0");
  machine.add_library("/usr/lib/libcurand.so.10");
  machine.variables["XLA_FLAGS"] = "--xla_gpu_cuda_data_dir='/no where'";
  EXPECT_TRUE(contains(machine.finding("libdevice-missing").remedy.text(), "unset XLA_FLAGS"));
  machine.variables.erase("XLA_FLAGS");
  machine.apply_fix();
  EXPECT_EQ(machine.cause(), "");
  EXPECT_TRUE(machine.is_file(Path("/venv/.gpuready/cuda/nvvm/libdevice/libdevice.10.bc")));
}

}  // namespace
}  // namespace gpuready::test
