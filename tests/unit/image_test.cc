#include <gtest/gtest.h>

#include "analysis/image/check_host.h"
#include "analysis/image/container_files.h"
#include "analysis/targets/rooted_machine.h"
#include "foundation/base/format.h"
#include "foundation/formats/apt.h"
#include "frameworks/all.h"
#include "report/render/json.h"
#include "support/fixtures.h"
#include "support/memory_machine.h"
#include "support/snapshot.h"

namespace gpuready {
namespace {

using test::MemoryMachine;
using Files = std::map<std::string, std::string>;

// Each finding with the place that it gives first, or else the verdict.
std::string checked(const std::string& name, const Files& files,
                    const char* target = "gpu=8.9,driver=580") {
  MemoryMachine machine;
  for (const auto& [file, text] : files) machine.write("/work/" + file, text);
  const auto report =
      check_container_file(machine, Path("/work") / name, all_frameworks(test::catalog()),
                           {parse_target(test::catalog(), target, TargetOs::Linux).value()});
  if (!report) return report.error().message;
  Strings found;
  for (const Finding& each : report->findings) {
    found.push_back(format_text("{}{} {}", each.code, each.severity == Severity::Error ? "!" : "?",
                                trim(before(each.evidence.at(0), " "), ":")));
  }
  return !found.empty() ? join(found, ", ") : report->certain ? "ok" : "unknown";
}

std::string dockerfile(const std::string& text, const char* target = "gpu=8.9,driver=580") {
  return checked("Dockerfile", {{"Dockerfile", text}}, target);
}

std::string installing(const std::string& base, const std::string& words,
                       const char* target = "gpu=8.9,driver=580") {
  return dockerfile(format_text("FROM {}\nRUN pip install {}\n", base, words), target);
}

const std::string kSound =
    "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04\nRUN pip install torch==2.6.0\n";

TEST(Image, ARequirementsFileIsReadAsItsCommandsLeaveIt) {
  const auto with = [](const std::string& commands) {
    return checked(
        "Dockerfile",
        {{"Dockerfile",
          "FROM python:3.12\nWORKDIR /app\nCOPY . .\nRUN pip install torch==2.6.0\nRUN " +
              commands},
         {"outer.txt", "-r requirements.txt"},
         {"requirements.txt",
          "numpy\r\n\r\ntorch==2.5.1+cpu\r\n-f https://download.pytorch.org/whl/cpu\r\n"}});
  };
  const std::string install = " && pip install -r requirements.txt";
  EXPECT_EQ(with("true" + install), "cpu-only-build! requirements.txt:3");
  EXPECT_EQ(with("sed -i '/^numpy/d' requirements.txt" + install),
            "cpu-only-build! requirements.txt:3");
  EXPECT_EQ(with("sed -i '/torch/d' requirements.txt" + install), "ok");
  EXPECT_EQ(with("sed -i.bak -e 's/+cpu//' -e /whl/d requirements.txt" + install), "ok");
  EXPECT_EQ(with("grep -vE '^(torch|-f)' requirements.txt > /tmp/r && pip install -r /tmp/r"),
            "ok");
  EXPECT_EQ(with("cat requirements.txt | grep -v torch | pip install -r /dev/stdin"), "ok");
  EXPECT_EQ(with("grep -v numpy requirements.txt > a && mv a b && pip install -r b"),
            "cpu-only-build! requirements.txt:3");
  EXPECT_EQ(with("echo numpy > r && echo jax >> r && pip uninstall -y torch && pip install -r r"),
            "cpu-only-build! Dockerfile:5");
  EXPECT_EQ(with("sed -i /torch/d requirements.txt\nCOPY requirements.txt .\nRUN true" + install),
            "cpu-only-build! requirements.txt:3");
  EXPECT_EQ(with("sed -i 3d requirements.txt" + install), "unknown");
  EXPECT_EQ(with("if which a; then sed -i /torch/d requirements.txt; fi" + install), "unknown");
  EXPECT_EQ(with("sed -i /torch/d requirements.txt && pip freeze > requirements.txt" + install),
            "unknown");
  EXPECT_EQ(with("if [ -f requirements.txt ]; then true" + install + "; fi"),
            "cpu-only-build! requirements.txt:3");
  EXPECT_EQ(with("cp -f requirements.txt /tmp && pip install -r /tmp/requirements.txt"),
            "cpu-only-build! requirements.txt:3");
  EXPECT_EQ(with("printf tqdm > a && grep -v x a > b && echo numpy >> b && pip install -r b"),
            "ok");
  EXPECT_EQ(with("echo > requirements.txt && pip install -r outer.txt"), "ok");
  EXPECT_EQ(with("sed -i 3d requirements.txt && pip install -r outer.txt"), "unknown");
  for (const char* edit :
       {"sed -i s/+cpu// requirements*.txt",
        "find . -name requirements.txt -exec sed -i s/+cpu// {} +", "ls | xargs sed -i s/+cpu//",
        "(echo a; echo b) > requirements.txt", "cp -r gpu/requirements.txt .",
        "wget https://a.example/requirements.txt", "mv requirements.txt old",
        "rm requirements*.txt", "cat requirements.txt | grep -v a > requirements.txt"}) {
    EXPECT_EQ(with(edit + install), "unknown") << edit;
    EXPECT_EQ(
        with(std::string(edit) + "; if [ -f requirements.txt ]; then true" + install + "; fi"),
        "unknown")
        << edit;
  }
  EXPECT_EQ(
      with("echo > requirements.txt\nFROM python:3.12\nRUN pip install torch==2.6.0\nCOPY . .\n"
           "COPY --from=0 /app/requirements.txt .\nRUN true" +
           install),
      "ok");
}

TEST(Image, EveryInstallerReadsAFileAsCommandsHaveLeftIt) {
  const auto with = [](const std::string& base, const std::string& commands) {
    return checked(
        "Dockerfile",
        {{"Dockerfile", "FROM " + base + "\nWORKDIR /app\nCOPY . .\nRUN " + commands},
         {"environment.yml",
          "channels: [pytorch]\ndependencies:\n- python=3.8\n- pytorch=1.11.0\n- cpuonly\n"},
         {"with-pip.yml", "dependencies:\n- python=3.11\n- pip:\n  - -r more.txt\n"},
         {"more.txt", "torch==2.6.0+cpu\n"},
         {"pyproject.toml", "[project]\nname = 'a'\ndependencies = ['torch==2.6.0+cpu']\n"},
         {".python-version", "3.7\n"}});
  };
  const auto with_conda = [&](const std::string& edit, const std::string& file) {
    return with("continuumio/miniconda3", edit + " && conda env update -n base -f " + file);
  };
  EXPECT_EQ(with_conda("true", "environment.yml"), "cpu-only-build! environment.yml:4");
  EXPECT_EQ(with_conda("sed -i s/cpuonly/cudatoolkit=11.3/ environment.yml", "environment.yml"),
            "ok");
  EXPECT_EQ(with_conda("sed -i 5d environment.yml", "environment.yml"), "unknown");
  EXPECT_EQ(with_conda("true", "with-pip.yml"), "release-unknown! more.txt:1");
  EXPECT_EQ(with_conda("sed -i s/+cpu// more.txt", "with-pip.yml"), "ok");
  EXPECT_EQ(with_conda("sed -i 1d more.txt", "with-pip.yml"), "unknown");

  const std::string sync = " && uv sync -p 3.12";
  EXPECT_EQ(with("python:3.12", "true" + sync), "release-unknown! pyproject.toml:3");
  EXPECT_EQ(with("python:3.12", "sed -i s/+cpu// pyproject.toml" + sync), "ok");
  const std::string install = " && uv venv && uv pip install torch==2.6.0";
  EXPECT_EQ(with("python:3.12", "true" + install), "python-unsupported! Dockerfile:4");
  EXPECT_EQ(with("python:3.12", "echo 3.11 > .python-version" + install), "ok");
  EXPECT_EQ(with("python:3.12", "sed -i s/3.7/3.11/ .python-version" + install), "ok");
}

TEST(Image, ABuildIndexLacksTheReleasesThatWereNotBuiltForIt) {
  const std::string index = " --index-url https://download.pytorch.org/whl/cu121";
  EXPECT_EQ(installing("python:3.11", "torch==2.5.1" + index), "ok");
  EXPECT_EQ(installing("python:3.11", "torch==2.6.0" + index), "release-unknown! Dockerfile:2");
  EXPECT_EQ(installing("python:3.11", "torch==2.6.0" + index + " && true || true"), "unknown");
  EXPECT_EQ(installing("python:3.11", "torch==2.6.0" + index + "; ls"), "unknown");
  EXPECT_EQ(dockerfile("FROM python:3.11\nRUN set -eux; pip install torch==2.6.0" + index + "; ls"),
            "release-unknown! Dockerfile:2");
  const auto in_script = [&](const std::string& command, const std::string& start) {
    return checked("Dockerfile", {{"Dockerfile", "FROM python:3.11\nCOPY . .\nRUN " + command},
                                  {"a.sh", start + "\npip install torch==2.6.0" + index + "\nls"}});
  };
  EXPECT_EQ(in_script("bash -e a.sh", ""), "release-unknown! a.sh:2");
  EXPECT_EQ(in_script("./a.sh", "#!/bin/sh -e"), "release-unknown! a.sh:2");
  EXPECT_EQ(in_script("sh a.sh", "set -o errexit"), "release-unknown! a.sh:2");
  EXPECT_EQ(in_script("sh a.sh", "#!/bin/sh -e"), "unknown");
  EXPECT_EQ(in_script("sh a.sh", "set -e; set +e"), "unknown");
  EXPECT_EQ(in_script("set -e; sh a.sh", ""), "unknown");
  EXPECT_EQ(installing("python:3.11", "torch==2.5.1 flask" + index), "unknown");
  const std::string mirror = "--extra-index-url https://mirrors.aliyun.com/pypi/simple ";
  EXPECT_EQ(
      dockerfile("FROM python:3.11\nRUN uv pip install --system torch==2.6.0 " + mirror + index),
      "ok");
  EXPECT_EQ(installing("python:3.11", mirror + "torch==2.6.0 flask" + index), "ok");
}

TEST(Image, CondaChoosesABuildOnlyOnItsOwnChannel) {
  const auto with = [](const std::string& words) {
    return dockerfile("FROM continuumio/miniconda3\nRUN conda install python=3.8 " + words,
                      "gpu=A100,driver=580");
  };
  EXPECT_EQ(with("pytorch==1.11.0 cudatoolkit=11.3 -c pytorch"), "ok");
  EXPECT_EQ(with("pytorch==1.11.0 cudatoolkit=10.2 -c pytorch"), "gpu-too-new! Dockerfile:2");
  EXPECT_EQ(with("pytorch==1.11.0 cudatoolkit=11.7 -c pytorch"), "unknown");
  EXPECT_EQ(with("pytorch cudatoolkit=11.3 -c pytorch"), "unknown");
  EXPECT_EQ(with("pytorch==1.11.0 cudatoolkit=11.3 -c conda-forge -c pytorch"), "unknown");
}

TEST(Image, AGpuPackageIsJudgedByTheLibrariesOfItsOwnRelease) {
  const std::string old = "nvidia/cuda:11.8.0-cudnn8-runtime-ubuntu22.04";
  EXPECT_EQ(installing(old, "torch==2.6.0 onnxruntime-gpu==1.15.0 numba"), "ok");
  const std::string text =
      "FROM " + old + "\nRUN pip install torch==2.6.0 onnxruntime-gpu==1.27.0\n";
  EXPECT_EQ(dockerfile(text), "library-missing? The");
  EXPECT_EQ(installing(old, "torch==2.6.0 onnxruntime-gpu==1.15.0 onnxruntime"), "unknown");
  EXPECT_EQ(dockerfile(text + "RUN gpuready fix --yes"), "unknown");
}

TEST(Image, TheBuildContextIsTheFolderThatHasWhatIsCopied) {
  const auto with = [](const std::string& copies) {
    return checked("docker/Dockerfile",
                   {{"docker/Dockerfile", "FROM python:3.12\nCOPY " + copies +
                                              " /\nCOPY . .\nRUN pip install -r requirements.txt"},
                    {".git/HEAD", ""},
                    {"main.py", ""},
                    {"docker/start.py", ""},
                    {"requirements.txt", "torch==2.6.0"},
                    {"docker/requirements.txt", "jax"}});
  };
  EXPECT_EQ(with("main.py"), "ok");
  EXPECT_EQ(with("start.py"), "cpu-only-build! docker/requirements.txt:1");
}

TEST(Image, PackagesFromAnotherStageJoinThoseThatAreThere) {
  const std::string packages = " /usr/local/lib/python3.12/site-packages";
  EXPECT_EQ(dockerfile("FROM python:3.12 AS a\nRUN pip install ninja\nFROM python:3.12\nRUN pip "
                       "install torch==2.6.0\nCOPY --from=a" +
                       packages + packages),
            "ok");
}

TEST(Image, AReleaseBeforeTheTablesIsTooOldWhereTheirFirstOneIs) {
  const std::string text = "FROM tensorflow/tensorflow:1.5.0-gpu-py3";
  EXPECT_EQ(dockerfile(text), "gpu-too-new! Dockerfile:1");
  EXPECT_EQ(dockerfile(text, "gpu=6.1,driver=580"), "unknown");
}

TEST(Image, ASecondPinDoesNotTellWhichPythonItIs) {
  const std::string install = "\nRUN pip install torch==2.6.0";
  EXPECT_EQ(dockerfile("FROM continuumio/miniconda3" + install + install), "unknown");
}

TEST(Image, ATagThatNvidiaNeverPublishedStopsTheBuild) {
  const auto with = [](const std::string& tag) {
    return installing("nvidia/cuda:" + tag, "torch==2.6.0");
  };
  for (const char* tag : {"12.1-runtime-ubuntu22.04", "12.4.1-cudnn8-devel-ubuntu22.04",
                          "12.1.1-cudnn-devel-ubuntu22.04", "12.4.0-cudnn-devel-ubuntu22.04",
                          "11.6.2-base-ubuntu22.04"})
    EXPECT_EQ(with(tag), "release-unknown! Dockerfile:1") << tag;
  EXPECT_EQ(with("12.3.2-cudnn9-devel-ubuntu22.04"), "ok");
  EXPECT_EQ(with("12.1-runtime-ubuntu22.04@sha256:0a"), "ok");
  EXPECT_EQ(dockerfile("FROM tensorflow/tensorflow:latest-gpu-py3"), "gpu-too-new! Dockerfile:1");
}

TEST(Image, UvTakesAnEnvironmentByItsFolder) {
  EXPECT_EQ(dockerfile("FROM ubuntu:24.04\nRUN apt install python3-pip && uv venv a && uv pip "
                       "install -p a --system torch==2.6.0"),
            "ok");
}

TEST(Image, AptHasOnlyTheDistributionsOwnPythons) {
  EXPECT_EQ(dockerfile(kSound + "RUN apt-get install python3.11-dev"), "ok");
  const std::string later = "apt-get install python3.12 python3.12-venv";
  EXPECT_EQ(dockerfile(kSound + "RUN " + later), "python-unsupported! Dockerfile:3");
  EXPECT_EQ(dockerfile(kSound + "RUN add-apt-repository ppa:a/b && " + later), "ok");
}

TEST(Image, LinesThatEndWithCrAloneAreRefused) {
  EXPECT_TRUE(contains(dockerfile(replace_all(kSound, "\n", "\r")), " CR "));
}

TEST(Image, OnlyWellKnownHostsHavePublicRepositories) {
  const auto read = [](const char* address) {
    const auto found = public_repository(test::catalog(), address);
    return found ? join({found->name, found->revision, found->subfolder}, "|") : "none";
  };
  EXPECT_EQ(read("https://github.com/a/b.git"), "github.com/a/b||");
  EXPECT_EQ(read("git+https://gitlab.com/a/b.git@v1/c#egg=d&subdirectory=e/f"),
            "gitlab.com/a/b|v1/c|e/f");
  EXPECT_EQ(read("https://github.com/a/b/archive/refs/tags/v1.2.tar.gz"), "github.com/a/b|v1.2|");
  for (const char* address :
       {"https://git.example/a/b", "https://github.com.example/a/b", "https://me:pw@github.com/a/b",
        "https://github.com@git.example/a/b", "git@github.com:a/b", "file:///a/b",
        "https://github.com/../b", "git+https://github.com/a/b@--help",
        "git+https://github.com/a/b#subdirectory=../c",
        "https://github.com/a/b/releases/download/v1/b-1-py3-none-any.whl"})
    EXPECT_EQ(read(address), "none") << address;
}

TEST(Image, AVariableIsJudgedWhereNoFrameworkIsNamed) {
  EXPECT_EQ(dockerfile("FROM ubuntu\nENV TZ=UTC"), "unknown");
}

TEST(Image, TheBaseHasToHoldWhatTheFrameworkDoesNotBring) {
  const std::string wanted = "tensorflow==2.13.1";
  EXPECT_EQ(installing("nvidia/cuda:11.8.0-cudnn8-devel-ubuntu22.04", wanted), "ok");
  EXPECT_EQ(installing("nvidia/cuda:12.2.2-cudnn8-devel-ubuntu22.04", wanted),
            "library-wrong-major! Dockerfile:2");
  EXPECT_EQ(installing("nvidia/cuda:11.8.0-devel-ubuntu22.04", wanted),
            "library-missing! Dockerfile:2");
  EXPECT_EQ(installing("nvidia/cuda:11.8.0-base-ubuntu22.04", wanted),
            "library-missing! Dockerfile:2");
  EXPECT_EQ(installing("nvidia/cuda:11.8.0-cudnn8-runtime-ubuntu22.04", wanted),
            "libdevice-missing! Dockerfile:2");
  EXPECT_EQ(
      installing("nvidia/cuda:11.8.0-cudnn8-runtime-ubuntu22.04", "tensorflow==2.10.1 'numpy<2'"),
      "ok");
  EXPECT_EQ(installing("nvidia/cuda:12.4.1-cudnn-devel-ubuntu22.04", "tensorflow==2.16.2"),
            "library-wrong-major! Dockerfile:2");
  EXPECT_EQ(installing("python:3.11-slim", wanted), "library-missing! Dockerfile:2");
  EXPECT_EQ(installing("python:3.11-slim", "'tensorflow[and-cuda]==2.19.0'"), "ok");
  EXPECT_EQ(installing("python:3.11-slim", "'tensorflow[and-cuda]==2.21.0'"),
            "library-off-path! Dockerfile:2");
  EXPECT_EQ(installing("nvidia/cuda:11.8.0-base-ubuntu22.04", "torch==2.6.0"), "ok");
  EXPECT_EQ(installing("example.org/ours:1", wanted), "unknown");
}

TEST(Image, ABuildForTheCpuIsFoundHoweverItIsAskedFor) {
  for (const char* words : {"torch --index-url https://download.pytorch.org/whl/cpu",
                            "torch==2.6.0+cpu -f https://download.pytorch.org/whl/torch",
                            "timm --extra-index-url=https://download.pytorch.org/whl/cpu", "jax",
                            "tensorflow-cpu", "tensorflow==1.14.0"})
    EXPECT_EQ(installing(contains(words, "1.14") ? "python:3.7" : "ubuntu:22.04", words),
              "cpu-only-build! Dockerfile:2")
        << words;
  EXPECT_EQ(dockerfile("FROM tensorflow/tensorflow:2.15.0"), "cpu-only-build! Dockerfile:1");
  EXPECT_EQ(installing("python:3.12", "'jax[cuda12]' tensorflow-cpu"), "ok");
  // pip keeps the one that came first.
  EXPECT_EQ(installing("python:3.12",
                       "timm && pip install torch -i https://download.pytorch.org/whl/cpu"),
            "ok");
}

TEST(Image, TheWheelHasToSuitThePythonAndTheTarget) {
  EXPECT_EQ(installing("python:3.12", "torch==1.13.1"), "python-unsupported! Dockerfile:2");
  EXPECT_EQ(installing("python:3.12-alpine", "torch"), "python-unsupported! Dockerfile:2");
  EXPECT_EQ(installing("python:3.12", "torch", "gpu=8.9,driver=535"),
            "driver-too-old! Dockerfile:2");
  EXPECT_EQ(installing("python:3.12", "torch unheard-of", "gpu=8.9,driver=535"),
            "driver-too-old? Dockerfile:2");
  EXPECT_EQ(dockerfile(kSound, "gpu=12.0"), "gpu-too-new! Dockerfile:2");
  EXPECT_EQ(dockerfile(kSound, "gpu=8.9,driver=535"), "ok");
  const std::string later = replace_all(kSound, "12.4.1", "13.0.0");
  EXPECT_EQ(dockerfile(later, "gpu=RTX 4090,driver=535"), "driver-too-old! Dockerfile:1");
  EXPECT_EQ(dockerfile(later, "gpu=8.9,driver=535"), "driver-too-old? Dockerfile:1");
  EXPECT_EQ(dockerfile(later, "gpu=A100,driver=545"), "driver-too-old! Dockerfile:1");
  EXPECT_EQ(dockerfile(later, "gpu=RTX A6000,driver=550"), "ok");
  EXPECT_EQ(dockerfile(later + "ENV NVIDIA_DISABLE_REQUIRE=1", "gpu=RTX 4090,driver=535"), "ok");
  EXPECT_EQ(dockerfile(later, "gpu=A100,driver=535"), "ok");
}

TEST(Image, TheDriverIsTheHostsToBring) {
  EXPECT_EQ(dockerfile(kSound +
                       "RUN apt-get update && \\\n # why\n\n apt-get install -y nvidia-driver-535"),
            "driver-mismatch? Dockerfile:6");
  EXPECT_EQ(dockerfile(kSound + "RUN apt install nvidia-driver-590"),
            "driver-mismatch! Dockerfile:3");
  EXPECT_EQ(dockerfile(kSound + "RUN dnf install cuda-12-4"), "driver-mismatch? Dockerfile:3");
  EXPECT_EQ(dockerfile(kSound + "RUN apt install cuda-toolkit-12-4\n# RUN apt install cuda"), "ok");
  const std::string stubs = "/usr/local/cuda/lib64/stubs";
  const std::string on_path =
      kSound + format_text("ENV LD_LIBRARY_PATH {}:$LD_LIBRARY_PATH\n", stubs);
  const std::string link = format_text("RUN ln -s {0}/libcuda.so {0}/libcuda.so.1", stubs);
  EXPECT_EQ(dockerfile(on_path + link), "driver-stub! Dockerfile:3");
  EXPECT_EQ(dockerfile(on_path + link + format_text(" && make && rm {}/libcuda.so.1", stubs)),
            "driver-stub? Dockerfile:3");
  EXPECT_EQ(dockerfile(kSound + link), "ok");
  EXPECT_EQ(dockerfile(kSound + "ENV A=1 CUDA_VISIBLE_DEVICES=\"\""), "gpu-hidden! Dockerfile:3");
}

TEST(Image, AnExtensionNeedsNvccInItsOwnStage) {
  const std::string extension = "RUN pip install flash-attn --no-build-isolation\n";
  EXPECT_EQ(dockerfile(kSound + extension), "toolchain-missing! Dockerfile:3");
  EXPECT_EQ(dockerfile(kSound + "RUN apt install cuda-nvcc-12-4\n" + extension), "ok");
  EXPECT_EQ(
      dockerfile(kSound +
                 "RUN pip install https://example.org/flash_attn-2.7-cp311-cp311-linux_x86_64.whl"),
      "ok");
  EXPECT_EQ(
      dockerfile(replace_all(replace_all(kSound, "runtime", "devel"), "RUN",
                             "RUN python3 -m venv /opt/venv\nENV PATH=/opt/venv/bin:$PATH\nRUN") +
                 extension + "FROM ubuntu\nCOPY --from=0 /opt/venv /opt/venv"),
      "ok");
}

TEST(Image, StagesArgumentsAndCopiedFilesAreFollowed) {
  const std::string text =
      "ARG CUDA=12.2.2\nFROM nvidia/cuda:${CUDA}-cudnn8-devel-ubuntu22.04 AS Base\nWORKDIR /app\n"
      "FROM base\nCOPY deps/ ./deps/\nRUN --mount=type=cache,target=/c \\\n cd deps && python3 -m "
      "pip install -r all.txt\n";
  Files files = {{"Dockerfile", text},
                 {"deps/all.txt", "-r gpu.txt"},
                 {"deps/gpu.txt", "numpy\ntensorflow==2.13.1"}};
  EXPECT_EQ(checked("Dockerfile", files), "library-wrong-major! deps/gpu.txt:2");
  files["Dockerfile"] =
      "\xEF\xBB\xBF" + replace_all(replace_all(text, "RUN", "run"), "\n", " \r\n");
  EXPECT_EQ(checked("Dockerfile", files), "library-wrong-major! deps/gpu.txt:2");
  files.erase("deps/gpu.txt");
  EXPECT_EQ(checked("Dockerfile", files), "unknown");
  EXPECT_EQ(dockerfile("FROM debian\nRUN <<END\nset -e\npip install jax\nEND\nENV A=1"),
            "cpu-only-build! Dockerfile:4");
  EXPECT_EQ(dockerfile("FROM debian\nRUN [\"pip\", \"install\", \"jax\"]"),
            "cpu-only-build! Dockerfile:2");
  EXPECT_EQ(dockerfile("FROM debian\nRUN if [ $X ]; then pip install jax; fi"), "unknown");
  EXPECT_TRUE(test::matches_snapshot(dockerfile("hello")));
}

TEST(Image, AServiceHasToAskForTheGpuAndForSharedMemory) {
  const auto compose = [](const std::string& more) {
    return checked(
        "compose.yaml",
        {{"Dockerfile", kSound},
         {"compose.yaml",
          "x-gpu: &gpu\n  shm_size: 8g\n  deploy:\n    resources:\n      reservations:\n "
          "       devices:\n          - capabilities: [gpu]\n"
          "services:\n  db:\n    image: postgres\n  train:\n    build: .\n" +
              more}});
  };
  EXPECT_EQ(compose(""),
            "container-without-gpu! compose.yaml:11, shared-memory-low? compose.yaml:11");
  EXPECT_EQ(compose("    gpus: all\n"), "shared-memory-low? compose.yaml:11");
  EXPECT_EQ(compose("    <<: *gpu\n"), "ok");
  EXPECT_EQ(compose("    <<: *gpu\n    environment:\n      - CUDA_VISIBLE_DEVICES=-1\n"),
            "gpu-hidden! compose.yaml:15");
  const std::string name = ".devcontainer/devcontainer.json";
  const auto devcontainer = [&](const std::string& arguments) {
    return checked(
        name, {{"Dockerfile", kSound},
               {name, "{ // ours\n\"build\": {\"dockerfile\": \"../Dockerfile\"},\n\"runArgs\": [" +
                          arguments + "],\n}"}});
  };
  EXPECT_EQ(devcontainer("\"--ipc=host\""), "container-without-gpu! " + name + ":3");
  EXPECT_EQ(devcontainer("\"--ipc=host\", \"--gpus\", \"all\","), "ok");
}

const std::string kOfPyTorch = "FROM pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime\n";

TEST(Image, WhatALaterStepMayCureIsNoError) {
  EXPECT_EQ(dockerfile(kOfPyTorch + "RUN pip install a/flash_attn-2.7-cp311-cp311-linux_x86_64.whl "
                                    "&& pip install flash-attn"),
            "ok");
  EXPECT_EQ(dockerfile(kOfPyTorch + "RUN pip install flash-attn || echo optional"), "ok");
  EXPECT_EQ(
      dockerfile(kOfPyTorch + "RUN pip install -qU torch -i https://download.pytorch.org/whl/cu128",
                 "gpu=12.0"),
      "ok");
  EXPECT_EQ(dockerfile(kOfPyTorch + "RUN pip install vllm", "gpu=12.0"),
            "gpu-too-new? Dockerfile:1");
  EXPECT_EQ(
      dockerfile(
          "FROM debian\nRUN /a/bin/pip install torch -i https://a/whl/cpu && pip install torch"),
      "unknown");
  EXPECT_EQ(installing("debian", "jax jaxlib==0.4.1+cuda$(nvcc -V)"), "unknown");
  EXPECT_EQ(dockerfile(kOfPyTorch + "RUN pip install jax"), "cpu-only-build? Dockerfile:2");
  EXPECT_EQ(installing("python:3.12", "jax && pip install -e '.[cuda]'"), "unknown");
  EXPECT_EQ(dockerfile(replace_all(kSound, "12.4.1", "13.0.0"), "gpu=T4,driver=535"), "ok");
}

TEST(Image, AnInstallThatCannotWorkIsFoundOnItsOwnLine) {
  EXPECT_EQ(installing("python:3.11", "numpy \\\n torch==2.1.0+cu118"),
            "release-unknown! Dockerfile:3");
  EXPECT_EQ(installing("nvidia/cuda:11.8.0-devel-ubuntu22.04", "torch==2.5.1 flash-attn"),
            "toolkit-mismatch? Dockerfile:2");
  EXPECT_EQ(installing("python:3.11", "tensorflow-gpu"), "package-removed! Dockerfile:2");
  EXPECT_EQ(installing("python:3.11", "'tensorflow[cuda]==2.17.0'"),
            "library-missing! Dockerfile:2");
  EXPECT_EQ(installing("python:3.11", "torchvision==0.16.0", "gpu=12.0"),
            "gpu-too-new! Dockerfile:2");
  EXPECT_EQ(dockerfile("FROM ubuntu:24.04\nRUN apt install python3-pip && pip install "
                       "--break-system-packages torch==2.0.1"),
            "python-unsupported! Dockerfile:2");
  EXPECT_EQ(dockerfile("FROM python:3.11\nRUN pip config set global.index-url "
                       "https://a/whl/cpu\nRUN pip install torch"),
            "cpu-only-build! Dockerfile:3");
  EXPECT_EQ(dockerfile(kOfPyTorch + "RUN pip install submodules/simple-knn"),
            "toolchain-missing! Dockerfile:2");
  EXPECT_EQ(installing("python:3.11", "'jax[cuda12]'\nENV JAX_PLATFORMS=cpu"),
            "gpu-hidden! Dockerfile:3");
}

TEST(Image, AServiceBesideOneWithTheGpuMayNotNeedIt) {
  const auto compose = [](const std::string& more) {
    return checked("compose.yml",
                   {{"Dockerfile", kSound},
                    {"compose.yml", "services:\n  train:\n    build: .\n    gpus: all\n" + more}});
  };
  EXPECT_EQ(compose("    ipc: host\n  board:\n    build: .\n"),
            "container-without-gpu? compose.yml:6");
  EXPECT_EQ(compose("    ipc: host\n  app-cpu:\n    build: .\n"), "ok");
  EXPECT_EQ(compose("    shm_size: 64m\n"), "shared-memory-low? compose.yml:2");
  EXPECT_EQ(compose("    ipc: host\n    environment:\n      CUDA_VISIBLE_DEVICES: \"\"\n"),
            "gpu-hidden! compose.yml:7");
  EXPECT_EQ(compose("    ipc: host\n    environment:\n      CUDA_VISIBLE_DEVICES:\n"), "ok");
}

TEST(Image, AnOfficialImageIsJudgedByWhatItHolds) {
  EXPECT_EQ(dockerfile("FROM pytorch/pytorch"), "ok");
  EXPECT_EQ(dockerfile("FROM pytorch/pytorch:latest", "gpu=12.0"), "gpu-too-new! Dockerfile:1");
  EXPECT_EQ(dockerfile("FROM pytorch/pytorch:1.6.0-cuda10.1-cudnn7-devel"),
            "gpu-too-new! Dockerfile:1");
  EXPECT_EQ(dockerfile("FROM pytorch/pytorch:1.9.0-cuda11.1-cudnn8-devel", "gpu=8.6"), "ok");
  EXPECT_EQ(dockerfile("FROM nvcr.io/nvidia/pytorch:23.10-py3"), "ok");
  EXPECT_EQ(dockerfile("FROM tensorflow/tensorflow:2.17.0-gpu"), "ok");
  EXPECT_EQ(dockerfile("FROM tensorflow/tensorflow:2.18.0-gpu"),
            "library-wrong-major! Dockerfile:1");
  EXPECT_EQ(installing("tensorflow/tensorflow:2.18.0-gpu", "'tensorflow[and-cuda]==2.18.0'"), "ok");
  EXPECT_EQ(dockerfile("FROM tensorflow/tensorflow:latest-gpu"), "unknown");
  EXPECT_EQ(dockerfile("FROM nvcr.io/nvidia/pytorch:24.10-py3"), "ok");
  EXPECT_EQ(dockerfile("FROM nvcr.io/nvidia/pytorch:24.10-py3", "gpu=12.0"), "unknown");
  EXPECT_EQ(installing("nvidia/cuda:12.4.1-cudnn-devel-ubuntu22.04", "tensorflow==2.18.0"),
            "cudnn-too-old! Dockerfile:2");
  const std::string local = "--break-system-packages 'jax[cuda12-local]==0.6.2'";
  EXPECT_EQ(installing("nvidia/cuda:12.8.0-cudnn-devel-ubuntu24.04", local),
            "cudnn-too-old! Dockerfile:2");
  EXPECT_EQ(installing("nvidia/cuda:12.8.1-cudnn-devel-ubuntu24.04", local), "ok");
  EXPECT_EQ(installing("python:3.12", "'jax[cuda12_pip]==0.6.2'"), "cpu-only-build! Dockerfile:2");
  EXPECT_EQ(installing("python:3.12", "'jax[cuda12_pip]==0.5.3'"), "ok");
}

TEST(Image, PipRefusesAPythonThatTheSystemManages) {
  const std::string start = "FROM ubuntu:24.04\nRUN apt-get install -y python3-pip python3-venv\n";
  const std::string install = "RUN pip install torch==2.6.0\n";
  EXPECT_EQ(dockerfile(start + install), "externally-managed! Dockerfile:3");
  for (const char* cure :
       {"ENV PIP_BREAK_SYSTEM_PACKAGES=1\n", "RUN rm /usr/lib/python3.12/EXTERNALLY-MANAGED\n",
        "RUN python3 -m venv /v\nENV PATH=\"/v/bin:${PATH}\"\n"})
    EXPECT_EQ(dockerfile(start + cure + install), "ok") << cure;
  EXPECT_EQ(installing("pytorch/pytorch:2.12.0-cuda12.6-cudnn9-runtime", "timm"),
            "externally-managed! Dockerfile:2");
}

TEST(Image, TheShellsOwnRulesDecideWhatIsInstalled) {
  for (const char* lines :
       {"RUN PIP_INDEX_URL=https://a.example/whl/cpu pip install numpy && pip install torch==2.6.0",
        "ARG B=cpu\nRUN B=cu124 && pip install torch==2.6.0 -i https://a.example/whl/$B",
        "RUN <<EOF cat > /notes\npip install jax\nEOF\nRUN pip install torch==2.6.0",
        "ARG GPU=yes\nRUN if [ \"$GPU\" = yes ]; then pip install torch==2.6.0; else pip install "
        "jax; fi"})
    EXPECT_EQ(dockerfile(std::string("FROM python:3.11\n") + lines), "ok") << lines;
  EXPECT_EQ(
      checked("Dockerfile", {{"Dockerfile", "FROM python:3.11\nCOPY . /\nRUN bash install.sh"},
                             {"install.sh", "\npip install jax"}}),
      "cpu-only-build! install.sh:2");
  EXPECT_EQ(dockerfile(kSound + "RUN curl https://a.example/x.sh | bash"), "unknown");
  EXPECT_EQ(dockerfile(kSound + "RUN pip install unheard-of"), "unknown");
  EXPECT_EQ(
      checked("Dockerfile.cpu", {{"Dockerfile.cpu", "FROM python:3.11\nRUN pip install jax"}}),
      "unknown");
}

TEST(Image, AProjectIsInstalledByItsOwnFiles) {
  Files files = {{"pyproject.toml",
                  "[project]\nname = 'a'\ndependencies = "
                  "['torch>=2']\n[project.optional-dependencies]\nold = ['torch==2.4.0']"},
                 {"uv.lock", "[[package]]\nname = 'torch'\nversion = '2.6.0'"}};
  const auto with = [&](const std::string& command) {
    files["Dockerfile"] = "FROM python:3.11\nWORKDIR /app\nCOPY . .\nRUN " + command;
    return checked("Dockerfile", files, "gpu=12.0");
  };
  EXPECT_EQ(with("pip install ."), "ok");
  EXPECT_EQ(with("pip install -e '.[old]'"), "gpu-too-new! pyproject.toml:5");
  EXPECT_EQ(with("uv sync --frozen"), "gpu-too-new! pyproject.toml:3");
  EXPECT_EQ(with("sed -i s/2.6/2.8/ uv.lock && uv sync"), "unknown");
  EXPECT_EQ(with("conda create -n a python=3.11 pytorch=2.4.0 pytorch-cuda=12.1 -c pytorch"),
            "gpu-too-new! Dockerfile:4");
  EXPECT_EQ(with("conda install pytorch"), "unknown");
  EXPECT_EQ(with("pip install '.[old]' || { echo failed; exit 1; }"),
            "gpu-too-new! pyproject.toml:5");
  EXPECT_EQ(with("pip install '.[old]' || true"), "unknown");
  EXPECT_EQ(with("cd / && git clone https://a.example/us/work.git b && pip install b/"), "ok");
  EXPECT_EQ(with("cd / && git clone https://a.example/us/other.git b && pip install b/"),
            "unknown");
  EXPECT_EQ(installing("python:3.10", "torch==2.2.0 && pip install --no-deps xformers==0.0.23"),
            "package-conflict! Dockerfile:2");
  EXPECT_EQ(installing("python:3.10", "torch==2.4.0 -r /elsewhere.txt"), "unknown");
  // It is for 2.1.1.
  EXPECT_EQ(installing("python:3.10",
                       "torch==2.1.0 numpy==1.26.4 && pip install --no-deps xformers==0.0.23"),
            "ok");
  files["Dockerfile"] =
      "FROM python:3.11 AS for-amd64\nFROM for-$TARGETARCH\n"
      "COPY pyproject.toml pyproject.toml\nCOPY uv.lock .\nRUN pip install '.[old]'";
  EXPECT_EQ(checked("Dockerfile", files, "gpu=12.0"), "gpu-too-new! pyproject.toml:5");
  EXPECT_EQ(
      installing("python:3.7",
                 "https://download.pytorch.org/whl/cpu/torch-1.0.0-cp37-cp37m-linux_x86_64.whl"),
      "cpu-only-build! Dockerfile:2");
}

TEST(Image, TheSystemAndTheExtraChooseAmongAProjectsIndexes) {
  const auto with = [](const std::string& sources, const std::string& command) {
    std::string project =
        "[project]\nname = 'a'\ndependencies = ['torch']\n"
        "[project.optional-dependencies]\ncpu = ['torch']\ncu126 = ['torch']\ncu128 = ['torch']\n"
        "[tool.uv.sources]\ntorch = [" +
        sources + "]\n";
    std::string lock = "[[package]]\nname = 'torch'\nversion = '2.8.0'\n";
    for (const std::string build : {"cpu", "cu126", "cu128"}) {
      project += format_text(
          "[[tool.uv.index]]\nname = '{0}'\nexplicit = true\n"
          "url = 'https://download.pytorch.org/whl/{0}'\n",
          build);
      lock += format_text("[[package]]\nname = 'torch'\nversion = '2.8.0+{}'\n", build);
    }
    return std::string(
        before(checked("Dockerfile",
                       {{"pyproject.toml", project},
                        {"uv.lock", lock},
                        {"Dockerfile", "FROM python:3.11\nCOPY . .\nRUN " + command}},
                       "gpu=12.0"),
               " "));
  };
  const std::string by_extra =
      "{index = 'cpu', extra = 'cpu'}, {index = 'cu126', extra = 'cu126'}, "
      "{index = 'cu128', extra = 'cu128'}";
  EXPECT_EQ(with(by_extra, "uv sync --extra cu128"), "ok");
  EXPECT_EQ(with(by_extra, "uv sync --extra cu126"), "gpu-too-new!");
  EXPECT_EQ(with(by_extra, "uv sync --extra cpu"), "cpu-only-build!");
  EXPECT_EQ(with(by_extra, "uv sync --all-extras"), "unknown");
  const std::string for_mac = "{index = 'cpu', marker = \"sys_platform == 'darwin'\"}";
  EXPECT_EQ(with(for_mac, "uv sync"), "ok");
  EXPECT_EQ(with(for_mac, "uv pip install --system ."), "ok");
}

TEST(Image, AGpuPackageNeedsTheLibrariesOfItsOwnCuda) {
  const auto with = [](const std::string& base, const std::string& packages) {
    return installing(base, packages + " ctranslate2==4.9.5");
  };
  EXPECT_EQ(with("python:3.11", "torch==2.8.0"), "ok");
  EXPECT_TRUE(with("python:3.11", "torch==2.12.0").starts_with("library-missing"));
  EXPECT_EQ(with("nvidia/cuda:12.6.3-runtime-ubuntu22.04", "torch==2.12.0"), "ok");
  EXPECT_EQ(installing("python:3.11", "torch==2.8.0 faster-whisper"), "unknown");
  EXPECT_EQ(installing("python:3.11", "torch==2.12.0 onnxruntime==1.23.2 numba"), "ok");
  EXPECT_NE(installing("python:3.11", "torch==2.12.0 onnxruntime-gpu==1.23.2"), "ok");
}

TEST(Image, AServiceIsPutTogetherAsComposeDoesIt) {
  const std::string image =
      "    image: pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime\n    ipc: host\n";
  const std::string plain = "services:\n  a:\n" + image;
  const std::string gpu = "services:\n  a:\n    gpus: all\n";
  const auto compose = [](const Files& files) { return checked("compose.yaml", files); };
  EXPECT_EQ(compose({{"compose.yaml", plain}}), "container-without-gpu! compose.yaml:2");
  EXPECT_EQ(compose({{"compose.yaml", plain}, {"compose.override.yml", gpu}}), "ok");
  EXPECT_EQ(
      checked("compose.override.yml", {{"compose.yaml", plain}, {"compose.override.yml", gpu}}),
      "ok");
  EXPECT_EQ(compose({{"compose.yaml", gpu + image},
                     {"compose.override.yml", "services:\n  a:\n    gpus: !reset null"}}),
            "container-without-gpu! compose.yaml:2");
  EXPECT_EQ(compose({{"compose.yaml", plain + "    extends: {file: b/c.yml, service: a}"},
                     {"b/c.yml", gpu}}),
            "ok");
  EXPECT_EQ(compose({{"compose.yaml", plain + "    extends: {file: absent.yml, service: a}"}}),
            "container-without-gpu? compose.yaml:2");
  EXPECT_EQ(compose({{"compose.yaml", "include: [b/c.yml]"},
                     {"b/c.yml", gpu + "    ipc: host\n    build: ."},
                     {"b/Dockerfile", kSound}}),
            "ok");
  EXPECT_EQ(compose({{"compose.yaml", gpu + image + "    environment: [CUDA_VISIBLE_DEVICES=-1]"},
                     {"compose.override.yml",
                      "services:\n  a:\n    environment: {CUDA_VISIBLE_DEVICES: 0}"}}),
            "ok");
  EXPECT_EQ(compose({{"compose.yaml", gpu + image + "    env_file: [{path: a.env}]"},
                     {"a.env", "CUDA_VISIBLE_DEVICES=-1"}}),
            "gpu-hidden! a.env");
  EXPECT_EQ(compose({{"compose.yaml", plain + "    deploy: {resources: {reservations: {devices: "
                                              "[{capabilities: [compute]}]}}}"}}),
            "ok");
  EXPECT_EQ(compose({{"compose.yaml", plain + "    devices: [nvidia.com/gpu=all]"}}), "ok");
  EXPECT_EQ(compose({{"compose.yaml", plain + "    devices: [/dev/nvidia0]"}}),
            "container-without-gpu! compose.yaml:2");
  EXPECT_EQ(compose({{"compose.yaml", plain + "    runtime: nvidia"}}), "ok");
  EXPECT_EQ(compose({{"compose.yaml", "services:\n  a: {build: ., ipc: host, runtime: nvidia}"},
                     {"Dockerfile", "FROM python:3.12\nRUN pip install torch==2.8.0"}}),
            "container-without-gpu! compose.yaml:2");
  EXPECT_EQ(compose({{"compose.yaml", "on: push\njobs: {}"}}), "unknown");
}

TEST(Image, NoSecretIsQuoted) {
  for (const char* text :
       {"FROM debian\nARG GIT_TOKEN=hunter2\nRUN pip install $GIT_TOKEN/$REF",
        "FROM debian\nRUN pip install -r https://bob:hunter2@host/r.txt?key=hunter2",
        "FROM alpine\nRUN pip install 'torch @ https://bob:hunter2@host/torch.whl'"}) {
    MemoryMachine machine;
    machine.write("/work/Dockerfile", text);
    const Report report =
        check_container_file(machine, Path("/work/Dockerfile"), all_frameworks(test::catalog()), {})
            .value();
    const std::string json = output_as_json({.report = report});
    EXPECT_TRUE(contains(json, "installs") && !contains(json, "hunter2")) << json;
  }
}

TEST(ContainerHost, EachStepOfTheWayInIsChecked) {
  MemoryMachine machine;
  machine.variables["PATH"] = "/usr/bin";
  const auto subject = [&] {
    const Findings findings = check_container_host(machine, true);
    return findings.empty() ? "" : findings.front().subjects.at(0);
  };
  machine.write("/usr/bin/docker");
  EXPECT_EQ(subject(), "");
  machine.write("/sys/module/nvidia/version", "580.65.06");
  EXPECT_EQ(subject(), "nvidia-container-toolkit");
  EXPECT_EQ(check_container_host(machine, false).at(0).severity, Severity::Note);
  machine.write("/usr/bin/nvidia-ctk");
  EXPECT_EQ(subject(), "/etc/cdi");
  machine.write("/usr/bin/nvidia-container-runtime-hook");
  EXPECT_EQ(subject(), "/etc/docker/daemon.json");
  machine.write("/etc/docker/daemon.json", R"({"runtimes": {"nvidia": {}}})");
  EXPECT_EQ(subject(), "");
  const std::string cdi = "kind: nvidia.com/gpu\nmounts:\n- hostPath: /usr/lib64/libcuda.so.";
  machine.write("/etc/cdi/nvidia.yaml", cdi + "570.1");
  EXPECT_EQ(subject(), "/etc/cdi/nvidia.yaml");
  machine.write("/var/run/cdi/nvidia.yaml", cdi + "580.65.06");
  machine.write("/usr/lib64/libcuda.so.580.65.06");
  EXPECT_EQ(subject(), "");
}

TEST(Root, NoLinkLeadsOutOfIt) {
  MemoryMachine outside;
  outside.write("/etc/name", "outer");
  outside.write("/etc/only-outside");
  outside.write("/r/etc/name", "inner");
  outside.add_link("/r/absolute", "/etc");
  outside.add_link("/r/etc/climbing", "../../../etc/name");
  outside.add_link("/r/broken", "/etc/only-outside");
  outside.add_link("/r/loop", "/loop");
  const UnpackedImageMachine inside(outside, Path("/r"), {});
  for (const char* path :
       {"/absolute/name", "/etc/climbing", "/../etc/name", "/absolute/../etc/name"})
    EXPECT_EQ(inside.text(Path(path)), "inner") << path;
  EXPECT_EQ(inside.info(Path("/broken")).kind, FileInfo::Kind::BrokenLink);
  EXPECT_EQ(inside.info(Path("/loop")).kind, FileInfo::Kind::LinkLoop);
}

TEST(Dnf, ItsTableSaysWhatComesAndGoes) {
  const auto transaction =
      parse_dnf_simulation(
          " Package  Arch\n=====\nInstalling:\n cuda-toolkit-12-5\n          x86_64 12.5 cuda 1 k\n"
          "     replacing  old.x86_64 1\nInstalling dependencies:\n a noarch 1 cuda 1 "
          "k\nUpgrading:\n b noarch 2 cuda 1 k\n\n"
          "Transaction Summary:\n Installing: 2 packages\n")
          .value();
  EXPECT_EQ(transaction.added, (Strings{"cuda-toolkit-12-5", "a"}));
  EXPECT_EQ(transaction.upgraded, Strings{"b"});
  EXPECT_EQ(transaction.removed, Strings{"old.x86_64"});
  EXPECT_FALSE(parse_dnf_simulation("Error: Unable to find a match"));
}

}  // namespace
}  // namespace gpuready
