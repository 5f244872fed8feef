cmake_minimum_required(VERSION 3.15)
project(users C Fortran)
find_package(kernlib 0.1 REQUIRED)
find_package(kernlib REQUIRED)

add_executable(unchanged unchanged.c)
target_compile_options(unchanged PRIVATE -ffast-math $<$<C_COMPILER_ID:Clang>:-fveclib=libmvec>)
target_link_libraries(unchanged m kernlib::kernlib)

add_library(loops STATIC ../mixed.c)
target_compile_options(loops PRIVATE -include kernlib_math.h -Werror)
target_link_libraries(loops PRIVATE m kernlib::kernlib)
add_executable(with_header empty.c)
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/empty.c" "")
target_link_libraries(with_header m loops)

add_executable(fortran ../arrays.f90)
target_link_libraries(fortran kernlib::fortran)
