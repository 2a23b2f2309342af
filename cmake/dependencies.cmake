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

# libyaml is linked statically for the same reason. A build for another system compiles it from
# source: from the folder in GPUREADY_LIBYAML_SOURCE, or else from a download.
if(NOT CMAKE_CROSSCOMPILING)
  find_library(libyaml_archive libyaml.a)
  find_path(libyaml_headers yaml.h)
endif()
if(libyaml_archive AND libyaml_headers)
  add_library(libyaml STATIC IMPORTED)
  set_target_properties(libyaml PROPERTIES
    IMPORTED_LOCATION ${libyaml_archive} INTERFACE_INCLUDE_DIRECTORIES ${libyaml_headers})
else()
  if(DEFINED ENV{GPUREADY_LIBYAML_SOURCE})
    set(FETCHCONTENT_SOURCE_DIR_LIBYAML $ENV{GPUREADY_LIBYAML_SOURCE} CACHE PATH "" FORCE)
  endif()
  FetchContent_Declare(libyaml GIT_REPOSITORY https://github.com/yaml/libyaml.git GIT_TAG 0.2.5
    GIT_SHALLOW ON SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(libyaml)
  set(libyaml_sources api.c parser.c reader.c scanner.c)
  list(TRANSFORM libyaml_sources PREPEND ${libyaml_SOURCE_DIR}/src/)
  add_library(libyaml STATIC ${libyaml_sources})
  target_include_directories(libyaml SYSTEM PUBLIC ${libyaml_SOURCE_DIR}/include)
  target_compile_definitions(libyaml PUBLIC YAML_DECLARE_STATIC PRIVATE
    YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")
endif()
