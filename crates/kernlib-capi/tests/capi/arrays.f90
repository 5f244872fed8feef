! Calls the array functions through the module, and stops with an error if they disagree with Fortran's own.
program arrays
  use kernlib
  implicit none
  integer(c_size_t), parameter :: n = 101
  real :: x(n), y(n), z(n), grid(n, 2), grid_out(n, 2)
  double precision :: d(n), e(n)
  integer :: i

  x = [(i / 10.0, i = 1, n)]
  d = x
  call kernlib_exp(n, x, y)
  call check(dble(y), exp(d), 2d-7)
  call kernlib_exp(size(d(::2), kind=c_size_t), d(::2), e(::2))
  call check(e(::2), exp(d(::2)), 5d-16)
  call kernlib_log_exact(n, x + 1, y)
  call check(dble(y), log(dble(x + 1)), 6d-8)
  call kernlib_sincos_fast(n, x, y, z)
  call check(dble(y), sin(d), 5d-7)
  call check(dble(z), cos(d), 5d-7)
  call kernlib_pow(n, d, d, e)
  call check(e, d**d, 5d-16)
  call kernlib_pow(n, d, 2.5d0, e)
  call check(e, d**2.5d0, 5d-16)
  call kernlib_ldexp(n, d, [(i, i = 1, n)], e)
  call check(e, scale(d, [(i, i = 1, n)]), 0d0)
  grid = spread(x, 2, 2)
  call kernlib_exp_f32(2 * n, grid, grid_out)
  call check(dble(grid_out(:, 2)), exp(d), 2d-7)

contains
  subroutine check(found, expected, tolerance)
    double precision, intent(in) :: found(:), expected(:), tolerance
    if (.not. all(abs(found - expected) <= tolerance * abs(expected))) error stop "a result is wrong"
  end subroutine
end
