#include "fuzz/targets.h"

#include <cstdlib>

#include "analysis/diagnose/libraries/compiler_files.h"
#include "analysis/explain/explain.h"
#include "analysis/explain/signatures.h"
#include "analysis/image/container_files.h"
#include "analysis/project/project.h"
#include "analysis/resolve/manifest.h"
#include "analysis/resolve/resolution_report.h"
#include "analysis/resolve/spec.h"
#include "analysis/targets/jupyter_kernels.h"
#include "analysis/verify/reply.h"
#include "change/apply/stored_tables.h"
#include "foundation/base/quoting.h"
#include "foundation/base/utf16.h"
#include "foundation/formats/apt.h"
#include "foundation/formats/elf.h"
#include "foundation/formats/installer_files.h"
#include "foundation/formats/line_filter.h"
#include "foundation/formats/loader_cache.h"
#include "foundation/formats/option_lists.h"
#include "foundation/formats/pe.h"
#include "foundation/formats/pylock.h"
#include "foundation/formats/settings.h"
#include "foundation/formats/wsl.h"
#include "foundation/formats/yaml.h"
#include "frameworks/all.h"
#include "frameworks/pytorch/parts.h"
#include "frameworks/tensorflow/build/build_recipe.h"
#include "frameworks/tensorflow/build/progress.h"
#include "frameworks/tensorflow/build_facts.h"
#include "frameworks/tensorflow/tensorflow.h"
#include "model/catalog/embedded.h"
#include "model/catalog/gpus.h"
#include "model/journal/backup_list.h"
#include "model/journal/outside_store.h"
#include "model/journal/run.h"
#include "model/python/import_path.h"
#include "model/python/package_files.h"
#include "report/comparison/comparison.h"
#include "report/recording/aliases.h"
#include "report/recording/path_aliases.h"
#include "report/recording/recording.h"
#include "report/render/json.h"
#include "report/render/text.h"
#include "support/fixtures.h"
#include "support/installs.h"

