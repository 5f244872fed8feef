! Ordinary work that must not trap. With an argument, it ends in a logarithm of zero, which must.
program traps
  implicit none
  integer, parameter :: n = 1024
  real :: x(n), y(n)
  double precision :: d(n), e(n)
  integer :: i

  x = [(real(i - 1) / n, i = 1, n)]
  if (command_argument_count() > 5) x(3) = 7
  d = x
  y = atan(x) + tan(x) + exp(-400 * x) + x**2.5
  e = atan(d) + tan(d) + exp(-2000 * d) + d**2.5d0
  print '(2f8.1)', sum(y), sum(e)
  if (command_argument_count() > 0) then
    y = log(x)
    print *, sum(y)
  end if
end
