cmake_minimum_required(VERSION 3.22)
project(gpumem VERSION 0.1.0 DESCRIPTION "GPU memory-pattern microbenchmarks" LANGUAGES CXX)

option(GPUMEM_TESTS "Build the tests" ON)
option(GPUMEM_WERROR "Treat compiler warnings as errors" OFF)
option(GPUMEM_SANITIZE "Build with ASan and UBSan, and build the fuzzers; needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${GPUMEM_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC bug 105329: a false alarm on "text" + std::string
endif()
if(GPUMEM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -gline-tables-only
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Each folder of src/ is one library. Its arguments are what it may depend on.
function(gpumem_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(gpumem_${name} STATIC ${sources})
  target_include_directories(gpumem_${name} PUBLIC src)
  target_link_libraries(gpumem_${name} PUBLIC ${ARGN})
endfunction()

gpumem_layer(core fmt::fmt nlohmann_json::nlohmann_json)
gpumem_layer(model gpumem_core)
gpumem_layer(ptx gpumem_core)
gpumem_layer(compare gpumem_core)
gpumem_layer(report gpumem_model gpumem_compare)
gpumem_layer(suites gpumem_model)
gpumem_layer(gpu gpumem_core)
gpumem_layer(trace gpumem_model gpumem_ptx)
gpumem_layer(compile gpumem_ptx Threads::Threads)
gpumem_layer(engine gpumem_suites gpumem_compile)
gpumem_layer(cli gpumem_engine gpumem_gpu gpumem_trace gpumem_report)

gpumem_embed_kernels(gpumem_core kernels embedded_kernels)
set_property(SOURCE src/core/version.cpp PROPERTY COMPILE_DEFINITIONS GPUMEM_VERSION="${PROJECT_VERSION}")
target_include_directories(gpumem_suites PRIVATE kernels)
target_include_directories(gpumem_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${cupti_dir}/include)
target_link_libraries(gpumem_gpu PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(gpumem_cli PRIVATE CLI11::CLI11)
target_compile_options(gpumem_trace PRIVATE -fno-math-errno -fno-trapping-math) # so that lane loops vectorise

add_executable(gpumem src/cli/main.cpp)
target_link_libraries(gpumem PRIVATE gpumem_cli)
include(cmake/Install.cmake)

add_executable(trace_speed EXCLUDE_FROM_ALL bench/trace_speed.cpp)
target_link_libraries(trace_speed PRIVATE gpumem_trace)
gpumem_embed_kernels(trace_speed bench/kernels bench_kernels PTX_ONLY)

if(GPUMEM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
