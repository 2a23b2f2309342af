"""The joints of TensorFlow's build, without its bulk."""

def _settings(repository):
    get = lambda *names: ([repository.os.environ[n] for n in names if n in repository.os.environ] + [""])[0]
    hermetic = repository.attr.downloaded_cuda != ""
    if hermetic and get("CUDA_NVCC") != "1":
        fail("GCC was named, but not nvcc")
    if get("LOCAL_CUDA_PATH") and not repository.path(get("LOCAL_CUDA_PATH") + "/lib").exists:
        fail("LOCAL_CUDA_PATH has no lib")
    settings = {
        "cuda": get("TF_CUDA_PATHS", "LOCAL_CUDA_PATH").split(",")[0] or repository.attr.downloaded_cuda,
        "host": get("CC") if hermetic else get("GCC_HOST_COMPILER_PATH"),
        "capabilities": get("HERMETIC_CUDA_COMPUTE_CAPABILITIES", "TF_CUDA_COMPUTE_CAPABILITIES"),
        "python": get("PYTHON_BIN_PATH"),
        "tag": (get("TF_PYTHON_VERSION") or "3.9") if repository.attr.downloads_python else "",
    }
    repository.file("BUILD", "")
    repository.file("settings.bzl", "SETTINGS = " + repr(settings))

settings = repository_rule(
    _settings,
    attrs = {"downloaded_cuda": attr.string(), "downloads_python": attr.bool()},
    environ = [
        "CC", "CUDA_NVCC", "GCC_HOST_COMPILER_PATH", "HERMETIC_CUDA_COMPUTE_CAPABILITIES",
        "LOCAL_CUDA_PATH", "PYTHON_BIN_PATH", "TF_CUDA_COMPUTE_CAPABILITIES", "TF_CUDA_PATHS",
        "TF_PYTHON_VERSION",
    ],
)

def _kernel(ctx):
    library = ctx.actions.declare_file(ctx.label.name + ".so")
    numbers = [each.replace(".", "") for each in ctx.attr.settings["capabilities"].split(",")]
    ctx.actions.run(
        executable = ctx.attr.settings["cuda"] + "/bin/nvcc",
        arguments = ["-ccbin", ctx.attr.settings["host"], "-Xcompiler", "-fPIC", "-c", ctx.file.src.path, "-o", library.path] +
                    ["-gencode=arch=compute_%s,code=sm_%s" % (each, each) for each in numbers],
        inputs = [ctx.file.src],
        outputs = [library],
        use_default_shell_env = True,
        execution_requirements = {"no-sandbox": "1"},
    )
    return DefaultInfo(files = depset([library]))

kernel = rule(_kernel, attrs = {"src": attr.label(allow_single_file = True), "settings": attr.string_dict()})

def _package(ctx):
    if ctx.var.get("cuda_libs") == "true":
        fail("TF wheel shouldn't be built with CUDA dependencies")
    settings = ctx.attr.settings
    words = [settings["python"], ctx.file.packer.path, ctx.attr.version, settings["tag"], settings["capabilities"], ctx.var.get("api", "2")]
    words += [each.path for each in ctx.files.kernels]
    if ctx.label.name == "wheel":
        made = ctx.actions.declare_directory("wheel_house")
        inputs = ctx.files.kernels + ctx.files.packer + ctx.files.skeleton
        ctx.actions.run(executable = words[0], arguments = words[1:] + [made.path], inputs = inputs, outputs = [made])
    else:
        made = ctx.actions.declare_file(ctx.label.name)
        ctx.actions.write(made, "#!/bin/bash\nexec '%s' \"$1\"\n" % "' '".join(words), is_executable = True)
    return DefaultInfo(files = depset([made] + ctx.files.kernels))

package = rule(_package, attrs = {
    "kernels": attr.label_list(),
    "packer": attr.label(allow_single_file = True, default = "//:pack.py"),
    "settings": attr.string_dict(),
    "skeleton": attr.label(allow_single_file = True, default = "//:skeleton.zip"),
    "version": attr.string(),
})
