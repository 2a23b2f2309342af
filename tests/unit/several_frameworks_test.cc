// JAX, Keras and several frameworks together. Real installs have the last word: see tests/real.
#include <gtest/gtest.h>

#include "analysis/diagnose/several/compatible_sets.h"
#include "analysis/resolve/package_list.h"
#include "analysis/resolve/spec.h"
#include "analysis/targets/doctor_query.h"
#include "foundation/base/lists.h"
#include "frameworks/all.h"
#include "support/fixtures.h"
#include "support/installs.h"
#include "support/windows_install.h"

namespace gpuready::test {
namespace {

const std::string kPlugin = kSite + "/jax_plugins/xla_cuda12/xla_cuda_plugin.so";

class WithJax : public LinuxMachine {
 public:
  explicit WithJax(bool with_plugin = true) {
    add_package("jax", "0.5.3", {"jaxlib>=0.5.3,<=0.5.3"});
    add_package("jaxlib", "0.5.3");
    add_folder(kSite + "/jax/_src");
    add_library(kSite + "/jaxlib/xla_extension.so");
    if (!with_plugin) return;
    add_package("jax-cuda12-plugin", "0.5.3");
    add_package("jax-cuda12-pjrt", "0.5.3");
    add_library(kSite + "/jax_cuda12_plugin/_versions.so");
    add_library(kPlugin, {.runpath = "$ORIGIN/../../tensorflow:" + wheel_folders()});
  }

  void remove_tensorflow() {
    remove(kCore);
    remove(kSite + "/tensorflow-2.19.0.dist-info");
  }

  Report doctor(const std::string& framework = "") const {
    return run_doctor(*this, all_frameworks(catalog()), {.framework = framework}).value();
  }

  Finding first_of(const std::string& code) const {
    const Report report = doctor();
    const Finding* found =
        first_where(report.findings, [&](const Finding& each) { return each.code == code; });
    return found == nullptr ? Finding() : *found;
  }

