cmake_minimum_required(VERSION 4.4)
project(gpumem VERSION 0.1.0 DESCRIPTION "GPU memory-pattern microbenchmarks" LANGUAGES CXX)

option(GPUMEM_TESTS "Build the tests" ON)
option(GPUMEM_WERROR "Treat compiler warnings as errors" OFF)
option(GPUMEM_SANITIZE "Build with ASan and UBSan, and build the fuzzers; needs Clang" OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "gpumem needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name another with --fresh -DCMAKE_CXX_COMPILER=g++-16.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON) # a layer compiles without waiting for those below it

include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${GPUMEM_WERROR}>:-Werror>)
if(GPUMEM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -gline-tables-only
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
else()
  # The machine with the card often has an older C++ runtime than the one that builds. The copy inside is hidden, so
  # that shared libraries keep to the system's.
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL)
endif()

# Each folder of src/ is one library. scripts/check-layers holds its includes to the layers that are named here.
function(gpumem_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM ARGN PREPEND gpumem_)
  add_library(gpumem_${name} STATIC ${sources})
  target_include_directories(gpumem_${name} PUBLIC src)
  target_link_libraries(gpumem_${name} PUBLIC ${ARGN})
endfunction()

gpumem_layer(util)
gpumem_layer(experiment util)
gpumem_layer(embedded experiment)
gpumem_layer(results experiment)
gpumem_layer(executor results)
gpumem_layer(model experiment)
gpumem_layer(ptx experiment)
gpumem_layer(compile embedded ptx)
gpumem_layer(suites embedded model results)
gpumem_layer(config compile suites)
gpumem_layer(gpu embedded executor)
gpumem_layer(trace embedded executor model ptx)
gpumem_layer(engine config executor)
gpumem_layer(compare results)
gpumem_layer(report compare model)
gpumem_layer(cli engine gpu report trace)

target_link_libraries(gpumem_util PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
gpumem_embed_kernels(gpumem_embedded kernels embedded_kernels)
set_property(SOURCE src/util/version.cpp PROPERTY COMPILE_DEFINITIONS GPUMEM_VERSION="${PROJECT_VERSION}")
target_include_directories(gpumem_suites PRIVATE kernels)
target_include_directories(gpumem_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${cupti_dir}/include)
target_link_libraries(gpumem_gpu PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(gpumem_cli PRIVATE CLI11::CLI11)
# Lane loops should vectorise, and round alike on every processor.
target_compile_options(gpumem_trace PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=off)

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