namespace gpuready::test {
namespace {

void promise(bool kept) {
  if (!kept) std::abort();
}

void fuzz_elf(std::string_view input) {
  BytesInMemory source(input);
  read_gpu_code(source);
  read_nvcc_kernels(source);
  find_library_names(source);
  find_constant(source, "release ", 32);
  const auto reader = ElfReader::open(source);
  if (!reader) return promise(!reader.error().detail.empty());
  for (const std::string& library : reader->file().needed) reader->imports_from(library);
  reader->open_imports({"p"});
  promise(reader->bytes_of("provider_version", 4).value_or("").size() <= 4);
}

void fuzz_pe(std::string_view input) {
  BytesInMemory source(input);
  read_gpu_code(source);
  read_nvcc_kernels(source);
  find_library_names(source);
  find_constant(source, "release ", 32);
  const auto reader = PeReader::open(source);
  if (!reader) return promise(!reader.error().detail.empty());
  if (!reader->file().needed.empty()) reader->imports_from(reader->file().needed.front());
  promise(reader->bytes_of("provided", 4).value_or("").size() <= 4);
}

void fuzz_wsl(std::string_view input) {
  for (const WslDistribution& each : parse_wsl_list(decoded_wsl_output(input)))
    promise(shell_word(each.name) == each.name && each.name[0] != '-');
  promise(parse_wsl_settings(input).megabytes.value_or(0) >= 0);
  wsl_conf_disables_gpu(input);
  const std::string text = from_utf16_bytes(input);
  promise(from_utf16(to_utf16(text)) == text);
  to_utf16(input);
}

void fuzz_loader_cache(std::string_view input) {
  const auto cache = LdSoCache::parse(std::string(input));
  if (cache) promise(cache->find("libz.so.1", "x86_64", {"x86-64-v3"}) != "");
}

void fuzz_requirement(std::string_view input) {
  Version::find_in(input);
  if (const auto version = Version::parse(input))
    promise(Version::parse(version->text()) == version);
  for (const Requirement& requirement : requirements_in_metadata(input)) {
    marker_holds(requirement.marker, {{"python_version", "3.11"}, {"extra", ""}});
    promise(!requirement.range.allows({1, 2}) || requirement.range.overlaps({}));
  }
}

void fuzz_text(std::string_view input) {
  promise(percent_decoded(percent_encoded(input)) == input);
  percent_decoded(input);
  const std::string shown = printable(input);
  promise(is_utf8(shown) && !contains(shown, "\x1b"));
  // An escaped tab joins two words, which may then look like an address with a secret.
  promise(has_secret(shown) || printable(shown) == shown);
  promise(origin_of(input).size() <= input.size());
  for (const PathFlavour flavour : {PathFlavour::Posix, PathFlavour::Windows}) {
    const Path path(input, flavour);
    promise(!path.is_absolute() || path.normal().is_absolute());
    path.seen_from(path.parent() / "other");
  }
}

void fuzz_driver_reply(std::string_view input) {
  promise(parse_driver_reply(input).gpus.size() <= lines(input).size());
  promise(parse_reply(input).details.size() <= lines(input).size());
}

void fuzz_settings(std::string_view input) {
  promise(KeyValueSettings::from_assignments(input)["home"].size() <= input.size());
  promise(KeyValueSettings::from_defines(input)["TF_CUDA_VERSION"].size() <= input.size());
  tensorflow::build_info_entry(input, "is_cuda_build");
  pytorch::value_in_version_file(input, "cuda");
  cuda_data_dir_in(input);
  const KernelSet kernels = parse_kernel_set(input);
  promise(parse_kernel_set(text_of(kernels)) == kernels);
  const auto hook = parse_hook_module(input, Path(kSite));
  promise(!hook || !hook->package.empty());
}

void fuzz_journal(std::string_view input) {
  const Path root("/venv");
  const auto run = run_from_json(input, root);
  if (!run) return;
  for (const Step& step : run->steps) {
    const auto* change = std::get_if<PathContentChange>(&step.action);
    promise(change == nullptr || change->path.normal().is_in(root));
  }
  promise(run_from_json(run_to_json(*run, root), root).has_value());
}

void fuzz_kept_list(std::string_view input) {
  const Path root("/venv");
  const auto list = backup_list_from_json(input, root);
  if (!list) return;
  for (const FileStateInBackupIndex& entry : list->written)
    promise((root / entry.path).normal().is_in(root));
  promise(backup_list_from_json(backup_list_to_json(*list), root).has_value());
}

void fuzz_yaml(std::string_view input) {
  const auto root = parse_yaml(input);
  if (!root) return promise(!root.error().message.empty());
  for (const YamlNode& child : root->children) promise(child.line > 0);
}

void fuzz_pylock(std::string_view text) {
  const auto packages = parse_pylock(text);
  if (packages && parse_pylock(as_pylock(*packages)).value().size() != packages->size())
    std::abort();
}

// Tables that pass the check must be safe to use.
void fuzz_tables(std::string_view text) {
  const Catalog own(embedded::catalog());
  PackedTables packed = check_tables_file(own, std::string(text), "tables.toml");
  if (!packed.errors.empty()) return;
  const Catalog renewed(embedded::catalog(), std::move(packed.bytes));
  promise(gpu_model_with(renewed, 89).capability == 89);
}

void fuzz_package_files(std::string_view input) {
  for (const WheelRecordEntry& entry : parse_record(input)) promise(!entry.path.empty());
  if (const auto origin = parse_direct_url(input))
    promise(parse_direct_url(direct_url_as_json(*origin)).value().url == origin->url);
}

void fuzz_installer_files(std::string_view input) {
  PipOptions options;
  read_pip_section(input, "global", options);
  promise(options.size() <= lines(input).size());
  for (const std::string& channel : channels_in_condarc(input)) promise(!channel.empty());
  parse_uv_settings(input, false);
  day_of_exclude_newer(input, "2027-01-01");
  pth_lines(input, {3, 13});
}

void fuzz_outside_journal(std::string_view input) {
  const auto record = run_from_json(input, {});
  if (record) promise(run_from_json(run_to_json(*record, {}), {}).has_value());
}

// What a user types for resolve and setup, and then the choice itself.
void fuzz_spec(std::string_view input) {
  const Strings fields = split(input, "\n");
  const Framework* named = framework_in_spec(fields.front(), all_frameworks(catalog()));
  const Framework& framework = named == nullptr ? tensorflow::framework(catalog()) : *named;
  std::string spec = fields.front();
  const Strings companions = take_companions(spec, framework).value_or(Strings());
  ReleaseQuery query{
      &framework, parse_spec(spec, framework).value_or(VersionRange()),
      parse_target(catalog(), fields.back(), TargetOs::Linux).value_or(TargetMachine())};
  query.companions = companions;
  if (const auto wheel = WheelName::parse(fields[fields.size() / 2])) query.wheels = {*wheel};
  const ReleaseResolution resolution = resolve(query);
  promise(!report_of(resolution, query, "", "").headline.text().empty());
  if (!resolution.conflict) {
    promise(query.versions.allows(resolution.build.value().version));
    promise(contains(manifest_for(resolution, query, "conda").value_or(""), framework.module()));
  }
}

void fuzz_report(std::string_view input) {
  const auto report = recording::replay(input, all_frameworks(catalog()), {.with_details = true});
  promise(!report || !contains(report_as_text(*report, {}), "\x1b"));
  ReportComparer comparison(all_frameworks(catalog()));
  comparison.add("empty", {});
  comparison.add(
      "input", recording::read_for_comparison(input, all_frameworks(catalog())).value_or(Report()));
  promise(!contains(report_as_text(comparison.report(true), {}), "\x1b"));
}

// As a kernel.json, and as a text to redact.
void fuzz_kernel(std::string_view input) {
  MemoryMachine machine;
  machine.write("/kernel.json", std::string(input));
  static_cast<void>(read_kernel(machine, {"name", Path("/kernel.json")}));
  recording::PrivateNameRedactor aliases(recording::PrivateNameRedactor::MatchScope::Anywhere,
                                         false);
  aliases.learn_from(input);
  aliases.learn_identity({"lovelace"}, {});
  promise(!contains(lower(aliases.hidden(input)), "lovelace"));
  recording::PathRedactor paths(PublicNameAllowlist(catalog(), ""), false);
  paths.learn(input);
  paths.revealed(paths.hidden(input));
  promise(!contains(
      paths.hidden(format_text("{}\n/babbage/", replace_all(lower(input), "babbage", ""))),
      "/babbage/"));
}

void fuzz_recipe(std::string_view input) {
  const auto recipe = recipe_from_json(input);
  if (recipe) promise(recipe_from_json(recipe_to_json(*recipe)) == *recipe);
}

// As each file of a source tree, as --capabilities and as Bazel's output.
void fuzz_source_tree(std::string_view input) {
  MemoryMachine machine;
  for (const char* file :
       {"configure.py", ".bazelrc", ".bazelversion", ".git/HEAD", ".git/packed-refs",
        "tensorflow/tf_version.bzl", "tensorflow/tools/pip_package/BUILD",
        "third_party/gpus/cuda/hermetic/cuda_redist_versions.bzl"})
    machine.write(format_text("/src/{}", file), std::string(input));
  const auto tree = read_source_tree(machine, Path("/src"));
  promise(!tree || tree->version.known());
  if (const auto capabilities = parse_capabilities(catalog(), input))
    promise(parse_capabilities(catalog(), capabilities_as_text(*capabilities)) == *capabilities);
  BazelProgressParser progress;
  progress.feed(input);
  promise(printable(progress.text()) == progress.text());
}

void fuzz_apt(std::string_view input) {
  packages_in_dpkg_status(input);
  addresses_in_deb822(input);
  for (const std::string& name : parse_dnf_simulation(input).value_or(AptTransaction()).added)
    promise(name[0] != '-');
  for (const std::string& name : parse_apt_simulation(input).added) promise(name[0] != '-');
  for (const AptSource& source : parse_apt_sources(input))
    promise(source.line >= 1 && source.line <= std::ssize(lines(input)));
}

// The small text formats, through doctor itself. The first byte chooses the file or variable.
void fuzz_machine_files(std::string_view input) {
  static const Strings places = {kSite + "/_gpuready.py",
                                 kCudaConfig,
                                 kCore + "/python/platform/build_info.py",
                                 kCore + "/core/framework/attr_value_pb2.py",
                                 kSite + "/extra.pth",
                                 kSite + "/tensorflow-2.19.0.dist-info/WHEEL",
                                 "/venv/pyvenv.cfg",
                                 "/etc/ld.so.conf",
                                 "/etc/os-release",
                                 "/home/ada/.bashrc",
                                 "/proc/cpuinfo",
                                 "/proc/driver/nvidia/version",
                                 "XLA_FLAGS",
                                 "LD_LIBRARY_PATH"};
  if (input.empty()) return;
  static const LinuxMachine sound;
  LinuxMachine machine = sound;
  machine.drop_from_runpath("cufft");
  machine.write(kSite + "/gpuready.pth", "import _gpuready\n");
  machine.variables["CUDA_VISIBLE_DEVICES"] = "7";
  machine.driver_unhidden = machine.driver;
  machine.fail_init(100);
  const std::string& place = places[static_cast<unsigned char>(input[0]) % places.size()];
  (place.starts_with('/') ? machine.write(place).text : machine.variables[place]) = input.substr(1);
  if (!find_python(machine, std::nullopt)) return;
  const Report report = machine.report();
  promise(!contains(report_as_text(report, {}), "\x1b") &&
          !output_as_json({.report = report}).empty());
}

// As each file of somebody else's project. The first byte chooses which.
void fuzz_project(std::string_view input) {
  static const Strings names = {"train.py",         "train.sh",        "train.bat",      "a.ipynb",
                                "requirements.txt", "environment.yml", "pyproject.toml", "Pipfile",
                                "Pipfile.lock",     "uv.lock",         "setup.cfg",      "setup.py",
                                "pixi.toml",        "README.md"};
  if (input.empty()) return;
  MemoryMachine machine;
  machine.write("/work/" + names[static_cast<unsigned char>(input[0]) % names.size()],
                std::string(input.substr(1)));
  const auto project = read_project(machine, Path("/work"), all_frameworks(catalog()), {});
  if (!project) return promise(!project.error().message.empty());
  // Nothing may become an option of the installer.
  for (const ProjectRequirement& each : project->manifest.wanted)
    promise(!each.requirement.name.starts_with('-') && !each.requirement.url.starts_with('-'));
}

Strings project_seeds() {
  Strings seeds = {
      // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): long seeds go over two lines
      "import os, torch as t\nfrom . import (a,\n b)\ndef main():\n\tif x: "
      "os.environ.update({'XLA_FLAGS': f'{a}'})\n'''\\''''\nx.to('cuda:1').cuda(2)",
      "A=${B:-'1'} env C=\"$(d)\" python -m a \\\n && cd x | y\ncat <<E\nE\nif a; then export "
      "XLA_FLAGS; fi # z",
      "set \"XLA_FLAGS=%1\"\r\n$env:A = 'b'\r\nif a (python train.py)",
      R"({"cells": [{"cell_type": "code", "source": ["%env XLA_FLAGS=1\n", "import jax"]}]})",
      "-i https://a/b\ntorch[a]>=1,<3 ; os_name == 'nt' \\\n --hash=x\n-e git+https://a/b#egg=c\nd "
      "@ file:///e\n-r requirements.txt",
      "dependencies:\n- python=3.9\n- a::pytorch=2.1=b # c\n- pip:\n  - 'jax'\nx: [a, {b: c}]\n",
      "[project]\nname = 'a'\ndependencies = ['jax']\n[tool.poetry.dependencies]\nb = {version = "
      "'^1.2', extras = ['c']}\n[tool.uv.sources]\njax = {git = 'https://a/b'}",
      "[packages]\ntorch = {version = '==2.1'}\n[requires]\npython_version = '3.9'",
      R"({"default": {"torch": {"version": "==2.1.2", "markers": "a"}}})",
      "[[package]]\nname = 'torch'\nversion = '2.4.1'\nsource = {git = 'https://a/b#c'}",
      "[options]\ninstall_requires =\n  torch\npython_requires = >=3.8",
      "A = ['torch']\nsetup(name='a', install_requires=A + ['b'])",
      "[workspace]\nchannels = ['a']\n[dependencies]\npytorch = '>=2,<3|4'\n[pypi-dependencies]\nb "
      "= '*'",
      "Run `pip install -U 'a>=1' -r b.txt`\n```\n$ conda create -n a python=3.8 b=1=c \\\n -c d "
      "&& python train.py\n```"};
  for (std::size_t index = 0; index < seeds.size(); ++index)
    seeds[index].insert(0, 1, static_cast<char>(index));
  seeds.emplace_back(
      "\1f() { local A=$1; [ $A = cpu ] && return; }\nfor B in \"$@\"; do case $B in a|b) f;; *) "
      "(set -a; . train.sh);; esac; done\n"
      "while read C; do : ${D:=`e`} $((1)); done <<< x\nA=(1) timeout -s 9 1 env -u B python "
      "train.py 2>&1");
  return seeds;
}

void fuzz_image(std::string_view input) {
  for (const char* name : {"/work/Dockerfile", "/work/compose.yml", "/work/devcontainer.json"}) {
    MemoryMachine machine;
    machine.write(name, std::string(input));
    const auto report = check_container_file(machine, Path(name), all_frameworks(catalog()), {});
    promise(report ? !contains(report_as_text(*report, {}), "\x1b")
                   : !report.error().message.empty());
  }
}

// Each line up to an empty one is a word of the command, and the rest is its input.
void fuzz_line_filter(std::string_view input) {
  const auto filter = LineFilter::parse(split(before(input, "\n\n"), "\n"));
  const auto output = filter ? filter->apply(after(input, "\n\n")) : std::nullopt;
  if (output) promise(split(*output, "\n").size() >= split(after(input, "\n\n"), "\n").size());
}

void fuzz_option_lists(std::string_view input) {
  for (const auto& options : {parse_dashed_options(input), parse_colon_options(input)}) {
    for (const WrittenOption& each : options)
      promise(!each.text.empty() && contains(input, each.text) && contains(each.text, each.name));
  }
}

Strings image_seeds() {
  return {
      ("FROM python:3.12\nCOPY . .\nRUN git clone -b a https://github.com/b/c && cd c && git "
       "checkout d && "
       "echo e >> f; cat f | grep -v g > h && pip install -r h "
       "git+https://github.com/i/j@k#subdirectory=l || pip install ."),
      ("ARG A=12.4.1\nFROM nvidia/cuda:${A:-1}-runtime AS b\nCOPY . /a\nENV B=$A C=\"d\"\nRUN "
       "--mount=target=/e \\\n pip "
       "install -r /a/f 'jax[cuda12]' -i g/whl/cu118 && conda install -c h pytorch\nFROM b\nCOPY "
       "--from=0 /venv /\nRUN <<E\napt install cuda\nE"),
      ("FROM ubuntu:24.04\nSHELL [\"conda\", \"run\", \"-n\", \"a\"]\nRUN uv venv -p 3.11 /v && . "
       "/v/bin/activate && uv sync --extra b; "
       "sudo bash -c 'ln -s python3.9 python' && update-alternatives --set python3 c && poetry "
       "install -E d && make"),
      ("include: [compose.yml, {path: [a]}]\nservices:\n  a: !override {extends: b, env_file: "
       "[{path: c}]}\n  b: {build: ., gpus: !reset []}"),
      ("x: &a\n  gpus: all\nservices:\n  b:\n    <<: *a\n    image: "
       "pytorch/pytorch:2.6.0-cuda12.4\n    build: {args: [C=1]}\n    environment: [D=$E]"),
      R"({"image": "tensorflow/tensorflow:2.15.0-gpu", /* a */ "runArgs": ["\"",], "containerEnv": {"B": "c"}})"};
}

