# find_package(kernlib) gives kernlib::kernlib, and where Fortran is enabled kernlib::fortran, which adds the module.

if(CMAKE_VERSION VERSION_LESS 3.15)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "kernlib needs CMake 3.15 or later")
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  return()
endif()

# The files are found from here, so the prefix may be moved. /lib may be a link to /usr/lib.
get_filename_component(_kernlib_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_kernlib_prefix "${_kernlib_prefix}/../../.." ABSOLUTE)

if(NOT TARGET kernlib::kernlib)
  add_library(kernlib::kernlib SHARED IMPORTED)
  set(_kernlib_bitcode "-Xclang -mlink-builtin-bitcode -Xclang \"${_kernlib_prefix}/lib/kernlib/kernlib_math.bc\"")
  set_target_properties(kernlib::kernlib PROPERTIES
    IMPORTED_LOCATION "${_kernlib_prefix}/lib/@SONAME@"
    IMPORTED_SONAME "@SONAME@"
    INTERFACE_INCLUDE_DIRECTORIES "${_kernlib_prefix}/include")

  # clang learns of the vector forms of kernlib_math.h from bitcode, which one before 15 cannot read.
  foreach(_kernlib_language C CXX)
    set(_kernlib_clang "$<COMPILE_LANG_AND_ID:${_kernlib_language},Clang>")
    set(_kernlib_clang "$<AND:${_kernlib_clang},$<VERSION_GREATER_EQUAL:$<${_kernlib_language}_COMPILER_VERSION>,15>>")
    set_property(TARGET kernlib::kernlib APPEND PROPERTY INTERFACE_COMPILE_OPTIONS
      "$<${_kernlib_clang}:SHELL:-DKERNLIB_BITCODE -Wno-linker-warnings ${_kernlib_bitcode}>")
  endforeach()

  # libm brings in libmvec, and the first library that has a name wins. Options come before all libraries.
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set_property(TARGET kernlib::kernlib PROPERTY INTERFACE_LINK_OPTIONS
      "SHELL:-Wl,--push-state,--no-as-needed \"${_kernlib_prefix}/lib/@SONAME@\" -Wl,--pop-state")
  endif()
endif()

# A compiled module suits only the compiler that made it, so the project's own compiles it.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET kernlib::fortran)
  # CMake would name the object file after the prefix, and does not quote that name everywhere.
  set(_kernlib_module "${CMAKE_CURRENT_BINARY_DIR}/kernlib_module")
  configure_file("${_kernlib_prefix}/include/kernlib.f90" "${_kernlib_module}/kernlib.f90" COPYONLY)
  add_library(kernlib_fortran STATIC EXCLUDE_FROM_ALL "${_kernlib_module}/kernlib.f90")
  set_target_properties(kernlib_fortran PROPERTIES Fortran_MODULE_DIRECTORY "${_kernlib_module}")
  target_include_directories(kernlib_fortran INTERFACE "${_kernlib_module}")
  target_link_libraries(kernlib_fortran PUBLIC kernlib::kernlib)
  add_library(kernlib::fortran ALIAS kernlib_fortran)
endif()

unset(_kernlib_bitcode)
unset(_kernlib_clang)
unset(_kernlib_module)
unset(_kernlib_prefix)
