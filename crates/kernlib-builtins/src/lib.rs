//! Every builtin of kernlib, and the catalogue that lists them.
