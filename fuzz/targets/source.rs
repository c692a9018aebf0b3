#![no_main]

skillyard_fuzzers::fuzz!(SOURCE);
