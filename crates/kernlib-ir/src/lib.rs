//! The intermediate representation of kernlib, with its tracer, verifier and interpreter.
