#include "frameworks/pytorch/pytorch.h"

#include <gtest/gtest.h>

#include "analysis/resolve/manifest.h"
#include "analysis/resolve/package_list.h"
#include "analysis/resolve/spec.h"

#include "support/fixtures.h"
#include "support/installs.h"
#include "support/snapshot.h"
#include "support/windows_install.h"

namespace gpuready::test {
namespace {

ReleaseQuery choice_for(std::string spec, const std::string& target,
                        TargetOs os = TargetOs::Linux) {
  const Strings companions = take_companions(spec, pytorch::framework(catalog())).value();
  return {.framework = &pytorch::framework(catalog()),
          .versions = parse_spec(spec, pytorch::framework(catalog())).value(),
          .target = parse_target(catalog(), target, os).value(),
          .companions = companions};
}

std::string chosen(const std::string& spec, const std::string& target,
                   TargetOs os = TargetOs::Linux) {
  const ReleaseResolution resolution = resolve(choice_for(spec, target, os));
  return resolution.conflict ? resolution.conflict->code : resolution.build.value().version.text();
}

TEST(PyTorchResolve, GoesByDriverAndGpuTogether) {
  EXPECT_EQ(chosen("torch", "gpu=12.0,driver=580.65"), "2.16.0");
  EXPECT_EQ(chosen("torch", "gpu=8.9,driver=535.183"), "2.10.0");
  EXPECT_EQ(chosen("torch", "gpu=6.1,driver=580.65"), "2.7.1");
  EXPECT_EQ(chosen("pytorch 2.11", "gpu=6.1,driver=580.65"), "2.11.0+cu126");
  EXPECT_EQ(chosen("torch 2.11", "gpu=12.0,driver=570.86"), "2.11.0+cu128");
  EXPECT_EQ(chosen("torch 2.7", "gpu=8.6,driver=470.57"), "2.7.1+cu118");
  EXPECT_EQ(chosen("torch 1.12", "gpu=8.6"), "1.12.1+cu116");
  EXPECT_EQ(chosen("torch==2.6.0+cu124", "gpu=8.6"), "2.6.0+cu124");
  EXPECT_EQ(chosen("torch 2.6", "gpu=12.0"), "gpu-too-new");
  EXPECT_EQ(chosen("torch 2.16", "gpu=6.1"), "gpu-too-old");
  EXPECT_EQ(chosen("torch 2.16", "driver=535.183"), "driver-too-old");
  EXPECT_EQ(chosen("torch 2.17", "gpu=8.9"), "2.17");
}

TEST(PyTorchResolve, InAFolderOfWheelsALabelIsNoDrawback) {
  ReleaseQuery query = choice_for("torch", "gpu=8.6");
  for (const char* version : {"2.5.1", "2.6.0+cu118"})
    query.wheels.push_back({.package = "torch", .version = Version::parse(version).value()});
  EXPECT_EQ(resolve(query).build.value().version.text(), "2.6.0+cu118");
}

TEST(PyTorchResolve, WindowsBuildsNeedNumpy1ForLonger) {
  const auto limits_numpy = [](const char* spec, TargetOs os) {
    const ReleaseQuery query = choice_for(spec, "gpu=8.6", os);
    return contains(manifest_for(resolve(query), query, "requirements").value(), "\nnumpy<2");
  };
  EXPECT_FALSE(limits_numpy("torch 2.3", TargetOs::Linux));
  EXPECT_TRUE(limits_numpy("torch 2.3", TargetOs::Windows));
  EXPECT_FALSE(limits_numpy("torch 2.4.1", TargetOs::Windows));
}

TEST(PyTorchResolve, WindowsAlwaysTakesTheOwnIndex) {
  EXPECT_EQ(chosen("torch", "gpu=8.9,driver=591.44", TargetOs::Windows), "2.16.0+cu132");
  EXPECT_EQ(chosen("torch", "gpu=6.1,driver=560.94", TargetOs::Windows), "2.14.1+cu126");
}

TEST(PyTorchResolve, EachFormatHasTheIndexAndTheCompanions) {
  const ReleaseQuery query = choice_for("torch 2.11 torchvision torchaudio", "gpu=6.1");
  for (const std::string& format : kManifestFormats) {
    const std::string text = manifest_for(resolve(query), query, format).value();
    for (const char* part : {"https://download.pytorch.org/whl/cu126", "torch==2.11.0+cu126",
                             "torchvision==0.26.0+cu126", "torchaudio==2.11.0+cu126"})
      EXPECT_TRUE(contains(text, part)) << text;
  }
  std::string spec = "torch torchvision==0.20";
  EXPECT_FALSE(take_companions(spec, pytorch::framework(catalog())));
}

TEST(PyTorchResolve, ALabelTellsBuildsApart) {
  const auto allows = [](const char* range, const char* version) {
    return VersionRange::parse(range).value().allows(Version::parse(version).value());
  };
  EXPECT_TRUE(allows("==2.6.0", "2.6.0+cpu"));
  EXPECT_FALSE(allows("===2.6.0", "2.6.0+cpu"));
  EXPECT_FALSE(allows("==2.6.0+cu118", "2.6.0"));
  EXPECT_TRUE(allows("==2.6.0+cu118", "2.6.0+cu118"));
}

// A build that holds NVIDIA's libraries itself.
class Torch : public LinuxMachine {
 public:
  explicit Torch(const std::string& version = "2.6.0") {
    add_package("torch", version);
    write(kSite + "/torch-" + version + ".dist-info/INSTALLER", "pip");
    write(kSite + "/torch/__init__.py");
    write(kSite + "/torch/version.py",
          "__version__ = '" + version + "'\r\ncuda = \"12.4\"\r\nhip = None");
    add_library(kSite + "/torch/lib/libtorch_global_deps.so");
    add_library(kernels).gpu_code = {parse_kernel_set("sm_50 sm_80 sm_90")};
    add_library(kSite + "/torch/_C.abi3.so",
                {.needed = {"libtorch_cuda.so"}, .rpath = "$ORIGIN/lib"});
  }