 private:
  static std::string wheel_folders() {
    Strings folders;
    for (const char* soname : {"libcudart.so.12", "libcublas.so.12", "libcufft.so.11",
                               "libcusparse.so.12", "libcusolver.so.11", "libcudnn.so.9"})
      folders.push_back(Path(wheel_library(soname)).parent().text());
    return join(folders, ":");
  }
};

TEST(Jax, EachValueOfJaxPlatformsHasItsVerdict) {
  for (const auto& [value, hides] : {std::pair("", false),
                                     {"cuda", false},
                                     {"cuda,cpu", false},
                                     {"cpu", true},
                                     {"cpu,cuda", true},
                                     {"gpu", true},
                                     {"CUDA", true},
                                     {"cuda, cpu", true}}) {
    WithJax machine;
    machine.variables["JAX_PLATFORMS"] = value;
    const Report report = machine.doctor("jax");
    EXPECT_EQ(report.has_error() ? report.findings[0].code : "", hides ? "gpu-hidden" : "")
        << value;
    EXPECT_EQ(report.gpus_listed, hides ? 0 : 1) << value;
  }
}

TEST(Jax, AFlagThatItsXlaLacksStopsIt) {
  using namespace std::string_literals;
  const auto with = [](const std::string& flags, bool is_readable = true) {
    WithJax machine;
    machine.remove_tensorflow();
    if (is_readable) {
      machine.write(kSite + "/jaxlib/libjax_common.so",
                    "xla_dump_to\0xla_kept\0xla_dropped.tf_kept\0was a file name because"s);
    }
    machine.variables["XLA_FLAGS"] = flags;
    return machine.first_of("setting-invalid");
  };
  for (const char* flags :
       {"", " --xla_kept", "--xla_dump_to='a --b' --xla_kept=1 rest --xla_dropped"})
    EXPECT_EQ(with(flags).code, "") << flags;
  const Finding dropped = with("--xla_dropped=1 --xla_kept=2 --tf_kept -xla_kept");
  EXPECT_EQ(dropped.subjects, (Strings{"--xla_dropped", "--tf_kept", "-xla_kept", "XLA_FLAGS"}));
  EXPECT_TRUE(dropped.remedy.text().ends_with("export XLA_FLAGS=--xla_kept=2"));
  EXPECT_EQ(with("xla_kept=1").subjects, Strings{"XLA_FLAGS"});
  EXPECT_EQ(with("--xla_dropped=1", false).code, "");
}

TEST(Jax, AFlagTakesAValueOfItsTypeInXlasSchema) {
  using namespace std::string_literals;
  const auto is_refused = [](const char* flags, const char* complaint = "Flag parsing failed.") {
    WithJax machine;
    machine.remove_tensorflow();
    machine.write(kSite + "/jaxlib/libjax_common.so",
                  "xla_dump_to\0xla_on\0xla_level\0\n\x06xla_on\x18\x81\x01 \x01(\x08"
                  "\n\x09xla_level\x18  \x01(\x05"s +
                      complaint);
    machine.variables["XLA_FLAGS"] = flags;
    return !machine.first_of("setting-invalid").code.empty();
  };
  for (const char* flags : {"--xla_on", "--xla_on=False", "--xla_level='-12'", "--xla_dump_to=a"})
    EXPECT_FALSE(is_refused(flags)) << flags;
  for (const char* flags : {"--xla_on=no", "--xla_on=", "--xla_level", "--xla_level=2,--xla_on"})
    EXPECT_TRUE(is_refused(flags)) << flags;
  for (const char* flags : {"--xla_on=no", "--xla_dropped --xla_level=x"})
    EXPECT_FALSE(is_refused(flags, "")) << flags;
}

TEST(Jax, AShareOfAlmostNoMemoryStopsIt) {
  for (const auto& [share, works] : {std::pair("0.00001", false), {"0", false}, {"0.01", true}}) {
    WithJax machine;
    machine.variables["XLA_PYTHON_CLIENT_MEM_FRACTION"] = share;
    EXPECT_EQ(machine.doctor("jax").verdict() == Verdict::Ok, works) << share;
  }
}

TEST(Jax, OnAnH200ItNeedsFiftyMib) {
  for (const auto& [share, works] : {std::pair("0.0003", false), {"0.00035", true}}) {
    WithJax machine;
    machine.driver.gpus = {{"NVIDIA H200", 90, 132, 143155, 143155}};
    machine.variables["XLA_PYTHON_CLIENT_MEM_FRACTION"] = share;
    EXPECT_EQ(machine.doctor("jax").verdict() == Verdict::Ok, works) << share;
  }
}

TEST(Jax, ItsCompilerNeedsNoPtxButCannotGiveOnlyThat) {
  for (const auto& [name, works] :
       {std::pair("CUDA_DISABLE_PTX_JIT", true), {"CUDA_FORCE_PTX_JIT", false}}) {
    WithJax machine;
    machine.add_library(kSite + "/jax_cuda12_plugin/_linalg.so").gpu_code = {
        parse_kernel_set("sm_80 compute_80")};
    machine.variables[name] = "1";
    EXPECT_EQ(machine.doctor("jax").verdict() == Verdict::Ok, works) << name;
  }
}

TEST(Jax, ItsPluginKnowsOnlySomeAllocators) {
  for (const auto& [name, is_known] : {std::pair("Platform", true), {"cuda", false}}) {
    WithJax machine;
    machine.variables["XLA_PYTHON_CLIENT_ALLOCATOR"] = name;
    EXPECT_EQ(machine.doctor("jax").gpus_listed, is_known ? 1 : 0) << name;
  }
}

TEST(Jax, OnWindowsTheWayIsWsl) {
  WindowsInstallation machine;
  const Path site = machine.python().own_site;
  for (const char* file :
       {"jax-0.6.2.dist-info/METADATA", "jaxlib-0.6.2.dist-info/METADATA", "jax/__init__.py"})
    machine.write((site / file).text());
  machine.add_folder((site / "jax/_src").text());
  machine.add_library((site / "jaxlib/_jax.pyd").text());
  const Finding cause =
      run_doctor(machine, all_frameworks(catalog()), {.framework = "jax"}).value().findings.at(0);
  EXPECT_EQ(cause.code, "windows-no-gpu-build");
  EXPECT_TRUE(cause.remedy.text().ends_with("gpuready setup jax --wsl")) << cause.remedy.text();
}

TEST(InstalledFrameworks, AJaxWithoutCudaIsJudgedUnlessAnotherPackageBroughtIt) {
  WithJax machine(false);
  EXPECT_EQ(machine.first_of("cpu-only-build").framework, "jax");
  machine.add_package("mediapipe", "0.10.0", {"jax"});
  EXPECT_EQ(machine.doctor().verdict(), Verdict::Ok);
  EXPECT_EQ(machine.doctor("jax").verdict(), Verdict::Problem);
  machine.add_package("flax", "0.10.0", {"jax"});
  EXPECT_EQ(machine.doctor().verdict(), Verdict::Problem);
}

TEST(KerasBackend, TheVariableBeatsTheFileAndTheFileBeatsTheDefault) {
  WithJax machine;
  machine.add_package("keras", "3.9.0");
  machine.variables["KERAS_HOME"] = "/settings";
  const auto leader = [&] { return machine.doctor().parts.at(0).framework; };
  EXPECT_EQ(leader(), "tensorflow");
  machine.write("/settings/keras.json", "{\r\n\"backend\": \"jax\"}\r\n");
  EXPECT_EQ(leader(), "jax");
  machine.variables["KERAS_BACKEND"] = "";
  EXPECT_EQ(leader(), "jax");
  machine.variables["KERAS_BACKEND"] = "tensorflow";
  EXPECT_EQ(leader(), "tensorflow");
}

TEST(KerasBackend, OneThatIsAbsentIsAnErrorOnlyWhereItWasChosen) {
  WithJax machine;
  machine.remove_tensorflow();
  machine.add_package("keras", "3.9.0");
  machine.variables["KERAS_HOME"] = "/settings";
  for (const char* text :
       {"", "{\"backend\": \"tensorflow\"}", "\xEF\xBB\xBF{\"backend\": \"jax\"}", "[1]"}) {
    machine.write("/settings/keras.json", text);
    const Finding finding = machine.first_of("keras-mismatch");
    EXPECT_EQ(finding.severity, Severity::Warning) << text;
    EXPECT_TRUE(contains(finding.remedy.text(), "export KERAS_BACKEND=jax")) << text;
  }
  machine.write("/settings/keras.json", "{\"backend\": \"torch\"}");
  EXPECT_EQ(machine.doctor().findings.at(0).code, "keras-mismatch");
  EXPECT_TRUE(machine.doctor().has_error());
}

ReleaseResolution resolved(const std::string& text, const std::string& target = "gpu=8.9") {
  std::vector<ReleaseQuery> all;
  for (const std::string& spec : split_spec(text, all_frameworks(catalog())).value_or(Strings())) {
    const Framework& framework = *framework_in_spec(spec, all_frameworks(catalog()));
    all.push_back({.framework = &framework,
                   .versions = parse_spec(spec, framework).value(),
                   .target = parse_target(catalog(), target, TargetOs::Linux).value(),
                   .cuda = cuda_in_extra(spec)});
  }
  ReleaseQuery query = all.at(0);
  query.partners.assign(all.begin() + 1, all.end());
  return resolve(query);
}

std::string first_requirement(const std::string& spec, const std::string& target) {
  return packages_for(resolved(spec, target), {}, CudaInstallSource::Wheels).wheels.at(0).text();
}

TEST(Jax, ThePluginFollowsTheGpuAndTheExtra) {
  EXPECT_EQ(first_requirement("jax", "gpu=8.9"), "jax[cuda12]==0.12.1");
  EXPECT_EQ(first_requirement("jax", "gpu=10.0"), "jax[cuda13]==0.12.1");
  EXPECT_EQ(first_requirement("jax", "gpu=10.0,driver=570.86"), "jax[cuda12]==0.12.1");
  EXPECT_EQ(first_requirement("jax[cuda13]<0.10", "gpu=8.9"), "jax[cuda13]==0.9.2");
  EXPECT_EQ(first_requirement("jax[cuda12_pip]==0.6.2", "gpu=8.9"), "jax[cuda12]==0.6.2");
  EXPECT_EQ(resolved("jax[cuda13]", "gpu=6.1").conflict.value().code, "gpu-too-old");
  EXPECT_EQ(resolved("jax 0.4.30", "gpu=12.0").conflict.value().code, "gpu-too-new");
}

TEST(Together, TheNewestSetThatAgreesIsTaken) {
  EXPECT_EQ(resolved("tensorflow torch").names(), "TensorFlow 2.22.1 and PyTorch 2.10.0");
  // TensorFlow 2.21 cannot fit a convolution with the cuDNN 9.5 that this PyTorch pins.
  EXPECT_EQ(resolved("tensorflow torch", "gpu=6.1").names(), "TensorFlow 2.20.0 and PyTorch 2.7.1");
  EXPECT_EQ(resolved("torch jax").spec(), "torch 2.16.0 \"jax[cuda13]==0.12.1\" ");
  EXPECT_EQ(resolved("jax tensorflow 2.16").names(), "JAX 0.4.28 and TensorFlow 2.16.2");
}

TEST(Together, PinsThatCannotHoldNameASetThatCan) {
  const ReleaseResolution conflict = resolved("tensorflow 2.16 torch 2.8");
  EXPECT_TRUE(contains(conflict.conflict.value().evidence.at(0), "cuDNN"));
  EXPECT_EQ(conflict.nearest_spec, "tensorflow 2.18.1 torch 2.8.0");
  EXPECT_FALSE(resolved(conflict.nearest_spec).conflict);
}

TEST(Together, NoExtraPinsTheWheelsThatAPartnerNeeds) {
  const Strings wheels =
      packages_for(resolved("tensorflow 2.19 torch"), {}, CudaInstallSource::Wheels).requirements();
  EXPECT_EQ(wheels.at(0), "tensorflow==2.19.1");
  EXPECT_TRUE(has(wheels, "nvidia-cuda-nvcc-cu12"));
}

}  // namespace
}  // namespace gpuready::test
