# System packages first, pinned sources otherwise.
include(FetchContent)

find_package(CUDAToolkit 12 REQUIRED)
get_filename_component(cupti_dir ${CUDAToolkit_BIN_DIR}/../extras/CUPTI ABSOLUTE) # where some installers keep it
find_package(Threads REQUIRED)

macro(gpumem_dependency package oldest repository tag)
  find_package(${package} ${oldest} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(STATUS "${package} is not installed: fetching ${tag}")
    FetchContent_Declare(${package} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

# What is fetched stays out of the install, and its headers out of the warnings.
set(FMT_INSTALL OFF)
set(CLI11_INSTALL OFF)
set(INSTALL_GTEST OFF)
set(FMT_SYSTEM_HEADERS ON)
set(JSON_SystemInclude ON)

gpumem_dependency(fmt 8.1 fmtlib/fmt 10.2.1)
gpumem_dependency(nlohmann_json 3.10 nlohmann/json v3.11.3)
gpumem_dependency(CLI11 2.1 CLIUtils/CLI11 v2.4.2)
if(GPUMEM_TESTS)
  gpumem_dependency(GTest 1.11 google/googletest v1.14.0)
endif()
