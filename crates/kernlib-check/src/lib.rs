//! Measures the error of math functions against an independent reference.