void fuzz_log(std::string_view input) {
  const auto report = explain_text(input, tensorflow::framework(catalog()));
  if (report)
    promise(!contains(report_as_text(*report, {}), "\x1b") && report->findings.size() < 20);
}

Strings log_seeds() {
  Strings seeds = {R"({"cells": [{"outputs": [{"traceback": ["\u001b[0mImportError: a\n"]}]}]})",
                   std::string("\xff\xfe"
                               "a\0\x3d\xd8\0\xde",
                               8),
                   "> #1 0.5 \x1b[31m2024-01-01T00:00:00.0Z web-1  | [W 1 App] text\r\n"};
  for (const LogSignature& signature : signatures(catalog()))
    seeds.push_back(join(signature.row.list("sample"), "\n"));
  return seeds;
}

Strings machine_file_seeds() {
  const Strings texts = {
      sample("hook-1.py"),
      "#define TF_CUDA_VERSION \"10.0\"\n#define TF_CUDA_CAPABILITIES CudaVersion(\"3.5\")\n",
      "{'cuda_compute_capabilities': ['sm_35', 'compute_70'], 'is_cuda_build': True}",
      "# Protobuf Python Version: 6.31.1\nValidateProtobufRuntimeVersion",
      "../x\nimport os\n",
      "Tag: cp312-cp312-linux_x86_64\n",
      "home = /opt/python/bin\nversion_info = 3.11.7\n",
      "include /etc/*.conf\n/usr/lib # x\n",
      "ID=\"rocky\"\nID_LIKE='rhel fedora'\n",
      "export CUDA_VISIBLE_DEVICES=\"7\"\nset -x CUDA_VISIBLE_DEVICES $n\n",
      "x\nflags : fpu avx\n",
      "NVRM version: 550.54.15\n",
      "--xla_gpu_cuda_data_dir='/a b'",
      "$ORIGIN/../${LIB}::/x;."};
  Strings seeds;
  for (const std::string& text : texts) seeds.push_back(static_cast<char>(seeds.size()) + text);
  return seeds;
}

}  // namespace

