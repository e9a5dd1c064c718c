# Device code is never linked. nvcc turns each .cu file into a fat binary and PTX, and the assembler embeds both.

set(usual_architectures 75 80 86 89 90 100 120)
set(GPUMEM_ARCHITECTURES "${usual_architectures}" CACHE STRING "Compute capabilities to build machine code for")

execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known_architectures
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" known_architectures ${known_architectures})
set(gpumem_gencode -gencode=arch=compute_90,code=compute_90) # cards newer than the list compile this PTX
foreach(sm IN LISTS GPUMEM_ARCHITECTURES)
  if(sm IN_LIST known_architectures)
    list(APPEND gpumem_gencode -gencode=arch=compute_${sm},code=sm_${sm})
  elseif(NOT sm IN_LIST usual_architectures) # older toolkits lack the last of those
    message(FATAL_ERROR "GPUMEM_ARCHITECTURES has '${sm}', and this nvcc knows ${known_architectures}")
  endif()
endforeach()

# Adds to `target` every file of `folder` and what its .cu files compile to, listed by the function `table`.
# With PTX_ONLY, the PTX stands in for the fat binary, which builds much faster.
function(gpumem_embed_kernels target folder table)
  cmake_parse_arguments(PARSE_ARGV 3 embed PTX_ONLY "" "")
  cmake_path(ABSOLUTE_PATH folder)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${table})
  file(MAKE_DIRECTORY ${out})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cu ${folder}/*.cuh)
  file(GLOB modules CONFIGURE_DEPENDS ${folder}/*.cu)
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -lineinfo -I${PROJECT_SOURCE_DIR}/src
           -I${PROJECT_SOURCE_DIR}/kernels -Wno-deprecated-gpu-targets $<$<BOOL:${GPUMEM_WERROR}>:-Werror=all-warnings>)

  foreach(source IN LISTS modules)
    cmake_path(GET source STEM name)
    set(make_image ${nvcc} -fatbin -Xfatbin=-compress-all ${gpumem_gencode} --threads 0 -o ${out}/${name}.fatbin ${source})
    if(embed_PTX_ONLY)
      set(make_image ${CMAKE_COMMAND} -E copy ${out}/${name}.ptx ${out}/${name}.fatbin)
    endif()
    add_custom_command(
      OUTPUT ${out}/${name}.ptx ${out}/${name}.fatbin
      COMMAND ${nvcc} -ptx -arch=compute_90 -MD -MF ${out}/${name}.d -o ${out}/${name}.ptx ${source}
      COMMAND ${make_image}
      DEPENDS ${source}
      DEPFILE ${out}/${name}.d
      COMMENT "Compiling kernels ${name}.cu"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND files ${out}/${name}.ptx ${out}/${name}.fatbin)
  endforeach()

  set(definitions "")
  set(entries "")
  foreach(file IN LISTS files)
    string(REPLACE "${out}/" "" name ${file})
    string(REPLACE "${folder}/" "" name ${name})
    string(MAKE_C_IDENTIFIER "${table}_${name}" symbol)
    string(APPEND definitions "EMBED(${symbol}, \"${file}\")\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${out}/embedded.cpp @ONLY)
  set_property(SOURCE ${out}/embedded.cpp PROPERTY OBJECT_DEPENDS ${files})
  target_sources(${target} PRIVATE ${out}/embedded.cpp)
endfunction()