  Report checked() { return diagnose(*this, pytorch::framework(catalog()), &python()).report; }

  Strings found() {
    Strings codes;
    for (const Finding& finding : checked().findings) codes.push_back(finding.code);
    return codes;
  }

  const std::string kernels = kSite + "/torch/lib/libtorch_cuda.so";
};

TEST(PyTorchDoctor, AnOptionThatItsAllocatorRefusesStopsIt) {
  using namespace std::string_literals;
  const auto refused = [](const std::string& options, const char* version = "2.6.0",
                          const char* variable = "PYTORCH_CUDA_ALLOC_CONF") {
    Torch machine(version);
    machine.write(kSite + "/torch/lib/libc10_cuda.so",
                  "max_split_size_mb\0expandable_segments\0roundup_power2_divisions\0backend\0"
                  "free_segment\0of_next_year\0"s);
    machine.variables[variable] = options;
    const Report report = machine.checked();
    const Finding* found = first_where(
        report.findings, [](const Finding& each) { return each.code == "setting-invalid"; });
    return found == nullptr ? "" : found->subjects.front();
  };
  for (const char* options :
       {"", "of_next_year:1", "max_split_size_mb:128MB, expandable_segments: True,",
        "roundup_power2_divisions:[256:1,>:4],backend:cudaMallocAsync"})
    EXPECT_EQ(refused(options), "") << options;
  for (const char* options :
       {"max_split_size_mb=128", "max_split_size_mb:8", "expandable_segments:1", "backend:cuda",
        "large_segment_size_mb:40", "segment:True"})
    EXPECT_EQ(refused(options), before(options, ":"));
  EXPECT_EQ(refused("max_split_size_mb=128", "1.13.1"), "");
  EXPECT_EQ(refused("a:1", "2.6.0", "PYTORCH_ALLOC_CONF"), "");
  EXPECT_EQ(refused("a:1", "2.10.0", "PYTORCH_ALLOC_CONF"), "a");
}

TEST(PyTorchDoctor, AReleaseAfterTheTablesIsJudgedByItsFiles) {
  Torch machine("3.4.0");
  EXPECT_EQ(machine.checked().verdict(), Verdict::Ok);
  machine.driver.cuda = {11, 8};
  EXPECT_EQ(machine.found(), Strings{"driver-too-old"});
  EXPECT_EQ(machine.checked().gpus_listed, 0);
}

TEST(PyTorchDoctor, AnExecutableStackStopsItFromGlibc241) {
  Torch machine;
  machine.file(machine.kernels).binary.value().wants_executable_stack = true;
  machine.facts.glibc = {2, 40};
  EXPECT_EQ(machine.found(), Strings());
  machine.facts.glibc = {2, 41};
  EXPECT_EQ(machine.found(), Strings{"execstack-refused"});
  machine.variables["GLIBC_TUNABLES"] = "glibc.rtld.execstack=2";
  EXPECT_EQ(machine.found(), Strings());
}

TEST(PyTorchDoctor, WarnsOfWhatCompilingAndDataLoadersLack) {
  Torch machine;
  machine.write(kSite + "/triton/__init__.py");
  machine.add_folder("/dev/shm");
  machine.room = 64U << 20U;
  EXPECT_EQ(machine.found(), (Strings{"shared-memory-low", "toolchain-missing"}));
  EXPECT_EQ(machine.checked().findings.back().subjects, (Strings{"a C compiler", "Python.h"}));
  EXPECT_EQ(machine.checked().verdict(), Verdict::Ok);
}

TEST(PyTorchDoctor, AnAmdBuildOnAnAmdMachineIsNotJudged) {
  Torch machine("2.6.0+rocm6.2");
  machine.write(kSite + "/torch/version.py",
                "__version__ = '2.6.0+rocm6.2'\ncuda = None\nhip = '6.2'");
  EXPECT_EQ(machine.found(), Strings{"cpu-only-build"});
  machine.write("/dev/kfd");
  EXPECT_EQ(machine.checked().verdict(), Verdict::Unknown);
}

TEST(PyTorchDoctor, ItsOwnBuildIsNeverReplaced) {
  Torch machine("2.6.0+git1a2b3c");
  machine.driver.gpus.front().capability = 37;
  const Finding cause = machine.checked().findings.at(0);
  EXPECT_EQ(cause.code, "gpu-too-old");
  EXPECT_FALSE(cause.fix || cause.other_release.known());
}

TEST(PyTorchDoctor, NumPyDoesNotTakeAnotherFrameworkBackWithIt) {
  Torch machine("2.2.2");
  machine.add_package("numpy", "2.1.0");
  machine.write(kSite + "/tensorflow-2.19.0.dist-info/METADATA", "Requires-Dist: numpy>=2.1\n");
  const Finding cause = machine.checked().findings.at(0);
  EXPECT_FALSE(cause.fix);
  EXPECT_TRUE(matches_snapshot(cause.remedy.text()));
}

TEST(PyTorchDoctor, OnWindowsItsOwnDllsComeFirst) {
  WindowsInstallation machine;
  const std::string torch = kWindowsSite + "/torch";
  machine.write(torch + "/__init__.py");
  machine.write(torch + "/version.py", "__version__ = '2.6.0+cu124'\r\ncuda = '12.4'\r\n");
  machine.write(torch + "-2.6.0+cu124.dist-info/INSTALLER", "pip");
  machine.add_library(kSystem32 + "/vcruntime140.dll", {.company = "Microsoft Corporation"});
  machine.add_library(torch + "/_C.cp310-win_amd64.pyd", {.needed = {"torch_cuda.dll"}});
  machine.add_library(torch + "/lib/torch_cuda.dll", {.needed = {"cublas64_12.dll"}});
  machine.add_library(torch + "/lib/cublas64_12.dll");
  machine.put_on_path(machine.add_toolkit({12, 1}));
  const auto checked = [&] {
    return diagnose(machine, pytorch::framework(catalog()), &machine.python()).report;
  };
  EXPECT_EQ(checked().verdict(), Verdict::Ok);

  machine.write(kWindowsSite + "/triton/__init__.py");
  EXPECT_EQ(checked().findings.at(0).subjects,
            (Strings{R"(include\Python.h)", R"(libs\python310.lib)"}));
  for (const char* file : {"include/Python.h", "libs/python310.lib"})
    machine.write((machine.python().program.parent() / file).text());
  EXPECT_TRUE(checked().findings.empty());

  machine.remove(torch + "/lib/cublas64_12.dll");
  // PyTorch's second try searches PATH.
  EXPECT_EQ(checked().verdict(), Verdict::Ok);
  machine.remove("C:/Program Files");
  EXPECT_EQ(checked().verdict(), Verdict::Problem);
  EXPECT_EQ(checked().findings.at(0).fix.value().packages.value().install.at(0).text(),
            "torch==2.6.0+cu124");
}

}  // namespace
}  // namespace gpuready::test
