# System packages come first; FetchContent is the fallback.
include(FetchContent)

# Further arguments go to FetchContent_Declare.
macro(gpuready_dependency package repository tag)
  find_package(${package} QUIET CONFIG)
  if(NOT ${package}_FOUND)
    message(STATUS "${package} is not installed: fetching ${tag}")
    FetchContent_Declare(${package}
      GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} ${ARGN})
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

# Only a library's headers are used, so that the binary needs nothing but glibc: it has to start on
# machines whose library path is the broken thing.
macro(gpuready_header_library name folder target package repository tag)
  if(CMAKE_CROSSCOMPILING AND IS_DIRECTORY /usr/include/${folder})
    # Headers serve any system, but a cross-compiler must not see the rest of /usr/include.
    set(headers ${PROJECT_BINARY_DIR}/borrowed)
    file(MAKE_DIRECTORY ${headers})
    file(CREATE_LINK /usr/include/${folder} ${headers}/${folder} SYMBOLIC)
  else()
    # include/ has no CMakeLists.txt, so the library builds nothing and installs nothing.
    gpuready_dependency(${package} ${repository} ${tag} GIT_SHALLOW ON SOURCE_SUBDIR include)
    if(${package}_FOUND)
      set(headers $<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>)
    else()
      FetchContent_GetProperties(${package} SOURCE_DIR fetched)
      set(headers ${fetched}/include)
    endif()
  endif()
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${headers})
endmacro()

gpuready_header_library(cli11_headers CLI CLI11::CLI11 CLI11 CLIUtils/CLI11 v2.4.2)
gpuready_header_library(fmt_headers fmt fmt::fmt-header-only fmt fmtlib/fmt 10.2.1)
gpuready_header_library(json_headers nlohmann nlohmann_json::nlohmann_json
  nlohmann_json nlohmann/json v3.11.3)
gpuready_header_library(toml_headers toml++ tomlplusplus::tomlplusplus
  tomlplusplus marzer/tomlplusplus v3.4.0)
gpuready_header_library(expected_headers tl tl::expected tl-expected TartanLlama/expected v1.1.0)