std::vector<FuzzTarget> fuzz_targets() {
  return {
      {"elf",
       fuzz_elf,
       {built_fixture("libprovider.so"), built_fixture("libprovider_sysv.so"),
        built_fixture("libuser.so")}},
      {"pe", fuzz_pe, {small_dll()}},
      {"wsl",
       fuzz_wsl,
       {as_utf16_bytes("  NAME STATE VERSION\r\n* Ubuntu Stopped 2\r\n"), "[wsl2]\nmemory=4GB\n"}},
      {"loader_cache", fuzz_loader_cache, {small_loader_cache()}},
      {"requirement",
       fuzz_requirement,
       {"1!2.16.1rc0.post1.dev2+x",
        "Requires-Dist: a[b] (>=1,<2.0dev,!=1.1.*) ; (python_version < '3.12' or os_name in \"x\") "
        "and extra == ''\n"}},
      {"text",
       fuzz_text,
       {"/a/../é%41\x1b", R"(C:\a\..\b)", "(https://a:b@c/t/d/e?f=g#h=i), j:k@l.m"}},
      {"driver_reply",
       fuzz_driver_reply,
       {"gpuready:cuda 12040\ngpuready:init 0\ngpuready:gpu 89 64 24564 RTX\ngpuready:free 0 "
        "9\ngpuready:done \ngpuready:details x\n"}},
      {"journal", fuzz_journal, {sample("journal-1.json"), sample("journal-4.json")}},
      {"kept_list", fuzz_kept_list, {sample("kept-1.json")}},
      {"tables", fuzz_tables, {sample("tables-1.toml")}},
      {"yaml", fuzz_yaml, {"a: &a {b: [1, ~]}\nc:\n  <<: [*a]\n  d: |\n    e\n"}},
      {"pylock",
       fuzz_pylock,
       {"[[packages]]\nname = 'A_b'\nversion = '1.0'\n"
        "wheels = [{url = 'u', size = 3, upload-time = 2026-01-02T03:04:05Z}]\n"}},
      {"package_files",
       fuzz_package_files,
       {"\"a,\"\"b\",sha256=c,1\r\nd,,\n",
        R"({"url": "file:///a", "dir_info": {"editable": true}})"}},
      {"installer_files",
       fuzz_installer_files,
       {"[global]\r\nindex_url = https://a/b\nfind-links:\n  x\n  y\n",
        "channels:\n  - a # b\nx: [c]\n",
        "no-index = true\n[[index]]\nurl = 'a'\ndefault = true\n[pip]\ntarget = 'b'\n"}},
      {"outside_journal",
       fuzz_outside_journal,
       {sample("setup-1.json"), sample("setup-2.json"), sample("journal-3-outside.json"),
        sample("journal-4-outside.json")}},
      {"report", fuzz_report, {sample("report-1.json"), sample("report-3.json")}},
      {"kernel",
       fuzz_kernel,
       {R"({"argv": ["/home/Lovelace/python"], "env": {"A": "${HOME}$$ x://u:p@h/?q"}})"}},
      {"recipe", fuzz_recipe, {sample("recipe-1.json")}},
      {"source_tree",
       fuzz_source_tree,
       {"sm_86,8.9",
        "TF_VERSION = \"2.20.0\"\n7.4.1\n_TF_MIN_BAZEL_VERSION = '1.0'\n_TF_MAX_BAZEL_VERSION = "
        "'3.99.0'\n"
        "build:cuda HERMETIC_CUDA_VERSION=12.5.1\nCUDA_REDIST_JSON_DICT = {\n\"11.8\": [\n}\n[1 / "
        "2]\n"}},
      {"spec",
       fuzz_spec,
       {"tensorflow[and-cuda]>=2.9,<2.12\ngpu=8.9,driver=550.54",
        "v2.16\ntensorflow-2.16.1-1-cp311-cp311-linux_x86_64.whl\ngpu=sm_35"}},
      {"apt",
       fuzz_apt,
       {"Package: a\nStatus: install ok installed\nInst b [1] (2 x)\nRemv c\n"
        "deb [arch=amd64 signed-by=/k] file:///var/x/ / # y\n"}},
      {"settings", fuzz_settings, machine_file_seeds()},
      {"project", fuzz_project, project_seeds()},
      {"image", fuzz_image, image_seeds()},
      {"line_filter",
       fuzz_line_filter,
       {"grep\n-viE\n^(a|b)[[:space:]]*=\\.\n\na=.\nc",
        "sed\n-i\n-e\n/a\\/b/d;s|c.*|&d|g\nf\n\nc"}},
      {"option_lists",
       fuzz_option_lists,
       {R"(--a=1 --b="c \" d" --e='f' g)", "a:1, b:[2:3,>:4],c"}},
      {"log", fuzz_log, log_seeds()},
      {"machine_files", fuzz_machine_files, machine_file_seeds()},
  };
}

}  // namespace gpuready::test
